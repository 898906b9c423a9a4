pkg_check_modules(OPENBLAS IMPORTED_TARGET openblas)
if(NOT OPENBLAS_FOUND)
  hoist_add_test(eigen.needs_openblas sh -c "exit 77")
  return()
endif()

add_executable(test_eigen accuracy.c calls.c cases.c data.c judge.c memory.c misuse.c problem.c
                          reference.c resources.c spectra.c suites.c sweeps.c tuning.c)
target_link_libraries(test_eigen PRIVATE dense_support test_spy PkgConfig::OPENBLAS)

function(add_eigen_job name ranks options)
  hoist_add_test(eigen.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks} $<TARGET_FILE:test_eigen>
                 ${options} ${ARGN})
endfunction()

# Every test holds on any number of owners. The jobs share out the slow ones.
set(small_sweeps smallest_orders orders_around_small_blocks every_storage_solves
    every_subset_of_every_pencil)
add_eigen_job(one_owner 1 "block=8" sweeps spectra cases calls misuse resources)
add_eigen_job(one_team 2 "block=6 team_size=2" every_storage_solves cases calls misuse)
add_eigen_job(two_teams 3 "block=6 team_size=2 transport=staged" ${small_sweeps} cases calls misuse
              one_owner_is_short_of_memory resources)
add_eigen_job(two_owners 2 "block=16 team_size=1" orders_around_wide_bands orders_with_large_merges)
add_eigen_job(three_owners 3 "block=8 team_size=1 check=0" smallest_orders every_grid_solves
              structured_matrices repeated_solves_allocate_nothing)
add_eigen_job(four_owners 4 "block=8 team_size=1" ${small_sweeps} every_grid_solves cases misuse
              peaks_keep_to_the_bound any_allocation_may_fail)
add_eigen_job(six_owners 6 "block=6 team_size=1" every_grid_solves ranks_may_own_nothing)
add_eigen_job(accuracy_1 1 "block=8" accuracy)
add_eigen_job(accuracy_3 3 "block=6 team_size=2" penalties_of_any_size_and_sign graded_matrices
              stiff_springs_leave_doubts bad_input_is_named slices_survive_a_failed_allocation)
add_eigen_job(accuracy_4 4 "block=4 team_size=1" massless_rows_need_any_b
              eigenvalues_may_pass_the_range only_swamped_pairs_cost_an_inverse)
add_eigen_job(tuning 1 "block=8" tuning)
add_eigen_job(memory_1 1 "block=8" memory)
add_eigen_job(memory_3 3 "block=8 team_size=1 check=0" the_stated_need_is_enough)
add_eigen_job(memory_4 4 "block=8 team_size=1" the_stated_need_is_enough
              the_stated_need_covers_either_triangle the_stated_need_survives_filling)
add_eigen_job(capacity 8 "team_size=1 backend=host" capacity)

foreach(owners 1 2 3 4)
  add_eigen_job(data_${owners} ${owners} "block=16 team_size=1" data)
endforeach()
hoist_mark_slow(eigen.data_2 eigen.data_3 eigen.data_4 eigen.one_team eigen.four_owners)
add_eigen_job(more_data 2 "block=16 team_size=1" more_data)
foreach(form tridiagonal rotated)
  add_eigen_job(large_${form} 2 "block=96 team_size=1 check=0" large_${form}_matrices)
  hoist_mark_slow(eigen.large_${form})
endforeach()

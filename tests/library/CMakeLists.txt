foreach(name binding foundation large serial)
  add_executable(test_${name} ${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
endforeach()
hoist_add_test(library.binding test_binding)
hoist_add_test(library.serial test_serial)
hoist_add_test(library.foundation test_foundation ${PROJECT_SOURCE_DIR}/docs/options.md)
hoist_add_test(library.large ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_large>)
set_tests_properties(library.large PROPERTIES RUN_SERIAL ON)

add_executable(test_library suites.c algebra.c callbacks.c hard_cases.c matrix.c multigrid.c
                            nesting.c rectangular.c resources.c solver.c stopping.c)
target_sources(test_library PRIVATE many.c)
target_sources(test_library PRIVATE nodal.c)
target_link_libraries(test_library PRIVATE test_spy)

function(add_library_job name ranks options)
  hoist_add_test(library.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks}
                 $<TARGET_FILE:test_library> ${options} ${ARGN})
endfunction()

add_library_job(one_owner 1 team_size=1)
add_library_job(one_team 3 team_size=3)
hoist_mark_slow(library.one_team)
add_library_job(uneven_teams 5 "team_size=2 transport=staged" matrix algebra callbacks multigrid
                nesting rectangular resources)
add_library_job(uneven_teams_solving 5 "team_size=2 transport=staged" solver hard_cases stopping
                many)
hoist_mark_slow(library.uneven_teams_solving)
add_library_job(nodal_three_owners 3 "team_size=1 transport=staged" nodal)
# Out of checking mode the pool cuts up its chunks, and the host back end's transport is direct.
add_library_job(four_owners 4 "team_size=1 check=0")
hoist_mark_slow(library.four_owners)
hoist_add_test(library.small_shm ${CMAKE_CURRENT_SOURCE_DIR}/small_shm.sh $<TARGET_FILE:test_library>)
hoist_mark_one_host(library.small_shm)

add_executable(test_saddle saddle.c saddle_models.c)
target_link_libraries(test_saddle PRIVATE test_spy)
hoist_add_test(library.saddle ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_saddle> team_size=1)
hoist_add_test(library.saddle_three_owners ${PROJECT_SOURCE_DIR}/tests/launch 3
               $<TARGET_FILE:test_saddle> team_size=1 stokes_counts_are_bounded
               stabilized_counts_are_bounded darcy_counts_are_bounded a_border_costs_few_iterations
               the_transpose_is_exact scattered_components_are_told_apart)
hoist_add_test(library.saddle_uneven_teams ${PROJECT_SOURCE_DIR}/tests/launch 3
               $<TARGET_FILE:test_saddle> team_size=2)
hoist_mark_slow(library.saddle_uneven_teams)

add_executable(test_coarsening coarsening.c)
target_link_libraries(test_coarsening PRIVATE test_spy)
hoist_add_test(library.coarsening ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_coarsening>
               team_size=1)
hoist_add_test(library.coarsening_three_owners ${PROJECT_SOURCE_DIR}/tests/launch 3
               $<TARGET_FILE:test_coarsening> team_size=1)

add_executable(test_grids grids.c)
target_link_libraries(test_grids PRIVATE test_spy)
hoist_add_test(library.grids ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_grids> team_size=1)
hoist_add_test(library.grids_three_owners ${PROJECT_SOURCE_DIR}/tests/launch 3
               $<TARGET_FILE:test_grids> team_size=1)

add_executable(test_curl curl.c)
target_link_libraries(test_curl PRIVATE test_spy)
set(launch ${PROJECT_SOURCE_DIR}/tests/launch)
hoist_add_test(library.curl.one_owner ${launch} 1 $<TARGET_FILE:test_curl> team_size=1 rates)
hoist_add_test(library.curl.three_owners ${launch} 3 $<TARGET_FILE:test_curl> team_size=1 calls rates)
hoist_add_test(library.curl.teams ${launch} 5 $<TARGET_FILE:test_curl> team_size=2 calls faults)
hoist_mark_slow(library.curl.teams)

add_executable(test_pool pool.c)
target_link_libraries(test_pool PRIVATE test_support)
hoist_add_test(library.pool ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_pool> team_size=1
               solves traces)
hoist_add_test(library.pool_large ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_pool>
               team_size=1 large)
hoist_mark_slow(library.pool_large)
hoist_add_test(library.pool_two_owners ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:test_pool>
               "team_size=1 transport=staged" solves)

add_executable(test_transport transport.c)
target_link_libraries(test_transport PRIVATE test_spy)
target_link_options(test_transport PRIVATE LINKER:--export-dynamic-symbol=MPIX_Query_cuda_support)
hoist_add_test(library.transport ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:test_transport>
               "backend=host team_size=1 transport=auto")
# The imitated devices of two hosts have the same names.
hoist_mark_one_host(library.transport)
# A real UCX with CUDA would rightly be trusted.
set_property(TEST library.transport APPEND PROPERTY ENVIRONMENT OMPI_MCA_pml=ob1)

add_executable(test_scaling scaling.c)
target_link_libraries(test_scaling PRIVATE test_support bench_counting)
hoist_add_test(library.scaling ${PROJECT_SOURCE_DIR}/tests/launch 24 $<TARGET_FILE:test_scaling>)

# The exact solution starts with half the order.
hoist_add_output_test(library.example "converged.* = 1000\\.0"
                      ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:example_laplace>)
hoist_add_test(library.benchmark ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:bench_sparse>
               12 1 poisson bubbles aniso convect box elastic)

# Matrices and arithmetic on the host, which do not link Hoist.
add_library(dense_models STATIC graded.c whole.c)
target_include_directories(dense_models PUBLIC .)
target_link_libraries(dense_models PUBLIC test_values)
target_compile_options(dense_models PUBLIC $<$<C_COMPILER_ID:GNU>:-fcx-fortran-rules>)

add_library(dense_support STATIC held.c limits.c trace.c)
target_link_libraries(dense_support PUBLIC dense_models test_support)

add_executable(test_dense asymmetry.c cases.c factors.c inverses.c recursive.c products.c
                          subnormal.c)
target_link_libraries(test_dense PRIVATE dense_support)

function(add_dense_job name ranks options)
  hoist_add_test(dense.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks} $<TARGET_FILE:test_dense>
                 ${options} ${ARGN})
endfunction()

add_dense_job(one_owner 1 "block=8")
add_dense_job(two_teams 4 "block=5 team_size=2 transport=staged")
add_dense_job(three_owners 3 "block=8 team_size=1 check=0")
hoist_mark_slow(dense.three_owners)
add_dense_job(six_owners 6 "block=4 team_size=1" sweeps every_size_and_layout)
add_dense_job(six_owners_inverses 6 "block=4 team_size=1" larger_than_the_device)
hoist_mark_slow(dense.six_owners_inverses)

add_executable(test_dense_scaling scaling.c)
target_link_libraries(test_dense_scaling PRIVATE dense_support)
# Hoist's own counts are the same on any back end; cuSOLVER's workspace would dwarf these matrices.
hoist_add_test(dense.scaling ${PROJECT_SOURCE_DIR}/tests/launch 16
               $<TARGET_FILE:test_dense_scaling> "block=6 team_size=1 check=1 backend=host")

if(HOIST_SCALAPACK_LIBRARY)
  add_executable(test_dense_scalapack scalapack.c)
  target_link_libraries(test_dense_scalapack PRIVATE dense_support ${HOIST_SCALAPACK_LIBRARY})
  hoist_add_test(dense.scalapack ${PROJECT_SOURCE_DIR}/tests/launch 6
                 $<TARGET_FILE:test_dense_scalapack> "block=8 team_size=1")
else()
  hoist_add_test(dense.scalapack sh -c "exit 77")
endif()

hoist_add_test(dense.benchmark ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:bench_sweep>
               repeats=0 options=team_size=2 all,eigen_tenth,asymmetry single 40
               "options=team_size=1 block=16" all complex-double 40 host=1 lu,generalized double 150)
hoist_mark_one_host(dense.benchmark)

add_executable(test_dense_local factors.c local.c)
target_link_libraries(test_dense_local PRIVATE dense_support)
hoist_add_test(dense.local ${PROJECT_SOURCE_DIR}/tests/wrap $<TARGET_FILE:test_dense_local>)

add_executable(test_dense_tuning factors.c tuning.c)
target_link_libraries(test_dense_tuning PRIVATE dense_support)

function(add_tuning_job name ranks options)
  hoist_add_test(dense.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks}
                 $<TARGET_FILE:test_dense_tuning> ${options} ${ARGN})
endfunction()

add_tuning_job(cholesky_tail 1 "check=1" tail)
add_tuning_job(tuning_1 1 "check=1" one_owner)
add_tuning_job(tuning_2 2 "block=8 team_size=1" two_owners)

hoist_add_output_test(dense.example "info = 0. x.0. = 2\\.000000"
                      ${PROJECT_SOURCE_DIR}/tests/launch 3 $<TARGET_FILE:example_dense_solve>)

add_executable(test_svd calls.c decomposition.c matrices.c)
target_link_libraries(test_svd PRIVATE dense_support)

function(add_svd_job name ranks options)
  hoist_add_test(svd.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks} $<TARGET_FILE:test_svd>
                 ${options} ${ARGN})
endfunction()

add_svd_job(one_owner 1 "block=8")
add_svd_job(two_teams 3 "block=6 team_size=2 transport=staged" structured_matrices calls)
add_svd_job(four_owners 4 "block=5 team_size=1")
hoist_mark_slow(svd.four_owners)

hoist_add_test(svd.benchmark ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:bench_sweep> repeats=0
               svd,svd_graded,singular_values single,complex-double 70)

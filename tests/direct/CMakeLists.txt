add_executable(test_direct suites.c fallback.c regular.c resources.c singular.c systems.c)
target_link_libraries(test_direct PRIVATE test_support)

function(add_direct_job name ranks options)
  hoist_add_test(direct.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks}
                 $<TARGET_FILE:test_direct> ${options} ${ARGN})
endfunction()

# On the host these imitate static pivoting, but with check=0 MUMPS searches at once.
add_direct_job(one_owner 1 team_size=1 regular singular fallback resources)
add_direct_job(uneven_teams 3 "team_size=2 transport=staged" regular singular resources)
add_direct_job(three_owners 3 "team_size=1 check=0" regular singular fallback resources)
add_direct_job(too_large 2 "team_size=1 check=0" large)
hoist_mark_slow(direct.too_large)

add_executable(test_halo suites.c exchanges.c misuse.c resources.c trial.c)
target_link_libraries(test_halo PRIVATE test_spy)

function(add_halo_job name ranks options)
  hoist_add_test(halo.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks} $<TARGET_FILE:test_halo>
                 ${options} ${ARGN})
endfunction()

add_halo_job(one_rank 1 team_size=1)
add_halo_job(uneven_teams 5 "team_size=2 transport=staged")
# Out of checking mode the host back end's transport is direct. With one team, halos find that out.
add_halo_job(one_team 3 "team_size=3 check=0")
add_halo_job(two_teams 4 "team_size=2 check=0" exchanges)

hoist_add_test(halo.example ${PROJECT_SOURCE_DIR}/tests/launch 3 $<TARGET_FILE:example_halo_stencil>)

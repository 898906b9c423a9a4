add_executable(test_modes pencils.c requests.c spectra.c)
target_link_libraries(test_modes PRIVATE test_spy)

function(add_modes_job name ranks options)
  hoist_add_test(modes.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks}
                 $<TARGET_FILE:test_modes> ${options} ${ARGN})
endfunction()

add_modes_job(one_owner 1 team_size=1 spectra requests)
add_modes_job(uneven_teams 3 "team_size=2 transport=staged" indefinite_a requests)
add_modes_job(three_owners 3 "team_size=1 check=0" spectra)
add_modes_job(resources 2 team_size=1 resources)
hoist_mark_slow(modes.three_owners modes.resources)

add_executable(test_faults jobs.c sweeps.c)
target_link_libraries(test_faults PRIVATE test_spy)

set(launch ${PROJECT_SOURCE_DIR}/tests/launch)
hoist_add_test(faults.one_rank ${launch} 1 $<TARGET_FILE:test_faults> team_size=1)
hoist_add_test(faults.one_team ${launch} 2 $<TARGET_FILE:test_faults>
               "team_size=2 block=8 eigensolver=two-stage")
hoist_add_test(faults.two_teams ${launch} 3 $<TARGET_FILE:test_faults>
               "team_size=2 block=8 transport=staged" faults)
hoist_add_test(faults.four_owners ${launch} 4 $<TARGET_FILE:test_faults> "team_size=1 block=8")
set_property(TEST faults.four_owners APPEND PROPERTY ENVIRONMENT HOIST_TEST_THREADS=1)
# Several owners on one busy card take minutes over these.
set_tests_properties(faults.two_teams faults.four_owners PROPERTIES TIMEOUT ${long_timeout})
hoist_mark_slow(faults.one_rank faults.one_team faults.four_owners)

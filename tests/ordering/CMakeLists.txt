add_executable(test_ordering suites.c cores.c dissection.c graphs.c matching.c)
target_link_libraries(test_ordering PRIVATE test_spy)

hoist_add_test(ordering.graphs ${PROJECT_SOURCE_DIR}/tests/launch 1 $<TARGET_FILE:test_ordering>
               dissection matching)
hoist_add_test(ordering.cores ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:test_ordering> cores)
hoist_mark_one_host(ordering.cores)

add_executable(test_drivers drivers.c)
target_link_libraries(test_drivers PRIVATE test_support)

set(launch ${PROJECT_SOURCE_DIR}/tests/launch)
hoist_add_test(drivers.three_ranks ${launch} 3 $<TARGET_FILE:test_drivers> "team_size=2 block=64")
hoist_add_test(drivers.own_mpi ${launch} 1 $<TARGET_FILE:test_drivers> block=0 own_mpi)
# The limit suits Hoist's own buffers, which cuSOLVER's workspace would dwarf.
hoist_add_test(drivers.small_device ${launch} 1 $<TARGET_FILE:test_drivers>
               "backend=host memory_limit=1M block=16" small_device)
hoist_add_test(drivers.example_alone example_no_mpi)
hoist_add_test(drivers.example ${launch} 2 $<TARGET_FILE:example_no_mpi>)

add_executable(test_drivers drivers.c)
target_link_libraries(test_drivers PRIVATE test_support)

set(launch ${PROJECT_SOURCE_DIR}/tests/launch)
set(program $<TARGET_FILE:test_drivers>)
hoist_add_test(drivers.no_launcher ${PROJECT_SOURCE_DIR}/tests/wrap ${program} check=1)
hoist_add_test(drivers.own_mpi ${launch} 1 ${program} check=0 own_mpi)
hoist_add_test(drivers.two_teams ${launch} 3 ${program} "team_size=2 block=64")
# The limit suits Hoist's own buffers, which cuSOLVER's workspace would dwarf.
hoist_add_test(drivers.small_device ${launch} 1 ${program} "backend=host memory_limit=1M block=16"
               small_device)
hoist_add_test(drivers.programs ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh
               $<TARGET_FILE:example_no_mpi> ${program} ${CMAKE_C_COMPILER})

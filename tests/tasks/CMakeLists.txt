add_executable(test_tasks dense.c sparse.c watch.c)
target_link_libraries(test_tasks PRIVATE dense_support)

function(add_task_job name ranks options)
  hoist_add_test(tasks.${name} ${PROJECT_SOURCE_DIR}/tests/launch ${ranks} $<TARGET_FILE:test_tasks>
                 ${options} ${ARGN})
endfunction()

add_task_job(one_team 3 "block=8 team_size=3 eigensolver=two-stage")
add_task_job(one_rank 1 "block=8")
add_task_job(two_teams 4 "block=8 team_size=2")
set_property(TEST tasks.two_teams APPEND PROPERTY ENVIRONMENT HOIST_TEST_THREADS=multiple)
add_task_job(two_owners_in_turn 2 "block=8 team_size=1")

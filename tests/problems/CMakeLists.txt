foreach(owners 1 3)
  hoist_add_test(problems.owners_${owners} ${CMAKE_CURRENT_SOURCE_DIR}/problems.sh
                 $<TARGET_FILE:bench_fe> ${owners})
  math(EXPR seconds "3 * ${HOIST_TEST_TIMEOUT}")
  set_tests_properties(problems.owners_${owners} PROPERTIES PROCESSORS 2 TIMEOUT ${seconds})
  hoist_mark_slow(problems.owners_${owners})
endforeach()

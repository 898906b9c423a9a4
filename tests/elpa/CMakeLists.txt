if(NOT TARGET reference_elpa)
  hoist_add_test(elpa.solvers sh -c "exit 77")
  return()
endif()

add_executable(test_elpa solvers.c)
target_link_libraries(test_elpa PRIVATE test_values reference_elpa ${CMAKE_DL_LIBS})
hoist_add_test(elpa.solvers ${CMAKE_CURRENT_SOURCE_DIR}/solvers.sh $<TARGET_FILE:test_elpa>
               ${HOIST_ELPA_LIBRARY})
set_property(TEST elpa.solvers APPEND PROPERTY ENVIRONMENT DROP_IN=$<TARGET_FILE:hoist_scalapack>)
set_tests_properties(elpa.solvers PROPERTIES PROCESSORS 2)

if(NOT HOIST_LAPACK_LIBRARY)
  hoist_add_test(lapack.calls sh -c "exit 77")
  return()
endif()
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(test_lapack calls.c problems.c processes.c)
target_compile_definitions(test_lapack PRIVATE LAPACK_LIBRARY="${HOIST_LAPACK_LIBRARY}")
target_link_libraries(test_lapack PRIVATE test_harness ${HOIST_LAPACK_LIBRARY} pthread ${CMAKE_DL_LIBS})
hoist_add_test(lapack.calls ${here}/calls.sh $<TARGET_FILE:test_lapack>)

hoist_add_test(lapack.processes ${here}/processes.sh $<TARGET_FILE:test_lapack> $<TARGET_FILE:mock_driver>)
# It takes the locks of every card for a moment.
set_tests_properties(lapack.processes PROPERTIES RUN_SERIAL ON)

add_executable(lapack_loader loader.c)
target_link_libraries(lapack_loader PRIVATE ${CMAKE_DL_LIBS})
add_library(wide_lapack SHARED wide_lapack.c)
foreach(name narrow wide unlinked)
  add_library(${name}_module MODULE module.c)
  target_compile_definitions(${name}_module PRIVATE INTEGER=$<IF:$<STREQUAL:${name},wide>,int64_t,int32_t>)
  list(APPEND modules $<TARGET_FILE:${name}_module>)
endforeach()
target_link_libraries(narrow_module PRIVATE ${HOIST_LAPACK_LIBRARY})
target_link_libraries(wide_module PRIVATE wide_lapack)
set_target_properties(wide_lapack narrow_module wide_module unlinked_module PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
hoist_add_test(lapack.loading ${here}/loading.sh $<TARGET_FILE:lapack_loader> ${modules})

hoist_add_test(lapack.python ${here}/python.sh)

get_filename_component(folder ${HOIST_LAPACK_LIBRARY} DIRECTORY)
set(HOIST_LAPACK_TESTERS ${folder}/lapack CACHE PATH
    "LAPACK's test programs and their input; their tests are skipped without them")
foreach(kind lin sep sg svd)
  hoist_add_test(lapack.xd${kind}_short ${here}/tester.sh ${HOIST_LAPACK_TESTERS} d ${kind} short)
  foreach(type s d c z)
    hoist_add_test(lapack.x${type}${kind} ${here}/tester.sh ${HOIST_LAPACK_TESTERS} ${type} ${kind})
    hoist_mark_slow(lapack.x${type}${kind})
  endforeach()
endforeach()

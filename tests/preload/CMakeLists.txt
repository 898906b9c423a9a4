set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(mock_driver MODULE mock_driver.c)
target_link_libraries(mock_driver PRIVATE pthread ${CMAKE_DL_LIBS})
hoist_keep_to_libc(mock_driver)

add_executable(preload_decisions decisions.c)
target_link_libraries(preload_decisions PRIVATE hoist_offload test_harness)
hoist_add_test(preload.decisions ${CMAKE_CURRENT_SOURCE_DIR}/decisions.sh ${CMAKE_CURRENT_BINARY_DIR})

add_library(mock_preload MODULE)
hoist_add_opening(mock_preload 200 /nowhere libmock_cublas.so libmock_cusolver.so)
hoist_keep_to_libc(mock_preload)

function(add_program name)
  add_executable(${name} program.c)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE pthread ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
endfunction()
add_program(uses_nothing)
add_program(uses_scalapack LINKS_SCALAPACK)
add_program(uses_petsc LINKS_PETSC)
add_program(sets_devices LINKS_SCALAPACK CONSTANT="CUDA_VISIBLE_DEVICES")
add_program(has_cuda_runtime LINKS_SCALAPACK CONSTANT="libcuda.so.1")
hoist_add_test(preload.opening ${CMAKE_CURRENT_SOURCE_DIR}/opening.sh ${CMAKE_CURRENT_BINARY_DIR}
               $<$<BOOL:${HOIST_CUDA}>:real>)

# Libraries that libhoist opens at run time.
function(hoist_add_module name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ..)
  target_link_options(${name} PRIVATE LINKER:-z,defs,--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist)
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hoist)
  add_dependencies(hoist_internal ${name})
endfunction()

if(HOIST_CUDA)
  hoist_add_module(hoist_cudss_layer cudss_layer.c)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Mumps.cmake)
if(mumps_libraries)
  hoist_add_module(hoist_mumps mumps.c mumps_blas.c)
  target_include_directories(hoist_mumps SYSTEM PRIVATE ${HOIST_MUMPS_INCLUDE})
  target_link_libraries(hoist_mumps PRIVATE ${mumps_libraries} m pthread ${CMAKE_DL_LIBS})
endif()

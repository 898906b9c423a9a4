# What the drop-ins share. Each has a hidden copy.
add_library(hoist_offload STATIC driver.c observed.c offload.c services.c ../launcher/launcher.c)
target_link_libraries(hoist_offload PUBLIC ${CMAKE_DL_LIBS})
hoist_keep_to_libc(hoist_offload)

# `hoist run` loads this into every process that the program starts, so it links only libc.
add_library(hoist_preload MODULE run/exit_report.c run/petsc_calls.c run/records.c)
target_link_libraries(hoist_preload PRIVATE hoist_offload pthread)
target_link_options(hoist_preload PRIVATE LINKER:-z,defs)
hoist_keep_to_libc(hoist_preload)
install(TARGETS hoist_preload LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

# Makes a preloaded library open the GPU early. Tests give it mocks, and a shorter lease on the context.
function(hoist_add_opening target lease_milliseconds folder cublas cusolver)
  set(run ${PROJECT_SOURCE_DIR}/src/preload/run)
  target_sources(${target} PRIVATE ${run}/background.c ${run}/opening.c ${run}/prospects.c)
  target_compile_definitions(${target} PRIVATE LEASE_MILLISECONDS=${lease_milliseconds}
                             TOOLKIT_LIBRARIES="${folder}" CUBLAS_FILE="${cublas}" CUSOLVER_FILE="${cusolver}")
  target_link_libraries(${target} PRIVATE hoist_offload pthread)
endfunction()

if(HOIST_CUDA)
  # cuSOLVER's major version is not the toolkit's.
  find_file(HOIST_CUSOLVER_HEADER cusolver_common.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  mark_as_advanced(HOIST_CUSOLVER_HEADER)
  file(STRINGS ${HOIST_CUSOLVER_HEADER} major REGEX "define +CUSOLVER_VER_MAJOR ")
  string(REGEX MATCH "[0-9]+" major "${major}")
  hoist_add_opening(hoist_preload 20000 ${CUDAToolkit_LIBRARY_DIR}
                    libcublas.so.${CUDAToolkit_VERSION_MAJOR} libcusolver.so.${major})
endif()

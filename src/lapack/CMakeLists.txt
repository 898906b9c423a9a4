# The library that programs preload, which links only libc, and the one that it opens. Neither needs
# LAPACK to build.
add_library(hoist_lapack MODULE front/arguments.c front/binding.c front/dispatch.c front/entries.c
            front/lapack.c front/observed.c front/session.c front/workspace.c)
target_include_directories(hoist_lapack PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(hoist_lapack PRIVATE hoist_offload pthread)
target_link_options(hoist_lapack PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
hoist_keep_to_libc(hoist_lapack)

add_library(lapack_service MODULE service/eigen.c service/job.c service/linear.c service/serve.c
            service/sharing.c service/svd.c)
target_include_directories(lapack_service PRIVATE .)
target_link_libraries(lapack_service PRIVATE Hoist::hoist hoist_offload m)
target_link_options(lapack_service PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(lapack_service PROPERTIES
                      PREFIX ""
                      OUTPUT_NAME lapack
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist
                      BUILD_RPATH_USE_ORIGIN ON
                      INSTALL_RPATH "$ORIGIN/.."
                      INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(hoist_lapack lapack_service)

install(TARGETS hoist_lapack LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS lapack_service LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hoist)

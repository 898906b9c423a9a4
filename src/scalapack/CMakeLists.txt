# The library that programs preload or link, which links only libc, and the one that it opens.
# Neither needs ScaLAPACK to build.
add_library(scalapack_signatures OBJECT signatures.c)
target_include_directories(scalapack_signatures PUBLIC . ${PROJECT_SOURCE_DIR}/include)

add_library(hoist_scalapack SHARED front/cost.c front/dispatch.c front/entries.c front/grids.c
            front/lookup.c front/observed.c front/setup.c)
target_sources(hoist_scalapack PRIVATE elpa/entries.c elpa/library.c elpa/offer.c elpa/tuning.c)
target_link_libraries(hoist_scalapack PRIVATE scalapack_signatures hoist_offload pthread)
target_link_options(hoist_scalapack PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
hoist_keep_to_libc(scalapack_signatures)
hoist_keep_to_libc(hoist_scalapack)

add_library(scalapack_service MODULE service/arguments.c service/contexts.c service/eigen.c
            service/job.c service/linear.c service/local.c service/pblas.c service/serve.c
            service/elpa.c service/svd.c service/workspace.c)
target_include_directories(scalapack_service PRIVATE .)
target_link_libraries(scalapack_service PRIVATE Hoist::hoist)
target_link_options(scalapack_service PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(scalapack_service PROPERTIES
                      PREFIX ""
                      OUTPUT_NAME scalapack
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist
                      BUILD_RPATH_USE_ORIGIN ON
                      INSTALL_RPATH "$ORIGIN/.."
                      INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(hoist_scalapack scalapack_service)

add_library(Hoist::scalapack ALIAS hoist_scalapack)
set_target_properties(hoist_scalapack PROPERTIES EXPORT_NAME scalapack
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS hoist_scalapack EXPORT HoistTargets)
install(TARGETS scalapack_service LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hoist)

# libhoist_fortran, its module files, its source for other compilers, and its pkg-config package.
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/hoist/fortran)

add_library(hoist_fortran SHARED hoist.F90 glue.c)
add_library(Hoist::hoist_fortran ALIAS hoist_fortran)
target_link_libraries(hoist_fortran PRIVATE hoist $<BUILD_INTERFACE:hoist_fortran_rules>)
target_include_directories(hoist_fortran PUBLIC $<BUILD_INTERFACE:${modules}>
                                                $<INSTALL_INTERFACE:${installed_modules}>)
# Threads and callbacks re-enter the module, and typed/refs.F90 says why bounds go unchecked. The
# routines only pass arguments on, so more optimization would cost build time and gain nothing.
set(options -frecursive -fcheck=no-bounds $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_compile_options(hoist_fortran PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${options}>")
target_link_options(hoist_fortran PRIVATE LINKER:-z,defs)
# Programs compile the layouts of the module's types in, and a minor release may add to those.
set_target_properties(hoist_fortran PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      Fortran_MODULE_DIRECTORY ${modules} INSTALL_RPATH $ORIGIN)

install(TARGETS hoist_fortran EXPORT HoistTargets)
install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
install(DIRECTORY c core typed DESTINATION ${CMAKE_INSTALL_DATADIR}/hoist/fortran)
install(FILES hoist.F90 glue.c DESTINATION ${CMAKE_INSTALL_DATADIR}/hoist/fortran)

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(hoist-fortran.pc.in hoist-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hoist-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

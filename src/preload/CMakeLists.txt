# `hoist run` loads this into every process that the program starts, so it links only libc.
add_library(hoist_preload MODULE petsc_calls.c exit_report.c)
target_link_libraries(hoist_preload PRIVATE ${CMAKE_DL_LIBS})
target_link_options(hoist_preload PRIVATE LINKER:-z,defs)
hoist_keep_to_libc(hoist_preload)
install(TARGETS hoist_preload LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

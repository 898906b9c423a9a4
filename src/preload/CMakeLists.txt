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

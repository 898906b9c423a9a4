include(${PROJECT_SOURCE_DIR}/cmake/Petsc.cmake)
petsc_find_variants()

# hoist_add_loader(NAME ENTRY) builds the library that users name, which links only libc. It is
# built even without PETSc, so that `hoist run` can tell a PETSc program what is missing.
function(hoist_add_loader name entry)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/loader)
  add_library(${name} MODULE ${entry} ${folder}/loader.c ${folder}/variant.c)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# hoist_add_plugin(NAME SOURCE...) builds a library that the loaders open.
function(hoist_add_plugin name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE Hoist::hoist)
  target_link_options(${name} PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES
                        PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist
                        BUILD_RPATH_USE_ORIGIN ON
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/.."
                        INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(hoist_petsc ${name})
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/hoist)
endfunction()

hoist_add_loader(hoist_petsc loader/petsc_entry.c)

get_property(variants GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
foreach(variant IN LISTS variants)
  hoist_add_plugin(petsc-${variant} contexts.c coordinates.c densify.c device.c factor.c
                   factor_solve.c factor_store.c hermitian.c hoisted.c idle_pc.c ksp.c
                   ksp_callbacks.c ksp_solve.c ksp_task.c mirror.c pc.c plugin.c rows.c run_link.c
                   settings.c stand_in.c take.c view.c)
  target_link_libraries(petsc-${variant} PRIVATE Petsc::${variant} ${CMAKE_DL_LIBS})
endforeach()

if(HOIST_SLEPC)
  include(${PROJECT_SOURCE_DIR}/cmake/Slepc.cmake)
  slepc_find_variants()
  hoist_add_loader(hoist_slepc loader/slepc_entry.c)
  add_dependencies(hoist_slepc hoist_petsc)
endif()

get_property(variants GLOBAL PROPERTY HOIST_SLEPC_VARIANTS)
foreach(variant IN LISTS variants)
  hoist_add_plugin(slepc-${variant} eps/choice.c eps/deflation.c eps/eps.c eps/pairs.c eps/pencil.c
                   eps/solve.c eps/transform.c)
  target_link_libraries(slepc-${variant} PRIVATE petsc-${variant} Slepc::${variant})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Petsc.cmake)
petsc_find_variants()
get_property(petsc_variants GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
get_property(relinked GLOBAL PROPERTY HOIST_RELINK_VARIANT)

# hoist_add_loader(NAME ENTRY) builds the library that users name, which links only libc. It is
# built even without PETSc, so that `hoist run` can tell a PETSc program what is missing.
function(hoist_add_loader name entry)
  add_library(${name} MODULE ${entry} loader/loader.c loader/variant.c)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# hoist_add_objects(NAME PACKAGE SOURCE...) compiles the sources against one PETSc or SLEPc.
function(hoist_add_objects name package)
  if(NOT TARGET ${name}-objects)
    add_library(${name}-objects OBJECT ${ARGN})
    target_include_directories(${name}-objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
    target_link_libraries(${name}-objects PUBLIC ${package})
  endif()
endfunction()

# hoist_add_plugin(NAME LIBRARY...) makes those objects a library that the loaders open.
function(hoist_add_plugin name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ${name}-objects Hoist::hoist ${ARGN})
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

# hoist_add_archive(FAMILY SOURCE...) makes them, and the sources, libhoist_FAMILY_static.a. All is
# joined in one object first, so that its hidden names cannot collide with the program's.
function(hoist_add_archive family)
  set(name hoist_${family}_static)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_library(${name}-objects OBJECT ${ARGN})
  target_link_libraries(${name}-objects PRIVATE ${family}-${relinked}-objects)
  target_compile_definitions(${name}-objects PRIVATE HOIST_VARIANT="${relinked}")
  set(objects $<TARGET_OBJECTS:${name}-objects> $<TARGET_OBJECTS:${family}-${relinked}-objects>)
  add_custom_command(OUTPUT ${joined} DEPENDS ${objects} COMMAND_EXPAND_LISTS
                     COMMAND ${CMAKE_LINKER} -r -o ${joined} ${objects}
                     COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined})
  add_library(${name} STATIC ${joined})
  add_dependencies(${name} ${name}-objects)
  target_link_libraries(${name} INTERFACE Hoist::hoist ${CMAKE_DL_LIBS} pthread)
  add_library(Hoist::${family}_static ALIAS ${name})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C EXPORT_NAME ${family}_static
                        ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  install(TARGETS ${name} EXPORT HoistTargets)
endfunction()

hoist_add_loader(hoist_petsc loader/petsc_entry.c)
foreach(variant IN LISTS petsc_variants relinked)
  hoist_add_objects(petsc-${variant} Petsc::${variant} register.c
    common/contexts.c common/device.c common/nesting.c common/plugin.c common/run_link.c
    common/settings.c common/view.c
    mat/densify.c mat/device_matrix.c mat/fingerprint.c mat/hashing.c mat/mirror.c mat/null_function.c
    mat/reflection.c mat/rows.c mat/rows_device.c mat/symmetry.c
    pc/coordinates.c pc/edges.c pc/fields.c pc/pc.c
    ksp/callbacks.c ksp/columns.c ksp/ksp.c ksp/preonly.c ksp/prepare.c ksp/solve.c ksp/task.c
    factor/dense.c factor/dense_inertia.c factor/factor.c factor/mumps_calls.c factor/package.c
    factor/pc_link.c factor/solve.c factor/sparse.c factor/store.c
    take/factor_override.c take/hooks.c take/idle_pc.c take/intent.c take/ksp_override.c
    take/obstacle.c take/pc_override.c take/redundant.c take/reserve.c take/take.c)
endforeach()
foreach(variant IN LISTS petsc_variants)
  hoist_add_plugin(petsc-${variant} ${CMAKE_DL_LIBS} pthread)
endforeach()
if(relinked)
  hoist_add_archive(petsc relink/petsc.c loader/variant.c)
endif()

if(NOT HOIST_SLEPC)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Slepc.cmake)
slepc_find_variants()
get_property(slepc_variants GLOBAL PROPERTY HOIST_SLEPC_VARIANTS)
if(NOT TARGET Slepc::${relinked})
  set(relinked "")
endif()

hoist_add_loader(hoist_slepc loader/slepc_entry.c)
add_dependencies(hoist_slepc hoist_petsc)
foreach(variant IN LISTS slepc_variants relinked)
  hoist_add_objects(slepc-${variant} Slepc::${variant} eps/choice.c eps/deflation.c eps/eps.c
                    eps/pairs.c eps/pencil.c eps/solve.c eps/sparse.c eps/transform.c
                    register_slepc.c svd/svd.c)
endforeach()
foreach(variant IN LISTS slepc_variants)
  hoist_add_plugin(slepc-${variant} petsc-${variant})
endforeach()
if(relinked)
  hoist_add_archive(slepc relink/slepc.c)
  target_link_libraries(hoist_slepc_static INTERFACE hoist_petsc_static)
endif()

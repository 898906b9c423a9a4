# These are the only PETSc tests that a build for a static PETSc has.
get_property(variant GLOBAL PROPERTY HOIST_RELINK_VARIANT)

function(add_relink_test kind source)
  add_executable(relinked_${kind} ${source})
  target_link_libraries(relinked_${kind} PRIVATE ${ARGN})
  hoist_add_test(relink.${kind} ${CMAKE_CURRENT_SOURCE_DIR}/relink.sh ${kind}
                 $<TARGET_FILE:relinked_${kind}>)
endfunction()

add_relink_test(petsc program.c Hoist::petsc_static Petsc::${variant})

if(TARGET hoist_slepc_static)
  add_relink_test(slepc program.c Hoist::slepc_static Slepc::${variant})
  target_compile_definitions(relinked_slepc PRIVATE WITH_SLEPC)
endif()

get_property(others GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
list(FILTER others INCLUDE REGEX real)
list(REMOVE_ITEM others ${variant})
if(others)
  list(GET others 0 other)
  add_relink_test(mismatch program.c Hoist::petsc_static Petsc::${other})
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Tutorials.cmake)
probe_fortran(petscksp Petsc::${variant})
if(fortran_works)
  add_relink_test(fortran program.F90 Hoist::petsc_static Petsc::${variant} MPI::MPI_Fortran)
  target_compile_options(relinked_fortran PRIVATE
                         $<$<Fortran_COMPILER_ID:GNU>:-ffree-line-length-none>)
endif()

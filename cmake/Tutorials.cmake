# Compiles PETSc's and SLEPc's tutorials for the tests and benchmarks, from where they are installed.

function(find_petsc_tutorials library)
  get_target_property(prefix ${library} HOIST_PREFIX)
  find_path(HOIST_PETSC_TUTORIALS ksp/ksp/tutorials/ex45.c
            PATHS ${prefix}/share/petsc/examples/src ${prefix}/src NO_DEFAULT_PATH
            DOC "The src folder that holds PETSc's tutorials; their tests are skipped without it")
endfunction()

# probe_fortran(MODULE LIBRARY) sets fortran_works. A module can be read only by the compiler that
# wrote it. This is a macro because a language cannot be enabled inside a function.
macro(probe_fortran module library)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    find_package(MPI QUIET COMPONENTS Fortran)
  endif()
  if(CMAKE_Fortran_COMPILER AND MPI_Fortran_FOUND)
    set(probe ${CMAKE_CURRENT_BINARY_DIR}/uses_${module})
    file(WRITE ${probe}.f90 "use ${module}\nend\n")
    try_compile(HOIST_READS_${module} ${probe} ${probe}.f90
                LINK_LIBRARIES ${library} MPI::MPI_Fortran)
    set(fortran_works ${HOIST_READS_${module}})
  endif()
endmacro()

# Sets `result` to the program's path, or to nothing if its source or a compiler is missing.
function(build_tutorial result name source library)
  set(${result} "" PARENT_SCOPE)
  if(NOT EXISTS ${source} OR (source MATCHES "F90$" AND NOT fortran_works))
    return()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  # The code is not Hoist's, so it is neither warned about nor linted.
  set_target_properties(${name} PROPERTIES
                        COMPILE_OPTIONS "-w;$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffree-line-length-none>"
                        EXPORT_COMPILE_COMMANDS OFF
                        Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_modules)
  if(source MATCHES "F90$")
    target_link_libraries(${name} PRIVATE MPI::MPI_Fortran)
  endif()
  set(${result} $<TARGET_FILE:${name}> PARENT_SCOPE)
endfunction()

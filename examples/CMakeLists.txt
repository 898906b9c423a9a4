# hoist_add_example(SOURCE LIBRARY...) builds a program that is named after its source.
function(hoist_add_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

foreach(name batch_fits batch_spectra batch_tiny dense_solve halo_stencil laplace no_mpi)
  hoist_add_example(${name}.c Hoist::hoist m)
endforeach()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  hoist_add_example(thread_queues.c Hoist::hoist m OpenMP::OpenMP_C)
endif()

if(TARGET hoist_default_petsc)
  hoist_add_example(pressure.c hoist_default_petsc)
  hoist_add_example(overlap.c hoist_default_petsc)
  target_include_directories(example_overlap PRIVATE ${PROJECT_SOURCE_DIR}/include)
  add_subdirectory(two_phase)
endif()

if(HOIST_SCALAPACK_LIBRARY)
  add_subdirectory(scalapack)
endif()

if(HOIST_FORTRAN AND MPI_Fortran_HAVE_F08_MODULE)
  hoist_add_example(string_modes.f90 hoist_fortran_rules Hoist::hoist_fortran MPI::MPI_Fortran)
  # mpif.h and INTEGER*8 are older than any standard that a compiler can check.
  hoist_add_example(legacy_solves.f Hoist::hoist_fortran MPI::MPI_Fortran)
endif()

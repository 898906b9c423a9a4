# These need a real PETSc whose Fortran modules the Fortran compiler can read.
get_property(variants GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
list(GET variants 0 default)
if(NOT default MATCHES real-double)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Tutorials.cmake)
probe_fortran(petscksp Petsc::${default})
if(NOT fortran_works)
  message(STATUS "No Fortran compiler reads this PETSc's modules: skipping the two-phase examples")
  return()
endif()

add_library(example_bubble STATIC bubble.F90 ${PROJECT_SOURCE_DIR}/include/hoist/petsc.F90)
set_target_properties(example_bubble PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(example_bubble PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(example_bubble PUBLIC Petsc::${default} MPI::MPI_Fortran)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  # PETSc's macros expand to long lines.
  target_compile_options(example_bubble PUBLIC -ffree-line-length-none -Wall
                         $<$<BOOL:${HOIST_WERROR}>:-Werror>)
endif()

foreach(name two_phase two_phase_overlap)
  add_executable(example_${name} ${name}.F90)
  target_link_libraries(example_${name} PRIVATE example_bubble)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()

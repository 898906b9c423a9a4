include(CMakeFindDependencyMacro)
# A project in Fortran alone has no C compiler to look for MPI with, and needs none.
if(CMAKE_C_COMPILER_LOADED OR NOT CMAKE_Fortran_COMPILER_LOADED)
  find_dependency(MPI COMPONENTS C)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/HoistTargets.cmake)

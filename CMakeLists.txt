cmake_minimum_required(VERSION 3.22)
project(Hoist VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Linear solves on the GPUs of an MPI program")

include(GNUInstallDirs)
include(CheckLanguage)

check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(have_nvcc ON)
else()
  set(have_nvcc OFF)
endif()
option(HOIST_CUDA "Build the cuda back end" ${have_nvcc})
option(HOIST_PETSC "Build a plug-in for each PETSc that is found" ON)
option(HOIST_SLEPC "Build a plug-in for the SLEPc on each such PETSc" ON)
option(HOIST_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HOIST_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the installed layout, so programs find libraries by the same relative path.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(RELATIVE_PATH HOIST_BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

add_compile_definitions(_GNU_SOURCE)
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
    -Wmissing-prototypes -Wcast-qual -Wformat=2 -Wvla $<$<BOOL:${HOIST_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")

find_package(MPI 3 REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.0)

if(HOIST_CUDA)
  include(cmake/Cuda.cmake)
endif()

add_subdirectory(src)
add_subdirectory(src/preload)
add_subdirectory(src/cli)
if(HOIST_PETSC)
  add_subdirectory(src/petsc_plugin)
endif()
include(cmake/Install.cmake)

if(HOIST_TESTS)
  enable_testing()
  # ScaLAPACK must match the MPI: Debian names it after that, and others put it in the same folder.
  list(GET MPI_C_LIBRARIES 0 mpi_library)
  get_filename_component(mpi_folder ${mpi_library} DIRECTORY)
  get_filename_component(mpi_name ${mpi_folder}/.. ABSOLUTE)
  get_filename_component(mpi_name ${mpi_name} NAME)
  find_library(HOIST_SCALAPACK_LIBRARY NAMES scalapack-${mpi_name} DOC "The reference for dense tests")
  find_library(HOIST_SCALAPACK_LIBRARY NAMES scalapack PATHS ${mpi_folder} NO_DEFAULT_PATH)
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

# A user's project that builds Hoist as a part of itself.
cmake_minimum_required(VERSION 3.22)
project(User LANGUAGES C Fortran)

include(FetchContent)
FetchContent_Declare(Hoist GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(Hoist)

add_executable(in_c program.c)
target_link_libraries(in_c PRIVATE Hoist::hoist)
add_executable(in_fortran program.f90)
target_link_libraries(in_fortran PRIVATE Hoist::hoist_fortran)

# A user's project in Fortran alone, which the test builds outside Hoist's tree.
cmake_minimum_required(VERSION 3.22)
project(User LANGUAGES Fortran)

find_package(Hoist 0.1 REQUIRED)
add_executable(program program.f90)
target_link_libraries(program PRIVATE Hoist::hoist_fortran)

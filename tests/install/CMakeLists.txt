set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(tree ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})

# The test builds this file itself. Here it gets the project's warnings and static checks.
add_library(install_program OBJECT project/program.c)
target_link_libraries(install_program PRIVATE Hoist::hoist)
hoist_add_test(install.packages ${here}/packages.sh ${tree} ${MPI_C_COMPILER} ${CMAKE_GENERATOR})

if(TARGET hoist_petsc AND TARGET example_pressure)
  add_library(install_own_library MODULE own_library.c)
  set_target_properties(install_own_library PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  hoist_add_test(install.petsc ${here}/petsc.sh ${tree} $<TARGET_FILE:example_pressure>
                 $<TARGET_FILE:install_own_library>)
endif()

get_property(variants GLOBAL PROPERTY HOIST_SLEPC_VARIANTS)
list(FILTER variants INCLUDE REGEX double)
if(variants)
  list(GET variants 0 default)
  hoist_add_test(install.slepc ${here}/slepc.sh ${tree} $<TARGET_FILE:slepc_cases_${default}>)
endif()

if(TARGET hoist_scalapack AND TARGET bench_scalapack)
  hoist_add_test(install.scalapack ${here}/scalapack.sh ${tree} $<TARGET_FILE:bench_scalapack>)
endif()

if(HOIST_FORTRAN)
  hoist_add_test(install.fetch ${here}/fetch.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR}
                 ${MPI_C_COMPILER} ${CMAKE_GENERATOR})
  set_tests_properties(install.fetch PROPERTIES PROCESSORS 2 TIMEOUT ${long_timeout})
  hoist_mark_slow(install.fetch)
endif()

if(HOIST_FORTRAN AND TARGET example_pressure)
  hoist_add_test(install.cpack ${here}/cpack.sh ${CMAKE_COMMAND} ${CMAKE_CPACK_COMMAND}
                 ${PROJECT_BINARY_DIR} ${MPI_C_COMPILER} ${CMAKE_GENERATOR}
                 $<TARGET_FILE:example_pressure>)
  hoist_mark_slow(install.cpack)
endif()

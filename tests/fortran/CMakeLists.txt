set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(launch ${PROJECT_SOURCE_DIR}/tests/launch)

hoist_add_test(fortran.mirror ${here}/mirror.sh ${CMAKE_C_COMPILER} ${CMAKE_Fortran_COMPILER}
               $<TARGET_PROPERTY:hoist_fortran,Fortran_MODULE_DIRECTORY>
               $<TARGET_FILE:hoist_fortran> ${MPI_C_HEADER_DIR})
hoist_add_test(fortran.install ${here}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
               ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_Fortran_COMPILER}
               ${CMAKE_GENERATOR} ${CMAKE_INSTALL_DATADIR} ${MPI_C_COMPILER})

if(NOT MPI_Fortran_HAVE_F08_MODULE)
  hoist_add_test(fortran.module sh -c "exit 77")
  return()
endif()

# The typed suites are compiled four times, and optimizing them would show nothing more. The others
# are optimized, since that is where a compiler might move a read across a begin or an end.
add_executable(test_fortran checks.f90 typed.F90 objects.f90 refusals.f90 device.f90 main.f90)
set_source_files_properties(typed.F90 PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(checks.f90 objects.f90 refusals.f90 device.f90 PROPERTIES
                            COMPILE_OPTIONS -O1)
set(programs test_fortran)
hoist_add_test(fortran.one_rank ${launch} 1 $<TARGET_FILE:test_fortran>)
hoist_add_test(fortran.two_teams ${launch} 3 $<TARGET_FILE:test_fortran> "team_size=2 block=4")
hoist_add_test(fortran.stop ${here}/stop.sh $<TARGET_FILE:test_fortran>)

if(HOIST_SCALAPACK_LIBRARY)
  add_executable(test_fortran_descriptors descriptors.f90)
  target_link_libraries(test_fortran_descriptors PRIVATE ${HOIST_SCALAPACK_LIBRARY})
  list(APPEND programs test_fortran_descriptors)
  hoist_add_test(fortran.descriptors ${launch} 5 $<TARGET_FILE:test_fortran_descriptors>)
else()
  hoist_add_test(fortran.descriptors sh -c "exit 77")
endif()

foreach(program ${programs})
  target_link_libraries(${program} PRIVATE Hoist::hoist_fortran hoist_fortran_rules
                                           MPI::MPI_Fortran)
endforeach()

hoist_add_test(fortran.example_modes ${launch} 3 $<TARGET_FILE:example_string_modes>)
hoist_add_test(fortran.example_legacy ${launch} 2 $<TARGET_FILE:example_legacy_solves>)

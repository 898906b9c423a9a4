get_property(variants GLOBAL PROPERTY HOIST_SLEPC_VARIANTS)
# The tolerances of these tests are for double precision.
list(FILTER variants INCLUDE REGEX double)
if(NOT variants)
  return()
endif()
list(GET variants 0 default)

function(add_slepc_test name script)
  hoist_add_test(slepc.${name} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_property(TEST slepc.${name} APPEND PROPERTY ENVIRONMENT LOADER=$<TARGET_FILE:hoist_slepc>)
endfunction()

foreach(variant IN LISTS variants)
  add_library(slepc_fixture_${variant} OBJECT fixture.c)
  target_link_libraries(slepc_fixture_${variant} PUBLIC Slepc::${variant} test_harness)
  add_executable(slepc_cases_${variant} choices.c errors.c main.c matrices.c penalties.c pencils.c
                                        reuse.c sparse.c svd.c)
  target_link_libraries(slepc_cases_${variant} PRIVATE petsc_fixture_${variant}
                                                       slepc_fixture_${variant})
  set(program $<TARGET_FILE:slepc_cases_${variant}>)
  add_slepc_test(${variant} cases.sh ${program} 3 eigensolver=two-stage)
  if(variant STREQUAL default OR variant MATCHES complex)
    add_slepc_test(${variant}.one_rank cases.sh ${program} 1)
    add_slepc_test(${variant}.sparse sparse.sh ${program})
    if(NOT variant STREQUAL default)
      hoist_mark_slow(slepc.${variant}.sparse)
    endif()
  endif()
endforeach()

set(program $<TARGET_FILE:slepc_cases_${default}>)
add_slepc_test(${default}.guests cases.sh ${program} 3 team_size=2)
add_slepc_test(large large.sh ${program})
add_slepc_test(small_device small_device.sh ${program})
add_slepc_test(command_line command_line.sh ${program})
add_slepc_test(inner_solves inner_solves.sh ${program})
add_slepc_test(factor_package factor_package.sh ${program})

# The fixture of the CUDA cases is built for PETSc's default variant alone.
get_property(petsc_variants GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
list(GET petsc_variants 0 petsc_default)
if(default STREQUAL petsc_default)
  add_executable(slepc_cuda_cases cuda.c)
  target_link_libraries(slepc_cuda_cases PRIVATE petsc_cuda_fixture petsc_fixture_${default}
                                                 slepc_fixture_${default})
  set(cuda ../petsc/cuda.sh $<TARGET_FILE:hoist_slepc> $<TARGET_FILE:slepc_cuda_cases>)
  add_slepc_test(cuda ${cuda} 3)
  add_slepc_test(cuda.one_rank ${cuda} 1)
  add_slepc_test(cuda.host_types ${cuda} 2 -host_types)
endif()

hoist_add_test(slepc.benchmark ${PROJECT_SOURCE_DIR}/tests/launch 2 $<TARGET_FILE:hoist_command> run
               $<TARGET_FILE:bench_slepc> -n 100 -eps_type hoist)
hoist_mark_never_skipped(slepc.benchmark)

add_executable(slepc_late late.c)
target_link_libraries(slepc_late PRIVATE Petsc::${default} ${CMAKE_DL_LIBS})
get_target_property(libraries Slepc::${default} INTERFACE_LINK_LIBRARIES)
list(GET libraries 0 library)
add_slepc_test(loader loader.sh ${program} $<TARGET_FILE:slepc_late> ${library}
               $<TARGET_FILE:petsc-${default}>)

include(${PROJECT_SOURCE_DIR}/cmake/Tutorials.cmake)
get_target_property(prefix Slepc::${default} HOIST_PREFIX)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" release ${default})
find_path(HOIST_SLEPC_TUTORIALS eps/tutorials/ex1.c NO_DEFAULT_PATH
          PATHS ${prefix}/share/slepc/examples/src ${prefix}/src ${prefix}/../src
                /usr/share/slepc/${release}/share/slepc/examples/src
          DOC "The src folder that holds SLEPc's tutorials; their tests are skipped without it")
if(HOIST_SLEPC_TUTORIALS)
  probe_fortran(slepceps Slepc::${default})
endif()
foreach(file ex1.c ex1f90.F90 ex2.c ex3.c ex11.c ex13.c ex25.c)
  get_filename_component(stem ${file} NAME_WE)
  build_tutorial(program eps_${stem} ${HOIST_SLEPC_TUTORIALS}/eps/tutorials/${file}
                 Slepc::${default})
  add_slepc_test(eps_${stem} tutorials.sh ${stem} ${program})
endforeach()

if(NOT HOIST_SCALAPACK_LIBRARY)
  hoist_add_test(scalapack.cases sh -c "exit 77")
  return()
endif()

function(add_scalapack_test name script)
  hoist_add_test(scalapack.${name} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_property(TEST scalapack.${name} APPEND PROPERTY ENVIRONMENT
               DROP_IN=$<TARGET_FILE:hoist_scalapack>)
  set_tests_properties(scalapack.${name} PROPERTIES PROCESSORS 2)
endfunction()

# The program finds the routines by name, so the linker sees no need for the drop-in.
add_executable(test_scalapack eigen.c fixture.c inverses.c linear.c main.c refusals.c svd.c
                              symmetric.c)
target_link_libraries(test_scalapack PRIVATE scalapack_signatures dense_models Hoist::scalapack
                                             ${HOIST_SCALAPACK_LIBRARY})
target_link_options(test_scalapack PRIVATE LINKER:--no-as-needed
                                           LINKER:--export-dynamic-symbol=hoist_run_record)
set(program $<TARGET_FILE:test_scalapack> 6)
add_scalapack_test(layouts cases.sh ${program} "block=4 team_size=2" grids halves subnormal)
add_scalapack_test(refusals cases.sh ${program} team_size=6 illegal non_finite singular workspace
                   large_query)
add_scalapack_test(threshold cases.sh ${program} "offload_min=8 team_size=6" threshold)
add_scalapack_test(no_memory cases.sh ${program} "memory_limit=1 team_size=3" passed_on)
add_scalapack_test(illegal_product cases.sh ${program} team_size=6 illegal_product)
add_scalapack_test(six_owners cases.sh ${program} "block=3 team_size=1" grids non_finite singular)
add_scalapack_test(little_memory cases.sh ${program} "memory_limit=12K team_size=6" little_memory)
hoist_mark_slow(scalapack.six_owners scalapack.little_memory)

add_executable(scalapack_calls calls.c)
target_link_libraries(scalapack_calls PRIVATE ${HOIST_SCALAPACK_LIBRARY} MPI::MPI_C m)
set_target_properties(scalapack_calls PROPERTIES C_VISIBILITY_PRESET default)
add_scalapack_test(agreement agreement.sh $<TARGET_FILE:test_scalapack> $<TARGET_FILE:scalapack_calls>)
add_scalapack_test(limits limits.sh $<TARGET_FILE:scalapack_calls>)
add_scalapack_test(reports reports.sh $<TARGET_FILE:scalapack_calls>)
add_library(other_build MODULE other_build.c)
target_link_libraries(other_build PRIVATE scalapack_signatures ${CMAKE_DL_LIBS})
hoist_keep_to_libc(other_build)
set_target_properties(other_build PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_scalapack_test(other_builds other_builds.sh $<TARGET_FILE:scalapack_calls>
                   $<TARGET_FILE:other_build>)

add_executable(scalapack_late late.c)
target_link_libraries(scalapack_late PRIVATE ${CMAKE_DL_LIBS})
add_library(scalapack_module MODULE ${PROJECT_SOURCE_DIR}/bench/scalapack_program.c)
target_link_libraries(scalapack_module PRIVATE bench_problems ${HOIST_SCALAPACK_LIBRARY} MPI::MPI_C)
set_target_properties(scalapack_module PROPERTIES C_VISIBILITY_PRESET default
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_scalapack_test(loading loading.sh $<TARGET_FILE:bench_scalapack> $<TARGET_FILE:scalapack_late>
                   $<TARGET_FILE:scalapack_module>)

foreach(pair benchmark:bench_scalapack example:example_loaded_string slepc:eps_ex2
             slepc_generalized:eps_ex13)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair name target)
  if(TARGET ${target})
    add_scalapack_test(${name} programs.sh ${name} $<TARGET_FILE:${target}>)
  else()
    hoist_add_test(scalapack.${name} sh -c "exit 77")
  endif()
endforeach()

get_filename_component(folder ${HOIST_SCALAPACK_LIBRARY} DIRECTORY)
set(HOIST_SCALAPACK_TESTERS ${folder}/scalapack/${mpi_name}-tests CACHE PATH
    "ScaLAPACK's test programs and their .dat files; their tests are skipped without them")
add_library(lacon_fix MODULE lacon_fix.c)
target_link_libraries(lacon_fix PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(lacon_fix PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(testers xssyevr xdsyevr xcheevr xzheevr xssvd xdsvd)
foreach(kind lu llt qr ls inv sep gsep)
  list(APPEND testers xs${kind} xd${kind} xc${kind} xz${kind})
endforeach()
foreach(name IN LISTS testers)
  add_scalapack_test(${name} tester.sh ${HOIST_SCALAPACK_TESTERS} ${name} $<TARGET_FILE:lacon_fix>)
  # The testers of p?syevr solve many problems of order 500.
  if(NOT name MATCHES "^xd" OR name MATCHES "evr$")
    hoist_mark_slow(scalapack.${name})
  endif()
endforeach()

add_library(stock_pencils MODULE stock_pencils.c)
target_link_libraries(stock_pencils PRIVATE scalapack_signatures ${CMAKE_DL_LIBS})
set_target_properties(stock_pencils PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(type s d c z)
  add_scalapack_test(x${type}gsep_in_parts tester.sh ${HOIST_SCALAPACK_TESTERS} x${type}gsep
                     $<TARGET_FILE:lacon_fix> $<TARGET_FILE:stock_pencils>)
  hoist_mark_slow(scalapack.x${type}gsep_in_parts)
  add_scalapack_test(${type}pb3tst pblas_tester.sh ${HOIST_SCALAPACK_TESTERS} ${type})
endforeach()
hoist_mark_slow(scalapack.spb3tst scalapack.cpb3tst scalapack.zpb3tst)

hoist_mark_one_host(scalapack.benchmark)

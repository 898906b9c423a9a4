set(HOIST_TEST_TIMEOUT 300 CACHE STRING "Seconds that a test may take; the longest get three times that")
math(EXPR long_timeout "3 * ${HOIST_TEST_TIMEOUT}")

# hoist_add_test(NAME COMMAND...) registers a test, which exits with 77 to report itself skipped.
# A script finds the launchers, its time limit, the command and the optional outside data in the environment.
function(hoist_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment
      LAUNCH=${PROJECT_SOURCE_DIR}/tests/launch
      WRAP=${PROJECT_SOURCE_DIR}/tests/wrap
      HOIST_TEST_TIMEOUT=${HOIST_TEST_TIMEOUT}
      HOIST=${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}/hoist
      HOIST_TEST_DATA=${HOIST_TEST_DATA})
  # MPI leaks, so tests count Hoist's own blocks instead. Some ask for more memory than exists.
  if(HOIST_SANITIZE)
    string(JOIN ":" settings detect_leaks=0 allocator_may_return_null=1 verify_asan_link_order=0
           protect_shadow_gap=0 quarantine_size_mb=16 malloc_context_size=6)
    list(APPEND environment ASAN_OPTIONS=${settings} UBSAN_OPTIONS=print_stacktrace=1)
  endif()
  # These run programs that this build has not compiled.
  if(HOIST_SANITIZE AND name MATCHES "^(sca)?lapack\\.x|^applications|install|python")
    list(APPEND environment LD_PRELOAD=${HOIST_SANITIZER_RUNTIME})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${HOIST_TEST_TIMEOUT}
                                          ENVIRONMENT "${environment}")
  # Ranks that wait in MPI keep their cores busy, so a job of several gains nothing from company.
  if("${ARGN}" MATCHES "(launch|cases\\.sh;[^;]+);([2-9]|[1-9][0-9])(;|$)")
    set_tests_properties(${name} PROPERTIES PROCESSORS 2)
  endif()
endfunction()

# hoist_add_output_test(NAME PATTERN COMMAND...) also requires a line of output that matches.
function(hoist_add_output_test name pattern)
  hoist_add_test(${name} ${PROJECT_SOURCE_DIR}/tests/support/prints.sh ${pattern} ${ARGN})
endfunction()

# Marks tests whose command is a PETSc program. It exits with its error code, and 77 is PETSC_ERR_PLIB.
function(hoist_mark_never_skipped)
  set_property(TEST ${ARGN} PROPERTY SKIP_RETURN_CODE)
endfunction()

# Marks long jobs that package Hoist, or that repeat what others cover at another size, or in another build or team. They
# are left out of `scripts/test` unless it is given --all.
function(hoist_mark_slow)
  set_tests_properties(${ARGN} PROPERTIES LABELS slow)
endfunction()

# Marks jobs that count on all their ranks sharing one owner, or one node's memory, for two_hosts.
function(hoist_mark_one_host)
  set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT HOIST_TEST_ONE_HOST=1)
endfunction()

set(HOIST_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public test matrices; the tests that read them are skipped if the folder is missing")

add_subdirectory(support)
add_subdirectory(api)
add_subdirectory(library)
add_subdirectory(direct)
add_subdirectory(modes)
add_subdirectory(dense)
add_subdirectory(eigen)
add_subdirectory(svd)
add_subdirectory(tasks)
add_subdirectory(faults)
add_subdirectory(cli)
add_subdirectory(preload)
add_subdirectory(fuzz)
add_subdirectory(batch)
add_subdirectory(halo)
add_subdirectory(ordering)
add_subdirectory(drivers)
add_subdirectory(install)
add_subdirectory(docs)
if(HOIST_FORTRAN)
  add_subdirectory(fortran)
endif()
if(HOIST_PETSC)
  add_subdirectory(petsc)
  add_subdirectory(slepc)
endif()
if(TARGET bench_fe)
  add_subdirectory(problems)
endif()
if(TARGET hoist_petsc_static)
  add_subdirectory(relink)
endif()
if(HOIST_SCALAPACK)
  add_subdirectory(scalapack)
  add_subdirectory(elpa)
endif()
if(HOIST_LAPACK)
  add_subdirectory(lapack)
endif()
if(HOIST_LAPACK AND HOIST_SCALAPACK)
  add_subdirectory(applications)
endif()

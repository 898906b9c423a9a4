# These tests start no MPI job.
function(add_batch_test name program)
  # The tests for races run on the host, under a sanitizer of their own.
  if(TARGET ${program} AND NOT name MATCHES "^races")
    set(program ${PROJECT_SOURCE_DIR}/tests/wrap $<TARGET_FILE:${program}>)
  endif()
  hoist_add_test(batch.${name} ${program} ${ARGN})
  set_property(TEST batch.${name} APPEND PROPERTY ENVIRONMENT OPENBLAS_NUM_THREADS=1)
endfunction()

find_package(Threads REQUIRED)
add_executable(test_batch_threads threads.c)
target_link_libraries(test_batch_threads PRIVATE test_support Threads::Threads)
add_batch_test(threads test_batch_threads check=1)
add_batch_test(threads_unchecked test_batch_threads check=0)

# An instrumented copy of what the threads run. This sanitizer goes with no other.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_c_source_compiles("int main(void) { return 0; }" HOIST_HAVE_THREAD_SANITIZER)
unset(CMAKE_REQUIRED_FLAGS)
if(HOIST_HAVE_THREAD_SANITIZER)
  get_target_property(sanitized hoist_internal SOURCES)
  list(FILTER sanitized INCLUDE REGEX "^(core|batch|gpu|gpu/host)/[a-z_]+\\.c$")
  list(APPEND sanitized dist/team/backend_choice.c)
  get_target_property(kernels host_kernels_f64 SOURCES)
  list(APPEND sanitized ${kernels})
  list(TRANSFORM sanitized PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(test_batch_races threads.c other_types.c ../support/check.c ../support/status.c
                                  ${sanitized})
  target_include_directories(test_batch_races PRIVATE ../support ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(test_batch_races PRIVATE KERNEL_SUFFIX=f64 KERNEL_REAL=double
                             KERNEL_COMPLEX=0)
  target_compile_options(test_batch_races PRIVATE -fno-sanitize=all -fsanitize=thread -O1 -g1)
  target_link_options(test_batch_races PRIVATE -fno-sanitize=all -fsanitize=thread)
  target_link_libraries(test_batch_races PRIVATE MPI::MPI_C Threads::Threads m ${CMAKE_DL_LIBS})
  # The checking mode's lock orders the threads, and would hide some races.
  add_batch_test(races test_batch_races "backend=host check=1")
  add_batch_test(races_unchecked test_batch_races "backend=host check=0")
else()
  add_batch_test(races sh -c "exit 77")
endif()

# Each example checks its own answer.
add_batch_test(example_fits example_batch_fits 100)
add_batch_test(example_spectra example_batch_spectra 20)
add_batch_test(example_tiny example_batch_tiny)
if(TARGET example_thread_queues)
  add_batch_test(example_threads example_thread_queues)
else()
  add_batch_test(example_threads sh -c "exit 77")
endif()
add_batch_test(benchmark bench_batch -r 0 -d 4000 -o check=1)
add_batch_test(sweep bench_batch -r 0 -d 100000 -o check=1 sweep all double,complex-single 3,35)

pkg_check_modules(BATCH_LAPACK IMPORTED_TARGET lapacke openblas)
if(NOT BATCH_LAPACK_FOUND)
  add_batch_test(against_lapack sh -c "exit 77")
  return()
endif()

add_library(batch_support STATIC array.c judge.c laid.c lapack_reference.c problem.c)
target_link_libraries(batch_support PUBLIC dense_support PkgConfig::BATCH_LAPACK)

add_executable(test_batch arithmetic.c bits.c extents.c failures.c main.c matrices.c misuse.c
                          queues.c resources.c sweeps.c thresholds.c)
target_link_libraries(test_batch PRIVATE batch_support)

foreach(suite queues arithmetic sweeps failures matrices bits misuse resources thresholds)
  add_batch_test(${suite} test_batch check=1 ${suite})
endforeach()
# Out of checking mode more members fit shared memory, and host batches are staged in long chunks.
add_batch_test(unchecked test_batch check=0 queues arithmetic hundreds_of_members
               members_of_differing_sizes warm_calls_neither_wait_nor_allocate
               workspace_grows_and_is_kept host_batch_larger_than_the_limit a_thousand_rounds)
add_batch_test(extents test_batch check=0 no_members_or_one members_around_65536 millions_of_members
               few_large_products_among_many)
# AddressSanitizer would take minutes to mark these gigabytes, which are hardly touched.
add_batch_test(distances test_batch check=0 huge_distances)
set_tests_properties(batch.distances PROPERTIES
                     ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_append:poison_heap=0)

add_executable(test_batch_teams teams.c)
target_link_libraries(test_batch_teams PRIVATE batch_support)
hoist_add_test(batch.teams ${PROJECT_SOURCE_DIR}/tests/launch 4 $<TARGET_FILE:test_batch_teams>
               team_size=2)

if(HOIST_CUDA)
  add_executable(test_batch_streams streams.c)
  target_link_libraries(test_batch_streams PRIVATE batch_support CUDA::cudart_static)
  add_batch_test(wrapped_stream test_batch_streams wrapped_streams)
  add_batch_test(graph test_batch_streams graphs)
  add_batch_test(cuda_error test_batch_streams cuda_errors_become_statuses)
else()
  add_batch_test(wrapped_stream sh -c "exit 77")
  add_batch_test(graph sh -c "exit 77")
  add_batch_test(cuda_error sh -c "exit 77")
endif()

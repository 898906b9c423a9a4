add_library(bench_problems STATIC problems.c)
target_include_directories(bench_problems PUBLIC .)
target_link_libraries(bench_problems PUBLIC m)

add_subdirectory(batch)

add_executable(bench_sparse sparse.c)
target_link_libraries(bench_sparse PRIVATE bench_problems hoist_internal)

add_library(bench_counting STATIC boxes.c traffic.c)
target_link_libraries(bench_counting PUBLIC bench_problems hoist_internal)
add_executable(bench_scaling scaling.c)
target_link_libraries(bench_scaling PRIVATE bench_counting)

if(TARGET hoist_default_petsc)
  add_executable(bench_petsc petsc_steps.c)
  target_link_libraries(bench_petsc PRIVATE bench_problems hoist_default_petsc)
endif()

get_property(variants GLOBAL PROPERTY HOIST_SLEPC_VARIANTS)
if(variants)
  list(GET variants 0 default)
  add_executable(bench_slepc slepc_pairs.c)
  target_link_libraries(bench_slepc PRIVATE bench_problems Slepc::${default})
endif()

add_executable(bench_dense dense.c)
target_link_libraries(bench_dense PRIVATE bench_problems hoist_internal)
if(HOIST_SCALAPACK_LIBRARY)
  target_compile_definitions(bench_dense PRIVATE HAVE_SCALAPACK)
  target_link_libraries(bench_dense PRIVATE ${HOIST_SCALAPACK_LIBRARY})
endif()

add_executable(bench_eigen eigen/accuracy.c eigen/lapack.c eigen/main.c eigen/matrices.c
                           eigen/vendor.c)
target_link_libraries(bench_eigen PRIVATE bench_problems hoist_internal)
if(HOIST_CUDA)
  target_sources(bench_eigen PRIVATE eigen/cusolver.c)
  target_link_libraries(bench_eigen PRIVATE CUDA::cusolver)
endif()

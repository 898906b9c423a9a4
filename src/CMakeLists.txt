# libhoist. Tests and benchmarks link hoist_internal, which also shows the hidden symbols.
add_library(hoist_settings INTERFACE)
target_include_directories(hoist_settings INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(hoist_settings INTERFACE $<$<BOOL:${HOIST_CUDA}>:HOIST_HAVE_CUDA>)

# A new preconditioner or coarsener needs no line here.
file(GLOB sparse_sources CONFIGURE_DEPENDS sparse/*/*.c)
add_library(hoist_internal STATIC
  core/agree.c core/fault.c core/module.c core/options.c core/tree.c
  gpu/arrays.c gpu/gpu.c gpu/pool.c gpu/queue.c gpu/scope.c
  gpu/host/arrays.c gpu/host/deferred.c gpu/host/blas.c gpu/host/copies.c gpu/host/memory.c
  gpu/host/gram.c gpu/host/runtime.c gpu/host/tuning.c
  dist/team/backend_choice.c dist/team/binding.c dist/team/cores.c dist/team/discovery.c
  launcher/launcher.c dist/team/locality.c dist/team/ring.c dist/team/team.c
  dist/transport/choice.c dist/transport/collectives.c dist/transport/direct.c dist/transport/halo.c
  dist/transport/messages.c dist/transport/mpi_support.c dist/transport/neighbours.c
  dist/transport/owners.c dist/transport/partition.c dist/transport/staged.c
  dist/transport/transfer.c dist/transport/transport.c
  dist/context/call.c dist/context/context.c dist/context/layout.c dist/context/callbacks.c
  dist/context/worker.c
  batch/batch_api.c batch/checks.c batch/launch.c batch/matrices.c batch/pipeline.c batch/products.c
  batch/queue.c
  halo/exchange.c halo/handle.c halo/plan.c
  local/block.c local/factor.c local/products.c local/reflectors.c local/triangular.c
  local/vendor_factor.c
  dense/layout/grid.c dense/layout/operands.c dense/layout/redistribute.c dense/layout/tiles.c
  dense/workspace/grid_exchange.c dense/workspace/panels.c dense/workspace/shape.c
  dense/workspace/windows.c dense/workspace/workspace.c
  dense/blas/norm.c dense/blas/products.c dense/blas/scaling.c dense/blas/swaps.c
  dense/blas/gram.c dense/blas/passes.c dense/blas/structure.c dense/blas/symmetric.c
  dense/blas/triangular.c
  dense/factor/apply_q.c dense/factor/cholesky.c dense/factor/least_squares.c dense/factor/lu.c
  dense/factor/inverse.c dense/factor/standard_form.c
  dense/factor/qr.c dense/factor/substitution.c dense/factor/tsqr.c
  dense/api/asymmetry_api.c dense/api/blas_api.c dense/api/call.c dense/api/factor_api.c
  dense/api/factor_task.c dense/api/handle.c
  eigen/reduction/band.c eigen/reduction/chase.c eigen/reduction/hermitian.c
  eigen/reduction/pencil.c
  eigen/tridiagonal/values.c eigen/tridiagonal/vectors.c
  eigen/driver/driver.c eigen/driver/plan.c eigen/driver/vendor.c
  eigen/api/eigen_api.c eigen/api/eigen_task.c
  eigen/accurate/accurate_api.c eigen/accurate/direct.c eigen/accurate/entrywise.c
  eigen/accurate/formulation.c eigen/accurate/inversion.c eigen/accurate/selection.c
  eigen/accurate/slicing.c
  svd/left_vectors.c svd/right_vectors.c svd/stages.c svd/svd_api.c
  drivers/checks.c drivers/drivers_api.c drivers/results.c drivers/session.c drivers/solve.c
  ${sparse_sources})
set_source_files_properties(core/version.c PROPERTIES
                            COMPILE_DEFINITIONS HOIST_VERSION="${PROJECT_VERSION}")
target_link_libraries(hoist_internal
                      PUBLIC hoist_settings MPI::MPI_C PkgConfig::HWLOC m pthread ${CMAKE_DL_LIBS})

# Compiles each family of a back end's kernels once for each scalar type, and sets
# ${backend}_kernels to their sources. The slowest to compile come first.
function(hoist_add_kernels backend extension)
  set(sources batch batch_groups sparse nodal curl grid eigen dense common)
  list(TRANSFORM sources REPLACE ".+" "gpu/${backend}/kernels/\\0.${extension}")
  set(${backend}_kernels ${sources} PARENT_SCOPE)
  foreach(variant f32:float:0 f64:double:0 c32:float:1 c64:double:1)
    string(REPLACE ":" ";" variant ${variant})
    list(POP_FRONT variant suffix real complex)
    set(table ${backend}_kernels_${suffix})
    add_library(${table} OBJECT ${sources})
    target_link_libraries(${table} PRIVATE hoist_settings)
    target_compile_definitions(${table} PRIVATE KERNEL_SUFFIX=${suffix} KERNEL_REAL=${real}
                                                KERNEL_COMPLEX=${complex})
    # Without these gcc calls a library routine for every complex product, and remarks on gcc 4.4.
    target_compile_options(${table} PRIVATE
                           "$<$<COMPILE_LANG_AND_ID:C,GNU>:-fcx-fortran-rules;-Wno-psabi>")
    target_sources(hoist_internal PRIVATE $<TARGET_OBJECTS:${table}>)
  endforeach()
endfunction()

hoist_add_kernels(host c)
# -O3 more than doubles the time that these files take to compile.
if(NOT HOIST_SANITIZE)
  set_source_files_properties(${host_kernels} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()
if(HOIST_CUDA)
  hoist_add_kernels(cuda cu)
  target_sources(hoist_internal PRIVATE gpu/cuda/arrays.cu gpu/cuda/blas.c gpu/cuda/runtime.c gpu/cuda/tuning.c
                                        gpu/cuda/cudss.c gpu/cuda/cudss_api.c gpu/cuda/cudss_layer.c
                                        gpu/cuda/panel/factorization.cu gpu/cuda/panel/trsm.cu)
  target_link_libraries(hoist_internal PUBLIC CUDA::cudart_static stdc++)
  set_source_files_properties(gpu/cuda/blas.c PROPERTIES
                              COMPILE_DEFINITIONS HOIST_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  set_source_files_properties(gpu/cuda/cudss_api.c PROPERTIES COMPILE_DEFINITIONS
                              HOIST_CUDSS_LIBRARIES="$<$<BOOL:${HOIST_CUDSS_DIR}>:${HOIST_CUDSS_DIR}/lib>")
endif()

add_subdirectory(modules)
# See core/module.c. A sanitizer's dlopen follows only the older kind of RPATH.
target_link_options(hoist_internal INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:\
LINKER:--disable-new-dtags$<COMMA>-rpath$<COMMA>${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist>")

add_library(hoist SHARED core/version.c)
add_library(Hoist::hoist ALIAS hoist)
# A project in Fortran alone has no MPI::MPI_C.
target_link_libraries(hoist PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>
                                   $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:MPI::MPI_C>>
                      PRIVATE -Wl,--whole-archive hoist_internal -Wl,--no-whole-archive)
target_include_directories(hoist PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The drivers leave handlers with MPI and for exit, so the library must stay loaded.
target_link_options(hoist PRIVATE LINKER:-z,defs,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hoist PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      INSTALL_RPATH_USE_LINK_PATH ON)

/* The threads work in double precision, so test_batch_races leaves the other types' kernels out. */
#include "gpu/host/host.h"
#include "gpu/run.h"

const struct gpu_sparse_kernels host_kernels_f32, host_kernels_c32, host_kernels_c64;
const struct gpu_dense_kernels host_dense_f32, host_dense_c32, host_dense_c64;
const struct gpu_eigen_kernels host_eigen_f32, host_eigen_c32, host_eigen_c64;
const struct gpu_batch_kernels host_batch_f32, host_batch_c32, host_batch_c64;

/* The threads work in double precision, so test_batch_races leaves the other types' kernels out. */
#include "gpu/host/host.h"
#include "gpu/kernels/batch/table.h"
#include "gpu/kernels/common/table.h"
#include "gpu/kernels/curl/table.h"
#include "gpu/kernels/dense/table.h"
#include "gpu/kernels/eigen/table.h"
#include "gpu/kernels/grid/table.h"
#include "gpu/kernels/nodal/table.h"
#include "gpu/kernels/sparse/table.h"

const struct gpu_common_kernels host_common_f32, host_common_c32, host_common_c64;
const struct gpu_sparse_kernels host_sparse_f32, host_sparse_c32, host_sparse_c64;
const struct gpu_nodal_kernels host_nodal_f32, host_nodal_c32, host_nodal_c64;
const struct gpu_curl_kernels host_curl_f32, host_curl_c32, host_curl_c64;
const struct gpu_grid_kernels host_grid_f32, host_grid_c32, host_grid_c64;
const struct gpu_dense_kernels host_dense_f32, host_dense_c32, host_dense_c64;
const struct gpu_eigen_kernels host_eigen_f32, host_eigen_c32, host_eigen_c64;
const struct gpu_batch_kernels host_batch_f32, host_batch_c32, host_batch_c64;

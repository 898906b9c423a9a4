/* The eigensolver's kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/eigen/table.h"

#include "gpu/kernels/eigen/bodies.inc"

EIGEN_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_THREAD_BLOCK)

const struct gpu_eigen_kernels TABLE(eigen) = {EIGEN_KERNELS(ENTRY, ENTRY, ENTRY).fused = {0}};

/* The dense kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/dense/table.h"

#include "gpu/kernels/dense/bodies.inc"

BLOCK_KERNELS(DEFINE_EACH, DEFINE_THREAD_BLOCK)

const struct gpu_dense_kernels TABLE(dense) = {BLOCK_KERNELS(ENTRY, ENTRY)};

// The dense kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/launch.cuh"
#include "gpu/kernels/dense/table.h"

namespace
{

#include "gpu/kernels/dense/bodies.inc"

BLOCK_KERNELS(DEFINE_EACH, DEFINE_THREAD_BLOCK)

} // namespace

const gpu_dense_kernels TABLE(dense) = {BLOCK_KERNELS(ENTRY, ENTRY)};

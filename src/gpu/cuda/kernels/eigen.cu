// The eigensolver's kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/launch.cuh"
#include "gpu/kernels/eigen/table.h"

namespace
{

#include "gpu/kernels/eigen/bodies.inc"

EIGEN_KERNELS(DEFINE_EACH, DEFINE_THREAD_BLOCK)

#include "gpu/cuda/device/tensor_cores.cuh"

#include "gpu/cuda/kernels/back_transform.cuh"

} // namespace

const gpu_eigen_kernels TABLE(eigen) = {EIGEN_KERNELS(ENTRY, ENTRY) FUSED_SWEEPS};

// The eigensolver's kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/launch.cuh"
#include "gpu/kernels/eigen/table.h"

namespace
{

#include "gpu/kernels/eigen/bodies.inc"

EIGEN_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_THREAD_BLOCK)

#include "gpu/cuda/device/messages.cuh"
#include "gpu/cuda/device/tensor_cores.cuh"

#include "gpu/cuda/kernels/back_transform.cuh"
#include "gpu/cuda/kernels/systolic_chase.cuh"
#include "gpu/cuda/kernels/tridiagonalize.cuh"

} // namespace

const gpu_eigen_kernels TABLE(eigen) = {
    EIGEN_KERNELS(ENTRY, ENTRY, ENTRY){tridiagonalize_order, launch_tridiagonalize},
    {systolic_chase_rows, launch_systolic_chase},
    FUSED_SWEEPS};

// The vector kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/common/table.h"

namespace
{

#include "gpu/kernels/common/vector.inc"

VECTOR_KERNELS(DEFINE_EACH, DEFINE_SUM)

} // namespace

const gpu_common_kernels TABLE(common) = {VECTOR_KERNELS(ENTRY, SUM_ENTRY)};

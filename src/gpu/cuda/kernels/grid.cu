// The kernels for structured grids on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/grid/table.h"

namespace
{

// Within two roundings, in one instruction.
BODY float rough_inverse(float x)
{
    return __fdividef(1, x);
}

#include "gpu/kernels/grid/bodies.inc"

GRID_KERNELS(DEFINE_EACH, DEFINE_SUM)

} // namespace

const gpu_grid_kernels TABLE(grid) = {GRID_KERNELS(ENTRY, SUM_ENTRY)};

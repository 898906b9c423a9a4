/* The kernels for structured grids on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/grid/table.h"

BODY float rough_inverse(float x)
{
    return 1 / x;
}

#include "gpu/kernels/grid/bodies.inc"

GRID_KERNELS(DEFINE_EACH, DEFINE_SUM)

const struct gpu_grid_kernels TABLE(grid) = {GRID_KERNELS(ENTRY, SUM_ENTRY)};

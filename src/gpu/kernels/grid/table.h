/* The table of kernels for stencils on structured grids. */
#ifndef HOIST_GPU_KERNELS_GRID_TABLE_H
#define HOIST_GPU_KERNELS_GRID_TABLE_H

#include "gpu/kernels/grid/cycle.h"
#include "gpu/kernels/grid/setup.h"
#include "gpu/run.h"

#define GRID_KERNELS(EACH, SUM) GRID_SETUP_KERNELS(EACH, SUM) GRID_CYCLE_KERNELS(EACH)

struct gpu_grid_kernels {
    GRID_KERNELS(KERNEL_SLOT, KERNEL_SUM_SLOT)
};

#define GPU_RUN_GRID(queue, type, name, ...) GPU_RUN_FROM(grid, queue, type, name, __VA_ARGS__)

#endif

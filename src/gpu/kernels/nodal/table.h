/* The table of kernels for matrices with several unknowns at each mesh node. */
#ifndef HOIST_GPU_KERNELS_NODAL_TABLE_H
#define HOIST_GPU_KERNELS_NODAL_TABLE_H

#include "gpu/kernels/nodal/bsr.h"
#include "gpu/kernels/nodal/bsr_spmv.h"
#include "gpu/kernels/nodal/nodes.h"
#include "gpu/kernels/nodal/transfer.h"
#include "gpu/run.h"

#define NODAL_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                     \
    NODES_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                         \
    BSR_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                           \
    BSR_SPMV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                      \
    TRANSFER_KERNELS(EACH, ROWS, SUM, CUSTOM)

struct gpu_nodal_kernels {
    NODAL_KERNELS(KERNEL_SLOT, KERNEL_SLOT, KERNEL_SUM_SLOT, KERNEL_SLOT)
};

#define GPU_RUN_NODAL(queue, type, name, ...) GPU_RUN_FROM(nodal, queue, type, name, __VA_ARGS__)

#endif

/* The table of kernels for sparse matrices and their solvers. */
#ifndef HOIST_GPU_KERNELS_SPARSE_TABLE_H
#define HOIST_GPU_KERNELS_SPARSE_TABLE_H

#include "gpu/kernels/sparse/amg.h"
#include "gpu/kernels/sparse/direct.h"
#include "gpu/kernels/sparse/krylov.h"
#include "gpu/kernels/sparse/modes.h"
#include "gpu/kernels/sparse/precond.h"
#include "gpu/kernels/sparse/saddle.h"
#include "gpu/kernels/sparse/spgemm.h"
#include "gpu/kernels/sparse/spmv.h"
#include "gpu/kernels/sparse/structure.h"
#include "gpu/run.h"

#define SPARSE_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                    \
    KRYLOV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                        \
    STRUCTURE_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                     \
    SPMV_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                          \
    MODES_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                         \
    SPGEMM_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                        \
    PRECOND_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                       \
    SADDLE_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                        \
    DIRECT_KERNELS(EACH, ROWS, SUM, CUSTOM)                                                        \
    AMG_KERNELS(EACH, ROWS, SUM, CUSTOM)

struct gpu_sparse_kernels {
    SPARSE_KERNELS(KERNEL_SLOT, KERNEL_SLOT, KERNEL_SUM_SLOT, KERNEL_SLOT)
};

#define GPU_RUN_SPARSE(queue, type, name, ...) GPU_RUN_FROM(sparse, queue, type, name, __VA_ARGS__)

/* The same for a kernel that touches no array of scalars. */
#define GPU_RUN_UNTYPED(queue, name, ...) GPU_RUN_SPARSE(queue, HOIST_F64, name, __VA_ARGS__)

#endif

/* The batched kernels that are written for a member's lanes, and the memory that they need.
 *
 * HELD and GROUPED kernels give a group of a warp's lanes to each member with no side above
 * GROUP_SIDE, and their size classes go by its longest side. A HELD kernel keeps a row in each
 * lane's registers. A GROUPED one stages a warp's members in slots of shared memory. A BLOCKED
 * kernel gives each larger member a thread block, and stages a panel at a time; its size classes go
 * by blocked_footprint. */
#ifndef HOIST_GPU_KERNELS_BATCH_GROUPS_TABLE_H
#define HOIST_GPU_KERNELS_BATCH_GROUPS_TABLE_H

#include "gpu/kernels/batch/table.h"

#define GROUP_KERNELS(CUSTOM, HELD, GROUPED, BLOCKED)                                              \
    CUSTOM(packed_lu)                                                                              \
    HELD(held_lu)                                                                                  \
    HELD(held_cholesky)                                                                            \
    HELD(held_solve)                                                                               \
    GROUPED(grouped_qr)                                                                            \
    GROUPED(grouped_least_squares)                                                                 \
    GROUPED(grouped_eigh)                                                                          \
    BLOCKED(blocked_lu)                                                                            \
    BLOCKED(blocked_cholesky)                                                                      \
    BLOCKED(blocked_solve)

struct gpu_group_kernels {
    GROUP_KERNELS(KERNEL_SLOT, KERNEL_SLOT, KERNEL_SLOT, KERNEL_SLOT)
};

/* packed_lu takes the orders from 2 up to this. */
enum { PACKED_ORDER = 5 };

EITHER_SIDE int64_t rounded_up(int64_t x, int64_t multiple)
{
    return (x + multiple - 1) / multiple * multiple;
}

/* A warp's shared memory has its members' scratch, and from `matrices` on their A and B. */
struct slots {
    int lanes;           /* for each member */
    int scratch_pitch;   /* in bytes */
    int pitch, b_offset; /* in entries */
    int matrices, bytes;
};

/* For members with no side above `side`. The pitches are such that neither the same entry of each
 * member nor a row or column of each has bank conflicts. */
EITHER_SIDE struct slots plan_slots(const struct batch_args *a, int entry_bytes, int64_t side,
                                    int lanes, int members)
{
    int entries[2], order = 0;
    for (int operand = 1; operand >= 0; operand--) {
        const struct batch_shape *bounds = &a->shapes[operand];
        const int rows = (int)(bounds->rows < side ? bounds->rows : side),
                  columns = (int)(bounds->columns < side ? bounds->columns : side);
        const int plain = (int)shared_entries(rows, columns),
                  turned = (int)shared_entries(columns, rows);
        entries[operand] =
            a->routine == BATCH_LEAST_SQUARES && operand == 0 && turned > plain ? turned : plain;
        order = rows < columns ? rows : columns;
    }
    /* An eigenproblem has its tridiagonal matrix and two vectors; a least-squares problem, tau. */
    const int word = entry_bytes > 8 ? entry_bytes : 8,
              scratch = a->routine == BATCH_EIGH ? 2 * order * (entry_bytes + (int)sizeof(double))
                        : a->routine == BATCH_LEAST_SQUARES ? order * entry_bytes
                                                            : 0;
    struct slots s;
    s.lanes = lanes;
    s.scratch_pitch = scratch > 0 ? ((scratch + word - 1) / word | 1) * word : 0;
    s.pitch = ((entries[0] + entries[1] + lanes - 1) / lanes | 1) * lanes;
    s.b_offset = entries[0];
    s.matrices = (int)rounded_up((int64_t)members * s.scratch_pitch, 16);
    s.bytes = s.matrices + (int)rounded_up((int64_t)members * s.pitch * entry_bytes, 16);
    return s;
}

/* A panel has USUAL_PANEL columns if they fit. A warp updates PRODUCT_ROWS rows of the trailing
 * matrix at once, in at most as many columns. */
enum { USUAL_PANEL = 32, PRODUCT_ROWS = 32 };

/* The most threads of a block of blocked_solve. */
enum { SOLVE_THREADS = 256 };

/* LU keeps a panel's pivots, and where each row comes from. */
EITHER_SIDE int64_t permutation_bytes(int64_t rows)
{
    return rounded_up((USUAL_PANEL + rows + PRODUCT_ROWS) * (int64_t)sizeof(int), 16);
}

/* With panels of this width. LU also stages at least PRODUCT_ROWS columns of U. A tile may read
 * past the end of a panel. */
EITHER_SIDE int64_t panel_bytes(enum batch_routine routine, int64_t entry_bytes, int64_t rows,
                                int64_t width)
{
    const int64_t panel = shared_entries(rows, width) * entry_bytes;
    return routine == BATCH_LU
               ? panel + shared_entries(width, PRODUCT_ROWS) * entry_bytes + permutation_bytes(rows)
               : panel + PRODUCT_ROWS * entry_bytes;
}

/* The shared memory that a member of a BLOCKED kernel can use. A solve stages only B. */
EITHER_SIDE int64_t blocked_footprint(const struct batch_args *a, int64_t entry_bytes,
                                      const struct extent *e)
{
    return a->routine == BATCH_LU || a->routine == BATCH_CHOLESKY
               ? panel_bytes(a->routine, entry_bytes, e[0].rows, USUAL_PANEL)
               : shared_entries(e[1].rows, e[1].columns) * entry_bytes;
}

#endif

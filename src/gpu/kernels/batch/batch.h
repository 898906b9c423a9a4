/* Kernels on batches of small matrices, and the sum of two matrices. As in the public API, a member
 * is one problem of a batch. groups/table.h has those for LU, Cholesky and their solves, and for
 * other members with no side above GROUP_SIDE.
 *
 * Eigenproblems up to TINY_ORDER have a kernel for each order, with a thread for each member. The
 * BATCH kernels give each member a thread block. A member is staged, that is copied to shared
 * memory, if its footprint fits there, and is otherwise worked on in place. A launch takes the
 * members whose footprint is in its size class, and leaves the rest to other launches. The
 * arithmetic is the same for any block size and in either memory, so a member's bits do not depend
 * on its batch. */
#ifndef HOIST_GPU_KERNELS_BATCH_BATCH_H
#define HOIST_GPU_KERNELS_BATCH_BATCH_H

#include "gpu/kernels/dense/region.h"
#include "gpu/kernels/eigen/deflation.h"

#include <hoist/batch.h>

#define BATCH_KERNELS(EACH, BATCH)                                                                 \
    EACH(add_entries)                                                                              \
    EACH(list_operands)                                                                            \
    EACH(batched_gemm)                                                                             \
    EACH(tiny_eigh_1)                                                                              \
    EACH(tiny_eigh_2)                                                                              \
    EACH(tiny_eigh_3)                                                                              \
    EACH(tiny_eigh_4)                                                                              \
    EACH(tiny_eigh_5)                                                                              \
    EACH(tiny_eigh_6)                                                                              \
    BATCH(batched_qr)                                                                              \
    BATCH(batched_least_squares)                                                                   \
    BATCH(batched_eigh)

/* Above TINY_ORDER a complex member no longer fits a thread's registers. A column is shared among
 * LANES threads. An item of batched_gemm makes GEMM_TILE by GEMM_TILE entries. */
enum {
    TINY_ORDER = 6,
    GROUP_SIDE = 32,
    LANES = 16,
    WARP_THREADS = 32,
    MAX_BLOCK_THREADS = 512,
    GEMM_TILE = 4,
    BATCH_OPERANDS = 3
};

/* c = alpha a + beta b, entry by entry. Strides are in entries, down and across. */
struct add_entries_args {
    void *c;
    const void *terms[2];
    int64_t n, rows, c_strides[2], strides[2][2];
    struct number factors[2];
    bool conjugate[2];
};

enum batch_routine {
    BATCH_LU,
    BATCH_LU_SOLVE,
    BATCH_CHOLESKY,
    BATCH_CHOLESKY_SOLVE,
    BATCH_QR,
    BATCH_LEAST_SQUARES,
    BATCH_EIGH,
    BATCH_MULTIPLY
};

/* A hoist_batch in two parts, since a kernel's pointers must come before its plain values. */
struct batch_arrays {
    void *data;
    void *const *pointers;
    const int64_t *rows, *columns, *leading;
};

struct batch_shape {
    int64_t rows, columns, leading, stride;
    hoist_batch_kind kind;
};

/* How a kernel is launched, and the footprints or sides that it takes. */
struct batch_class {
    int64_t above, up_to;
    int64_t blocks, shared_bytes, workspace_bytes; /* the last two for each block */
    int threads;                                   /* for each member */
    bool staged; /* the members are copied to shared memory, and not worked on in place */
};

/* Entry i of member k's pivots, tau or values is list[i * list_step + k * list_stride]. */
struct batch_args {
    struct batch_arrays arrays[BATCH_OPERANDS];
    void *list;
    int64_t *info;
    void *workspace;
    int64_t n, count, list_step, list_stride;
    struct batch_shape shapes[BATCH_OPERANDS];
    struct batch_class launch;
    struct number alpha, beta;
    enum batch_routine routine;
    int operands;
    hoist_transpose ops[2];
    hoist_pencil pencil;
    bool upper, vectors;
};
#define list_operands_args batch_args
#define batched_gemm_args batch_args
#define tiny_eigh_1_args batch_args
#define tiny_eigh_2_args batch_args
#define tiny_eigh_3_args batch_args
#define tiny_eigh_4_args batch_args
#define tiny_eigh_5_args batch_args
#define tiny_eigh_6_args batch_args

struct extent {
    int64_t rows, columns, leading;
};

EITHER_SIDE struct extent batched_extent(const struct batch_args *a, int operand, int64_t k)
{
    const struct batch_arrays *own = &a->arrays[operand];
    struct extent e;
    e.rows = own->rows ? own->rows[k] : a->shapes[operand].rows;
    e.columns = own->columns ? own->columns[k] : a->shapes[operand].columns;
    e.leading = own->leading ? own->leading[k] : a->shapes[operand].leading;
    return e;
}

EITHER_SIDE bool within_bounds(const struct batch_shape *bounds, struct extent e)
{
    return e.rows >= 0 && e.rows <= bounds->rows && e.columns >= 0 &&
           e.columns <= bounds->columns && e.leading >= e.rows;
}

/* Of A and B. */
EITHER_SIDE int64_t longest_side(const struct extent *e)
{
    const int64_t rows = e[0].rows > e[1].rows ? e[0].rows : e[1].rows,
                  columns = e[0].columns > e[1].columns ? e[0].columns : e[1].columns;
    return rows > columns ? rows : columns;
}

/* list_operands leaves a list of addresses for each operand in the workspace. After them comes a
 * spare matrix, which stands for all operands of bad members. */
EITHER_SIDE int64_t address_list_bytes(int64_t count)
{
    return (count + 1) / 2 * 2 * (int64_t)sizeof(void *);
}

/* Whether the operands of one member suit the routine. */
EITHER_SIDE bool extents_agree(const struct batch_args *a, enum batch_routine routine,
                               const struct extent *e)
{
    const int64_t m = e[0].rows, n = e[0].columns;
    switch (routine) {
    case BATCH_LU:
    case BATCH_QR:
        return true;
    case BATCH_LEAST_SQUARES:
        return e[1].rows == (m > n ? m : n);
    case BATCH_MULTIPLY:
        return e[2].rows == (a->ops[0] ? n : m) &&
               e[2].columns == (a->ops[1] ? e[1].rows : e[1].columns) &&
               (a->ops[0] ? m : n) == (a->ops[1] ? e[1].columns : e[1].rows);
    default:
        return m == n && (a->operands == 1 ||
                          (e[1].rows == n && (routine != BATCH_EIGH || e[1].columns == n)));
    }
}

/* In shared memory the leading dimension is odd, so neither rows nor columns have bank
 * conflicts. */
EITHER_SIDE int64_t shared_entries(int64_t rows, int64_t columns)
{
    return (rows | 1) * columns;
}

/* Reflectors are applied WY_WIDTH at a time. A struct wy_factor has WY_ENTRIES scalars. */
enum { WY_WIDTH = 4, WY_ENTRIES = WY_WIDTH + WY_WIDTH * WY_WIDTH };

/* A merge copies a row panel of Q to scratch. Each of its columns has up to MOST_PIECES pieces of
 * PIECE_ROWS rows, padded against bank conflicts. */
enum { PIECE_ROWS = 8, MOST_PIECES = 4, PIECE_PADDING = 16 };

/* Arrays of this many lines keep those after them aligned. */
EITHER_SIDE int64_t scratch_lines(int64_t lines)
{
    return (lines + WY_WIDTH - 1) / WY_WIDTH * WY_WIDTH;
}

/* Up to this order a smaller eigenproblem can need more room than a larger one. */
enum { LAST_TALL_PANEL_ORDER = 256 };

/* The rows of Q that a merge takes at a time: about a piece for each thread of the block. */
EITHER_SIDE int64_t row_panel_height(int64_t order)
{
    return (int64_t)PIECE_ROWS *
           (order > LAST_TALL_PANEL_ORDER ? 1 : (order <= 96 || order > 128 ? 2 : MOST_PIECES));
}

/* What a routine needs beside its matrices. */
EITHER_SIDE int64_t scratch_bytes(enum batch_routine routine, int64_t entry_bytes, struct extent a)
{
    const int64_t order = a.rows < a.columns ? a.rows : a.columns;
    if (routine == BATCH_QR)
        return entry_bytes * 2 * WY_ENTRIES;
    if (routine == BATCH_LEAST_SQUARES)
        return scratch_lines(order) / WY_WIDTH * WY_ENTRIES * entry_bytes;
    if (routine != BATCH_EIGH)
        return 0;
    const int64_t row_panel = row_panel_height(order) / PIECE_ROWS *
                              (PIECE_ROWS * entry_bytes + PIECE_PADDING),
                  candidate = sizeof(struct candidate);
    const int64_t level = sizeof(struct merge_entry) + 2 * sizeof(struct eigenpair_ends) +
                          sizeof(double) + sizeof(struct merge_node) + sizeof(int32_t);
    return scratch_lines(order) * (level + (row_panel > candidate ? row_panel : candidate));
}

/* The shared memory that a staged member needs. A wide least-squares matrix is staged as its
 * transpose. */
EITHER_SIDE int64_t footprint(enum batch_routine routine, int64_t entry_bytes,
                              const struct extent *e)
{
    const bool wide = routine == BATCH_LEAST_SQUARES && e[0].rows < e[0].columns;
    int64_t entries =
        wide ? shared_entries(e[0].columns, e[0].rows) : shared_entries(e[0].rows, e[0].columns);
    if (routine == BATCH_LEAST_SQUARES)
        entries += shared_entries(e[1].rows, e[1].columns);
    return entries * entry_bytes + scratch_bytes(routine, entry_bytes, e[0]);
}

#endif

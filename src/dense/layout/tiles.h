/* Where the entries of a distributed dense matrix lie. Each axis is block-cyclic or cut into slabs,
 * over a P by Q grid of ranks. `dim`, like the index of every pair, is 0 for rows and 1 for
 * columns. */
#ifndef HOIST_DENSE_LAYOUT_TILES_H
#define HOIST_DENSE_LAYOUT_TILES_H

#include "local/block.h"

/* `length` indices, from `first` on, of an array that is distributed over `count` processes: in
 * blocks that cycle from the process `source` or, given `starts`, in one slab each. Indices passed
 * to the functions below count from `first`. */
struct axis {
    int64_t first, length, block;
    int count, source;
    const int64_t *starts;
};

/* A block size that keeps any axis on its source. */
#define WHOLE_AXIS ((int64_t)1 << 56)

int axis_holder(const struct axis *axis, int64_t index);
/* How many indices, from this one on, stay in its block and within the length. */
int64_t axis_run(const struct axis *axis, int64_t index);
/* The first index of the block that holds this one, or 0 if that block starts earlier. */
int64_t axis_run_start(const struct axis *axis, int64_t index);
/* How many of the indices below this one the process holds. */
int64_t axis_before(const struct axis *axis, int process, int64_t index);
/* A bound on what any process holds of any `length` consecutive indices. */
int64_t axis_most(const struct axis *axis, int64_t length);

/* The rank at one position of a grid. */
struct holder {
    int team, team_rank;
};

/* A view of a distributed matrix: a ScaLAPACK descriptor, with this rank's data. */
struct tiles {
    hoist_type type;
    struct axis axes[2];          /* as stored */
    const struct holder *holders; /* of position (p, q) at p + q * axes[0].count */
    int most_per_team;
    bool resident; /* every holder is an owner, and has its part on its own device */
    bool any_on_device;
    int operand; /* if it is not resident, the name by which a team knows the matrix during a call
                  */
    /* This rank's position, or -1 and -1, and its first entry. */
    int own[2];
    void *data;
    int64_t leading;
    hoist_memory memory;
    /* The matrix that is meant may be the transpose or the conjugate of what is stored. The
     * functions below take its rows and columns. */
    bool transposed, conjugated;
};

static inline const struct axis *tiles_axis(const struct tiles *t, int dim)
{
    return &t->axes[dim ^ t->transposed];
}

static inline int64_t tiles_rows(const struct tiles *t)
{
    return tiles_axis(t, 0)->length;
}

static inline int64_t tiles_columns(const struct tiles *t)
{
    return tiles_axis(t, 1)->length;
}

static inline int64_t diagonal_length(const struct tiles *t)
{
    return smaller(tiles_rows(t), tiles_columns(t));
}

static inline struct holder tiles_holder(const struct tiles *t, int row, int column)
{
    return t->transposed ? t->holders[column + row * t->axes[0].count]
                         : t->holders[row + column * t->axes[0].count];
}

/* The rows from `top` up to `bottom`, and the columns from `left` up to `right`. */
struct tiles tiles_part(struct tiles t, int64_t top, int64_t bottom, int64_t left, int64_t right);
struct tiles tiles_op(struct tiles t, hoist_transpose op);

/* This rank's entries. Its `op` is right unless the matrix is conjugated but not transposed. */
struct block tiles_local(const struct tiles *t);

/* Whether the matrix lies whole on this owner's device, as a block that the BLAS can read. */
static inline bool is_one_block(const struct tiles *t, int owners)
{
    return owners == 1 && t->resident && (t->transposed || !t->conjugated);
}

/* Where this rank's local rows or columns lie, for a block-cyclic matrix as it is stored. */
struct index_map tiles_index_map(const struct tiles *t, int dim);

/* How many of a resident matrix's rows or columns below `index` this owner holds. */
static inline int64_t own_before(const struct tiles *t, int dim, int64_t index)
{
    return axis_before(&t->axes[dim], t->own[dim], index);
}

/* Whether this owner is in the grid row or column that holds this row or column of it. */
static inline bool owns(const struct tiles *t, int dim, int64_t index)
{
    return axis_holder(&t->axes[dim], index) == t->own[dim];
}

/* The upper triangle of a Hermitian matrix is the lower one of its adjoint. */
static inline struct tiles as_lower(struct tiles t, hoist_triangle triangle)
{
    return tiles_op(t, triangle == HOIST_UPPER ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE);
}

#endif

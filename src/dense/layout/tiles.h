/* Where the entries of a dense matrix lie. Index 0 of each pair is for rows, and 1 for columns. */
#ifndef HOIST_DENSE_LAYOUT_TILES_H
#define HOIST_DENSE_LAYOUT_TILES_H

#include "gpu/blas.h"
#include "gpu/kernels/dense/block.h"

/* `length` indices, from `first` on, of an array that is dealt to `count` processes: in blocks that
 * go round from the process `source` or, given `starts`, in one slab each. Indices passed to the
 * functions below count from `first`. */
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
    int team, member;
};

struct tiles {
    hoist_type type;
    struct axis axes[2];          /* as stored */
    const struct holder *holders; /* of position (p, q) at p + q * axes[0].count */
    int most_per_team;
    bool resident; /* every holder is an owner, and has its part on its own device */
    bool any_on_device;
    int operand; /* if it is not resident, the name by which members know the matrix during a call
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

/* Where this rank's local rows or columns lie, for a block-cyclic matrix as it is stored. */
struct index_map tiles_index_map(const struct tiles *t, int dim);

/* The same rectangle, of a block. */
struct block block_part(hoist_type type, struct block b, int64_t top, int64_t bottom, int64_t left,
                        int64_t right);
struct block block_adjoint(struct block b);

/* A leading dimension with which the BLAS can use wide loads. */
static inline int64_t aligned_leading(int64_t rows)
{
    return ceil_div(larger(rows, 1), 16) * 16;
}

/* A packed block in `data`. */
static inline struct block block_in(void *data, int64_t rows, int64_t columns)
{
    return (struct block){data, rows, columns, larger(rows, 1), HOIST_NO_TRANSPOSE};
}

#endif

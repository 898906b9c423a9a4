/* Orthogonalization of a block of vectors in the pencil's metric. All calls are collective. */
#ifndef HOIST_SPARSE_MODES_ORTHOGONAL_H
#define HOIST_SPARSE_MODES_ORTHOGONAL_H

#include "sparse/modes/locked.h"

enum { WIDEST_BLOCK = TILE_COLUMNS };

struct orthogonalizer {
    const struct pencil *pencil;
    const struct locked *locked;
    struct columns work;
    coefficient *products;
    int64_t draws; /* of random vectors so far */
};

/* For blocks of up to `block` columns, and bases of up to `most`. The owners must agree before it
 * is used. */
struct orthogonalizer orthogonalizer_create(const struct pencil *pencil,
                                            const struct locked *locked, int64_t block,
                                            int64_t most, struct scope *scope);

/* Gives x entries that are random, and of like size in the metric. */
void draw_vector(struct orthogonalizer *self, void *x);

/* Replaces W by Q, where W = X T + V H + Q R, X has the locked vectors whose values are from `low`
 * to `high`, and Q is orthonormal and orthogonal to X and V. */
struct block_qr {
    struct columns v;
    double low, high;
    bool refills; /* a column that W lacks the rank for is random, if there is room, and not 0 */
    /* Results. R is upper triangular, and all are packed. */
    coefficient
        diagonal_block[WIDEST_BLOCK * WIDEST_BLOCK]; /* the last rows of H, as many as W's */
    coefficient r[WIDEST_BLOCK * WIDEST_BLOCK];
    bool empty[WIDEST_BLOCK]; /* the columns of Q that are 0 */
};

/* Returns the columns that are not empty; none after a fault. */
int64_t orthonormalize(struct orthogonalizer *self, struct columns w, struct block_qr *qr);

#endif

/* Eigenproblems of small Hermitian band matrices, on the host. Nothing here communicates. */
#ifndef HOIST_SPARSE_MODES_BAND_H
#define HOIST_SPARSE_MODES_BAND_H

#include "sparse/modes/columns.h"

struct band {
    int64_t order, width;
    double *values;    /* the eigenvalues, in no order */
    coefficient *last; /* the last `width` entries of each one's vector, packed */
    /* The rest is work space. */
    coefficient *lower, *phases;
    struct rotation *rotations;
    int64_t rotation_count;
    double *diagonal, *subdiagonal, *work, *rows;
    double norm;
};

/* For matrices up to this order, with at most `width` diagonals below the main one. */
struct band band_create(int64_t order, int64_t width, struct scope *scope);

/* Fills `values` and `last` from the lower band of a matrix. Returns false if that is not
 * finite. */
bool band_solve(struct band *band, int64_t order, const coefficient *matrix, int64_t leading);

/* Follows band_solve, and gives the packed vectors of the listed eigenvalues, or without a list
 * those of the first `count`. */
void band_vectors(struct band *band, const int64_t *list, int64_t count, coefficient *vectors);

#endif

/* Row interchanges in the work matrix, as LAPACK's laswp. */
#ifndef HOIST_DENSE_BLAS_SWAPS_H
#define HOIST_DENSE_BLAS_SWAPS_H

#include "dense/workspace/workspace.h"

struct swap_buffers {
    int64_t most_blocks;       /* if not 0, swaps keep to so many thread blocks where they can */
    void *outgoing, *incoming; /* packed rows */
    int64_t capacity;          /* the entries of each */
    int64_t *lists;            /* of the rows to pack and to unpack, on the device */
    int64_t *host;             /* where the permutation is composed */
};

struct swap_buffers reserve_swaps(struct workspace_plan *plan, struct dense_workspace *ws);

/* Swaps row i of a part of the work matrix with row pivots[i] - 1, for i from `begin` up to `end`
 * or, with `undo`, in reverse. Collective on the owners, and ordered on the main queue. The buffers
 * are not used if there are no swaps or no columns. */
void swap_rows(struct dense_workspace *ws, const struct swap_buffers *buffers,
               const struct tiles *t, const int64_t *pivots, int64_t begin, int64_t end, bool undo);

#endif

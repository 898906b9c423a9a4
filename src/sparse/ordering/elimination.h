/* Symbolic elimination from the leaves of a dissection up to its root. */
#ifndef HOIST_SPARSE_ORDERING_ELIMINATION_H
#define HOIST_SPARSE_ORDERING_ELIMINATION_H

#include "sparse/ordering/part.h"
#include "sparse/ordering/workers.h"

/* What the elimination of a part leaves: the counts of its columns of the factor, and the cliques
 * that it makes in its halo, which are called elements. */
struct contribution {
    int64_t entries;
    double flops;
    int32_t *elements; /* from worker_allocate: each one's size, then its vertices' positions */
    int64_t length;
};

/* Counts `columns` columns that form a dense triangle above `below` rows. */
static inline void count_supernode(struct contribution *contribution, int64_t columns,
                                   int64_t below)
{
    const double k = (double)columns, b = (double)below;
    contribution->entries += columns * below + columns * (columns + 1) / 2;
    contribution->flops += k * b * (b + k + 1) + k * (k + 1) * (2 * k + 1) / 6;
}

/* Orders and eliminates a separator, given what its two sides left, whose elements it frees. */
struct contribution eliminate_separator(struct worker *worker, const struct part *separator,
                                        const struct contribution sides[2]);

#endif

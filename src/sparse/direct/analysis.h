/* What a factorization takes from the pattern alone: the symmetric pattern that is factored, and
 * the order of elimination. Matrices are whole, on the first owner, and all calls are
 * collective. */
#ifndef HOIST_SPARSE_DIRECT_ANALYSIS_H
#define HOIST_SPARSE_DIRECT_ANALYSIS_H

#include "sparse/direct/direct.h"

/* In host memory, on all owners. See struct dissection. */
struct elimination {
    struct scope scope;
    int32_t *order, *tree; /* NULL until it is found */
    int levels;
    int64_t entries;
    double flops;
};

struct direct_analysis {
    struct scope scope;
    int references;
    struct sparse_matrix *pattern; /* as it is distributed */
    struct team_cores cores;
    struct elimination elimination; /* with the rows in place */
};

/* The pattern of P A + (P A)^T + I or, with `upper`, its upper triangle, and its number of entries.
 * P moves row i to targets[i], which is device memory or NULL. */
int64_t symmetric_pattern(const struct sparse_matrix *a, const int32_t *targets, bool upper,
                          struct scope *scope, struct csr *pattern);

/* Work for each owner's own thread, while others dissect the graph. It must not communicate. */
struct meanwhile {
    void (*run)(void *self);
    void *self;
};

/* Orders that pattern. After a fault the result is empty. */
struct elimination elimination_find(const struct sparse_matrix *a, const int32_t *targets,
                                    const struct team_cores *cores, struct meanwhile meanwhile);

/* The targets that make the diagonal's product largest, in device memory. *unmatched is -1, or a
 * row that shows the matrix to be structurally singular. */
int32_t *find_matching(const struct sparse_matrix *a, struct scope *scope, int64_t *unmatched);

#endif

/* Brings callers' CSR arrays to the owners. Both steps are collective on the context. */
#ifndef HOIST_SPARSE_MATRIX_IMPORT_H
#define HOIST_SPARSE_MATRIX_IMPORT_H

#include "dist/context/layout.h"
#include "sparse/matrix/matrix.h"

#include <hoist/matrix.h>

enum { IMPORT_PARTS = 2 }; /* a hoist_csr and its `plus` */

/* What is kept so that new values can come alone. */
struct pattern {
    int64_t entries[IMPORT_PARTS]; /* this rank's */
    int index_base;
    /* On the owner: each rank's parts, and all their entries, sorted, with repeats kept. Each
     * `value` is an int64_t, the entry's position among the ranks' values laid end to end.
     * There are none if those positions are the entries' own. */
    struct part_shape *shapes;
    struct sparse_matrix *sorted;
};

/* Sets the fault unless `csr` looks usable. Given a pattern, it is checked as new values for it. */
void import_check(hoist_context *context, const hoist_csr *csr, const struct pattern *pattern);

/* Returns whether it worked, the same on all ranks. Host tables go to `scope`. */
bool import_pattern(struct pattern *pattern, const struct layout *layout,
                    const struct layout *columns, struct scope *scope, const hoist_csr *csr);

struct scaling {
    int exponent; /* the caller's matrix is 2^exponent times the owners' */
    int spread;   /* the largest row is about 2^spread times the smallest */
};

/* On owners, returns the matrix without repeats or zeros, scaled so that its entries lie around
 * one. Returns NULL on guests, and after a fault. `last` is an earlier result or NULL, and
 * `scaling` starts as its. */
struct sparse_matrix *import_values(const struct pattern *pattern, const struct layout *layout,
                                    const hoist_csr *csr, const struct sparse_matrix *last,
                                    struct scaling *scaling);

#endif

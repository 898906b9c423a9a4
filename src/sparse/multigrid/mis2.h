/* Groups one owner's nodes into aggregates. Nothing is communicated. */
#ifndef HOIST_SPARSE_MULTIGRID_MIS2_H
#define HOIST_SPARSE_MULTIGRID_MIS2_H

#include "sparse/matrix/matrix.h"

struct aggregates {
    int32_t *of_node; /* on the device; -1 for a node that has no strong link */
    int64_t count;
};

/* Nodes are rows, linked by the entries whose strength is not zero. */
struct aggregates aggregate_mis2(const struct sparse_matrix *m, const float *strength,
                                 struct scope *scope);

/* The same. Unless `phases` is NULL, it gets a vector of unit entries that has
 * little energy on each aggregate, for a Hermitian matrix whose diagonal has the given sign. */
struct aggregates aggregate_with_phases(const struct sparse_matrix *m, const float *strength,
                                        int sign, void *phases, struct scope *scope);

#endif

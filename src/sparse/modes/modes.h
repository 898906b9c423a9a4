/* Some eigenpairs of a large sparse Hermitian pencil, by shift-and-invert on the owners. */
#ifndef HOIST_SPARSE_MODES_MODES_H
#define HOIST_SPARSE_MODES_MODES_H

#include "sparse/modes/locked.h"

#include <hoist/modes.h>

struct modes_problem {
    struct sparse_matrix *a, *b; /* packed and Hermitian; B may be NULL */
    struct columns constraints;
    hoist_modes_request request; /* with its numbers scaled like A over B, and its limits set */
    const struct options *options;
    const struct team_cores *cores;
};

/* Fills `locked`, in which the answer's modes are marked as wanted, and the outcome and the counts
 * of `info`. Collective. */
void find_modes(const struct modes_problem *problem, struct locked *locked, hoist_modes_info *info);

#endif

/* What lies behind a hoist_solver. */
#ifndef HOIST_SPARSE_API_SOLVER_API_H
#define HOIST_SPARSE_API_SOLVER_API_H

#include "sparse/api/preconditioner_api.h"

struct hoist_solver {
    hoist_matrix *matrix;
    struct options options;
    struct monitor monitor;
    hoist_preconditioner *given, *own;
    uint64_t own_hash; /* of the matrix version and options that `own` was built for */
    struct solve *active;
};

#endif

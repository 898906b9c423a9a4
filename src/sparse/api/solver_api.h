/* What lies behind a hoist_solver. */
#ifndef HOIST_SPARSE_API_SOLVER_API_H
#define HOIST_SPARSE_API_SOLVER_API_H

#include "sparse/api/preconditioner_api.h"

struct hoist_solver {
    hoist_matrix *matrix;
    struct options options;
    struct monitor monitor;
    hoist_preconditioner *given, *own;
    uint64_t own_hash;   /* of the options that `own` was built for */
    int64_t own_version; /* of the matrix, likewise */
    struct solve *active;
};

#endif

/* One solve of the API: from the caller's arrays to the owners' Krylov solve, and back. */
#ifndef HOIST_SPARSE_API_SOLVE_H
#define HOIST_SPARSE_API_SOLVE_H

#include "sparse/api/preconditioner_api.h"
#include "sparse/krylov/krylov.h"

struct solve {
    hoist_matrix *matrix;
    hoist_preconditioner *preconditioner;
    const struct options *options;
    struct caller caller;
    /* The rest is the owner's. */
    const struct krylov *monitored; /* while the monitor runs */
    int x_exponent; /* the caller's x is 2^x_exponent times the one that is solved for */
};

/* Fills in `result`, but for the times, on the owners. Collective on the context. */
void solve_run(struct solve *solve, hoist_memory memory, const void *b, void *x,
               hoist_result *result);

/* Copies the present iterate to the caller's array, from inside the monitor. Collective. */
void solve_get_iterate(struct solve *solve, hoist_memory memory, void *x);

#endif

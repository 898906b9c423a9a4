/* One call of hoist_solve or hoist_solve_many: from the caller's arrays to the owners' Krylov
 * solve, and back. */
#ifndef HOIST_SPARSE_API_SOLVE_H
#define HOIST_SPARSE_API_SOLVE_H

#include "sparse/api/preconditioner_api.h"
#include "sparse/krylov/krylov.h"

struct solve {
    hoist_matrix *matrix;
    hoist_preconditioner *preconditioner;
    const struct options *options;
    struct caller caller;
    int64_t count; /* of all the call's columns */
    /* The rest is the owner's. */
    bool hard; /* most columns have dropped out of lockstep, so later ones go alone */
    const struct krylov *monitored; /* while the monitor runs */
    int x_exponent; /* the caller's x is 2^x_exponent times the one that is solved for */
};

/* How many columns to pass to each solve_run. Collective on the context. */
int64_t solve_columns_at_once(const struct solve *solve);

/* Fills in a result for each column, but for the times, on the owners. Returns whether there was no
 * fault. Collective on the context. */
bool solve_run(struct solve *solve, struct caller_columns columns, hoist_result *results);

/* Copies the present iterate to the caller's array, from inside the monitor. Collective. */
void solve_get_iterate(struct solve *solve, hoist_memory memory, void *x);

#endif

/* Iterative solution of A x = b. */
#ifndef HOIST_SOLVER_H
#define HOIST_SOLVER_H

#include <hoist/preconditioner.h>
#include <hoist/reason.h>

typedef struct hoist_solver hoist_solver;

/* The outcome of a solve, the same on every rank. */
typedef struct hoist_result { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    size_t size;
    hoist_reason reason;
    int64_t iterations;
    double residual_norm; /* a named norm, or by default the recomputed 2-norm of b - A x */
    double rhs_norm;      /* the 2-norm of b */
    /* The part of b that a null space puts out of reach, over rhs_norm; 0 if the tolerance covers
     * it. With the null space attached it is left out of residual_norm. */
    double inconsistency;
    char krylov[16];         /* the method that ran last */
    char preconditioner[16]; /* likewise, named as in hoist_preconditioner_info */
    int levels;
    double setup_seconds; /* spent in this call on building the solver's own preconditioner */
    double solve_seconds; /* the rest of the call, moving b and x included */
} hoist_result;

/* Makes a solver, which follows later changes to the matrix. Takes the options of scope
 * HOIST_SCOPE_SOLVER and, for the preconditioner that it builds whenever it has none for the
 * present matrix, of scope HOIST_SCOPE_PRECONDITIONER. Collective. On failure *solver is NULL. */
HOIST_API hoist_status hoist_solver_create(hoist_matrix *matrix, const char *options,
                                           hoist_solver **solver);

/* Changes the named options and keeps the others. Collective. On failure nothing changes. */
HOIST_API hoist_status hoist_solver_set_options(hoist_solver *solver, const char *options);

/* Uses `preconditioner` as it is until told otherwise; NULL returns to the solver's own. It must
 * have the matrix's context, type and distribution. Collective. */
HOIST_API hoist_status hoist_solver_set_preconditioner(hoist_solver *solver,
                                                       hoist_preconditioner *preconditioner);

/* Gives a new handle to the preconditioner that the solver built for itself, or NULL if it holds
 * none. Destroy it like any other. Collective. */
HOIST_API hoist_status hoist_solver_get_preconditioner(hoist_solver *solver,
                                                       hoist_preconditioner **preconditioner);

/* Called on every rank at once, before the first iteration (with 0) and after each one. *reason
 * comes in as HOIST_ITERATING; setting it to HOIST_CONVERGED_MONITOR or HOIST_DIVERGED_MONITOR
 * stops the solve. Returns 0 on success. It may communicate, call hoist_solver_get_iterate, and
 * call Hoist on other objects or on the solver's matrix and preconditioner. */
typedef int (*hoist_monitor_function)(void *user, int64_t iteration, double norm,
                                      hoist_reason *reason);

/* Sets or, with NULL, removes the monitor. If `decides` is nonzero the monitor replaces the tests
 * of rtol, atol and dtol; max_iterations, a NaN, a breakdown and a residual that has vanished still
 * end the solve. Collective. */
HOIST_API hoist_status hoist_solver_set_monitor(hoist_solver *solver,
                                                hoist_monitor_function monitor, void *user,
                                                int decides);

/* From inside a monitor, writes the current iterate to x, in `memory`. Collective. */
HOIST_API hoist_status hoist_solver_get_iterate(hoist_solver *solver, hoist_memory memory, void *x);

/* Solves A x = b, or the same with the transpose. b and x live in `memory` and may be one array; x
 * is read only with `guess=given`. Collective. A solve that ran returns HOIST_OK whether or not it
 * converged: see result->reason. If the call fails, x is unchanged. */
HOIST_API hoist_status hoist_solve(hoist_solver *solver, hoist_transpose op, hoist_memory memory,
                                   const void *b, void *x, hoist_result *result);

/* The same for `count` columns, whose starts are `ldb` and `ldx` entries apart. Each meets the test
 * that it would meet alone, and gets its own entry of `results`; only the first needs its `size`.
 * Up to 16 at a time share each pass over the matrix and the preconditioner, and split their time
 * evenly. With a monitor or a callback they go one after another. If the call fails, the columns of
 * earlier turns have been solved, and the others are unchanged. */
HOIST_API hoist_status hoist_solve_many(hoist_solver *solver, hoist_transpose op,
                                        hoist_memory memory, int64_t count, const void *b,
                                        int64_t ldb, void *x, int64_t ldx, hoist_result *results);

/* Collective. NULL is allowed. */
HOIST_API hoist_status hoist_solver_destroy(hoist_solver *solver);

#endif

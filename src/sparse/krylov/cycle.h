/* The interface of a Krylov method. A (restart) cycle is one run of a method from a given residual:
 * it ends when the driver says so, at a restart, or in a breakdown.
 *
 * The methods keep their scalars in device memory, where one-thread kernels turn dot products into
 * coefficients, so the host waits once an iteration. */
#ifndef HOIST_SPARSE_KRYLOV_CYCLE_H
#define HOIST_SPARSE_KRYLOV_CYCLE_H

#include "core/options.h"
#include "sparse/matrix/operator.h"

#include <hoist/reason.h>

struct krylov_cycle {
    const struct linear_operator *matrix, *preconditioner; /* A and M */
    void *x;
    void *r;               /* the residual of x, which the method may overwrite */
    enum norm_choice norm; /* what `step` is told; never auto or none */
    bool flexible;         /* M may vary */
    int64_t restart;

    void *driver;
    /* Counts an iteration that has left the residual at `norm`, and returns whether to go on. */
    bool (*step)(void *driver, double norm);
    /* The 2-norm of b - A x, computed in `work`. NULL if the recurrences' norms decide alone. */
    double (*true_norm)(void *driver, void *work);

    /* Set by a method while x lacks part of the correction: adds that part to a copy of x. */
    void (*complete)(const struct krylov_cycle *cycle, void *x);
    void *state;
};

/* Improves x, and returns a breakdown or HOIST_ITERATING. Its vectors go to `scope`. Collective. */
typedef hoist_reason krylov_method(struct krylov_cycle *cycle, struct scope *scope);

krylov_method cg_cycle, gmres_cycle, bicgstab_cycle, minres_cycle;

#endif

/* The interface of a Krylov method. A (restart) cycle is one run of a method from a given residual:
 * it ends when the driver says so, at a restart, or in a breakdown.
 *
 * A cycle advances one or more columns in lockstep. They share the passes over A and M and nothing
 * else: each has its own Krylov space and scalars, takes the steps that it would take alone, and
 * drops out when it ends. So columns that are equal, zero or of very different sizes need no care.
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
    struct multivector x;
    struct multivector r;  /* the residuals of x, which the method may overwrite */
    enum norm_choice norm; /* what `step` is told; never auto or none */
    bool flexible;         /* M may vary */
    int64_t restart;

    struct cycle_column {
        void *driver;
        bool ended;
        hoist_reason breakdown; /* or HOIST_ITERATING */
    } columns[COLUMNS_AT_ONCE];
    /* Counts an iteration that has left the residual at `norm`, and returns whether to go on. */
    bool (*step)(void *driver, double norm);
    /* The 2-norm of b - A x, computed in `work`. NULL if the recurrences' norms decide alone. */
    double (*true_norm)(void *driver, void *work);

    /* Set by a method while x lacks part of the correction: adds that part to a copy of a
     * column. */
    void (*complete)(const struct krylov_cycle *cycle, int column, void *x);
    void *state;
};

/* Improves x until each column has ended, or there is a fault. Its vectors go to `scope`.
 * Collective. */
typedef void krylov_method(struct krylov_cycle *cycle, struct scope *scope);

krylov_method cg_cycle, gmres_cycle, bicgstab_cycle, minres_cycle;

/* The first column from j on that has not ended, or the number of columns. */
int cycle_next_running(const struct krylov_cycle *cycle, int j);

#define FOR_RUNNING(j, cycle)                                                                      \
    for (int(j) = cycle_next_running(cycle, 0); (j) < (cycle)->x.count;                            \
         (j) = cycle_next_running(cycle, (j) + 1))

static inline bool cycle_is_running(const struct krylov_cycle *cycle)
{
    return cycle_next_running(cycle, 0) < cycle->x.count;
}

/* A vector for each column. */
struct multivector cycle_vectors(const struct krylov_cycle *cycle, struct scope *scope);

/* y = op x, in the columns that are running. */
void cycle_apply(const struct krylov_cycle *cycle, const struct linear_operator *op,
                 const struct multivector *x, const struct multivector *y);

/* y = A x and x^H y likewise. Column j's dot product goes `pitch` bytes after the one before. */
void cycle_multiply_and_dot(const struct krylov_cycle *cycle, const struct multivector *x,
                            const struct multivector *y, struct number *dots, int64_t pitch);

/* Downloads the scalars of all columns, `size` bytes for each. After a fault all columns end. */
void cycle_fetch(struct krylov_cycle *cycle, void *host, const void *device, int64_t size);

/* Ends a column with the method's `stop`, if that is set, and otherwise puts its norm to the
 * driver. Returns whether the column goes on. */
bool cycle_step(struct krylov_cycle *cycle, int j, int stop, double norm);

#endif

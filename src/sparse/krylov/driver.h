/* What the parts of the driver share.
 *
 * driver.c runs cycles and counts iterations; residual.c measures an iterate; default_test.c and
 * named_test.c each decide when a solve is over; fallback.c changes a method that does badly. */
#ifndef HOIST_SPARSE_KRYLOV_DRIVER_H
#define HOIST_SPARSE_KRYLOV_DRIVER_H

#include "sparse/krylov/krylov.h"

/* The 2-norms of r = b - A x. */
struct residual {
    double kept, removed; /* of its parts outside the unreachable space, and in it */
    double plain;         /* of both, unless the caller has accepted what is unreachable */
    double scaled;        /* the same of D^-1 r; `plain` where there is no D */
    double scaled_kept;
};

/* Leaves the part that is kept in k->r. */
struct residual residual_compute(struct krylov *k, bool x_is_zero);

/* A remainder this far above the rest of the residual is b's fault, not the iteration's. */
static inline bool residual_is_inconsistent(struct residual residual)
{
    return residual.removed > 100 * residual.kept;
}

/* The 2-norms of D^-1 v, of M v, and of the present iterate's residual in the middle of a cycle. */
double scaled_norm(struct krylov *k, const void *v);
double preconditioned_norm(struct krylov *k, const void *v);
double iterate_residual_norm(struct krylov *k);

/* The scaled residual norm that storing x and forming b - A x cannot avoid. */
double rounding_floor(struct krylov *k);

static inline bool krylov_failed(const struct krylov *k)
{
    return !owners_agree(k->space.owners);
}

static inline bool krylov_is_hermitian_method(const struct krylov *k)
{
    return k->method == KRYLOV_CG || k->method == KRYLOV_FCG || k->method == KRYLOV_MINRES;
}

/* Runs one cycle from k->r in k->form, and returns its breakdown or HOIST_ITERATING. */
hoist_reason krylov_run_cycle(struct krylov *k);

/* Tells the monitor of the present iteration and k->norm, once, and returns what it says. */
hoist_reason krylov_report(struct krylov *k);

/* The reason to stop at the iteration limit, or HOIST_ITERATING below it. */
hoist_reason krylov_test_count(const struct krylov *k);

/* The two kinds of solve. Each sets k->reason and returns the last residual that it computed. */
struct residual solve_to_default_test(struct krylov *k, bool guessed);
struct residual solve_to_named_test(struct krylov *k, bool guessed);

/* Their parts in krylov_step. The first returns whether the cycle goes on. */
bool default_test_step(struct krylov *k, double norm);
hoist_reason named_test_step(struct krylov *k);

/* After a cycle that divided the residual by `gain`: may change the method, and go on. */
void krylov_reconsider(struct krylov *k, double gain, int64_t iterations);

/* Turns from CG or MINRES to GMRES if Hoist chose the method, and returns whether it did. */
bool krylov_leave_hermitian_method(struct krylov *k);

/* Turns to the second preconditioner at once, and returns whether there is one. */
bool krylov_replace_preconditioner(struct krylov *k);

#endif

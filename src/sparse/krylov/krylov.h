/* A Krylov solve of A x = b on the owners. It knows only operators and its own parameters, and
 * keeps no state between solves, so one may run inside the preconditioner of another.
 *
 * The driver computes the true residual, tests it, and hands it to a method for one cycle. */
#ifndef HOIST_SPARSE_KRYLOV_KRYLOV_H
#define HOIST_SPARSE_KRYLOV_KRYLOV_H

#include "core/options.h"
#include "sparse/matrix/operator.h"
#include "sparse/matrix/subspace.h"

#include <hoist/reason.h>

struct linear_system {
    const struct linear_operator *matrix;
    const struct linear_operator *preconditioner; /* NULL for the identity */
    /* D^-1, with D the 1-norms of a sparse matrix's rows. Only the default test reads it, and does
     * without if it is NULL. */
    const void *row_scales;
    const struct subspace *null_space;      /* of A; projected out of corrections */
    const struct subspace *left_null_space; /* of A^H; projected out of residuals */
    /* Times b, x and the preconditioner, these powers of two give the caller's. Tolerances and
     * reported norms are in the caller's units. */
    struct units {
        double rhs, solution, preconditioner;
    } units;
    bool spaces_attached;      /* the caller gave them, and so accepts a b outside the range */
    bool uneven_rows;          /* they may differ so much in size that a plain norm hides some */
    bool approximates_inverse; /* the preconditioner was built from these very values */
};

/* As in docs/options.md. */
struct krylov_parameters {
    enum krylov_choice method; /* not auto */
    enum norm_choice norm;
    int64_t restart, max_iterations, patience;
    double rtol, atol, dtol;
    int64_t first_iteration; /* those of an earlier attempt, of which the monitor has heard */
};

/* A solve in progress. */
struct krylov;

struct krylov_monitor {
    /* Hears of each iteration, and may stop the solve. NULL if there is no monitor. */
    hoist_reason (*call)(void *self, const struct krylov *solve, int64_t iteration, double norm);
    void *self;
    bool decides; /* it replaces the test of convergence */
};

enum setback {
    SETBACK_INDEFINITE, /* CG or MINRES has found its matrix or preconditioner not to be definite */
    SETBACK_SLOW,       /* a cycle has failed, or has not halved the residual */
    SETBACK_INFLATED    /* x has grown along a null vector */
};

/* What a policy may change between cycles. */
struct krylov_strategy {
    enum krylov_choice method;
    int64_t restart;
    const struct linear_operator *preconditioner;
};

struct krylov_policy {
    /* Returns whether it has changed the strategy, and so the solve goes on. `rate` is the
     * logarithm of the last cycle's gain in an iteration. Collective. NULL if nothing may
     * change. */
    bool (*revise)(void *self, enum setback setback, double rate, struct krylov_strategy *strategy);
    /* Hears of each iteration, with the logarithm of the factor that is still to be gained. If it
     * returns true, the solve ends as stagnant. Collective. May be NULL. */
    bool (*abandons)(void *self, int64_t iteration, double gap);
    void *self;
};

struct krylov_solver {
    struct linear_system system;
    struct krylov_parameters parameters;
    struct krylov_monitor monitor;
    struct krylov_policy policy;
};

struct krylov_outcome {
    hoist_reason reason;
    enum krylov_choice method; /* the last that ran */
    int64_t iterations;
    double residual_norm; /* in the caller's units */
    double rhs_norm;      /* of b as it was passed */
    double inconsistency; /* the share of b outside the range, if that is above the tolerance */
};

/* Solves, from x or, unless `guessed`, from zero. The entries of b should lie around one, since
 * norms are formed from plain squares. Collective. */
struct krylov_outcome krylov_solve(const struct krylov_solver *solver, const void *b, void *x,
                                   bool guessed);

/* The same for a column of b and x with each of `solvers`, in lockstep; see cycle.h. The solvers
 * may differ in their units and in the `self` of their policies, and the policies may not change
 * the strategy. They have no monitor and, for the default test, they have `row_scales`. */
void krylov_solve_many(const struct krylov_solver *solvers, const struct multivector *b,
                       const struct multivector *x, bool guessed, struct krylov_outcome *outcomes);

/* How many vectors a solve may hold for each column, beside b and x and the preconditioner's. */
int64_t krylov_work_vectors(const struct krylov_parameters *parameters);

/* Whether the default test applies, which is the one that reads `row_scales`. */
static inline bool krylov_uses_default_test(enum norm_choice norm, struct krylov_monitor monitor)
{
    return norm == NORM_AUTO && !monitor.decides;
}

/* Copies the present iterate to x, also in the middle of a cycle. Collective. */
void krylov_copy_iterate(const struct krylov *solve, void *x);

#endif

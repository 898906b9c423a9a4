/* Krylov methods on the owners.
 *
 * The driver computes the true residual, decides, and hands it to a method for one cycle: a run of
 * iterations that ends when krylov_step says so, at a restart, or in a breakdown. All vectors are
 * scaled by powers of two, to keep them far from the ends of the range. */
#ifndef HOIST_SPARSE_KRYLOV_KRYLOV_H
#define HOIST_SPARSE_KRYLOV_KRYLOV_H

#include "core/options.h"
#include "sparse/api/caller.h"
#include "sparse/matrix/subspace.h"
#include "sparse/precond/precond.h"

/* The system that a cycle iterates on. D holds the 1-norms of the rows, and M is the
 * preconditioner. */
enum krylov_form {
    FORM_PLAIN,        /* A x = b, preconditioned by M */
    FORM_EQUILIBRATED, /* D^-1 A x = D^-1 b, preconditioned by M D */
    FORM_LEFT          /* M A x = M b, with no preconditioner */
};

/* The fall of the residual so far, from which the iterations still needed are projected. */
struct convergence_rate {
    double per_norm;      /* turns the cycle's norm into the factor that is still to be gained */
    double best, earlier; /* the least such factor now, and at the last review */
};

/* The preconditioner that the defaults try second, and how the first one did. */
struct fallback {
    bool tried;
    struct precond *replacement;
    struct linear_map first;
    double first_rate; /* the logarithm of its gain in an iteration */
    int64_t first_restart;
};

struct krylov {
    /* The problem. */
    struct vectors space;
    const struct options *options;
    enum krylov_choice method;
    struct caller *caller;
    const struct sparse_matrix *matrix; /* NULL for the caller's callback */
    const void *row_scales;             /* D^-1; NULL for a callback, and under a named test */
    struct linear_map preconditioner;
    const struct subspace *null_space;  /* kept out of corrections */
    const struct subspace *unreachable; /* kept out of residuals */
    bool attached;                      /* the caller gave the spaces, and accepts what they cost */
    /* Times b, x and the preconditioner, these give the caller's. */
    double unit, x_unit, preconditioner_unit;
    bool hermitian;
    bool uneven_rows;          /* they may differ so much in size that a plain norm hides some */
    bool approximates_inverse; /* the preconditioner was built from these very values */
    bool may_replace;          /* Hoist chose both, and may think again */
    const void *b;
    void *x;

    /* The outcome, in scaled terms. */
    hoist_reason reason;
    int64_t iteration;
    double norm, norm_unit, rhs_norm, inconsistency;
    enum preconditioner_choice replaced_by; /* PRECONDITIONER_AUTO unless it did */

    /* The driver's and the methods'. */
    enum norm_choice norm_kind; /* what krylov_step is told; never auto or none */
    enum krylov_form form;
    bool confirms;          /* the default test applies, to the true residual */
    bool silent;            /* the monitor hears nothing of this solve */
    bool reached, switched; /* the latest cycle met its target, or changed the method */
    bool suspect;           /* the matrix looked definite, and has shown itself not to be */
    int64_t reported, restart;
    /* A cycle ends at `target` in its own norm. One that keeps r up to date in the plain form also
     * waits until the norm of D^-1 r is at `scaled_target`, unless that is zero. */
    double target, scaled_target, ceiling;
    double tolerance, initial; /* under a named test */
    struct convergence_rate rate;
    void *r, *spare;
    struct subspace *scaled_unreachable; /* D^-1 times `unreachable`, once a cycle needs it */
    struct fallback fallback;
    /* While a method holds back part of the correction, this adds it to a copy of x. */
    void (*complete)(struct krylov *k, void *state, void *x);
    void *state;
};

/* Solves, from x or, unless `guessed`, from zero. Collective. */
void krylov_solve(struct krylov *k, bool guessed);

/* Whether the default test applies, and so the solve needs `row_scales`. */
static inline bool krylov_confirms(const struct options *options, const struct caller *caller)
{
    return options->norm == NORM_AUTO && !caller->monitor.decides;
}

/* Copies the present iterate to x, also in the middle of a cycle. */
void krylov_iterate(struct krylov *k, void *x);

/* The plain product with the matrix, and the projected preconditioner. */
void krylov_multiply(struct krylov *k, const void *x, void *y);
void krylov_invert(struct krylov *k, const void *r, void *z);

/* Turns k->r, the true residual, into that of k->form. Work space goes to `scope`. */
void krylov_enter_form(struct krylov *k, struct scope *scope);

/* For the methods, in the cycle's form: y = A x, with sums = x^H y over all owners if it is given;
 * and z = M r. */
void krylov_apply(struct krylov *k, const void *x, void *y, struct number *sums);
void krylov_precondition(struct krylov *k, const void *r, void *z);

/* Counts an iteration that has left the residual at `norm`, and returns whether to go on. */
bool krylov_step(struct krylov *k, double norm);

/* The cycles. Each starts from r, may overwrite it, and returns a breakdown or HOIST_ITERATING. Its
 * vectors go to `scope`. */
hoist_reason cg_cycle(struct krylov *k, struct scope *scope);
hoist_reason gmres_cycle(struct krylov *k, struct scope *scope);
hoist_reason bicgstab_cycle(struct krylov *k, struct scope *scope);
hoist_reason minres_cycle(struct krylov *k, struct scope *scope);

#endif

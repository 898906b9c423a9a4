/* Krylov methods on the owners.
 *
 * The driver computes the true residual, decides, and hands it to a method for one cycle: a run of
 * iterations that ends when krylov_step says so, at a restart, or in a breakdown. All vectors are
 * scaled so that the matrix's and b's entries are near one. */
#ifndef HOIST_SPARSE_KRYLOV_KRYLOV_H
#define HOIST_SPARSE_KRYLOV_KRYLOV_H

#include "core/options.h"
#include "sparse/caller.h"
#include "sparse/precond/precond.h"
#include "sparse/subspace.h"

/* Rows that differ by this many binary orders, as penalty rows do, hide each other in a norm. */
enum { LOPSIDED_SPREAD = 24 };

struct krylov {
    /* The problem. */
    struct vectors space;
    const struct options *options;
    enum krylov_choice method;
    struct caller *caller;
    const struct sparse_matrix *matrix; /* NULL for the caller's callback */
    struct linear_map preconditioner;
    const struct subspace *null_space;  /* kept out of corrections */
    const struct subspace *unreachable; /* kept out of residuals */
    bool attached;                      /* the caller gave the spaces, and accepts what they cost */
    double unit, preconditioner_unit;   /* times b and the preconditioner give the caller's */
    bool hermitian, lopsided;
    bool may_replace; /* Hoist chose the method and multigrid, and may think again */
    const void *b;
    void *x;

    /* The outcome, in scaled terms. */
    hoist_reason reason;
    int64_t iteration;
    double norm, norm_unit, rhs_norm, inconsistency;
    enum preconditioner_choice replaced_by; /* PRECONDITIONER_AUTO unless it did */

    /* The driver's and the methods'. */
    enum norm_choice norm_kind; /* what krylov_step is told; never auto or none */
    bool confirms;              /* the true residual has the last word */
    bool left;                  /* the method sees M A and M b, and no preconditioner */
    bool reached, switched;     /* the latest cycle met its target, or changed the method */
    bool suspect;               /* the matrix looked definite, and has shown itself not to be */
    int64_t reported, restart;
    double reference, tolerance, target, ceiling, initial;
    void *r, *spare;
    struct precond *replacement;
    /* While a method holds back part of the correction, this adds it to a copy of x. */
    void (*complete)(struct krylov *k, void *state, void *x);
    void *state;
};

/* Solves, from x or, unless `guessed`, from zero. Collective. */
void krylov_solve(struct krylov *k, bool guessed);

/* The plain product with the matrix, and the projected preconditioner. */
void krylov_multiply(struct krylov *k, const void *x, void *y);
void krylov_invert(struct krylov *k, const void *r, void *z);

/* For the driver, after a cycle that began at the norm `before`: may change the method, and go on.
 */
void krylov_reconsider(struct krylov *k, double before);

/* For the methods: y = A x, with sums = x^H y over all owners if it is given; and z = M r. */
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

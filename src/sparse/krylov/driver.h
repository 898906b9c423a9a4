/* What the parts of the Krylov driver share.
 *
 * krylov.c runs cycles and counts iterations. forms.c gives a cycle its operators, and residual.c
 * measures an iterate. default_test.c and named_test.c each decide when a solve is over. */
#ifndef HOIST_SPARSE_KRYLOV_DRIVER_H
#define HOIST_SPARSE_KRYLOV_DRIVER_H

#include "sparse/krylov/cycle.h"
#include "sparse/krylov/krylov.h"

/* The fall of the residual so far, from which the iterations still needed are projected. */
struct convergence_rate {
    double per_norm;      /* turns the cycle's norm into the factor that is still to be gained */
    double best, earlier; /* the least such factor now, and at the last review */
};

/* The system and the parameters are copies, which the policy may have changed. */
struct krylov {
    struct linear_system system;
    struct krylov_parameters parameters;
    struct krylov_monitor monitor;
    struct krylov_policy policy;
    const struct vector_space *space;
    const void *b;
    void *x, *r;
    double rhs_norm;

    hoist_reason reason;
    int64_t iteration, reported; /* and the last that the monitor has heard of */
    double norm;                 /* of the residual */
    struct convergence_rate rate;
    bool revised;    /* the policy has changed the strategy since the last cycle began */
    bool indefinite; /* a method has found the matrix or the preconditioner so */
    int column;      /* its place in the cycle */
    const struct krylov_cycle *cycle;        /* NULL between cycles */
    struct subspace *scaled_left_null_space; /* times D^-1, once a cycle needs it */
};

/* Solves of one system that advance together. */
struct krylov_group {
    int count;
    struct krylov *solves[COLUMNS_AT_ONCE];
};

static inline bool krylov_failed(const struct krylov *k)
{
    return !owners_agree(k->space->owners);
}

static inline bool krylov_is_hermitian_method(const struct krylov *k)
{
    const enum krylov_choice method = k->parameters.method;
    return method == KRYLOV_CG || method == KRYLOV_FCG || method == KRYLOV_MINRES;
}

/* The norm that the methods report, and the factor that takes it to the caller's units. */
enum norm_choice krylov_norm_kind(const struct krylov *k);
double krylov_norm_unit(const struct krylov *k);

/* The system that a cycle iterates on. */
enum krylov_form {
    FORM_PLAIN,        /* A x = b, preconditioned by M */
    FORM_EQUILIBRATED, /* D^-1 A x = D^-1 b, preconditioned by M D */
    FORM_LEFT          /* M A x = M b, with no preconditioner */
};

/* The matrix or the preconditioner of a form. */
struct form_operator {
    struct linear_operator op;
    const struct krylov *k;
    enum krylov_form form;
    struct multivector work;
};

/* Turns cycle->r, the true residuals, into those of a form, and points `cycle` at the form's
 * operators, which it makes in `operators` and `scope`. k is any of the cycle's solves. */
void krylov_enter_form(struct krylov *k, enum krylov_form form, struct form_operator operators[2],
                       struct krylov_cycle *cycle, struct scope *scope);

/* z = M r, without its part in the null space. */
void krylov_precondition(const struct krylov *k, const struct multivector *r,
                         const struct multivector *z);

/* A test's part in each iteration: sees k->norm, may set k->reason, and returns whether the cycle
 * goes on. */
typedef bool iteration_test(void *test);

/* A solve's part in a cycle. */
struct participant {
    struct krylov *k;
    iteration_test *step;
    void *test;
    hoist_reason breakdown; /* the result; HOIST_ITERATING if there was none */
};

/* Runs one cycle from each k->r. */
void krylov_run_cycle(struct participant *participants, int count, enum krylov_form form);

/* Puts a setback to the policy, and returns whether that has changed the strategy. */
bool krylov_revise(struct krylov *k, enum setback setback, double rate);

/* Tells the monitor of the present iteration and k->norm, once, and returns what it says. */
hoist_reason krylov_report(struct krylov *k);

/* The reason to stop at the iteration limit, or HOIST_ITERATING below it. */
hoist_reason krylov_test_count(const struct krylov *k);

/* The 2-norms of r = b - A x. */
struct residual {
    double kept, removed; /* of its parts outside the left null space, and in it */
    double plain;         /* of both, unless the caller has accepted the second */
    double scaled;        /* the same of D^-1 r; `plain` where there is no D */
    double scaled_kept;
};

/* r = b - A x, for each solve. */
void residual_form(const struct krylov_group *group, bool x_is_zero);

/* Measures that, and leaves the part that is kept in k->r. */
struct residual residual_measure(const struct krylov *k);

/* A remainder this far above the rest of the residual is due to b, not to the iteration. */
static inline bool residual_is_inconsistent(struct residual residual)
{
    return residual.removed > 100 * residual.kept;
}

/* The 2-norms of D^-1 v, of M v, and of the part of b - A x that is kept, computed in r. */
double scaled_norm(const struct krylov *k, const void *v);
double preconditioned_norm(const struct krylov *k, const void *v);
void preconditioned_norms(const struct krylov *k, const struct multivector *v, double *norms);
double true_residual_norm(const struct krylov *k, const void *x, void *r);

/* The scaled residual norm that storing x and forming b - A x cannot avoid. */
double rounding_floor(const struct krylov *k);

/* The two kinds of solve. Each sets k->reason and gives the last residual that it computed. */
void solve_to_default_test(const struct krylov_group *group, bool guessed, struct residual *last);
void solve_to_named_test(const struct krylov_group *group, bool guessed, struct residual *last);

#endif

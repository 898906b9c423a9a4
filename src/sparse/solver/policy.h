/* The one place that decides which preconditioner and Krylov method to try first, and what comes
 * next when they do badly. The methods themselves decide nothing. */
#ifndef HOIST_SPARSE_SOLVER_POLICY_H
#define HOIST_SPARSE_SOLVER_POLICY_H

#include "sparse/krylov/krylov.h"
#include "sparse/precond/precond.h"
#include "sparse/solver/fallback.h"

/* The type that a value of the option `preconditioner` names; NULL for auto. */
const struct precond_type *precond_type_named(enum preconditioner_choice choice);

/* Whether the first preconditioner is to be a factorization, for which the caller then supplies a
 * direct solver. `needed` says that iterating has failed on the pattern before. */
bool policy_starts_direct(const struct options *options, bool needed);

/* Builds the preconditioner that the options name or, for auto, the one that suits the matrix, and
 * says in *choice which that was. The result is as precond_create's, but `none` gives NULL. Without
 * input->matrix, auto is `none`. Collective. */
struct linear_operator *policy_create_preconditioner(const struct precond_input *input,
                                                     const struct options *options,
                                                     enum preconditioner_choice *choice,
                                                     struct precond_report *report);

/* From this many binary orders between b and x, their squares may leave the range of a type. */
enum { WIDE_GAP = 32 };

/* What the choices for one solve rest on. */
struct solve_facts {
    const struct options *options;
    struct sparse_matrix *matrix; /* NULL if it has no entries to read */
    struct matrix_properties properties;
    const struct precond_type *preconditioner; /* NULL for the caller's callback */
    int preconditioner_sign;                   /* of the matrix that it was built from */
    bool variable;                             /* it is not one fixed linear map */
    bool may_replace;                          /* the policy chose it */
    int gap;                                   /* the binary exponent of D^-1 b, less that of b */
    /* For a fallback on a factorization; the first is NULL if there is to be none. */
    struct direct_analysis *analysis;
    struct sparse_matrix *untransposed;
    struct operator_cost cycle; /* of the preconditioner, if it says */
    int levels;                 /* of the preconditioner */
    int columns;                /* as in struct fallback */
};

struct solve_outcome {
    struct krylov_outcome krylov;
    enum preconditioner_choice replaced_by; /* ran last, in place of the first; auto if none did */
    /* If that is a factorization, it is the caller's to keep, with its operator for this solve's
     * orientation. */
    struct direct *direct;
    struct linear_operator *direct_operator;
};

/* Sets the fault if the options name a method and a norm that do not go together. */
void policy_check_options(const struct options *options, struct fault *fault);

/* How policy_solve begins: the parameters and the preconditioner's form, without a policy; and the
 * fallback, which is zeroed if there is to be none. */
void policy_configure(const struct solve_facts *facts, struct krylov_solver *solver);
struct fallback policy_fallback(const struct solve_facts *facts, struct krylov_monitor monitor);

/* As krylov_solve, with the parameters and the policy of `solver` filled in here. */
struct solve_outcome policy_solve(const struct solve_facts *facts, struct krylov_solver solver,
                                  const void *b, void *x, bool guessed);

#endif

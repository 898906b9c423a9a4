/* The one place that decides which preconditioner and Krylov method to try first, and what comes
 * next when they do badly. The methods themselves decide nothing. */
#ifndef HOIST_SPARSE_SOLVER_POLICY_H
#define HOIST_SPARSE_SOLVER_POLICY_H

#include "sparse/krylov/krylov.h"
#include "sparse/precond/precond.h"

/* The type that a value of the option `preconditioner` names; NULL for auto. */
const struct precond_type *precond_type_named(enum preconditioner_choice choice);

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
};

/* The policy's state during one solve. */
struct solve_policy {
    struct solve_facts facts;
    enum preconditioner_choice replaced_by; /* in use in place of the first; auto if none is */
    bool tried_replacement;
    struct linear_operator *replacement;
    struct krylov_strategy first; /* at the time of the replacement, */
    double first_rate;            /* and the logarithm of its gain in an iteration */
};

/* Sets the fault if the options name a method and a norm that do not go together. */
void policy_check_options(const struct options *options, struct fault *fault);

/* Gives `solver` its parameters and its policy, which lasts until policy_end. */
void policy_begin(struct solve_policy *policy, const struct solve_facts *facts,
                  struct krylov_solver *solver);
void policy_end(struct solve_policy *policy);

#endif

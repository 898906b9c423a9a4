/* What lies behind a hoist_preconditioner. */
#ifndef HOIST_SPARSE_API_PRECONDITIONER_API_H
#define HOIST_SPARSE_API_PRECONDITIONER_API_H

#include "sparse/api/matrix_api.h"
#include "sparse/precond/precond.h"

struct hoist_preconditioner {
    int references;
    struct scope scope;
    hoist_matrix *matrix; /* for its layout */
    struct callback callback;
    hoist_preconditioner_info info;
    bool logged; /* the log has shown its set-up */
    bool broken; /* its last update failed */
    int solves;  /* that are using it, one inside another's callback */
    /* The rest is the owner's: the matrix as it was, and what was built from it. */
    struct options options;
    enum preconditioner_choice choice; /* auto only for a callback */
    bool chosen;                       /* by the policy, not by the caller */
    struct precond_input input;        /* holds a reference to its matrix */
    struct subspace *near_null_space;
    int exponent;                     /* the caller sees 2^-exponent times what is applied */
    struct linear_operator *built[2]; /* by hoist_transpose; NULL for the identity */
    struct direct *direct;            /* behind both, if they are a factorization */
};

/* As hoist_preconditioner_create, inside a call. Returns NULL on all ranks after a fault. */
hoist_preconditioner *preconditioner_build(hoist_matrix *matrix, const struct options *options);

/* As hoist_preconditioner_update, inside a call. Returns whether it worked, on all ranks. */
bool preconditioner_rebuild(hoist_preconditioner *preconditioner);

/* On owners: takes over the factorization of `matrix` that a solve has turned to, and its operator
 * for `op`. They replace what was built, unless another solve is using that or the values have
 * changed. */
void preconditioner_adopt(hoist_preconditioner *preconditioner, struct sparse_matrix *matrix,
                          struct direct *direct, hoist_transpose op, struct linear_operator *built);

/* Sets the fault if it cannot be used. */
void preconditioner_check(const hoist_preconditioner *preconditioner);

hoist_preconditioner *preconditioner_retain(hoist_preconditioner *preconditioner);

/* On owners: the operator in the caller's orientation, or NULL for the identity. It may build the
 * transpose, so the owners must agree afterwards. */
const struct linear_operator *preconditioner_operator(hoist_preconditioner *preconditioner,
                                                      struct caller *caller);

#endif

/* Decides when a solve should stop iterating and factor its matrix. All calls are collective. */
#ifndef HOIST_SPARSE_SOLVER_FALLBACK_H
#define HOIST_SPARSE_SOLVER_FALLBACK_H

#include "sparse/direct/direct.h"

/* The state during one solve. Costs are those of struct direct_tuning's model. */
struct fallback {
    /* These are given. A zeroed struct never factors. */
    struct direct_analysis *analysis;
    struct sparse_matrix *matrix; /* not transposed */
    const struct matrix_properties *properties;
    const struct options *options;
    int levels;     /* of the first preconditioner */
    int head_start; /* iterations that count as spent, for a costly set-up */
    int columns;    /* that a factor would serve, up to those of one pass; 0 stands for 1 */
    struct operator_cost cycle; /* of the preconditioner in use, if it says */

    struct direct *direct; /* once the matrix has been ordered */
    double entries;        /* of the matrix; 0 until it is needed */
    double spent;          /* on iterating */
    double cost;           /* of the factorization, as far as it is known */
    double wait;           /* for its flops, at the rate of what would really do them */
    bool chosen;
    struct checkpoint {
        int64_t iteration;
        double gap;
    } checkpoints[2]; /* the older first */
};

/* Hears of each iteration, with the logarithm of the factor that the residual has still to fall by.
 * `on_host` says that the preconditioner runs on the host. Returns whether to stop and factor. */
bool fallback_review(struct fallback *fallback, int64_t iteration, double gap, bool on_host);

/* Returns whether to factor instead of turning to a preconditioner on the host. */
bool fallback_beats_host(struct fallback *fallback);

/* Returns whether to factor, now that iterating has failed. */
bool fallback_after_failure(struct fallback *fallback);

/* Clears a fault that only says that a factorization cannot be had, and returns whether the owners
 * are then free of faults. */
bool fallback_forgive(struct owners *owners);

/* Frees the direct solver, and rules another attempt out. */
void fallback_give_up(struct fallback *fallback);

#endif

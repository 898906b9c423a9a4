/* What the dense and the sparse factor are asked for, and what they answer. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_REQUEST_H
#define HOIST_PETSC_PLUGIN_FACTOR_REQUEST_H

#include "common/plugin.h"

enum { WORD_SIZE = 16 };

struct request {
    bool cholesky;
    bool trusts_triangle; /* Cholesky reads its triangle whatever the other holds */
    /* The values of these options. */
    char direct_solver[WORD_SIZE], singular[WORD_SIZE], repeatable[WORD_SIZE];
};

struct outcome {
    hoist_status status;
    int64_t row; /* that makes the matrix singular, or -1 */
    char cause[CAUSE_SIZE];
};

/* Takes the status of the latest call to Hoist, with its message. */
static inline void note_outcome(struct outcome *outcome, hoist_status status)
{
    *outcome = (struct outcome){.status = status, .row = -1};
    if (status != HOIST_OK)
        snprintf(outcome->cause, sizeof outcome->cause, "%s", hoist_error_message());
}

/* The signs of the eigenvalues. */
struct inertia {
    int64_t negative, zero, positive;
};

#define NEEDS_SYMMETRY                                                                             \
    "Hoist's Cholesky factorization needs a symmetric or Hermitian matrix, or one triangle of one"

#endif

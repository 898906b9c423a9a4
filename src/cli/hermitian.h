/* Whether a square matrix is one that a routine which reads only its lower half can stand for. */
#ifndef HOIST_CLI_HERMITIAN_H
#define HOIST_CLI_HERMITIAN_H

#include "slabs.h"

struct hermitian_need {
    const char *who;    /* needs the matrix to be Hermitian */
    const char *advice; /* ends the message */
    bool definite;      /* the matrix is to be positive definite too, which is not checked here */
};

/* Fails, naming an entry, if A differs from A^H by more than rounding. A was read from `input`.
 * Collective. */
bool check_hermitian(const struct matrix_input *input, const struct slabs *a,
                     const struct hermitian_need *need, struct failure *failure);

#endif

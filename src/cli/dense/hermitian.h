/* Checks that a matrix is Hermitian, before a routine that reads only one triangle gets it. */
#ifndef HOIST_CLI_DENSE_HERMITIAN_H
#define HOIST_CLI_DENSE_HERMITIAN_H

#include "dense/slab_matrix.h"

struct hermitian_requirement {
    const char *who;    /* the command or method, for the message */
    const char *advice; /* ends the message */
    bool definite;      /* the matrix is to be positive definite too, which is not checked here */
};

/* Fails, naming an entry, if A differs from A^H by more than rounding. A was read from `input`.
 * Collective. */
bool check_hermitian(const struct matrix_input *input, const struct slab_matrix *a,
                     const struct hermitian_requirement *requirement, struct failure *failure);

#endif

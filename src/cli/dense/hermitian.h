/* Checks that a matrix is Hermitian, before a routine that reads only one triangle gets it. */
#ifndef HOIST_CLI_DENSE_HERMITIAN_H
#define HOIST_CLI_DENSE_HERMITIAN_H

#include "dense/slab_matrix.h"

/* Lets through what differs in the last digits, after computing or printing. */
#define HERMITIAN_TOLERANCE 1e-12

struct hermitian_requirement {
    const char *who;    /* the command or method, for the message */
    const char *advice; /* ends the message */
    bool definite;      /* the matrix is to be positive definite too, which is not checked here */
};

/* An entry that does not match its mirror image. */
struct asymmetry {
    int64_t row, column; /* from 0 */
    double difference;   /* |a_ij - conj(a_ji)| */
    bool triangular;     /* one side of the matrix's diagonal is empty */
};

static inline bool banner_says_hermitian(const struct matrix_header *header)
{
    return header->symmetry == MATRIX_HERMITIAN ||
           (header->symmetry == MATRIX_SYMMETRIC && header->field != MATRIX_COMPLEX);
}

/* Sets the message, and returns false. Not collective. */
bool refuse_asymmetry(const struct matrix_input *input,
                      const struct hermitian_requirement *requirement, struct asymmetry flaw,
                      struct failure *failure);

/* Fails, naming an entry, if A differs from A^H by more than rounding. A was read from `input`.
 * Collective. */
bool check_hermitian(const struct matrix_input *input, const struct slab_matrix *a,
                     const struct hermitian_requirement *requirement, struct failure *failure);

#endif

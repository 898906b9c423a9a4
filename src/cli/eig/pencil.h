/* The matrices of A x = lambda B x, and the arrays for its eigenpairs. Every call is collective. */
#ifndef HOIST_CLI_EIG_PENCIL_H
#define HOIST_CLI_EIG_PENCIL_H

#include "dense/slab_matrix.h"

struct pencil {
    struct matrix_input a_file;
    struct matrix_input b_file; /* its path is NULL if there is no B */
    int64_t order;
    int parts; /* doubles in a value of A, B and Z: 2 if either file is complex */
    struct slab_matrix a;
    struct slab_matrix b, z; /* all zeros if not wanted */
    double *values, *doubts;
};

/* Reads the headers and checks that they make an eigenproblem. `b_path` may be NULL. The pencil is
 * to be freed also if this fails. */
bool pencil_open(struct pencil *pencil, MPI_Comm comm, const char *a_path, const char *b_path,
                 struct failure *failure);

/* Reads the entries, unless the headers show that the problem will not fit, and checks that the
 * matrices are Hermitian. Z gets `vectors` columns. */
bool pencil_read(struct pencil *pencil, hoist_context *context, int64_t vectors,
                 struct failure *failure);

/* Does nothing to a pencil that is all zeros. */
void pencil_free(struct pencil *pencil);

#endif

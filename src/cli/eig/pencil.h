/* The matrices of A x = lambda B x, and the arrays for its eigenpairs. Every call is collective. */
#ifndef HOIST_CLI_EIG_PENCIL_H
#define HOIST_CLI_EIG_PENCIL_H

#include "dense/slab_matrix.h"
#include "files/sparse_rows.h"

struct pencil {
    struct matrix_input a_file;
    struct matrix_input b_file; /* its path is NULL if there is no B */
    int64_t order;
    int parts; /* doubles in a value of A, B and Z: 2 if either file is complex */
    struct sparse_rows a_rows, b_rows; /* all zeros until pencil_read_rows */
    struct slab_matrix a;
    struct slab_matrix b, z; /* all zeros if not wanted */
    double *values, *doubts;
};

/* Reads the headers and checks that they make an eigenproblem. `b_path` may be NULL. The pencil is
 * to be freed also if this fails. */
bool pencil_open(struct pencil *pencil, MPI_Comm comm, const char *a_path, const char *b_path,
                 struct failure *failure);

/* Of A or B, as the headers of coordinate files tell. Not collective. */
int64_t pencil_most_entries(const struct pencil *pencil);

/* Reads coordinate files as compressed rows, unless the headers show that those will not fit. */
bool pencil_read_rows(struct pencil *pencil, struct failure *failure);

/* Makes `values` and `doubts` anew, with `count` zeros each, and Z's rows alone. */
bool pencil_allocate_pairs(struct pencil *pencil, int64_t count, int64_t vectors,
                           struct failure *failure);

/* Fails if the dense problem, with this many vectors, will not fit the nodes or the devices. */
bool pencil_check_memory(const struct pencil *pencil, hoist_context *context, int64_t vectors,
                         struct failure *failure);

/* Makes the dense matrices, from the rows if those have been read and else from the files, unless
 * they will not fit, and checks that they are Hermitian. Z gets `vectors` columns. */
bool pencil_read(struct pencil *pencil, hoist_context *context, int64_t vectors,
                 struct failure *failure);

/* Does nothing to a pencil that is all zeros. */
void pencil_free(struct pencil *pencil);

#endif

/* A square system with a sparse A, for the iterative solver. Every call is collective. */
#ifndef HOIST_CLI_SOLVE_SPARSE_SYSTEM_H
#define HOIST_CLI_SOLVE_SPARSE_SYSTEM_H

#include "files/dense_rows.h"
#include "solve/system_files.h"

#include <hoist/matrix.h>

struct sparse_system {
    MPI_Comm comm;
    const char *path; /* of A */
    hoist_matrix *a;
    int a_parts;         /* doubles in a value of A */
    struct dense_rows b; /* complex if either file is; the solution takes its place */
    /* Scratch: three vectors of A's type. */
    struct dense_rows work;
};

/* Reads the entries, unless the headers show that they will not fit. Without a file, B is A times
 * the vector of ones. The system is to be freed also if this fails. */
bool sparse_system_read(struct sparse_system *system, struct system_files *files,
                        hoist_context *context, struct failure *failure);

void sparse_system_free(struct sparse_system *system);

#endif

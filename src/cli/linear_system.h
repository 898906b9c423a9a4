/* A square system with a sparse A, for the iterative solver. Every call is collective. */
#ifndef HOIST_CLI_LINEAR_SYSTEM_H
#define HOIST_CLI_LINEAR_SYSTEM_H

#include "files/dense_rows.h"
#include "system_files.h"

#include <hoist/matrix.h>

struct linear_system {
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
bool linear_system_read(struct linear_system *system, struct system_files *files,
                        hoist_context *context, struct failure *failure);

void linear_system_free(struct linear_system *system);

#endif

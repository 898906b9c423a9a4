/* The files of a system A X = B. Every call is collective. */
#ifndef HOIST_CLI_SOLVE_SYSTEM_FILES_H
#define HOIST_CLI_SOLVE_SYSTEM_FILES_H

#include "files/matrix_input.h"

#include <hoist/base.h>

struct system_files {
    struct matrix_input a;
    struct matrix_input b; /* its path is NULL if there is no file */
    int64_t columns;       /* of B and X */
    int parts;             /* doubles in a value of X: 2 if either file is complex */
};

/* Reads the headers and checks that they make the system op(A) X = B. `b_path` may be NULL. The
 * files are to be closed also if this fails. */
bool system_files_open(struct system_files *files, MPI_Comm comm, const char *a_path,
                       hoist_transpose op, const char *b_path, struct failure *failure);

/* Fails, naming the file to blame, unless the nodes have the memory for `a_bytes`, and for
 * `column_bytes` with each column of B. */
bool system_files_check_memory(const struct system_files *files, double a_bytes,
                               double column_bytes, struct failure *failure);

void system_files_close(struct system_files *files);

#endif

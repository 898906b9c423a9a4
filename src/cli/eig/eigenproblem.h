/* What `hoist eig` is asked to do, and what it finds. */
#ifndef HOIST_CLI_EIG_EIGENPROBLEM_H
#define HOIST_CLI_EIG_EIGENPROBLEM_H

#include "common/arguments.h"
#include "eig/pencil.h"

#include <hoist/eigen.h>

struct eigenproblem {
    MPI_Comm comm;
    int rank;
    struct arguments arguments;
    hoist_eigen_request request;
    hoist_context *context;
    struct pencil pencil;
    hoist_eigen_result result;
    hoist_eigen_accuracy accuracy;
    double read_seconds, solve_seconds, write_seconds;
};

/* Reads the entries of the open pencil, solves, writes the vectors, reports, and prints the
 * eigenvalues. Collective. */
enum exit_status solve_eigenproblem(struct eigenproblem *problem, struct failure *failure);

#endif

/* What `hoist eig` is asked to do, and what it finds. */
#ifndef HOIST_CLI_EIG_EIGENPROBLEM_H
#define HOIST_CLI_EIG_EIGENPROBLEM_H

#include "common/arguments.h"
#include "eig/pencil.h"
#include "eig/range.h"

#include <hoist/eigen.h>
#include <hoist/modes.h>

struct eigenproblem {
    MPI_Comm comm;
    int rank;
    struct arguments arguments;
    hoist_eigen_request request;
    hoist_context *context;
    struct pencil pencil;
    hoist_eigen_result result;
    hoist_eigen_accuracy accuracy;
    bool sparse; /* that way has solved it, and has set the count and the first of `result` */
    hoist_modes_info modes;
    double read_seconds, solve_seconds, write_seconds;
};

/* The columns that the dense way needs in Z. */
static inline int64_t eigenproblem_vectors(const struct eigenproblem *problem)
{
    return problem->arguments.vectors ? eigen_range_most(&problem->request, problem->pencil.order)
                                      : 0;
}

/* Reads the entries of the open pencil, solves, writes the vectors, reports, and prints the
 * eigenvalues. Collective. */
enum exit_status solve_eigenproblem(struct eigenproblem *problem, struct failure *failure);

#endif

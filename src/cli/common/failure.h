/* The command's error message. A function that takes a failure fills it when it returns false. */
#ifndef HOIST_CLI_COMMON_FAILURE_H
#define HOIST_CLI_COMMON_FAILURE_H

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

struct failure {
    char message[PATH_MAX + 1024];
};

/* Formats the message and yields false, so that a caller can `return FAIL(...)`. */
#define FAIL(failure, ...)                                                                         \
    ((void)snprintf((failure)->message, sizeof((failure)->message), __VA_ARGS__), false)

/* Whether `ok` holds on every rank. If not, all get the message of the lowest rank that failed.
 * Collective. */
static inline bool agree(MPI_Comm comm, bool ok, struct failure *failure)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    int first = ok ? INT_MAX : rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
    if (ok && first == INT_MAX)
        return true;
    MPI_Bcast(failure->message, (int)sizeof failure->message, MPI_CHAR, first, comm);
    return false;
}

#endif

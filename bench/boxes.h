/* Poisson's problem with one cube of cells on each owner, and what solving it costs an owner. */
#ifndef HOIST_BENCH_BOXES_H
#define HOIST_BENCH_BOXES_H

#include "traffic.h"

#include <hoist/hoist.h>

/* Every rank is an owner, and messages are not cut. */
#define COUNTING_OPTIONS "backend=host team_size=1 transport=direct check=0"

struct boxes {
    int64_t side; /* of an owner's cube */
    int grid[3];  /* the owners along each axis */
};

/* The most over the owners. */
struct multigrid_cost {
    struct traffic context, import, setup, solve;
    int64_t device_bytes; /* of the matrix, the multigrid and the solver */
    int64_t iterations;
    hoist_preconditioner_info info;
};

/* Solves by CG and multigrid to 1e-8, on a communicator with a rank for each box. */
struct multigrid_cost count_multigrid(MPI_Comm comm, struct boxes boxes, const char *options);

#endif

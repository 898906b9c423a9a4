/* Solves a system by a dense LU, Cholesky or QR factorization. */
#ifndef HOIST_CLI_SOLVE_DENSE_DIRECT_H
#define HOIST_CLI_SOLVE_DENSE_DIRECT_H

#include "solve/problem.h"

/* Reads the entries, solves, writes X if it is accurate, and reports. Collective. */
enum exit_status solve_dense_directly(struct problem *problem, struct failure *failure);

#endif

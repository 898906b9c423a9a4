/* Solves a square system by the library's sparse direct solver. */
#ifndef HOIST_CLI_SOLVE_SPARSE_DIRECT_H
#define HOIST_CLI_SOLVE_SPARSE_DIRECT_H

#include "solve/problem.h"

/* Reads the entries, solves, writes X if it is found, and reports. Collective. */
enum exit_status solve_sparse_directly(struct problem *problem, struct failure *failure);

#endif

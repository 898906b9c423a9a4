/* Solves a system by the library's iterative solver, one right-hand side after another. */
#ifndef HOIST_CLI_SOLVE_ITERATIVE_H
#define HOIST_CLI_SOLVE_ITERATIVE_H

#include "solve/problem.h"

/* Reads the entries, solves, writes X if it is found, and reports. Collective. */
enum exit_status solve_iteratively(struct problem *problem, struct failure *failure);

#endif

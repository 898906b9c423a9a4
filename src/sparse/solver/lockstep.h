/* The policy for several right-hand sides of one system: they run in lockstep for as long as the
 * first strategy serves them, and the others are left for policy_solve. */
#ifndef HOIST_SPARSE_SOLVER_LOCKSTEP_H
#define HOIST_SPARSE_SOLVER_LOCKSTEP_H

#include "sparse/solver/policy.h"

struct right_side {
    void *b, *x;
    struct units units;
    int gap;     /* as in struct solve_facts */
    bool solved; /* `outcome` is final, if not a success; otherwise x may have been overwritten */
    struct krylov_outcome outcome;
};

/* Tries up to COLUMNS_AT_ONCE sides, each to the test that policy_solve would apply. The system has
 * no callback, and `solver` no monitor. Collective. */
void lockstep_solve(const struct solve_facts *facts, struct krylov_solver solver,
                    struct right_side *const *sides, int count, bool guessed);

#endif

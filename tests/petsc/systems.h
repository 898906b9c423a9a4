/* Systems that have drawn wrong answers from iterative solvers. They are real in every build. */
#ifndef HOIST_TESTS_PETSC_SYSTEMS_H
#define HOIST_TESTS_PETSC_SYSTEMS_H

#include "fixture.h"

enum hard_system {
    IDENTITY_EDGE, /* diffusion times `scale`, with rows of the identity along one edge */
    PENALTY_EDGE,  /* the same held by a penalty of `scale` */
    TWO_FIELDS,    /* an easy field times `scale`, beside a harder one */
    BEAM,          /* fourth differences */
    UPWIND_CHAIN,  /* first differences */
    SHUFFLED_ROWS, /* diffusion with its equations in another order than its unknowns */
    SINGULAR,      /* closed walls and scaled columns, with b inconsistent by `scale` */
    ISLANDS,       /* closed walls, half of the links cut, and weights over three decades */
    BOXES          /* `scale` separate closed boxes in a row */
};

/* `side` is that of the grid, and a beam or chain has its square of nodes. `exact` is the solution,
 * except of the first two, or one of the solutions. */
PetscErrorCode create_hard_system(enum hard_system kind, PetscInt side, double scale,
                                  struct system *system);

/* Replaces `exact` by the solution that LU gives. */
PetscErrorCode solve_by_lu(const struct system *system);

/* Expects a positive reason, and a relative error in x of at most `limit`. */
PetscErrorCode expect_accurate(KSP ksp, const struct system *system, double limit);

#endif

/* What a program's own KSP and PC types say of the answer that it expects. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_INTENT_H
#define HOIST_PETSC_PLUGIN_TAKE_INTENT_H

#include "common/plugin.h"

/* Whether the PC is LU or Cholesky, or only hands the whole matrix to one of them. None of these
 * calls communicates. */
PetscErrorCode intends_factorization(PC pc, bool *factors);

/* The PC of the one block of block Jacobi or Schwarz, once that is set up; otherwise NULL. */
PetscErrorCode find_inner_pc(PC pc, PC *inner);

struct intent {
    bool preonly;      /* one application of the PC stands for the solution */
    bool one_triangle; /* and may come from a factorization that reads only one triangle */
};

/* For a KSP that has its own types. */
PetscErrorCode find_intent(KSP ksp, struct intent *intent);

#endif

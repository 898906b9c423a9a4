/* What a program's own KSP and PC types say of the answer that it expects. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_INTENT_H
#define HOIST_PETSC_PLUGIN_TAKE_INTENT_H

#include "common/plugin.h"

struct intent {
    bool preonly;      /* one application of the PC stands for the solution */
    bool direct;       /* the answer is as accurate as rounding allows */
    bool one_triangle; /* and comes from a factorization that may read only one triangle */
};

/* For a KSP that has its own types. It does not communicate. */
PetscErrorCode find_intent(KSP ksp, struct intent *intent);

#endif

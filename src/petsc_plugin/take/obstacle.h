/* The reasons for which a KSP or a factorization stays with PETSc under --take. */
#ifndef HOIST_PETSC_PLUGIN_TAKE_OBSTACLE_H
#define HOIST_PETSC_PLUGIN_TAKE_OBSTACLE_H

#include "common/plugin.h"

enum obstacle {
    NONE,
    NOT_ASKED,
    OTHER_PROBLEM,
    WANTS_SPECTRUM,
    ROUGH_ON_PURPOSE,
    HOLDS_FACTOR,
    SPECIAL_FACTOR,
    NOT_SQUARE,
    NO_ENTRIES,
    TOO_SMALL,
    NO_GPU,
    HAS_FAILED,
    OBSTACLES
};

/* These two are collective. `solver` is a KSP or a PC. */
PetscErrorCode obstacle_in_matrices(PC pc, enum obstacle *obstacle);
PetscErrorCode obstacle_to_gain(PetscObject solver, PetscInt order, enum obstacle *obstacle);

/* Says, once for each, what a user might mend. Collective. */
PetscErrorCode obstacle_explain(PetscObject solver, enum obstacle obstacle);

/* A few words for the line at exit on what is only for the best, or NULL. */
const char *obstacle_remark(enum obstacle obstacle);

#endif

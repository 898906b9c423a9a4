/* The tests that KSPs and factorizations share, and the words for each obstacle. */
#include "take/obstacle.h"

#include "common/contexts.h"
#include "mat/rows.h"
#include "take/reserve.h"

#include <petsc/private/pcimpl.h>

static const char *const explanations[OBSTACLES] = {
    [OTHER_PROBLEM] = "its type does more than solve a linear system",
    [WANTS_SPECTRUM] = "the program asks it for eigenvalues or singular values",
    [ROUGH_ON_PURPOSE] = "it does a fixed amount of work, with no tolerance to meet",
    [HOLDS_FACTOR] = "the program has fetched its incomplete factor, and may read it",
    [SPECIAL_FACTOR] = "it factors in place, or for more than solutions and the inertia",
    [NOT_SQUARE] = "its matrix is not square, with rows and columns distributed alike",
    [NO_ENTRIES] = "it has no matrix with entries to build a preconditioner from",
};

static const char *const remarks[OBSTACLES] = {
    [TOO_SMALL] = "too small to gain; offload_min=0 takes it",
    [NO_GPU] = "no usable GPU; backend=host takes it",
};

PetscErrorCode obstacle_in_matrices(PC pc, enum obstacle *obstacle)
{
    PetscBool square;
    bool readable;

    PetscFunctionBegin;
    PetscCall(MatHasCongruentLayouts(pc->mat, &square));
    PetscCall(rows_are_readable(pc->pmat, &readable));
    *obstacle = !square ? NOT_SQUARE : !readable ? NO_ENTRIES : NONE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A small system costs no communication here, and opens no device. */
PetscErrorCode obstacle_to_gain(PetscObject solver, PetscInt order, enum obstacle *obstacle)
{
    bool failed = false, opens = false;
    int64_t least;

    PetscFunctionBegin;
    PetscCall(context_least_order(comm_of(solver), &least));
    *obstacle = TOO_SMALL;
    if (order < least)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(context_can_offload(comm_of(solver), &opens));
    if (opens)
        PetscCall(reserve_recalls(solver, order, &failed));
    *obstacle = !opens ? NO_GPU : failed ? HAS_FAILED : NONE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode obstacle_explain(PetscObject solver, enum obstacle obstacle)
{
    static bool explained[OBSTACLES];

    PetscFunctionBegin;
    if (explanations[obstacle] && !explained[obstacle])
        PetscCall(PetscFPrintf(comm_of(solver), PETSC_STDERR,
                               "hoist: --take leaves the KSP with %s%s to PETSc, because %s\n",
                               *prefix_of(solver) ? "the prefix " : "no prefix", prefix_of(solver),
                               explanations[obstacle]));
    explained[obstacle] = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

const char *obstacle_remark(enum obstacle obstacle)
{
    return remarks[obstacle];
}

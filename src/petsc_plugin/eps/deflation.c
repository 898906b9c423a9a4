/* Orthonormalizes B C by Gram-Schmidt in a BV, and copies the basis to the devices. */
#include "eps/deflation.h"

#include "common/contexts.h"
#include "mat/densify.h"

#include <slepc/private/epsimpl.h>

/* The least share of a vector that must lie outside the span of the earlier ones. */
#define INDEPENDENT (1000 * PETSC_MACHINE_EPSILON)

/* If the EPS kept the vectors, its set-up would test them against an operator that the ST has not
 * built. */
PetscErrorCode deflation_take(struct deflation *deflation, EPS eps)
{
    PetscFunctionBegin;
    /* The count is negative until a set-up has used the vectors. */
    if (eps->nds >= 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(deflation_clear(deflation));
    deflation->given = eps->defl;
    deflation->count = -eps->nds;
    eps->defl = NULL;
    eps->nds = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode extend_basis(struct deflation *deflation, Mat b, Vec given)
{
    PetscReal whole, rest;
    PetscBool dependent;
    Vec column;

    PetscFunctionBegin;
    PetscCall(BVGetColumn(deflation->basis, deflation->rank, &column));
    PetscCall(b ? MatMult(b, given, column) : VecCopy(given, column));
    PetscCall(VecNorm(column, NORM_2, &whole));
    PetscCall(BVRestoreColumn(deflation->basis, deflation->rank, &column));
    PetscCheck(isfinite(whole), comm_of(given), PETSC_ERR_FP,
               "Hoist: the deflation space holds NaN or infinity");
    PetscCall(BVOrthogonalizeColumn(deflation->basis, deflation->rank, NULL, &rest, &dependent));
    if (!dependent && rest > INDEPENDENT * whole)
        PetscCall(BVScaleColumn(deflation->basis, deflation->rank++, 1 / rest));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deflation_send(struct deflation *deflation)
{
    hoist_context *context;
    hoist_status status;
    PetscInt rows;
    Mat columns;

    PetscFunctionBegin;
    if (deflation->rank == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    MPI_Comm comm = comm_of(deflation->basis);
    PetscCall(context_of(comm, &context));
    PetscCall(BVGetSizes(deflation->basis, NULL, &rows, NULL));
    const hoist_dense_shape shape = {
        .size = sizeof shape, .rows = rows, .columns = deflation->rank};
    status = hoist_dense_create(context, SCALAR_TYPE, &shape, &deflation->constraints);
    PetscCall(check_status(comm, status));
    PetscCall(BVGetMat(deflation->basis, &columns));
    PetscCall(densify(columns, deflation->constraints, &status));
    PetscCall(BVRestoreMat(deflation->basis, &columns));
    PetscCall(check_status(comm, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode drop_basis(struct deflation *deflation)
{
    const hoist_status status = hoist_dense_destroy(deflation->constraints);

    PetscFunctionBegin;
    deflation->constraints = NULL;
    deflation->rank = 0;
    PetscCall(BVDestroy(&deflation->basis));
    PetscCall(check_status(PETSC_COMM_SELF, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deflation_prepare(struct deflation *deflation, Mat b)
{
    PetscFunctionBegin;
    PetscCall(drop_basis(deflation));
    if (deflation->count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(BVCreate(comm_of(deflation->given[0]), &deflation->basis));
    PetscCall(BVSetSizesFromVec(deflation->basis, deflation->given[0], deflation->count));
    PetscCall(BVSetType(deflation->basis, BVSVEC));
    for (PetscInt i = 0; i < deflation->count; i++)
        PetscCall(extend_basis(deflation, b, deflation->given[i]));
    PetscCall(BVSetActiveColumns(deflation->basis, 0, deflation->rank));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deflation_project(const struct deflation *deflation, Vec residual)
{
    PetscFunctionBegin;
    if (deflation->rank > 0)
        PetscCall(BVOrthogonalizeVec(deflation->basis, residual, NULL, NULL, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deflation_clear(struct deflation *deflation)
{
    PetscFunctionBegin;
    PetscCall(drop_basis(deflation));
    for (PetscInt i = 0; i < deflation->count; i++)
        PetscCall(VecDestroy(&deflation->given[i]));
    PetscCall(PetscFree(deflation->given));
    deflation->count = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

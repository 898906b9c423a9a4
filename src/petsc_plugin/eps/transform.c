/* Changes the ST's type and private fields so that its set-up builds and factors nothing. */
#include "eps/transform.h"

#include <slepc/private/epsimpl.h>
#include <slepc/private/stimpl.h>

/* STCAYLEY and STFILTER build their operators in any set-up, so each is replaced by a type that
 * targets the same pairs and can stay idle. */
static PetscErrorCode replace_eager_type(ST st)
{
    PetscBool cayley, filter;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)st, STCAYLEY, &cayley));
    PetscCall(PetscObjectTypeCompare((PetscObject)st, STFILTER, &filter));
    if (cayley || filter)
        PetscCall(STSetType(st, cayley ? STSINVERT : STSHIFT));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode transform_bypass(EPS eps)
{
    PetscBool inverts, preconditions;
    ST st = eps->st;

    PetscFunctionBegin;
    PetscCall(replace_eager_type(st));
    PetscCall(PetscObjectTypeCompare((PetscObject)st, STSINVERT, &inverts));
    PetscCall(PetscObjectTypeCompare((PetscObject)st, STPRECOND, &preconditions));
    if (!eps->which)
        eps->which = inverts ? EPS_TARGET_MAGNITUDE : EPS_LARGEST_MAGNITUDE;
    /* SLEPc takes the eigenvalues of these two categories as they are. Only the first may have
     * STPRECOND, and it must. */
    eps->categ = preconditions ? EPS_CATEGORY_PRECOND : EPS_CATEGORY_CONTOUR;
    /* After the solve, the ST would undo a shift of A that it never made. */
    if (st->matmode == ST_MATMODE_INPLACE)
        PetscCall(STSetMatMode(st, ST_MATMODE_COPY));
    PetscCall(STSetTransform(st, PETSC_FALSE));
    /* An operator that the program has had built is dropped, not factored. */
    st->opready = PETSC_FALSE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode transform_restore(EPS eps)
{
    return STSetTransform(eps->st, PETSC_TRUE);
}

PetscErrorCode transform_call_monitors(EPS eps)
{
    const struct _STOps operations = *eps->st->ops;

    eps->st->ops->backtransform = NULL;
    const PetscErrorCode error =
        EPSMonitor(eps, eps->its, eps->nconv, eps->eigr, eps->eigi, eps->errest, eps->nconv);
    eps->st->ops->backtransform = operations.backtransform;
    return error;
}

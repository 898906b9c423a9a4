/* Copies Hoist's eigenpairs into the EPS, in SLEPc's order and normalization, and computes their
 * residuals. */
#include "eps/pairs.h"

PetscErrorCode pairs_allocate(EPS eps, PetscInt count)
{
    struct eps_data *data = eps->data;

    PetscFunctionBegin;
    data->columns = eps->ncv = eps->mpd = PetscMax(count, 1);
    eps->nconv = 0;
    PetscCall(EPSAllocateSolution(eps, 0));
    for (PetscInt i = 0; i < eps->ncv; i++) {
        eps->eigr[i] = eps->eigi[i] = 0;
        eps->errest[i] = 0;
        eps->perm[i] = i;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves each candidate's column to the candidate's own place, one cycle of the permutation at a
 * time. */
static PetscErrorCode order_vectors(BV vectors, struct candidate *candidates, PetscInt count)
{
    Vec spare;

    PetscFunctionBegin;
    PetscCall(BVCreateVec(vectors, &spare));
    for (PetscInt start = 0; start < count; start++) {
        PetscInt place = start;
        if (candidates[start].column == start)
            continue;
        PetscCall(BVCopyVec(vectors, start, spare));
        while (candidates[place].column != start) {
            const PetscInt source = candidates[place].column;
            PetscCall(BVCopyColumn(vectors, source, place));
            candidates[place].column = place;
            place = source;
        }
        PetscCall(BVInsertVec(vectors, place, spare));
        candidates[place].column = place;
    }
    PetscCall(VecDestroy(&spare));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist gives the B-norm 1, as EPS_GHEP wants it. Every other type has the 2-norm 1. */
static PetscErrorCode scale_vector(EPS eps, PetscInt index)
{
    PetscReal largest;
    Vec vector;

    PetscFunctionBegin;
    if (eps->problem_type == EPS_GHEP || !eps->isgeneralized)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(BVGetColumn(eps->V, index, &vector));
    /* A tiny mass makes entries whose squares overflow. */
    PetscCall(VecNorm(vector, NORM_INFINITY, &largest));
    PetscCall(VecScale(vector, largest > 0 ? 1 / largest : 1));
    PetscCall(VecNormalize(vector, NULL));
    PetscCall(BVRestoreColumn(eps->V, index, &vector));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pairs_store(EPS eps)
{
    struct eps_data *data = eps->data;
    const PetscInt count = data->choice.count;
    Mat vectors;

    PetscFunctionBegin;
    PetscCall(pairs_allocate(eps, count));
    if (count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(BVSetActiveColumns(eps->V, 0, count));
    PetscCall(BVGetMat(eps->V, &vectors));
    PetscCall(data->sparse.modes ? sparse_get_vectors(&data->sparse, &data->choice, vectors)
                                 : pencil_get_vectors(&data->pencil, count, vectors));
    PetscCall(BVRestoreMat(eps->V, &vectors));
    if (!data->sparse.modes)
        PetscCall(order_vectors(eps->V, data->choice.candidates, count));
    for (PetscInt i = 0; i < count; i++) {
        eps->eigr[i] = data->choice.candidates[i].value;
        PetscCall(scale_vector(eps, i));
    }
    eps->nconv = count;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The 2-norm of a pair's residual. */
static PetscErrorCode measure_pair(EPS eps, PetscInt index, PetscReal *residual)
{
    const struct eps_data *data = eps->data;
    Vec x = eps->work[0], ax = eps->work[1], bx = eps->work[2];
    Mat a, b;

    PetscFunctionBegin;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(BVCopyVec(eps->V, index, x));
    PetscCall(MatMult(a, x, ax));
    PetscCall(b ? MatMult(b, x, bx) : VecCopy(x, bx));
    PetscCall(VecAXPY(ax, -eps->eigr[index], bx));
    PetscCall(deflation_project(&data->deflation, ax));
    PetscCall(VecNorm(ax, NORM_2, residual));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pairs_measure(EPS eps)
{
    PetscFunctionBegin;
    PetscCall(EPSSetWorkVecs(eps, 3));
    for (PetscInt i = 0; i < eps->nconv; i++) {
        PetscReal residual = 0;
        PetscCall(measure_pair(eps, i, &residual));
        PetscCall(
            eps->converged(eps, eps->eigr[i], 0, residual, &eps->errest[i], eps->convergedctx));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

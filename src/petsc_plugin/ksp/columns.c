/* KSPMatSolve. Columns go to hoist_solve_many in batches. PETSc does far less around this call than
 * around KSPSolve, so a KSP that needs more gets a KSPSolve for each column, as does a column whose
 * failure is to raise an error or to reach a solver in reserve. */
#include "ksp/ksp.h"

#include "common/device.h"
#include "common/run_link.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

/* It bounds the copies of initial guesses. */
enum { BATCH = 64 };

struct column_batch {
    Mat b, x;
    PetscInt first, count;
    bool transposed;
    MatNullSpace left_null_space; /* KSPSolve takes it out of b */
    Vec guesses[BATCH];           /* NULL if they are zero */
    bool ran;
    hoist_result results[BATCH];
};

/* What the KSP reports for the whole call: the first failure, or else the slowest column. */
struct summary {
    KSPConvergedReason reason;
    PetscInt iterations;
    PetscReal norm;
};

static void summarize(KSP ksp, struct summary *summary)
{
    if (summary->reason >= 0 && (ksp->reason < 0 || ksp->its >= summary->iterations))
        *summary = (struct summary){ksp->reason, ksp->its, ksp->rnorm};
}

static PetscErrorCode may_solve_together(KSP ksp, const struct column_batch *batch, bool *may)
{
    const struct ksp_data *data = ksp->data;
    Mat matrix = ksp->pc->mat;

    PetscFunctionBegin;
    *may = batch->b->cmap->N > 1 && !data->async.begun && !ksp->guess && !ksp->guess_knoll &&
           !ksp->presolve && !ksp->postsolve && !ksp_scales_system(ksp) &&
           (ksp->guess_zero || !batch->left_null_space) && batch->b->rmap->n == matrix->rmap->n &&
           batch->x->rmap->n == matrix->rmap->n;
    PetscCall(reduce_and(comm_of(ksp), may));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep_guesses(struct column_batch *batch)
{
    PetscFunctionBegin;
    for (PetscInt j = 0; j < batch->count; j++) {
        Vec x;
        PetscCall(MatDenseGetColumnVecRead(batch->x, batch->first + j, &x));
        PetscCall(VecDuplicate(x, &batch->guesses[j]));
        PetscCall(VecCopy(x, batch->guesses[j]));
        PetscCall(MatDenseRestoreColumnVecRead(batch->x, batch->first + j, &x));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* x = b without its part in the left null space, to be solved in place. */
static PetscErrorCode project_right_sides(const struct column_batch *batch)
{
    PetscFunctionBegin;
    for (PetscInt column = batch->first; column < batch->first + batch->count; column++) {
        Vec b, x;
        PetscCall(MatDenseGetColumnVecRead(batch->b, column, &b));
        PetscCall(MatDenseGetColumnVec(batch->x, column, &x));
        PetscCall(VecCopy(b, x));
        PetscCall(MatNullSpaceRemove(batch->left_null_space, x));
        PetscCall(MatDenseRestoreColumnVec(batch->x, column, &x));
        PetscCall(MatDenseRestoreColumnVecRead(batch->b, column, &b));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_solver(KSP ksp, struct column_batch *batch)
{
    const struct ksp_data *data = ksp->data;
    struct column_arrays arrays;

    PetscFunctionBegin;
    if (batch->left_null_space)
        PetscCall(project_right_sides(batch));
    PetscCall(columns_begin(batch->b, batch->x, &arrays));
    PetscScalar *x = arrays.out ? arrays.out + batch->first * arrays.out_leading : NULL;
    const PetscScalar *b = arrays.in ? arrays.in + batch->first * arrays.in_leading : NULL;
    batch->results[0].size = sizeof *batch->results;
    PetscCall(PetscLogEventBegin(events.solve, ksp, 0, 0, 0));
    batch->ran =
        hoist_solve_many(data->solver, batch->transposed ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE,
                         arrays.memory, batch->count, batch->left_null_space ? x : b,
                         batch->left_null_space ? arrays.out_leading : arrays.in_leading, x,
                         arrays.out_leading, batch->results) == HOIST_OK;
    PetscCall(PetscLogEventEnd(events.solve, ksp, 0, 0, 0));
    PetscCall(columns_end(batch->b, batch->x, &arrays));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whatever goes wrong here comes up again in KSPSolve, which knows how to report it. */
PetscErrorCode ksp_try_batch(KSP ksp, struct column_batch *batch)
{
    struct preparation prepared;

    PetscFunctionBegin;
    note_served("KSPSolve");
    PetscCall(ksp_prepare(ksp, SECOND_ATTEMPT, &prepared));
    PetscCall(audit_end(&prepared.audit));
    if (prepared.obstacle == NO_OBSTACLE && !prepared.calls_back)
        PetscCall(run_solver(ksp, batch));
    PetscCall(ksp_attach_preconditioner(ksp, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* *settled says that the column needs no KSPSolve. */
static PetscErrorCode take_result(KSP ksp, const hoist_result *result, Vec x, bool *settled)
{
    const struct ksp_data *data = ksp->data;
    Vec held = ksp->vec_sol;

    PetscFunctionBegin;
    ksp->vec_sol = x;
    const PetscErrorCode error = ksp_take_result(ksp, result);
    ksp->vec_sol = held;
    PetscCall(error);
    *settled = ksp->reason > 0 || !(data->role.has_reserve || ksp->errorifnotconverged);
    if (*settled)
        ksp->totalits += ksp->its;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode finish_column(KSP ksp, const struct column_batch *batch, PetscInt j)
{
    bool settled = false;
    Vec b, x;

    PetscFunctionBegin;
    PetscCall(MatDenseGetColumnVecRead(batch->b, batch->first + j, &b));
    PetscCall(MatDenseGetColumnVec(batch->x, batch->first + j, &x));
    if (batch->ran)
        PetscCall(take_result(ksp, &batch->results[j], x, &settled));
    if (!settled && batch->guesses[j])
        PetscCall(VecCopy(batch->guesses[j], x));
    if (!settled)
        PetscCall((batch->transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    PetscCall(MatDenseRestoreColumnVec(batch->x, batch->first + j, &x));
    PetscCall(MatDenseRestoreColumnVecRead(batch->b, batch->first + j, &b));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_batch(KSP ksp, struct column_batch *batch, batch_attempt *attempt,
                                  struct summary *summary)
{
    PetscFunctionBegin;
    batch->ran = false;
    if (attempt && !ksp->guess_zero)
        PetscCall(keep_guesses(batch));
    if (attempt)
        PetscCall(attempt(ksp, batch));
    for (PetscInt j = 0; j < batch->count; j++) {
        PetscCall(finish_column(ksp, batch, j));
        summarize(ksp, summary);
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_solve_columns_by(KSP ksp, Mat b, Mat x, batch_attempt *attempt)
{
    struct column_batch batch = {.b = b, .x = x};
    struct summary summary = {KSP_CONVERGED_ITERATING, 0, 0};
    bool together = false;

    PetscFunctionBegin;
    /* Before 3.19 there is no transposed form, and the flag is left over from the last solve. */
    batch.transposed = PETSC_VERSION_GE(3, 19, 0) && ksp->transpose_solve;
    ksp->transpose_solve = batch.transposed ? PETSC_TRUE : PETSC_FALSE;
    PetscCall((batch.transposed ? MatGetNullSpace
                                : MatGetTransposeNullSpace)(ksp->pc->mat, &batch.left_null_space));
    PetscCall(may_solve_together(ksp, &batch, &together));
    for (; batch.first < b->cmap->N; batch.first += batch.count) {
        batch.count = PetscMin(b->cmap->N - batch.first, BATCH);
        const PetscErrorCode error = solve_batch(ksp, &batch, together ? attempt : NULL, &summary);
        for (PetscInt j = 0; j < batch.count; j++)
            PetscCall(VecDestroy(&batch.guesses[j]));
        PetscCall(error);
        together = batch.ran;
        ksp->reason = summary.reason;
        ksp->its = summary.iterations;
        ksp->rnorm = summary.norm;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_solve_columns(KSP ksp, Mat b, Mat x)
{
    return ksp_solve_columns_by(ksp, b, x, ksp_try_batch);
}

/* What Hoist calls during a solve: PETSc's MatMult, PCApply, monitors and convergence test. */
#include "ksp/ksp.h"

#include "common/device.h"

/* Hoist's arrays are copied, since not every vector type can be laid over a foreign array. */
static PetscErrorCode load_input(KSP ksp, const PetscScalar *x)
{
    struct ksp_data *data = ksp->data;
    PetscScalar *values;
    PetscInt rows;

    PetscFunctionBegin;
    if (!data->input) {
        PetscCall(VecDuplicate(ksp->vec_sol, &data->input));
        PetscCall(VecDuplicate(ksp->vec_rhs, &data->output));
    }
    PetscCall(VecGetLocalSize(data->input, &rows));
    PetscCall(VecGetArrayWrite(data->input, &values));
    PetscCall(PetscArraycpy(values, x, rows));
    PetscCall(VecRestoreArrayWrite(data->input, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode store_output(const struct ksp_data *data, PetscScalar *y)
{
    const PetscScalar *values;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(VecGetLocalSize(data->output, &rows));
    PetscCall(VecGetArrayRead(data->output, &values));
    PetscCall(PetscArraycpy(y, values, rows));
    PetscCall(VecRestoreArrayRead(data->output, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_operator(KSP ksp, hoist_transpose transpose, const void *x, void *y)
{
    const struct ksp_data *data = ksp->data;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(load_input(ksp, x));
    if (transpose == HOIST_TRANSPOSE)
        PetscCall(MatMultTranspose(matrix, data->input, data->output));
    else
        PetscCall(MatMult(matrix, data->input, data->output));
    PetscCall(store_output(data, y));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_pc(KSP ksp, hoist_transpose transpose, const void *x, void *y)
{
    const struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    PetscCall(load_input(ksp, x));
    if (transpose == HOIST_TRANSPOSE)
        PetscCall(PCApplyTranspose(ksp->pc, data->input, data->output));
    else
        PetscCall(PCApply(ksp->pc, data->input, data->output));
    PetscCall(store_output(data, y));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_monitors(KSP ksp, PetscInt iteration, PetscReal norm,
                                   hoist_reason *reason)
{
    PetscFunctionBegin;
    ksp->its = iteration;
    ksp->rnorm = norm;
    PetscCall(KSPLogResidualHistory(ksp, norm));
    if (ksp->err_hist)
        PetscCall(KSPLogErrorHistory(ksp));
    PetscCall(KSPMonitor(ksp, iteration, norm));
    if (ksp_test_decides(ksp))
        PetscCall(ksp->converged(ksp, iteration, norm, &ksp->reason, ksp->cnvP));
    if (ksp->reason != KSP_CONVERGED_ITERATING)
        *reason = ksp->reason > 0 ? HOIST_CONVERGED_MONITOR : HOIST_DIVERGED_MONITOR;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static int keep_error(KSP ksp, PetscErrorCode error)
{
    struct ksp_data *data = ksp->data;
    if (error)
        data->callback_error = error;
    return error != PETSC_SUCCESS;
}

int ksp_call_operator(void *user, hoist_transpose transpose, const void *x, void *y)
{
    return keep_error(user, apply_operator(user, transpose, x, y));
}

int ksp_call_pc(void *user, hoist_transpose transpose, const void *x, void *y)
{
    return keep_error(user, apply_pc(user, transpose, x, y));
}

int ksp_call_monitors(void *user, int64_t iteration, double norm, hoist_reason *reason)
{
    KSP ksp = user;
    struct ksp_data *data = ksp->data;
    data->in_monitor = true;
    const PetscErrorCode error = run_monitors(ksp, (PetscInt)iteration, (PetscReal)norm, reason);
    data->in_monitor = false;
    return keep_error(ksp, error);
}

static PetscErrorCode fetch_iterate(KSP ksp, Vec destination)
{
    const struct ksp_data *data = ksp->data;
    PetscScalar *values;
    hoist_memory memory;

    PetscFunctionBegin;
    PetscCall(memory_of_vectors(comm_of(ksp), 1, &destination, &memory));
    PetscCall(vector_begin_write(destination, memory, DISCARD_OLD, &values));
    const hoist_status status = hoist_solver_get_iterate(data->solver, memory, values);
    PetscCall(vector_end_write(destination, memory, DISCARD_OLD, &values));
    PetscCall(check_status(comm_of(ksp), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_build_solution(KSP ksp, Vec destination, Vec *solution)
{
    struct ksp_data *data = ksp->data;
    Vec current = ksp->vec_sol;

    PetscFunctionBegin;
    if (data->in_monitor) {
        if (!data->iterate)
            PetscCall(VecDuplicate(ksp->vec_sol, &data->iterate));
        PetscCall(fetch_iterate(ksp, data->iterate));
        current = data->iterate;
    }
    if (destination)
        PetscCall(VecCopy(current, destination));
    if (solution)
        *solution = destination ? destination : current;
    PetscFunctionReturn(PETSC_SUCCESS);
}

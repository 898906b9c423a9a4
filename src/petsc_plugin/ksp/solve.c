/* One KSPSolve, and its outcome in PETSc's terms. */
#include "ksp/ksp.h"

#include "common/contexts.h"
#include "common/device.h"
#include "common/nesting.h"
#include "common/run_link.h"
#include "pc/pc.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

static PetscErrorCode run_solver(KSP ksp, hoist_status *status)
{
    struct ksp_data *data = ksp->data;
    const hoist_transpose transpose = ksp->transpose_solve ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
    const Vec vectors[] = {ksp->vec_rhs, ksp->vec_sol};
    const PetscScalar *b;
    PetscScalar *x;
    hoist_memory memory;

    PetscFunctionBegin;
    PetscCall(memory_of_vectors(comm_of(ksp), 2, vectors, &memory));
    PetscCall(vector_begin_read(ksp->vec_rhs, memory, &b));
    PetscCall(vector_begin_write(ksp->vec_sol, memory, KEEP_OLD, &x));
    PetscCall(PetscLogEventBegin(events.solve, ksp, 0, 0, 0));
    *status = hoist_solve(data->solver, transpose, memory, b, x, &data->result);
    PetscCall(PetscLogEventEnd(events.solve, ksp, 0, 0, 0));
    PetscCall(vector_end_write(ksp->vec_sol, memory, KEEP_OLD, &x));
    PetscCall(vector_end_read(ksp->vec_rhs, memory, &b));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc has no reason for the rounding floor or for stagnation; the breakdowns come nearest. */
static KSPConvergedReason translate_reason(KSP ksp, hoist_reason reason)
{
    switch (reason) {
    case HOIST_CONVERGED_RTOL:
        return KSP_CONVERGED_RTOL;
    case HOIST_CONVERGED_ATOL:
        return KSP_CONVERGED_ATOL;
    case HOIST_CONVERGED_FLOOR:
        return KSP_CONVERGED_HAPPY_BREAKDOWN;
    case HOIST_CONVERGED_ITERATIONS:
        return KSP_CONVERGED_ITS;
    case HOIST_CONVERGED_MONITOR:
    case HOIST_DIVERGED_MONITOR:
        return ksp->reason;
    case HOIST_DIVERGED_ITERATIONS:
        return KSP_DIVERGED_ITS;
    case HOIST_DIVERGED_DTOL:
        return KSP_DIVERGED_DTOL;
    case HOIST_DIVERGED_INDEFINITE_MATRIX:
        return KSP_DIVERGED_INDEFINITE_MAT;
    case HOIST_DIVERGED_INDEFINITE_PRECONDITIONER:
        return KSP_DIVERGED_INDEFINITE_PC;
    case HOIST_DIVERGED_NOT_FINITE:
        return KSP_DIVERGED_NANORINF;
    default:
        return KSP_DIVERGED_BREAKDOWN;
    }
}

/* PETSc's own preconditioners fail on single ranks; all of them must give the same reason. */
static PetscErrorCode blame_pc_if_failed(KSP ksp)
{
    int failure = ksp->pc->failedreason == PC_SETUP_ERROR ? PC_SUBPC_ERROR : ksp->pc->failedreason;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failure, 1, MPI_INT, MPI_MAX, comm_of(ksp)));
    if (failure == PC_NOERROR)
        PetscFunctionReturn(PETSC_SUCCESS);
    ksp->pc->failedreason = (PCFailedReason)failure;
    ksp->reason = KSP_DIVERGED_PC_FAILED;
    PetscCall(fill_with_infinity(ksp->vec_sol));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A null space's function need not be the orthogonal projection that Hoist has applied. */
static PetscErrorCode remove_function_null_space(KSP ksp, Mat matrix)
{
    MatNullSpace space;

    PetscFunctionBegin;
    if (ksp->transpose_solve)
        PetscCall(MatGetTransposeNullSpace(matrix, &space));
    else
        PetscCall(MatGetNullSpace(matrix, &space));
    if (space && space->remove)
        PetscCall(MatNullSpaceRemove(space, ksp->vec_sol));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* So high a floor comes from a huge x, which a null space that nobody declared can cause. */
static bool floor_is_doubtful(KSP ksp, const hoist_result *result)
{
    return result->reason == HOIST_CONVERGED_FLOOR && result->rhs_norm > 0 &&
           result->residual_norm >
               PetscMax(ksp->rtol, PETSC_SQRT_MACHINE_EPSILON) * result->rhs_norm;
}

static PetscErrorCode take_result(KSP ksp, Mat matrix)
{
    const struct ksp_data *data = ksp->data;
    const hoist_result *result = &data->result;
    enum pc_route route;

    PetscFunctionBegin;
    PetscCall(ksp_find_pc_route(ksp, &route));
    if (route == PC_ON_DEVICE)
        pc_note_result(ksp->pc, result);
    ksp->its = (PetscInt)result->iterations;
    ksp->rnorm = (PetscReal)result->residual_norm;
    ksp->reason = translate_reason(ksp, result->reason);
    if (data->role.has_reserve && floor_is_doubtful(ksp, result))
        ksp->reason = KSP_DIVERGED_BREAKDOWN;
    if (data->role.exact && ksp->reason > 0)
        ksp->reason = KSP_CONVERGED_RTOL;
    if (!ksp_test_decides(ksp))
        ksp->rnorm0 = (PetscReal)result->rhs_norm;
    if (result->inconsistency > 0)
        PetscCall(context_report_inconsistency(comm_of(ksp), result->inconsistency));
    if (ksp->reason == KSP_DIVERGED_NANORINF)
        PetscCall(blame_pc_if_failed(ksp));
    else
        PetscCall(remove_function_null_space(ksp, matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Bad numbers are a reason, from which SNES and TS can recover; the rest are errors. */
static PetscErrorCode take_failure(KSP ksp, hoist_status status)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    if (ksp->errorifnotconverged ||
        (status != HOIST_ERROR_NOT_FINITE && status != HOIST_ERROR_ZERO_PIVOT))
        PetscCall(check_status(comm_of(ksp), status));
    PetscCall(PetscInfo(ksp, "Hoist: %s\n", hoist_error_message()));
    snprintf(data->failure, sizeof data->failure, "%s", hoist_error_message());
    ksp->rnorm = NAN;
    ksp->reason = KSP_DIVERGED_NANORINF;
    if (status == HOIST_ERROR_ZERO_PIVOT) {
        ksp->pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
        PetscCall(blame_pc_if_failed(ksp));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_keep_guess(KSP ksp, Vec *guess)
{
    PetscFunctionBegin;
    *guess = NULL;
    if (!ksp->guess_zero) {
        PetscCall(VecDuplicate(ksp->vec_sol, guess));
        PetscCall(VecCopy(ksp->vec_sol, *guess));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_restore_guess(KSP ksp, Vec guess)
{
    return guess ? VecCopy(guess, ksp->vec_sol) : VecZeroEntries(ksp->vec_sol);
}

/* *stale says that the solve was of an old matrix, and that x is as it was. */
static PetscErrorCode attempt(KSP ksp, enum attempt attempt, struct preparation *prepared,
                              hoist_status *status, bool *stale)
{
    struct ksp_data *data = ksp->data;
    PetscErrorCode error = PETSC_SUCCESS;
    Vec guess = NULL;

    PetscFunctionBegin;
    *status = HOIST_OK;
    PetscCall(ksp_prepare(ksp, attempt, prepared));
    if (prepared->obstacle != NO_OBSTACLE)
        PetscFunctionReturn(PETSC_SUCCESS);
    const bool on_trust = prepared->audit.running;
    data->callback_error = PETSC_SUCCESS;
    if (on_trust)
        error = ksp_keep_guess(ksp, &guess);
    if (!error)
        error = run_solver(ksp, status);
    PetscCall(audit_end(&prepared->audit));
    PetscCall(error);
    *stale = on_trust && prepared->audit.stale;
    if (*stale)
        PetscCall(ksp_restore_guess(ksp, guess));
    PetscCall(VecDestroy(&guess));
    PetscCall(ksp_attach_preconditioner(ksp, NULL));
    PetscCall(data->callback_error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_now(KSP ksp, struct preparation *prepared, hoist_status *status)
{
    bool stale = false;

    PetscFunctionBegin;
    PetscCall(attempt(ksp, FIRST_ATTEMPT, prepared, status, &stale));
    if (stale)
        PetscCall(attempt(ksp, SECOND_ATTEMPT, prepared, status, &stale));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode collect_task(KSP ksp, hoist_status *status)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    PetscCall(PetscLogEventBegin(events.solve, ksp, 0, 0, 0));
    PetscCall(ksp_end_task(ksp, status));
    PetscCall(PetscLogEventEnd(events.solve, ksp, 0, 0, 0));
    data->result = data->async.result;
    if (*status == HOIST_OK)
        PetscCall(VecCopy(data->async.x, ksp->vec_sol));
    PetscFunctionReturn(PETSC_SUCCESS);
}

void ksp_describe_failure(KSP ksp, char *text, size_t size)
{
    const struct ksp_data *data = ksp->data;
    if (*data->failure)
        snprintf(text, size, "%s", data->failure);
    else if (ksp->reason == KSP_DIVERGED_PC_FAILED)
        snprintf(text, size, "the preconditioner failed");
    else
        snprintf(text, size, "Hoist's solve %s after %" PetscInt_FMT " iterations",
                 data->result.reason == HOIST_DIVERGED_MONITOR
                     ? "failed the KSP's test"
                     : hoist_reason_string(data->result.reason),
                 ksp->its);
}

static const char *advise(KSP ksp)
{
    switch (ksp->reason) {
    case KSP_DIVERGED_NANORINF:
        return "Check the matrix and the right-hand side";
    case KSP_DIVERGED_ITS:
        return "Try a larger -ksp_max_it, or hoist run --take all without the hoist types, which "
               "keeps the program's own solver in reserve";
    default:
        return "Try -ksp_type preonly -pc_type lu -pc_factor_mat_solver_type hoist, which names "
               "the cause if the matrix is singular, or hoist run --take all without the hoist "
               "types, which keeps the program's own solver in reserve";
    }
}

/* Most programs never look at the reason. Inside a preconditioner the limit is no failure. */
static PetscErrorCode announce_failure(KSP ksp)
{
    static bool announced;
    const struct ksp_data *data = ksp->data;
    char cause[sizeof data->failure];

    PetscFunctionBegin;
    if (announced || data->role.has_reserve ||
        (ksp->reason == KSP_DIVERGED_ITS && serves_as_preconditioner(ksp)))
        PetscFunctionReturn(PETSC_SUCCESS);
    announced = true;
    ksp_describe_failure(ksp, cause, sizeof cause);
    PetscCall(PetscFPrintf(comm_of(ksp), PETSC_STDERR,
                           "hoist: the KSP with %s%s did not solve its system: %s. %s. This is "
                           "said once.\n",
                           *prefix_of(ksp) ? "the prefix " : "no prefix", prefix_of(ksp), cause,
                           advise(ksp)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_take_result(KSP ksp, const hoist_result *result)
{
    struct ksp_data *data = ksp->data;

    PetscFunctionBegin;
    *data->failure = '\0';
    data->result = *result;
    PetscCall(take_result(ksp, ksp->pc->mat));
    if (ksp->reason < 0)
        PetscCall(announce_failure(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_solve(KSP ksp)
{
    struct ksp_data *data = ksp->data;
    struct preparation prepared = {.obstacle = NO_OBSTACLE};
    hoist_status status = HOIST_OK;
    Mat matrix;

    PetscFunctionBegin;
    PetscCheck(!data->async.begun, comm_of(ksp), PETSC_ERR_ORDER,
               "KSPSolve() was called between HoistKSPSolveBegin() and HoistKSPSolveEnd()");
    note_served("KSPSolve");
    *data->failure = '\0';
    ksp->its = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    data->result = (hoist_result){.size = sizeof data->result};
    PetscCall(data->async.task ? collect_task(ksp, &status) : solve_now(ksp, &prepared, &status));
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    if (prepared.obstacle == PC_HAS_FAILED) {
        snprintf(data->failure, sizeof data->failure, "%s", pc_failure(ksp->pc));
        ksp->reason = KSP_DIVERGED_PC_FAILED;
        PetscCall(blame_pc_if_failed(ksp));
    } else if (prepared.obstacle == OPERATOR_NOT_FINITE) {
        PetscCall(take_failure(ksp, HOIST_ERROR_NOT_FINITE));
    } else {
        PetscCall(status == HOIST_OK ? take_result(ksp, matrix) : take_failure(ksp, status));
    }
    if (ksp->reason < 0)
        PetscCall(announce_failure(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

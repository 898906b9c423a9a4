/* The two halves of <hoist/petsc.h>. The first does what KSPSolve does before it solves, and begins
 * a task on a vector of its own. The second calls KSPSolve, which takes the task's outcome in place
 * of solving, so that views, logs and counts are the usual ones. */
#include "ksp/ksp.h"

#include "common/device.h"
#include "pc/pc.h"

/* These change b or x inside KSPSolve, before the solve. */
static bool has_prelude(KSP ksp)
{
    return ksp->presolve || ksp->guess || ksp->guess_knoll || ksp_scales_system(ksp);
}

static PetscErrorCode say_why_not(KSP ksp, const char *cause)
{
    struct flight *flight = &((struct ksp_data *)ksp->data)->flight;

    PetscFunctionBegin;
    if (!flight->explained)
        PetscCall(PetscFPrintf(comm_of(ksp), PETSC_STDERR,
                               "hoist: HoistKSPSolveBegin does not overlap your work, because %s\n",
                               cause));
    flight->explained = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep(Vec given, Vec *place)
{
    PetscFunctionBegin;
    if (given) {
        PetscCall(PetscObjectReference((PetscObject)given));
        PetscCall(VecDestroy(place));
        *place = given;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The PC leaves the building to the task if the solver can do that. */
static PetscErrorCode set_up(KSP ksp, struct plan *plan)
{
    PC pc;

    PetscFunctionBegin;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(pc_allow_postponing(pc, true));
    PetscErrorCode error = KSPSetUp(ksp);
    if (!error)
        error = ksp_prepare(ksp, TASK, plan);
    PetscCall(pc_allow_postponing(pc, false));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* As in KSPSolve, the part of b that the matrix cannot reach is left out. */
static PetscErrorCode reachable_rhs(KSP ksp, Vec *rhs)
{
    MatNullSpace unreachable;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(MatGetTransposeNullSpace(matrix, &unreachable));
    if (!unreachable) {
        PetscCall(keep(ksp->vec_rhs, rhs));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(VecDuplicate(ksp->vec_rhs, rhs));
    PetscCall(VecCopy(ksp->vec_rhs, *rhs));
    PetscCall(MatNullSpaceRemove(unreachable, *rhs));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode start_task(KSP ksp)
{
    struct ksp_data *data = ksp->data;
    struct flight *flight = &data->flight;
    const PetscScalar *b;
    Vec rhs = NULL;

    PetscFunctionBegin;
    if (!flight->x)
        PetscCall(VecDuplicate(ksp->vec_sol, &flight->x));
    if (!ksp->guess_zero)
        PetscCall(VecCopy(ksp->vec_sol, flight->x));
    PetscCall(reachable_rhs(ksp, &rhs));
    PetscCall(memory_of_vectors(comm_of(ksp), 2, (const Vec[]){rhs, flight->x}, &flight->memory));
    PetscCall(vector_begin_read(rhs, flight->memory, &b));
    PetscCall(vector_begin_write(flight->x, flight->memory, KEEP_OLD, &flight->array));
    flight->result = (hoist_result){.size = sizeof flight->result};
    const hoist_status status = hoist_solve_begin(data->solver, HOIST_NO_TRANSPOSE, flight->memory,
                                                  b, flight->array, &flight->result, &flight->task);
    if (status != HOIST_OK)
        PetscCall(vector_end_write(flight->x, flight->memory, KEEP_OLD, &flight->array));
    PetscCall(vector_end_read(rhs, flight->memory, &b));
    PetscCall(VecDestroy(&rhs));
    PetscCall(check_status(comm_of(ksp), status));
    if (data->builds_pc)
        pc_delegate(ksp->pc);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_begin(KSP ksp, Vec b, Vec x)
{
    struct flight *flight = &((struct ksp_data *)ksp->data)->flight;
    struct plan plan = {.obstacle = NO_OBSTACLE};

    PetscFunctionBegin;
    PetscCheck(!flight->begun, comm_of(ksp), PETSC_ERR_ORDER,
               "HoistKSPSolveBegin() was called twice, without HoistKSPSolveEnd()");
    if (has_prelude(ksp)) {
        PetscCall(say_why_not(ksp, "the KSP has a guess object, a pre-solve or diagonal scaling"));
    } else if (!x || x != b || ksp->guess_zero) {
        ksp->transpose_solve = PETSC_FALSE;
        PetscCall(keep(b, &ksp->vec_rhs));
        PetscCall(keep(x, &ksp->vec_sol));
        PetscCall(set_up(ksp, &plan));
        PetscCheck(ksp->vec_rhs && ksp->vec_sol, comm_of(ksp), PETSC_ERR_ARG_NULL,
                   "HoistKSPSolveBegin() needs b and x, or a DM that makes them");
        if (plan.calls_back)
            PetscCall(say_why_not(ksp, "a monitor, a convergence test, the operator or the PC "
                                       "runs in PETSc"));
        else if (plan.obstacle == NO_OBSTACLE)
            PetscCall(start_task(ksp));
    }
    flight->begun = true;
    flight->given[0] = b;
    flight->given[1] = x;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_test(KSP ksp, PetscBool *done)
{
    const struct flight *flight = &((struct ksp_data *)ksp->data)->flight;
    int finished = 1;

    PetscFunctionBegin;
    if (flight->task)
        PetscCall(check_status(PETSC_COMM_SELF, hoist_task_test(flight->task, &finished)));
    *done = finished ? PETSC_TRUE : PETSC_FALSE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_end(KSP ksp, Vec b, Vec x)
{
    struct flight *flight = &((struct ksp_data *)ksp->data)->flight;

    PetscFunctionBegin;
    PetscCheck(flight->begun, comm_of(ksp), PETSC_ERR_ORDER,
               "HoistKSPSolveEnd() was called without HoistKSPSolveBegin()");
    PetscCheck(b == flight->given[0] && x == flight->given[1], comm_of(ksp), PETSC_ERR_ARG_INCOMP,
               "HoistKSPSolveEnd() needs the vectors that HoistKSPSolveBegin() was given");
    flight->begun = false;
    const PetscErrorCode error = KSPSolve(ksp, b, x);
    hoist_status ignored;
    PetscCall(ksp_end_task(ksp, &ignored));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_end_task(KSP ksp, hoist_status *status)
{
    struct flight *flight = &((struct ksp_data *)ksp->data)->flight;

    PetscFunctionBegin;
    if (!flight->task)
        PetscFunctionReturn(PETSC_SUCCESS);
    *status = hoist_task_end(flight->task);
    flight->task = NULL;
    PetscCall(vector_end_write(flight->x, flight->memory, KEEP_OLD, &flight->array));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The two halves of <hoist/petsc.h>. The first does what KSPSolve does before it solves, and begins
 * a task on a vector of its own, after another that may send the matrix's new values. The second
 * calls KSPSolve, which takes the task's outcome in place of solving, so that views, logs and
 * counts are the usual ones. */
#include "ksp/ksp.h"

#include "common/device.h"
#include "pc/pc.h"

#include <sched.h>

/* These change b or x inside KSPSolve, before the solve. */
static bool has_prelude(KSP ksp)
{
    return ksp->presolve || ksp->guess || ksp->guess_knoll || ksp_scales_system(ksp);
}

static PetscErrorCode say_why_not(KSP ksp, const char *cause)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;

    PetscFunctionBegin;
    if (!async->explained)
        PetscCall(PetscFPrintf(comm_of(ksp), PETSC_STDERR,
                               "hoist: HoistKSPSolveBegin does not overlap your work, because %s\n",
                               cause));
    async->explained = true;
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

/* Whether every rank may run on two cores, and every node has two for each rank. On busy cores,
 * threads that send values would hold up the ranks in turn, and so all that wait for any. */
static PetscErrorCode find_spare_cores(MPI_Comm comm, bool *spare)
{
    cpu_set_t cores;
    MPI_Comm node;
    int ranks;

    PetscFunctionBegin;
    CPU_ZERO(&cores);
    *spare = sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) >= 2;
    PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    PetscCallMPI(MPI_Comm_size(node, &ranks));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node));
    PetscCallMPI(MPI_Comm_free(&node));
    *spare = *spare && CPU_COUNT(&cores) >= 2 * ranks;
    PetscCall(reduce_and(comm, spare));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The PC leaves the building to the task if the solver can do that. */
static PetscErrorCode set_up(KSP ksp, struct preparation *prepared)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    PC pc;

    PetscFunctionBegin;
    if (!async->knows_cores)
        PetscCall(find_spare_cores(comm_of(ksp), &async->spare_cores));
    async->knows_cores = true;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(pc_allow_postponing(pc, true));
    PetscErrorCode error = KSPSetUp(ksp);
    if (!error)
        error = ksp_prepare(ksp, TASK, prepared);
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

static PetscErrorCode await_values(struct async_solve *async, bool *arrived)
{
    PetscFunctionBegin;
    *arrived = true;
    if (async->sent)
        PetscCall(mirror_end_send(async->sent, async->values, arrived));
    PetscCall(MatDestroy(&async->sent));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_values(KSP ksp)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    bool arrived;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(await_values(async, &arrived));
    PetscCall(KSPGetOperators(ksp, &matrix, NULL));
    PetscCall(mirror_begin_send(matrix, &async->values));
    PetscCall(PetscObjectReference((PetscObject)matrix));
    async->sent = matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode start_task(KSP ksp)
{
    struct ksp_data *data = ksp->data;
    struct async_solve *async = &data->async;
    const PetscScalar *b;
    Vec rhs = NULL;

    PetscFunctionBegin;
    if (!async->x)
        PetscCall(VecDuplicate(ksp->vec_sol, &async->x));
    if (!ksp->guess_zero)
        PetscCall(VecCopy(ksp->vec_sol, async->x));
    PetscCall(reachable_rhs(ksp, &rhs));
    PetscCall(memory_of_vectors(comm_of(ksp), 2, (const Vec[]){rhs, async->x}, &async->memory));
    PetscCall(send_values(ksp));
    PetscCall(vector_begin_read(rhs, async->memory, &b));
    PetscCall(vector_begin_write(async->x, async->memory, KEEP_OLD, &async->array));
    async->result = (hoist_result){.size = sizeof async->result};
    const hoist_status status = hoist_solve_begin(data->solver, HOIST_NO_TRANSPOSE, async->memory,
                                                  b, async->array, &async->result, &async->task);
    if (status != HOIST_OK)
        PetscCall(vector_end_write(async->x, async->memory, KEEP_OLD, &async->array));
    PetscCall(vector_end_read(rhs, async->memory, &b));
    PetscCall(VecDestroy(&rhs));
    PetscCall(check_status(comm_of(ksp), status));
    if (data->builds_pc)
        pc_delegate(ksp->pc);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_begin(KSP ksp, Vec b, Vec x)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    struct preparation prepared = {.obstacle = NO_OBSTACLE};

    PetscFunctionBegin;
    PetscCheck(!async->begun, comm_of(ksp), PETSC_ERR_ORDER,
               "HoistKSPSolveBegin() was called twice, without HoistKSPSolveEnd()");
    if (has_prelude(ksp)) {
        PetscCall(say_why_not(ksp, "the KSP has a guess object, a pre-solve or diagonal scaling"));
    } else if (!x || x != b || ksp->guess_zero) {
        ksp->transpose_solve = PETSC_FALSE;
        PetscCall(keep(b, &ksp->vec_rhs));
        PetscCall(keep(x, &ksp->vec_sol));
        PetscCall(set_up(ksp, &prepared));
        PetscCheck(ksp->vec_rhs && ksp->vec_sol, comm_of(ksp), PETSC_ERR_ARG_NULL,
                   "HoistKSPSolveBegin() needs b and x, or a DM that makes them");
        if (prepared.calls_back)
            PetscCall(say_why_not(ksp, "a monitor, a convergence test, the operator or the PC "
                                       "runs in PETSc"));
        else if (prepared.obstacle == NO_OBSTACLE)
            PetscCall(start_task(ksp));
    }
    async->begun = true;
    async->given[0] = b;
    async->given[1] = x;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_test(KSP ksp, PetscBool *done)
{
    const struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    int finished = 1;

    PetscFunctionBegin;
    if (async->task)
        PetscCall(check_status(PETSC_COMM_SELF, hoist_task_test(async->task, &finished)));
    *done = finished ? PETSC_TRUE : PETSC_FALSE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_end(KSP ksp, Vec b, Vec x)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    hoist_status ignored;
    bool arrived;

    PetscFunctionBegin;
    PetscCheck(async->begun, comm_of(ksp), PETSC_ERR_ORDER,
               "HoistKSPSolveEnd() was called without HoistKSPSolveBegin()");
    PetscCheck(b == async->given[0] && x == async->given[1], comm_of(ksp), PETSC_ERR_ARG_INCOMP,
               "HoistKSPSolveEnd() needs the vectors that HoistKSPSolveBegin() was given");
    async->begun = false;
    /* Without its task, which then had other values, KSPSolve does the solve itself. */
    PetscCall(await_values(async, &arrived));
    if (!arrived)
        PetscCall(ksp_end_task(ksp, &ignored));
    const PetscErrorCode error = KSPSolve(ksp, b, x);
    PetscCall(ksp_end_task(ksp, &ignored));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_end_task(KSP ksp, hoist_status *status)
{
    struct async_solve *async = &((struct ksp_data *)ksp->data)->async;
    bool arrived;

    PetscFunctionBegin;
    PetscCall(await_values(async, &arrived));
    if (!async->task)
        PetscFunctionReturn(PETSC_SUCCESS);
    *status = hoist_task_end(async->task);
    async->task = NULL;
    PetscCall(vector_end_write(async->x, async->memory, KEEP_OLD, &async->array));
    PetscFunctionReturn(PETSC_SUCCESS);
}

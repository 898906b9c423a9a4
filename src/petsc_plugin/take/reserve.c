/* Runs Hoist's work with its errors caught, then the program's own solver if that failed, and
 * remembers such failures. */
#include "take/reserve.h"

#include "ksp/ksp.h"

#include <ctype.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#define KEY "hoist_has_failed"

static struct failure {
    struct failure *older;
    PetscInt order;
    char kind[256];
} * newest;

static bool announced;

/* An error that is neither a mistake in an option nor the program's own goes unprinted. */
static PetscErrorCode keep_quiet(MPI_Comm comm, int line, const char *function, const char *file,
                                 PetscErrorCode error, PetscErrorType type, const char *message,
                                 void *cause)
{
    const struct raised raised = being_raised();
    if (raised.status != HOIST_OK && raised.status != HOIST_ERROR_OPTION)
        snprintf(cause, CAUSE_SIZE, "%s", raised.message);
    if (*(const char *)cause)
        return error;
    (void)PetscPopErrorHandler();
    error = PetscError(comm, line, function, file, error, type, "%s", message ? message : " ");
    (void)PetscPushErrorHandler(keep_quiet, cause);
    return error;
}

PetscErrorCode reserve_begin_attempt(char cause[CAUSE_SIZE])
{
    *cause = '\0';
    return PetscPushErrorHandler(keep_quiet, cause);
}

PetscErrorCode reserve_end_attempt(PetscErrorCode error, const char cause[CAUSE_SIZE])
{
    PetscFunctionBegin;
    PetscCall(PetscPopErrorHandler());
    PetscCall(*cause ? PETSC_SUCCESS : error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reserve_try_hoist(KSP ksp, char cause[CAUSE_SIZE])
{
    const struct _p_KSP before = *ksp;
    Vec guess;

    PetscFunctionBegin;
    PetscCall(ksp_keep_guess(ksp, &guess));
    PetscCall(reserve_begin_attempt(cause));
    const PetscErrorCode error = reserve_end_attempt(ksp_solve(ksp), cause);
    if (!*cause && !error && ksp->reason < 0)
        ksp_describe_failure(ksp, cause, CAUSE_SIZE);
    if (*cause) {
        PetscCall(ksp_restore_guess(ksp, guess));
        ksp->res_hist_len = before.res_hist_len;
        ksp->err_hist_len = before.err_hist_len;
    }
    PetscCall(VecDestroy(&guess));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The DM has made its matrix and vectors, and they have been scaled if they are to be. */
static PetscErrorCode set_up_own_types(KSP ksp, bool again)
{
    const struct _p_KSP before = *ksp;

    PetscFunctionBegin;
    ksp->setupstage = again ? KSP_SETUP_NEWMATRIX : KSP_SETUP_NEW;
    ksp->dmActive = 0;
    ksp_set_scaling(ksp, PETSC_FALSE);
    const PetscErrorCode error = KSPSetUp(ksp);
    ksp->dmActive = before.dmActive;
    ksp_set_scaling(ksp, ksp_scales_system(&before));
    PetscCall(error);
    PetscCall(KSPSetUpOnBlocks(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some PCs change b for the length of the solve, and the caller's is locked. */
PetscErrorCode reserve_solve(KSP ksp, bool was_set_up)
{
    Vec given = ksp->vec_rhs, copy;

    PetscFunctionBegin;
    PetscCall(set_up_own_types(ksp, was_set_up));
    PetscCall(VecDuplicate(given, &copy));
    PetscCall(VecCopy(given, copy));
    ksp->vec_rhs = copy;
    PetscErrorCode error = PCPreSolve(ksp->pc, ksp);
    if (!error)
        error = ksp->ops->solve(ksp);
    if (!error)
        error = PCPostSolve(ksp->pc, ksp);
    ksp->vec_rhs = given;
    PetscCall(VecDestroy(&copy));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reserve_check_unchanged(MPI_Comm comm, bool unchanged, const char *cause)
{
    PetscFunctionBegin;
    PetscCall(reduce_and(comm, &unchanged));
    PetscCheck(unchanged, comm, PETSC_ERR_LIB,
               "The program's own solver is needed, because %s. But the matrix that Hoist factored "
               "has changed or is gone. Leave this KSP out of --take",
               cause);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reserve_announce(PetscObject solver, const char *cause)
{
    PetscFunctionBegin;
    if (!announced)
        PetscCall(PetscFPrintf(comm_of(solver), PETSC_STDERR,
                               "hoist: the program's own solver takes over the KSP with %s%s, and "
                               "later systems like this one, because %s. This is said once.\n",
                               *prefix_of(solver) ? "the prefix " : "no prefix", prefix_of(solver),
                               cause));
    announced = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static struct failure describe(PetscObject solver, PetscInt order)
{
    const char *const type = solver->type_name;
    struct failure failure = {.order = order};
    size_t used =
        (size_t)snprintf(failure.kind, sizeof failure.kind, "%.64s ", type ? type : KSPGMRES);
    for (const char *at = prefix_of(solver); *at && used + 1 < sizeof failure.kind; at++)
        if (!isdigit((unsigned char)*at))
            failure.kind[used++] = *at;
    return failure;
}

static PetscErrorCode keep_mark(container_argument argument)
{
    (void)argument;
    return PETSC_SUCCESS;
}

PetscErrorCode reserve_remember(PetscObject solver, PetscInt order)
{
    struct failure *failure;

    PetscFunctionBegin;
    PetscCall(PetscNew(&failure));
    *failure = describe(solver, order);
    failure->older = newest;
    newest = failure;
    PetscCall(attach_data(solver, KEY, &announced, keep_mark));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ranks that have shared other communicators remember other failures. */
PetscErrorCode reserve_recalls(PetscObject solver, PetscInt order, bool *failed)
{
    const struct failure wanted = describe(solver, order);
    void *mark;

    PetscFunctionBegin;
    PetscCall(find_attached(solver, KEY, &mark));
    bool untried = !mark;
    for (const struct failure *failure = newest; failure && untried; failure = failure->older)
        untried = failure->order != order || strcmp(failure->kind, wanted.kind) != 0;
    PetscCall(reduce_and(comm_of(solver), &untried));
    *failed = !untried;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reserve_forget_all(void)
{
    PetscFunctionBegin;
    while (newest) {
        struct failure *failure = newest;
        newest = failure->older;
        PetscCall(PetscFree(failure));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

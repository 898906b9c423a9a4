/* The hooks pass the program's calls on a KSP to --take, and record its solves for the report
 * at exit. */
#include "take/hooks.h"

#include "../../preload/preload.h"
#include "common/nesting.h"
#include "common/run_link.h"
#include "pc/edges.h"
#include "take/idle_pc.h"
#include "take/take.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>

static const struct run_link *preload;

/* Whether PETSc's calls to its own functions reach the hooks. */
static bool sees_inner_calls;

/* Why --take has left the running top-level solve to PETSc, or NULL. */
static const char *solve_remark;

static void record(void *object, double seconds)
{
    KSP ksp = object;
    const char *const prefix = prefix_of(ksp);
    const bool served = run_solve_end();
    char what[96];
    snprintf(what, sizeof what, "%s%.60s", *prefix ? "the KSP prefix " : "a KSP with no prefix",
             prefix);
    preload->record(&(struct run_call){
        what, served, served ? NULL : solve_remark,
        .size = {ksp->pc && ksp->pc->mat ? ksp->pc->mat->rmap->N : 0}, .seconds = seconds});
}

static PetscErrorCode dispatch(enum petsc_call call, void *object, bool nested, void **token,
                               const char **remark)
{
    switch (call) {
    case CALL_KSP_SOLVE:
        return take_begin(object, FOR_SOLVE, nested, token, remark);
    case CALL_KSP_SET_UP:
        return take_begin(object, FOR_SET_UP, nested, token, remark);
    case CALL_KSP_VIEW:
        return take_begin(object, FOR_VIEW, nested, token, remark);
    case CALL_KSP_RESET:
        return take_forget(object);
    case CALL_PC_SET_UP:
        return idle_pc_forget(object);
    case CALL_PC_INSPECT:
        return idle_pc_inspect(object, nested);
    default:
        return PETSC_SUCCESS;
    }
}

/* The token of a PC's work. Any other is take_begin's. */
static char pc_work;

/* A null object is left for PETSc to refuse. */
static int enter(enum petsc_call call, void *object, bool nested, void **token)
{
    const char *remark = NULL;

    PetscFunctionBegin;
    if (call == CALL_PACKAGE)
        sees_inner_calls = true;
    if (call == CALL_PACKAGE || !object)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (call == CALL_PC_DESCRIBE || call == CALL_PC_RESET) {
        PetscCall(call == CALL_PC_RESET ? edges_forget(object) : edges_listen(object));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    if (call == CALL_KSP_SOLVE && !nested)
        run_solve_begin();
    if (call >= CALL_PC_SET_UP && !nested && take_is_requested())
        PetscCall(take_pc(object, call == CALL_PC_MAKE_FACTOR));
    if (call == CALL_PC_WORK) {
        nesting_note_pc_call(1);
        *token = &pc_work;
    } else if (take_is_requested()) {
        PetscCall(dispatch(call, object, nested, token, &remark));
    }
    if (call == CALL_KSP_SOLVE && !nested)
        solve_remark = remark;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static int leave(void *token, bool failed)
{
    if (token != &pc_work)
        return (int)take_end(token, failed);
    nesting_note_pc_call(-1);
    return 0;
}

/* The rank that speaks at exit may have had no part in the solves. */
static PetscErrorCode detach(void)
{
    int served = preload->has_served(), ranks, all_ranks;

    PetscFunctionBegin;
    preload->attach(NULL);
    PetscCall(take_clear_request());
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &served, 1, MPI_INT, MPI_LOR, PETSC_COMM_WORLD));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &all_ranks));
    if (served && !preload->has_served())
        note_served("a call on another rank");
    if (ranks == all_ranks)
        preload->speak_for_all();
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_ksp_and_attach(void)
{
    static const struct petsc_hooks hooks = {enter, leave, record};

    PetscFunctionBegin;
    preload = run_link_open();
    if (preload) {
        PetscCall(take_set_request(getenv(RUN_TAKE_VARIABLE)));
        PetscCall(PetscRegisterFinalize(detach));
        preload->attach(&hooks);
    }
    PetscCall(KSPRegister(TYPE_NAME, create_ksp));
    if (getenv(RUN_TAKE_VARIABLE) && !sees_inner_calls)
        PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "hoist: --take %s\n",
                               preload ? "cannot reach the KSP of a SNES or TS, because this "
                                         "PETSc was linked with -Bsymbolic-functions"
                                       : "does nothing, because LD_PRELOAD has been changed"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The steps of every call: check the arguments, agree, find the context, run, deliver. */
#include "arguments.h"
#include "contexts.h"
#include "routines.h"
#include "workspace.h"

#include <stdio.h>
#include <stdlib.h>

static routine_function *const routines[ROUTINES] = {
    [GEMM] = run_spmv,          [TRSM] = run_triangular_solve, [GETRF] = run_factorization,
    [GETRS] = run_substitution, [GESV] = run_system,           [POTRF] = run_factorization,
    [POTRS] = run_substitution, [POSV] = run_system,           [GEQRF] = run_qr,
    [GELS] = run_least_squares, [SYEV] = run_eigensolver,      [SYEVD] = run_eigensolver,
    [SYEVX] = run_eigensolver,  [SYEVR] = run_eigensolver,     [SYGVX] = run_eigensolver};

static const char *read_settings(struct settings *settings)
{
    if (hoist_options_get(NULL, "offload_min", &settings->offload_min) == HOIST_OK &&
        hoist_options_get(NULL, "log", &settings->log) == HOIST_OK)
        return NULL;
    return hoist_error_message();
}

static MPI_Comm communicator_of(const struct stock *stock, int context)
{
    enum { GRID_HANDLE = 10 };
    int handle;
    ((void (*)(int, int, int *))stock->blacs_get)(context, GRID_HANDLE, &handle);
    return ((MPI_Comm(*)(int))stock->blacs_to_communicator)(handle);
}

static const char *standing(const struct stock *stock, int context)
{
    return standing_of(communicator_of(stock, context));
}

static void set_standing(const struct stock *stock, int context, const char *text)
{
    keep_standing(communicator_of(stock, context), text);
}

static bool conclude(struct verdict *verdict, enum outcome outcome, const char *text)
{
    verdict->outcome = outcome;
    snprintf(verdict->text, sizeof verdict->text, "%s", text);
    return false;
}

static bool speaks(const struct job *job)
{
    return job->grid.own[0] == 0 && job->grid.own[1] == 0;
}

/* Returns whether the call is to be run. If not, the verdict is set. */
static bool admit(struct job *job, const struct offer *offer, struct workspace *workspace,
                  struct verdict *verdict)
{
    const struct operand *a = &job->operands[A];
    enum objection objection = offer->reason ? NOT_OFFERED : check_arguments(job);
    if (!objection) {
        job->list = calloc((size_t)smaller(a->length[0], a->length[1]), entry_bytes(HOIST_C64));
        objection = job->list ? NO_OBJECTION : NO_HOST_MEMORY;
    }
    objection = agree_on_objection(job, objection);
    if (objection == NOT_OFFERED && offer->reason)
        return conclude(verdict, DECLINED, offer->reason);
    if (!objection && job->call->lwork) {
        *workspace = query_workspace(job);
        if (workspace->info != 0) {
            *job->call->info = workspace->info;
            return conclude(verdict, REJECTED, "illegal argument");
        }
        if (!job_agrees(job, has_enough_workspace(job, *workspace)))
            objection = SHORT_WORKSPACE;
    }
    if (objection)
        return conclude(verdict, DECLINED, objection_text(objection));
    job->context = context_of(job->comm);
    if (job->context)
        return true;
    const char *refusal = standing_of(job->comm);
    return conclude(verdict, DECLINED, *refusal ? refusal : objection_text(NO_HOST_MEMORY));
}

/* ScaLAPACK can take over as long as the input is whole. After that no INFO would tell the truth,
 * and the PBLAS have none, so the job ends as it does on their errors. */
static void give_up(const struct job *job, hoist_status status, struct verdict *verdict)
{
    conclude(verdict, DECLINED, job->refusal ? job->refusal : hoist_error_message());
    if (job_has_written(job)) {
        if (speaks(job))
            fprintf(stderr, "hoist: a ScaLAPACK call failed after its input was overwritten: %s\n",
                    verdict->text);
        MPI_Barrier(job->comm);
        MPI_Abort(job->comm, EXIT_FAILURE);
    }
    if (status == HOIST_ERROR_DEVICE && speaks(job))
        fprintf(stderr, "hoist: a ScaLAPACK call is passed on: %s\n", verdict->text);
}

static void deliver(const struct job *job, struct workspace workspace, struct verdict *verdict)
{
    hoist_binding binding = {.size = sizeof binding};
    if (job->call->lwork)
        leave_workspace_sizes(job->call, workspace);
    if (job->call->info)
        *job->call->info = (int)job->info;
    hoist_context_get_binding(job->context, &binding);
    verdict->outcome = SERVED;
    snprintf(verdict->text, sizeof verdict->text, "path=%s owners=%d%s", binding.backend,
             binding.teams, job->remark);
}

static void serve(const struct offer *offer, struct verdict *verdict)
{
    const struct invocation *call = offer->call;
    struct job job = {offer->stock, call, offer->grid,
                      communicator_of(offer->stock, call->desca[CTXT]), .remark = ""};
    struct workspace workspace = {0};
    job_describe(&job);
    if (admit(&job, offer, &workspace, verdict)) {
        hoist_status status = job_wrap(&job);
        if (status == HOIST_OK)
            status = routines[call->routine](&job);
        if (status == HOIST_OK)
            deliver(&job, workspace, verdict);
        else
            give_up(&job, status, verdict);
        job_unwrap(&job);
        /* On the host back end, ScaLAPACK now needs the memory that the pool holds. */
        if (status != HOIST_OK)
            hoist_context_trim(job.context);
    }
    free(job.list);
}

HOIST_API const struct service hoist_scalapack_service = {read_settings, standing, set_standing,
                                                          serve};

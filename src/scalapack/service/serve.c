/* The service's entry point. A call's arguments are checked and agreed on, the grid's context is
 * found, the routine runs, and INFO is set. */
#include "arguments.h"
#include "contexts.h"
#include "elpa.h"
#include "routines.h"
#include "workspace.h"

#include <stdio.h>
#include <stdlib.h>

static routine_function *const routines[ROUTINES] = {[GEMM] = run_product,
                                                     [SYMM] = run_symmetric_product,
                                                     [SYRK] = run_rank_update,
                                                     [SYR2K] = run_rank_update,
                                                     [COMPLEX_SYMM] = run_symmetric_product,
                                                     [COMPLEX_SYRK] = run_rank_update,
                                                     [COMPLEX_SYR2K] = run_rank_update,
                                                     [TRMM] = run_triangular,
                                                     [TRSM] = run_triangular,
                                                     [GETRF] = run_factorization,
                                                     [GETRS] = run_substitution,
                                                     [GESV] = run_system,
                                                     [POTRF] = run_factorization,
                                                     [POTRS] = run_substitution,
                                                     [POSV] = run_system,
                                                     [TRTRI] = run_inversion,
                                                     [POTRI] = run_inversion,
                                                     [SYGST] = run_reduction,
                                                     [SYNGST] = run_reduction,
                                                     [GETRI] = run_inversion,
                                                     [GEQRF] = run_qr,
                                                     [GELS] = run_least_squares,
                                                     [GESVD] = run_svd,
                                                     [SYEV] = run_eigensolver,
                                                     [SYEVD] = run_eigensolver,
                                                     [SYEVX] = run_eigensolver,
                                                     [SYEVR] = run_eigensolver,
                                                     [SYGVX] = run_eigensolver};

static const char *read_settings(struct settings *settings)
{
    if (hoist_options_get(NULL, "offload_min", &settings->offload_min) == HOIST_OK &&
        hoist_options_get(NULL, "log", &settings->log) == HOIST_OK)
        return NULL;
    return hoist_error_message();
}

static MPI_Comm communicator_of(const struct scalapack_library *scalapack, int context)
{
    enum { GRID_HANDLE = 10 };
    int handle;
    ((void (*)(int, int, int *))scalapack->blacs_get)(context, GRID_HANDLE, &handle);
    return ((MPI_Comm(*)(int))scalapack->blacs_to_communicator)(handle);
}

static const char *open_grid(any_communicator grid, struct grid_binding *binding)
{
    const char *refusal = NULL;
    const hoist_context *const opened = context_of(as_communicator(grid), &refusal);
    if (!opened)
        return refusal;
    hoist_binding bound = {.size = sizeof bound};
    hoist_context_get_binding(opened, &bound);
    const bool is_owner = bound.owner == rank_in_context(opened);
    *binding = (struct grid_binding){
        bound.teams, is_owner, is_owner && strcmp(bound.backend, "cuda") == 0 ? bound.device : -1};
    return NULL;
}

static bool refuse(struct service_reply *reply, enum outcome outcome, const char *text)
{
    reply->outcome = outcome;
    snprintf(reply->text, sizeof reply->text, "%s", text);
    return false;
}

static bool is_grid_root(const struct job *job)
{
    return job->grid.own[0] == 0 && job->grid.own[1] == 0;
}

/* Returns whether the call is to be run. If not, the reply is set. */
static bool accept_call(struct job *job, struct workspace *workspace, struct service_reply *reply)
{
    const struct operand *a = &job->operands[A];
    enum refusal refusal = check_arguments(job);
    if (!refusal) {
        job->replicated =
            calloc((size_t)smaller(a->length[0], a->length[1]), entry_bytes(HOIST_C64));
        refusal = job->replicated ? NO_REFUSAL : NO_HOST_MEMORY;
    }
    refusal = agree_on_refusal(job, refusal);
    if (!refusal && job->call->lwork) {
        *workspace = query_workspace(job);
        if (workspace->info != 0) {
            *job->call->info = workspace->info;
            return refuse(reply, REJECTED, "illegal argument");
        }
        if (!job_holds_everywhere(job, has_enough_workspace(job, *workspace)))
            refusal = SHORT_WORKSPACE;
    }
    if (refusal)
        return refuse(reply, DECLINED, refusal_text(refusal));
    const char *why_not = NULL;
    job->context = context_of(job->comm, &why_not);
    return job->context || refuse(reply, DECLINED, why_not);
}

static void handle_failure(const struct job *job, hoist_status status, struct service_reply *reply)
{
    refuse(reply, DECLINED, job->refusal ? job->refusal : hoist_error_message());
    job_abort_if_written(job, "a ScaLAPACK call", reply->text);
    if (status == HOIST_ERROR_DEVICE && is_grid_root(job))
        fprintf(stderr, "hoist: a ScaLAPACK call is passed on: %s\n", reply->text);
}

static void finish_call(const struct job *job, struct workspace workspace,
                        struct service_reply *reply)
{
    hoist_binding binding = {.size = sizeof binding};
    if (job->call->lwork)
        store_workspace_sizes(job->call, workspace);
    if (job->call->info)
        *job->call->info = (int)job->info;
    hoist_context_get_binding(job->context, &binding);
    reply->outcome = SERVED;
    snprintf(reply->text, sizeof reply->text, "path=%s owners=%d%s", binding.backend, binding.teams,
             job->remark);
}

static void serve(const struct service_request *request, struct service_reply *reply)
{
    const struct invocation *call = request->call;
    struct job job = {request->scalapack, call, request->grid,
                      communicator_of(request->scalapack, call->desca[CTXT]), .remark = ""};
    struct workspace workspace = {0};
    job_describe(&job);
    if (accept_call(&job, &workspace, reply)) {
        hoist_status status = job_wrap(&job);
        if (status == HOIST_OK)
            status = routines[call->routine](&job);
        if (status == HOIST_OK)
            finish_call(&job, workspace, reply);
        else
            handle_failure(&job, status, reply);
        job_unwrap(&job);
        /* On the host back end, ScaLAPACK now needs the memory that the pool holds. */
        if (status != HOIST_OK)
            hoist_context_trim(job.context);
    }
    free(job.replicated);
}

HOIST_API const struct service hoist_scalapack_service = {read_settings, open_grid, serve,
                                                          serve_elpa};

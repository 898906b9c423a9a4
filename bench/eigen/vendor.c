/* Gives the owner's matrices to its back end's baseline, and all ranks the eigenvalues. */
#include "vendor.h"

static double time_on_owner(const struct job *job)
{
    struct gpu_queue *queue = job->context->owners->queue;
    struct scope scope = context_scope(job->context);
    struct vendor_call call = {&scope, job->type, job->vectors > 0,
                               .a = tiles_local(&job->a.dense->tiles)};
    if (job->generalized)
        call.b = tiles_local(&job->b.dense->tiles);
    call.values = scope_zeros(&scope, job->n, sizeof(double));
    call.info = scope_zeros(&scope, 1, sizeof *call.info);
    gpu_synchronize(queue);
    require(!faulted(scope.fault), scope.fault->message);
#ifdef HOIST_HAVE_CUDA
    const double seconds = queue->backend->is_host ? time_lapack(call) : time_cusolver(call);
#else
    const double seconds = time_lapack(call);
#endif
    int info;
    void *values = scope_host(&scope, job->n, sizeof(double));
    require(values != NULL, scope.fault->message);
    gpu_download(queue, &info, call.info, sizeof info);
    gpu_download(queue, values, call.values, job->n * (int64_t)sizeof(double));
    require(info == 0, "the vendor's routine failed");
    for (int64_t i = 0; i < job->n; i++)
        job->values[i] = scalar_is_single(job->type) ? ((float *)values)[i] : ((double *)values)[i];
    scope_close(&scope);
    return seconds;
}

double time_vendor(const struct job *job)
{
    hoist_context *context = job->context;
    require(context->binding.teams == 1, "the vendor's routine needs one owner");
    const struct call call = call_enter(context, __func__);
    double seconds = context->owners ? time_on_owner(job) : 0;
    context_broadcast(context, job->values, (size_t)job->n * sizeof *job->values);
    context_broadcast(context, &seconds, sizeof seconds);
    check(call_leave(call));
    return seconds;
}

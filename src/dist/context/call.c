/* The entry and exit of a collective call, and the agreements within it. An agreement has two
 * levels: guests report to their owner through shared memory, and the owners all-reduce. */
#include "dist/context/context.h"
#include "dist/context/worker.h"

struct call call_enter(hoist_context *context, const char *name)
{
    context_await_tasks(context);
    if (!worker_is_caller(context))
        context->open_calls++;
    const struct call call = {context, context_select(context)};
    if (context->owners) {
        call.selection.runtime->range_push(name);
        pool_begin_call(&context->owners->gpu.memory, name);
        pool_begin_call(&context->owners->gpu.pinned, name);
    }
    return call;
}

void call_resume(hoist_context *context)
{
    context_select(context);
}

hoist_status call_leave(struct call call)
{
    if (call.context->owners)
        gpu_synchronize(call.context->owners->queue);
    context_agree(call.context);
    if (call.selection.runtime)
        call.selection.runtime->range_pop();
    gpu_restore(call.selection);
    if (!worker_is_caller(call.context))
        call.context->open_calls--;
    return fault_report(&call.context->fault);
}

bool context_agree_on(hoist_context *context, struct consensus consensus)
{
    struct team *team = &context->team;
    struct fault *fault = &context->fault;
    if (context->size > 1)
        fault_place(fault, context->rank);
    struct vote {
        uint64_t hash;
        struct fault fault;
    } vote = {consensus.hash, *fault};
    if (!context->owners) {
        team_send_to_owner(team, &vote, sizeof vote);
    } else {
        bool same = true;
        for (int guest = 0; guest < team->size; guest++) {
            if (guest == team->owner)
                continue;
            team_receive_from(team, guest, &vote, sizeof vote);
            same &= vote.hash == consensus.hash;
            if (fault_grade(&vote.fault) < fault_grade(fault))
                *fault = vote.fault;
        }
        if (!same)
            fault_disagreement(fault, consensus);
        owners_idle_barrier(context->owners);
        if (context->owners->size > 1)
            agree(context->owners->comm, fault, -1, consensus);
    }
    team_broadcast(team, fault, sizeof *fault);
    return !faulted(fault);
}

void context_broadcast(hoist_context *context, void *message, size_t bytes)
{
    if (context->owners)
        owners_broadcast(context->owners, 0, message, (int64_t)bytes);
    team_broadcast(&context->team, message, bytes);
}

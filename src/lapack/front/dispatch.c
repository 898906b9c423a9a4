/* Passes a call on to the caller's LAPACK or to the service, and logs and records it. Programs make
 * millions of small calls, so those go straight on, without a lock or a look at the clock.
 *
 * Until the width of the integers is known, they are read as 32 bits, which gives a wide one's
 * lower half. */
#include "dispatch.h"

#include "arguments.h"
#include "binding.h"
#include "lapack.h"
#include "session.h"
#include "workspace.h"

#include <stdio.h>

struct attempt {
    const struct invocation *call;
    any_function routine; /* LAPACK's */
    struct offload_cost cost;
    bool large, checked; /* checked: it has 32-bit integers and legal arguments */
    double begun;
    struct service_reply reply;
};

static void log_call(const struct attempt *a)
{
    const struct invocation *const call = a->call;
    char rows[24] = "", columns[24] = "";
    if (call->m)
        snprintf(rows, sizeof rows, " m=%d", *call->m);
    if (call->nrhs)
        snprintf(columns, sizeof columns, " nrhs=%d", *call->nrhs);
    if (a->reply.outcome == DECLINED)
        fprintf(stderr, "hoist: %s%s n=%d%s path=lapack (%s)\n", call->name, rows, *call->n,
                columns, a->reply.text);
    else
        fprintf(stderr, "hoist: %s%s n=%d%s %s info=%d time=%.4fs\n", call->name, rows, *call->n,
                columns, a->reply.text, *call->info, offload_clock() - a->begun);
}

static void record_call(const struct attempt *a)
{
    const struct invocation *const call = a->call;
    const bool served = a->reply.outcome != DECLINED;
    const int64_t second = call->m ? *call->n : call->nrhs ? *call->nrhs : 0;
    offload_record(&(struct run_call){call->name,
                                      served,
                                      served ? NULL : a->reply.text,
                                      a->large,
                                      {rows_of(call), second},
                                      offload_clock() - a->begun});
}

static void offer(struct attempt *a)
{
    const struct invocation *const call = a->call;
    const char *reason = session_refusal(&a->cost);
    if (!reason && lapack_has_wide_integers(a->routine, call))
        reason = "this LAPACK has 64-bit integers";
    if (reason) {
        decline(&a->reply, reason);
        return;
    }
    const struct lengths lengths = query_lengths(a->routine, call);
    if (!has_enough_workspace(call, lengths)) {
        decline(&a->reply, "less workspace than is documented");
        return;
    }
    a->checked = true;
    session_offer(call, &a->cost, &a->reply);
    if (a->reply.outcome == FACTORED)
        lapack_substitute(a->routine, call);
    if (a->reply.outcome != DECLINED)
        store_lengths(call, lengths);
}

/* LAPACK's own test of the workspace has overflowed, so it is made to fail. */
static void refuse_workspace(const struct attempt *a)
{
    struct invocation refused = *a->call;
    refused.lwork = &(const int){INT_MIN};
    fprintf(
        stderr,
        "hoist: %s of order %d needs more workspace than LAPACK's integers can count, and Hoist "
        "cannot serve it: %s\n",
        refused.name, *refused.n, a->reply.text);
    lapack_call(a->routine, &refused);
}

static void answer_query(any_function routine, const struct invocation *call)
{
    lapack_call(routine, call);
    if (is_too_large_for_lapack(routine, call))
        store_lengths(call, query_lengths(routine, call));
}

/* Calls that LAPACK or Hoist make meanwhile come here too, and are passed on. An XERBLA may throw
 * or jump, as Octave's and R's do, so a call that may be illegal is not counted as running. */
static void weigh_call(any_function routine, const struct invocation *call,
                       const struct terms *terms)
{
    int *const depth = offload_depth();
    struct attempt a = {call, routine, cost_of(call), .begun = offload_clock()};
    a.large = offload_is_large(terms->offload_min, &a.cost);
    ++*depth;
    offer(&a);
    const bool notable = a.large || a.reply.outcome != DECLINED || terms->offload_min == 0;
    if (notable && session_logs())
        log_call(&a);
    const bool may_be_refused = !a.checked && !has_enough_workspace(call, (struct lengths){0});
    *depth -= may_be_refused;
    if (a.reply.outcome == DECLINED && a.checked && is_too_large_for_lapack(routine, call))
        refuse_workspace(&a);
    else if (a.reply.outcome == DECLINED)
        lapack_call(routine, call);
    *depth -= !may_be_refused;
    if (notable || terms->reports)
        record_call(&a);
}

void dispatch(const struct invocation *call, const void *caller)
{
    const any_function routine = bind_routine(call, caller);
    const struct terms *const terms = session_terms();
    if (order_of(call) < larger(terms->least_order, 1) || *offload_depth() > 0 ||
        (call->nrhs && *call->nrhs == 0) || !are_legal(call))
        lapack_call(routine, call);
    else if (is_query(call))
        answer_query(routine, call);
    else
        weigh_call(routine, call, terms);
}

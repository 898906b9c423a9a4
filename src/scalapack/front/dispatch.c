/* Passes a call on to the program's ScaLAPACK or to the service, and logs and records it. After a
 * grid's first call a small product costs no message. The state has no lock, since the BLACS allow
 * one thread at a time. */
#include "dispatch.h"

#include "grids.h"
#include "lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 16 };

static struct {
    bool started;
    struct setup setup;
    any_function routines[ROUTINES][TYPES];
} front;

static void pass_on(const struct invocation *call)
{
    any_function *routine = &front.routines[call->routine][call->type];
    if (!*routine)
        *routine = find_routine(call_symbol(call));
    ++*offload_depth();
    call_function(*routine, call);
    --*offload_depth();
}

/* These are the upper halves of DTYPE, CTXT, M and N. As words of their own they would be illegal,
 * since NB is 0. */
static bool has_wide_integers(const struct invocation *call)
{
    const int *const words = call->desca;
    return words[CTXT] == 0 && (words[COLUMNS] == 0 || words[COLUMNS] == -1) && words[NB] == 0 &&
           words[CSRC] == 0;
}

/* BLACS with 64-bit integers would overrun these. */
static struct grid grid_of(const struct invocation *call)
{
    struct grid grid = {{-1, -1}, {-1, -1}};
    if (front.setup.has_blacs && !has_wide_integers(call))
        front.setup.blacs.grid_info(call->desca[CTXT], &grid.shape[0], &grid.shape[1], &grid.own[0],
                                    &grid.own[1]);
    return grid;
}

static bool is_grid_root(struct grid grid)
{
    return grid.own[0] <= 0 && grid.own[1] <= 0;
}

static bool is_query(const struct invocation *call)
{
    return (call->lwork && *call->lwork == -1) || (call->lrwork && *call->lrwork == -1) ||
           (call->liwork && *call->liwork == -1);
}

/* Why this rank's call has nothing to compute, or NULL. */
static const char *lack_of_work(const struct invocation *call, int64_t order)
{
    const bool factors = call->routine == GESV || call->routine == POSV;
    if (order < 0)
        return "illegal argument";
    if (is_query(call))
        return "workspace query";
    return order == 0 || (call->nrhs && *call->nrhs == 0 && !factors) ? "empty matrix" : NULL;
}

/* The symbol without its underscore. */
static void name_routine(const struct invocation *call, char name[NAME_BYTES])
{
    const char *symbol = call_symbol(call);
    const size_t length = strlen(symbol) - 1;
    memcpy(name, symbol, length);
    name[length] = '\0';
}

/* `reply` has the path of a call that was served, and else the reason. */
static void log_call(const struct invocation *call, struct grid grid,
                     const struct service_reply *reply, double seconds)
{
    const char *const labels[] = {"m", "n", "k", "nrhs"};
    const int *const values[] = {call->m, call->n, call->k, call->nrhs};
    char name[NAME_BYTES], sizes[80] = "";
    name_routine(call, name);
    for (int i = 0, used = 0; i < 4; i++)
        if (values[i])
            used += snprintf(sizes + used, sizeof sizes - (size_t)used, " %s=%d", labels[i],
                             *values[i]);
    if (reply->outcome == SERVED)
        fprintf(stderr, "hoist: %s%s grid=%dx%d %s info=%d time=%.4fs\n", name, sizes,
                grid.shape[0], grid.shape[1], reply->text, call->info ? *call->info : 0, seconds);
    else
        fprintf(stderr, "hoist: %s%s grid=%dx%d path=scalapack (%s)\n", name, sizes, grid.shape[0],
                grid.shape[1], reply->text);
}

static void record_call(const struct invocation *call, const struct service_reply *reply,
                        bool large, double seconds)
{
    const int *const values[] = {call->m, call->n, call->k, call->nrhs};
    const bool served = reply->outcome == SERVED;
    char name[NAME_BYTES];
    struct run_call record = {name, served, served ? NULL : reply->text, large, .seconds = seconds};
    name_routine(call, name);
    for (int i = 0, used = 0; i < 4 && used < 3; i++)
        if (values[i])
            record.size[used++] = *values[i];
    offload_record(&record);
}

/* From 2^24 on, the float nearest to a size may be less than it. */
static void round_up(float *size)
{
    if (!size || !(*size >= 0x1p24F && *size < 0x1.fffffep30F))
        return;
    uint32_t bits;
    memcpy(&bits, size, sizeof bits);
    bits++;
    memcpy(size, &bits, sizeof bits);
}

/* Returns why the call is passed on without asking the service, or NULL. An empty product is passed
 * on under any options, so it needs no agreement. */
static const char *refusal_of(const struct invocation *call, struct grid grid,
                              const struct offload_cost *cost)
{
    const char *const no_work = lack_of_work(call, cost->order);
    if (!front.setup.has_blacs)
        return "Hoist is not available";
    if (has_wide_integers(call))
        return "this ScaLAPACK has 64-bit integers";
    if (grid.own[0] < 0)
        return "this rank is not in the descriptor's grid";
    return no_work && !call->info ? no_work : grid_refusal(&front.setup, call, grid, cost, no_work);
}

/* Has the service take the call if it pays. */
static void offer(const struct invocation *call, struct grid grid, const struct offload_cost *cost,
                  struct service_reply *reply)
{
    const char *const refusal = refusal_of(call, grid, cost);
    if (refusal) {
        reply->outcome = DECLINED;
        *reply->text = '\0';
        strncat(reply->text, refusal, sizeof reply->text - 1);
    } else {
        front.setup.service->serve(&(struct service_request){&front.setup.scalapack, call, grid},
                                   reply);
    }
}

struct setup *started_setup(void)
{
    if (!front.started)
        setup_start(&front.setup, pass_on);
    front.started = true;
    return &front.setup;
}

void dispatch(const struct invocation *call)
{
    if (*offload_depth() > 0) {
        pass_on(call);
        return;
    }
    const double begun = offload_clock();
    const struct settings *const settings = &started_setup()->settings;
    const struct grid grid = grid_of(call);
    const struct offload_cost cost = cost_of(call);
    const bool query = is_query(call);
    struct service_reply reply;
    offer(call, grid, &cost, &reply);
    /* The call is logged first, because the PBLAS abort on an illegal argument. */
    if (settings->log && is_grid_root(grid))
        log_call(call, grid, &reply, offload_clock() - begun);
    if (reply.outcome == DECLINED)
        pass_on(call);
    if (is_single(call->type) && (reply.outcome == SERVED || (query && *call->info == 0))) {
        round_up(call->work);
        round_up(call->rwork);
    }
    record_call(call, &reply, !query && offload_is_large(settings->offload_min, &cost),
                offload_clock() - begun);
}

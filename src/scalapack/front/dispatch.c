/* Decides what can be decided without a message, so that a small product costs a few comparisons.
 * The state here has no lock: the BLACS themselves admit one thread at a time. */
#include "dispatch.h"

#include "lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void (*grid_function)(int context, int *rows, int *columns, int *row, int *column);
typedef void (*note_function)(int served, const char *what);

enum { NAME_BYTES = 16 };

static struct {
    bool started;
    const struct service *service; /* NULL if it does not load */
    bool usable;                   /* the service is there, and the options are sound */
    struct settings settings;
    struct stock stock;
    grid_function grid_info;
    note_function note; /* the tally of `hoist run` */
    any_function routines[ROUTINES][TYPES];
} front;

/* Above 0 inside a routine that was passed on, whose own calls come here too. */
static _Thread_local int depth;

static void pass_on(const struct invocation *call)
{
    any_function *routine = &front.routines[call->routine][call->type];
    if (!*routine)
        *routine = find_elsewhere(call_symbol(call));
    if (!*routine) {
        fprintf(stderr,
                "hoist: no ScaLAPACK library with %s is loaded. Link the shared ScaLAPACK after "
                "-lhoist_scalapack, with -Wl,--no-as-needed.\n",
                call_symbol(call));
        /* As the dynamic linker does for a missing symbol. */
        exit(127);
    }
    depth++;
    call_function(*routine, call);
    depth--;
}

static struct grid grid_of(const struct invocation *call)
{
    struct grid grid = {{-1, -1}, {-1, -1}};
    /* A descriptor of 64-bit words has 0 for NB, and its BLACS would overrun these integers. */
    if (front.grid_info && call->desca[NB] != 0)
        front.grid_info(call->desca[CTXT], &grid.shape[0], &grid.shape[1], &grid.own[0],
                        &grid.own[1]);
    return grid;
}

static bool speaks(struct grid grid)
{
    return grid.own[0] <= 0 && grid.own[1] <= 0;
}

static void start(const struct invocation *call)
{
    char problem[TEXT_BYTES] = "the program's BLACS lack their C interface, or are not shared";
    front.started = true;
    front.note = (note_function)find_global("hoist_run_note");
    front.grid_info = (grid_function)find_elsewhere("Cblacs_gridinfo");
    front.stock =
        (struct stock){pass_on, find_elsewhere("Cblacs_get"), find_elsewhere("Cblacs2sys_handle")};
    const bool complete =
        front.grid_info && front.stock.blacs_get && front.stock.blacs_to_communicator;
    front.service = complete ? open_service(problem) : NULL;
    const char *fault = front.service ? front.service->read_settings(&front.settings) : problem;
    front.usable = !fault;
    if (fault && speaks(grid_of(call)))
        fprintf(stderr, "hoist: all ScaLAPACK calls are passed on: %s\n", fault);
}

/* The smallest of M, N and K. */
static int order_of(const struct invocation *call)
{
    const int n = *call->n, m = call->m ? *call->m : n, k = call->k ? *call->k : n;
    return m < n ? (m < k ? m : k) : (n < k ? n : k);
}

static bool is_query(const struct invocation *call)
{
    return (call->lwork && *call->lwork == -1) || (call->lrwork && *call->lrwork == -1) ||
           (call->liwork && *call->liwork == -1);
}

/* Returns NULL if the call is one for the service. */
static const char *plain_reason(const struct invocation *call)
{
    const int order = order_of(call);
    const bool factors = call->routine == GESV || call->routine == POSV;
    if (!front.usable)
        return "Hoist is not available";
    if (order < 0)
        return "illegal argument";
    if (is_query(call))
        return "workspace query";
    if (order < front.settings.offload_min)
        return "below offload_min";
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

static void log_call(const struct invocation *call, const char *name, const char *path)
{
    const struct grid grid = grid_of(call);
    const char *const labels[] = {"m", "n", "k", "nrhs"};
    const int *const values[] = {call->m, call->n, call->k, call->nrhs};
    char sizes[80] = "";
    for (int i = 0, used = 0; i < 4; i++)
        if (values[i])
            used += snprintf(sizes + used, sizeof sizes - (size_t)used, " %s=%d", labels[i],
                             *values[i]);
    if (speaks(grid))
        fprintf(stderr, "hoist: %s%s grid=%dx%d %s\n", name, sizes, grid.shape[0], grid.shape[1],
                path);
}

/* `reason` is NULL for a call that was served. */
static void report(const struct invocation *call, const char *reason, const char *path,
                   double seconds)
{
    char name[NAME_BYTES], text[TEXT_BYTES + 64];
    name_routine(call, name);
    if (front.note)
        front.note(!reason, name);
    if (!front.settings.log)
        return;
    if (reason)
        snprintf(text, sizeof text, "path=scalapack (%s)", reason);
    else
        snprintf(text, sizeof text, "%s info=%d time=%.4fs", path, call->info ? *call->info : 0,
                 seconds);
    log_call(call, name, text);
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

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static enum outcome consult(const struct invocation *call, const char *reason)
{
    const struct offer offer = {&front.stock, call, grid_of(call), front.settings.offload_min,
                                reason};
    const double begun = clock_seconds();
    struct verdict verdict = {DECLINED, "this rank is not in the descriptor's grid"};
    if (offer.grid.own[0] >= 0)
        front.service->serve(&offer, &verdict);
    report(call, verdict.outcome == SERVED ? NULL : verdict.text, verdict.text,
           clock_seconds() - begun);
    return verdict.outcome;
}

void dispatch(const struct invocation *call)
{
    if (depth > 0) {
        pass_on(call);
        return;
    }
    if (!front.started)
        start(call);
    /* A routine with INFO reports ranks that disagree, so they must first agree to pass it on. */
    const char *reason = plain_reason(call);
    enum outcome outcome = DECLINED;
    if (front.service && (!reason || call->info))
        outcome = consult(call, reason);
    else
        report(call, reason, NULL, 0);
    /* The report has come first, because the PBLAS abort on an illegal argument. */
    if (outcome == DECLINED)
        pass_on(call);
    if (is_single(call->type) && (outcome == SERVED || (is_query(call) && *call->info == 0))) {
        round_up(call->work);
        round_up(call->rwork);
    }
}

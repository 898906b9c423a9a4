/* Passes a call on to the program's ScaLAPACK or to the service, and logs it. What can be decided
 * without communication is decided here, so that after a grid's first call a small product costs a
 * few comparisons. The state has no lock, since the BLACS allow one thread at a time. */
#include "dispatch.h"

#include "agreement.h"
#include "lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

typedef void (*grid_function)(int context, int *rows, int *columns, int *row, int *column);
typedef void (*note_function)(int served, const char *what);

enum { NAME_BYTES = 16, HEADROOM = 512 << 20 };

static struct {
    bool started, has_served;
    struct setup setup;
    grid_function grid_info;
    note_function note; /* hoist_run_note, or NULL outside `hoist run` */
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
    /* A descriptor of 64-bit words has 0 for N and NB, and its BLACS would overrun these integers.
     */
    if (front.grid_info && (call->desca[COLUMNS] != 0 || call->desca[NB] != 0))
        front.grid_info(call->desca[CTXT], &grid.shape[0], &grid.shape[1], &grid.own[0],
                        &grid.own[1]);
    return grid;
}

static bool is_grid_root(struct grid grid)
{
    return grid.own[0] <= 0 && grid.own[1] <= 0;
}

/* Under a limit on the address space, what Hoist loads and opens must not take the room of the
 * program's BLAS: OpenBLAS waits for ever for a buffer of 128 MiB that it cannot map. */
static const char *lack_of_headroom(void)
{
    void *room = mmap(NULL, HEADROOM, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return "less than 512 MiB of memory can be mapped; see ulimit -v and -d";
    munmap(room, HEADROOM);
    return NULL;
}

/* Without the BLACS no grid is known, and so every call is passed on. */
static void start(void)
{
    struct setup *setup = &front.setup;
    front.started = true;
    front.note = (note_function)find_global("hoist_run_note");
    setup->blacs_maximum = find_elsewhere("Cigamx2d");
    setup->scalapack = (struct scalapack_library){pass_on, find_elsewhere("Cblacs_get"),
                                                  find_elsewhere("Cblacs2sys_handle")};
    if (setup->blacs_maximum && setup->scalapack.blacs_get &&
        setup->scalapack.blacs_to_communicator)
        front.grid_info = (grid_function)find_elsewhere("Cblacs_gridinfo");
    if (!front.grid_info) {
        fputs("hoist: all ScaLAPACK calls are passed on: the program's BLACS lack their C "
              "interface, or are not shared\n",
              stderr);
        return;
    }
    const char *problem = lack_of_headroom();
    setup->service = problem ? NULL : open_service(setup->problem);
    if (setup->service)
        problem = setup->service->read_settings(&setup->settings);
    if (problem)
        snprintf(setup->problem, sizeof setup->problem, "%s", problem);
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

/* Why this rank would pass the call on, judged by its sizes alone, or NULL. */
static const char *local_refusal(const struct invocation *call)
{
    const int order = order_of(call);
    const bool factors = call->routine == GESV || call->routine == POSV;
    if (order < 0)
        return "illegal argument";
    if (is_query(call))
        return "workspace query";
    if (order < front.setup.settings.offload_min)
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
    if (is_grid_root(grid))
        fprintf(stderr, "hoist: %s%s grid=%dx%d %s\n", name, sizes, grid.shape[0], grid.shape[1],
                path);
}

/* The line at exit gives the reason beside the name. */
static void note_for_exit_report(const char *name, const char *reason)
{
    char text[NAME_BYTES + TEXT_BYTES + sizeof " ()"];
    char *end = stpcpy(text, name);
    if (reason)
        stpcpy(stpcpy(stpcpy(end, " ("), reason), ")");
    front.note(!reason, text);
}

/* `reason` is NULL for a call that was served. */
static void report(const struct invocation *call, const char *reason, const char *path,
                   double seconds)
{
    char name[NAME_BYTES], text[TEXT_BYTES + 64];
    name_routine(call, name);
    if (front.note)
        note_for_exit_report(name, reason);
    if (!front.setup.settings.log)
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

static enum outcome call_service(const struct invocation *call, struct grid grid,
                                 const char *reason)
{
    const struct service_request request = {&front.setup.scalapack, call, grid,
                                            reason || front.has_served ? reason
                                                                       : lack_of_headroom()};
    const double begun = clock_seconds();
    struct service_reply reply;
    front.setup.service->serve(&request, &reply);
    front.has_served |= reply.outcome == SERVED;
    report(call, reply.outcome == SERVED ? NULL : reply.text, reply.text, clock_seconds() - begun);
    return reply.outcome;
}

/* Returns why this rank passes the call on without asking the service, or NULL. An empty product
 * is passed on under any options, so it needs no agreement. */
static const char *refusal_of(const struct invocation *call, struct grid grid)
{
    if (!front.grid_info)
        return "Hoist is not available";
    if (grid.own[0] < 0)
        return "this rank is not in the descriptor's grid";
    if (!call->info && order_of(call) <= 0)
        return local_refusal(call);
    const char *refusal = grid_refusal(&front.setup, call->desca[CTXT], grid);
    /* A routine with INFO reports ranks that disagree, so they must first agree to pass it on. */
    return refusal || call->info ? refusal : local_refusal(call);
}

void dispatch(const struct invocation *call)
{
    if (depth > 0) {
        pass_on(call);
        return;
    }
    if (!front.started)
        start();
    const struct grid grid = grid_of(call);
    const char *refusal = refusal_of(call, grid);
    enum outcome outcome = DECLINED;
    if (refusal)
        report(call, refusal, NULL, 0);
    else
        outcome = call_service(call, grid, local_refusal(call));
    /* The call is logged before this, because the PBLAS abort on an illegal argument. */
    if (outcome == DECLINED)
        pass_on(call);
    if (is_single(call->type) && (outcome == SERVED || (is_query(call) && *call->info == 0))) {
        round_up(call->work);
        round_up(call->rwork);
    }
}

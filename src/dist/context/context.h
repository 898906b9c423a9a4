/* What lies behind a hoist_context, and the entry, exit and agreements of every collective call of
 * the API. */
#ifndef HOIST_DIST_CONTEXT_CONTEXT_H
#define HOIST_DIST_CONTEXT_CONTEXT_H

#include "core/agree.h"
#include "core/options.h"
#include "dist/team/team.h"
#include "dist/transport/owners.h"

#include <hoist/factor.h>

/* Whether a task can run in the background, and if not, why. */
enum overlap {
    OVERLAP_POSSIBLE,
    OVERLAP_BARRED_BY_MPI,
    OVERLAP_BARRED_BY_CALLBACKS,
    OVERLAP_CASES
};

struct hoist_context {
    _Atomic int references;
    MPI_Comm comm; /* COMM_ALONE in a serial context */
    int rank, size;
    struct options options;
    struct fault fault;
    hoist_binding binding;
    hoist_progress_function progress;
    void *progress_user;
    struct team team;
    struct owners *owners;  /* NULL on a guest */
    struct owners as_owner; /* what `owners` points to; zeroed on a guest */
    bool spare_cores;       /* each owner has one for its background thread */
    /* Only the application's thread touches these. */
    struct worker *worker; /* NULL until a task needs it */
    int open_calls;
    bool mpi_takes_threads, overlap_notified[OVERLAP_CASES];
};

/* As hoist_context_create. `substitute`, if given, replaces the back end that discovery chose. */
hoist_status context_create(MPI_Comm comm, const char *options,
                            const struct gpu_backend *(*substitute)(const struct gpu_backend *),
                            hoist_context **result);

/* Selects the owner's device; on a guest, nothing. */
struct gpu_selection context_select(hoist_context *context);

/* A call of the API. Between enter and leave the owner's device is selected. */
struct call {
    hoist_context *context;
    struct gpu_selection selection;
};

/* Waits for the context's pending tasks, unless one of them is the caller. It must come before the
 * application's thread touches the context or its objects. */
void context_await_tasks(const hoist_context *context);

/* Waits for pending tasks, and selects the owner's device. `name` labels the call for profilers. */
struct call call_enter(hoist_context *context, const char *name);

/* Selects the owner's device again, after the caller's code has run inside a call. */
void call_resume(hoist_context *context);

/* Agrees once more, restores the caller's device, and reports the fault. */
hoist_status call_leave(struct call call);

/* Shares any rank's fault with all, and sets one if their hashes differ. Returns whether there is
 * no fault. Guests take part through their owner, and sleep meanwhile. */
bool context_agree_on(hoist_context *context, struct consensus consensus);

static inline bool context_agree(hoist_context *context)
{
    return context_agree_on(context, (struct consensus){0});
}

/* Copies the first owner's message to every rank. */
void context_broadcast(hoist_context *context, void *message, size_t bytes);

/* Allocates a zeroed object that holds a reference to the context, or sets the fault. */
void *context_new_object(hoist_context *context, size_t size);

/* Frees such an object, if it is not NULL. The context goes with its last reference, so this must
 * be outside a call unless another reference remains. */
void context_free_object(hoist_context *context, void *object);

/* A scope for the device on an owner, and for host memory on a guest. */
struct scope context_scope(hoist_context *context);

#endif

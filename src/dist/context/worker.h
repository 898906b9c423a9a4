/* A context's thread, which runs tasks in order. A task is an ordinary blocking call of the API,
 * made by the worker of every rank. While any is pending the context is the worker's, and the
 * calling thread touches only what never changes, the context's own communicator, and this queue.
 */
#ifndef HOIST_DIST_CONTEXT_WORKER_H
#define HOIST_DIST_CONTEXT_WORKER_H

#include "dist/context/context.h"

#include <hoist/task.h>

struct task_kind {
    const char *name;
    size_t job_bytes;
    hoist_status (*run)(void *job);
    /* On the calling thread, once for every job. Delivers unless there is a fault, and frees. May
     * be NULL. */
    void (*finish)(void *job, struct fault *fault);
};

/* What the ranks must agree on before a task begins. */
struct task_terms {
    bool calls_back; /* so it needs the calling thread */
    int detail;      /* of which calls it makes */
};

/* Reports at once that the argument which leads to the context is NULL. */
hoist_status task_refuse(const char *function, const char *argument, hoist_task **task);

/* Collective. Copies the job, agrees on `fault`, and runs the job now or later. */
hoist_status task_begin(hoist_context *context, const struct task_kind *kind, void *job,
                        struct task_terms terms, struct fault *fault, hoist_task **task);

/* Whether this is the context's worker. */
bool worker_is_caller(const hoist_context *context);

/* Ends the thread, if there is one. No task may be pending. */
void worker_stop(hoist_context *context);

#endif

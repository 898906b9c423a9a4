/* Background tasks. A task is an ordinary blocking call of the API, made on every rank by the
 * context's worker thread, in the order of submission. While any task is pending, only the worker
 * may touch the context. The application's thread then uses only its constant fields,
 * context->comm, and the list of tasks. */
#ifndef HOIST_DIST_CONTEXT_WORKER_H
#define HOIST_DIST_CONTEXT_WORKER_H

#include "dist/context/context.h"

#include <hoist/task.h>

struct task_kind {
    const char *name;
    size_t job_bytes;
    hoist_status (*run)(void *job);
    /* Runs once for every job, on the application's thread. It copies the results out unless there
     * is a fault, and frees what the job holds. May be NULL. */
    void (*finish)(void *job, struct fault *fault);
};

/* What the ranks must agree on before a task begins. */
struct task_terms {
    bool calls_back; /* so it must run on the application's thread */
    int detail;      /* anything else that changes which collective calls it makes */
};

/* Clears *task, and reports that the argument from which the context would come is NULL. */
hoist_status task_refuse(const char *function, const char *argument, hoist_task **task);

/* Collective. Copies the job, agrees on `fault`, and runs the job now or later. */
hoist_status task_begin(hoist_context *context, const struct task_kind *kind, void *job,
                        struct task_terms terms, struct fault *fault, hoist_task **task);

/* Whether the calling thread is the context's worker. */
bool worker_is_caller(const hoist_context *context);

/* Ends the thread, if there is one. No task may be pending. */
void worker_stop(hoist_context *context);

#endif

#include "dist/context/worker.h"

#include "core/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct hoist_task {
    hoist_context *context;
    const struct task_kind *kind;
    hoist_task *next;
    struct fault fault;
    atomic_bool done;
    max_align_t job[];
};

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    hoist_task *first, *last; /* pending; the first may be running */
    bool stopping;
};

static void run_task(hoist_task *task)
{
    const hoist_status status = task->kind->run(task->job);
    if (status != HOIST_OK)
        fault_set_placed(&task->fault, status, "%s", hoist_error_message());
}

/* The rank's own thread is using MPI and, unless one is spare, this core. */
static void set_background(hoist_context *context, bool on)
{
    struct gpu *gpu = &context->as_owner.gpu;
    context->team.ring.spares_mpi = on;
    gpu->queue.blocking_waits = gpu->panel_queue.blocking_waits = gpu->copies.blocking_waits =
        on && !context->spare_cores;
}

/* The thread runs in short bursts on a busy core. From Linux 6.12 on, asking for short turns lets
 * it in as soon as it wakes. The layout is that of sched_setattr(2). */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime = 300000;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *work(void *argument)
{
    hoist_context *context = argument;
    struct worker *w = context->worker;
    ask_for_short_turns();
    pthread_mutex_lock(&w->lock);
    while (!w->stopping) {
        hoist_task *task = w->first;
        if (!task) {
            pthread_cond_wait(&w->changed, &w->lock);
            continue;
        }
        pthread_mutex_unlock(&w->lock);
        set_background(context, true);
        run_task(task);
        set_background(context, false);
        pthread_mutex_lock(&w->lock);
        w->first = task->next;
        atomic_store(&task->done, true);
        pthread_cond_broadcast(&w->changed);
    }
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

static void start_worker(hoist_context *context, struct fault *fault)
{
    struct worker *w = context->worker = malloc(sizeof *w);
    if (!w) {
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for a thread");
        return;
    }
    *w = (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    const int error = pthread_create(&w->thread, NULL, work, context);
    if (error == 0)
        return;
    fault_set(fault, HOIST_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
    context->worker = NULL;
    free(w);
}

void worker_stop(hoist_context *context)
{
    struct worker *w = context->worker;
    if (!w)
        return;
    pthread_mutex_lock(&w->lock);
    w->stopping = true;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    free(w);
}

bool worker_is_caller(const hoist_context *context)
{
    return context->worker && pthread_equal(pthread_self(), context->worker->thread);
}

/* Another rank may still need a message that this one has queued. */
static void nudge_mpi(const hoist_context *context)
{
    int ignored;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, context->comm, &ignored, MPI_STATUS_IGNORE);
}

/* Waits for one task, or for all. */
static void await_tasks(const hoist_context *context, const hoist_task *task)
{
    enum { NAP = 5000000, SECOND = 1000000000 };
    struct worker *w = context->worker;
    pthread_mutex_lock(&w->lock);
    while (task ? !atomic_load(&task->done) : w->first != NULL) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + NAP) / SECOND;
        until.tv_nsec = (until.tv_nsec + NAP) % SECOND;
        if (pthread_cond_timedwait(&w->changed, &w->lock, &until) != 0)
            nudge_mpi(context);
    }
    pthread_mutex_unlock(&w->lock);
}

void context_await_tasks(const hoist_context *context)
{
    if (context->worker && !worker_is_caller(context))
        await_tasks(context, NULL);
}

static enum hindrance find_hindrance(const hoist_context *context, bool calls_back)
{
    if (context->binding.teams > 1 && !context->mpi_takes_threads)
        return HINDERED_BY_MPI;
    return calls_back || context->open_calls > 0 ? HINDERED_BY_CALLBACKS : UNHINDERED;
}

static void run_at_once(hoist_task *task, enum hindrance hindrance)
{
    hoist_context *context = task->context;
    if (context->rank == 0 && !context->hindrance_told[hindrance])
        notify("%s does not overlap your work, because %s", task->kind->name,
               hindrance == HINDERED_BY_MPI
                   ? "several owners need MPI_THREAD_MULTIPLE; ask MPI_Init_thread for it"
                   : "callbacks, such as a monitor, run only on the calling thread");
    context->hindrance_told[hindrance] = true;
    run_task(task);
    atomic_store(&task->done, true);
}

static void run_later(hoist_task *task)
{
    struct worker *w = task->context->worker;
    pthread_mutex_lock(&w->lock);
    *(w->first ? &w->last->next : &w->first) = task;
    w->last = task;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
}

hoist_status task_refuse(const char *function, const char *argument, hoist_task **task)
{
    if (task)
        *task = NULL;
    return report_null(function, argument);
}

hoist_status task_begin(hoist_context *context, const struct task_kind *kind, void *job,
                        struct task_terms terms, struct fault *fault, hoist_task **task)
{
    const enum hindrance hindrance = find_hindrance(context, terms.calls_back);
    hoist_task *made = calloc(1, sizeof *made + kind->job_bytes);
    if (task)
        *task = NULL;
    else
        fault_set(fault, HOIST_ERROR_ARGUMENT, "task is NULL");
    if (!made)
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for a task");
    if (hindrance == UNHINDERED && !context->worker)
        start_worker(context, fault);
    const struct consensus consensus = {
        hash_bytes(HASH_OF(hindrance, terms.detail), kind->name, strlen(kind->name)),
        "which task begins, or on what it is given"};
    if (!agree_on(context->comm, fault, consensus) || !made || !task) {
        if (kind->finish)
            kind->finish(job, fault);
        free(made);
        return fault_report(fault);
    }
    made->context = context;
    made->kind = kind;
    memcpy(made->job, job, kind->job_bytes);
    context->references++;
    *task = made;
    if (hindrance == UNHINDERED && context->worker)
        run_later(made);
    else
        run_at_once(made, hindrance);
    return fault_report(fault);
}

hoist_status hoist_task_test(hoist_task *task, int *done)
{
    if (!task || !done)
        return report_null(__func__, task ? "done" : "task");
    *done = atomic_load(&task->done);
    if (!*done)
        nudge_mpi(task->context);
    return HOIST_OK;
}

hoist_status hoist_task_end(hoist_task *task)
{
    if (!task)
        return HOIST_OK;
    if (task->context->worker)
        await_tasks(task->context, task);
    if (task->kind->finish)
        task->kind->finish(task->job, &task->fault);
    const hoist_status status = fault_report(&task->fault);
    context_free_object(task->context, task);
    return status;
}

/* The worker thread and its first-in, first-out list of tasks. A task that cannot run in the
 * background runs at once on the application's thread, and a notice says why. */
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
        fault_set_verbatim(&task->fault, status, "%s", hoist_error_message());
}

/* During a background task the application's thread may be in MPI, so the team's waits must not
 * call it. Unless the owner has a spare core, its waits must also sleep rather than spin. */
static void set_background(hoist_context *context, bool on)
{
    struct gpu *gpu = &context->as_owner.gpu;
    context->team.ring.avoids_mpi = on;
    gpu->queue.blocking_waits = gpu->panel_queue.blocking_waits = gpu->copies.blocking_waits =
        on && !context->spare_cores;
}

/* The worker runs in short bursts on a busy core. From Linux 6.12 on, a thread with a short time
 * slice is scheduled as soon as it wakes. The struct is that of sched_setattr(2). */
static void request_short_time_slices(void)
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
    request_short_time_slices();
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

/* Lets MPI make progress, because another rank may need a message that this one has queued. */
static void progress_mpi(const hoist_context *context)
{
    int ignored;
    if (context->comm != COMM_ALONE)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, context->comm, &ignored, MPI_STATUS_IGNORE);
}

/* Waits for one task, or for all. */
static void await_tasks(const hoist_context *context, const hoist_task *task)
{
    enum { POLL_INTERVAL = 5000000, SECOND = 1000000000 };
    struct worker *w = context->worker;
    pthread_mutex_lock(&w->lock);
    while (task ? !atomic_load(&task->done) : w->first != NULL) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + POLL_INTERVAL) / SECOND;
        until.tv_nsec = (until.tv_nsec + POLL_INTERVAL) % SECOND;
        if (pthread_cond_timedwait(&w->changed, &w->lock, &until) != 0)
            progress_mpi(context);
    }
    pthread_mutex_unlock(&w->lock);
}

void context_await_tasks(const hoist_context *context)
{
    if (context->worker && !worker_is_caller(context))
        await_tasks(context, NULL);
}

static enum overlap judge_overlap(const hoist_context *context, bool calls_back)
{
    if (context->binding.teams > 1 && !context->mpi_takes_threads)
        return OVERLAP_BARRED_BY_MPI;
    return calls_back || context->open_calls > 0 ? OVERLAP_BARRED_BY_CALLBACKS : OVERLAP_POSSIBLE;
}

static void run_at_once(hoist_task *task, enum overlap overlap)
{
    hoist_context *context = task->context;
    if (context->rank == 0 && !context->overlap_notified[overlap])
        notify("%s does not overlap your work, because %s", task->kind->name,
               overlap == OVERLAP_BARRED_BY_MPI
                   ? "several owners need MPI_THREAD_MULTIPLE; ask MPI_Init_thread for it"
                   : "callbacks, such as a monitor, run only on the calling thread");
    context->overlap_notified[overlap] = true;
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
    const enum overlap overlap = judge_overlap(context, terms.calls_back);
    hoist_task *made = calloc(1, sizeof *made + kind->job_bytes);
    if (task)
        *task = NULL;
    else
        fault_set(fault, HOIST_ERROR_ARGUMENT, "task is NULL");
    if (!made)
        fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for a task");
    if (overlap == OVERLAP_POSSIBLE && !context->worker)
        start_worker(context, fault);
    const struct consensus consensus = {
        hash_bytes(HASH_OF(overlap, terms.detail), kind->name, strlen(kind->name)),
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
    if (overlap == OVERLAP_POSSIBLE && context->worker)
        run_later(made);
    else
        run_at_once(made, overlap);
    return fault_report(fault);
}

hoist_status hoist_task_test(hoist_task *task, int *done)
{
    if (!task || !done)
        return report_null(__func__, task ? "done" : "task");
    *done = atomic_load(&task->done);
    if (!*done)
        progress_mpi(task->context);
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

/* One queue of jobs under a mutex. No task waits for another: the last of a group to end submits
 * what follows. Each worker takes its scratch memory from a stack of blocks that it keeps, so that
 * tasks neither meet in malloc nor fault the same pages in again. */
#include "sparse/ordering/workers.h"

#include "dist/team/cores.h"

#include "core/scalar.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, FIRST_BLOCK_BYTES = 1 << 20, MOST_BLOCKS = 48 };

struct allocation {
    _Alignas(max_align_t) struct allocation *previous;
    struct allocation *next;
};

struct worker {
    struct workers *workers;
    pthread_t thread;
    /* Block k holds the stack's bytes from block_start(k) on, and is allocated when reached. */
    char *blocks[MOST_BLOCKS];
    size_t used;
    int32_t *marks;
    jmp_buf escape; /* from a task that lacks memory */
};

struct workers {
    struct fault *fault;
    int64_t marks;
    int count;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    struct job *first, *last;
    int running;
    bool stopping;
    size_t lacking; /* the bytes of an allocation that failed */
    struct allocation allocations;
    struct worker each[];
};

static void run_task(struct worker *worker, const struct job *job)
{
    worker->used = 0;
    if (setjmp(worker->escape) == 0)
        job->run(worker, job->argument, job->started);
}

/* Runs the next task, if there is one. The mutex is held before and after. */
static bool run_next(struct worker *worker)
{
    struct workers *workers = worker->workers;
    if (!workers->first)
        return false;
    const struct job job = *workers->first;
    if (++workers->first->started == job.count)
        workers->first = job.next;
    workers->running++;
    pthread_mutex_unlock(&workers->mutex);
    run_task(worker, &job);
    pthread_mutex_lock(&workers->mutex);
    if (--workers->running == 0 && !workers->first)
        pthread_cond_broadcast(&workers->changed);
    return true;
}

/* Each thread gives back its own pages, so that they do so side by side. */
static void free_scratch(struct worker *worker)
{
    for (int k = 0; k < MOST_BLOCKS; k++)
        free(worker->blocks[k]);
    free(worker->marks);
}

static void *serve(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->workers;
    pthread_mutex_lock(&workers->mutex);
    while (!workers->stopping)
        if (!run_next(worker))
            pthread_cond_wait(&workers->changed, &workers->mutex);
    pthread_mutex_unlock(&workers->mutex);
    free_scratch(worker);
    return NULL;
}

static void start_threads(struct workers *workers, int threads, const cpu_set_t *allowed)
{
    for (; workers->count < threads; workers->count++) {
        struct worker *worker = &workers->each[workers->count];
        if (!cores_start_thread(allowed, &worker->thread, serve, worker))
            break;
    }
}

static void report_lack(struct fault *fault, size_t bytes)
{
    fault_set(fault, HOIST_ERROR_MEMORY, "no host memory for %zu more bytes", bytes);
}

struct workers *workers_start(int threads, const cpu_set_t *allowed, int64_t marks,
                              struct fault *fault)
{
    const size_t bytes = sizeof(struct workers) + (size_t)threads * sizeof(struct worker);
    struct workers *workers = calloc(1, bytes);
    if (!workers) {
        report_lack(fault, bytes);
        return NULL;
    }
    workers->fault = fault;
    workers->marks = marks;
    workers->count = 1;
    workers->allocations = (struct allocation){&workers->allocations, &workers->allocations};
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->changed, NULL);
    for (int i = 0; i < threads; i++)
        workers->each[i].workers = workers;
    start_threads(workers, threads, allowed);
    return workers;
}

void workers_stop(struct workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->mutex);
    free_scratch(&workers->each[0]);
    for (int i = 1; i < workers->count; i++)
        pthread_join(workers->each[i].thread, NULL);
    for (struct allocation *at = workers->allocations.next, *next; at != &workers->allocations;
         at = next) {
        next = at->next;
        free(at);
    }
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->mutex);
    free(workers);
}

void worker_submit(struct worker *worker, struct job *job)
{
    struct workers *workers = worker->workers;
    job->started = 0;
    job->next = NULL;
    pthread_mutex_lock(&workers->mutex);
    if (!workers->lacking) {
        *(workers->first ? &workers->last->next : &workers->first) = job;
        workers->last = job;
        (job->count > 1 ? pthread_cond_broadcast : pthread_cond_signal)(&workers->changed);
    }
    pthread_mutex_unlock(&workers->mutex);
}

bool workers_run(struct workers *workers, struct job job)
{
    worker_submit(&workers->each[0], &job);
    pthread_mutex_lock(&workers->mutex);
    while (workers->first || workers->running > 0)
        if (!run_next(&workers->each[0]))
            pthread_cond_wait(&workers->changed, &workers->mutex);
    workers->last = NULL;
    const size_t lacking = workers->lacking;
    pthread_mutex_unlock(&workers->mutex);
    if (lacking)
        report_lack(workers->fault, lacking);
    return !lacking;
}

static _Noreturn void abandon_task(struct worker *worker, size_t bytes)
{
    struct workers *workers = worker->workers;
    pthread_mutex_lock(&workers->mutex);
    workers->lacking = bytes;
    workers->first = NULL;
    pthread_mutex_unlock(&workers->mutex);
    longjmp(worker->escape, 1);
}

void *worker_allocate(struct worker *worker, int64_t count, size_t size)
{
    struct workers *workers = worker->workers;
    const size_t bytes = sizeof(struct allocation) + (size_t)count * size;
    struct allocation *allocation = malloc(bytes), *list = &workers->allocations;
    if (!allocation)
        abandon_task(worker, bytes);
    pthread_mutex_lock(&workers->mutex);
    *allocation = (struct allocation){list, list->next};
    list->next->previous = allocation;
    list->next = allocation;
    pthread_mutex_unlock(&workers->mutex);
    return allocation + 1;
}

void worker_free(struct worker *worker, void *memory)
{
    if (!memory)
        return;
    struct allocation *allocation = (struct allocation *)memory - 1;
    pthread_mutex_lock(&worker->workers->mutex);
    allocation->previous->next = allocation->next;
    allocation->next->previous = allocation->previous;
    pthread_mutex_unlock(&worker->workers->mutex);
    free(allocation);
}

/* Each block is twice as large as the one before. */
static size_t block_start(int k)
{
    return (((size_t)1 << k) - 1) * FIRST_BLOCK_BYTES;
}

void *worker_scratch(struct worker *worker, int64_t count, size_t size)
{
    const size_t bytes = ((size_t)count * size / CACHE_LINE + 1) * CACHE_LINE;
    int k = 0;
    for (; worker->used + bytes > block_start(k + 1); k++)
        if (worker->used < block_start(k + 1))
            worker->used = block_start(k + 1);
    const size_t block_bytes = block_start(k + 1) - block_start(k);
    if (!worker->blocks[k])
        worker->blocks[k] = malloc(block_bytes);
    if (!worker->blocks[k])
        abandon_task(worker, block_bytes);
    char *memory = worker->blocks[k] + (worker->used - block_start(k));
    worker->used += bytes;
    return memory;
}

void *worker_zeros(struct worker *worker, int64_t count, size_t size)
{
    return memset(worker_scratch(worker, count, size), 0, (size_t)count * size);
}

size_t worker_scratch_used(const struct worker *worker)
{
    return worker->used;
}

void worker_rewind(struct worker *worker, size_t used)
{
    worker->used = used;
}

int32_t *worker_marks(struct worker *worker)
{
    const size_t count = (size_t)larger(worker->workers->marks, 1);
    if (!worker->marks)
        worker->marks = calloc(count, sizeof *worker->marks);
    if (!worker->marks)
        abandon_task(worker, count * sizeof *worker->marks);
    return worker->marks;
}

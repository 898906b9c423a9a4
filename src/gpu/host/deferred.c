/* Queues of the checking mode, which delay work as CUDA streams may.
 *
 * A queue alternates, by a seeded random draw, between periods in which it runs each operation at
 * once and periods in which it runs nothing until something waits for it. So work that lacks an
 * event or a wait runs in the wrong order here too, and does so the same way on every run. */
#include "gpu/host/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MEAN_PERIOD = 16 };

struct operation {
    struct operation *next;
    host_function *run;
    max_align_t arguments[];
};

struct deferred_queue {
    struct operation *head, **tail;
    int64_t submitted, finished;
    int references; /* the queue's, and one for each position */
    uint64_t random;
    bool eager;
};

static _Thread_local uint64_t queues_opened;

/* A wait may run the work of another thread's queue, so all queues share one lock. */
static pthread_mutex_t deferred_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Returns false, without locking, for NULL. */
static bool lock(const struct deferred_queue *deferred)
{
    if (deferred)
        pthread_mutex_lock(&deferred_lock);
    return deferred != NULL;
}

static void unlock(void)
{
    pthread_mutex_unlock(&deferred_lock);
}

struct deferred_queue *deferred_create(void)
{
    struct deferred_queue *deferred = malloc(sizeof *deferred);
    if (deferred)
        *deferred = (struct deferred_queue){
            .tail = &deferred->head, .references = 1, .random = ++queues_opened};
    return deferred;
}

struct deferred_position deferred_tail(struct deferred_queue *deferred)
{
    struct deferred_position position = {deferred, 0};
    if (lock(deferred)) {
        position.operations = deferred->submitted;
        deferred->references++;
        unlock();
    }
    return position;
}

struct deferred_position deferred_share(struct deferred_position position)
{
    deferred_tail(position.queue);
    return position;
}

void deferred_release(struct deferred_queue *deferred)
{
    if (!lock(deferred))
        return;
    if (--deferred->references == 0)
        free(deferred);
    unlock();
}

bool deferred_run_to(struct deferred_position position, int64_t most_steps)
{
    struct deferred_queue *deferred = position.queue;
    if (!lock(deferred))
        return true;
    for (; deferred->head && deferred->finished < position.operations && most_steps > 0;
         most_steps--) {
        struct operation *operation = deferred->head;
        deferred->head = operation->next;
        if (!deferred->head)
            deferred->tail = &deferred->head;
        operation->run(operation->arguments);
        deferred->finished++;
        free(operation);
    }
    const bool reached = deferred->finished >= position.operations;
    unlock();
    return reached;
}

void deferred_finish(struct deferred_queue *deferred)
{
    deferred_run_to((struct deferred_position){deferred, INT64_MAX}, INT64_MAX);
}

void host_submit(struct gpu_queue *queue, host_function *run, const void *arguments, size_t bytes)
{
    struct deferred_queue *deferred = host_deferred(queue);
    if (!lock(deferred)) {
        run(arguments);
        return;
    }
    deferred->random = deferred->random * 6364136223846793005U + 1442695040888963407U;
    deferred->eager ^= (deferred->random >> 33) % MEAN_PERIOD == 0;
    struct operation *operation = deferred->eager ? NULL : malloc(sizeof *operation + bytes);
    if (operation) {
        operation->next = NULL;
        operation->run = run;
        memcpy(operation->arguments, arguments, bytes);
        *deferred->tail = operation;
        deferred->tail = &operation->next;
        deferred->submitted++;
    } else {
        deferred_finish(deferred);
        run(arguments);
    }
    unlock();
}

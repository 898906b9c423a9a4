/* Usage: test_batch_threads OPTIONS
 * Sixteen threads with a queue each and no lock. All arithmetic but the eigenproblems' is exact. */
#include "support.h"

#include <hoist/batch.h>
#include <pthread.h>
#include <semaphore.h>

enum { THREADS = 16, LENGTH = 64, ROUNDS = 30, LAPS = 4, PAIRS = 5, ORDER = 10 };

struct worker {
    int number;
    hoist_queue *queue;
    sem_t turn;
    double *matrix, *x, *y, *z, *baton; /* on the device */
    double *pinned, expected[LENGTH];
};

static const char *options;
static struct worker workers[THREADS];
static pthread_barrier_t all_threads;
static double *baton; /* pinned */
static const double zero = 0, one = 1, minus_one = -1;

static void *allocate(hoist_queue *queue, hoist_memory memory, int64_t count)
{
    void *array;
    OK(hoist_queue_allocate(queue, memory, count * (int64_t)sizeof(double), &array));
    return array;
}

static void upload(hoist_queue *queue, int64_t count, const double *from, double *to)
{
    OK(hoist_queue_copy(queue, HOIST_F64, count, 1, HOIST_HOST, from, count, HOIST_DEVICE, to,
                        count));
}

static void download(hoist_queue *queue, int64_t count, const void *from, void *to)
{
    OK(hoist_queue_copy(queue, HOIST_F64, count, 1, HOIST_DEVICE, from, count, HOIST_HOST, to,
                        count));
}

/* The matrix turns a vector by one place. */
static void set_up(struct worker *w)
{
    int devices;
    OK(hoist_device_count(options, &devices));
    OK(hoist_queue_create(w->number / 2 % devices, options, &w->queue));
    double **const vectors[] = {&w->x, &w->y, &w->z, &w->baton};
    for (int i = 0; i < COUNT(vectors); i++)
        *vectors[i] = allocate(w->queue, HOIST_DEVICE, LENGTH);
    const int64_t entries = (int64_t)LENGTH * LENGTH;
    w->matrix = allocate(w->queue, HOIST_DEVICE, entries);
    w->pinned = allocate(w->queue, HOIST_HOST, entries);
    for (int64_t k = 0; k < entries; k++)
        w->pinned[k] = k / LENGTH == (k + 1) % LENGTH;
    upload(w->queue, entries, w->pinned, w->matrix);
    for (int i = 0; i < LENGTH; i++)
        w->expected[i] = i * w->number % 11;
    upload(w->queue, LENGTH, w->expected, w->x);
    upload(w->queue, LENGTH, w->expected, w->y);
    OK(hoist_queue_wait(w->queue));
}

/* z = M y; y = x - z; y += round x */
static void one_round(struct worker *w, double round)
{
    OK(hoist_queue_multiply(w->queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, LENGTH, 1,
                            LENGTH, &one, w->matrix, LENGTH, w->y, LENGTH, &zero, w->z, LENGTH));
    OK(hoist_queue_add(w->queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, LENGTH, 1, &one,
                       w->x, LENGTH, &minus_one, w->z, LENGTH, w->y, LENGTH));
    OK(hoist_queue_axpy(w->queue, HOIST_F64, LENGTH, &round, w->x, 1, w->y, 1));
    const double first = w->expected[0];
    for (int i = 0; i < LENGTH; i++)
        w->expected[i] =
            (1 + round) * (i * w->number % 11) - (i + 1 < LENGTH ? w->expected[i + 1] : first);
}

static void check_vector(struct worker *w)
{
    download(w->queue, LENGTH, w->y, w->pinned);
    OK(hoist_queue_wait(w->queue));
    for (int i = 0; i < LENGTH; i++)
        CHECK(w->pinned[i] == w->expected[i]);
}

/* Second differences with a shift, whose eigenvalues are known, from host memory. */
static void solve_eigenproblems(const struct worker *w, int n)
{
    double a[PAIRS][ORDER][ORDER] = {{{0}}}, values[PAIRS * ORDER];
    int64_t info[PAIRS];
    for (int k = 0; k < PAIRS; k++)
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                a[k][j][i] = i == j ? w->number + k : -(abs(i - j) == 1);
    const hoist_batch batch = {sizeof batch,
                               HOIST_STRIDED,
                               HOIST_F64,
                               HOIST_HOST,
                               PAIRS,
                               n,
                               n,
                               ORDER,
                               a,
                               .stride = (int64_t)ORDER * ORDER};
    OK(hoist_batch_eigh(w->queue, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, HOIST_AX_BX, &batch, NULL,
                        values, info));
    for (int k = 0; k < PAIRS; k++) {
        CHECK(info[k] == 0);
        for (int i = 0; i < n; i++)
            AT_MOST(fabs(values[i + k * n] - (w->number + k - 2 * cos(M_PI * (i + 1) / (n + 1)))),
                    30 * n * DBL_EPSILON * (w->number + k + 2));
    }
}

static void keep_own_message(const struct worker *w)
{
    char words[32];
    snprintf(words, sizeof words, "thread_%d_only", w->number);
    hoist_queue *queue;
    CHECK(hoist_queue_create(0, words, &queue) == HOIST_ERROR_OPTION);
    pthread_barrier_wait(&all_threads);
    CHECK(strstr(hoist_error_message(), words));
}

/* A vector passes through all queues. Each thread follows a leader whose own thread goes on using
 * it, and nobody waits for a device. */
static void relay(struct worker *w)
{
    const double term = w->number;
    for (int lap = 0; lap < LAPS; lap++) {
        CHECK(sem_wait(&w->turn) == 0);
        OK(hoist_queue_follow(w->queue, workers[(w->number + THREADS - 1) % THREADS].queue));
        upload(w->queue, LENGTH, baton, w->baton);
        OK(hoist_queue_add(w->queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, LENGTH, 1,
                           &minus_one, w->baton, LENGTH, &term, w->x, LENGTH, w->baton, LENGTH));
        download(w->queue, LENGTH, w->baton, baton);
        CHECK(sem_post(&workers[(w->number + 1) % THREADS].turn) == 0);
        for (int round = 0; round < 5; round++)
            one_round(w, round);
    }
}

static void *work(void *argument)
{
    struct worker *w = argument;
    pthread_barrier_wait(&all_threads);
    set_up(w);
    for (int round = 0; round < ROUNDS; round++)
        one_round(w, round);
    check_vector(w);
    solve_eigenproblems(w, 3);
    solve_eigenproblems(w, ORDER);
    keep_own_message(w);
    relay(w);
    check_vector(w);
    pthread_barrier_wait(&all_threads);
    OK(hoist_queue_destroy(w->queue));
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    options = argv[1];
    hoist_queue *queue;
    OK(hoist_queue_create(0, options, &queue));
    baton = allocate(queue, HOIST_HOST, LENGTH);
    memset(baton, 0, LENGTH * sizeof *baton);
    CHECK(pthread_barrier_init(&all_threads, NULL, THREADS) == 0);
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) {
        workers[t].number = t;
        CHECK(sem_init(&workers[t].turn, 0, t == 0) == 0);
    }
    for (int t = 0; t < THREADS; t++)
        CHECK(pthread_create(&threads[t], NULL, work, &workers[t]) == 0);
    for (int t = 0; t < THREADS; t++)
        CHECK(pthread_join(threads[t], NULL) == 0);
    for (int i = 0; i < LENGTH; i++) {
        int expected = 0;
        for (int leg = 0; leg < LAPS * THREADS; leg++)
            expected = leg % THREADS * (i * (leg % THREADS) % 11) - expected;
        CHECK(baton[i] == expected);
    }
    OK(hoist_queue_destroy(queue));
    printf("%d threads got their answers\n", THREADS);
    return 0;
}

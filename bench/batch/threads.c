/* Sixteen threads share out vectors of length n^2. Each vector, seen as a matrix V, gets a product,
 * a sum and an axpy: T = M V, V = T / 2 + V, V += M / 4. The threads have a queue each, or take a
 * lock around each call on a common one. The time is the wall's, up to the last thread's wait. */
#include "bench.h"
#include "problems.h"

#include <pthread.h>

enum { THREADS = 16, SAMPLE = 32 };

struct workload {
    int n;
    int64_t count, length;
    hoist_queue *queue; /* owns the arrays, and is the common one */
    double *pristine, *vectors, *matrix, *temporaries;
    pthread_barrier_t start;
};

struct worker {
    struct workload *load;
    int number;
    hoist_queue *queue;
    struct arithmetic arithmetic;
    pthread_mutex_t *lock; /* NULL with a queue of its own */
    double began;
};

static const double zero = 0, one = 1;

static void queue_multiply(void *const queue, const int n, const double *const a,
                           const double *const b, double *const c)
{
    succeed(hoist_queue_multiply(queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, n, n, n,
                                 &one, a, n, b, n, &zero, c, n));
}

static void queue_add(void *const queue, const int n, const double alpha, const double *const a,
                      double *const b)
{
    succeed(hoist_queue_add(queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, n, n, &alpha,
                            a, n, &one, b, n, b, n));
}

static void queue_axpy(void *const queue, const int n, const double alpha, const double *const x,
                       double *const y)
{
    succeed(hoist_queue_axpy(queue, HOIST_F64, (int64_t)n * n, &alpha, x, 1, y, 1));
}

static struct arithmetic on_queue(hoist_queue *const queue)
{
    return (struct arithmetic){queue, queue_multiply, queue_add, queue_axpy};
}

#define LOCKED(worker, call)                                                                       \
    do {                                                                                           \
        if ((worker)->lock)                                                                        \
            pthread_mutex_lock((worker)->lock);                                                    \
        call;                                                                                      \
        if ((worker)->lock)                                                                        \
            pthread_mutex_unlock((worker)->lock);                                                  \
    } while (0)

static void *work(void *const argument)
{
    struct worker *const w = argument;
    struct workload *const load = w->load;
    const struct arithmetic a = w->arithmetic;
    double *const t = load->temporaries + w->number * load->length;
    /* A thread's first call also attaches it to the device. */
    LOCKED(w, succeed(hoist_queue_wait(w->queue)));
    pthread_barrier_wait(&load->start);
    w->began = wall_seconds();
    for (int64_t k = w->number; k < load->count; k += THREADS) {
        double *const v = load->vectors + k * load->length;
        LOCKED(w, a.multiply(a.state, load->n, load->matrix, v, t));
        LOCKED(w, a.add(a.state, load->n, 0.5, t, v));
        LOCKED(w, a.axpy(a.state, load->n, 0.25, load->matrix, v));
    }
    if (!w->lock)
        succeed(hoist_queue_wait(w->queue));
    return NULL;
}

static double time_once(struct workload *const load, struct worker *const workers)
{
    pthread_t threads[THREADS];
    copy_bytes(load->queue, HOIST_DEVICE, load->pristine, HOIST_DEVICE, load->vectors,
               load->count * load->length * (int64_t)sizeof(double));
    for (int t = 0; t < THREADS; t++)
        demand(pthread_create(&threads[t], NULL, work, &workers[t]) == 0, "cannot start a thread");
    double began = INFINITY;
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        began = fmin(began, workers[t].began);
    }
    succeed(hoist_queue_wait(load->queue));
    return wall_seconds() - began;
}

/* The matrix is vector number -1. */
static double entry(const struct workload *const load, const int64_t k, const int64_t i)
{
    return problem_rhs((k + 1) * load->length + i);
}

/* The largest error of an entry, over epsilon times the sum of its terms' magnitudes. */
static double vector_ratio(const struct workload *const load, const int64_t k)
{
    const int64_t n = load->n;
    double *const got = host_zeros(load->length, sizeof *got);
    double ratio = 0;
    copy_bytes(load->queue, HOIST_DEVICE, load->vectors + k * load->length, HOIST_HOST, got,
               load->length * (int64_t)sizeof *got);
    for (int64_t at = 0; at < load->length; at++) {
        double sum = entry(load, k, at) + entry(load, -1, at) / 4;
        double size = fabs(entry(load, k, at)) + fabs(entry(load, -1, at)) / 4;
        for (int64_t j = 0; j < n; j++) {
            const double term =
                entry(load, -1, at % n + j * n) * entry(load, k, j + at / n * n) / 2;
            sum += term;
            size += fabs(term);
        }
        ratio = worse(ratio, fabs(got[at] - sum) / (DBL_EPSILON * size));
    }
    free(got);
    return ratio;
}

/* Without `common`, each thread gets a queue of its own. */
static struct score time_threads(const char *const name, const struct settings *const settings,
                                 struct workload *const load, const struct arithmetic *const common)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct worker workers[THREADS];
    for (int t = 0; t < THREADS; t++) {
        struct worker *const w = &workers[t];
        *w = (struct worker){.load = load, .number = t, .queue = load->queue};
        if (!common)
            succeed(hoist_queue_create(0, settings->options, &w->queue));
        w->arithmetic = common ? *common : on_queue(w->queue);
        w->lock = common ? &lock : NULL;
    }
    double samples[MOST_REPEATS];
    samples[0] = time_once(load, workers);
    for (int i = 0; i < settings->repeats; i++)
        samples[i] = time_once(load, workers);
    struct score score = {name, .seconds = median(samples, (int)larger(settings->repeats, 1))};
    const int64_t sample = smaller(SAMPLE, load->count);
    for (int64_t i = 0; i < sample; i++)
        score.residual = worse(score.residual,
                               vector_ratio(load, i * (load->count - 1) / larger(sample - 1, 1)));
    for (int t = 0; !common && t < THREADS; t++) {
        score.workspace += state_of(workers[t].queue).device_bytes;
        succeed(hoist_queue_destroy(workers[t].queue));
    }
    print_score(score);
    return score;
}

static void create_arrays(struct workload *const load)
{
    const int64_t entries = (load->count + 1) * load->length, size = sizeof(double);
    double *const host = host_zeros(entries, sizeof *host);
    for (int64_t i = 0; i < entries; i++)
        host[i] = entry(load, -1, i);
    load->matrix = device_array(load->queue, entries * size);
    copy_bytes(load->queue, HOIST_HOST, host, HOIST_DEVICE, load->matrix, entries * size);
    free(host);
    load->pristine = load->matrix + load->length;
    load->vectors = device_array(load->queue, load->count * load->length * size);
    load->temporaries = device_array(load->queue, THREADS * load->length * size);
}

bool run_thread_row(const struct settings *const settings, const struct row row)
{
    struct workload load = {.n = (int)row.n, .count = row.count, .length = row.n * row.n};
    succeed(hoist_queue_create(0, settings->options, &load.queue));
    demand(pthread_barrier_init(&load.start, NULL, THREADS) == 0, "cannot make a barrier");
    create_arrays(&load);
    const struct score hoist = time_threads("hoist, a queue each", settings, &load, NULL);
    const struct arithmetic shared = on_queue(load.queue);
    struct score baseline = time_threads("hoist, one locked queue", settings, &load, &shared);
    bool accurate = print_verdict(hoist, baseline) && baseline.residual <= RATIO_LIMIT;
#ifdef HOIST_HAVE_CUDA
    if (settings->on_gpu) {
        const struct arithmetic cublas = cublas_open(load.queue);
        baseline = time_threads("cuBLAS, one locked stream", settings, &load, &cublas);
        accurate &= print_verdict(hoist, baseline);
        cublas_close(cublas);
    }
#endif
    pthread_barrier_destroy(&load.start);
    succeed(hoist_queue_destroy(load.queue));
    return accurate;
}

/* Sixteen OpenMP threads issue products, sums and axpys on vectors of their own. Each has its own
 * queue, so none of them takes a lock. */
#include <hoist/queue.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 16, N = 200, STEPS = 60 };

static void check(const hoist_status status)
{
    if (status != HOIST_OK) {
        fprintf(stderr, "%s\n", hoist_error_message());
        abort();
    }
}

/* Returns a new device array with every entry set to x. */
static double *filled(hoist_queue *const queue, const int64_t columns, const double x)
{
    const int64_t bytes = N * columns * (int64_t)sizeof(double);
    void *pinned, *device;
    check(hoist_queue_allocate(queue, HOIST_HOST, bytes, &pinned));
    check(hoist_queue_allocate(queue, HOIST_DEVICE, bytes, &device));
    double *const host = pinned;
    for (int64_t i = 0; i < N * columns; i++)
        host[i] = x;
    check(hoist_queue_copy(queue, HOIST_F64, N, columns, HOIST_HOST, host, N, HOIST_DEVICE, device,
                           N));
    return device;
}

/* Solves A x = b by Richardson's iteration, where A x is x's mean in every entry. Returns the
 * number of entries that did not reach `level`, which is all that b holds. */
static int iterate(const double level)
{
    const double zero = 0, one = 1, minus_one = -1, damping = 0.5;
    const hoist_transpose plain = HOIST_NO_TRANSPOSE;
    hoist_queue *queue;
    check(hoist_queue_create(0, NULL, &queue));
    const double *const a = filled(queue, N, 1.0 / N);
    const double *const b = filled(queue, 1, level);
    double *const x = filled(queue, 1, 0);
    double *const r = filled(queue, 1, 0);
    for (int step = 0; step < STEPS; step++) {
        /* r = A x; r = b - r; x += r / 2 */
        check(hoist_queue_multiply(queue, HOIST_F64, plain, plain, N, 1, N, &one, a, N, x, N, &zero,
                                   r, N));
        check(hoist_queue_add(queue, HOIST_F64, plain, plain, N, 1, &one, b, N, &minus_one, r, N, r,
                              N));
        check(hoist_queue_axpy(queue, HOIST_F64, N, &damping, r, 1, x, 1));
    }
    double solution[N];
    check(hoist_queue_copy(queue, HOIST_F64, N, 1, HOIST_DEVICE, x, N, HOIST_HOST, solution, N));
    check(hoist_queue_destroy(queue)); /* waits, and frees the arrays */
    int wrong = 0;
    for (int i = 0; i < N; i++)
        wrong += !(fabs(solution[i] - level) < 1e-12 * level);
    return wrong;
}

int main(void)
{
    int wrong = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : wrong)
    for (int thread = 0; thread < THREADS; thread++)
        wrong += iterate(thread + 1);
    printf("%d threads, %d wrong entries\n", THREADS, wrong);
    return wrong != 0;
}

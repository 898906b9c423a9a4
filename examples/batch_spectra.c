/* Usage: batch_spectra [COUNT]
 * Solves Hermitian eigenproblems of order 96 that are already on the device, as after an FFT. Only
 * the eigenvalues come back. A CUDA program would put the call on its own stream, with
 * hoist_queue_wrap. */
#include <complex.h>
#include <hoist/batch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 96, ENTRIES = N * N };

static void check(const hoist_status status)
{
    if (status != HOIST_OK) {
        fprintf(stderr, "%s\n", hoist_error_message());
        exit(1);
    }
}

static void *allocate(hoist_queue *const queue, const hoist_memory memory, const int64_t count,
                      const size_t size)
{
    void *array;
    check(hoist_queue_allocate(queue, memory, count * (int64_t)size, &array));
    return array;
}

/* Stands for the work that leaves the matrices on the device. Member k is a chain with couplings of
 * phase k, and has the eigenvalues k - 2 cos(pi i / (N + 1)). */
static void queue_matrices(hoist_queue *const queue, const int64_t count, void *const device)
{
    double complex *const host = allocate(queue, HOIST_HOST, count * ENTRIES, sizeof *host);
    for (int64_t k = 0; k < count; k++) {
        const double complex coupling = cexp(I * (double)k);
        for (int64_t j = 0; j < N; j++)
            for (int64_t i = 0; i < N; i++)
                host[i + j * N + k * ENTRIES] = i == j ? (double)k : i == j + 1 ? coupling : 0;
    }
    check(hoist_queue_copy(queue, HOIST_C64, ENTRIES, count, HOIST_HOST, host, ENTRIES,
                           HOIST_DEVICE, device, ENTRIES));
}

int main(int argc, char **argv)
{
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 2000;
    hoist_queue *queue;
    check(hoist_queue_create(0, NULL, &queue));
    void *const matrices = allocate(queue, HOIST_DEVICE, count * ENTRIES, sizeof(double complex));
    double *const values = allocate(queue, HOIST_DEVICE, count * N, sizeof *values);
    int64_t *const info = allocate(queue, HOIST_DEVICE, count, sizeof *info);
    double *const spectra = allocate(queue, HOIST_HOST, count * N, sizeof *spectra);

    /* The three steps are queued one behind the other. The vectors replace the matrices. */
    queue_matrices(queue, count, matrices);
    const hoist_batch a = {.size = sizeof a,
                           .kind = HOIST_STRIDED,
                           .type = HOIST_C64,
                           .memory = HOIST_DEVICE,
                           .count = count,
                           .rows = N,
                           .columns = N,
                           .leading = N,
                           .data = matrices,
                           .stride = ENTRIES};
    check(hoist_batch_eigh(queue, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, HOIST_AX_BX, &a, NULL,
                           values, info));
    check(hoist_queue_copy(queue, HOIST_F64, N, count, HOIST_DEVICE, values, N, HOIST_HOST, spectra,
                           N));
    check(hoist_queue_wait(queue));

    /* A member that failed has NaN for values, so `info` can stay where it is. */
    const double pi = acos(-1);
    int64_t wrong = 0;
    for (int64_t k = 0; k < count; k++) {
        for (int64_t i = 0; i < N; i++) {
            const double exact = (double)k - 2 * cos(pi * (double)(i + 1) / (N + 1));
            wrong += !(fabs(spectra[i + k * N] - exact) < 1e-13 * (double)(k + 2));
        }
    }
    printf("%lld spectra, %lld wrong values\n", (long long)count, (long long)wrong);
    check(hoist_queue_destroy(queue)); /* frees the arrays too */
    return wrong != 0;
}

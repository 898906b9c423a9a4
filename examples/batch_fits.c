/* Usage: batch_fits [COUNT]
 * Solves least-squares problems of differing sizes, from ordinary memory, in one call. Most are up
 * to 200 x 100, and one in a thousand is 600 x 600. */
#include <hoist/batch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST = 600 };

static void check(const hoist_status status)
{
    if (status != HOIST_OK) {
        fprintf(stderr, "%s\n", hoist_error_message());
        exit(1);
    }
}

static void *zeros(const int64_t count, const size_t size)
{
    void *const array = calloc((size_t)count, size);
    if (!array)
        abort();
    return array;
}

/* Fits cosines to samples of the signal whose coefficients are 1, 1/2, 1/3 and so on. */
static void sample(const int64_t m, const int64_t n, double *const a, double *const b)
{
    const double pi = acos(-1);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < m; i++) {
            a[i + j * m] = cos(pi * (double)j * ((double)i + 0.5) / (double)m);
            b[i] += a[i + j * m] / (double)(j + 1);
        }
    }
}

int main(int argc, char **argv)
{
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 2000;
    int64_t *const rows = zeros(count, sizeof *rows);
    int64_t *const columns = zeros(count, sizeof *columns);
    int64_t *const info = zeros(count, sizeof *info);
    void **const matrices = zeros(count, sizeof *matrices);
    void **const sides = zeros(count, sizeof *sides);
    for (int64_t k = 0; k < count; k++) {
        columns[k] = k % 1000 == 0 ? LARGEST : 1 + k * 37 % 100;
        rows[k] = k % 1000 == 0 ? LARGEST : columns[k] + k * 53 % 101;
        matrices[k] = zeros(rows[k] * columns[k], sizeof(double));
        sides[k] = zeros(rows[k], sizeof(double));
        sample(rows[k], columns[k], matrices[k], sides[k]);
    }

    const hoist_batch a = {.size = sizeof a,
                           .kind = HOIST_POINTERS,
                           .type = HOIST_F64,
                           .memory = HOIST_HOST,
                           .count = count,
                           .rows = LARGEST,
                           .columns = LARGEST,
                           .pointers = matrices,
                           .member_rows = rows,
                           .member_columns = columns,
                           .member_leading = rows};
    hoist_batch b = a;
    b.pointers = sides;
    b.columns = 1;
    b.member_columns = NULL;

    hoist_queue *queue;
    check(hoist_queue_create(0, NULL, &queue));
    check(hoist_batch_least_squares(queue, &a, &b, info));
    check(hoist_queue_destroy(queue));

    int64_t wrong = 0;
    for (int64_t k = 0; k < count; k++) {
        const double *const x = sides[k];
        double error = 0;
        for (int64_t j = 0; j < columns[k]; j++)
            error += fabs(x[j] - 1 / (double)(j + 1));
        wrong += info[k] != 0 || !(error < 1e-10);
        free(matrices[k]);
        free(sides[k]);
    }
    printf("%lld fits, %lld wrong\n", (long long)count, (long long)wrong);
    free(rows);
    free(columns);
    free(info);
    free(matrices);
    free(sides);
    return wrong != 0;
}

/* An ordinary serial LAPACK program that knows nothing of Hoist. It times one routine on a random
 * matrix, and checks every result: the solution, or a sample of the vectors.
 *
 * Usage: bench_lapack dgesv|dposv|dsyevd|dgesdd ORDER REPEATS */
#include "problems.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Each matrix comes as its array and leading dimension. */
#define MATRIX double *, const int *
void dgesv_(const int *n, const int *count, MATRIX, int *pivots, MATRIX, int *info);
void dposv_(const char *triangle, const int *n, const int *count, MATRIX, MATRIX, int *info,
            size_t);
void dsyevd_(const char *job, const char *triangle, const int *n, MATRIX, double *values,
             double *work, const int *length, int *integers, const int *integer_count, int *info,
             size_t, size_t);
void dgesdd_(const char *job, const int *m, const int *n, MATRIX, double *values, MATRIX, MATRIX,
             double *work, const int *length, int *integers, int *info, size_t);
void dgemv_(const char *op, const int *m, const int *n, const double *alpha, MATRIX, MATRIX,
            const double *beta, MATRIX, size_t);
#undef MATRIX

enum routine { GESV, POSV, SYEVD, GESDD, ROUTINES };
enum { SAMPLE = 4, RATIO_LIMIT = 30 };
static const char *const names[ROUTINES] = {"dgesv", "dposv", "dsyevd", "dgesdd"};
static const int one = 1;

struct run {
    enum routine routine;
    int n, repeats, work_count, integer_count;
    double norm;
    double *given; /* A, and then the right-hand side as one more column */
    double *a, *x, *u, *vt, *residual, *work;
    int *integers;
};

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "bench_lapack: %s\n", message);
    exit(1);
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    require(memory, "out of memory");
    return memory;
}

static int read_count(const char *text, int least)
{
    char *rest;
    const long count = strtol(text, &rest, 10);
    require(!*rest && rest != text && count >= least && count <= INT_MAX / 16,
            "the order must be a positive integer, and the repeats 0 or more");
    return (int)count;
}

static double one_norm(const struct run *r, const double *x)
{
    double sum = 0;
    for (int i = 0; i < r->n; i++)
        sum += fabs(x[i]);
    return sum;
}

static void fill(struct run *r)
{
    const int64_t n = r->n;
    const bool symmetric = r->routine == POSV || r->routine == SYEVD;
    for (int64_t j = 0; j <= n; j++) {
        for (int64_t i = 0; i < n; i++)
            r->given[i + j * n] = problem_rhs(symmetric && i < j && j < n ? j + i * n : i + j * n) +
                                  (r->routine == POSV && i == j ? 1 + sqrt(r->n) : 0);
        if (j < n)
            r->norm = fmax(r->norm, one_norm(r, r->given + j * n));
    }
}

/* x is the right-hand side, or gets the values. */
static int call(const struct run *r)
{
    const int *const n = &r->n;
    int info = 0;
    if (r->routine == GESV)
        dgesv_(n, &one, r->a, n, r->integers, r->x, n, &info);
    else if (r->routine == POSV)
        dposv_("L", n, &one, r->a, n, r->x, n, &info, 1);
    else if (r->routine == SYEVD)
        dsyevd_("V", "L", n, r->a, n, r->x, r->work, &r->work_count, r->integers, &r->integer_count,
                &info, 1, 1);
    else
        dgesdd_("S", n, n, r->a, n, r->x, r->u, n, r->vt, n, r->work, &r->work_count, r->integers,
                &info, 1);
    return info;
}

static void allocate_arrays(struct run *r)
{
    const int64_t n = r->n, vectors = r->routine == GESDD ? n * n : 0;
    r->given = allocate(n * (n + 1), sizeof(double));
    r->a = allocate(n * (n + 1), sizeof(double));
    r->x = r->a + n * n;
    r->u = allocate(vectors, sizeof(double));
    r->vt = allocate(vectors, sizeof(double));
    r->residual = allocate(n, sizeof(double));
    r->integers = allocate(8 * n, sizeof(int));
    double length = 0;
    if (r->routine >= SYEVD) {
        struct run query = *r;
        query.work = &length;
        query.work_count = query.integer_count = -1;
        require(call(&query) == 0 && length >= 1 && length <= INT_MAX,
                "the workspace query failed");
    }
    r->work_count = (int)length;
    r->integer_count = 8 * r->n;
    r->work = allocate(r->work_count, sizeof(double));
}

/* The norm of op(M) x - beta y. A NULL y stands for column j of the identity. */
static double misfit(const struct run *r, const char *op, double *m, double *x, int stride,
                     double beta, const double *y, int j)
{
    for (int i = 0; i < r->n; i++)
        r->residual[i] = y ? y[i] : i == j;
    dgemv_(op, &r->n, &r->n, &(double){1}, m, &r->n, x, &stride, &(double){-beta}, r->residual,
           &one, 1);
    return one_norm(r, r->residual);
}

/* |b - A x| / (sqrt(n) eps |A| |x|), or the mean over the sample of
 * (|A v - lambda u| / |A| + |e - U^T u| + |e - V^T v|) / (n eps), where U = V for eigenvectors. */
static double accuracy_ratio(const struct run *r)
{
    const int64_t n = r->n;
    if (r->routine <= POSV)
        return misfit(r, "N", r->given, r->x, 1, 1, r->given + n * n, 0) /
               (sqrt(r->n) * DBL_EPSILON * r->norm * one_norm(r, r->x));
    const bool svd = r->routine == GESDD;
    double sum = 0, *const left = svd ? r->u : r->a;
    for (int k = 0; k < SAMPLE; k++) {
        const int j = k * (r->n - 1) / (SAMPLE - 1);
        double *const u = left + j * n, *const v = svd ? r->vt + j : u;
        sum += misfit(r, "N", r->given, v, svd ? r->n : 1, r->x[j], u, 0) / r->norm +
               misfit(r, "T", left, u, 1, 1, NULL, j) +
               (svd ? misfit(r, "N", r->vt, v, r->n, 1, NULL, j) : 0);
    }
    return sum / (SAMPLE * r->n * DBL_EPSILON);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void time_calls(const struct run *r)
{
    double first = 0, best = INFINITY, slowest = 0, worst = 0;
    for (int k = 0; k <= r->repeats; k++) {
        memcpy(r->a, r->given, (size_t)r->n * ((size_t)r->n + 1) * sizeof(double));
        const double start = now();
        require(call(r) == 0, "INFO is not 0");
        const double seconds = now() - start, ratio = accuracy_ratio(r);
        first = k == 0 ? seconds : first;
        best = k > 0 ? fmin(best, seconds) : best;
        slowest = k > 0 ? fmax(slowest, seconds) : slowest;
        require(ratio <= RATIO_LIMIT, "the result fails its accuracy check");
        worst = fmax(worst, ratio);
    }
    printf("%s n=%d: first call %.4f s, %d later calls %.4f to %.4f s, accuracy ratio %.3g\n",
           names[r->routine], r->n, first, r->repeats, fmin(best, slowest), slowest, worst);
}

int main(int argc, char **argv)
{
    struct run r = {0};
    while (argc == 4 && r.routine < ROUTINES && strcmp(argv[1], names[r.routine]) != 0)
        r.routine++;
    require(argc == 4 && r.routine < ROUTINES,
            "usage: bench_lapack dgesv|dposv|dsyevd|dgesdd ORDER REPEATS");
    r.n = read_count(argv[2], 1);
    r.repeats = read_count(argv[3], 0);
    allocate_arrays(&r);
    fill(&r);
    time_calls(&r);
    void *const arrays[] = {r.given, r.a, r.u, r.vt, r.residual, r.work, r.integers};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return 0;
}

/* An ordinary ELPA program that knows nothing of Hoist. It times one of ELPA's two solvers on the
 * matrix of bench_scalapack's pdsyevd, and checks a sample of the pairs of every result.
 *
 * Usage: bench_elpa STAGES ORDER BLOCK GRID_ROWS REPEATS */
#include "problems.h"

#include <elpa/elpa.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE = 4, RATIO_LIMIT = 30, OLDEST_INTERFACE = 20171201 };

struct run {
    int stages, n, block, repeats, shape[2], own[2];
    int64_t rows, columns; /* on this rank */
    double *given, *a, *q, *values;
    double *x, *y; /* whole vectors */
};

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "bench_elpa: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static double *allocate(int64_t count)
{
    double *memory = calloc((size_t)count + 1, sizeof *memory);
    require(memory, "out of memory");
    return memory;
}

static int read_count(const char *text, int least, int most)
{
    char *rest;
    const long count = strtol(text, &rest, 10);
    require(!*rest && rest != text && count >= least && count <= most,
            "the stages must be 1 or 2, the repeats 0 or more, and the rest positive");
    return (int)count;
}

static int64_t global_index(const struct run *r, int side, int64_t local)
{
    return (local / r->block * r->shape[side] + r->own[side]) * r->block + local % r->block;
}

static struct run read_arguments(int argc, char **argv)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 6, "usage: bench_elpa STAGES ORDER BLOCK GRID_ROWS REPEATS");
    struct run r = {read_count(argv[1], 1, 2), read_count(argv[2], 1, INT_MAX),
                    read_count(argv[3], 1, INT_MAX), read_count(argv[5], 0, INT_MAX - 1),
                    .shape = {read_count(argv[4], 1, ranks)}};
    require(ranks % r.shape[0] == 0, "the grid's rows must divide the ranks");
    r.shape[1] = ranks / r.shape[0];
    r.own[0] = rank % r.shape[0];
    r.own[1] = rank / r.shape[0];
    while (global_index(&r, 0, r.rows) < r.n)
        r.rows++;
    while (global_index(&r, 1, r.columns) < r.n)
        r.columns++;
    return r;
}

static void fill(const struct run *r)
{
    for (int64_t k = 0; k < r->rows * r->columns; k++) {
        const int64_t i = global_index(r, 0, k % r->rows), j = global_index(r, 1, k / r->rows);
        r->given[k] = problem_rhs(i < j ? j + i * r->n : i + j * r->n);
    }
}

static elpa_t set_up(const struct run *r)
{
    const struct {
        const char *name;
        int value;
    } settings[] = {{"na", r->n},
                    {"nev", r->n},
                    {"nblk", r->block},
                    {"local_nrows", (int)r->rows},
                    {"local_ncols", (int)r->columns},
                    {"mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD)},
                    {"process_row", r->own[0]},
                    {"process_col", r->own[1]},
                    {"solver", r->stages == 1 ? ELPA_SOLVER_1STAGE : ELPA_SOLVER_2STAGE}};
    int error = elpa_init(OLDEST_INTERFACE);
    elpa_t handle = error == ELPA_OK ? elpa_allocate(&error) : NULL;
    for (size_t i = 0; i < sizeof settings / sizeof *settings && error == ELPA_OK; i++)
        elpa_set_integer(handle, settings[i].name, settings[i].value, &error);
    require(error == ELPA_OK && elpa_setup(handle) == ELPA_OK, "ELPA refuses these sizes");
    return handle;
}

static void sum_over_ranks(const struct run *r, double *x)
{
    MPI_Allreduce(MPI_IN_PLACE, x, r->n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* y = M^T x, or without an x the sums of the magnitudes in M's columns. */
static void multiply(const struct run *r, const double *m, const double *x)
{
    memset(r->y, 0, (size_t)r->n * sizeof *r->y);
    for (int64_t j = 0; j < r->columns; j++) {
        double sum = 0;
        for (int64_t top = 0; top < r->rows; top += r->block) {
            const int64_t shift = global_index(r, 0, top) - top;
            for (int64_t i = top; i < top + r->block && i < r->rows; i++)
                sum += x ? m[i + j * r->rows] * x[i + shift] : fabs(m[i + j * r->rows]);
        }
        r->y[global_index(r, 1, j)] = sum;
    }
    sum_over_ranks(r, r->y);
}

static void fetch_vector(const struct run *r, int64_t column)
{
    memset(r->x, 0, (size_t)r->n * sizeof *r->x);
    for (int64_t j = 0; j < r->columns; j++)
        for (int64_t i = 0; global_index(r, 1, j) == column && i < r->rows; i++)
            r->x[global_index(r, 0, i)] = r->q[i + j * r->rows];
    sum_over_ranks(r, r->x);
}

/* The mean over the sample of (|A q - lambda q| / |A| + |e - Q^T q|) / (n eps). */
static double accuracy_ratio(const struct run *r)
{
    double norm = 0, sum = 0;
    multiply(r, r->given, NULL);
    for (int i = 0; i < r->n; i++)
        norm = fmax(norm, r->y[i]);
    for (int64_t k = 0; k < SAMPLE; k++) {
        const int64_t j = k * (r->n - 1) / (SAMPLE - 1);
        fetch_vector(r, j);
        multiply(r, r->given, r->x);
        for (int i = 0; i < r->n; i++)
            sum += fabs(r->y[i] - r->values[j] * r->x[i]) / norm;
        multiply(r, r->q, r->x);
        for (int i = 0; i < r->n; i++)
            sum += fabs(r->y[i] - (i == j));
    }
    return sum / (SAMPLE * DBL_EPSILON * r->n);
}

static void time_calls(const struct run *r, elpa_t handle)
{
    double first = 0, best = INFINITY, slowest = 0, worst = 0;
    const size_t bytes = (size_t)(r->rows * r->columns) * sizeof(double);
    for (int k = 0, error; k <= r->repeats; k++) {
        memcpy(r->a, r->given, bytes);
        memset(r->q, 0, bytes);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        elpa_eigenvectors(handle, r->a, r->values, r->q, &error);
        double seconds = MPI_Wtime() - start;
        require(error == ELPA_OK, "ELPA reports an error");
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        first = k == 0 ? seconds : first;
        best = k > 0 ? fmin(best, seconds) : best;
        slowest = k > 0 ? fmax(slowest, seconds) : slowest;
        const double ratio = accuracy_ratio(r);
        require(ratio <= RATIO_LIMIT, "the result fails its accuracy check");
        worst = fmax(worst, ratio);
    }
    if (r->own[0] == 0 && r->own[1] == 0)
        printf("elpa%d n=%d block=%d grid=%dx%d: first call %.4f s, %d later calls %.4f to %.4f s, "
               "accuracy ratio %.3g\n",
               r->stages, r->n, r->block, r->shape[0], r->shape[1], first, r->repeats,
               fmin(best, slowest), slowest, worst);
}

int main(int argc, char **argv)
{
    int error;
    MPI_Init(&argc, &argv);
    struct run r = read_arguments(argc, argv);
    const int64_t entries = r.rows * r.columns;
    r.given = allocate(3 * (entries + r.n));
    r.a = r.given + entries;
    r.q = r.a + entries;
    r.values = r.q + entries;
    r.x = r.values + r.n;
    r.y = r.x + r.n;
    fill(&r);
    elpa_t handle = set_up(&r);
    time_calls(&r, handle);
    elpa_deallocate(handle, &error);
    free(r.given);
    MPI_Finalize();
    return 0;
}

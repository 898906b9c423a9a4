/* An ordinary ScaLAPACK program that knows nothing of Hoist. It times one routine on a random
 * matrix in host memory, and checks every result: the whole solution, or a sample of the
 * eigenpairs. `step` is the dense work of a self-consistent step in electronic structure: all pairs
 * of H z = lambda S z, by pdpotrf, pdsyngst, pdsyevd and pdtrsm, and Z Z^T by pdsyrk.
 *
 * Usage: bench_scalapack pdgesv|pdposv|pdsyevd|step ORDER BLOCK ROWSxCOLUMNS REPEATS */
#include "problems.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *own, const int *source, const int *count);

/* Each matrix comes as its array, first row, first column and descriptor. */
#define MATRIX double *, const int *, const int *, const int *
void pdgesv_(const int *n, const int *count, MATRIX, int *pivots, MATRIX, int *info);
void pdposv_(const char *triangle, const int *n, const int *count, MATRIX, MATRIX, int *info,
             size_t);
void pdsyevd_(const char *job, const char *triangle, const int *n, MATRIX, double *values, MATRIX,
              double *work, const int *length, int *integers, const int *integer_count, int *info,
              size_t, size_t);
void pdpotrf_(const char *triangle, const int *n, MATRIX, int *info, size_t);
void pdsyngst_(const int *kind, const char *triangle, const int *n, MATRIX, MATRIX, double *scale,
               double *work, const int *length, int *info, size_t);
void pdtrsm_(const char *side, const char *triangle, const char *op, const char *diagonal,
             const int *m, const int *n, const double *alpha, MATRIX, MATRIX);
void pdsyrk_(const char *triangle, const char *op, const int *n, const int *k, const double *alpha,
             MATRIX, const double *beta, MATRIX);
void pdsymv_(const char *triangle, const int *n, const double *alpha, MATRIX, MATRIX, const int *,
             const double *beta, MATRIX, const int *);
void pdgemv_(const char *op, const int *m, const int *n, const double *alpha, MATRIX, MATRIX,
             const int *, const double *beta, MATRIX, const int *);
void pdcopy_(const int *n, MATRIX, const int *, MATRIX, const int *);
void pdlaset_(const char *part, const int *m, const int *n, const double *rest,
              const double *diagonal, MATRIX, size_t);
void pdelset_(MATRIX, const double *value);
double pdlange_(const char *norm, const int *m, const int *n, MATRIX, double *work, size_t);
#undef MATRIX
#define WHOLE(x) (x).at, &one, &one, (x).descriptor

enum routine { GESV, POSV, SYEVD, STEP, ROUTINES };
enum { SAMPLE = 8, RATIO_LIMIT = 30 };
static const char *const names[ROUTINES] = {"pdgesv", "pdposv", "pdsyevd", "step"};
static const int one = 1;

struct matrix {
    int descriptor[9];
    int rows, columns; /* on this rank */
    double *at;
};

struct run {
    enum routine routine;
    int n, block, repeats, context, shape[2], own[2];
    struct matrix a, z, x, residual;
    struct matrix overlap, density; /* a step's S and Z Z^T */
    double *values, *work;
    int *integers, work_count, integer_count;
};

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "bench_scalapack: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    require(memory, "out of memory");
    return memory;
}

/* Reads an integer that ends at the character `end`. */
static int read_count(const char *text, char end, int least)
{
    char *rest;
    const long count = strtol(text, &rest, 10);
    require(*rest == end && rest != text && count >= least && count <= INT_MAX / 16,
            "the order, block and grid (such as 4x4) must be positive integers, and the repeats 0 "
            "or more");
    return (int)count;
}

static struct run read_arguments(int argc, char **argv)
{
    struct run r = {0};
    int ranks;
    while (argc == 6 && r.routine < ROUTINES && strcmp(argv[1], names[r.routine]) != 0)
        r.routine++;
    require(argc == 6 && r.routine < ROUTINES,
            "usage: bench_scalapack pdgesv|pdposv|pdsyevd|step ORDER BLOCK ROWSxCOLUMNS REPEATS");
    r.n = read_count(argv[2], '\0', 1);
    r.block = read_count(argv[3], '\0', 1);
    r.shape[0] = read_count(argv[4], 'x', 1);
    r.shape[1] = read_count(argv[4] + strcspn(argv[4], "x") + 1, '\0', 1);
    r.repeats = read_count(argv[5], '\0', 0);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require((int64_t)r.shape[0] * r.shape[1] == ranks, "the grid must have all the ranks");
    return r;
}

static struct matrix new_matrix(const struct run *r, int columns)
{
    const int source = 0;
    struct matrix x = {{1, r->context, r->n, columns, r->block, r->block, source, source},
                       .rows = numroc_(&r->n, &r->block, &r->own[0], &source, &r->shape[0]),
                       .columns = numroc_(&columns, &r->block, &r->own[1], &source, &r->shape[1])};
    x.descriptor[8] = x.rows > 0 ? x.rows : 1;
    x.at = allocate((int64_t)x.rows * x.columns, sizeof *x.at);
    return x;
}

static int64_t global_index(const struct run *r, int side, int64_t local)
{
    return (local / r->block * r->shape[side] + r->own[side]) * r->block + local % r->block;
}

/* The columns of A come first, then the right-hand side, and then those of S. */
static double entry(const struct run *r, int64_t i, int64_t column)
{
    const int64_t n = r->n, first = column > n ? n + 1 : 0, j = column - first;
    const bool mirrored = r->routine != GESV && i < j && j < n;
    const double shift = (r->routine == POSV || first > 0) && i == j ? 1 + sqrt(r->n) : 0;
    return problem_rhs(first * n + (mirrored ? j + i * n : i + j * n)) + shift;
}

static void fill(const struct run *r, const struct matrix *x, int first_column)
{
    for (int64_t j = 0; j < x->columns; j++)
        for (int64_t i = 0; i < x->rows; i++)
            x->at[i + j * x->rows] =
                entry(r, global_index(r, 0, i), first_column + global_index(r, 1, j));
}

static int call(const struct run *r)
{
    int info = 0;
    if (r->routine == GESV)
        pdgesv_(&r->n, &one, WHOLE(r->a), r->integers, WHOLE(r->x), &info);
    else if (r->routine == POSV)
        pdposv_("L", &r->n, &one, WHOLE(r->a), WHOLE(r->x), &info, 1);
    else
        pdsyevd_("V", "L", &r->n, WHOLE(r->a), r->values, WHOLE(r->z), r->work, &r->work_count,
                 r->integers, &r->integer_count, &info, 1, 1);
    return info;
}

static int take_step(const struct run *r)
{
    const int *n = &r->n;
    int info;
    double scale;
    pdpotrf_("L", n, WHOLE(r->overlap), &info, 1);
    if (info == 0)
        pdsyngst_(&one, "L", n, WHOLE(r->a), WHOLE(r->overlap), &scale, r->work, &r->work_count,
                  &info, 1);
    if (info != 0 || (info = call(r)) != 0)
        return info;
    pdtrsm_("L", "L", "T", "N", n, n, &(double){1}, WHOLE(r->overlap), WHOLE(r->z));
    pdsyrk_("L", "N", n, n, &(double){1}, WHOLE(r->z), &(double){0}, WHOLE(r->density));
    return 0;
}

static void allocate_arrays(struct run *r)
{
    r->a = new_matrix(r, r->n);
    r->z = new_matrix(r, r->routine >= SYEVD ? r->n : 0);
    r->overlap = new_matrix(r, r->routine == STEP ? r->n : 0);
    r->density = new_matrix(r, r->routine == STEP ? r->n : 0);
    r->x = new_matrix(r, 1);
    r->residual = new_matrix(r, 1);
    r->values = allocate(r->n, sizeof *r->values);
    double work[3] = {r->n};
    int integers[3] = {r->n + r->block};
    if (r->routine >= SYEVD) {
        struct run query = *r;
        query.work = work;
        query.integers = integers;
        query.work_count = query.integer_count = -1;
        require(call(&query) == 0 && work[0] >= r->n, "the workspace query failed");
    }
    /* pdsyevd's answer leaves out what its pdormtr needs for a small matrix. */
    r->work_count = (int)fmin(work[0] + 2.0 * r->block * (r->n + r->block), INT_MAX);
    r->integer_count = integers[0];
    r->work = allocate(r->work_count, sizeof *r->work);
    r->integers = allocate(r->integer_count, sizeof *r->integers);
}

/* ScaLAPACK's maxima can lose a NaN, so it is looked for here. */
static double one_norm(const struct run *r, struct matrix x)
{
    int finite = 1;
    for (int64_t k = 0; k < (int64_t)x.rows * x.columns; k++)
        finite &= isfinite(x.at[k]) != 0;
    MPI_Allreduce(MPI_IN_PLACE, &finite, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return finite ? pdlange_("1", &r->n, &x.descriptor[3], WHOLE(x), r->work, 1) : INFINITY;
}

/* The norm of op(M) x - beta residual. */
static double misfit(const struct run *r, const char *op, struct matrix m, double beta)
{
    pdgemv_(op, &r->n, &r->n, &(double){1}, WHOLE(m), WHOLE(r->x), &one, &(double){-beta},
            WHOLE(r->residual), &one);
    return one_norm(r, r->residual);
}

/* |b - A x| / (sqrt(n) eps |A| |x|) */
static double solve_ratio(const struct run *r)
{
    fill(r, &r->residual, r->n);
    return misfit(r, "N", r->a, 1) /
           (sqrt(r->n) * DBL_EPSILON * one_norm(r, r->a) * one_norm(r, r->x));
}

/* x = S z_j or, without S, z_j */
static void weigh_vector(const struct run *r, int j)
{
    if (r->routine == STEP)
        pdgemv_("N", &r->n, &r->n, &(double){1}, WHOLE(r->overlap), r->z.at, &one, &j,
                r->z.descriptor, &one, &(double){0}, WHOLE(r->x), &one);
    else
        pdcopy_(&r->n, r->z.at, &one, &j, r->z.descriptor, &one, WHOLE(r->x), &one);
}

/* The larger of |A Z - S Z L| / (n eps |A|) and |I - Z^T S Z| / (n eps), in the sampled columns.
 * With an S, the first is also divided by |Z|, and |A| grows by |L| |S|. */
static double eigen_ratio(const struct run *r)
{
    const double zero = 0, largest = fmax(-r->values[0], r->values[r->n - 1]);
    double size = one_norm(r, r->a), worst = 0;
    if (r->routine == STEP)
        size = (size + largest * one_norm(r, r->overlap)) * one_norm(r, r->z);
    for (int k = 0; k < SAMPLE; k++) {
        const int j = 1 + k * (r->n - 1) / (SAMPLE - 1);
        weigh_vector(r, j);
        pdlaset_("A", &r->n, &one, &zero, &zero, WHOLE(r->residual), 1);
        pdelset_(r->residual.at, &j, &one, r->residual.descriptor, &(double){1});
        worst = fmax(worst, misfit(r, "T", r->z, 1));
        pdcopy_(&r->n, WHOLE(r->x), &one, WHOLE(r->residual), &one);
        pdcopy_(&r->n, r->z.at, &one, &j, r->z.descriptor, &one, WHOLE(r->x), &one);
        worst = fmax(worst, misfit(r, "N", r->a, r->values[j - 1]) / size);
    }
    return worst / (r->n * DBL_EPSILON);
}

/* Z Z^T is the inverse of S, so this is |b - S Z Z^T b| / (n eps |S| |Z Z^T b|). */
static double density_ratio(const struct run *r)
{
    fill(r, &r->residual, r->n);
    pdsymv_("L", &r->n, &(double){1}, WHOLE(r->density), WHOLE(r->residual), &one, &(double){0},
            WHOLE(r->x), &one);
    return misfit(r, "N", r->overlap, 1) /
           (r->n * DBL_EPSILON * one_norm(r, r->overlap) * one_norm(r, r->x));
}

static double accuracy_ratio(const struct run *r)
{
    if (r->routine < SYEVD)
        return solve_ratio(r);
    return fmax(eigen_ratio(r), r->routine == STEP ? density_ratio(r) : 0);
}

static void fill_inputs(const struct run *r)
{
    fill(r, &r->a, 0);
    fill(r, &r->overlap, r->n + 1);
}

static void time_calls(const struct run *r)
{
    const bool speaks = r->own[0] == 0 && r->own[1] == 0;
    double first = 0, best = INFINITY, slowest = 0, worst = 0;
    fill_inputs(r);
    for (int k = 0; k <= r->repeats; k++) {
        fill(r, &r->x, r->n);
        fill(r, &r->z, 0);
        fill(r, &r->density, 0);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        require((r->routine == STEP ? take_step(r) : call(r)) == 0, "INFO is not 0");
        double seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        first = k == 0 ? seconds : first;
        best = k > 0 ? fmin(best, seconds) : best;
        slowest = k > 0 ? fmax(slowest, seconds) : slowest;
        fill_inputs(r);
        const double ratio = accuracy_ratio(r);
        require(ratio <= RATIO_LIMIT, "the result fails its accuracy check");
        worst = fmax(worst, ratio);
    }
    if (speaks)
        printf("%s n=%d block=%d grid=%dx%d: first call %.4f s, %d later calls %.4f to %.4f s, "
               "accuracy ratio %.3g\n",
               names[r->routine], r->n, r->block, r->shape[0], r->shape[1], first, r->repeats,
               fmin(best, slowest), slowest, worst);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct run r = read_arguments(argc, argv);
    Cblacs_get(0, 0, &r.context);
    Cblacs_gridinit(&r.context, "Row", r.shape[0], r.shape[1]);
    Cblacs_gridinfo(r.context, &r.shape[0], &r.shape[1], &r.own[0], &r.own[1]);
    allocate_arrays(&r);
    time_calls(&r);
    void *const arrays[] = {r.a.at,        r.z.at,   r.overlap.at, r.density.at, r.x.at,
                            r.residual.at, r.values, r.work,       r.integers};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    Cblacs_gridexit(r.context);
    MPI_Finalize();
    return 0;
}

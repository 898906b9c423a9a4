/* Times dense factorizations of a random matrix, and checks each with a solve.
 *
 * Usage: bench_dense single|double N REPEATS lu|cholesky|qr VARIANT...
 *
 *   vendor     one call of cuSOLVER (LAPACK on the host back end); needs one owner
 *   device     Hoist, with the matrix on the devices
 *   host       Hoist, from the ranks' ordinary memory and back
 *   scalapack  ScaLAPACK on the ranks' cores, in double precision, if it was found
 *   asymmetry  no factorization, but hoist_dense_asymmetry of Cholesky's matrix, on the devices
 *   definite   the same with its argument `definite`
 *
 * A variant may go on with a colon and context options, as in host:memory_limit=4G. Each runs once
 * to warm up, unless REPEATS is 0, and the median of the repeats is shown. */
#include "problems.h"
#include "require.h"
#include "scalapack.h"

#include "dense/api/handle.h"
#include "dense/layout/grid.h"

#include <math.h>
#include <string.h>

enum { HOST_BLOCK = 128, MOST_REPEATS = 32 };

struct job {
    hoist_type type;
    enum factorization kind;
    int64_t n;
    hoist_context *context;
    hoist_layout layout;
    int64_t counts[2];
    void *array, *list; /* this rank's blocks; the pivots or tau */
    hoist_dense *on_host, *factors;
};

static double entry(const struct job *job, int64_t i, int64_t j)
{
    if (job->kind == FACTOR_CHOLESKY)
        return i == j ? sqrt((double)job->n)
                      : (float)problem_rhs(larger(i, j) * job->n + smaller(i, j));
    return (float)problem_rhs(i * job->n + j);
}

static int64_t global_index(const struct job *job, int side, int64_t local)
{
    const hoist_layout *l = &job->layout;
    return (local / HOST_BLOCK * (side ? l->grid_columns : l->grid_rows) +
            (side ? l->grid_column : l->grid_row)) *
               HOST_BLOCK +
           local % HOST_BLOCK;
}

static void store(hoist_type type, void *array, int64_t at, double x)
{
    if (type == HOIST_F32)
        ((float *)array)[at] = (float)x;
    else
        ((double *)array)[at] = x;
}

static void generate(const struct job *job)
{
    for (int64_t j = 0; j < job->counts[1]; j++)
        for (int64_t i = 0, column = global_index(job, 1, j); i < job->counts[0]; i++)
            store(job->type, job->array, i + j * job->layout.leading,
                  entry(job, global_index(job, 0, i), column));
}

static void lay_out(struct job *job)
{
    int rank, size, grid[2];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    choose_grid(size, job->n, job->n, grid);
    job->layout = (hoist_layout){sizeof job->layout,
                                 HOIST_BLOCK_CYCLIC,
                                 HOIST_HOST,
                                 job->n,
                                 job->n,
                                 .grid_rows = grid[0],
                                 .grid_columns = grid[1],
                                 .grid_row = rank / grid[1],
                                 .grid_column = rank % grid[1],
                                 .row_block = HOST_BLOCK,
                                 .column_block = HOST_BLOCK};
    for (int side = 0; side < 2; side++)
        while (global_index(job, side, job->counts[side]) < job->n)
            job->counts[side]++;
    job->layout.leading = larger(job->counts[0], 1);
    job->array =
        malloc((size_t)(job->layout.leading * larger(job->counts[1], 1) * scalar_bytes(job->type)));
    job->list = calloc((size_t)job->n + HOST_BLOCK, sizeof(int64_t));
    require(job->array && job->list, "out of host memory");
}

/* |b - A x| / (sqrt(n) eps |A| |x|), with A made anew and sums in double precision. */
static double solve_ratio(const struct job *job)
{
    const int64_t n = job->n;
    double *sums = calloc(3 * (size_t)n, sizeof *sums), *r = sums, *columns = sums + n,
           norms[3] = {0, 0, 0};
    require(sums != NULL, "out of host memory");
    void *x = sums + 2 * n;
    for (int64_t i = 0; i < n; i++)
        store(job->type, x, i, (float)problem_rhs(-2 - i));
    hoist_dense *b, *a = job->factors;
    const union scalar_value one = scalar_value(job->type, NUMBER(1));
    check(hoist_dense_wrap(
        job->context, job->type,
        &(hoist_layout){sizeof(hoist_layout), HOIST_ONE_RANK, HOIST_HOST, n, 1, .leading = n}, x,
        &b));
    if (job->kind == FACTOR_QR) {
        check(hoist_qr_apply(HOIST_LEFT, HOIST_TRANSPOSE, a, job->list, b));
        check(hoist_dense_solve_triangular(HOIST_LEFT, HOIST_UPPER, HOIST_NO_TRANSPOSE,
                                           HOIST_STORED_DIAGONAL, &one, a, b));
    } else {
        check(job->kind == FACTOR_LU ? hoist_lu_solve(HOIST_NO_TRANSPOSE, a, job->list, b)
                                     : hoist_cholesky_solve(HOIST_LOWER, a, b));
    }
    hoist_dense_destroy(b);
    MPI_Bcast(x, (int)n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int64_t j = job->context->rank; j < n; j += job->context->size) {
        const double x_j = job->type == HOIST_F32 ? ((float *)x)[j] : ((double *)x)[j];
        r[j] -= (float)problem_rhs(-2 - j);
        norms[2] += fabs(x_j);
        for (int64_t i = 0; i < n; i++) {
            const double a_ij = entry(job, i, j);
            r[i] += a_ij * x_j;
            columns[j] += fabs(a_ij);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2 * (int)n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &norms[2], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t i = 0; i < n; i++) {
        norms[0] += fabs(r[i]);
        norms[1] = fmax(norms[1], columns[i]);
    }
    free(sums);
    return norms[0] / (sqrt((double)n) * scalar_epsilon(job->type) * norms[1] * norms[2]);
}

static double time_hoist(const struct job *job)
{
    int64_t info = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (job->kind == FACTOR_LU)
        check(hoist_lu(job->factors, job->list, &info));
    else
        check(job->kind == FACTOR_QR ? hoist_qr(job->factors, job->list)
                                     : hoist_cholesky(HOIST_LOWER, job->factors, &info));
    require(info == 0, "the factorization failed");
    return MPI_Wtime() - start;
}

static double time_vendor(const struct job *job)
{
    hoist_context *context = job->context;
    require(context->binding.teams == 1, "the vendor's routine needs one owner");
    const struct call call = call_enter(context, __func__);
    double seconds = 0;
    if (context->owners) {
        struct gpu_queue *queue = context->owners->queue;
        const struct gpu_blas *blas = queue->backend->blas;
        struct scope scope = context_scope(context);
        struct factor_space space = {.workspace_bytes = blas->factor_bytes(
                                         queue, job->type, job->kind,
                                         (struct block){NULL, job->n, job->n, .leading = job->n})};
        space.list = scope_zeros(&scope, job->n, sizeof(int64_t));
        space.info = scope_device(&scope, 1, sizeof(int64_t));
        space.workspace = scope_device(&scope, space.workspace_bytes, 1);
        gpu_synchronize(queue);
        require(!faulted(&context->fault), context->fault.message);
        seconds = -MPI_Wtime();
        blas->factor(queue, job->type, job->kind, tiles_local(&job->factors->tiles), space);
        gpu_synchronize(queue);
        seconds += MPI_Wtime();
        gpu_download(queue, job->list, space.list, job->n * (int64_t)sizeof(int64_t));
        scope_close(&scope);
    }
    context_broadcast(context, job->list, (size_t)job->n * sizeof(int64_t));
    context_broadcast(context, &seconds, sizeof seconds);
    check(call_leave(call));
    return seconds;
}

/* ScaLAPACK leaves each pivot with its row's holders, and each tau with its column's. */
static double time_scalapack(const struct job *job)
{
#ifdef HAVE_SCALAPACK
    require(job->type == HOIST_F64, "ScaLAPACK is timed in double precision only");
    const int n = (int)job->n, one = 1, length = HOST_BLOCK * (2 * n + 3 * HOST_BLOCK);
    int grid, info;
    Cblacs_get(-1, 0, &grid);
    Cblacs_gridinit(&grid, "Row", job->layout.grid_rows, job->layout.grid_columns);
    const struct descriptor d = describe_layout(&job->layout, grid);
    double *work = calloc((size_t)length + (size_t)n + HOST_BLOCK, sizeof *work),
           *own = work + length;
    require(work != NULL, "out of host memory");
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (job->kind == FACTOR_LU)
        pdgetrf_(&n, &n, job->array, &one, &one, d.words, (int *)own, &info);
    else if (job->kind == FACTOR_QR)
        pdgeqrf_(&n, &n, job->array, &one, &one, d.words, own, work, &length, &info);
    else
        pdpotrf_("L", &n, job->array, &one, &one, d.words, &info, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = MPI_Wtime() - start;
    memset(job->list, 0, (size_t)n * sizeof(int64_t));
    for (int64_t i = 0; job->kind == FACTOR_LU && i < job->counts[0]; i++)
        ((int64_t *)job->list)[global_index(job, 0, i)] = ((int *)own)[i];
    for (int64_t j = 0; job->kind == FACTOR_QR && j < job->counts[1]; j++)
        ((double *)job->list)[global_index(job, 1, j)] = own[j];
    MPI_Allreduce(MPI_IN_PLACE, job->list, n, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    free(work);
    Cblacs_gridexit(grid);
    return seconds;
#else
    require(job == NULL, "this build found no ScaLAPACK");
    return 0;
#endif
}

static double time_asymmetry_with(const struct job *job, int definite)
{
    double value;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    check(hoist_dense_asymmetry(job->factors, definite, scalar_epsilon(job->type), &value, NULL,
                                NULL));
    require(value == 0, "the matrix is not found symmetric; only that of cholesky is");
    return MPI_Wtime() - start;
}

static double time_asymmetry(const struct job *job)
{
    return time_asymmetry_with(job, 0);
}

static double time_definite(const struct job *job)
{
    return time_asymmetry_with(job, 1);
}

static bool prints(const struct job *job)
{
    return job->context->rank == job->context->binding.owner && job->context->binding.team == 0;
}

static void report_factors(const struct job *job, const char *variant, double seconds)
{
    hoist_counters counters = {.size = sizeof counters};
    check(hoist_context_get_counters(job->context, &counters));
    const double ratio = solve_ratio(job), n = (double)job->n;
    const double flops =
        n * n * n / 3 * (job->kind == FACTOR_LU ? 2 : (job->kind == FACTOR_QR ? 4 : 1));
    if (prints(job))
        printf("%-24s %8.4f s %6.1f TFLOP/s  ratio %7.3f  %6.2f GiB on each of %d, %s\n", variant,
               seconds, flops / seconds / 1e12, ratio,
               ldexp((double)counters.device_bytes_peak, -30), job->context->binding.teams,
               job->context->binding.device_name);
    fflush(stdout);
    require(ratio <= 30, "the residual ratio is above 30, so the time does not count");
}

static void report_pass(const struct job *job, const char *variant, double seconds)
{
    const double bytes = (double)(job->n * job->n * scalar_bytes(job->type));
    if (prints(job))
        printf("%-24s %8.5f s %6.0f GB/s\n", variant, seconds, bytes / seconds / 1e9);
}

static const struct variant {
    const char *name;
    double (*time)(const struct job *job);
    void (*report)(const struct job *job, const char *variant, double seconds);
    bool on_device;
} variants[] = {{"vendor", time_vendor, report_factors, true},
                {"device", time_hoist, report_factors, true},
                {"host", time_hoist, report_factors, false},
                {"scalapack", time_scalapack, report_factors, false},
                {"asymmetry", time_asymmetry, report_pass, true},
                {"definite", time_definite, report_pass, true}};

static const struct variant *variant_named(const char *name, size_t length)
{
    for (size_t v = 0; v < sizeof variants / sizeof *variants; v++)
        if (strlen(variants[v].name) == length && strncmp(name, variants[v].name, length) == 0)
            return &variants[v];
    return NULL;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void run_variant(struct job *job, const char *variant, int repeats, bool *pristine)
{
    const size_t length = strcspn(variant, ":");
    const struct variant *v = variant_named(variant, length);
    require(v != NULL, "the variants are vendor, device, host, scalapack, asymmetry and definite");
    check(hoist_context_create(MPI_COMM_WORLD, variant + length + (variant[length] != '\0'),
                               &job->context));
    check(hoist_dense_wrap(job->context, job->type, &job->layout, job->array, &job->on_host));
    job->factors = job->on_host;
    if (v->on_device)
        check(hoist_dense_create(
            job->context, job->type,
            &(hoist_dense_shape){sizeof(hoist_dense_shape), job->n, .columns = job->n},
            &job->factors));
    double seconds[MOST_REPEATS + 1];
    for (int run = 0; run <= repeats; run++) {
        if (!*pristine)
            generate(job);
        *pristine = v->on_device;
        if (v->on_device)
            check(hoist_dense_copy(HOIST_NO_TRANSPOSE, job->on_host, job->factors));
        seconds[run] = v->time(job);
    }
    qsort(seconds + 1, (size_t)repeats, sizeof *seconds, ascending);
    v->report(job, variant, seconds[(repeats + 1) / 2]);
    if (v->on_device)
        hoist_dense_destroy(job->factors);
    hoist_dense_destroy(job->on_host);
    hoist_context_destroy(job->context);
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = {
        [FACTOR_LU] = "lu", [FACTOR_CHOLESKY] = "cholesky", [FACTOR_QR] = "qr"};
    MPI_Init(&argc, &argv);
    require(argc > 5, "usage: bench_dense single|double N REPEATS lu|cholesky|qr VARIANT...");
    struct job job = {strcmp(argv[1], "single") == 0 ? HOIST_F32 : HOIST_F64,
                      .n = strtol(argv[2], NULL, 10)};
    const long repeats = strtol(argv[3], NULL, 10);
    while (job.kind < FACTOR_QR && strcmp(argv[4], kinds[job.kind]) != 0)
        job.kind++;
    require(strcmp(argv[4], kinds[job.kind]) == 0, "the factorizations are lu, cholesky and qr");
    require(job.n > 0 && job.n < 1 << 22 && repeats >= 0 && repeats <= MOST_REPEATS,
            "N must be from 1 to 4194303, and REPEATS from 0 to 32");
    lay_out(&job);
    bool pristine = false;
    for (int i = 5; i < argc; i++)
        run_variant(&job, argv[i], (int)repeats, &pristine);
    free(job.array);
    free(job.list);
    MPI_Finalize();
    return 0;
}

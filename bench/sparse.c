/* Times set-up plus solve on the benchmark problems, with the data already on the device.
 *
 * Usage: bench_sparse N REPEATS PROBLEM...
 * Each repeat starts from the CSR arrays and ends with x, and the residual is checked on the host.
 * Every problem gets a new context; its first run, which grows the pool, is shown apart. */
#include "require.h"
#include "systems.h"

#include "dist/context/context.h"

#include <math.h>

enum { MOST_REPEATS = 32 };

struct system {
    const struct system_kind *kind;
    struct problem problem;
    int64_t order, first;
    hoist_csr csr;
    void *b, *x;
    const void *motions[RIGID_MOTIONS]; /* of a system with blocks */
    /* The arrays stand for a caller's, so they are kept out of the context's pool. */
    struct fault fault;
    struct gpu gpu;
    struct scope device;
};

struct timing {
    double matrix, setup, solve, total;
};

static void build_system(struct system *s, hoist_context *context)
{
    const int64_t n = s->problem.n, cells = n * n * n, block = s->kind->block,
                  longest = s->kind->longest;
    s->order = block * cells;
    s->first = block * (cells * context->rank / context->size);
    const int64_t rows = block * (cells * (context->rank + 1) / context->size) - s->first;
    require(s->order < INT32_MAX && rows * longest < INT32_MAX,
            "N is too large for 32-bit indices");
    struct scope scratch = {.fault = &s->fault};
    int32_t *starts = scope_host(&scratch, rows + 1, sizeof *starts);
    int32_t *columns = scope_host(&scratch, rows * longest, sizeof *columns);
    double *values = scope_host(&scratch, rows * longest, sizeof *values);
    double *b = scope_host(&scratch, rows, sizeof *b);
    require(b != NULL, s->fault.message);
    for (int64_t i = 0; i < rows; i++) {
        int64_t wide[LONGEST_ROW];
        const int length = s->kind->row(&s->problem, s->first + i, wide, values + starts[i]);
        for (int k = 0; k < length; k++)
            columns[starts[i] + k] = (int32_t)wide[k];
        starts[i + 1] = starts[i] + length;
        b[i] = problem_rhs(s->first + i);
    }
    s->csr = (hoist_csr){.size = sizeof s->csr,
                         .memory = HOIST_DEVICE,
                         .index_bytes = 4,
                         .rows = rows,
                         .entries = starts[rows]};
    s->csr.row_starts = scope_upload(&s->device, starts, rows + 1, sizeof *starts);
    s->csr.columns = scope_upload(&s->device, columns, starts[rows], sizeof *columns);
    s->csr.values = scope_upload(&s->device, values, starts[rows], sizeof *values);
    s->b = scope_upload(&s->device, b, rows, sizeof *b);
    s->x = scope_device(&s->device, rows, sizeof *b);
    for (int motion = 0; block > 1 && motion < RIGID_MOTIONS; motion++) {
        for (int64_t i = 0; i < rows; i++)
            b[i] = rigid_motion(&s->problem, motion, s->first + i);
        s->motions[motion] = scope_upload(&s->device, b, rows, sizeof *b);
    }
    require(!faulted(&s->fault), s->fault.message);
    scope_close(&scratch);
}

static double relative_residual(struct system *s)
{
    struct scope scratch = {.fault = &s->fault};
    double *x = scope_host(&scratch, s->order, sizeof *x), squares[2] = {0, 0};
    require(x != NULL, s->fault.message);
    gpu_download(&s->gpu.queue, x + s->first, s->x, s->csr.rows * (int64_t)sizeof *x);
    MPI_Allreduce(MPI_IN_PLACE, x, (int)s->order, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t row = s->first; row < s->first + s->csr.rows; row++) {
        int64_t columns[LONGEST_ROW];
        double values[LONGEST_ROW], r = problem_rhs(row);
        squares[1] += r * r;
        for (int k = s->kind->row(&s->problem, row, columns, values); k-- > 0;)
            r -= values[k] * x[columns[k]];
        squares[0] += r * r;
    }
    scope_close(&scratch);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(squares[0] / squares[1]);
}

static struct timing run_once(struct system *s, hoist_context *context, hoist_result *result,
                              hoist_preconditioner_info *info)
{
    hoist_matrix *matrix;
    hoist_preconditioner *preconditioner;
    hoist_solver *solver;
    gpu_fill(&s->gpu.queue, s->x, 0xff, s->csr.rows * (int64_t)sizeof(double));
    gpu_synchronize(&s->gpu.queue);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    check(hoist_matrix_create(context, HOIST_F64, &s->csr, &matrix));
    if (s->kind->block > 1) {
        check(hoist_matrix_set_block_size(matrix, s->kind->block));
        check(hoist_matrix_set_space(matrix, HOIST_NEAR_NULL_SPACE, 0, RIGID_MOTIONS, HOIST_DEVICE,
                                     s->motions));
    }
    const double imported = MPI_Wtime();
    check(hoist_preconditioner_create(matrix, NULL, &preconditioner));
    check(hoist_solver_create(matrix, "rtol=1e-8", &solver));
    check(hoist_solver_set_preconditioner(solver, preconditioner));
    const double built = MPI_Wtime();
    check(hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_DEVICE, s->b, s->x, result));
    const double end = MPI_Wtime();
    check(hoist_preconditioner_get_info(preconditioner, info));
    hoist_solver_destroy(solver);
    hoist_preconditioner_destroy(preconditioner);
    hoist_matrix_destroy(matrix);
    return (struct timing){imported - start, built - imported, end - built, end - start};
}

static int by_total(const void *a, const void *b)
{
    const double x = ((const struct timing *)a)->total, y = ((const struct timing *)b)->total;
    return (x > y) - (x < y);
}

static void measure(struct system *s, hoist_context *context, int repeats)
{
    hoist_result result = {.size = sizeof result};
    hoist_preconditioner_info info = {.size = sizeof info};
    hoist_counters counters = {.size = sizeof counters};
    struct timing runs[MOST_REPEATS + 1];
    for (int i = 0; i <= repeats; i++)
        runs[i] = run_once(s, context, &result, &info);
    qsort(runs + 1, (size_t)repeats, sizeof *runs, by_total);
    const struct timing median = runs[(repeats + 1) / 2];
    const double residual = relative_residual(s);
    check(hoist_context_get_counters(context, &counters));
    MPI_Allreduce(MPI_IN_PLACE, &counters.device_bytes_peak, 1, MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
    double entries = 0;
    for (int level = 0; level < info.levels; level++)
        entries += (double)info.entries[level];
    if (context->rank == 0)
        printf("%-8s %4lld %6s %4lld %6d %6.2f %9.1e %8.4f %8.4f %8.4f %8.4f %8.4f %6.0f\n",
               s->kind->name, (long long)s->problem.n, result.krylov, (long long)result.iterations,
               info.levels, entries / (double)info.entries[0], residual, median.matrix,
               median.setup, median.solve, median.total, runs[0].total,
               (double)counters.device_bytes_peak / (double)s->order);
    fflush(stdout);
    require(residual <= 1e-8, "the residual is above 1e-8, so the time does not count");
}

static void run_problem(const struct system_kind *kind, int64_t n, int repeats, bool first)
{
    hoist_context *context;
    check(hoist_context_create(MPI_COMM_WORLD, NULL, &context));
    const hoist_binding *binding = &context->binding;
    if (first && context->rank == 0)
        printf(
            "%s, %d ranks, %d owners, transport %s; seconds, median of %d\n"
            "problem     n krylov  its levels  cmplx  residual   matrix   set-up    solve    total"
            "    first  B/row\n",
            binding->device_name, context->size, binding->teams, binding->transport, repeats);
    struct system s = {.kind = kind, .problem = {.kind = kind->base, .n = n}};
    struct gpu_queue pattern = context->team.array_queue;
    pattern.device = binding->device;
    pattern.fault = &s.fault;
    const struct gpu_selection selection = gpu_select(&pattern);
    gpu_start(&s.gpu, &pattern, 0);
    s.device = scope_open(&s.gpu);
    build_system(&s, context);
    measure(&s, context, repeats);
    scope_close(&s.device);
    gpu_stop(&s.gpu);
    gpu_restore(selection);
    hoist_context_destroy(context);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc > 3, "usage: bench_sparse N REPEATS PROBLEM...");
    const long n = strtol(argv[1], NULL, 10), repeats = strtol(argv[2], NULL, 10);
    require(n > 0 && n < 2048 && repeats >= 0 && repeats <= MOST_REPEATS,
            "N must be from 1 to 2047, and REPEATS from 0 to 32");
    for (int i = 3; i < argc; i++) {
        const struct system_kind *kind = system_named(argv[i]);
        require(kind != NULL,
                "the problems are poisson, bubbles, aniso, convect, shuffled, box and elastic");
        run_problem(kind, n, (int)repeats, i == 3);
    }
    MPI_Finalize();
    return 0;
}

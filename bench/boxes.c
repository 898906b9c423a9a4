/* Rows are numbered box by box, and both boxes and cells with x fastest. */
#include "boxes.h"

#include "problems.h"
#include "require.h"

/* The row of the cell next to `row`, or -1 beyond a wall. */
static int64_t neighbour(struct boxes boxes, int64_t row, int axis, int step)
{
    const int64_t side = boxes.side;
    int64_t cell_stride = 1, box_stride = side * side * side;
    for (int i = 0; i < axis; i++) {
        cell_stride *= side;
        box_stride *= boxes.grid[i];
    }
    const int64_t cell = row / cell_stride % side + step,
                  box = row / box_stride % boxes.grid[axis] + step;
    if (cell >= 0 && cell < side)
        return row + step * cell_stride;
    if (box >= 0 && box < boxes.grid[axis])
        return row + step * (box_stride - (side - 1) * cell_stride);
    return -1;
}

static hoist_matrix *create_matrix(hoist_context *context, struct boxes boxes, int64_t first,
                                   int64_t rows)
{
    int64_t *starts = calloc((size_t)rows + 1, sizeof *starts), entries = 0;
    int64_t *columns = calloc((size_t)rows * STENCIL, sizeof *columns);
    double *values = calloc((size_t)rows * STENCIL, sizeof *values);
    require(starts && columns && values, "no memory for the matrix");
    for (int64_t i = 0; i < rows; i++) {
        columns[entries] = first + i;
        values[entries++] = 6;
        for (int face = 0; face < 6; face++) {
            columns[entries] = neighbour(boxes, first + i, face / 2, face % 2 ? 1 : -1);
            if (columns[entries] >= 0)
                values[entries++] = -1;
        }
        starts[i + 1] = entries;
    }
    const hoist_csr csr = {.size = sizeof csr,
                           .memory = HOIST_HOST,
                           .index_bytes = sizeof *starts,
                           .rows = rows,
                           .entries = entries,
                           .row_starts = starts,
                           .columns = columns,
                           .values = values};
    hoist_matrix *matrix;
    check(hoist_matrix_create(context, HOIST_F64, &csr, &matrix));
    free(starts);
    free(columns);
    free(values);
    return matrix;
}

static int64_t solve(hoist_solver *solver, int64_t first, int64_t rows)
{
    hoist_result result = {.size = sizeof result};
    double *b = calloc(2 * (size_t)rows, sizeof *b);
    require(b != NULL, "no memory for the vectors");
    for (int64_t i = 0; i < rows; i++)
        b[i] = problem_rhs(first + i);
    check(hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, b, b + rows, &result));
    require(result.reason == HOIST_CONVERGED_RTOL, "the solve did not converge");
    free(b);
    return result.iterations;
}

struct multigrid_cost count_multigrid(MPI_Comm comm, struct boxes boxes, const char *options)
{
    struct multigrid_cost cost = {.info.size = sizeof cost.info};
    hoist_counters counters = {.size = sizeof counters};
    hoist_context *context;
    hoist_preconditioner *preconditioner;
    hoist_solver *solver;
    int rank;
    MPI_Comm_rank(comm, &rank);
    const int64_t rows = boxes.side * boxes.side * boxes.side;

    traffic_reset();
    check(hoist_context_create(comm, COUNTING_OPTIONS, &context));
    cost.context = traffic_most(comm);
    hoist_matrix *matrix = create_matrix(context, boxes, rank * rows, rows);
    cost.import = traffic_most(comm);
    check(hoist_preconditioner_create(matrix, options, &preconditioner));
    check(hoist_solver_create(matrix, "krylov=cg rtol=1e-8", &solver));
    check(hoist_solver_set_preconditioner(solver, preconditioner));
    cost.setup = traffic_most(comm);
    cost.iterations = solve(solver, rank * rows, rows);
    cost.solve = traffic_most(comm);

    check(hoist_preconditioner_get_info(preconditioner, &cost.info));
    check(hoist_context_get_counters(context, &counters));
    MPI_Allreduce(&counters.device_bytes_used, &cost.device_bytes, 1, MPI_INT64_T, MPI_MAX, comm);
    hoist_solver_destroy(solver);
    hoist_preconditioner_destroy(preconditioner);
    hoist_matrix_destroy(matrix);
    hoist_context_destroy(context);
    return cost;
}

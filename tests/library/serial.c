/* Usage: test_serial [TEST...] [--list]
 * A serial context, in a program that never starts MPI. Any MPI call would end the program. */
#include "support.h"

#include <hoist/hoist.h>

enum { N = 300 };

static hoist_context *open_serial(void)
{
    hoist_context *context;
    OK(hoist_context_create_serial(NULL, &context));
    return context;
}

/* tridiag(-1, 2, -1), for which b = (1, 0, ..., 0, 1) gives x = 1. */
static hoist_matrix *second_difference(hoist_context *context)
{
    int32_t starts[N + 1] = {0}, columns[3 * N], count = 0;
    double values[3 * N];
    for (int i = 0; i < N; starts[++i] = count)
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < N; j++) {
            columns[count] = j;
            values[count++] = i == j ? 2 : -1;
        }
    const hoist_csr csr = {.size = sizeof csr,
                           .index_bytes = 4,
                           .rows = N,
                           .entries = count,
                           .row_starts = starts,
                           .columns = columns,
                           .values = values};
    hoist_matrix *matrix;
    OK(hoist_matrix_create(context, HOIST_F64, &csr, &matrix));
    return matrix;
}

static void solves_in_the_background(void)
{
    hoist_context *context = open_serial();
    hoist_matrix *matrix = second_difference(context);
    hoist_result result = {.size = sizeof result};
    const double b[N] = {[0] = 1, [N - 1] = 1};
    double x[N] = {0};
    hoist_solver *solver;
    hoist_task *task;
    OK(hoist_solver_create(matrix, "rtol=1e-12", &solver));
    OK(hoist_solve_begin(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, b, x, &result, &task));
    OK(hoist_task_end(task));
    for (int i = 0; i < N; i++)
        AT_MOST(fabs(x[i] - 1), 1e-7);
    OK(hoist_solver_destroy(solver));
    OK(hoist_matrix_destroy(matrix));
    OK(hoist_context_destroy(context));
}

static void finds_eigenvalues(void)
{
    hoist_context *context = open_serial();
    double entries[] = {2, -1, -1, 2}, values[2], norm;
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST, 2, 2, .leading = 2};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_dense *a;
    OK(hoist_dense_wrap(context, HOIST_F64, &layout, entries, &a));
    OK(hoist_dense_norm(HOIST_NORM_ONE, a, &norm));
    OK(hoist_eigh(a, NULL, NULL, values, NULL, &result));
    CHECK(norm == 3);
    AT_MOST(fabs(values[0] - 1) + fabs(values[1] - 3), 1e-14);
    OK(hoist_dense_destroy(a));
    OK(hoist_context_destroy(context));
}

static void refuses_clearly(void)
{
    hoist_context *context = open_serial();
    hoist_halo *halo;
    FAILS(hoist_halo_create(context, NULL, NULL, &halo), HOIST_ERROR_UNSUPPORTED, "needs MPI");
    OK(hoist_context_destroy(context));
    FAILS(hoist_context_create_serial("devices=99", &context), HOIST_ERROR_OPTION, "99");
    CHECK(!context && !halo);
    FAILS(hoist_context_create_serial(NULL, NULL), HOIST_ERROR_ARGUMENT, "context is NULL");
}

int main(int argc, char **argv)
{
    static const struct plain_test tests[] = {
        TEST(solves_in_the_background), TEST(finds_eigenvalues), TEST(refuses_clearly), {0}};
    run_plain_tests((const struct suite[]){{"serial", tests}, {0}},
                    read_selection(argc - 1, argv + 1));
    return 0;
}

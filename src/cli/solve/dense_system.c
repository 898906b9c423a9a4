/* Checks that a dense system fits in memory, allocates it and reads it. */
#include "solve/dense_system.h"

#include <stdlib.h>

/* B, X, the work array and, while they are checked, the residual and its product with A^H. */
enum { COLUMN_COPIES = 5 };

static bool check_memory(const struct system_files *files, int copies_of_a, struct failure *failure)
{
    const double rows = (double)files->a.header.rows, columns = (double)files->a.header.columns;
    const double each = (double)files->parts * sizeof(double);
    return system_files_check_memory(files, copies_of_a * rows * columns * each,
                                     COLUMN_COPIES * (rows > columns ? rows : columns) * each,
                                     failure);
}

bool dense_system_factors_on_host(struct dense_system *system, const struct problem *problem,
                                  struct failure *failure)
{
    const struct matrix_header *const a = &problem->files.a.header;
    slab_matrix_free(&system->factors);
    return check_memory(&problem->files, 2, failure) &&
           slab_matrix_create(&system->factors, problem_slab_config(problem), a->rows, a->columns,
                              failure);
}

hoist_status dense_system_factors_on_devices(struct dense_system *system,
                                             const struct problem *problem)
{
    const struct matrix_header *const a = &problem->files.a.header;
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = a->rows, .columns = a->columns};
    return hoist_dense_create(problem->context, slab_config_type(problem_slab_config(problem)),
                              &shape, &system->factors.matrix);
}

/* Allocates the factors on the devices as a trial, and frees them again, since the copies before
 * the factorization need device memory too. */
static bool check_factors_fit(struct dense_system *system, const struct problem *problem,
                              struct failure *failure)
{
    hoist_binding binding = {.size = sizeof binding};
    if (!succeeded(hoist_context_get_binding(problem->context, &binding), NULL, failure))
        return false;
    if (!check_memory(&problem->files, devices_use_host_memory(&binding) ? 2 : 1, failure))
        return false;
    const hoist_status status = dense_system_factors_on_devices(system, problem);
    slab_matrix_free(&system->factors);
    return status == HOIST_ERROR_MEMORY ? check_memory(&problem->files, 2, failure)
                                        : succeeded(status, problem->files.a.path, failure);
}

static bool allocate(struct dense_system *system, const struct problem *problem,
                     struct failure *failure)
{
    const int64_t m = problem->files.a.header.rows, n = problem->files.a.header.columns;
    const int64_t columns = problem->files.columns;
    if (!check_factors_fit(system, problem, failure))
        return false;
    system->pivots = calloc((size_t)(m < n ? m : n) + 1, sizeof *system->pivots);
    return matrix_input_allocated(&problem->files.a, system->pivots != NULL, failure) &&
           slab_matrix_create(&system->a, problem_slab_config(problem), m, n, failure) &&
           slab_matrix_create(&system->b, problem_slab_config(problem), m, columns, failure) &&
           slab_matrix_create(&system->x, problem_slab_config(problem), n, columns, failure) &&
           slab_matrix_create(&system->work, problem_slab_config(problem), m > n ? m : n, columns,
                              failure);
}

static void add_columns(const struct dense_rows *a, double *sum)
{
    for (int64_t column = 0; column < a->columns; column++) {
        const double *const values = dense_rows_column(a, column);
        for (int64_t i = 0; i < a->split.count * a->parts; i++)
            sum[i] += values[i];
    }
}

bool dense_system_read(struct dense_system *system, struct problem *problem,
                       struct failure *failure)
{
    struct system_files *const files = &problem->files;
    *system = (struct dense_system){0};
    if (!allocate(system, problem, failure) ||
        !dense_rows_read(&system->a.rows, &files->a, failure))
        return false;
    if (files->b.path)
        return dense_rows_read(&system->b.rows, &files->b, failure);
    add_columns(&system->a.rows, system->b.rows.values);
    return true;
}

void dense_system_free(struct dense_system *system)
{
    slab_matrix_free(&system->a);
    slab_matrix_free(&system->b);
    slab_matrix_free(&system->x);
    slab_matrix_free(&system->work);
    slab_matrix_free(&system->factors);
    free(system->pivots);
}

#include "dense_system.h"

#include <stdlib.h>

/* B, X, the work array and, while they are checked, the residual and its product with A^H. */
enum { COLUMN_COPIES = 5 };

static bool check_room(const struct system_files *files, int copies_of_a, struct failure *failure)
{
    const double rows = (double)files->a.header.rows, columns = (double)files->a.header.columns;
    const double each = (double)files->parts * sizeof(double);
    return system_files_check_room(files, copies_of_a * rows * columns * each,
                                   COLUMN_COPIES * (rows > columns ? rows : columns) * each,
                                   failure);
}

bool dense_system_leave_devices(struct dense_system *system, const struct problem *problem,
                                struct failure *failure)
{
    const struct matrix_header *const a = &problem->files.a.header;
    slabs_free(&system->factors);
    return check_room(&problem->files, 2, failure) &&
           slabs_create(&system->factors, problem_family(problem), a->rows, a->columns, failure);
}

hoist_status dense_system_enter_devices(struct dense_system *system, const struct problem *problem)
{
    const struct matrix_header *const a = &problem->files.a.header;
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = a->rows, .columns = a->columns};
    return hoist_dense_create(problem->context, family_type(problem_family(problem)), &shape,
                              &system->factors.matrix);
}

/* Tries the devices, and leaves them free for the copies that come before the factorization. */
static bool check_factors_fit(struct dense_system *system, const struct problem *problem,
                              struct failure *failure)
{
    hoist_binding binding = {.size = sizeof binding};
    if (!succeeded(hoist_context_get_binding(problem->context, &binding), NULL, failure))
        return false;
    if (!check_room(&problem->files, devices_use_host_memory(&binding) ? 2 : 1, failure))
        return false;
    const hoist_status status = dense_system_enter_devices(system, problem);
    slabs_free(&system->factors);
    return status == HOIST_ERROR_MEMORY ? check_room(&problem->files, 2, failure)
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
           slabs_create(&system->a, problem_family(problem), m, n, failure) &&
           slabs_create(&system->b, problem_family(problem), m, columns, failure) &&
           slabs_create(&system->x, problem_family(problem), n, columns, failure) &&
           slabs_create(&system->work, problem_family(problem), m > n ? m : n, columns, failure);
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
    slabs_free(&system->a);
    slabs_free(&system->b);
    slabs_free(&system->x);
    slabs_free(&system->work);
    slabs_free(&system->factors);
    free(system->pivots);
}

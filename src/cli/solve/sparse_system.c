/* Checks that a sparse system fits in memory, reads it, and makes A a hoist_matrix. */
#include "solve/sparse_system.h"

#include "common/status.h"
#include "solve/hermitian_part.h"

#include <math.h>

/* Besides the scratch, about the fewest vectors that the library needs for a solve. */
enum { WORK_VECTORS = 3, SOLVER_VECTORS = 8 };

static bool check_memory(const struct problem *problem, struct failure *failure)
{
    const struct system_files *const files = &problem->files;
    const int copies_of_b = problem->method == METHOD_ITERATIVE ? 1 : 2;
    const struct matrix_header *const a = &files->a.header;
    const double reals = (double)a->rows * sizeof(double);
    const double vectors = (WORK_VECTORS + SOLVER_VECTORS) * reals * matrix_parts(a);
    return system_files_check_memory(files, sparse_rows_bytes(a) + vectors,
                                     copies_of_b * reals * files->parts, failure);
}

static bool find_row_scales(const struct sparse_rows *a, struct dense_rows *scales)
{
    if (!dense_rows_create(scales, a->split, 1, 1))
        return false;
    for (int64_t row = 0; row < a->split.count; row++) {
        double scale = 0;
        for (int64_t k = (a->row_starts[row] - 1) * a->parts;
             k < (a->row_starts[row + 1] - 1) * a->parts; k++)
            scale = fmax(scale, fabs(a->values[k]));
        scales->values[row] = scale > 0 ? scale : 1;
    }
    return true;
}

static bool read_a(struct sparse_system *system, struct problem *problem, struct failure *failure)
{
    struct matrix_input *const input = &problem->files.a;
    struct sparse_rows rows;
    bool ok = sparse_rows_read(&rows, input, failure) &&
              (problem->method != METHOD_CHOLESKY ||
               take_hermitian_part(input, &rows, &for_cholesky, failure)) &&
              matrix_input_allocated(input, find_row_scales(&rows, &system->row_scales), failure);
    if (ok) {
        const hoist_csr csr = {.size = sizeof csr,
                               .memory = HOIST_HOST,
                               .index_bytes = sizeof *rows.columns,
                               .index_base = 1,
                               .rows = rows.split.count,
                               .entries = rows.entries,
                               .row_starts = rows.row_starts,
                               .columns = rows.columns,
                               .values = rows.values};
        const hoist_type type = rows.parts == 1 ? HOIST_F64 : HOIST_C64;
        ok = succeeded(hoist_matrix_create(problem->context, type, &csr, &system->a), system->path,
                       failure);
    }
    sparse_rows_free(&rows);
    return ok;
}

static bool multiply_ones(const struct sparse_system *system, struct failure *failure)
{
    double *const ones = system->work.values;
    for (int64_t row = 0; row < system->work.split.count; row++)
        ones[row * system->a_parts] = 1;
    return succeeded(
        hoist_matrix_multiply(system->a, HOIST_NO_TRANSPOSE, HOIST_HOST, ones, system->b.values),
        system->path, failure);
}

bool sparse_system_read(struct sparse_system *system, struct problem *problem,
                        struct failure *failure)
{
    struct system_files *const files = &problem->files;
    *system = (struct sparse_system){
        .comm = files->a.comm, .path = files->a.path, .a_parts = matrix_parts(&files->a.header)};
    if (!check_memory(problem, failure) || !read_a(system, problem, failure))
        return false;
    const struct matrix_input *const input = files->b.path ? &files->b : &files->a;
    const struct row_split split = matrix_input_rows(input);
    const bool allocated = dense_rows_create(&system->work, split, WORK_VECTORS, system->a_parts) &&
                           dense_rows_create(&system->b, split, files->columns, files->parts);
    if (!matrix_input_allocated(input, allocated, failure))
        return false;
    return files->b.path ? dense_rows_read(&system->b, &files->b, failure)
                         : multiply_ones(system, failure);
}

void sparse_system_get(const struct sparse_system *system, int64_t column, int part, double *b)
{
    const double *const values = dense_rows_column(&system->b, column) + part;
    const int stride = sparse_system_parts(system);
    for (int64_t i = 0; i < system->b.split.count * system->a_parts; i++)
        b[i] = values[i * stride];
}

bool sparse_system_put(const struct sparse_system *system, int64_t column, int part,
                       const double *x, struct residual_sums *sums, struct failure *failure)
{
    double *const values = dense_rows_column(&system->b, column) + part;
    double *const product = dense_rows_column(&system->work, WORK_VECTORS - 1);
    const int stride = sparse_system_parts(system);
    if (!succeeded(hoist_matrix_multiply(system->a, HOIST_NO_TRANSPOSE, HOIST_HOST, x, product),
                   system->path, failure))
        return false;
    for (int64_t i = 0; i < system->b.split.count * system->a_parts; i++) {
        const long double b = values[i * stride], residual = b - product[i];
        const long double scale = system->row_scales.values[i / system->a_parts];
        sums->residual += residual * residual;
        sums->rhs += b * b;
        sums->scaled_residual += (residual / scale) * (residual / scale);
        sums->scaled_rhs += (b / scale) * (b / scale);
        values[i * stride] = x[i];
    }
    return true;
}

static double norm_ratio(const long double squares[2])
{
    return squares[0] == 0 ? 0 : (double)sqrtl(squares[0] / squares[1]);
}

struct residual sparse_system_residual(const struct sparse_system *system,
                                       struct residual_sums sums)
{
    long double squares[4] = {sums.residual, sums.rhs, sums.scaled_residual, sums.scaled_rhs};
    MPI_Allreduce(MPI_IN_PLACE, squares, 4, MPI_LONG_DOUBLE, MPI_SUM, system->comm);
    return (struct residual){norm_ratio(squares), norm_ratio(squares + 2)};
}

void sparse_system_free(struct sparse_system *system)
{
    hoist_matrix_destroy(system->a);
    dense_rows_free(&system->b);
    dense_rows_free(&system->row_scales);
    dense_rows_free(&system->work);
}

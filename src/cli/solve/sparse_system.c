/* Checks that a sparse system fits in memory, reads it, and makes A a hoist_matrix. */
#include "solve/sparse_system.h"

#include "common/status.h"
#include "files/sparse_rows.h"

/* Besides the scratch, about the fewest vectors that the library needs for a solve. */
enum { WORK_VECTORS = 3, SOLVER_VECTORS = 8 };

static bool check_memory(const struct system_files *files, struct failure *failure)
{
    const struct matrix_header *const a = &files->a.header;
    const double reals = (double)a->rows * sizeof(double);
    const double vectors = (WORK_VECTORS + SOLVER_VECTORS) * reals * matrix_parts(a);
    return system_files_check_memory(files, sparse_rows_bytes(a) + vectors, reals * files->parts,
                                     failure);
}

static bool read_a(struct sparse_system *system, struct matrix_input *input, hoist_context *context,
                   struct failure *failure)
{
    struct sparse_rows rows;
    bool ok = sparse_rows_read(&rows, input, failure);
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
        ok = succeeded(hoist_matrix_create(context, type, &csr, &system->a), system->path, failure);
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

bool sparse_system_read(struct sparse_system *system, struct system_files *files,
                        hoist_context *context, struct failure *failure)
{
    *system = (struct sparse_system){
        .comm = files->a.comm, .path = files->a.path, .a_parts = matrix_parts(&files->a.header)};
    if (!check_memory(files, failure) || !read_a(system, &files->a, context, failure))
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

void sparse_system_free(struct sparse_system *system)
{
    hoist_matrix_destroy(system->a);
    dense_rows_free(&system->b);
    dense_rows_free(&system->work);
}

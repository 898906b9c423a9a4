/* Opens the files of A and B, and checks that their sizes match. */
#include "solve/system_files.h"

static bool open_b(struct system_files *files, const char *path, struct failure *failure)
{
    const struct matrix_header *const b = &files->b.header;
    const int64_t rows = files->a.header.rows;
    if (!matrix_input_open(&files->b, files->a.comm, path, failure))
        return false;
    if (b->rows != rows)
        return FAIL(failure,
                    "%s: the right-hand side is %" PRId64 " x %" PRId64 ", but needs %" PRId64
                    " rows, as the %s has",
                    files->b.place, b->rows, b->columns, rows,
                    files->a.transposed ? "transpose" : "matrix");
    files->columns = b->columns;
    if (b->field == MATRIX_COMPLEX)
        files->parts = 2;
    return true;
}

bool system_files_open(struct system_files *files, MPI_Comm comm, const char *a_path,
                       hoist_transpose op, const char *b_path, struct failure *failure)
{
    *files = (struct system_files){.columns = 1};
    if (!matrix_input_open(&files->a, comm, a_path, failure))
        return false;
    if (op != HOIST_NO_TRANSPOSE)
        matrix_input_transpose(&files->a, op == HOIST_CONJUGATE_TRANSPOSE);
    files->parts = matrix_parts(&files->a.header);
    return !b_path || open_b(files, b_path, failure);
}

bool system_files_check_memory(const struct system_files *files, double a_bytes,
                               double column_bytes, struct failure *failure)
{
    const double all = a_bytes + (double)files->columns * column_bytes;
    return matrix_input_check_memory(&files->a, a_bytes + column_bytes, failure) &&
           (!files->b.path || matrix_input_check_memory(&files->b, all, failure));
}

void system_files_close(struct system_files *files)
{
    matrix_input_close(&files->a);
    matrix_input_close(&files->b);
}

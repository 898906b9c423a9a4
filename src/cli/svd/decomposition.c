/* A, U and V lie in the ranks' memory, divided by rows. The library copies A to the devices. */
#include "svd/decomposition.h"

#include "common/progress_bar.h"
#include "common/report.h"
#include "files/dense_output.h"
#include "files/output_file.h"

#include <hoist/svd.h>
#include <math.h>
#include <stdlib.h>

static struct slab_config config_of(const struct decomposition *d)
{
    return (struct slab_config){&d->file, d->context, matrix_parts(&d->file.header)};
}

/* The arrays, and on the host back end also what svd.h says that the devices need. */
static bool check_memory(const struct decomposition *d, struct failure *failure)
{
    const double m = (double)d->file.header.rows, n = (double)d->file.header.columns,
                 k = fmin(m, n), count = (double)d->count;
    hoist_binding binding = {.size = sizeof binding};
    if (!succeeded(hoist_context_get_binding(d->context, &binding), NULL, failure))
        return false;
    const double right = d->arguments.right ? n * count : 0;
    const double entries = m * n + (d->arguments.left ? m * count : 0) + right +
                           (devices_use_host_memory(&binding) ? m * n + 4 * k * k + right : 0);
    return matrix_input_check_memory(&d->file, entries * config_of(d).parts * sizeof(double),
                                     failure);
}

static bool read_matrix(struct decomposition *d, struct failure *failure)
{
    const struct slab_config config = config_of(d);
    const int64_t m = d->file.header.rows, n = d->file.header.columns;
    if (!check_memory(d, failure))
        return false;
    d->values = calloc((size_t)singular_value_count(&d->file.header) + 1, sizeof *d->values);
    return matrix_input_allocated(&d->file, d->values != NULL, failure) &&
           slab_matrix_create(&d->a, config, m, n, failure) &&
           (!d->arguments.left || slab_matrix_create(&d->u, config, m, d->count, failure)) &&
           (!d->arguments.right || slab_matrix_create(&d->v, config, n, d->count, failure)) &&
           dense_rows_read(&d->a.rows, &d->file, failure);
}

static hoist_status call_library(const struct decomposition *d)
{
    const hoist_dense_shape shape = {sizeof shape, .rows = d->count,
                                     .columns = d->file.header.columns};
    hoist_dense *vh = NULL;
    hoist_status status = HOIST_OK;
    if (d->v.matrix)
        status = hoist_dense_create(d->context, slab_config_type(config_of(d)), &shape, &vh);
    if (status == HOIST_OK)
        status = hoist_svd(d->a.matrix, d->values, d->u.matrix, vh);
    if (status == HOIST_OK && vh)
        status = hoist_dense_copy(HOIST_CONJUGATE_TRANSPOSE, vh, d->v.matrix);
    hoist_dense_destroy(vh);
    return status;
}

static bool solve_with_bar(const struct decomposition *d, struct failure *failure)
{
    struct progress_bar bar = {0};
    if (d->file.rank == 0)
        progress_bar_start(&bar, d->context, "svd");
    const hoist_status status = call_library(d);
    progress_bar_stop(&bar);
    return succeeded(status, d->file.path, failure);
}

static bool check_solved(const struct decomposition *d, struct failure *failure)
{
    return isfinite(d->values[0]) ||
           FAIL(failure,
                "%s: the largest singular value is past the range of a double; scale A down",
                d->file.path);
}

static bool write_vectors(const struct decomposition *d, const struct slab_matrix *vectors,
                          const char *path, struct failure *failure)
{
    return !path || dense_output_write(&vectors->rows, false, d->file.comm, path, failure);
}

static void print_report(const struct decomposition *d, const double seconds[3])
{
    report_device(d->context, d->file.ranks);
    fprintf(stderr, "singular values:   %" PRId64 " of %" PRId64 "\n", d->count,
            singular_value_count(&d->file.header));
    fprintf(stderr, "time:              %.3f s reading, %.3f s solving", seconds[0], seconds[1]);
    if (d->arguments.left || d->arguments.right)
        fprintf(stderr, ", %.3f s writing", seconds[2]);
    fputc('\n', stderr);
}

/* The values come last, so none is printed unless the files of vectors are complete. */
enum exit_status decompose_file(struct decomposition *d, struct failure *failure)
{
    double mark = MPI_Wtime(), seconds[3];
    if (!read_matrix(d, failure))
        return STATUS_ERROR;
    seconds[0] = lap_seconds(&mark);
    if (!solve_with_bar(d, failure))
        return STATUS_ERROR;
    seconds[1] = lap_seconds(&mark);
    if (!check_solved(d, failure))
        return STATUS_NOT_SOLVED;
    if (!write_vectors(d, &d->u, d->arguments.left, failure) ||
        !write_vectors(d, &d->v, d->arguments.right, failure))
        return STATUS_ERROR;
    seconds[2] = lap_seconds(&mark);
    if (d->file.rank == 0)
        print_report(d, seconds);
    const bool printed = d->file.rank != 0 || output_file_print(d->values, d->count, failure);
    return agree(d->file.comm, printed, failure) ? STATUS_OK : STATUS_ERROR;
}

void decomposition_free(struct decomposition *d)
{
    slab_matrix_free(&d->a);
    slab_matrix_free(&d->u);
    slab_matrix_free(&d->v);
    free(d->values);
    matrix_input_close(&d->file);
    hoist_context_destroy(d->context);
}

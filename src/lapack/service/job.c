/* Wraps the caller's arrays, and copies them to the device and back. */
#include "job.h"

/* The columns of a triangle that move as one rectangle. */
enum { STRIP = 512 };

struct array array_a(const struct invocation *call)
{
    const enum part part = !call->uplo ? WHOLE : triangle_of(call) == HOIST_UPPER ? UPPER : LOWER;
    return (struct array){call->a, *call->lda, rows_of(call), *call->n, part};
}

hoist_dense *job_wrap(struct job *job, struct array array)
{
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST,
                                 array.rows,    array.columns,  .leading = array.leading};
    if (job->status != HOIST_OK)
        return NULL;
    hoist_dense **const matrix = &job->matrices[job->matrix_count++];
    job->status = hoist_dense_wrap(job->context, job->call->type, &layout, array.data, matrix);
    return *matrix;
}

static hoist_dense *create(struct job *job, struct array array)
{
    const hoist_dense_shape shape = {sizeof shape, array.rows, .columns = array.columns};
    if (job->status != HOIST_OK)
        return NULL;
    hoist_dense **const matrix = &job->matrices[job->matrix_count++];
    job->status = hoist_dense_create(job->context, job->call->type, &shape, matrix);
    return *matrix;
}

/* The rectangle that is moved from column `left` on. */
static hoist_range strip_at(struct array array, int64_t left)
{
    const int64_t width =
        array.part == WHOLE ? array.columns : smaller(STRIP, array.columns - left);
    const int64_t top = array.part == LOWER ? left : 0;
    return (hoist_range){top, left, array.part == UPPER ? left + width : array.rows - top, width};
}

static void *start_of(const struct job *job, struct array array, hoist_range strip)
{
    const int64_t index = strip.first_row + strip.first_column * array.leading;
    return (char *)array.data + index * (int64_t)entry_bytes(job->call->type);
}

hoist_dense *job_upload(struct job *job, struct array array)
{
    hoist_dense *const matrix = create(job, array);
    for (int64_t left = 0; job->status == HOIST_OK && left < array.columns;) {
        const hoist_range strip = strip_at(array, left);
        job->status = hoist_dense_set(matrix, strip, 0, HOIST_HOST, start_of(job, array, strip),
                                      array.leading);
        left += strip.columns;
    }
    return matrix;
}

void job_download(struct job *job, const hoist_dense *matrix, struct array array)
{
    for (int64_t left = 0; job->status == HOIST_OK && left < array.columns;) {
        const hoist_range strip = strip_at(array, left);
        job->status = hoist_dense_get(matrix, strip, 0, HOIST_HOST, start_of(job, array, strip),
                                      array.leading);
        left += strip.columns;
    }
}

hoist_dense *job_output(struct job *job, struct array array)
{
    return job->staged ? create(job, array) : job_wrap(job, array);
}

hoist_dense *job_in_place(struct job *job, struct array array)
{
    return job->staged ? job_upload(job, array) : job_wrap(job, array);
}

void job_deliver(struct job *job, const hoist_dense *matrix, struct array array)
{
    if (job->staged)
        job_download(job, matrix, array);
}

static int64_t bytes_written(const struct job *job)
{
    hoist_counters counters = {.size = sizeof counters};
    hoist_context_get_counters(job->context, &counters);
    return counters.bytes_out;
}

void job_mark_intact(struct job *job)
{
    job->harmless_bytes = bytes_written(job);
}

bool job_is_intact(const struct job *job)
{
    return bytes_written(job) == job->harmless_bytes;
}

void job_store_values(const struct job *job, int64_t count)
{
    const double *const values = job->list;
    for (int64_t i = 0; i < count; i++)
        set_real(job->call->type, job->call->w, i, values[i]);
}

void job_release(struct job *job)
{
    while (job->matrix_count > 0)
        hoist_dense_destroy(job->matrices[--job->matrix_count]);
}

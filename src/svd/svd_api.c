/* The public SVD: its arguments, the turn of a wide matrix into a tall one, and its progress. */
#include "core/clock.h"
#include "core/hash.h"
#include "svd/left_vectors.h"
#include "svd/right_vectors.h"
#include "svd/stages.h"

#include <hoist/svd.h>
#include <math.h>
#include <string.h>

/* The caller's matrix for the vectors of one side, which are the columns of op(matrix). */
struct vectors {
    hoist_dense *matrix;
    hoist_transpose op;
    int64_t count;
};

static struct vectors check_vectors(struct dense_call *d, hoist_dense *matrix, hoist_transpose op,
                                    int64_t length)
{
    d->hash = HASH_OF((int64_t)d->hash, !matrix);
    if (!matrix)
        return (struct vectors){0};
    const struct tiles t = tiles_op(matrix->tiles, op);
    dense_check_length(d, op ? "vh's columns" : "u's rows", tiles_rows(&t), length);
    check_extent(d->fault, op ? "the number of vh's rows" : "the number of u's columns",
                 tiles_columns(&t), 0, length);
    return (struct vectors){matrix, op, tiles_columns(&t)};
}

static void decompose(struct svd_job *job, const hoist_dense *a, hoist_transpose op,
                      struct vectors left, struct vectors right)
{
    job->wants_left = left.count > 0;
    job->wants_right = right.count > 0;
    job->b = svd_matrix(job, job->m, job->n);
    STEP(job, hoist_dense_copy(op, a, job->b));
    find_singular_values(job);
    if (job->wants_right)
        refine_right_vectors(job);
    if (job->wants_left)
        find_left_vectors(job, left.op, left.matrix);
    hoist_dense_destroy(job->b);
    if (job->wants_right)
        deliver_right_vectors(job, right.op, right.matrix, right.count);
    hoist_dense_destroy(job->v);
}

/* The caller's progress callback, to which each step's reports are passed as shares of the call. */
struct relay {
    const struct svd_job *job;
    hoist_progress_function progress;
    void *user;
};

static void relay_progress(void *user, double done)
{
    const struct relay *relay = user;
    const double begin = relay->job->progress[0], end = relay->job->progress[1];
    relay->progress(relay->user, fmin(begin + (end - begin) * done, end));
}

/* A step that lacks memory names only its own part of the need. */
static hoist_status explain_lack_of_memory(const struct svd_job *job, const hoist_dense *a)
{
    const double n = (double)job->n, entries = ((double)job->m + 4 * n) * n;
    struct fault fault = {0};
    fault_set_verbatim(&fault, HOIST_ERROR_MEMORY,
                       "the SVD of a %lld by %lld matrix needs about %.3g bytes beside its "
                       "arguments, over all devices, and one of its steps was refused: %s",
                       (long long)tiles_rows(&a->tiles), (long long)tiles_columns(&a->tiles),
                       entries * (double)scalar_bytes(job->type), hoist_error_message());
    return fault_report(&fault);
}

static void run(struct svd_job *job, const hoist_dense *a, struct vectors u, struct vectors v)
{
    hoist_context *context = job->context;
    const double start = clock_seconds();
    struct relay relay = {job, context->progress, context->progress_user};
    hoist_context_set_progress(context, relay.progress ? relay_progress : NULL, &relay);
    /* A^H = V Sigma U^H */
    if (tiles_rows(&a->tiles) < tiles_columns(&a->tiles))
        decompose(job, a, HOIST_CONJUGATE_TRANSPOSE, v, u);
    else
        decompose(job, a, HOIST_NO_TRANSPOSE, u, v);
    hoist_context_set_progress(context, relay.progress, relay.user);
    if (job->status == HOIST_ERROR_MEMORY)
        explain_lack_of_memory(job, a);
    if (job->status != HOIST_OK)
        return;
    if (relay.progress)
        relay.progress(relay.user, 1);
    if (context->options.log && context->rank == 0)
        notify("svd m=%lld n=%lld backend=%s owners=%d stages=%d left=%lld right=%lld time=%.4fs",
               (long long)tiles_rows(&a->tiles), (long long)tiles_columns(&a->tiles),
               context->binding.backend, context->binding.teams, job->stages, (long long)u.count,
               (long long)v.count, clock_seconds() - start);
}

hoist_status hoist_svd(const hoist_dense *a, double *values, hoist_dense *u, hoist_dense *vh)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, u ? (vh ? "auv" : "au") : (vh ? "av" : "a"),
                     (const hoist_dense *const[]){a, u ? u : vh, vh}))
        return HOIST_ERROR_ARGUMENT;
    const struct tiles *shape = &d.operands.tiles[0];
    const int64_t rows = tiles_rows(shape), columns = tiles_columns(shape);
    const struct vectors left = check_vectors(&d, u, HOIST_NO_TRANSPOSE, rows),
                         right = check_vectors(&d, vh, HOIST_CONJUGATE_TRANSPOSE, columns);
    struct svd_job job = {.context = d.call.context,
                          .type = shape->type,
                          .m = larger(rows, columns),
                          .n = smaller(rows, columns)};
    if (a && a == u)
        fault_set(d.fault, HOIST_ERROR_ARGUMENT, "a and u are the same matrix");
    if (job.n > 0)
        check_pointer(d.fault, "values", values);
    struct scope scope = context_scope(job.context);
    job.values = scope_host(&scope, job.n, sizeof *job.values);
    job.eigenvalues = scope_host(&scope, job.n, sizeof *job.eigenvalues);
    dense_start(&d);
    job.status = dense_leave(&d);
    if (job.status == HOIST_OK && a)
        run(&job, a, left, right);
    if (job.status == HOIST_OK && values && job.n > 0)
        memcpy(values, job.values, (size_t)job.n * sizeof *values);
    scope_close(&scope);
    return job.status;
}

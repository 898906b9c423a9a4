/* ELPA's solvers are one call of hoist_eigh on the upper triangles, with ELPA's conventions: every
 * rank gets all the eigenvalues, Q gets the lowest vectors, and B = U^H U is replaced by U^-1 with
 * zeros below it. A later call may start from that, whether Hoist or ELPA runs it.
 *
 * A is only read and B is written last, so the call can be passed on after any failure before that.
 */
#include "elpa.h"

#include "contexts.h"
#include "job.h"

#include <stdio.h>

struct solve {
    const struct elpa_problem *problem;
    struct job job; /* for its communicator and context */
    hoist_dense *a, *b, *q, *factor;
    int64_t info;
};

static hoist_status wrap(const struct solve *s, void *local, int columns, hoist_dense **matrix)
{
    const struct elpa_problem *const p = s->problem;
    const hoist_layout layout = {.size = sizeof layout,
                                 .kind = HOIST_BLOCK_CYCLIC,
                                 .memory = HOIST_HOST,
                                 .rows = p->order,
                                 .columns = columns,
                                 .leading = larger(p->leading, 1),
                                 .grid_rows = p->grid.shape[0],
                                 .grid_columns = p->grid.shape[1],
                                 .grid_row = p->grid.own[0],
                                 .grid_column = p->grid.own[1],
                                 .row_block = p->block,
                                 .column_block = p->block};
    return hoist_dense_wrap(s->job.context, p->type, &layout, local, matrix);
}

static hoist_status invert_factor(struct solve *s)
{
    return hoist_dense_invert_triangular(HOIST_UPPER, HOIST_STORED_DIAGONAL, s->factor, &s->info);
}

/* Leaves B, or U if the call has its inverse, on the devices. */
static hoist_status load_b(struct solve *s)
{
    const struct elpa_problem *const p = s->problem;
    const hoist_dense_shape shape = {sizeof shape, .rows = p->order, .columns = p->order};
    hoist_status status = wrap(s, p->b, p->order, &s->b);
    if (status == HOIST_OK)
        status = hoist_dense_create(s->job.context, p->type, &shape, &s->factor);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, s->b, s->factor);
    return status == HOIST_OK && p->b_is_inverse_factor ? invert_factor(s) : status;
}

static void take_values(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    const struct elpa_problem *const p = ((const struct solve *)user)->problem;
    for (int64_t i = 0; i < n; i++) {
        set_real(p->type, p->ev, i, values[i]);
        wanted[i] = i < p->vectors;
    }
}

static hoist_status find_pairs(struct solve *s, double *values)
{
    const struct elpa_problem *const p = s->problem;
    const hoist_eigen_request request = {.size = sizeof request,
                                         .triangle = HOIST_UPPER,
                                         .b_is_factor = p->b_is_inverse_factor,
                                         .subset = HOIST_BY_CHOICE,
                                         .choose = take_values,
                                         .user = s};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_status status = wrap(s, p->a, p->order, &s->a);
    if (status == HOIST_OK && p->vectors > 0)
        status = wrap(s, p->q, p->vectors, &s->q);
    if (status == HOIST_OK)
        status = hoist_eigh(s->a, s->factor, &request, values, s->q, &result);
    s->info = result.info;
    return status;
}

static void clear_below_diagonal(const struct elpa_problem *p)
{
    const int *const shape = p->grid.shape, *const own = p->grid.own;
    const int64_t rows = numroc(p->order, p->block, own[0], shape[0]);
    const int64_t bytes = (int64_t)entry_bytes(p->type);
    for (int64_t j = 0, local = 0; j < p->order; j++) {
        if (j / p->block % shape[1] != own[1])
            continue;
        const int64_t top = numroc(j + 1, p->block, own[0], shape[0]);
        if (top < rows)
            memset((char *)p->b + (top + local * p->leading) * bytes, 0,
                   (size_t)((rows - top) * bytes));
        local++;
    }
}

static hoist_status store_inverse_factor(struct solve *s)
{
    hoist_status status = invert_factor(s);
    if (status != HOIST_OK || s->info != 0)
        return status;
    job_mark_unwritten(&s->job);
    status = hoist_dense_copy(HOIST_NO_TRANSPOSE, s->factor, s->b);
    if (status == HOIST_OK)
        clear_below_diagonal(s->problem);
    else
        job_abort_if_written(&s->job, "an ELPA call", hoist_error_message());
    return status;
}

static hoist_status run(struct solve *s, double *values)
{
    const struct elpa_problem *const p = s->problem;
    hoist_status status = p->b ? load_b(s) : HOIST_OK;
    if (status == HOIST_OK && s->info == 0)
        status = find_pairs(s, values);
    if (status == HOIST_OK && s->info == 0 && p->b && !p->b_is_inverse_factor)
        status = store_inverse_factor(s);
    return status;
}

void serve_elpa(const struct elpa_problem *problem, struct service_reply *reply)
{
    struct solve s = {problem,
                      .job = {.grid = problem->grid, .comm = as_communicator(problem->comm)}};
    const char *refusal = "out of host memory";
    double *const values = malloc((size_t)problem->order * sizeof *values);
    if (job_holds_everywhere(&s.job, values))
        s.job.context = context_of(s.job.comm, &refusal);
    if (s.job.context) {
        const hoist_status status = run(&s, values);
        refusal = status != HOIST_OK ? hoist_error_message()
                  : s.info != 0      ? "B is not positive definite"
                                     : NULL;
    }
    hoist_binding binding = {.size = sizeof binding};
    reply->outcome = refusal ? DECLINED : SERVED;
    if (refusal)
        snprintf(reply->text, sizeof reply->text, "%s", refusal);
    else if (hoist_context_get_binding(s.job.context, &binding) == HOIST_OK)
        snprintf(reply->text, sizeof reply->text, "path=%s owners=%d", binding.backend,
                 binding.teams);
    hoist_dense_destroy(s.a);
    hoist_dense_destroy(s.b);
    hoist_dense_destroy(s.q);
    hoist_dense_destroy(s.factor);
    if (refusal && s.job.context)
        hoist_context_trim(s.job.context);
    free(values);
}

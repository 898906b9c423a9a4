/* A driver's work, in calls of the public dense routines on rank 0's wrapped arrays.
 *
 * A matrix that several steps use is copied to the devices once, and back once. If it does not fit
 * there with room to spare, the steps take the wrapped array, and stream it. */
#include "drivers/problem.h"

#include <hoist/eigen.h>
#include <string.h>

/* The panels and buffers of a factorization take about as much as this many columns. */
enum { WORKSPACE_COLUMNS = 4096 };

struct work {
    const struct session *session;
    const struct params *params;
    struct outcome *outcome;
    hoist_dense *a, *b; /* the caller's */
    bool written;       /* one of those has changed, so there can be no second try */
    bool a_is_zero;
};

static hoist_status wrap(const struct work *w, struct operand array, int64_t rows, int64_t columns,
                         hoist_dense **matrix)
{
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST,
                                 rows,          columns,        .leading = array.leading};
    return hoist_dense_wrap(w->session->context, w->params->type, &layout, array.data, matrix);
}

/* Makes a matrix on the devices, provided that `spare` more columns would fit beside it. */
static hoist_status create(const struct work *w, int64_t rows, int64_t columns, int64_t spare,
                           hoist_dense **matrix)
{
    hoist_dense_shape shape = {sizeof shape, rows, .columns = columns};
    hoist_dense *trial = NULL;
    hoist_status status = hoist_dense_create(w->session->context, w->params->type, &shape, matrix);
    shape.columns = spare;
    if (status == HOIST_OK && spare > 0)
        status = hoist_dense_create(w->session->context, w->params->type, &shape, &trial);
    hoist_dense_destroy(trial);
    return status;
}

static hoist_status least_squares(struct work *w, hoist_dense *a)
{
    double largest = 1;
    const hoist_transpose op =
        w->params->op == HOIST_NO_TRANSPOSE ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
    hoist_status status = hoist_least_squares(op, a, w->b, &w->outcome->info);
    if (status == HOIST_OK && w->outcome->info == 1)
        status = hoist_dense_norm(HOIST_NORM_MAX, a, &largest);
    w->a_is_zero = largest == 0;
    return status;
}

/* Any routine but the eigensolvers, with `a` in the place of the caller's A. */
static hoist_status factor_and_solve(struct work *w, hoist_dense *a)
{
    const struct params *params = w->params;
    struct outcome *o = w->outcome;
    const bool pivoted = params->routine <= GESV;
    hoist_status status = HOIST_OK;
    if (params->routine == GELS)
        return least_squares(w, a);
    if (params->routine != GETRS && params->routine != POTRS)
        status = pivoted ? hoist_lu(a, o->pivots, &o->info)
                         : hoist_cholesky(params->triangle, a, &o->info);
    if (status != HOIST_OK || o->info != 0 || params->b_columns == 0)
        return status;
    return pivoted ? hoist_lu_solve(params->op, a, o->pivots, w->b)
                   : hoist_cholesky_solve(params->triangle, a, w->b);
}

static hoist_status solve_on_devices(struct work *w)
{
    const struct params *params = w->params;
    hoist_dense *copy;
    hoist_status status =
        create(w, params->m, params->n, smaller(params->n / 2, WORKSPACE_COLUMNS), &copy);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, w->a, copy);
    if (status == HOIST_OK)
        status = factor_and_solve(w, copy);
    w->written = status == HOIST_OK;
    if (w->written)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, copy, w->a);
    hoist_dense_destroy(copy);
    return status;
}

static hoist_status solve_system(struct work *w)
{
    const hoist_status status = solve_on_devices(w);
    return status == HOIST_ERROR_MEMORY && !w->written ? factor_and_solve(w, w->a) : status;
}

/* The vectors go to the caller's A, and must not overlap hoist_eigh's A, which is thus a copy. */
static hoist_status find_eigenpairs(struct work *w, hoist_dense *b)
{
    const struct params *params = w->params;
    const hoist_eigen_request request = {sizeof request, params->triangle,
                                         .pencil = params->pencil};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_dense *a;
    hoist_status status = create(w, params->n, params->n, 0, &a);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, w->a, a);
    if (status == HOIST_OK)
        status = hoist_eigh(a, b, &request, w->outcome->values, params->job ? w->a : NULL, &result);
    w->outcome->info = result.info ? params->n + result.info : 0;
    hoist_dense_destroy(a);
    return status;
}

static hoist_status find_eigenpairs_with_b_on_devices(struct work *w)
{
    const int64_t n = w->params->n;
    hoist_dense *b;
    hoist_status status = create(w, n, n, 2 * n, &b);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, w->b, b);
    if (status == HOIST_OK)
        status = find_eigenpairs(w, b);
    w->written = status == HOIST_OK;
    if (w->written)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, b, w->b);
    hoist_dense_destroy(b);
    return status;
}

static hoist_status solve_eigenproblem(struct work *w)
{
    const struct params *params = w->params;
    const bool generalized = params->routine == HEGV;
    const hoist_eigen_shape shape = {sizeof shape, params->type,
                                     params->n,    params->job ? params->n : 0,
                                     generalized,  HOIST_HOST};
    /* This refusal says how many GPUs the problem would take. */
    hoist_status status = hoist_eigh_check(w->session->context, &shape);
    if (status != HOIST_OK)
        return status;
    if (!generalized)
        return find_eigenpairs(w, NULL);
    status = find_eigenpairs_with_b_on_devices(w);
    return status == HOIST_ERROR_MEMORY && !w->written ? find_eigenpairs(w, w->b) : status;
}

static hoist_status dispatch(struct work *w)
{
    switch (w->params->routine) {
    case HEEV:
    case HEGV:
        return solve_eigenproblem(w);
    case GESV:
    case POSV:
    case GELS:
        return solve_system(w);
    default:
        return factor_and_solve(w, w->a);
    }
}

static void clear_b(const struct problem *p)
{
    const int64_t bytes = scalar_bytes(p->params.type), rows = b_rows(&p->params);
    for (int64_t j = 0; rows > 0 && j < p->params.b_columns; j++)
        memset(advance(p->b.data, j * p->b.leading * bytes), 0, (size_t)(rows * bytes));
}

/* The input was finite, so a solution that is not has overflowed. */
static void check_solution(const struct session *session, const struct problem *p,
                           struct fault *fault)
{
    const struct params *params = &p->params;
    const int64_t unknowns = params->op == HOIST_NO_TRANSPOSE ? params->n : params->m;
    if (session->rank == 0 && !operand_is_finite(params->type, p->b, unknowns, params->b_columns))
        fault_set_verbatim(fault, HOIST_ERROR_NOT_FINITE,
                           "the solution overflows: the matrix is singular or nearly so, or too "
                           "small for the right-hand side; scale the system");
    session_agree(session, fault);
}

bool solve_problem(const struct session *session, const struct problem *problem,
                   struct outcome *outcome, struct fault *fault)
{
    const struct params *params = &problem->params;
    struct work w = {session, params, outcome, .a_is_zero = params->m == 0 || params->n == 0};
    if (!w.a_is_zero && succeeded(fault, wrap(&w, problem->a, params->m, params->n, &w.a)) &&
        succeeded(fault, wrap(&w, problem->b, b_rows(params), params->b_columns, &w.b)))
        succeeded(fault, dispatch(&w));
    hoist_dense_destroy(w.a);
    hoist_dense_destroy(w.b);
    /* The caller has no handle with which to give the memory back. */
    hoist_context_trim(session->context);
    if (!faulted(fault) && params->routine == GELS && w.a_is_zero) {
        outcome->info = 0;
        if (session->rank == 0)
            clear_b(problem);
    }
    if (!faulted(fault) && params->routine < HEEV && params->b_columns > 0 && outcome->info == 0)
        check_solution(session, problem, fault);
    return !faulted(fault);
}

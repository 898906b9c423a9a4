/* A driver's work, in calls of the public dense routines on rank 0's wrapped arrays.
 *
 * A matrix that several steps use is copied to the devices once, and back once. If it does not fit
 * there with room to spare, the steps take the wrapped array, and stream it. */
#include "drivers/problem.h"

#include <hoist/eigen.h>
#include <math.h>
#include <string.h>

/* The panels and buffers of a factorization take about as much as this many columns. */
enum { WORKSPACE_COLUMNS = 4096 };

struct work {
    const struct session *session;
    const struct terms *terms;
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
    return hoist_dense_wrap(w->session->context, w->terms->type, &layout, array.data, matrix);
}

/* Makes a matrix on the devices, provided that `spare` more columns would fit beside it. */
static hoist_status create(const struct work *w, int64_t rows, int64_t columns, int64_t spare,
                           hoist_dense **matrix)
{
    hoist_dense_shape shape = {sizeof shape, rows, .columns = columns};
    hoist_dense *room = NULL;
    hoist_status status = hoist_dense_create(w->session->context, w->terms->type, &shape, matrix);
    shape.columns = spare;
    if (status == HOIST_OK && spare > 0)
        status = hoist_dense_create(w->session->context, w->terms->type, &shape, &room);
    hoist_dense_destroy(room);
    return status;
}

static hoist_status least_squares(struct work *w, hoist_dense *a)
{
    double largest = 1;
    const hoist_transpose op =
        w->terms->op == HOIST_NO_TRANSPOSE ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
    hoist_status status = hoist_least_squares(op, a, w->b, &w->outcome->info);
    if (status == HOIST_OK && w->outcome->info == 1)
        status = hoist_dense_norm(HOIST_NORM_MAX, a, &largest);
    w->a_is_zero = largest == 0;
    return status;
}

/* Any routine but the eigensolvers, with `a` in the place of the caller's A. */
static hoist_status factor_and_solve(struct work *w, hoist_dense *a)
{
    const struct terms *t = w->terms;
    struct outcome *o = w->outcome;
    const bool pivoted = t->routine <= GESV;
    hoist_status status = HOIST_OK;
    if (t->routine == GELS)
        return least_squares(w, a);
    if (t->routine != GETRS && t->routine != POTRS)
        status =
            pivoted ? hoist_lu(a, o->pivots, &o->info) : hoist_cholesky(t->triangle, a, &o->info);
    if (status != HOIST_OK || o->info != 0 || t->b_columns == 0)
        return status;
    return pivoted ? hoist_lu_solve(t->op, a, o->pivots, w->b)
                   : hoist_cholesky_solve(t->triangle, a, w->b);
}

static hoist_status solve_on_devices(struct work *w)
{
    const struct terms *t = w->terms;
    hoist_dense *copy;
    hoist_status status = create(w, t->m, t->n, smaller(t->n / 2, WORKSPACE_COLUMNS), &copy);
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
static hoist_status find_pairs(struct work *w, hoist_dense *b)
{
    const struct terms *t = w->terms;
    const hoist_eigen_request request = {sizeof request, t->triangle, .pencil = t->pencil};
    hoist_eigen_result result = {.size = sizeof result};
    hoist_dense *a;
    hoist_status status = create(w, t->n, t->n, 0, &a);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, w->a, a);
    if (status == HOIST_OK)
        status = hoist_eigh(a, b, &request, w->outcome->values, t->job ? w->a : NULL, &result);
    w->outcome->info = result.info ? t->n + result.info : 0;
    hoist_dense_destroy(a);
    return status;
}

static hoist_status find_pairs_with_b_on_devices(struct work *w)
{
    const int64_t n = w->terms->n;
    hoist_dense *b;
    hoist_status status = create(w, n, n, 2 * n, &b);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, w->b, b);
    if (status == HOIST_OK)
        status = find_pairs(w, b);
    w->written = status == HOIST_OK;
    if (w->written)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, b, w->b);
    hoist_dense_destroy(b);
    return status;
}

static hoist_status solve_eigenproblem(struct work *w)
{
    const struct terms *t = w->terms;
    const bool generalized = t->routine == HEGV;
    const hoist_eigen_shape shape = {sizeof shape,      t->type,     t->n,
                                     t->job ? t->n : 0, generalized, HOIST_HOST};
    /* This refusal says how many GPUs the problem would take. */
    hoist_status status = hoist_eigh_check(w->session->context, &shape);
    if (status != HOIST_OK)
        return status;
    if (!generalized)
        return find_pairs(w, NULL);
    status = find_pairs_with_b_on_devices(w);
    return status == HOIST_ERROR_MEMORY && !w->written ? find_pairs(w, w->b) : status;
}

static hoist_status dispatch(struct work *w)
{
    switch (w->terms->routine) {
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
    const int64_t bytes = scalar_bytes(p->terms.type), rows = b_rows(&p->terms);
    for (int64_t j = 0; rows > 0 && j < p->terms.b_columns; j++)
        memset(advance(p->b.data, j * p->b.leading * bytes), 0, (size_t)(rows * bytes));
}

/* The input was finite, so a solution that is not has overflowed. */
static void check_solution(const struct session *session, const struct problem *p,
                           struct fault *fault)
{
    const struct terms *t = &p->terms;
    const int64_t parts = scalar_is_complex(t->type) ? 2 : 1;
    const int64_t unknowns = t->op == HOIST_NO_TRANSPOSE ? t->n : t->m;
    bool finite = true;
    for (int64_t j = 0; session->rank == 0 && j < t->b_columns; j++)
        for (int64_t i = j * p->b.leading * parts, end = i + unknowns * parts; i < end; i++)
            finite &= isfinite(scalar_is_single(t->type) ? ((const float *)p->b.data)[i]
                                                         : ((const double *)p->b.data)[i]) != 0;
    if (!finite)
        fault_set_placed(fault, HOIST_ERROR_NOT_FINITE,
                         "the solution overflows: the matrix is singular or nearly so, or too "
                         "small for the right-hand side; scale the system");
    session_agree(session, fault);
}

bool solve_problem(const struct session *session, const struct problem *problem,
                   struct outcome *outcome, struct fault *fault)
{
    const struct terms *t = &problem->terms;
    struct work w = {session, t, outcome, .a_is_zero = t->m == 0 || t->n == 0};
    if (!w.a_is_zero && succeeded(fault, wrap(&w, problem->a, t->m, t->n, &w.a)) &&
        succeeded(fault, wrap(&w, problem->b, b_rows(t), t->b_columns, &w.b)))
        succeeded(fault, dispatch(&w));
    hoist_dense_destroy(w.a);
    hoist_dense_destroy(w.b);
    /* The caller has no handle with which to give the memory back. */
    hoist_context_trim(session->context);
    if (!faulted(fault) && t->routine == GELS && w.a_is_zero) {
        outcome->info = 0;
        if (session->rank == 0)
            clear_b(problem);
    }
    if (!faulted(fault) && t->routine < HEEV && t->b_columns > 0 && outcome->info == 0)
        check_solution(session, problem, fault);
    return !faulted(fault);
}

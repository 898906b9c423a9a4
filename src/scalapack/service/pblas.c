/* The level-3 PBLAS, on the caller's wrapped arrays, which Hoist streams if need be. */
#include "local.h"
#include "routines.h"

static bool is_zero(hoist_type type, const void *scalar)
{
    return get_real(type, scalar, 0) == 0 && (!is_complex(type) || get_real(type, scalar, 1) == 0);
}

/* A matrix whose scalar factor is zero is not read. */
static bool is_finite_term(const struct job *job, const void *scalar, const struct operand *x,
                           enum region region)
{
    const hoist_type type = job->call->type;
    return is_zero(type, scalar) ||
           (are_finite(type, scalar, 1) && local_is_finite(job, x, region));
}

hoist_status run_product(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    if (!agree_on_finite(job, is_finite_term(job, c->alpha, &x[A], WHOLE_MATRIX) &&
                                  is_finite_term(job, c->alpha, &x[B], WHOLE_MATRIX) &&
                                  is_finite_term(job, c->beta, &x[RESULT], WHOLE_MATRIX)))
        return HOIST_ERROR_NOT_FINITE;
    return hoist_dense_multiply(op_of(c->trans), op_of(c->transb), c->alpha, x[A].dense, x[B].dense,
                                c->beta, x[RESULT].dense);
}

static hoist_side side_of(const struct invocation *call)
{
    return letter(call->side) == 'L' ? HOIST_LEFT : HOIST_RIGHT;
}

hoist_status run_triangular(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    if (!agree_on_finite(job, is_finite_term(job, c->alpha, &x[A], named_triangle(job)) &&
                                  is_finite_term(job, c->alpha, &x[B], WHOLE_MATRIX)))
        return HOIST_ERROR_NOT_FINITE;
    return (c->routine == TRSM ? hoist_dense_solve_triangular : hoist_dense_multiply_triangular)(
        side_of(c), job_triangle(job), op_of(c->trans), job_diagonal(job), c->alpha, x[A].dense,
        x[B].dense);
}

static hoist_transpose mirror_of(const struct invocation *call)
{
    return is_complex_symmetric(call->routine) ? HOIST_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
}

hoist_status run_symmetric_product(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    if (!agree_on_finite(job, is_finite_term(job, c->alpha, &x[A], named_triangle(job)) &&
                                  is_finite_term(job, c->alpha, &x[B], WHOLE_MATRIX) &&
                                  is_finite_term(job, c->beta, &x[RESULT], WHOLE_MATRIX)))
        return HOIST_ERROR_NOT_FINITE;
    return hoist_dense_multiply_symmetric(side_of(c), job_triangle(job), mirror_of(c), c->alpha,
                                          x[A].dense, x[B].dense, c->beta, x[RESULT].dense);
}

/* Room for a number of any type. */
union scalar {
    float singles[2];
    double doubles[2];
};

/* A real argument as a number of the call's type. */
static const void *widen(hoist_type type, const void *real, union scalar *room)
{
    set_real(type, room, 0, get_real(type, real, 0));
    set_real(type, room, 1, 0);
    return room;
}

/* A Hermitian update has a real BETA, and p?herk a real ALPHA too. */
hoist_status run_rank_update(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    union scalar room[2];
    const void *alpha = c->routine == SYRK ? widen(c->type, c->alpha, &room[0]) : c->alpha,
               *beta =
                   is_complex_symmetric(c->routine) ? c->beta : widen(c->type, c->beta, &room[1]);
    if (!agree_on_finite(job,
                         is_finite_term(job, alpha, &x[A], WHOLE_MATRIX) &&
                             (!x[B].dense || is_finite_term(job, alpha, &x[B], WHOLE_MATRIX)) &&
                             is_finite_term(job, beta, &x[RESULT], named_triangle(job))))
        return HOIST_ERROR_NOT_FINITE;
    return hoist_dense_update_symmetric(job_triangle(job), mirror_of(c), op_of(c->trans), alpha,
                                        x[A].dense, x[B].dense, beta, x[RESULT].dense);
}

/* Products, factorizations and solves. Hoist works on the caller's wrapped arrays, which it streams
 * if need be. Its pivots and tau are whole on every rank; ScaLAPACK's are distributed like the rows
 * and the columns of A, and repeated in the grid's other direction. */
#include "local.h"
#include "routines.h"

#include <string.h>

static hoist_transpose op_of(const char *argument)
{
    if (letter(argument) == 'T')
        return HOIST_TRANSPOSE;
    return letter(argument) == 'C' ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE;
}

/* The library looks for NaN only in what it factors and in right-hand sides. The other inputs are
 * scanned in the caller's arrays, each rank scanning its own part. */
static bool agree_on_finite(struct job *job, bool finite_here)
{
    const bool finite = job_holds_everywhere(job, finite_here);
    if (!finite)
        job->refusal = "the input holds NaN or infinity";
    return finite;
}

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

static enum region named_triangle(const struct job *job)
{
    const bool unit = letter(job->call->diag) == 'U';
    if (job_triangle(job) == HOIST_UPPER)
        return unit ? ABOVE_DIAGONAL : UPPER_TRIANGLE;
    return unit ? BELOW_DIAGONAL : LOWER_TRIANGLE;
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

hoist_status run_triangular_solve(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    if (!agree_on_finite(job, is_finite_term(job, c->alpha, &x[A], named_triangle(job)) &&
                                  is_finite_term(job, c->alpha, &x[B], WHOLE_MATRIX)))
        return HOIST_ERROR_NOT_FINITE;
    return hoist_dense_solve_triangular(
        letter(c->side) == 'L' ? HOIST_LEFT : HOIST_RIGHT, job_triangle(job), op_of(c->trans),
        letter(c->diag) == 'U' ? HOIST_UNIT_DIAGONAL : HOIST_STORED_DIAGONAL, c->alpha, x[A].dense,
        x[B].dense);
}

static bool is_lu(const struct job *job)
{
    return job->call->routine <= GESV;
}

static int64_t diagonal_length(const struct operand *x)
{
    return smaller(x->length[0], x->length[1]);
}

/* IPIV counts rows in the whole array, not in the sub-matrix. */
static void scatter_pivots(const struct job *job)
{
    const struct operand *a = &job->operands[A];
    const int64_t *pivots = job->replicated;
    for (int64_t i = 0; i < diagonal_length(a); i++)
        if (process_of(job, a, 0, i) == job->grid.own[0])
            job->call->ipiv[local_index(job, a, 0, i)] = (int)(a->first[0] + pivots[i]);
}

static void gather_pivots(const struct job *job)
{
    const struct operand *a = &job->operands[A];
    const bool gives = process_of(job, &job->operands[B], 1, 0) == job->grid.own[1];
    int64_t *pivots = job->replicated;
    for (int64_t i = 0; i < a->length[0]; i++)
        pivots[i] = gives && process_of(job, a, 0, i) == job->grid.own[0]
                        ? job->call->ipiv[local_index(job, a, 0, i)] - a->first[0]
                        : 0;
    MPI_Allreduce(MPI_IN_PLACE, pivots, (int)a->length[0], MPI_INT64_T, MPI_SUM, job->comm);
}

static hoist_status factor(struct job *job, hoist_dense *a)
{
    return is_lu(job) ? hoist_lu(a, job->replicated, &job->info)
                      : hoist_cholesky(job_triangle(job), a, &job->info);
}

static hoist_status substitute(const struct job *job, const hoist_dense *a)
{
    hoist_dense *b = job->operands[B].dense;
    return is_lu(job) ? hoist_lu_solve(op_of(job->call->trans), a, job->replicated, b)
                      : hoist_cholesky_solve(job_triangle(job), a, b);
}

hoist_status run_factorization(struct job *job)
{
    const hoist_status status = factor(job, job->operands[A].dense);
    if (status == HOIST_OK && is_lu(job))
        scatter_pivots(job);
    return status;
}

hoist_status run_substitution(struct job *job)
{
    const enum region factors = is_lu(job) ? WHOLE_MATRIX : named_triangle(job);
    if (!agree_on_finite(job, local_is_finite(job, &job->operands[A], factors)))
        return HOIST_ERROR_NOT_FINITE;
    if (is_lu(job))
        gather_pivots(job);
    return substitute(job, job->operands[A].dense);
}

/* A crosses the host link once each way. It is copied back last, so it is unchanged if the call
 * must be passed on. */
static hoist_status solve_on_devices(struct job *job)
{
    const struct operand *a = &job->operands[A];
    hoist_dense *copy;
    hoist_status status = job_copy_in(job, a, &copy);
    if (status == HOIST_OK)
        status = factor(job, copy);
    if (status == HOIST_OK && job->info == 0)
        status = substitute(job, copy);
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, copy, a->dense);
    hoist_dense_destroy(copy);
    if (status == HOIST_OK && is_lu(job))
        scatter_pivots(job);
    return status;
}

static void substitute_by_scalapack(struct job *job)
{
    struct invocation rest = *job->call;
    rest.routine = is_lu(job) ? GETRS : POTRS;
    rest.trans = "N";
    hoist_context_trim(job->context);
    job->scalapack->pass_on(&rest);
    job->info = *rest.info;
    job->remark = " streamed, substitution by ScaLAPACK";
}

/* The factors replace A before B is read, so B is checked for NaN first. */
static hoist_status solve_streaming(struct job *job)
{
    if (!agree_on_finite(job, local_is_finite(job, &job->operands[B], WHOLE_MATRIX)))
        return HOIST_ERROR_NOT_FINITE;
    job->remark = " streamed";
    hoist_status status = run_factorization(job);
    if (status != HOIST_OK || job->info != 0)
        return status;
    status = substitute(job, job->operands[A].dense);
    if (status != HOIST_ERROR_MEMORY)
        return status;
    substitute_by_scalapack(job);
    return HOIST_OK;
}

hoist_status run_system(struct job *job)
{
    if (job->operands[B].length[1] == 0)
        return run_factorization(job);
    const hoist_status status = solve_on_devices(job);
    return status == HOIST_ERROR_MEMORY && !job_has_written(job) ? solve_streaming(job) : status;
}

hoist_status run_qr(struct job *job)
{
    const struct operand *a = &job->operands[A];
    const int64_t bytes = (int64_t)entry_bytes(job->call->type);
    const hoist_status status = hoist_qr(a->dense, job->replicated);
    for (int64_t j = 0; status == HOIST_OK && j < diagonal_length(a); j++)
        if (process_of(job, a, 1, j) == job->grid.own[1])
            memcpy((char *)job->call->tau + local_index(job, a, 1, j) * bytes,
                   (const char *)job->replicated + j * bytes, (size_t)bytes);
    return status;
}

hoist_status run_least_squares(struct job *job)
{
    const struct operand *a = &job->operands[A], *b = &job->operands[B];
    const hoist_transpose op =
        letter(job->call->trans) == 'N' ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
    const hoist_status status = hoist_least_squares(op, a->dense, b->dense, &job->info);
    /* A zero matrix, which is its own factor, has the solution zero by convention. */
    if (status == HOIST_OK && job->info == 1 && job_holds_everywhere(job, local_is_zero(job, a))) {
        local_clear(job, b);
        job->info = 0;
    }
    return status;
}

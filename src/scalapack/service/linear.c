/* Factorizations, and solves and inverses with them. Hoist works on the caller's wrapped arrays,
 * which it streams if need be. Its pivots and tau are whole on every rank; ScaLAPACK's are
 * distributed like the rows and the columns of A, and repeated in the grid's other direction. */
#include "local.h"
#include "routines.h"

#include <string.h>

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
    const struct operand *a = &job->operands[A], *b = &job->operands[B];
    const bool gives = process_of(job, b->descriptor ? b : a, 1, 0) == job->grid.own[1];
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

hoist_status run_inversion(struct job *job)
{
    const struct operand *a = &job->operands[A];
    const enum routine routine = job->call->routine;
    if (!agree_on_finite(
            job, local_is_finite(job, a, routine == GETRI ? WHOLE_MATRIX : named_triangle(job))))
        return HOIST_ERROR_NOT_FINITE;
    if (routine == TRTRI)
        return hoist_dense_invert_triangular(job_triangle(job), job_diagonal(job), a->dense,
                                             &job->info);
    if (routine == POTRI)
        return hoist_cholesky_invert(job_triangle(job), a->dense, &job->info);
    gather_pivots(job);
    return hoist_lu_invert(a->dense, job->replicated, &job->info);
}

hoist_status run_reduction(struct job *job)
{
    const struct invocation *c = job->call;
    const struct operand *x = job->operands;
    if (!agree_on_finite(job, local_is_finite(job, &x[A], named_triangle(job)) &&
                                  local_is_finite(job, &x[B], named_triangle(job))))
        return HOIST_ERROR_NOT_FINITE;
    set_real(c->type, c->scale, 0, 1);
    return hoist_cholesky_reduce((hoist_pencil)(*c->ibtype - 1), job_triangle(job), x[B].dense,
                                 x[A].dense);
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

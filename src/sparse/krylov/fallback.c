/* What the defaults try when GMRES does badly with the preconditioner that they chose, as multigrid
 * can far from a definite matrix.
 *
 * A Hermitian matrix goes to MINRES with a positive scaling, which is sure to converge. For others
 * the restart length doubles twice. Then ILU in the matrix's own order gets its turn, which is what
 * a CPU's default solver would use. If that crawls too, the faster of the two goes on, with ever
 * longer restarts. */
#include "sparse/krylov/driver.h"

#include <math.h>

enum { DOUBLINGS_BEFORE_ILU = 2, LONGEST_RESTART = 500 };

/* Doubles the restart length, if the basis would take at most half of the free memory. */
static bool lengthen_restart(struct krylov *k)
{
    struct owners *owners = k->space.owners;
    const int64_t restart = 2 * k->restart,
                  bytes = restart * k->space.n * scalar_bytes(k->space.type);
    if (restart > LONGEST_RESTART ||
        !owners_reduce(owners, 2 * bytes <= pool_available(&owners->gpu.memory), MPI_MIN))
        return false;
    k->restart = restart;
    return true;
}

/* There is one replacement in a solve. It returns whether it could be made. */
static bool replace_preconditioner(struct krylov *k, double rate)
{
    struct fallback *fallback = &k->fallback;
    int64_t bad_row;
    if (fallback->tried)
        return false;
    *fallback = (struct fallback){true, .first = k->preconditioner, .first_rate = rate,
                                  .first_restart = k->restart};
    fallback->replacement = k->hermitian ? jacobi_create(k->matrix, WEIGHT_L1_PLAIN)
                                         : natural_ilu_create(k->matrix, &bad_row);
    if (!fallback->replacement)
        return false;
    k->replaced_by = k->hermitian ? PRECONDITIONER_L1_JACOBI : PRECONDITIONER_NATURAL_ILU;
    k->method = k->hermitian ? KRYLOV_MINRES : KRYLOV_GMRES;
    k->preconditioner = (struct linear_map){fallback->replacement->apply, fallback->replacement};
    k->restart = k->options->restart;
    return true;
}

static void restore_preconditioner(struct krylov *k)
{
    k->preconditioner = k->fallback.first;
    k->restart = k->fallback.first_restart;
    k->replaced_by = PRECONDITIONER_AUTO;
}

static bool try_next(struct krylov *k, double rate)
{
    if (k->hermitian)
        return replace_preconditioner(k, rate);
    if (k->restart < k->options->restart << DOUBLINGS_BEFORE_ILU && !k->fallback.tried &&
        lengthen_restart(k))
        return true;
    if (replace_preconditioner(k, rate))
        return true;
    if (k->replaced_by && rate < k->fallback.first_rate)
        restore_preconditioner(k);
    return lengthen_restart(k);
}

void krylov_reconsider(struct krylov *k, double gain, int64_t iterations)
{
    const bool gave_up = k->reason == HOIST_DIVERGED_STAGNATION ||
                         k->reason == HOIST_DIVERGED_BREAKDOWN || k->reason == HOIST_DIVERGED_DTOL;
    const bool crawls = !k->reason && !k->switched && !k->reached && gain < 2;
    if (!k->may_replace || k->method != KRYLOV_GMRES || iterations == 0 || !(gave_up || crawls))
        return;
    if (try_next(k, log(gain) / (double)iterations)) {
        k->reason = HOIST_ITERATING;
        k->switched = true;
    }
}

bool krylov_replace_preconditioner(struct krylov *k)
{
    return k->may_replace && replace_preconditioner(k, -INFINITY);
}

/* The default took the matrix for definite by its diagonal, and was wrong. */
bool krylov_leave_hermitian_method(struct krylov *k)
{
    if (!krylov_is_hermitian_method(k) || k->replaced_by || k->options->krylov != KRYLOV_AUTO ||
        k->norm_kind == NORM_NATURAL)
        return false;
    k->method = KRYLOV_GMRES;
    k->switched = true;
    return true;
}

/* One EPSSolve. Unless sparse.c serves it, A and B are made dense on the devices, and one call
 * finds all eigenvalues and the wanted vectors. That call also says which eigenvalues it could not
 * make accurate, and the pairs count as converged up to the first such. */
#include "eps/eps.h"

#include "common/run_link.h"
#include "eps/pairs.h"
#include "eps/transform.h"
#include "mat/densify.h"

#include <inttypes.h>

/* Tests the dense copy of `matrix`, which may be a shell. A difference below the eigensolver's own
 * rounding error, 30 n epsilon of the largest entry, passes here in any row, because a row may hold
 * nothing but such errors. The eigensolver refuses it later if a wanted pair depends on it. */
static PetscErrorCode check_hermitian(Mat matrix, const hoist_dense *copy, const char *name)
{
    double asymmetry;
    int64_t row, column;
    PetscInt order;

    PetscFunctionBegin;
    PetscCall(MatGetSize(matrix, &order, NULL));
    const double limit = asymmetry_limit(order);
    const double noise = fmin(30 * (double)order * PETSC_MACHINE_EPSILON, limit);
    PetscCall(check_status(comm_of(matrix),
                           hoist_dense_asymmetry(copy, 0, noise, &asymmetry, &row, &column)));
    PetscCheck(!isnan(asymmetry), comm_of(matrix), PETSC_ERR_FP, "Hoist: %s holds NaN or infinity",
               name);
    PetscCheck(asymmetry <= limit, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist solves only symmetric or, if complex, Hermitian eigenproblems, and %s "
               "differs from that by about %.1e in row %" PRId64 ", column %" PRId64
               ". Use -eps_type krylovschur",
               name, asymmetry, row, column);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode load(EPS eps)
{
    struct eps_data *data = eps->data;
    Mat a, b;

    PetscFunctionBegin;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(pencil_load(&data->pencil, a, b, choice_is_open_ended(eps) ? 0 : eps->nev));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode load_and_check(EPS eps)
{
    struct eps_data *data = eps->data;
    Mat a, b;

    PetscFunctionBegin;
    PetscCall(load(eps));
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(check_hermitian(a, data->pencil.a, "A"));
    if (b)
        PetscCall(check_hermitian(b, data->pencil.b, "B"));
    PetscCall(deflation_prepare(&data->deflation, b));
    PetscCall(deflation_send(&data->deflation));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Solves what has been loaded for at most so many pairs, with their vectors if asked. */
static PetscErrorCode attempt(EPS eps, PetscInt most, bool vectors, hoist_status *status)
{
    struct eps_data *data = eps->data;

    PetscFunctionBegin;
    PetscCall(choice_clear(&data->choice));
    data->choice = (struct choice){.eps = eps, .most = most};
    PetscCall(
        pencil_solve(&data->pencil, &data->deflation, &data->choice, vectors ? most : 0, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Solves twice, first only to count the wanted pairs, when memory for all n vectors is lacking. */
static PetscErrorCode count_then_solve(EPS eps, PetscInt order, hoist_status *status)
{
    const struct eps_data *data = eps->data;

    PetscFunctionBegin;
    PetscCall(PetscInfo(eps, "Hoist counts the eigenvalues first: %s\n", hoist_error_message()));
    PetscCall(load(eps));
    PetscCall(attempt(eps, order, false, status));
    if (*status != HOIST_OK || data->pencil.result.count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(load(eps));
    PetscCall(attempt(eps, data->choice.count, true, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_pairs(EPS eps)
{
    struct eps_data *data = eps->data;
    const PetscInt order = eps->n - data->deflation.rank;
    const bool open_ended = choice_is_open_ended(eps);
    hoist_status status;

    PetscFunctionBegin;
    PetscCall(attempt(eps, open_ended ? order : PetscMin(eps->nev, order), true, &status));
    if (status == HOIST_ERROR_MEMORY && open_ended)
        PetscCall(count_then_solve(eps, order, &status));
    /* HOIST_ERROR_ARGUMENT here means an asymmetry that check_hermitian took for noise, but on
     * which a wanted pair depends. */
    PetscCheck(status != HOIST_ERROR_ARGUMENT, comm_of(eps), PETSC_ERR_SUP,
               "Hoist: %s. Use -eps_type krylovschur", hoist_error_message());
    PetscCall(check_status(comm_of(eps), status));
    PetscCheck(data->pencil.result.info == 0, comm_of(eps), PETSC_ERR_MAT_CH_ZRPVT,
               "Hoist: B is not positive definite, and no shift was found that makes A - shift B "
               "definite. Use -eps_type krylovschur, with -eps_gen_indefinite if B is indefinite "
               "or -st_type sinvert if it is singular");
    PetscCall(pairs_store(eps));
    data->report = (struct report){.solved = true,
                                   .result = data->pencil.result,
                                   .shifts = data->pencil.shifts,
                                   .deflated = data->deflation.rank};
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Residuals take a product with each vector on the host, so they are formed only if needed. */
static PetscErrorCode set_convergence(EPS eps)
{
    const struct eps_data *data = eps->data;
    const PetscInt accurate = data->report.solved ? choice_count_accurate(&data->choice) : 0;

    PetscFunctionBegin;
    eps->its = 1;
    const bool undetermined =
        data->report.sparse && data->report.modes.outcome != HOIST_MODES_COMPLETE;
    eps->reason =
        accurate < eps->nconv || undetermined ? EPS_DIVERGED_BREAKDOWN : EPS_CONVERGED_TOL;
    /* Programs ask for nev to learn how many eigenvalues an interval holds. */
    if (eps->which == EPS_ALL)
        eps->nev = eps->nconv;
    eps->nconv = accurate;
    if (eps->trueres || eps->numbermonitors > 0)
        PetscCall(pairs_measure(eps));
    PetscCall(transform_call_monitors(eps));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode eps_solve(EPS eps)
{
    struct eps_data *data = eps->data;
    const double begun = MPI_Wtime();
    bool sparse = false;

    PetscFunctionBegin;
    data->report = (struct report){0};
    PetscCall(transform_restore(eps));
    PetscCall(pencil_clear(&data->pencil));
    PetscCall(sparse_solve(eps, &data->sparse, &data->deflation, &data->choice, &sparse));
    if (sparse) {
        PetscCall(pairs_store(eps));
        data->report = (struct report){.solved = true,
                                       .sparse = true,
                                       .modes = data->sparse.info,
                                       .deflated = data->deflation.rank};
    } else {
        PetscCall(load_and_check(eps));
        if (data->deflation.rank < eps->n)
            PetscCall(find_pairs(eps));
    }
    PetscCall(set_convergence(eps));
    PetscCall(eps_release(eps));
    record_served("EPSSolve", eps->n, begun);
    PetscFunctionReturn(PETSC_SUCCESS);
}

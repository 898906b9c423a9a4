/* One EPSSolve: A and B are made dense on the devices, and one call finds all eigenvalues and the
 * wanted vectors.
 *
 * That call factors B. If B is singular, indefinite or too nearly so, the problem is inverted about
 * a shift at which A - shift B is definite, and solved again; see struct form. Then, and only then,
 * the residuals decide which pairs count as converged. */
#include "eps.h"

#include "../asymmetry.h"
#include "../run_link.h"
#include "pairs.h"
#include "transform.h"

static PetscErrorCode check_copy(Mat matrix, const hoist_dense *copy, const char *name)
{
    double share;

    PetscFunctionBegin;
    PetscCall(measure_asymmetry(matrix, copy, &share));
    PetscCheck(!isnan(share), comm_of(matrix), PETSC_ERR_FP, "Hoist: %s holds NaN or infinity",
               name);
    PetscCheck(share <= PETSC_SQRT_MACHINE_EPSILON, comm_of(matrix), PETSC_ERR_SUP,
               "Hoist solves only symmetric or, if complex, Hermitian eigenproblems, and %s "
               "differs from that by about %.1e. Use -eps_type krylovschur",
               name, share);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode load(EPS eps, struct form form)
{
    struct eps_data *data = eps->data;
    Mat a, b;

    PetscFunctionBegin;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(pencil_load(&data->pencil, a, b, form, choice_is_open_ended(eps) ? 0 : eps->nev));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Loads the problem as it stands, and learns what later steps need to know of it. */
static PetscErrorCode load_and_check(EPS eps)
{
    struct eps_data *data = eps->data;
    const struct pencil *pencil = &data->pencil;
    Mat a, b;

    PetscFunctionBegin;
    PetscCall(load(eps, (struct form){0}));
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(check_copy(a, pencil->a, "A"));
    if (b) {
        PetscCall(check_copy(b, pencil->b, "B"));
        hoist_status status = hoist_dense_norm(HOIST_NORM_ONE, pencil->a, &data->a_norm);
        if (status == HOIST_OK)
            status = hoist_dense_norm(HOIST_NORM_ONE, pencil->b, &data->b_norm);
        PetscCall(check_status(comm_of(eps), status));
    }
    PetscCall(deflation_prepare(&data->deflation, b));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Room for every vector may be too much where room for the wanted ones is not. */
static PetscErrorCode count_then_solve(EPS eps, hoist_eigen_result *result, hoist_status *status)
{
    struct eps_data *data = eps->data;
    struct choice *choice = &data->choice;

    PetscFunctionBegin;
    PetscCall(PetscInfo(eps, "Hoist counts the eigenvalues first: %s\n", hoist_error_message()));
    PetscCall(load(eps, choice->form));
    PetscCall(pencil_solve(&data->pencil, &data->deflation, choice, 0, result, status));
    if (*status != HOIST_OK || choice->count == 0)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(load(eps, choice->form));
    PetscCall(pencil_solve(&data->pencil, &data->deflation, choice, choice->count, result, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The size of an eigenvalue if B is well conditioned. */
static double usual_size(const struct eps_data *data)
{
    return data->a_norm > 0 && data->b_norm > 0 ? data->a_norm / data->b_norm : 1;
}

/* Rounding can let a singular matrix be factored. An eigenvalue of the usual size is then lost in
 * the rounding of the largest one. */
static bool factor_was_singular(const struct eps_data *data)
{
    const double usual = usual_size(data);
    return data->choice.rounding > (data->choice.form.sign ? 1 / usual : usual);
}

/* Solves what has been loaded and stores the pairs, unless the matrix to factor is not definite. */
static PetscErrorCode attempt(EPS eps, struct form form, bool *definite)
{
    struct eps_data *data = eps->data;
    const PetscInt order = eps->n - data->deflation.rank;
    const bool open_ended = choice_is_open_ended(eps);
    hoist_eigen_result result;
    hoist_status status;

    PetscFunctionBegin;
    PetscCall(choice_clear(&data->choice));
    data->choice = (struct choice){.eps = eps, .form = form};
    PetscCall(pencil_solve(&data->pencil, &data->deflation, &data->choice,
                           open_ended ? order : PetscMin(eps->nev, order), &result, &status));
    if (status == HOIST_ERROR_MEMORY && open_ended)
        PetscCall(count_then_solve(eps, &result, &status));
    PetscCall(check_status(comm_of(eps), status));
    *definite = result.info == 0 && !(form.sign && factor_was_singular(data));
    if (*definite) {
        PetscCall(pairs_store(eps));
        data->report = (struct report){
            .solved = true, .result = result, .form = form, .deflated = data->deflation.rank};
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The backward error up to which a pair counts as converged. */
static double error_limit(EPS eps)
{
    return PetscMax(eps->tol, 1e4 * PETSC_MACHINE_EPSILON);
}

/* After factoring B, every eigenvalue is uncertain by a rounding of the largest one. */
static bool is_doubtful(EPS eps)
{
    const struct eps_data *data = eps->data;
    const double uncertainty = PETSC_MACHINE_EPSILON * data->choice.largest;
    double least = eps->nconv > 0 ? INFINITY : 0;
    for (PetscInt i = 0; i < eps->nconv; i++)
        least = PetscMin(least, PetscAbsScalar(eps->eigr[i]));
    return uncertainty > error_limit(eps) * (usual_size(data) + least) || factor_was_singular(data);
}

/* The first shift suits semidefinite A and B, the second an indefinite B with a definite A, and the
 * third a semidefinite B with an indefinite A. */
static PetscErrorCode attempt_inverted(EPS eps, bool *definite)
{
    static const double shifts[] = {-1, 0, -100};

    PetscFunctionBegin;
    *definite = false;
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(shifts) && !*definite; i++) {
            const struct form form = {sign, sign * shifts[i] * usual_size(eps->data)};
            PetscCall(load(eps, form));
            PetscCall(attempt(eps, form, definite));
        }
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_pairs(EPS eps, bool *doubtful)
{
    bool b_is_definite = false, shift_is_definite = false;

    PetscFunctionBegin;
    PetscCall(attempt(eps, (struct form){0}, &b_is_definite));
    *doubtful = eps->isgeneralized && (!b_is_definite || is_doubtful(eps));
    if (*doubtful)
        PetscCall(attempt_inverted(eps, &shift_is_definite));
    PetscCheck(b_is_definite || shift_is_definite, comm_of(eps), PETSC_ERR_MAT_CH_ZRPVT,
               "Hoist: B is not positive definite, and no shift was found that makes A - shift B "
               "definite. Use -eps_type krylovschur, with -eps_gen_indefinite if B is indefinite "
               "or -st_type sinvert if it is singular");
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Residuals take a product with each vector on the host, so they are formed only if needed. */
static PetscErrorCode conclude(EPS eps, bool doubtful)
{
    PetscInt sound = eps->nconv;

    PetscFunctionBegin;
    if (doubtful || eps->trueres || eps->numbermonitors > 0)
        PetscCall(pairs_measure(eps, error_limit(eps), &sound));
    eps->its = 1;
    eps->reason = doubtful && sound < eps->nconv ? EPS_DIVERGED_BREAKDOWN : EPS_CONVERGED_TOL;
    /* Programs ask for nev to learn how many eigenvalues an interval holds. */
    if (eps->which == EPS_ALL)
        eps->nev = eps->nconv;
    if (doubtful)
        eps->nconv = sound;
    PetscCall(transform_call_monitors(eps));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode eps_solve(EPS eps)
{
    struct eps_data *data = eps->data;
    bool doubtful = false;

    PetscFunctionBegin;
    note_served("EPSSolve");
    data->report = (struct report){0};
    PetscCall(transform_restore(eps));
    PetscCall(load_and_check(eps));
    if (data->deflation.rank < eps->n)
        PetscCall(find_pairs(eps, &doubtful));
    PetscCall(conclude(eps, doubtful));
    PetscCall(eps_release(eps));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Turns the EPS's criterion into a request for the best few pairs, from which choice.c then selects
 * as it does from a whole spectrum. If a region or a threshold leaves that in doubt, it asks for
 * more. Whatever this way cannot do goes to the dense one, if the devices have room for that. */
#include "eps/sparse.h"

#include "common/contexts.h"
#include "common/device.h"
#include "eps/pencil.h"
#include "mat/rows_device.h"

#include <inttypes.h>
#include <slepc/private/epsimpl.h>

static PetscErrorCode has_sparse_rows(Mat matrix, bool *sparse)
{
    PetscBool dense;

    PetscFunctionBegin;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)matrix, &dense, MATSEQDENSE, MATMPIDENSE, ""));
    PetscCall(rows_are_readable(matrix, sparse));
    *sparse = *sparse && !dense;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Lowers *most to what Hoist advises for this matrix, and copies it unless that is 0. */
static PetscErrorCode load_matrix(Mat source, const char *name, hoist_matrix **copy, int64_t *most)
{
    MPI_Comm comm = comm_of(source);
    hoist_context *context;
    struct rows rows;
    PetscInt order;
    int64_t advised = 0;

    PetscFunctionBegin;
    PetscCall(context_of(comm, &context));
    PetscCall(MatGetSize(source, &order, NULL));
    PetscCall(PetscLogEventBegin(events.matrix, source, 0, 0, 0));
    PetscCall(rows_get(source, HOIST_DEVICE, &rows));
    PetscCall(rows_complete_pattern(source, &rows));
    const hoist_csr *csr = &rows.own.csr;
    int64_t entries = csr->entries + (csr->plus ? csr->plus->entries : 0);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPI_INT64_T, MPI_SUM, comm));
    hoist_status status = hoist_modes_advise(context, order, entries, &advised);
    *most = PetscMin(*most, advised);
    if (*most > 0)
        status = hoist_matrix_create(context, SCALAR_TYPE, csr, copy);
    PetscCall(rows_restore(&rows));
    PetscCall(PetscLogEventEnd(events.matrix, source, 0, 0, 0));
    PetscCheck(status != HOIST_ERROR_NOT_FINITE, comm, PETSC_ERR_FP,
               "Hoist: %s holds NaN or infinity", name);
    PetscCall(check_status(comm, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets *most to the pairs up to which this way is the better, and loads A and B unless that is
 * 0. */
static PetscErrorCode load(EPS eps, struct sparse_pencil *pencil, int64_t *most)
{
    hoist_context *context;
    bool sparse[2] = {false, true};
    Mat a, b;

    PetscFunctionBegin;
    *most = 0;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(has_sparse_rows(a, &sparse[0]));
    if (b)
        PetscCall(has_sparse_rows(b, &sparse[1]));
    PetscCall(context_of(comm_of(eps), &context));
    if (sparse[0] && sparse[1])
        PetscCall(check_status(comm_of(eps), hoist_modes_advise(context, eps->n, 0, most)));
    if (*most > 0)
        PetscCall(load_matrix(a, "A", &pencil->a, most));
    if (*most > 0 && b)
        PetscCall(load_matrix(b, "B", &pencil->b, most));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Narrows the request's interval to the region's extent along the real axis. */
static PetscErrorCode bound_by_region(RG region, hoist_modes_request *request)
{
    PetscBool everywhere, complement;
    PetscReal left, right, bottom, top;

    PetscFunctionBegin;
    PetscCall(RGIsTrivial(region, &everywhere));
    PetscCall(RGGetComplement(region, &complement));
    if (everywhere || complement)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(RGComputeBoundingBox(region, &left, &right, &bottom, &top));
    request->low = fmax(request->low, left);
    request->high = fmax(request->low, fmin(request->high, right));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* All but the count and the constraints. No request can stand for a user's comparison, and all
 * pairs are the dense way's work. */
static PetscErrorCode make_request(EPS eps, hoist_modes_request *request, bool *possible)
{
    const EPSWhich which = eps->which;
    const bool has_interval = which == EPS_ALL && eps->inta < eps->intb;

    PetscFunctionBegin;
    *request = (hoist_modes_request){
        .size = sizeof *request,
        .choice = which == EPS_ALL                 ? HOIST_MODES_BY_VALUE
                  : which == EPS_LARGEST_MAGNITUDE ? HOIST_MODES_LARGEST
                                                   : HOIST_MODES_NEAREST,
        .target = which == EPS_SMALLEST_REAL        ? -INFINITY
                  : which == EPS_LARGEST_REAL       ? INFINITY
                  : which == EPS_SMALLEST_MAGNITUDE ? 0
                                                    : PetscRealPart(eps->target),
        .low = has_interval ? eps->inta : -INFINITY,
        .high = has_interval ? eps->intb : INFINITY,
        .bounded = 1,
        .any_b = 1};
    PetscCall(bound_by_region(eps->rg, request));
    *possible = which != EPS_WHICH_USER &&
                (which != EPS_ALL || isfinite(request->low) || isfinite(request->high));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode dense_way_fits(EPS eps, int64_t vectors, bool *fits)
{
    hoist_context *context;
    const hoist_eigen_shape shape = {.size = sizeof shape,
                                     .type = SCALAR_TYPE,
                                     .order = eps->n,
                                     .vectors = PetscMin(vectors, eps->n),
                                     .generalized = eps->isgeneralized,
                                     .memory = HOIST_DEVICE};

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(eps), &context));
    *fits = hoist_eigh_check(context, &shape) == HOIST_OK;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* One call of Hoist, under the deflation's constraints. */
static PetscErrorCode find(EPS eps, struct sparse_pencil *pencil, const struct deflation *deflation,
                           hoist_modes_request request, hoist_status *status)
{
    char solver[32] = "", options[64];
    const PetscScalar *constraints = NULL;
    PetscInt leading = 0;
    PetscBool given, repeatable = PETSC_FALSE, names_repeatable;
    Mat basis = NULL;

    PetscFunctionBegin;
    PetscCall(
        PetscOptionsGetString(NULL, NULL, "-hoist_direct_solver", solver, sizeof solver, &given));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-hoist_repeatable", &repeatable, &names_repeatable));
    const char *const switches[] = {"repeatable=0", "repeatable=1"};
    snprintf(options, sizeof options, "%s%s %s", given ? "direct_solver=" : "", solver,
             names_repeatable ? switches[repeatable] : "");
    PetscCall(check_status(comm_of(eps), hoist_modes_destroy(pencil->modes)));
    pencil->modes = NULL;
    if (deflation->rank > 0) {
        PetscCall(BVGetMat(deflation->basis, &basis));
        PetscCall(MatDenseGetLDA(basis, &leading));
        PetscCall(MatDenseGetArrayRead(basis, &constraints));
    }
    request.constraints = constraints;
    request.constraint_count = deflation->rank;
    request.constraint_leading = leading;
    PetscCall(PetscLogEventBegin(eigensolve_event, eps, 0, 0, 0));
    *status = hoist_modes_find(pencil->a, pencil->b, &request, options, &pencil->modes);
    PetscCall(PetscLogEventEnd(eigensolve_event, eps, 0, 0, 0));
    if (basis) {
        PetscCall(MatDenseRestoreArrayRead(basis, &constraints));
        PetscCall(BVRestoreMat(deflation->basis, &basis));
    }
    pencil->info = (hoist_modes_info){.size = sizeof pencil->info};
    if (*status == HOIST_OK)
        *status = hoist_modes_get_info(pencil->modes, &pencil->info);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode choose(EPS eps, const struct sparse_pencil *pencil, struct choice *choice)
{
    const PetscInt count = (PetscInt)pencil->info.count;
    double *values, *doubts;
    unsigned char *wanted;

    PetscFunctionBegin;
    PetscCall(choice_clear(choice));
    PetscCall(PetscCalloc3(count, &values, count, &doubts, count, &wanted));
    *choice = (struct choice){
        .eps = eps, .doubts = doubts, .most = choice_is_open_ended(eps) ? count : eps->nev};
    const hoist_status status = hoist_modes_get_values(pencil->modes, 0, count, values);
    choice_make(choice, count, values, wanted);
    choice->doubts = NULL;
    PetscCall(PetscFree3(values, doubts, wanted));
    PetscCall(check_status(comm_of(eps), status));
    PetscCall(choice->error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Asks for more pairs until the choice is certain, or they are so many that the dense way is
 * better, or the outcome is not complete. */
static PetscErrorCode find_enough(EPS eps, struct sparse_pencil *pencil,
                                  const struct deflation *deflation, struct choice *choice,
                                  hoist_modes_request request, int64_t most, hoist_status *status)
{
    enum { FIRST_GUESS = 32 };
    const int64_t order = eps->n - deflation->rank;
    const bool by_value = request.choice == HOIST_MODES_BY_VALUE;
    int64_t count = by_value ? 1 : choice_is_open_ended(eps) ? FIRST_GUESS : eps->nev;

    PetscFunctionBegin;
    for (;;) {
        bool fits = false;
        count = PetscMin(count, order);
        if (count > most)
            PetscCall(dense_way_fits(eps, count, &fits));
        pencil->info.outcome = HOIST_MODES_TOO_MANY;
        if (fits)
            break;
        most = count > most ? eps->n : most;
        request.count = by_value ? most : count;
        PetscCall(find(eps, pencil, deflation, request, status));
        if (*status == HOIST_OK && pencil->info.outcome == HOIST_MODES_TOO_MANY) {
            count = pencil->info.count;
            continue;
        }
        if (*status != HOIST_OK || pencil->info.outcome != HOIST_MODES_COMPLETE)
            break;
        PetscCall(choose(eps, pencil, choice));
        if (by_value || pencil->info.count < count || count == order || choice->met_threshold ||
            (!choice_is_open_ended(eps) && choice->count == eps->nev))
            break;
        count *= 4;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_outcome(EPS eps, const hoist_modes_info *info)
{
    PetscFunctionBegin;
    PetscCheck(info->outcome != HOIST_MODES_NOT_HERMITIAN, comm_of(eps), PETSC_ERR_SUP,
               "Hoist solves only symmetric or, if complex, Hermitian eigenproblems, and %s "
               "differs from that in row %" PRId64 ". Use -eps_type krylovschur",
               info->asymmetric_b ? "B" : "A", info->asymmetric_row);
    PetscCheck(info->outcome != HOIST_MODES_INDEFINITE, comm_of(eps), PETSC_ERR_MAT_CH_ZRPVT,
               "Hoist: B is indefinite, and no shift was found that makes A - shift B definite. "
               "Use -eps_type krylovschur, with -eps_gen_indefinite");
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_solve(EPS eps, struct sparse_pencil *pencil, struct deflation *deflation,
                            struct choice *choice, bool *solved)
{
    hoist_status status = HOIST_OK;
    hoist_modes_request request;
    char message[512] = "";
    int64_t most = 0;
    bool possible = false, fits = false;
    Mat b;

    PetscFunctionBegin;
    *solved = false;
    PetscCall(sparse_clear(pencil));
    PetscCall(choice_clear(choice));
    PetscCall(make_request(eps, &request, &possible));
    if (possible)
        PetscCall(load(eps, pencil, &most));
    if (most == 0)
        PetscFunctionReturn(sparse_clear(pencil));
    PetscCall(EPSGetOperators(eps, NULL, &b));
    PetscCall(deflation_prepare(deflation, b));
    PetscCall(find_enough(eps, pencil, deflation, choice, request, most, &status));
    const hoist_modes_info info = pencil->info;
    *solved = status == HOIST_OK && info.outcome == HOIST_MODES_COMPLETE;
    if (*solved)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (status != HOIST_ERROR_MEMORY)
        PetscCall(check_status(comm_of(eps), status));
    else
        snprintf(message, sizeof message, "%s", hoist_error_message());
    PetscCall(sparse_clear(pencil));
    PetscCall(choice_clear(choice));
    PetscCall(dense_way_fits(eps, choice_is_open_ended(eps) ? 0 : eps->nev, &fits));
    if (fits || (status == HOIST_OK && info.outcome == HOIST_MODES_TOO_MANY))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCheck(status == HOIST_OK, comm_of(eps), PETSC_ERR_MEM, "Hoist: %s", message);
    PetscCall(check_outcome(eps, &info));
    pencil->info = info;
    *solved = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_get_vectors(const struct sparse_pencil *pencil, const struct choice *choice,
                                  Mat target)
{
    hoist_status status = HOIST_OK;
    hoist_memory memory;
    PetscScalar *values;
    PetscInt leading;

    PetscFunctionBegin;
    PetscCall(MatDenseGetLDA(target, &leading));
    PetscCall(memory_of_matrix(comm_of(target), target, &memory));
    PetscCall(dense_begin_write(target, memory, &values));
    for (PetscInt i = 0; i < choice->count && status == HOIST_OK; i++)
        status = hoist_modes_get_vectors(pencil->modes, choice->candidates[i].position, 1, memory,
                                         values ? values + (int64_t)i * leading : NULL, leading);
    PetscCall(dense_end_write(target, memory, &values));
    PetscCall(check_status(comm_of(target), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_clear(struct sparse_pencil *pencil)
{
    const struct sparse_pencil held = *pencil;

    PetscFunctionBegin;
    *pencil = (struct sparse_pencil){0};
    PetscCall(check_status(PETSC_COMM_SELF, hoist_modes_destroy(held.modes)));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_matrix_destroy(held.b)));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_matrix_destroy(held.a)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The MatSolverType: its registration, and the symbolic and numeric phases. The numeric phase
 * copies the matrix to a dense one and calls hoist_lu or hoist_cholesky. */
#include "factor/factor.h"

#include "common/run_link.h"
#include "common/settings.h"
#include "common/view.h"
#include "mat/densify.h"
#include "mat/device_matrix.h"

#include <inttypes.h>
#include <petsc/private/matimpl.h>

/* The symbolic phase. A dense factor has no pattern to compute, so this only allocates. */
static PetscErrorCode prepare(Mat matrix, Mat source)
{
    struct factor *factor = matrix->data;
    MatInfo info;

    PetscFunctionBegin;
    PetscCall(check_square(source));
    PetscCall(settings_reject_unknown((PetscObject)matrix));
    PetscCall(MatGetInfo(source, MAT_GLOBAL_SUM, &info));
    factor->source_entries = info.nz_used;
    if (!factor->store.matrix)
        PetscCall(factor_store_create(&factor->store, matrix));
    if (!factor->pivots && matrix->factortype == MAT_FACTOR_LU)
        PetscCall(PetscMalloc1(matrix->rmap->N + 1, &factor->pivots));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode prepare_lu(Mat matrix, Mat source, IS rows, IS columns,
                                 const MatFactorInfo *info)
{
    (void)rows, (void)columns, (void)info;
    return prepare(matrix, source);
}

static PetscErrorCode prepare_cholesky(Mat matrix, Mat source, IS order, const MatFactorInfo *info)
{
    (void)order, (void)info;
    return prepare(matrix, source);
}

/* PETSc keeps the flag on each rank, and MatSetOption does not compare them. */
static PetscErrorCode is_declared_hermitian(Mat source, bool *declared)
{
    PetscBool known, holds;

    PetscFunctionBegin;
    if (PetscDefined(USE_COMPLEX))
        PetscCall(MatIsHermitianKnown(source, &known, &holds));
    else
        PetscCall(MatIsSymmetricKnown(source, &known, &holds));
    *declared = known && holds;
    PetscCall(reduce_and(comm_of(source), declared));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Cholesky reads one triangle, so this raises an error if the dense copy's other one differs,
 * unless the program has declared the matrix Hermitian. NaN or infinity in either triangle gives
 * the status HOIST_ERROR_NOT_FINITE. */
static PetscErrorCode check_hermitian(Mat source, const hoist_dense *copy, hoist_status *status)
{
    double asymmetry = 0;
    int64_t row = 0, column = 0;
    bool declared = false;

    PetscFunctionBegin;
    PetscCall(is_declared_hermitian(source, &declared));
    if (!declared)
        *status = hoist_dense_asymmetry(copy, 1, 0, &asymmetry, &row, &column);
    if (isnan(asymmetry))
        *status = HOIST_ERROR_NOT_FINITE;
    PetscCheck(*status != HOIST_OK || asymmetry <= asymmetry_limit(source->rmap->N),
               comm_of(source), PETSC_ERR_SUP,
               "Hoist's Cholesky factorization needs a symmetric or, if complex, Hermitian matrix, "
               "and this one differs from that by about %.1e in row %" PRId64 ", column %" PRId64
               ". Use -pc_type lu",
               asymmetry, row, column);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_and_factor(Mat matrix, Mat source, int64_t *info, hoist_status *status)
{
    const struct factor *factor = matrix->data;

    PetscFunctionBegin;
    PetscCall(PetscLogEventBegin(events.dense_fill, source, 0, 0, 0));
    PetscCall(densify(source, factor->store.matrix, status));
    PetscCall(PetscLogEventEnd(events.dense_fill, source, 0, 0, 0));
    if (*status == HOIST_OK && matrix->factortype == MAT_FACTOR_CHOLESKY)
        PetscCall(check_hermitian(source, factor->store.matrix, status));
    if (*status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscLogEventBegin(events.factor, source, 0, 0, 0));
    *status = matrix->factortype == MAT_FACTOR_LU
                  ? hoist_lu(factor->store.matrix, factor->pivots, info)
                  : hoist_cholesky(factor->triangle, factor->store.matrix, info);
    PetscCall(PetscLogEventEnd(events.factor, source, 0, 0, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* NaN counts as a zero pivot too, the only error after which PCSetUp will factor new values. `info`
 * is 0 for it. */
static PetscErrorCode note_failure(Mat matrix, Mat source, int64_t info)
{
    struct factor *factor = matrix->data;
    const bool lu = matrix->factortype == MAT_FACTOR_LU;

    PetscFunctionBegin;
    if (info == 0)
        snprintf(factor->failure, sizeof factor->failure, "the matrix holds NaN or infinity");
    else
        snprintf(factor->failure, sizeof factor->failure, "the matrix is %s pivot in row %" PRId64,
                 lu ? "singular: zero" : "not positive definite: no positive", info - 1);
    matrix->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
    matrix->factorerror_zeropivot_row = (PetscInt)(info - 1);
    matrix->factorerror_zeropivot_value = 0;
    PetscCall(PetscInfo(source, "Hoist: %s\n", factor->failure));
    PetscCheck(!source->erroriffailure, comm_of(matrix),
               lu ? PETSC_ERR_MAT_LU_ZRPVT : PETSC_ERR_MAT_CH_ZRPVT, "Hoist: %s", factor->failure);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own Cholesky factorizations read the same triangles. */
static PetscErrorCode choose_triangle(Mat source, hoist_triangle *triangle)
{
    bool dense = false;

    PetscFunctionBegin;
    PetscCall(is_dense(source, &dense));
    *triangle = dense ? HOIST_LOWER : HOIST_UPPER;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode factor_values(Mat matrix, Mat source, const MatFactorInfo *unused)
{
    struct factor *factor = matrix->data;
    hoist_status status;
    int64_t info = 0;

    PetscFunctionBegin;
    (void)unused;
    note_served("MatFactorNumeric");
    factor->usable = false;
    *factor->failure = '\0';
    matrix->factorerrortype = MAT_FACTOR_NOERROR;
    PetscCall(prepare(matrix, source));
    if (matrix->factortype == MAT_FACTOR_CHOLESKY)
        PetscCall(choose_triangle(source, &factor->triangle));
    PetscCall(fill_and_factor(matrix, source, &info, &status));
    /* The devices may hold the matrix, but not the workspace beside it. */
    if (status == HOIST_ERROR_MEMORY && !factor->store.host_rows) {
        PetscCall(factor_store_restart_on_host(&factor->store, matrix));
        PetscCall(fill_and_factor(matrix, source, &info, &status));
    }
    if (status != HOIST_ERROR_NOT_FINITE)
        PetscCall(check_status(comm_of(matrix), status));
    matrix->assembled = PETSC_TRUE;
    factor->usable = status == HOIST_OK && info == 0;
    if (!factor->usable)
        PetscCall(note_failure(matrix, source, status == HOIST_OK ? info : 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank is charged with the entries of its rows, wherever they are kept. */
static PetscErrorCode get_info(Mat matrix, MatInfoType type, MatInfo *info)
{
    const struct factor *factor = matrix->data;
    const double order = (double)matrix->rmap->N;
    const double width = matrix->factortype == MAT_FACTOR_LU ? order : (order + 1) / 2;
    double rows = type == MAT_GLOBAL_SUM ? order : (double)matrix->rmap->n;

    PetscFunctionBegin;
    if (type == MAT_GLOBAL_MAX)
        PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rows, 1, MPI_DOUBLE, MPI_MAX, comm_of(matrix)));
    const double fill = factor->source_entries > 0 ? order * width / factor->source_entries : 0;
    *info = (MatInfo){.block_size = 1,
                      .nz_allocated = rows * order,
                      .nz_used = rows * width,
                      .nz_unneeded = rows * (order - width),
                      .memory = rows * order * sizeof(PetscScalar),
                      .fill_ratio_given = fill,
                      .fill_ratio_needed = fill};
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view(Mat matrix, PetscViewer viewer)
{
    const struct factor *factor = matrix->data;
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (!ascii)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  dense %s factor, %s\n", matrix->factortype == MAT_FACTOR_LU ? "LU" : "Cholesky",
        factor->store.host_rows ? "streamed from host memory" : "on the devices"));
    if (*factor->failure)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", factor->failure));
    PetscCall(view_teams(comm_of(matrix), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(Mat matrix)
{
    struct factor *factor = matrix->data;

    PetscFunctionBegin;
    PetscCall(factor_store_clear(&factor->store));
    PetscCall(PetscFree(factor->pivots));
    PetscCall(PetscFree(matrix->data));
    PetscCall(PetscObjectComposeFunction((PetscObject)matrix, "MatFactorGetSolverType_C", NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_solver_type(Mat matrix, MatSolverType *type)
{
    (void)matrix;
    *type = TYPE_NAME;
    return PETSC_SUCCESS;
}

static void set_operations(Mat matrix)
{
    if (matrix->factortype == MAT_FACTOR_LU) {
        matrix->ops->lufactorsymbolic = prepare_lu;
        matrix->ops->lufactornumeric = factor_values;
    } else {
        matrix->ops->choleskyfactorsymbolic = prepare_cholesky;
        matrix->ops->choleskyfactornumeric = factor_values;
    }
    matrix->ops->getinfo = get_info;
    matrix->ops->view = view;
    matrix->ops->destroy = destroy;
    factor_set_solves(matrix);
}

static PetscErrorCode create_factor(Mat source, MatFactorType type, Mat *created)
{
    struct factor *factor;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(MatCreate(comm_of(source), &matrix));
    PetscCall(
        MatSetSizes(matrix, source->rmap->n, source->cmap->n, source->rmap->N, source->cmap->N));
    PetscCall(PetscObjectChangeTypeName((PetscObject)matrix, TYPE_NAME));
    PetscCall(MatSetUp(matrix));
    PetscCall(PetscNew(&factor));
    matrix->data = factor;
    matrix->factortype = type;
    set_operations(matrix);
    PetscCall(PetscFree(matrix->solvertype));
    PetscCall(PetscStrallocpy(TYPE_NAME, &matrix->solvertype));
    PetscCall(PetscObjectComposeFunction((PetscObject)matrix, "MatFactorGetSolverType_C",
                                         get_solver_type));
    *created = matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_factor_package(void)
{
    static const MatType types[] = {MATSEQDENSE, MATMPIDENSE, MATSEQAIJ,   MATMPIAIJ,
                                    MATSEQBAIJ,  MATMPIBAIJ,  MATSEQSBAIJ, MATMPISBAIJ};

    PetscFunctionBegin;
    /* Left to MatSolverTypeRegister, this would lose PETSc's own packages. */
    PetscCall(MatInitializePackage());
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
        PetscCall(MatSolverTypeRegister(TYPE_NAME, types[i], MAT_FACTOR_LU, create_factor));
        PetscCall(MatSolverTypeRegister(TYPE_NAME, types[i], MAT_FACTOR_CHOLESKY, create_factor));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

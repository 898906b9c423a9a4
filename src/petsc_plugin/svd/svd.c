/* The matrix is made dense on the devices, and one call decomposes it. Like SLEPc's own direct
 * solvers this gives all triplets, unless the program has limited them with ncv.
 *
 * SLEPc keeps the longer vectors in the basis U and the shorter ones in V, so for a wide matrix U
 * holds the right vectors. */
#include "svd/svd.h"

#include "common/contexts.h"
#include "common/run_link.h"
#include "common/settings.h"
#include "common/view.h"
#include "mat/densify.h"

#include <slepc/private/svdimpl.h>

/* The longer vectors overwrite the copy of A, through a view of it. */
enum { COPY, LONGER, SHORTER, KEPT, MATRICES };

/* The `data` of an SVD. A solve that raises an error may have done so on one rank alone, so it
 * leaves what it has made here, for the next solve or SVDReset to free collectively. */
struct svd_data {
    hoist_dense *matrices[MATRICES];
    double *values;
    /* What has been changed in the SVD: */
    PetscInt chosen_ncv; /* or 0 */
    bool set_max_it, set_implicit_transpose;
};

static PetscLogEvent svd_event;

static PetscErrorCode release(SVD svd)
{
    struct svd_data *data = svd->data;

    PetscFunctionBegin;
    for (int i = 0; i < MATRICES; i++) {
        hoist_dense *matrix = data->matrices[i];
        data->matrices[i] = NULL;
        PetscCall(check_status(PETSC_COMM_SELF, hoist_dense_destroy(matrix)));
    }
    PetscCall(PetscFree(data->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode svd_set_up(SVD svd)
{
    struct svd_data *data = svd->data;
    PetscInt rows, columns;

    PetscFunctionBegin;
    SVDCheckStandard(svd);
    SVDCheckDefinite(svd);
    SVDCheckIgnored(svd, SVD_FEATURE_CONVERGENCE | SVD_FEATURE_STOPPING);
    PetscCall(settings_reject_unknown((PetscObject)svd));
    PetscCall(SlepcBasisDestroy_Private(&svd->nini, &svd->IS));
    PetscCall(SlepcBasisDestroy_Private(&svd->ninil, &svd->ISL));
    PetscCall(MatGetSize(svd->OP, &rows, &columns));
    if (svd->ncv == SLEPC_UNSET)
        svd->ncv = data->chosen_ncv = PetscMin(rows, columns);
    if (svd->max_it == SLEPC_UNSET) {
        svd->max_it = 1;
        data->set_max_it = true;
    }
    svd->nsv = PetscMax(svd->nsv, 1);
    svd->leftbasis = PETSC_TRUE;
    PetscCall(SVDAllocateSolution(svd, 0));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode svd_set_from_options(SVD svd, option_items PetscOptionsObject)
{
    PetscFunctionBegin;
    (void)PetscOptionsObject;
    PetscCall(settings_reject_unknown((PetscObject)svd));
    PetscCall(context_prepare(comm_of(svd)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_matrix(SVD svd, PetscInt rows, PetscInt columns, hoist_dense **matrix)
{
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = rows, .columns = columns};
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(context_of(comm_of(svd), &context));
    PetscCall(check_status(comm_of(svd), hoist_dense_create(context, SCALAR_TYPE, &shape, matrix)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds all values, and the vectors of the `count` largest. */
static PetscErrorCode decompose(SVD svd, PetscInt rows, PetscInt columns, PetscInt count)
{
    struct svd_data *data = svd->data;
    hoist_dense **m = data->matrices;
    const bool wide = rows < columns;
    const hoist_range longer = {0, 0, wide ? count : rows, wide ? columns : count};

    PetscFunctionBegin;
    PetscCall(PetscMalloc1(PetscMin(rows, columns), &data->values));
    PetscCall(create_matrix(svd, rows, columns, &m[COPY]));
    PetscCall(create_matrix(svd, wide ? rows : count, wide ? count : columns, &m[SHORTER]));
    PetscCall(check_status(comm_of(svd), hoist_dense_view(m[COPY], longer, &m[LONGER])));
    PetscCall(fill_dense(svd->OP, m[COPY]));
    PetscCall(PetscLogEventBegin(svd_event, svd, 0, 0, 0));
    const hoist_status status =
        hoist_svd(m[COPY], data->values, m[wide ? SHORTER : LONGER], m[wide ? LONGER : SHORTER]);
    PetscCall(PetscLogEventEnd(svd_event, svd, 0, 0, 0));
    PetscCall(check_status(comm_of(svd), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fills a basis with the columns of op(vectors) from `first` on. */
static PetscErrorCode store_vectors(SVD svd, hoist_transpose op, hoist_dense *vectors,
                                    PetscInt first, BV basis)
{
    struct svd_data *data = svd->data;
    hoist_dense **kept = &data->matrices[KEPT];
    PetscInt length;
    Mat target;

    PetscFunctionBegin;
    PetscCall(BVGetSizes(basis, NULL, &length, NULL));
    const hoist_range range = op == HOIST_NO_TRANSPOSE ? (hoist_range){0, first, length, svd->ncv}
                                                       : (hoist_range){first, 0, svd->ncv, length};
    hoist_dense_destroy(*kept);
    PetscCall(check_status(comm_of(svd), hoist_dense_view(vectors, range, kept)));
    PetscCall(BVSetActiveColumns(basis, 0, svd->ncv));
    PetscCall(BVGetMat(basis, &target));
    PetscCall(fetch_dense(op, *kept, target));
    PetscCall(BVRestoreMat(basis, &target));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* SVDSolve then sorts the triplets as the program wants them. */
static PetscErrorCode svd_solve(SVD svd)
{
    const struct svd_data *data = svd->data;
    PetscInt rows, columns;

    PetscFunctionBegin;
    note_served("SVDSolve");
    PetscCall(release(svd));
    PetscCall(MatGetSize(svd->OP, &rows, &columns));
    const bool wide = rows < columns;
    const PetscInt first = svd->which == SVD_SMALLEST ? PetscMin(rows, columns) - svd->ncv : 0;
    PetscCall(decompose(svd, rows, columns, first + svd->ncv));
    PetscCall(store_vectors(svd, wide ? HOIST_CONJUGATE_TRANSPOSE : HOIST_NO_TRANSPOSE,
                            data->matrices[LONGER], first, svd->U));
    PetscCall(store_vectors(svd, wide ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE,
                            data->matrices[SHORTER], first, svd->V));
    for (PetscInt i = 0; i < svd->ncv; i++)
        svd->sigma[i] = (PetscReal)data->values[first + i];
    svd->nconv = svd->ncv;
    svd->its = 1;
    svd->reason = SVD_CONVERGED_TOL;
    PetscCall(release(svd));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode svd_view(SVD svd, PetscViewer viewer)
{
    PetscBool ascii;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
    if (ascii)
        PetscCall(view_teams(comm_of(svd), viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The next matrix may have more triplets. */
static PetscErrorCode svd_reset(SVD svd)
{
    struct svd_data *data = svd->data;

    PetscFunctionBegin;
    if (data->chosen_ncv > 0 && svd->ncv == data->chosen_ncv)
        svd->ncv = SLEPC_UNSET;
    data->chosen_ncv = 0;
    PetscCall(release(svd));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* SVDSetType leaves these settings to the next type, which would fail or be slow with them. */
static PetscErrorCode svd_destroy(SVD svd)
{
    const struct svd_data *data = svd->data;

    PetscFunctionBegin;
    if (data->set_max_it && svd->max_it == 1)
        svd->max_it = SLEPC_UNSET;
    if (data->set_implicit_transpose)
        svd->impltrans = PETSC_FALSE;
    PetscCall(svd_reset(svd));
    PetscCall(PetscFree(svd->data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_svd(SVD svd)
{
    struct svd_data *data;

    PetscFunctionBegin;
    PetscCall(PetscNew(&data));
    svd->data = data;
    /* Or SVDSetUp would form A^H on the host, which can take longer than the solve. */
    data->set_implicit_transpose = !svd->impltrans;
    svd->impltrans = PETSC_TRUE;
    svd->ops->setfromoptions = svd_set_from_options;
    svd->ops->setup = svd_set_up;
    svd->ops->solve = svd_solve;
    svd->ops->view = svd_view;
    svd->ops->reset = svd_reset;
    svd->ops->destroy = svd_destroy;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode svd_register(void)
{
    PetscFunctionBegin;
    PetscCall(SVDRegister(TYPE_NAME, create_svd));
    PetscCall(PetscLogEventRegister("HoistSVD", SVD_CLASSID, &svd_event));
    PetscFunctionReturn(PETSC_SUCCESS);
}

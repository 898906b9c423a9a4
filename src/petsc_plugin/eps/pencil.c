/* Makes dense copies of A and B on the devices, and calls hoist_eigh_accurate on them. */
#include "eps/pencil.h"

#include "common/contexts.h"
#include "mat/densify.h"

PetscLogEvent eigensolve_event;

PetscErrorCode pencil_register_event(void)
{
    return PetscLogEventRegister("HoistEigensolve", EPS_CLASSID, &eigensolve_event);
}

static hoist_status create(hoist_context *context, PetscInt rows, PetscInt columns,
                           hoist_dense **matrix)
{
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = rows, .columns = columns};
    return hoist_dense_create(context, SCALAR_TYPE, &shape, matrix);
}

static void release(hoist_dense **matrix, hoist_status *status)
{
    const hoist_status outcome = hoist_dense_destroy(*matrix);
    *matrix = NULL;
    if (*status == HOIST_OK)
        *status = outcome;
}

/* Exchanges a handle for a view, which keeps the matrix alive. */
static hoist_status narrow(hoist_dense **matrix, hoist_range range)
{
    hoist_dense *view;
    hoist_status status = hoist_dense_view(*matrix, range, &view);
    release(matrix, &status);
    *matrix = view;
    return status;
}

static PetscErrorCode allocate(struct pencil *pencil, Mat model, bool generalized, PetscInt vectors)
{
    hoist_context *context;

    PetscFunctionBegin;
    PetscCall(pencil_clear(pencil));
    PetscCall(context_of(comm_of(model), &context));
    PetscCall(MatGetSize(model, &pencil->order, NULL));
    const hoist_eigen_shape shape = {.size = sizeof shape,
                                     .type = SCALAR_TYPE,
                                     .order = pencil->order,
                                     .vectors = vectors,
                                     .generalized = generalized,
                                     .memory = HOIST_DEVICE};
    hoist_status status = hoist_eigh_check(context, &shape);
    if (status == HOIST_OK)
        status = create(context, pencil->order, pencil->order, &pencil->a);
    if (status == HOIST_OK && generalized)
        status = create(context, pencil->order, pencil->order, &pencil->b);
    PetscCall(check_status(comm_of(model), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_load(struct pencil *pencil, Mat a, Mat b, PetscInt vectors)
{
    PetscFunctionBegin;
    PetscCall(allocate(pencil, a, b != NULL, vectors));
    PetscCall(fill_dense(a, pencil->a));
    if (b)
        PetscCall(fill_dense(b, pencil->b));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static hoist_status call_solver(struct pencil *pencil, const struct deflation *deflation,
                                struct choice *choice, double *values, double *doubts)
{
    const hoist_eigen_request request = {
        .size = sizeof request, .subset = HOIST_BY_CHOICE, .choose = choice_make, .user = choice};
    hoist_eigen_accuracy accuracy = {.size = sizeof accuracy,
                                     .constraints = deflation->constraints,
                                     .doubts = doubts,
                                     .any_b = 1};
    choice->doubts = doubts;
    hoist_status status = hoist_eigh_accurate(pencil->a, pencil->b, &request, values, pencil->z,
                                              &pencil->result, &accuracy);
    choice->doubts = NULL;
    pencil->shifts = accuracy.shifts;
    release(&pencil->a, &status);
    release(&pencil->b, &status);
    return status;
}

PetscErrorCode pencil_solve(struct pencil *pencil, const struct deflation *deflation,
                            struct choice *choice, PetscInt columns, hoist_status *status)
{
    hoist_context *context;
    double *values, *doubts;

    PetscFunctionBegin;
    pencil->result = (hoist_eigen_result){.size = sizeof pencil->result};
    PetscCall(context_of(comm_of(choice->eps), &context));
    *status = columns > 0 ? create(context, pencil->order, columns, &pencil->z) : HOIST_OK;
    if (*status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscMalloc2(pencil->order, &values, pencil->order, &doubts));
    PetscCall(PetscLogEventBegin(eigensolve_event, choice->eps, 0, 0, 0));
    *status = call_solver(pencil, deflation, choice, values, doubts);
    PetscCall(PetscLogEventEnd(eigensolve_event, choice->eps, 0, 0, 0));
    PetscCall(PetscFree2(values, doubts));
    PetscCall(choice->error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_get_vectors(struct pencil *pencil, PetscInt count, Mat target)
{
    PetscFunctionBegin;
    PetscCall(check_status(comm_of(target),
                           narrow(&pencil->z, (hoist_range){0, 0, pencil->order, count})));
    PetscCall(fetch_dense(HOIST_NO_TRANSPOSE, pencil->z, target));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_clear(struct pencil *pencil)
{
    hoist_status status = HOIST_OK;
    release(&pencil->a, &status);
    release(&pencil->b, &status);
    release(&pencil->z, &status);
    return check_status(PETSC_COMM_SELF, status);
}

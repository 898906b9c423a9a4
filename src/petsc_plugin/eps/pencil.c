#include "pencil.h"

#include "../contexts.h"
#include "../densify.h"
#include "../device.h"

static PetscLogEvent eigensolve_event;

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

static PetscErrorCode make_room(struct pencil *pencil, Mat model, bool generalized,
                                PetscInt vectors)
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

static PetscErrorCode fill(Mat source, hoist_dense *target)
{
    hoist_status status;

    PetscFunctionBegin;
    PetscCall(PetscLogEventBegin(events.dense_fill, source, 0, 0, 0));
    PetscCall(densify(source, target, &status));
    PetscCall(PetscLogEventEnd(events.dense_fill, source, 0, 0, 0));
    PetscCall(check_status(comm_of(source), status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes sign (A - shift B): with entries if PETSc can add the two, and as an operator if not. */
static PetscErrorCode combine(Mat a, Mat b, struct form form, Mat *sum)
{
    const PetscScalar weights[] = {(PetscReal)form.sign, (PetscReal)(-form.sign * form.shift)};
    PetscBool addable, alike;
    MatType type;

    PetscFunctionBegin;
    PetscCall(MatGetType(a, &type));
    PetscCall(PetscObjectTypeCompare((PetscObject)b, type, &alike));
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)a, &addable, MATSEQAIJ, MATMPIAIJ,
                                            MATSEQDENSE, MATMPIDENSE, ""));
    if (addable && alike) {
        PetscCall(MatDuplicate(a, MAT_COPY_VALUES, sum));
        PetscCall(MatScale(*sum, weights[0]));
        PetscCall(MatAXPY(*sum, weights[1], b, DIFFERENT_NONZERO_PATTERN));
    } else {
        PetscCall(MatCreateComposite(comm_of(a), 2, (Mat[]){a, b}, sum));
        PetscCall(MatCompositeSetScalings(*sum, weights));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_load(struct pencil *pencil, Mat a, Mat b, struct form form, PetscInt vectors)
{
    Mat sum;

    PetscFunctionBegin;
    PetscCall(make_room(pencil, a, b != NULL, vectors));
    PetscCall(fill(form.sign ? b : a, pencil->a));
    if (form.sign) {
        PetscCall(combine(a, b, form, &sum));
        PetscCall(fill(sum, pencil->b));
        PetscCall(MatDestroy(&sum));
    } else if (b) {
        PetscCall(fill(b, pencil->b));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static hoist_status restrict_matrix(const struct deflation *deflation, PetscInt order,
                                    hoist_dense **matrix)
{
    const int64_t first = deflation->rank, rest = order - first;
    if (!*matrix || first == 0)
        return HOIST_OK;
    const hoist_status status = deflation_rotate(deflation, *matrix);
    return status == HOIST_OK ? narrow(matrix, (hoist_range){first, first, rest, rest}) : status;
}

/* The rows of Z that belong to the deflation space stay zero. */
static hoist_status call_solver(struct pencil *pencil, const struct deflation *deflation,
                                struct choice *choice, PetscInt columns, double *values,
                                hoist_eigen_result *result)
{
    const hoist_eigen_request request = {
        .size = sizeof request, .subset = HOIST_BY_CHOICE, .choose = choice_make, .user = choice};
    const hoist_range free_rows = {deflation->rank, 0, pencil->order - deflation->rank, columns};
    hoist_dense *vectors = NULL;
    hoist_status status = restrict_matrix(deflation, pencil->order, &pencil->a);
    if (status == HOIST_OK)
        status = restrict_matrix(deflation, pencil->order, &pencil->b);
    if (status == HOIST_OK && pencil->z)
        status = hoist_dense_view(pencil->z, free_rows, &vectors);
    if (status == HOIST_OK)
        status = hoist_eigh(pencil->a, pencil->b, &request, values, vectors, result);
    release(&vectors, &status);
    release(&pencil->a, &status);
    release(&pencil->b, &status);
    return status;
}

PetscErrorCode pencil_solve(struct pencil *pencil, const struct deflation *deflation,
                            struct choice *choice, PetscInt columns, hoist_eigen_result *result,
                            hoist_status *status)
{
    hoist_context *context;
    double *values;

    PetscFunctionBegin;
    *result = (hoist_eigen_result){.size = sizeof *result};
    PetscCall(context_of(comm_of(choice->eps), &context));
    *status = columns > 0 ? create(context, pencil->order, columns, &pencil->z) : HOIST_OK;
    if (*status != HOIST_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscMalloc1(pencil->order, &values));
    PetscCall(PetscLogEventBegin(eigensolve_event, choice->eps, 0, 0, 0));
    *status = call_solver(pencil, deflation, choice, columns, values, result);
    PetscCall(PetscLogEventEnd(eigensolve_event, choice->eps, 0, 0, 0));
    PetscCall(PetscFree(values));
    PetscCall(choice->error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_get_vectors(struct pencil *pencil, const struct deflation *deflation,
                                  PetscInt count, Mat target)
{
    struct slab slab = {.columns = count};
    hoist_dense *wrapped;

    PetscFunctionBegin;
    hoist_status status = narrow(&pencil->z, (hoist_range){0, 0, pencil->order, count});
    if (status == HOIST_OK)
        status = deflation_rotate_back(deflation, pencil->z);
    PetscCall(check_status(comm_of(target), status));
    PetscCall(MatDenseGetLDA(target, &slab.leading));
    PetscCall(memory_of_matrix(comm_of(target), target, &slab.memory));
    PetscCall(dense_begin_write(target, slab.memory, &slab.values));
    PetscCall(wrap_slab(target, slab, &wrapped, &status));
    if (status == HOIST_OK)
        status = hoist_dense_copy(HOIST_NO_TRANSPOSE, pencil->z, wrapped);
    release(&wrapped, &status);
    PetscCall(dense_end_write(target, slab.memory, &slab.values));
    PetscCall(check_status(comm_of(target), status));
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

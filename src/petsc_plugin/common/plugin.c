/* Hoist's statuses as PETSc errors, and small helpers on PETSc's objects. */
#include "common/plugin.h"

#include <petsc/private/petscimpl.h>

struct events events;

/* Lack of device memory is not PETSC_ERR_MEM, for which PETSc reports on the host's heap. */
static PetscErrorCode error_code(hoist_status status)
{
    switch (status) {
    case HOIST_ERROR_ARGUMENT:
    case HOIST_ERROR_OPTION:
        return PETSC_ERR_ARG_WRONG;
    case HOIST_ERROR_UNSUPPORTED:
        return PETSC_ERR_SUP;
    case HOIST_ERROR_NOT_FINITE:
        return PETSC_ERR_FP;
    case HOIST_ERROR_ZERO_PIVOT:
        return PETSC_ERR_MAT_LU_ZRPVT;
    default:
        return PETSC_ERR_LIB;
    }
}

static struct raised raised;

struct raised being_raised(void)
{
    return raised;
}

PetscErrorCode raise_status(MPI_Comm comm, hoist_status status, const char *message)
{
    raised = (struct raised){status, message};
    const PetscErrorCode error = PetscError(comm, __LINE__, __func__, __FILE__, error_code(status),
                                            PETSC_ERROR_INITIAL, "Hoist: %s", message);
    raised = (struct raised){HOIST_OK, NULL};
    return error ? error : error_code(status);
}

PetscErrorCode check_status(MPI_Comm comm, hoist_status status)
{
    return status == HOIST_OK ? PETSC_SUCCESS : raise_status(comm, status, hoist_error_message());
}

const char *prefix_of(const void *object)
{
    const char *const prefix = ((const struct _p_PetscObject *)object)->prefix;
    return prefix ? prefix : "";
}

PetscErrorCode fill_with_infinity(Vec vector)
{
    PetscScalar *values;
    PetscInt rows;

    PetscFunctionBegin;
    PetscCall(VecGetLocalSize(vector, &rows));
    PetscCall(VecGetArrayWrite(vector, &values));
    for (PetscInt i = 0; i < rows; i++)
        values[i] = INFINITY;
    PetscCall(VecRestoreArrayWrite(vector, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reduce_and(MPI_Comm comm, bool *holds)
{
    int all = *holds;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, comm));
    *holds = all;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode attach_data(PetscObject object, const char *key, void *data,
                           PetscErrorCode (*destroy)(container_argument))
{
    PetscContainer container;

    PetscFunctionBegin;
    PetscCall(PetscContainerCreate(comm_of(object), &container));
    PetscCall(PetscContainerSetPointer(container, data));
    PetscCall(container_set_destructor(container, destroy));
    PetscCall(PetscObjectCompose(object, key, (PetscObject)container));
    PetscCall(PetscContainerDestroy(&container));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_attached(PetscObject object, const char *key, void **data)
{
    PetscContainer container;

    PetscFunctionBegin;
    *data = NULL;
    PetscCall(PetscObjectQuery(object, key, (PetscObject *)&container));
    if (container)
        PetscCall(PetscContainerGetPointer(container, data));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode is_dense(Mat matrix, bool *dense)
{
    PetscBool match;

    PetscFunctionBegin;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)matrix, &match, MATSEQDENSE, MATMPIDENSE, ""));
    *dense = match;
    PetscFunctionReturn(PETSC_SUCCESS);
}

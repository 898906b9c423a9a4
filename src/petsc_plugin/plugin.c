#include "plugin.h"

#include "contexts.h"
#include "factor.h"
#include "run_link.h"

struct events events;

static PetscErrorCode register_events(void)
{
    PetscClassId class = 0;

    PetscFunctionBegin;
    PetscCall(PetscClassIdRegister("Hoist", &class));
    PetscCall(PetscLogEventRegister("HoistContext", class, &events.context));
    PetscCall(PetscLogEventRegister("HoistMatCreate", class, &events.matrix));
    PetscCall(PetscLogEventRegister("HoistMatValues", class, &events.values));
    PetscCall(PetscLogEventRegister("HoistPCSetUp", class, &events.pc_setup));
    PetscCall(PetscLogEventRegister("HoistPCApply", class, &events.pc_apply));
    PetscCall(PetscLogEventRegister("HoistSolve", class, &events.solve));
    PetscCall(PetscLogEventRegister("HoistDenseFill", class, &events.dense_fill));
    PetscCall(PetscLogEventRegister("HoistFactor", class, &events.factor));
    PetscCall(PetscLogEventRegister("HoistFactorSolve", class, &events.factor_solve));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode hoist_plugin_register(void)
{
    PetscFunctionBegin;
    PetscCall(register_events());
    PetscCall(register_ksp_and_attach());
    PetscCall(PCRegister(TYPE_NAME, create_pc));
    PetscCall(register_factor_package());
    PetscCall(PetscRegisterFinalize(contexts_destroy));
    PetscFunctionReturn(PETSC_SUCCESS);
}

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

PetscErrorCode check_status(MPI_Comm comm, hoist_status status)
{
    PetscFunctionBegin;
    PetscCheck(status == HOIST_OK, comm, error_code(status), "Hoist: %s", hoist_error_message());
    PetscFunctionReturn(PETSC_SUCCESS);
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

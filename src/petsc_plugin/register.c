/* Registers all that the plug-in offers with PETSc. */
#include "common/contexts.h"
#include "factor/package.h"
#include "factor/pc_link.h"
#include "ksp/preonly.h"
#include "pc/edges.h"
#include "take/hooks.h"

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
    PetscCall(register_preonly());
    PetscCall(PCRegister(TYPE_NAME, create_pc));
    PetscCall(register_factor_package());
    PetscCall(register_pc_links());
    PetscCall(register_edges());
    PetscCall(PetscRegisterFinalize(contexts_destroy));
    PetscFunctionReturn(PETSC_SUCCESS);
}

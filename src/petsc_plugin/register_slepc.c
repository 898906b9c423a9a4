/* The entry of the SLEPc plug-in. */
#include "eps/eps.h"
#include "svd/svd.h"

PetscErrorCode hoist_plugin_register_slepc(void)
{
    PetscFunctionBegin;
    PetscCall(eps_register());
    PetscCall(svd_register());
    PetscFunctionReturn(PETSC_SUCCESS);
}

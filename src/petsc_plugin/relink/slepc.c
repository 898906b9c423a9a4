/* The entry of libhoist_slepc_static. */
#include "../common/plugin.h"

#include <hoist/petsc.h>

PetscErrorCode HoistRegisterEPS(void)
{
    const PetscErrorCode error = HoistRegister();
    return error ? error : hoist_plugin_register_slepc();
}

FORTRAN_ENTRY(hoistregistereps_, HoistRegisterEPS)

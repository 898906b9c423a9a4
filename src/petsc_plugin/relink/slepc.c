/* The entry of libhoist_slepc_static. */
#include "../eps/eps.h"

#include <hoist/petsc.h>

PetscErrorCode HoistRegisterEPS(void)
{
    const PetscErrorCode error = HoistRegister();
    return error ? error : hoist_plugin_register_eps();
}

FORTRAN_ENTRY(hoistregistereps_, HoistRegisterEPS)

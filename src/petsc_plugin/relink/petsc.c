/* The entry of libhoist_petsc_static, for programs that cannot load a plug-in. */
#include "../loader/variant.h"
#include "common/plugin.h"

#include <hoist/petsc.h>

PetscErrorCode HoistRegister(void)
{
    const struct petsc_probe probe = {.version = (any_function)PetscGetVersionNumber,
                                      .create = (any_function)PetscOptionsCreate,
                                      .destroy = (any_function)PetscOptionsDestroy,
                                      .set = (any_function)PetscOptionsSetValue,
                                      .get_integer = (any_function)PetscOptionsGetInt,
                                      .get_scalar = (any_function)PetscOptionsGetScalar};
    char variant[64] = "of an unknown kind";
    PetscBool initialized = PETSC_FALSE;

    /* PETSc's macros reach into its structs, so none is used before it is known to fit. */
    if (PetscInitialized(&initialized) != 0 || !initialized) {
        fputs("hoist: call HoistRegister after PetscInitialize\n", stderr);
        return PETSC_ERR_ORDER;
    }
    if (name_variant(&probe, variant, sizeof variant) && strcmp(variant, HOIST_VARIANT) == 0)
        return hoist_plugin_register();
    if (PetscGlobalRank == 0)
        fprintf(stderr,
                "hoist: the program uses PETSc %s, but libhoist_petsc_static was built for %s. "
                "Build Hoist with PETSC_DIR and PETSC_ARCH set to the program's.\n",
                variant, HOIST_VARIANT);
    return PETSC_ERR_LIB;
}

FORTRAN_ENTRY(hoistregister_, HoistRegister)

/* Learns how a loaded PETSc was configured, without its headers. */
#ifndef HOIST_PETSC_PLUGIN_VARIANT_H
#define HOIST_PETSC_PLUGIN_VARIANT_H

#include "../../preload/symbols.h"

#include <stddef.h>

/* PETSc's PetscGetVersionNumber, and its PetscOptions functions Create, Destroy, SetValue, GetInt
 * and GetScalar. Any may be NULL. */
struct petsc_probe {
    any_function version, create, destroy, set, get_integer, get_scalar;
};

/* Writes a name such as 3.18-real-double-int32. False if the functions do not answer as PETSc's. */
bool name_variant(const struct petsc_probe *petsc, char *name, size_t size);

#endif

/* Keeps an EPS's spectral transformation idle. It exists to speed up iterations, and Hoist, which
 * finds any eigenvalue as easily as any other, works on A and B themselves. */
#ifndef HOIST_PETSC_PLUGIN_EPS_TRANSFORM_H
#define HOIST_PETSC_PLUGIN_EPS_TRANSFORM_H

#include "common/plugin.h"

#include <slepceps.h>

/* Sees to it that the STSetUp which follows the EPS's own set-up builds and factors nothing. Under
 * shift-and-invert, `which` defaults to the target. */
PetscErrorCode transform_bypass(EPS eps);

/* Lets the ST build its operator after all, should the program go on to use it. */
PetscErrorCode transform_restore(EPS eps);

/* Calls the monitors with the solution, which they would otherwise map back through the ST. */
PetscErrorCode transform_call_monitors(EPS eps);

#endif

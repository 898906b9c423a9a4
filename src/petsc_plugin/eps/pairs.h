/* The eigenpairs as an EPS keeps them. Every call is collective. */
#ifndef HOIST_PETSC_PLUGIN_EPS_PAIRS_H
#define HOIST_PETSC_PLUGIN_EPS_PAIRS_H

#include "eps/eps.h"

/* Allocates `count` pairs, and discards the earlier ones. */
PetscErrorCode pairs_allocate(EPS eps, PetscInt count);

/* Stores the choice's values and the pencil's vectors, best first and scaled as SLEPc has them. */
PetscErrorCode pairs_store(EPS eps);

/* Fills the error estimates from the residuals. */
PetscErrorCode pairs_measure(EPS eps);

#endif

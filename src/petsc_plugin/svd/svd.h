/* The SVD type: SLEPc's standard singular value problems, solved by hoist_svd. */
#ifndef HOIST_PETSC_PLUGIN_SVD_SVD_H
#define HOIST_PETSC_PLUGIN_SVD_SVD_H

#include "common/plugin.h"

PetscErrorCode svd_register(void);

#endif

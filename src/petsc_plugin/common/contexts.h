/* One Hoist context for each ordered set of ranks, kept until PetscFinalize. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_CONTEXTS_H
#define HOIST_PETSC_PLUGIN_COMMON_CONTEXTS_H

#include "common/plugin.h"

/* The context of `comm`, made on first use from the unprefixed -hoist_ options. Collective. */
PetscErrorCode context_of(MPI_Comm comm, hoist_context **context) SHARED(context_of);

/* Reads those options now, and makes the context unless PETSc may yet start a device that it should
 * share. Collective. */
PetscErrorCode context_prepare(MPI_Comm comm) SHARED(context_prepare);

/* For --take: the least order of a system that Hoist is likely to solve faster, or is asked to. And
 * whether the context runs on GPUs or was asked to run without, which opens it. Both are the same
 * on all ranks whatever their options, and communicate only the first time. */
PetscErrorCode context_least_order(MPI_Comm comm, int64_t *order);
PetscErrorCode context_can_offload(MPI_Comm comm, bool *can_offload);

/* Says on standard error, once for each context, that a right-hand side had no exact solution. */
PetscErrorCode context_report_inconsistency(MPI_Comm comm, double share);

PetscErrorCode contexts_destroy(void);

#endif

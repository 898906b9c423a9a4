/* The memory of a dense factor: on the devices, or in the ranks' own, from where Hoist streams it.
 * Every call is collective. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_STORE_H
#define HOIST_PETSC_PLUGIN_FACTOR_STORE_H

#include "common/plugin.h"

/* Zero is empty. */
struct factor_store {
    hoist_dense *matrix;
    PetscScalar *host_rows; /* NULL on the devices */
    const char *advice;     /* for a matrix that fits nowhere, or NULL; clearing keeps it */
};

/* Allocates a square matrix like `model` in an empty store, on the devices if it fits there. */
PetscErrorCode factor_store_create(struct factor_store *store, Mat model);

/* Frees the store and allocates it in host memory. Its entries are lost. */
PetscErrorCode factor_store_restart_on_host(struct factor_store *store, Mat model);

/* Copies the entries to host memory and frees the device matrix. If the copy fails, the store is
 * unchanged. */
PetscErrorCode factor_store_move_to_host(struct factor_store *store, Mat model,
                                         hoist_status *status);

PetscErrorCode factor_store_clear(struct factor_store *store);

#endif

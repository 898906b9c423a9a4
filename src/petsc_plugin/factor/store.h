/* The memory of a dense factor: on the devices, or in the ranks' own, from where Hoist streams it.
 * Every call is collective. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_STORE_H
#define HOIST_PETSC_PLUGIN_FACTOR_STORE_H

#include "common/plugin.h"

/* Zero is empty. */
struct factor_store {
    hoist_dense *matrix;
    PetscScalar *host_rows; /* NULL on the devices */
};

/* Gives an empty store room for a square matrix like `model`, on the devices if they have it. */
PetscErrorCode factor_store_create(struct factor_store *store, Mat model);

/* Replaces the store's room by some on the host, losing what it held. */
PetscErrorCode factor_store_restart_on_host(struct factor_store *store, Mat model);

/* Moves what the store holds to the host. If the devices lack the room even for that, it stays. */
PetscErrorCode factor_store_evacuate(struct factor_store *store, Mat model, hoist_status *status);

PetscErrorCode factor_store_clear(struct factor_store *store);

#endif

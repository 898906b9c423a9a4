/* The coordinates that PCSetCoordinates gives, from which multigrid makes rigid-body modes. */
#ifndef HOIST_PETSC_PLUGIN_PC_COORDINATES_H
#define HOIST_PETSC_PLUGIN_PC_COORDINATES_H

#include "mat/device_matrix.h"

/* Zero means that none were given. */
struct coordinates {
    PetscInt dimensions, points;
    PetscReal *values;
    uint64_t serial; /* different for each set that this process is given */
    /* As they were last sent: the rigid-body modes that they give, and if any, a node's rows. */
    PetscInt modes, block_size;
};

PetscErrorCode coordinates_set(struct coordinates *coordinates, PetscInt dimensions,
                               PetscInt points, const PetscReal *values);
PetscErrorCode coordinates_clear(struct coordinates *coordinates);

/* Passes them on to the copy of `matrix`, or none if they are not its nodes or rows. Collective. */
PetscErrorCode coordinates_send(struct coordinates *coordinates, Mat matrix,
                                struct device_matrix *copy);

#endif

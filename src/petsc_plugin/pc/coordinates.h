/* Rigid-body modes from the coordinates that PCSetCoordinates gives. */
#ifndef HOIST_PETSC_PLUGIN_PC_COORDINATES_H
#define HOIST_PETSC_PLUGIN_PC_COORDINATES_H

#include "mat/device_matrix.h"

/* Zero means that none were given. */
struct coordinates {
    PetscInt dimensions, points;
    PetscReal *values;
    uint64_t serial; /* different for each set that this process is given */
};

struct modes {
    bool of_field; /* they are a field's near-null vectors, and not made from coordinates */
    PetscInt block_size, count;
    Vec *vectors;
};

PetscErrorCode coordinates_set(struct coordinates *coordinates, PetscInt dimensions,
                               PetscInt points, const PetscReal *values);
PetscErrorCode coordinates_clear(struct coordinates *coordinates);

/* Passes them on to the copy of `matrix`, or none if they are not its nodes or rows. Collective. */
PetscErrorCode coordinates_send(const struct coordinates *coordinates, Mat matrix,
                                struct device_matrix *copy);

/* Makes a translation for each unknown of a node, and the rotations of the first two or three. A
 * problem with fewer unknowns a node than dimensions has no modes, and neither has one whose
 * points are not its nodes. Collective. */
PetscErrorCode modes_create(const struct coordinates *coordinates, Mat matrix, struct modes *modes);
PetscErrorCode modes_as_space(const struct modes *modes, struct space *space);
PetscErrorCode modes_clear(struct modes *modes);

#endif

/* Tells Hoist the fields of a PC's matrix, from whatever the program has given. */
#ifndef HOIST_PETSC_PLUGIN_PC_FIELDS_H
#define HOIST_PETSC_PLUGIN_PC_FIELDS_H

#include "mat/device_matrix.h"

enum { MOST_SPLITS = 8 };

/* The rows of each field. Zero is none. */
struct splits {
    PetscInt count; /* may exceed MOST_SPLITS, and then they are of no use */
    IS rows[MOST_SPLITS];
    uint64_t serial; /* different for each list that this process is given */
};

PetscErrorCode splits_add(struct splits *splits, IS rows);
PetscErrorCode splits_clear(struct splits *splits);

/* Near-null vectors that take the place of a matrix's own. */
struct modes {
    PetscInt block_size, count;
    Vec *vectors;
};

PetscErrorCode modes_as_space(const struct modes *modes, struct space *space);
PetscErrorCode modes_clear(struct modes *modes);

/* Passes the fields on to the copy of the PC's matrix, unless it has them: those of `splits`, else
 * a nest's, else the DM's. Rows in which only the operator's diagonal is zero are declared
 * constraints. If a saddle point's first field has near-null vectors, and `modes` is empty, they
 * are put there. Collective. */
PetscErrorCode fields_send(PC pc, const struct splits *splits, struct device_matrix *copy,
                           struct modes *modes);

#endif

/* A hoist_matrix together with what it has been told, so that nothing is sent twice. */
#ifndef HOIST_PETSC_PLUGIN_HOISTED_H
#define HOIST_PETSC_PLUGIN_HOISTED_H

#include "plugin.h"

struct hoisted {
    hoist_matrix *matrix; /* NULL if there is none yet */
    uint64_t serial;      /* different for each hoist_matrix that this process makes; 0 for none */
    uint64_t values;      /* likewise for each set of values */
    PetscInt block_size;
    PetscObjectId spaces[HOIST_NEAR_NULL_SPACE + 1]; /* the id of each space that it has */
};

/* The span of some vectors and perhaps the constant. Zero is the empty space. */
struct space {
    PetscObjectId id; /* of a PETSc object that exists as long as the space stays the same */
    PetscBool constant;
    PetscInt count;
    const Vec *vectors;
};

/* Takes charge of a new matrix. `hoisted` must be empty. */
void hoisted_adopt(struct hoisted *hoisted, hoist_matrix *matrix);

/* Says that the matrix has been given new values. */
void hoisted_note_values(struct hoisted *hoisted);

/* Gives up the matrix, if there is one. Collective, like all that follow. */
PetscErrorCode hoisted_clear(struct hoisted *hoisted);

/* Passes on the null spaces of `source` and of its transpose. */
PetscErrorCode hoisted_set_null_spaces(struct hoisted *hoisted, Mat source);

/* Passes on what multigrid wants to know. An empty `modes` stands for the near-null space and
 * block size of `source`. */
PetscErrorCode hoisted_set_structure(struct hoisted *hoisted, Mat source, const struct space *modes,
                                     PetscInt block_size);

/* Raises an error unless the matrix is square, with rows and columns distributed alike. */
PetscErrorCode check_square(Mat matrix);

#endif

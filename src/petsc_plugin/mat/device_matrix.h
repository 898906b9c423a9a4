/* A hoist_matrix with a record of the block size and null spaces last set on it, so that none is
 * sent twice. */
#ifndef HOIST_PETSC_PLUGIN_MAT_DEVICE_MATRIX_H
#define HOIST_PETSC_PLUGIN_MAT_DEVICE_MATRIX_H

#include "mat/rows.h"

/* What a matrix's fields were found from. */
struct field_sources {
    bool known, sent; /* they have been looked for; and there were some */
    uint64_t splits;
    PetscObjectId dm, matrix;
};

struct device_matrix {
    hoist_matrix *matrix; /* NULL if there is none yet */
    uint64_t serial;      /* different for each hoist_matrix that this process makes; 0 for none */
    uint64_t values;      /* likewise for each set of values */
    uint64_t coordinates; /* the serial of those that it has, or 0 */
    uint64_t edges;       /* likewise for what it knows of its edge elements */
    struct field_sources field_sources;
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

/* Takes charge of a new matrix. `copy` must be empty. */
void device_matrix_adopt(struct device_matrix *copy, hoist_matrix *matrix);

/* Says that the matrix has been given new values. */
void device_matrix_note_values(struct device_matrix *copy);

/* Gives up the matrix, if there is one. Collective, like all that follow. */
PetscErrorCode device_matrix_clear(struct device_matrix *copy);

/* Makes the copy from the rows of `source` or, unless the pattern is new, sends only their
 * values. */
PetscErrorCode device_matrix_send(struct device_matrix *copy, Mat source, struct rows *rows,
                                  bool new_pattern, hoist_status *status);

/* Passes on the null spaces of `source` and of its transpose. */
PetscErrorCode device_matrix_set_null_spaces(struct device_matrix *copy, Mat source);

/* Passes on what multigrid wants to know. A block size of 0 stands for that of `source` and its
 * near-null space, in place of `modes`. */
PetscErrorCode device_matrix_set_structure(struct device_matrix *copy, Mat source,
                                           const struct space *modes, PetscInt block_size);

/* Raises an error unless the matrix is square, with rows and columns distributed alike. */
PetscErrorCode check_square(Mat matrix);

#endif

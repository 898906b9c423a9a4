/* One rank's rows of a PETSc matrix, as a hoist_csr. */
#ifndef HOIST_PETSC_PLUGIN_MAT_ROWS_H
#define HOIST_PETSC_PLUGIN_MAT_ROWS_H

#include "common/plugin.h"

struct block {
    Mat matrix; /* sequential AIJ; NULL if the block is absent */
    const PetscInt *row_starts, *columns;
    const PetscScalar *values;
    hoist_csr csr; /* if its memory is HOIST_DEVICE, `values` above is not borrowed */
};

/* It points into itself, so it cannot be copied. */
struct rows {
    struct block own;    /* own.csr is the whole description */
    struct block others; /* the couplings to other ranks */
    /* A matrix of another type than AIJ is copied, by PETSc or row by row. */
    bool is_copy;
    Mat converted[2]; /* the whole, or each block */
    PetscInt *row_starts, *columns;
    PetscScalar *values;
    bool is_full;       /* a dense matrix, copied within the device; `columns` has one row's */
    hoist_queue *queue; /* holds the arrays that were made on the device */
};

static inline hoist_csr describe_rows(PetscInt count, const PetscInt *row_starts,
                                      const PetscInt *columns, const PetscScalar *values)
{
    return (hoist_csr){.size = sizeof(hoist_csr),
                       .memory = HOIST_HOST,
                       .index_bytes = sizeof(PetscInt),
                       .rows = count,
                       .entries = count > 0 ? row_starts[count] : 0,
                       .row_starts = row_starts,
                       .columns = columns,
                       .values = values};
}

/* The column of an entry whose indices lie on the host. */
static inline int64_t global_column(const hoist_csr *csr, PetscInt position)
{
    const PetscInt *columns = csr->columns, *map = csr->column_map;
    return map ? map[columns[position]] : columns[position] + csr->column_offset;
}

/* Whether the matrix stores its entries itself, and whether rows_get needs no copy of them. */
PetscErrorCode rows_are_stored(Mat matrix, bool *stored);
PetscErrorCode rows_are_in_place(Mat matrix, bool *in_place);

/* Whether rows_get can get at the entries at all. */
PetscErrorCode rows_are_readable(Mat matrix, bool *readable) SHARED(rows_are_readable);

/* A number that grows with most changes to this rank's entries. */
PetscErrorCode rows_state(Mat matrix, PetscObjectState *state);

/* Points to the arrays of an AIJ matrix, or to those of a copy. With HOIST_DEVICE as `allowed`, a
 * block or a dense matrix that PETSc keeps on its device is described there, though only well
 * enough for hoist_matrix_set_values. Collective. */
PetscErrorCode rows_get(Mat matrix, hoist_memory allowed, struct rows *rows) SHARED(rows_get);

/* Whether the type is SBAIJ, which stores only the upper triangle. */
PetscErrorCode rows_are_halved(Mat matrix, bool *halved);

/* The same as rows_get on the host, but it may leave out entries below the diagonal. */
PetscErrorCode rows_get_upper(Mat matrix, struct rows *rows);

PetscErrorCode rows_restore(struct rows *rows) SHARED(rows_restore);

#endif

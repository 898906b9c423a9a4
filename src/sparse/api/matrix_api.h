/* What lies behind a hoist_matrix. */
#ifndef HOIST_SPARSE_API_MATRIX_API_H
#define HOIST_SPARSE_API_MATRIX_API_H

#include "sparse/api/caller.h"
#include "sparse/block/fields.h"
#include "sparse/curl/spaces.h"
#include "sparse/direct/direct.h"
#include "sparse/matrix/import.h"
#include "sparse/matrix/properties.h"
#include "sparse/matrix/subspace.h"
#include "sparse/nodal/coordinates.h"

/* One set of values on an owner. */
struct values {
    struct sparse_matrix *matrix; /* NULL for a callback */
    struct scaling scaling;
    struct matrix_properties properties;
};

struct hoist_matrix {
    int references;
    struct scope scope;
    struct layout layout, columns; /* of the rows and of the columns */
    struct callback callback;
    struct pattern pattern;
    int64_t version; /* counts the changes that a preconditioner would notice */
    int block_size;
    /* The rest is the owner's. */
    struct values values;
    struct sparse_matrix *transpose;                    /* made when first needed */
    struct subspace *spaces[HOIST_NEAR_NULL_SPACE + 1]; /* NULL where there is none */
    struct coordinates *coordinates;                    /* NULL where there are none */
    struct fields *fields;                              /* likewise */
    struct edge_spaces *edge_spaces;                    /* likewise */
    struct direct_analysis *analysis;                   /* NULL for a callback */
    bool needs_direct;                                  /* iterating has failed on this pattern */
};

hoist_matrix *matrix_retain(hoist_matrix *matrix);

/* Sets the fault unless rows and columns are distributed alike. `use` begins the message. */
void matrix_check_square(const hoist_matrix *matrix, const char *use);

/* On owners: the matrix or its transpose. NULL for a callback, or after a fault. */
struct sparse_matrix *matrix_oriented(hoist_matrix *matrix, hoist_transpose op);

/* An owner's row as the caller counts it, for messages. */
long long matrix_row_name(const hoist_matrix *matrix, int64_t row);

#endif

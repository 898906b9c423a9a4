/* What `hoist svd` is asked to do, and what it finds. */
#ifndef HOIST_CLI_SVD_DECOMPOSITION_H
#define HOIST_CLI_SVD_DECOMPOSITION_H

#include "common/arguments.h"
#include "dense/slab_matrix.h"

struct decomposition {
    struct arguments arguments;
    struct matrix_input file;
    hoist_context *context;
    int64_t count;              /* of the values and vectors that are wanted */
    struct slab_matrix a, u, v; /* the last two are all zeros if not wanted */
    double *values;
};

static inline int64_t singular_value_count(const struct matrix_header *header)
{
    return header->rows < header->columns ? header->rows : header->columns;
}

/* Reads the entries of the open file, decomposes the matrix, writes the vectors, reports, and
 * prints the values. Collective. */
enum exit_status decompose_file(struct decomposition *d, struct failure *failure);

/* Also closes the file and the context. Does nothing to a struct that is all zeros. Collective. */
void decomposition_free(struct decomposition *d);

#endif

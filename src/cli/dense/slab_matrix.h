/* A dense matrix in host memory, of which each rank holds a slab of whole rows (HOIST_ROW_SLABS).
 * Every call is collective. */
#ifndef HOIST_CLI_DENSE_SLAB_MATRIX_H
#define HOIST_CLI_DENSE_SLAB_MATRIX_H

#include "common/status.h"
#include "files/dense_rows.h"

#include <hoist/dense.h>
#include <string.h>

struct slab_matrix {
    struct dense_rows rows;
    hoist_dense *matrix; /* wraps `rows` */
};

/* What the matrices of one problem have in common. */
struct slab_config {
    const struct matrix_input *input; /* gives the ranks, and the file that messages name */
    hoist_context *context;
    int parts; /* doubles in a value */
};

static inline hoist_type slab_config_type(struct slab_config config)
{
    return config.parts == 1 ? HOIST_F64 : HOIST_C64;
}

/* Whether device memory is taken from the nodes' own, as on the host back end. */
static inline bool devices_use_host_memory(const hoist_binding *binding)
{
    return strcmp(binding->backend, "host") == 0;
}

/* Makes a matrix of zeros. It is to be freed also if this fails. */
bool slab_matrix_create(struct slab_matrix *slab, struct slab_config config, int64_t rows,
                        int64_t columns, struct failure *failure);

/* Copies op(a range of `from`) to the top left corner of `to`. */
bool slab_matrix_copy(hoist_transpose op, const struct slab_matrix *from, hoist_range range,
                      const struct slab_matrix *to, struct failure *failure);

/* Does nothing to a struct that is all zeros. */
void slab_matrix_free(struct slab_matrix *slab);

#endif

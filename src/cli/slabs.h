/* A dense matrix in host memory, divided by rows, that the library can work on. Every call is
 * collective. */
#ifndef HOIST_CLI_SLABS_H
#define HOIST_CLI_SLABS_H

#include "command.h"
#include "files/dense_rows.h"

#include <hoist/dense.h>
#include <string.h>

struct slabs {
    struct dense_rows rows;
    hoist_dense *matrix; /* wraps `rows` */
};

/* What the matrices of one problem have in common. */
struct slab_family {
    const struct matrix_input *input; /* gives the ranks, and the file that messages name */
    hoist_context *context;
    int parts; /* doubles in a value */
};

static inline hoist_type family_type(struct slab_family family)
{
    return family.parts == 1 ? HOIST_F64 : HOIST_C64;
}

/* Whether what lies on the devices takes the nodes' own memory. */
static inline bool devices_use_host_memory(const hoist_binding *binding)
{
    return strcmp(binding->backend, "host") == 0;
}

/* Makes a matrix of zeros. It is to be freed also if this fails. */
bool slabs_create(struct slabs *slabs, struct slab_family family, int64_t rows, int64_t columns,
                  struct failure *failure);

/* Copies op(a range of `from`) to the top left corner of `to`. */
bool slabs_copy(hoist_transpose op, const struct slabs *from, hoist_range range,
                const struct slabs *to, struct failure *failure);

/* Does nothing to slabs that are all zeros. */
void slabs_free(struct slabs *slabs);

#endif

/* Views of sparse rows in device memory. */
#ifndef HOIST_GPU_KERNELS_SPARSE_CSR_H
#define HOIST_GPU_KERNELS_SPARSE_CSR_H

#include "core/scalar.h"

/* Columns have local numbers: the owner's own come first, then its ghosts in global order. */
struct csr {
    int64_t *starts;
    int32_t *columns;
    void *values;
};

/* Rows on their way between owners, with global column numbers. */
struct global_csr {
    int64_t *starts;
    int64_t *columns;
    void *values;
};

/* The row in a word that kernels have marked, or -1 if they marked none. */
static inline int64_t marked_row(int64_t mark)
{
    return mark == 0 ? -1 : INT64_MAX - mark;
}

#endif

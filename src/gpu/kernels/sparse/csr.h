/* Views of sparse rows in device memory. */
#ifndef HOIST_GPU_KERNELS_SPARSE_CSR_H
#define HOIST_GPU_KERNELS_SPARSE_CSR_H

#include "core/scalar.h"
#include "gpu/kernels/common/encodings.h"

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

#endif

/* The nodal kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/nodal/table.h"

#include "gpu/kernels/nodal/bodies.inc"

static void run_bsr_spmv(const struct bsr_spmv_args *a)
{
    const struct block_shape shape = {a->height, a->width, a->single,
                                      a->count > 1 ? SHARING_COLUMNS : 1, LARGEST_BATCH};
    for (int64_t item = 0; item < a->n; item++)
        multiply_node(a, shape, item, (struct group){0, 1});
}

static void run_bsr_product(const struct bsr_product_args *a)
{
    const struct product_shape shape = {a->height, a->inner, a->width};
    scalar sums[PRODUCT_SUMS] = {0};
    for (int64_t item = 0; item * a->window < a->n; item++)
        multiply_stretch(a, shape, (struct group){0, 1}, sums, item);
}

NODAL_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINE_CUSTOM)

const struct gpu_nodal_kernels TABLE(nodal) = {NODAL_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

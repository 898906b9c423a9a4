/* Where a local block lies in a block-cyclic matrix, and the triangles that a kernel can be
 * confined to. */
#ifndef HOIST_GPU_KERNELS_DENSE_REGION_H
#define HOIST_GPU_KERNELS_DENSE_REGION_H

#include <stdint.h>

/* The map from one process's local indices to global ones, along an axis of a block-cyclic matrix:
 * l -> (l + first) / block * period + (l + first) % block + shift. With period 0 it is l +
 * shift. */
struct index_map {
    int64_t block, period, first, shift;
};

/* The triangles include the diagonal. REGION_BELOW is the strictly lower one. */
enum region { REGION_ALL, REGION_LOWER, REGION_UPPER, REGION_BELOW };

#endif

/* Where a local block lies in a block-cyclic matrix, and the triangles that a kernel can be
 * confined to. */
#ifndef HOIST_GPU_KERNELS_DENSE_REGION_H
#define HOIST_GPU_KERNELS_DENSE_REGION_H

#include <stdint.h>

/* Where one process's local indices lie along an axis of a block-cyclic matrix: local index l is
 * (l + first) / block * period + (l + first) % block + shift. With period 0 it is l + shift. */
struct index_map {
    int64_t block, period, first, shift;
};

enum region { REGION_ALL, REGION_LOWER, REGION_UPPER, REGION_BELOW };

#endif

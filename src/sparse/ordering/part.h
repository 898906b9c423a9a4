/* Parts of a graph during its dissection. One array lists all vertices, each part in one run: its
 * two halves and then their separator. So a part is never copied, and its neighbours outside it,
 * its halo, all lie in separators further on. */
#ifndef HOIST_SPARSE_ORDERING_PART_H
#define HOIST_SPARSE_ORDERING_PART_H

#include "sparse/ordering/dissection.h"

struct part {
    const struct graph *graph;
    int32_t *order;     /* of the whole graph */
    int32_t *positions; /* the inverse of `order` */
    int32_t begin, count;
};

enum side { LEFT, RIGHT, SEPARATOR };

static inline int32_t part_vertex(const struct part *part, int32_t i)
{
    return part->order[part->begin + i];
}

/* The inverse of part_vertex. It is at least `count` for a vertex of the halo. */
static inline int32_t part_index(const struct part *part, int32_t vertex)
{
    return part->positions[vertex] - part->begin;
}

static inline void part_place(const struct part *part, int32_t i, int32_t vertex)
{
    part->order[part->begin + i] = vertex;
    part->positions[vertex] = part->begin + i;
}

/* A bijection that serves as a seeded random number. */
static inline uint32_t scramble(uint32_t x)
{
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

/* The ratio cut, by which cuts and separators are compared: less is better. */
static inline double cut_ratio(int64_t cut, int64_t left, int64_t right)
{
    return ((double)cut + 0.5) / (((double)left + 0.5) * ((double)right + 0.5));
}

#endif

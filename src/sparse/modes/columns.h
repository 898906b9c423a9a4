/* Blocks of vectors that lie one after another on the devices, and their products with small
 * matrices. Those are in host memory, by columns, complex whatever the type, and the same on all
 * owners. Every call is collective. */
#ifndef HOIST_SPARSE_MODES_COLUMNS_H
#define HOIST_SPARSE_MODES_COLUMNS_H

#include "sparse/matrix/matrix.h"

#include <complex.h>

typedef double complex coefficient;

static inline double squared_magnitude(coefficient x)
{
    return creal(x) * creal(x) + cimag(x) * cimag(x);
}

struct columns {
    void *data;
    int64_t count;
};

/* A small matrix passes between host and device in tiles of this many rows and columns. */
enum { TILE_ROWS = 320, TILE_COLUMNS = 16 };

struct column_space {
    struct vector_space vectors;
    int64_t chunks; /* of rows, in an inner product */
    void *tile, *host_tile, *partial_tiles, *ones;
    coefficient *sums;
};

struct column_space column_space_create(struct vector_space vectors, struct scope *scope);

static inline struct columns columns_new(const struct column_space *space, int64_t count,
                                         struct scope *scope)
{
    return (struct columns){
        scope_device(scope, count * space->vectors.n, scalar_bytes(space->vectors.type)), count};
}

static inline void *column_at(const struct column_space *space, struct columns x, int64_t index)
{
    return advance(x.data, index * vector_bytes(&space->vectors));
}

static inline struct columns columns_part(const struct column_space *space, struct columns x,
                                          int64_t first, int64_t count)
{
    return (struct columns){column_at(space, x, first), count};
}

/* Y = X, and Y = factor M X. Y has room for X's columns. */
void columns_copy(const struct column_space *space, struct columns y, struct columns x);
void columns_multiply(const struct column_space *space, struct columns y, double factor,
                      const struct sparse_matrix *m, struct columns x);

/* C = X^H Y, packed. It waits for the device. After a fault it gives zeros and false. */
bool columns_inner(const struct column_space *space, coefficient *c, struct columns x,
                   struct columns y);

/* Y = of_y Y + of_product X C, with C packed. X has a column or more, or else of_y is 1. */
void columns_combine(const struct column_space *space, double of_y, struct columns y,
                     double of_product, struct columns x, const coefficient *c);

#endif

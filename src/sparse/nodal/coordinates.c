/* The life of a set of coordinates. */
#include "sparse/nodal/coordinates.h"

struct coordinates *coordinates_create(const struct vector_space *rows, int dimensions,
                                       int rows_per_point)
{
    struct scope scope = scope_open(&rows->owners->gpu);
    struct coordinates *coordinates = scope_host(&scope, 1, sizeof *coordinates);
    double *values = scope_device(&scope, dimensions * rows->n, sizeof *values);
    if (!owners_agree(rows->owners)) {
        scope_close(&scope);
        return NULL;
    }
    *coordinates = (struct coordinates){scope, 1, *rows, dimensions, rows_per_point, values};
    coordinates->space.type = HOIST_F64;
    return coordinates;
}

struct coordinates *coordinates_retain(struct coordinates *coordinates)
{
    if (coordinates)
        coordinates->references++;
    return coordinates;
}

void coordinates_release(struct coordinates *coordinates)
{
    if (coordinates && --coordinates->references == 0)
        scope_close(&coordinates->scope);
}

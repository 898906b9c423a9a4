/* Takes the positions of a matrix's nodes from the ranks to their owners. */
#include "sparse/api/matrix_api.h"

#include "core/hash.h"

#include <math.h>

static void check_points(const struct layout *layout, int dimensions, int rows_per_point,
                         const double *points)
{
    struct fault *fault = &layout->context->fault;
    if (dimensions < 0 || dimensions > 3)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "dimensions is %d, and not from 0 to 3", dimensions);
    if (dimensions == 0 || faulted(fault))
        return;
    if (rows_per_point < 1 || layout->rows % rows_per_point != 0) {
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "rows_per_point is %d, which does not divide this rank's %lld rows",
                  rows_per_point, (long long)layout->rows);
    } else if (!points && layout->rows > 0) {
        fault_set(fault, HOIST_ERROR_ARGUMENT, "points is NULL");
    } else if (points) {
        for (int64_t k = 0; k < layout->rows / rows_per_point * dimensions && !faulted(fault); k++)
            if (!isfinite(points[k]))
                fault_set(fault, HOIST_ERROR_NOT_FINITE, "points holds NaN or infinity");
    }
}

/* Sends one dimension at a time, through `column`. NULL on a guest. */
static struct coordinates *import_points(const struct layout *layout, int dimensions,
                                         int rows_per_point, const double *points, double *column)
{
    struct layout doubles = *layout;
    struct coordinates *coordinates = NULL;
    doubles.type = HOIST_F64;
    if (layout->context->owners) {
        const struct vector_space rows = layout_vector_space(layout);
        coordinates = coordinates_create(&rows, dimensions, rows_per_point);
    }
    for (int d = 0; d < dimensions; d++) {
        for (int64_t row = 0; row < layout->rows; row++)
            column[row] = points[row / rows_per_point * dimensions + d];
        layout_gather(&doubles,
                      coordinates ? ELEMENT(coordinates->values, d * coordinates->space.n) : NULL,
                      column, HOIST_HOST);
    }
    return coordinates;
}

hoist_status hoist_matrix_set_coordinates(hoist_matrix *matrix, int dimensions, int rows_per_point,
                                          const double *points)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    const struct layout *layout = &matrix->layout;
    hoist_context *context = layout->context;
    const struct call call = call_enter(context, __func__);
    struct scope scratch = context_scope(context);
    check_points(layout, dimensions, rows_per_point, points);
    double *column = scope_host(&scratch, layout->rows, sizeof *column);
    const struct consensus consensus = {HASH_OF(dimensions, dimensions ? rows_per_point : 0),
                                        "dimensions or rows_per_point"};
    if (context_agree_on(context, consensus)) {
        struct coordinates *coordinates =
            dimensions ? import_points(layout, dimensions, rows_per_point, points, column) : NULL;
        if (context_agree(context)) {
            coordinates_release(matrix->coordinates);
            matrix->coordinates = coordinates_retain(coordinates);
            matrix->version++;
        }
        coordinates_release(coordinates);
    }
    scope_close(&scratch);
    return call_leave(call);
}

/* The calls that describe a matrix of edge elements: they check what they are given, and attach the
 * auxiliary spaces that it defines. */
#include "sparse/api/matrix_api.h"

#include "core/checks.h"
#include "core/hash.h"
#include "sparse/curl/spaces.h"

#include <math.h>

/* Sets the fault unless `transfer` maps something to the rows of `matrix`. */
static void check_transfer(const hoist_matrix *matrix, const hoist_matrix *transfer,
                           const char *name)
{
    const struct layout *edges = &matrix->layout, *rows = &transfer->layout;
    struct fault *fault = &edges->context->fault;
    if (rows->context != edges->context || rows->type != edges->type)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s has another context or type than the matrix",
                  name);
    else if (transfer->callback.apply)
        fault_set_verbatim(fault, HOIST_ERROR_UNSUPPORTED,
                           "%s must have entries, but is a callback", name);
    else if (rows->order != edges->order)
        fault_set_verbatim(fault, HOIST_ERROR_ARGUMENT,
                           "%s has %lld rows, but needs one for each of the matrix's %lld", name,
                           (long long)rows->order, (long long)edges->order);
    else if (rows->hash != edges->hash)
        fault_set_verbatim(fault, HOIST_ERROR_ARGUMENT,
                           "the rows of %s are not distributed like the matrix's", name);
}

static void check_matrices(const hoist_matrix *matrix, const hoist_matrix *gradient, int dimensions)
{
    matrix_check_square(matrix, "a discrete gradient");
    check_extent(&matrix->layout.context->fault, "dimensions", dimensions, 0, MOST_COMPONENTS);
    if (gradient)
        check_transfer(matrix, gradient, "the gradient");
}

static int64_t columns_hash(const hoist_matrix *m)
{
    return m ? (int64_t)m->columns.hash : 0;
}

static struct edge_spaces *begin_spaces(hoist_context *context, const hoist_matrix *gradient)
{
    return context->owners
               ? edge_spaces_create(context->owners, gradient ? gradient->values.matrix : NULL)
               : NULL;
}

/* Takes over the spaces. After a fault the old ones stay. */
static void attach(hoist_matrix *matrix, struct edge_spaces *spaces)
{
    if (!context_agree(matrix->layout.context)) {
        edge_spaces_release(spaces);
        return;
    }
    edge_spaces_release(matrix->edge_spaces);
    matrix->edge_spaces = spaces;
    matrix->needs_direct = false;
    matrix->version++;
}

/* This rank's points: the coordinates of its vertices, or the vectors of its edges. */
struct points {
    const struct layout *layout;
    const double *values;
    int dimensions;
    bool of_edges;
};

static void check_points(const struct points *points)
{
    struct fault *fault = &points->layout->context->fault;
    if (points->dimensions > 0)
        layout_check_vector(points->layout, "coordinates", points->values, HOIST_HOST);
    for (int64_t i = 0; !faulted(fault) && i < points->layout->rows * points->dimensions; i++)
        if (!isfinite(points->values[i]))
            fault_set(fault, HOIST_ERROR_NOT_FINITE, "the coordinates of %s hold NaN or infinity",
                      points->of_edges ? "an edge" : "a vertex");
}

/* Writes component k as scalars of the matrix's type, to zeroed memory. Neither its unit nor a
 * vertex's origin matters, so it is brought into [-1, 1] first, and a mesh far from the origin
 * loses nothing in single precision. Collective. */
static void convert_component(const struct points *points, int k, void *part)
{
    const struct layout *layout = points->layout;
    const double start = points->of_edges ? 0 : -INFINITY;
    double bounds[] = {start, start}; /* the negated least, and the greatest */
    for (int64_t i = 0; i < layout->rows; i++) {
        bounds[0] = fmax(bounds[0], -points->values[i * points->dimensions + k]);
        bounds[1] = fmax(bounds[1], points->values[i * points->dimensions + k]);
    }
    comm_allreduce(layout->context->comm, bounds, 2, MPI_DOUBLE, MPI_MAX);
    const double origin = points->of_edges ? 0 : -bounds[0], width = bounds[0] + bounds[1];
    const int64_t stride = scalar_is_complex(layout->type) ? 2 : 1;
    const bool single = layout->type == HOIST_F32 || layout->type == HOIST_C32;
    for (int64_t i = 0; i < layout->rows; i++) {
        const double x =
            width > 0 ? (points->values[i * points->dimensions + k] - origin) / width : 0;
        if (single)
            ((float *)part)[i * stride] = (float)x;
        else
            ((double *)part)[i * stride] = x;
    }
}

static struct edge_spaces *spaces_from_points(const hoist_matrix *gradient,
                                              const struct points *points, bool zero_mass)
{
    const struct sparse_matrix *g = gradient->values.matrix;
    hoist_context *context = gradient->layout.context;
    struct scope scratch = context_scope(context);
    void *part = scope_host(&scratch, points->layout->rows, scalar_bytes(points->layout->type));
    void *extents = layout_new_vector(&gradient->layout, &scratch);
    void *gathered = points->of_edges ? extents : layout_new_vector(points->layout, &scratch);
    struct edge_spaces *spaces = begin_spaces(context, zero_mass ? NULL : gradient);
    for (int k = 0; k < points->dimensions && context_agree(context); k++) {
        convert_component(points, k, part);
        layout_gather(points->layout, gathered, part, HOIST_HOST);
        /* extents = G x_k */
        if (spaces && !points->of_edges)
            operator_apply(&g->op, gathered, extents);
        if (spaces)
            spaces->components[k] = auxiliary_space_of(interpolation_from_extents(g, extents));
    }
    scope_close(&scratch);
    return spaces;
}

hoist_status hoist_matrix_set_gradient(hoist_matrix *matrix, hoist_matrix *gradient, int dimensions,
                                       const double *coordinates, int flags)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    struct points points = {NULL, coordinates, dimensions, (flags & HOIST_EDGE_VECTORS) != 0};
    check_matrices(matrix, gradient, dimensions);
    check_extent(&context->fault, "flags", flags, 0, HOIST_EDGE_VECTORS | HOIST_ZERO_MASS);
    if (gradient)
        points.layout = points.of_edges ? &gradient->layout : &gradient->columns;
    if (gradient && !faulted(&context->fault))
        check_points(&points);
    if (!gradient && dimensions > 0)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT,
                  "there are coordinates, but gradient is NULL");
    const struct consensus consensus = {HASH_OF(columns_hash(gradient), dimensions, flags),
                                        "gradient, dimensions or flags"};
    if (context_agree_on(context, consensus))
        attach(matrix, gradient
                           ? spaces_from_points(gradient, &points, (flags & HOIST_ZERO_MASS) != 0)
                           : NULL);
    return call_leave(call);
}

/* Returns a hash of their columns. */
static int64_t check_interpolations(const hoist_matrix *matrix, int dimensions, int count,
                                    hoist_matrix *const *interpolations)
{
    struct fault *fault = &matrix->layout.context->fault;
    int64_t hash = 0;
    if (dimensions < 1 || (count != 1 && count != dimensions))
        fault_set(
            fault, HOIST_ERROR_ARGUMENT,
            "there are %d interpolations for %d dimensions; give one for each, or one for all",
            count, dimensions);
    for (int k = 0; !faulted(fault) && k < count; k++) {
        const hoist_matrix *pi = interpolations ? interpolations[k] : NULL;
        if (!pi) {
            fault_set(fault, HOIST_ERROR_ARGUMENT, "an interpolation is NULL");
            break;
        }
        check_transfer(matrix, pi, "an interpolation");
        if (count < dimensions && pi->columns.rows % dimensions != 0)
            fault_set(fault, HOIST_ERROR_ARGUMENT,
                      "this rank holds %lld columns of the interpolation, not %d for each vertex",
                      (long long)pi->columns.rows, dimensions);
        hash = (int64_t)HASH_OF(hash, columns_hash(pi));
    }
    return hash;
}

hoist_status hoist_matrix_set_interpolations(hoist_matrix *matrix, hoist_matrix *gradient,
                                             int dimensions, int count,
                                             hoist_matrix *const *interpolations)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    check_matrices(matrix, gradient, dimensions);
    const int64_t hash = check_interpolations(matrix, dimensions, count, interpolations);
    const struct consensus consensus = {HASH_OF(columns_hash(gradient), dimensions, hash),
                                        "gradient, dimensions or interpolations"};
    if (!context_agree_on(context, consensus))
        return call_leave(call);
    struct edge_spaces *spaces = begin_spaces(context, gradient);
    for (int k = 0; spaces && k < dimensions; k++)
        spaces->components[k] = auxiliary_space_of(
            count == dimensions
                ? sparse_retain(interpolations[k]->values.matrix)
                : interpolation_of_component(interpolations[0]->values.matrix, dimensions, k));
    attach(matrix, spaces);
    return call_leave(call);
}

/* Assembles a solid row by row. On a box each element integral is a product of those on
 * intervals. */
#include "solids.h"

#include <math.h>

struct grid_point {
    int64_t at[3];
};

static int64_t first_plane(const struct solid *solid)
{
    return solid->support == HELD_BY_ELIMINATION;
}

static int64_t count_nodes(const struct solid *solid)
{
    return (solid->cells[0] + 1 - first_plane(solid)) * (solid->cells[1] + 1) *
           (solid->cells[2] + 1);
}

static struct grid_point point_of(const struct solid *solid, int64_t node)
{
    const int64_t ny = solid->cells[1] + 1, nz = solid->cells[2] + 1;
    return (struct grid_point){{node / nz / ny + first_plane(solid), node / nz % ny, node % nz}};
}

static double cell_width(const struct solid *solid, int axis, int64_t cell)
{
    if (solid->thinnest == 0 || axis != solid_dimensions(solid) - 1)
        return 1;
    return pow(solid->thinnest, (double)cell / (double)(solid->cells[axis] - 1));
}

/* The integral over a cell of the hat functions of two corners, each differentiated along an axis,
 * or not if that is -1. A corner has a bit for each axis. */
static double integrate(const double *widths, int dimensions, int test, int test_axis, int trial,
                        int trial_axis)
{
    double product = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        const double test_slope = test >> axis & 1 ? 1 : -1,
                     trial_slope = trial >> axis & 1 ? 1 : -1;
        if (axis == test_axis && axis == trial_axis)
            product *= test_slope * trial_slope / widths[axis];
        else if (axis == test_axis || axis == trial_axis)
            product *= (axis == test_axis ? test_slope : trial_slope) / 2;
        else
            product *= widths[axis] / (test_slope == trial_slope ? 3 : 6);
    }
    return product;
}

static double element_entry(const struct solid *solid, const double *widths, int test, int r,
                            int trial, int s)
{
    const double lambda = 1.5; /* for mu = 1 */
    const int dimensions = solid_dimensions(solid);
    double sum = r == s ? solid->wind * integrate(widths, dimensions, test, -1, trial, 0) : 0;
    for (int axis = 0; r == s && axis < dimensions; axis++)
        sum += integrate(widths, dimensions, test, axis, trial, axis);
    if (r == 0 && s == 0)
        sum += solid->mass * integrate(widths, dimensions, test, -1, trial, -1);
    if (!solid->uncoupled)
        sum += lambda * integrate(widths, dimensions, test, r, trial, s) +
               integrate(widths, dimensions, test, s, trial, r);
    return sum;
}

/* Adds the cell of which p is the given corner to row r, whose entries are by offset and
 * component. */
static void add_cell(const struct solid *solid, struct grid_point p, int corner, int r,
                     double entries[27][3])
{
    const int dimensions = solid_dimensions(solid);
    double widths[3];
    bool included = solid->inclusion != 0;
    for (int axis = 0; axis < dimensions; axis++) {
        const int64_t cell = p.at[axis] - (corner >> axis & 1);
        if (cell < 0 || cell >= solid->cells[axis])
            return;
        widths[axis] = cell_width(solid, axis, cell);
        included = included && cell % 5 >= 2;
    }
    for (int trial = 0; trial < 1 << dimensions; trial++) {
        int offset = 0;
        for (int axis = 0; axis < 3; axis++)
            offset = 3 * offset + 1 + (trial >> axis & 1) - (corner >> axis & 1);
        for (int s = 0; s < dimensions; s++)
            entries[offset][s] += (included ? solid->inclusion : 1) *
                                  element_entry(solid, widths, corner, r, trial, s);
    }
}

static void add_row(struct model *m, const struct solid *solid, int64_t node, int r)
{
    enum { CENTRE = 13 };
    const int dimensions = solid_dimensions(solid);
    const int64_t ny = solid->cells[1] + 1, nz = solid->cells[2] + 1;
    const struct grid_point p = point_of(solid, node);
    const bool held =
        solid->support != NOT_HELD && p.at[solid->support == HELD_BY_ROLLERS ? r : 0] == 0;
    const bool unit = held && solid->support == HELD_BY_UNIT_ROWS;
    double entries[27][3] = {{0}};
    for (int corner = 0; !unit && corner < 1 << dimensions; corner++)
        add_cell(solid, p, corner, r, entries);
    if (held)
        entries[CENTRE][r] += unit ? 1 : 1e20;
    for (int offset = 0; offset < 27; offset++) {
        const int64_t other =
            node + ((offset / 9 - 1) * ny + offset / 3 % 3 - 1) * nz + offset % 3 - 1;
        for (int s = 0; s < dimensions; s++)
            if (entries[offset][s] != 0 && p.at[0] + offset / 9 - 1 >= first_plane(solid))
                model_add(m, other * dimensions + s, entries[offset][s]);
    }
    model_end_row(m);
}

struct model solid_model(const struct solid *solid)
{
    const int dimensions = solid_dimensions(solid);
    const int64_t n = count_nodes(solid) * dimensions;
    struct model m = model_new(n, n * (dimensions == 3 ? 81 : 18));
    for (int64_t row = 0; row < n; row++)
        add_row(&m, solid, row / dimensions, (int)(row % dimensions));
    return m;
}

double *solid_points(const struct solid *solid)
{
    const int dimensions = solid_dimensions(solid);
    double *points = scratch(count_nodes(solid) * dimensions, sizeof *points);
    for (int64_t node = 0; node < count_nodes(solid); node++)
        for (int axis = 0; axis < dimensions; axis++)
            for (int64_t cell = 0; cell < point_of(solid, node).at[axis]; cell++)
                points[node * dimensions + axis] += cell_width(solid, axis, cell);
    return points;
}

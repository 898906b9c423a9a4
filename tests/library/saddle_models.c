/* Element matrices are products of one-dimensional integrals, by Gauss's rule of three points. */
#include "saddle_models.h"

#include "support.h"

struct triplets {
    int64_t count, capacity;
    struct triplet {
        int64_t row, column;
        double entry;
    } * list;
};

static struct triplets triplets_new(int64_t capacity)
{
    return (struct triplets){0, capacity, scratch(capacity, sizeof(struct triplet))};
}

static void put(struct triplets *t, int64_t row, int64_t column, double entry)
{
    CHECK(t->count < t->capacity);
    t->list[t->count++] = (struct triplet){row, column, entry};
}

/* Repeated entries stay, and are added by whoever reads them. */
static struct model gather_rows(const struct triplets *t, int64_t n)
{
    struct model m = model_new(n, t->count);
    for (int64_t k = 0; k < t->count; k++)
        m.starts[t->list[k].row + 2]++;
    for (int64_t i = 0; i < n; i++)
        m.starts[i + 2] += m.starts[i + 1];
    for (int64_t k = 0; k < t->count; k++) {
        const int64_t to = m.starts[t->list[k].row + 1]++;
        m.columns[to] = t->list[k].column;
        m.values[to] = t->list[k].entry;
    }
    m.rows = n;
    return m;
}

static double shape(int degree, int node, bool derived, double x)
{
    if (degree == 1)
        return derived ? 2 * node - 1 : (node ? x : 1 - x);
    if (node == 1)
        return derived ? 4 - 8 * x : 4 * x * (1 - x);
    const double y = node ? x : 1 - x;
    return derived ? (node ? 1 : -1) * (4 * y - 1) : y * (2 * y - 1);
}

/* A basis function of an element: a component of the velocity, or the pressure. */
struct basis {
    int degree, node[3], component;
    int64_t row;
};

struct mesh {
    struct flow flow;
    int dimensions, degree, cells[3];
    double h;
    int64_t n, *rows; /* by component, then by point of the velocity's grid */
    int *fields;
    bool *fixed;
};

/* The integral of a's derivative along `da` times b's along `db`, where -1 is no derivative. */
static double integral(const struct mesh *mesh, const struct basis *a, int da,
                       const struct basis *b, int db)
{
    static const double points[] = {0.1127016653792583, 0.5, 0.8872983346207417};
    double product = 1;
    for (int d = 0; d < mesh->dimensions; d++) {
        double sum = 0;
        for (int q = 0; q < 3; q++)
            sum += (q == 1 ? 8 : 5) / 18. *
                   (shape(a->degree, a->node[d], da == d, points[q]) *
                    shape(b->degree, b->node[d], db == d, points[q]));
        product *= sum * (da == d ? (db == d ? 1 / mesh->h : 1) : (db == d ? 1 : mesh->h));
    }
    return product;
}

static double element_entry(const struct mesh *mesh, const struct basis *a, const struct basis *b,
                            double viscosity)
{
    const struct flow *flow = &mesh->flow;
    const int p = mesh->dimensions;
    const double sign = flow->flipped && a->component == p ? -1 : 1;
    if ((a->component == p) != (b->component == p))
        return -sign * (a->component == p ? integral(mesh, a, -1, b, b->component)
                                          : integral(mesh, a, a->component, b, -1));
    double laplacian = 0;
    for (int d = 0; d < p && a->component == b->component; d++)
        laplacian += integral(mesh, a, d, b, d);
    const double mass = a->component == b->component ? integral(mesh, a, -1, b, -1) : 0;
    if (a->component == p)
        return flow->pressure_mass * mass -
               sign * flow->stabilized * 0.1 * mesh->h * mesh->h / viscosity * laplacian;
    const double strain = flow->strain ? integral(mesh, a, b->component, b, a->component) : 0;
    return viscosity * (laplacian + strain) + flow->inertia * mass;
}

static int64_t points_along(const struct mesh *mesh, int d)
{
    return d < mesh->dimensions ? mesh->degree * mesh->cells[d] + 1 : 1;
}

static int64_t all_points(const struct mesh *mesh)
{
    return points_along(mesh, 0) * points_along(mesh, 1) * points_along(mesh, 2);
}

static void number_unknown(struct mesh *mesh, int64_t point, int component)
{
    bool wall = false, vertex = true;
    int64_t rest = point;
    for (int d = 0; d < mesh->dimensions; d++) {
        const int64_t along = points_along(mesh, d), x = rest % along;
        rest /= along;
        wall |= x == 0 || (x == along - 1 && (d > 0 || mesh->flow.enclosed));
        vertex &= x % mesh->degree == 0;
    }
    const bool pressure = component == mesh->dimensions;
    if (pressure && !vertex)
        return;
    mesh->fields[mesh->n] = pressure;
    mesh->fixed[mesh->n] = pressure ? mesh->flow.pinned && point == 0 : wall;
    mesh->rows[component * all_points(mesh) + point] = mesh->n++;
}

static int list_basis(const struct mesh *mesh, const int cell[3], struct basis *list)
{
    int count = 0;
    for (int component = 0; component <= mesh->dimensions; component++) {
        const int degree = component < mesh->dimensions ? mesh->degree : 1, side = degree + 1;
        for (int k = 0; k < side * side * (mesh->flow.cube ? side : 1); k++) {
            struct basis b = {degree, {k % side, k / side % side, k / side / side}, component, 0};
            int64_t point = 0;
            for (int d = mesh->dimensions - 1; d >= 0; d--)
                point = point * points_along(mesh, d) + (int64_t)mesh->degree * cell[d] +
                        b.node[d] * mesh->degree / degree;
            b.row = mesh->rows[component * all_points(mesh) + point];
            list[count++] = b;
        }
    }
    return count;
}

enum { MOST_BASIS = 3 * 27 + 8 };

static void add_element(const struct mesh *mesh, const int cell[3], struct triplets *t)
{
    const struct flow *flow = &mesh->flow;
    const double x = (cell[0] + 0.5) * mesh->h - 0.5, y = (cell[1] + 0.5) * mesh->h - 0.5;
    const double viscosity = exp(flow->contrast * exp(-10 * (x * x + y * y)));
    struct basis list[MOST_BASIS];
    const int count = list_basis(mesh, cell, list);
    for (const struct basis *a = list; a < list + count; a++) {
        for (const struct basis *b = list; b < list + count && !mesh->fixed[a->row]; b++) {
            const double entry = flow->keeps_columns || !mesh->fixed[b->row]
                                     ? element_entry(mesh, a, b, viscosity)
                                     : 0;
            if (entry != 0)
                put(t, a->row, b->row, entry);
        }
        if (flow->bordered && a->component == mesh->dimensions) {
            put(t, a->row, mesh->n, pow(mesh->h / 2, mesh->dimensions));
            put(t, mesh->n, a->row, pow(mesh->h / 2, mesh->dimensions));
        }
    }
}

struct saddle model_stokes(struct flow flow, int cells)
{
    struct mesh mesh = {flow,
                        2 + flow.cube,
                        2 - flow.stabilized,
                        {cells * (flow.length ? flow.length : 1), cells, flow.cube ? cells : 1},
                        .h = 1. / cells};
    const int components = mesh.dimensions + 1;
    const int64_t points = all_points(&mesh), most = components * points + 1;
    mesh.rows = scratch(most, sizeof *mesh.rows);
    mesh.fields = scratch(most, sizeof *mesh.fields);
    mesh.fixed = scratch(most, sizeof *mesh.fixed);
    for (int64_t k = 0; k < components * points; k++)
        number_unknown(&mesh, flow.by_field ? k % points : k / components,
                       (int)(flow.by_field ? k / points : k % components));
    const int elements = mesh.cells[0] * mesh.cells[1] * mesh.cells[2];
    const int64_t width = list_basis(&mesh, (const int[3]){0}, (struct basis[MOST_BASIS]){{0}});
    struct triplets t = triplets_new(elements * width * (width + 1) + most);
    for (int e = 0; e < elements; e++)
        add_element(
            &mesh,
            (const int[]){e % mesh.cells[0], e / mesh.cells[0] % cells, e / mesh.cells[0] / cells},
            &t);
    for (int64_t i = 0; i < mesh.n; i++)
        if (mesh.fixed[i])
            put(&t, i, i, 1);
    mesh.fields[mesh.n] = 2;
    return (struct saddle){gather_rows(&t, mesh.n + flow.bordered), mesh.fields};
}

/* A grid point has the fluxes to its right and above, and the pressure of the cell between those.
 * Places beyond the mesh get rows of the identity. */
struct saddle model_darcy(int cells, double contrast)
{
    const int64_t side = cells + 1, n = 3 * side * side;
    struct triplets t = triplets_new(6 * n);
    int *fields = scratch(n, sizeof *fields);
    bool *used = scratch(n, sizeof *used);
    for (int64_t e = 0; e < (int64_t)cells * cells; e++) {
        const int64_t x = e % cells, y = e / cells, at = 3 * (y * side + x), p = at + 2;
        const double resistance =
            exp(contrast / 2 * sin(9. * (double)x / cells) * cos(7. * (double)y / cells));
        const int64_t faces[] = {at, at + 3, at + 1, at + 1 + 3 * side};
        for (int a = 0; a < 4; a++) {
            put(&t, faces[a], faces[a], resistance / 3);
            put(&t, faces[a], faces[a ^ 1], resistance / 6);
            put(&t, faces[a], p, a % 2 ? 1 : -1);
            put(&t, p, faces[a], a % 2 ? 1 : -1);
            used[faces[a]] = used[p] = true;
        }
        fields[p] = 1;
    }
    for (int64_t i = 0; i < n; i++)
        if (!used[i])
            put(&t, i, i, 1);
    return (struct saddle){gather_rows(&t, n), fields};
}

struct model model_bordered(int side, int count)
{
    const struct model grid = model_grid((struct grid){.side = side});
    struct triplets t = triplets_new(grid.starts[grid.n] + 2 * grid.n);
    for (int64_t i = 0; i < grid.n; i++) {
        for (int64_t k = grid.starts[i]; k < grid.starts[i + 1]; k++)
            put(&t, i, grid.columns[k], creal(grid.values[k]));
        put(&t, i, grid.n + i * count / grid.n, 1. / side);
        put(&t, grid.n + i * count / grid.n, i, 1. / side);
    }
    return gather_rows(&t, grid.n + count);
}

/* Whitney's elements on Kuhn's simplices, and Nedelec's on boxes, by quadrature that is exact. A
 * corner of a box is a set of bits, one for each direction. Plane fields have a z of zero. */
#include "edge_elements.h"

#include <math.h>

struct assembly {
    struct edge_mesh mesh;
    int side;
    int *numbers; /* of the edge from each vertex to each corner of its box, plus one */
};

/* An edge's basis function at a quadrature point. */
struct sample {
    int edge;
    double field[3], curl[3];
};

static int position(const struct assembly *a, int vertex, int k)
{
    for (; k > 0; k--)
        vertex /= a->side + 1;
    return vertex % (a->side + 1);
}

static int corner_of(const struct assembly *a, int vertex, int corner)
{
    const int n = a->side + 1;
    return vertex + (corner & 1) + n * (corner >> 1 & 1) + n * n * (corner >> 2);
}

static int edge_between(struct assembly *a, int origin, int from, int to)
{
    const int start = corner_of(a, origin, from), direction = from ^ to;
    int *number = &a->numbers[8 * start + direction];
    if (*number > 0)
        return *number - 1;
    struct edge *edge = &a->mesh.edges[a->mesh.edge_count];
    edge->ends[0] = start;
    edge->ends[1] = corner_of(a, origin, to);
    for (int k = 0; k < a->mesh.dimensions; k++)
        edge->on_boundary |= !(direction >> k & 1) && position(a, start, k) % a->side == 0;
    *number = ++a->mesh.edge_count;
    return *number - 1;
}

static double dot(const double *x, const double *y)
{
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
}

static void cross(double factor, const double *x, const double *y, double *z)
{
    for (int k = 0; k < 3; k++)
        z[k] = factor * (x[(k + 1) % 3] * y[(k + 2) % 3] - x[(k + 2) % 3] * y[(k + 1) % 3]);
}

static void add_point(struct assembly *a, const struct sample *samples, int count, double weight,
                      enum region region)
{
    for (int i = 0; i < count * count; i++) {
        const struct sample *u = &samples[i / count], *v = &samples[i % count];
        struct edge *row = &a->mesh.edges[u->edge];
        int k = 0;
        while (k < row->count && row->couplings[k].edge != v->edge)
            k++;
        CHECK(k < MOST_COUPLINGS);
        row->count += k == row->count;
        row->couplings[k].edge = v->edge;
        row->couplings[k].curl[region] += weight * dot(u->curl, v->curl);
        row->couplings[k].mass[region] += weight * dot(u->field, v->field);
    }
}

/* The gradients of the barycentric coordinates. Returns the volume. */
static double find_gradients(const struct assembly *a, int origin, const int *corners,
                             double gradients[4][3])
{
    const int d = a->mesh.dimensions;
    const double *x = a->mesh.coordinates;
    double sides[3][3] = {[2][2] = 1}, normal[3];
    for (int i = 0; i < d * d; i++)
        sides[i / d][i % d] =
            x[d * corner_of(a, origin, corners[i / d + 1]) + i % d] - x[d * origin + i % d];
    cross(1, sides[1], sides[2], normal);
    const double determinant = dot(sides[0], normal);
    for (int i = 0; i < d; i++) {
        cross(1 / determinant, sides[(i + 1) % 3], sides[(i + 2) % 3], gradients[i + 1]);
        for (int k = 0; k < 3; k++)
            gradients[0][k] -= gradients[i + 1][k];
    }
    return fabs(determinant) / (d == 3 ? 6 : 2);
}

/* The simplex that the path from corner 0 along two directions, and then the third, spans. */
static void add_simplex(struct assembly *a, int origin, int first, int second, enum region region)
{
    const int d = a->mesh.dimensions, corners[] = {0, 1 << first, 1 << first | 1 << second, 7};
    const double far = (1 - 1 / sqrt(d + 2)) / (d + 1), near = 1 - d * far;
    double gradients[4][3] = {{0}};
    const double volume = find_gradients(a, origin, corners, gradients);
    for (int point = 0; point <= d; point++) {
        struct sample samples[6];
        int count = 0;
        for (int i = 0; i < d; i++) {
            for (int j = i + 1; j <= d; j++) {
                struct sample *s = &samples[count++];
                s->edge = edge_between(a, origin, corners[i], corners[j]);
                for (int k = 0; k < 3; k++)
                    s->field[k] = (i == point ? near : far) * gradients[j][k] -
                                  (j == point ? near : far) * gradients[i][k];
                cross(2, gradients[i], gradients[j], s->curl);
            }
        }
        add_point(a, samples, count, volume / (d + 1), region);
    }
}

/* The edge from `corner` in direction k, at the Gauss point next to the corner `point`. */
static struct sample sample_box_edge(struct assembly *a, int origin, int corner, int k, int point)
{
    struct sample s = {.edge = edge_between(a, origin, corner, corner | 1 << k)};
    double gradient[3] = {0};
    s.field[k] = a->side;
    for (int j = 0; j < a->mesh.dimensions; j++) {
        const double hat = 0.5 + ((corner ^ point) >> j & 1 ? -0.5 : 0.5) / sqrt(3);
        if (j == k)
            continue;
        s.field[k] *= hat;
        gradient[j] = (corner >> j & 1 ? a->side : -a->side) / hat;
    }
    cross(1, gradient, s.field, s.curl);
    return s;
}

static void add_box(struct assembly *a, int origin, enum region region)
{
    const int d = a->mesh.dimensions;
    for (int point = 0; point < 1 << d; point++) {
        struct sample samples[12];
        int count = 0;
        for (int i = 0; i < d << d; i++)
            if (!(i / d >> i % d & 1))
                samples[count++] = sample_box_edge(a, origin, i / d, i % d, point);
        add_point(a, samples, count, pow(2 * a->side, -d), region);
    }
}

static void add_cells(struct assembly *a, int origin, bool simplices)
{
    const int d = a->mesh.dimensions;
    enum region region = CORE;
    for (int k = 0; k < d; k++) {
        const int at = position(a, origin, k);
        if (at == a->side)
            return;
        if (4 * at < a->side || 4 * at >= 3 * a->side)
            region = SHELL;
    }
    if (!simplices)
        add_box(a, origin, region);
    for (int i = 0; simplices && i < d * d; i++)
        if (i / d != i % d)
            add_simplex(a, origin, i / d, i % d, region);
}

struct edge_mesh edge_mesh_create(enum cell_shape shape, int side)
{
    const int d = shape == TETRAHEDRA || shape == HEXAHEDRA ? 3 : 2;
    const int vertices = (side + 1) * (side + 1) * (d == 3 ? side + 1 : 1);
    const bool simplices = shape == TETRAHEDRA || shape == TRIANGLES;
    struct assembly a = {.mesh = {.dimensions = d, .vertex_count = vertices}, .side = side};
    a.numbers = scratch(vertices, 8 * sizeof *a.numbers);
    a.mesh.coordinates = scratch(vertices, (size_t)d * sizeof(double));
    a.mesh.on_boundary = scratch(vertices, sizeof(bool));
    a.mesh.edges = scratch((int64_t)vertices * (simplices ? (1 << d) - 1 : d), sizeof(struct edge));
    for (int i = 0; i < vertices * d; i++) {
        const int at = position(&a, i / d, i % d);
        a.mesh.on_boundary[i / d] |= at % side == 0;
        a.mesh.coordinates[i] = (at + (simplices && at % side != 0 ? 0.2 * uniform() : 0)) / side;
    }
    for (int origin = 0; origin < vertices; origin++)
        add_cells(&a, origin, simplices);
    return a.mesh;
}

/* Test matrices, and the arithmetic that judges results. */
#include "problems.h"
#include "support.h"

struct model model_new(int64_t n, int64_t most_entries)
{
    return (struct model){.n = n,
                          .starts = scratch(n + 2, sizeof(int64_t)),
                          .columns = scratch(most_entries, sizeof(int64_t)),
                          .values = scratch(most_entries, sizeof(value))};
}

void model_add(struct model *m, int64_t column, value entry)
{
    const int64_t k = m->starts[m->rows + 1]++;
    m->columns[k] = column;
    m->values[k] = entry;
}

void model_end_row(struct model *m)
{
    m->rows++;
    m->starts[m->rows + 1] = m->starts[m->rows];
}

void model_scale(struct model *m, double factor)
{
    for (int64_t k = 0; k < m->starts[m->n]; k++)
        m->values[k] *= factor;
}

value *model_apply(const struct model *m, hoist_transpose transpose, const value *x)
{
    value *y = scratch(m->n, sizeof *y);
    for (int64_t i = 0; i < m->n; i++)
        for (int64_t k = m->starts[i]; k < m->starts[i + 1]; k++)
            y[transpose ? m->columns[k] : i] += m->values[k] * x[transpose ? i : m->columns[k]];
    return y;
}

double distance(const value *x, const value *y, int64_t n)
{
    long double square = 0;
    for (int64_t i = 0; i < n; i++) {
        const value d = y ? x[i] - y[i] : x[i];
        square += (long double)creal(d) * creal(d) + (long double)cimag(d) * cimag(d);
    }
    return (double)sqrtl(square);
}

double norm(const value *x, int64_t n)
{
    return distance(x, NULL, n);
}

struct model model_grid(struct grid grid)
{
    const int64_t side = grid.side, n = side * side * side, strides[3] = {1, side, side * side};
    struct model m = model_new(n, 7 * n);
    for (int64_t row = 0; row < n; row++) {
        double diagonal = grid.shift;
        for (int face = 0; face < 6; face++) {
            const int64_t step = face % 2 ? 1 : -1, next = row / strides[face / 2] % side + step;
            const double weight = 1 + (step < 0 ? grid.wind : 0);
            const bool inside = next >= 0 && next < side;
            diagonal += inside ? weight : grid.wall * weight;
            if (inside)
                model_add(&m, row + step * strides[face / 2],
                          -weight * cexp(I * grid.twist * (double)step));
        }
        model_add(&m, row, diagonal);
        model_end_row(&m);
    }
    return m;
}

struct model model_problem(const char *name, int64_t side)
{
    struct problem problem = {.n = side};
    CHECK(problem_named(name, &problem));
    struct model m = model_new(side * side * side, STENCIL * side * side * side);
    for (int64_t row = 0; row < m.n; row++) {
        int64_t columns[STENCIL];
        double values[STENCIL];
        const int length = problem_row(&problem, row, columns, values);
        for (int k = 0; k < length; k++)
            model_add(&m, columns[k], values[k]);
        model_end_row(&m);
    }
    return m;
}

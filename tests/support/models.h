/* Sparse test matrices, and the host arithmetic that judges results without Hoist. */
#ifndef HOIST_TESTS_MODELS_H
#define HOIST_TESTS_MODELS_H

#include "values.h"

/* A whole matrix, which every rank holds. Rows are added in order. */
struct model {
    int64_t n, rows, *starts, *columns;
    value *values;
};

struct model model_new(int64_t n, int64_t most_entries);
void model_add(struct model *m, int64_t column, value entry);
void model_end_row(struct model *m);
void model_scale(struct model *m, double factor);
value *model_apply(const struct model *m, hoist_transpose transpose, const value *x);
double norm(const value *x, int64_t n);
double distance(const value *x, const value *y, int64_t n);

/* Seven points on side^3 cells. `wall` is the weight of a wall face: 1 for Dirichlet, 0 for
 * Neumann. `wind` adds upwind convection, `twist` makes it complex Hermitian, `shift` moves the
 * diagonal. */
struct grid {
    int64_t side;
    double wall, wind, twist, shift;
};
struct model model_grid(struct grid grid);
/* A benchmark problem, by name. */
struct model model_problem(const char *name, int64_t side);

#endif

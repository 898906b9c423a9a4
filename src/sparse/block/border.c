/* Block elimination of the border of K = [K0 E; F G], with a preconditioner M0 in place of the
 * inverse of K0, which may be singular:
 *
 *     M = M0 + U Z^-1 (e^T - F M0),   U = e - M0 E,   Z = G - F M0 E,
 *
 * where e holds the border's unit vectors. The definite form is M0 + e (F M0 E)^-1 e^T.
 *
 * The k columns of U Z^-1 and rows of the last factor are kept as dense vectors, so applying it
 * takes no product with the dense rows: one M0, 2 k dot products and one combination. The set-up
 * applies M0 k times, and inverts Z on the host. */
#include "sparse/block/border.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/block/constraints.h"

#include <complex.h>
#include <math.h>

struct border {
    struct linear_operator op;
    struct linear_operator *inner;
    int width;
    bool definite;
    const void *units[WIDEST_BORDER], *rows[WIDEST_BORDER]; /* e, and -F^H */
    const void *columns[2 * WIDEST_BORDER];                 /* U Z^-1, twice */
    struct number *coefficients;
};

/* y += U Z^-1 (e^T x - F y) */
static void correct(const struct linear_operator *self, const void *x, void *y)
{
    const struct border *b = (const struct border *)self;
    vector_dots(&self->range, b->coefficients, x, b->units, b->width);
    if (!b->definite)
        vector_dots(&self->range, ELEMENT(b->coefficients, b->width), y, b->rows, b->width);
    vector_combine(&self->range, (struct combination){y, y, .coefficients = b->coefficients},
                   b->columns, b->definite ? b->width : 2 * b->width);
}

static void apply(const struct linear_operator *self, const struct multivector *x,
                  const struct multivector *y)
{
    operator_apply_many(((const struct border *)self)->inner, x, y);
    for (int j = 0; j < x->count; j++)
        correct(self, x->column[j], y->column[j]);
}

static void release(struct linear_operator *self)
{
    operator_release(((struct border *)self)->inner);
}

/* Gauss-Jordan elimination on [Z | I], by columns of `width` entries, with partial pivoting in
 * equilibrated rows. A constraint that depends on the others gets a multiplier of zero. */
static void invert(struct number *z, int width, double tiny)
{
    double complex a[WIDEST_BORDER][2 * WIDEST_BORDER] = {{0}};
    double scales[WIDEST_BORDER];
    int pivots[WIDEST_BORDER];
    bool used[WIDEST_BORDER] = {false};
    for (int i = 0; i < width; i++) {
        const double diagonal = hypot(z[i * width + i].re, z[i * width + i].im);
        scales[i] = diagonal > 0 ? 1 / sqrt(diagonal) : 1;
    }
    for (int i = 0; i < width; i++) {
        for (int j = 0; j < width; j++)
            a[i][j] = scales[i] * scales[j] * (z[j * width + i].re + I * z[j * width + i].im);
        a[i][width + i] = scales[i];
    }
    for (int j = 0; j < width; j++) {
        int p = -1;
        for (int i = 0; i < width; i++)
            if (!used[i] && cabs(a[i][j]) > (p < 0 ? tiny : cabs(a[p][j])))
                p = i;
        pivots[j] = p;
        if (p < 0)
            continue;
        used[p] = true;
        for (int i = 0; i < width; i++) {
            const double complex factor = a[i][j] / a[p][j];
            for (int k = 0; i != p && k < 2 * width; k++)
                a[i][k] -= factor * a[p][k];
        }
    }
    for (int i = 0; i < width; i++) {
        for (int j = 0; j < width; j++) {
            const int p = pivots[i];
            const double complex entry = p < 0 ? 0 : scales[i] * a[p][width + j] / a[p][i];
            z[j * width + i] = (struct number){creal(entry), cimag(entry)};
        }
    }
}

static void indicate(const struct splitting *s, void *y, double label)
{
    const struct vector_space *space = &s->matrix->op.range;
    GPU_RUN_SPARSE(space->owners->queue, space->type, indicate_rows, s->labels, y, .n = space->n,
                   .label = label);
}

/* Makes e_j and -(e_j^T K)^H, in which the border's own entries meet only zeros. */
static void find_rows(struct border *b, const struct splitting *s,
                      const struct sparse_matrix *applied, const struct sparse_matrix *transpose)
{
    const struct vector_space *space = &b->op.range;
    for (int j = 0; j < b->width; j++) {
        void *unit = vector_new(space, &b->op.scope), *row = vector_new(space, &b->op.scope);
        indicate(s, unit, LABEL_BASE * j + BLOCK_BORDER);
        sparse_spmv(transpose ? transpose : applied,
                    (struct spmv_args){.y = row, .x = unit, .of_product = -1});
        if (transpose)
            GPU_RUN_COMMON(space->owners->queue, space->type, rescale, .y = row, .x = row,
                           .n = space->n, .conjugate = true);
        b->units[j] = unit;
        b->rows[j] = row;
    }
}

static void eliminate(struct border *b, const struct sparse_matrix *applied)
{
    const struct vector_space *space = &b->op.range;
    const int width = b->width;
    struct scope scratch = scope_open(b->op.scope.gpu);
    struct number host[WIDEST_BORDER * WIDEST_BORDER];
    struct number *z = scope_device(&scratch, (int64_t)width * width, sizeof *z);
    const void *u[WIDEST_BORDER];
    void *column = vector_new(space, &scratch);
    for (int j = 0; j < width; j++) {
        /* v = -U_j, whose products with the rows are column j of Z or, without e_j, of -F M0 E */
        void *v = vector_new(space, &scratch);
        operator_apply(&applied->op, b->units[j], column);
        operator_apply(b->inner, column, v);
        if (!b->definite) {
            vector_weigh(space, column, NULL, -1, b->units[j]);
            vector_add(space, v, 1, column);
        }
        vector_dots(space, ELEMENT(z, j * width), v, b->rows, width);
        u[j] = b->definite ? b->units[j] : v;
    }
    owners_fetch(space->owners, host, z, (int64_t)width * width * (int64_t)sizeof *z);
    invert(host, width, pow(scalar_epsilon(space->type), 0.8));
    z = scope_upload(&scratch, host, (int64_t)width * width, sizeof *z);
    for (int j = 0; j < width; j++) {
        void *y = vector_new(space, &b->op.scope);
        vector_combine(
            space, (struct combination){y, .coefficients = ELEMENT(z, j * width), .subtract = true},
            u, width);
        b->columns[j] = b->columns[width + j] = y;
    }
    scope_close(&scratch);
}

struct linear_operator *border_create(const struct splitting *splitting,
                                      const struct sparse_matrix *applied,
                                      const struct sparse_matrix *transpose,
                                      struct linear_operator *inner, bool definite)
{
    if (!inner || splitting->orders[BLOCK_BORDER] == 0)
        return inner;
    struct border *b = operator_begin(
        sizeof *b, (struct linear_operator){inner->range, .apply = operator_apply_as_many,
                                            .apply_many = apply, .release = release});
    if (!b) {
        operator_release(inner);
        return NULL;
    }
    b->inner = inner;
    b->width = (int)splitting->orders[BLOCK_BORDER];
    b->definite = definite;
    b->coefficients = scope_device(&b->op.scope, 2 * (int64_t)b->width, sizeof *b->coefficients);
    find_rows(b, splitting, applied, transpose);
    eliminate(b, applied);
    return operator_finish(&b->op);
}

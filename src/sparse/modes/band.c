/* Schwarz's reduction by Givens rotations makes the band matrix tridiagonal, a diagonal of phases
 * makes that real, and the implicit QL method diagonalizes it:
 *
 *     H = G^H D Z diag(values) Z^T D^H G.
 *
 * Lanczos tests convergence with a few rows of the vectors, which take O(order^2 width). All of Z
 * takes O(order^3), and is formed once for each run. Only + - * / and sqrt are used, so that owners
 * on different processors get the same bits. */
#include "sparse/modes/band.h"

#include <math.h>
#include <string.h>

/* [c s; -conj(s) c] on the rows `row` - 1 and `row`. */
struct rotation {
    int64_t row;
    double c;
    coefficient s;
};

struct band band_create(int64_t order, int64_t width, struct scope *scope)
{
    struct band band = {.width = width};
    band.values = scope_host(scope, order, sizeof *band.values);
    band.last = scope_host(scope, order * width, sizeof *band.last);
    band.lower = scope_host(scope, order * (width + 2), sizeof *band.lower);
    band.phases = scope_host(scope, order, sizeof *band.phases);
    band.rotations = scope_host(scope, order * (order / 2 + width), sizeof *band.rotations);
    band.diagonal = scope_host(scope, order, sizeof *band.diagonal);
    band.subdiagonal = scope_host(scope, order, sizeof *band.subdiagonal);
    band.work = scope_host(scope, order, sizeof *band.work);
    band.rows = scope_host(scope, order * larger(order, 2 * width), sizeof *band.rows);
    return band;
}

/* Entry (i, j) of the lower band, which has room for the bulge. */
static coefficient *entry(const struct band *band, int64_t i, int64_t j)
{
    return &band->lower[i - j + j * (band->width + 2)];
}

/* (x, y) = (c x + s y, c y - conj(s) x), without the tests for infinity of C's complex product. */
static inline void rotate(double c, coefficient s, coefficient *x, coefficient *y)
{
    const double sr = creal(s), si = cimag(s), xr = creal(*x), xi = cimag(*x), yr = creal(*y),
                 yi = cimag(*y);
    *x = CMPLX(c * xr + sr * yr - si * yi, c * xi + sr * yi + si * yr);
    *y = CMPLX(c * yr - sr * xr - si * xi, c * yi - sr * xi + si * xr);
}

/* H = G H G^H, with the G that clears entry (i, j). Returns false if that is negligible. */
static bool eliminate(struct band *band, int64_t i, int64_t j)
{
    const int64_t p = i - 1, width = band->width;
    const coefficient x = *entry(band, p, j), y = *entry(band, i, j);
    const double tiny = 1e-100, above = squared_magnitude(x), below = squared_magnitude(y);
    *entry(band, i, j) = 0;
    if (below < tiny)
        return false;
    const double length = sqrt(above + below), size = above < tiny * tiny ? 0 : sqrt(above);
    const double c = size / length;
    const coefficient phase = size > 0 ? x / size : 1, s = phase * conj(y) / length;
    *entry(band, p, j) = phase * length;
    for (int64_t k = j + 1; k < p; k++)
        rotate(c, s, entry(band, p, k), entry(band, i, k));
    coefficient upper = conj(*entry(band, i, p));
    rotate(c, s, entry(band, p, p), entry(band, i, p));
    rotate(c, s, &upper, entry(band, i, i));
    rotate(c, conj(s), entry(band, p, p), &upper);
    for (int64_t k = i; k < band->order && k <= i + width; k++)
        rotate(c, conj(s), entry(band, k, p), entry(band, k, i));
    for (int64_t k = 0; k < width; k++)
        rotate(c, conj(s), &band->last[k + p * width], &band->last[k + i * width]);
    band->rotations[band->rotation_count++] = (struct rotation){i, c, s};
    return true;
}

static void make_tridiagonal(struct band *band)
{
    const int64_t n = band->order, width = band->width;
    band->rotation_count = 0;
    for (int64_t j = 0; j < n - 2; j++) {
        for (int64_t i = smaller(j + width, n - 1); i > j + 1; i--) {
            int64_t row = i, column = j;
            for (; row < n && eliminate(band, row, column); row += width)
                column = row - 1;
        }
    }
    band->phases[0] = 1;
    for (int64_t j = 0; j < n; j++) {
        const coefficient below = j + 1 < n ? *entry(band, j + 1, j) : 0;
        const double size = squared_magnitude(below) < 1e-200 ? 0 : sqrt(squared_magnitude(below));
        band->diagonal[j] = creal(*entry(band, j, j));
        band->subdiagonal[j] = size;
        if (j + 1 < n)
            band->phases[j + 1] = size > 0 ? band->phases[j] * below / size : 1;
    }
}

/* One QL step with Wilkinson's shift on the rows from `top` to `bottom`, as in EISPACK's imtql2. */
static void ql_step(double *d, double *e, int64_t top, int64_t bottom, double *z, int64_t rows)
{
    double g = (d[top + 1] - d[top]) / (2 * e[top]), s = 1, c = 1, p = 0;
    g = d[bottom] - d[top] + e[top] / (g + copysign(sqrt(g * g + 1), g));
    for (int64_t i = bottom - 1; i >= top; i--) {
        const double f = s * e[i], b = c * e[i], length = sqrt(f * f + g * g);
        e[i + 1] = length;
        if (length == 0) {
            d[i + 1] -= p;
            e[bottom] = 0;
            return;
        }
        s = f / length;
        c = g / length;
        g = d[i + 1] - p;
        const double r = (d[i] - g) * s + 2 * c * b;
        p = s * r;
        d[i + 1] = g + p;
        g = c * r - b;
        double *restrict left = z + i * rows, *restrict right = left + rows;
        for (int64_t k = 0; k < rows; k++) {
            const double x = left[k], y = right[k];
            left[k] = c * x - s * y;
            right[k] = s * x + c * y;
        }
    }
    d[top] -= p;
    e[top] = g;
    e[bottom] = 0;
}

/* Finds the values, and multiplies the first `rows` of band->rows by Z. */
static void diagonalize(struct band *band, int64_t rows)
{
    enum { MOST_STEPS = 100 };
    const int64_t n = band->order;
    double *d = band->values, *e = band->work;
    memcpy(d, band->diagonal, (size_t)n * sizeof *d);
    memcpy(e, band->subdiagonal, (size_t)n * sizeof *e);
    for (int64_t top = 0; top < n; top++) {
        for (int step = 0; step < MOST_STEPS; step++) {
            int64_t bottom = top;
            while (bottom + 1 < n && fabs(e[bottom]) > DBL_EPSILON / 16)
                bottom++;
            if (bottom == top)
                break;
            ql_step(d, e, top, bottom, band->rows, rows);
        }
    }
    for (int64_t i = 0; i < n; i++)
        d[i] *= band->norm;
}

/* Copies the band, scaled to entries of at most 1 or so. */
static bool load(struct band *band, const coefficient *matrix, int64_t leading)
{
    const int64_t n = band->order, width = band->width;
    band->norm = DBL_MIN;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = j; i < n && i <= j + width; i++) {
            const double size =
                fabs(creal(matrix[i + j * leading])) + fabs(cimag(matrix[i + j * leading]));
            if (!isfinite(size))
                return false;
            band->norm = fmax(band->norm, size);
        }
    }
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = j; i <= j + width + 1; i++)
            *entry(band, i, j) = i < n && i <= j + width ? matrix[i + j * leading] / band->norm : 0;
        *entry(band, j, j) = creal(*entry(band, j, j));
        for (int64_t k = 0; k < width; k++)
            band->last[k + j * width] = j == n - width + k;
    }
    return true;
}

bool band_solve(struct band *band, int64_t order, const coefficient *matrix, int64_t leading)
{
    const int64_t count = order * band->width;
    band->order = order;
    if (!load(band, matrix, leading))
        return false;
    make_tridiagonal(band);
    for (int64_t i = 0; i < count; i++) {
        const coefficient x = band->last[i] * band->phases[i / band->width];
        band->rows[2 * i] = creal(x);
        band->rows[2 * i + 1] = cimag(x);
    }
    diagonalize(band, 2 * band->width);
    for (int64_t i = 0; i < count; i++)
        band->last[i] = CMPLX(band->rows[2 * i], band->rows[2 * i + 1]);
    return true;
}

void band_vectors(struct band *band, const int64_t *list, int64_t count, coefficient *vectors)
{
    const int64_t n = band->order;
    for (int64_t i = 0; i < n * n; i++)
        band->rows[i] = i % (n + 1) == 0;
    diagonalize(band, n);
    for (int64_t j = 0; j < count; j++) {
        coefficient *x = vectors + j * n;
        for (int64_t i = 0; i < n; i++)
            x[i] = band->phases[i] * band->rows[i + (list ? list[j] : j) * n];
        for (int64_t k = band->rotation_count - 1; k >= 0; k--) {
            const struct rotation *g = &band->rotations[k];
            rotate(g->c, -g->s, &x[g->row - 1], &x[g->row]);
        }
    }
}

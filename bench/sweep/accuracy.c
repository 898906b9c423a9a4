/* Checks in O(n^2), with 1-norms. A result with many columns is multiplied by a random probe vector
 * w, which mixes the errors of them all, and the inputs are made anew where they lie.
 *
 *   solves, products   |b - A x| / (sqrt(n) eps |A| |x|); a factorization is judged by a solve
 *   least squares      |A^H (b - A x)| / (m eps |A| (|A| |x| + |b|))
 *   eigenpairs         |A Z w - B Z L w| / (n eps |A|) and |w - Z^H B Z w| / (n eps), for a w of
 *                      length 1; with a B, |A| becomes (|A| + max|L| |B|) |Z|
 *   the SVD            |A V w - U L w| / (n eps |A|), and the same orthogonality of U and V
 *   values alone       |sum L^2 - |A|_F^2| / (n eps |A|_F^2) */
#include "sweep.h"

#include <math.h>
#include <string.h>

enum { PROBE_SEED = 2 };

static double norm(hoist_norm kind, struct matrix a)
{
    double value;
    check(hoist_dense_norm(kind, a.dense, &value));
    return value;
}

static double one_norm(struct matrix a)
{
    return norm(HOIST_NORM_ONE, a);
}

static struct matrix probe(const struct point *p, int64_t rows)
{
    return matrix_create(p, rows, 1, GENERAL, PROBE_SEED);
}

/* y = op(a) x + beta y */
static void multiply(hoist_transpose op, struct matrix a, struct matrix x, double beta,
                     struct matrix y)
{
    const hoist_type type = a.dense->tiles.type;
    const union scalar_value one = scalar_value(type, NUMBER(1)),
                             of_y = scalar_value(type, NUMBER(beta));
    check(hoist_dense_multiply(op, HOIST_NO_TRANSPOSE, &one, a.dense, x.dense, &of_y, y.dense));
}

/* Returns op(a) x, and destroys x. A zeroed `a` stands for the identity. */
static struct matrix times(const struct point *p, hoist_transpose op, struct matrix a,
                           struct matrix x)
{
    if (!a.dense)
        return x;
    const struct matrix y = matrix_create(p, op ? columns_of(a) : rows_of(a), 1, ZEROS, 0);
    multiply(op, a, x, 0, y);
    matrix_destroy(&x);
    return y;
}

static struct matrix times_probe(const struct point *p, struct matrix a)
{
    return times(p, HOIST_NO_TRANSPOSE, a, probe(p, columns_of(a)));
}

static struct matrix part_of(struct matrix a, hoist_range range)
{
    struct matrix part = {0};
    check(hoist_dense_view(a.dense, range, &part.dense));
    return part;
}

/* |op(a) x - b|, after which both vectors are destroyed. */
static double distance(hoist_transpose op, struct matrix a, struct matrix x, struct matrix b)
{
    multiply(op, a, x, -1, b);
    const double error = one_norm(b);
    matrix_destroy(&x);
    matrix_destroy(&b);
    return error;
}

static double solve_ratio(const struct point *p, struct matrix a, struct matrix x, struct matrix b)
{
    const double scale = sqrt((double)p->n) * scalar_epsilon(p->type) * one_norm(a) * one_norm(x);
    return distance(HOIST_NO_TRANSPOSE, a, x, b) / scale;
}

/* B holds the solutions or, for QR, what R is still to be taken from. */
static double check_solve(const struct point *p)
{
    const union scalar_value one = scalar_value(p->type, NUMBER(1));
    const struct matrix x = times_probe(p, p->b);
    if (p->routine == QR || p->routine == QR_APPLY)
        check(hoist_dense_solve_triangular(HOIST_LEFT, HOIST_UPPER, HOIST_NO_TRANSPOSE,
                                           HOIST_STORED_DIAGONAL, &one, p->a.dense, x.dense));
    generate(p->a);
    generate(p->b);
    return solve_ratio(p, p->a, x, times_probe(p, p->b));
}

static double check_factors(struct point *p)
{
    p->b = probe(p, p->n);
    call_hoist(p, p->routine == LU ? LU_SOLVE : (p->routine == QR ? QR_APPLY : CHOLESKY_SOLVE));
    return check_solve(p);
}

static double check_least_squares(const struct point *p)
{
    struct matrix top = part_of(p->b, (hoist_range){0, 0, p->n, columns_of(p->b)}),
                  x = times_probe(p, top);
    matrix_destroy(&top);
    generate(p->a);
    generate(p->b);
    struct matrix r = times_probe(p, p->b);
    const double of_a = one_norm(p->a), scale = of_a * (of_a * one_norm(x) + one_norm(r));
    multiply(HOIST_NO_TRANSPOSE, p->a, x, -1, r);
    matrix_destroy(&x);
    const struct matrix zeros = matrix_create(p, p->n, 1, ZEROS, 0);
    return distance(HOIST_CONJUGATE_TRANSPOSE, p->a, r, zeros) /
           ((double)rows_of(p->a) * scalar_epsilon(p->type) * scale);
}

/* Only a triangle of C is written, so this takes rectangles C21 = A2 A1^H that touch the diagonal.
 */
static double check_rank_update(const struct point *p)
{
    enum { CUTS = 3 };
    const int64_t n = p->n;
    double worst = 0;
    for (int64_t cut = 1; cut <= CUTS; cut++) {
        const int64_t k = (n - 1) * cut / CUTS;
        struct matrix parts[] = {part_of(p->a, (hoist_range){0, 0, k + 1, columns_of(p->a)}),
                                 part_of(p->a, (hoist_range){k, 0, n - k, columns_of(p->a)}),
                                 part_of(p->c, (hoist_range){k, 0, n - k, k + 1})};
        const struct matrix x = times(p, HOIST_CONJUGATE_TRANSPOSE, parts[0], probe(p, k + 1));
        const double ratio = solve_ratio(p, parts[1], x, times_probe(p, parts[2]));
        worst = ratio <= worst || isnan(worst) ? worst : ratio;
        for (int i = 0; i < 3; i++)
            matrix_destroy(&parts[i]);
    }
    return worst;
}

static double check_values(const struct point *p)
{
    double squares = 0;
    generate(p->a);
    for (int64_t i = 0; i < p->n; i++)
        squares += p->values[i] * p->values[i];
    const double exact = pow(norm(HOIST_NORM_FROBENIUS, p->a), 2);
    return fabs(squares - exact) / ((double)p->n * scalar_epsilon(p->type) * exact);
}

/* L w, and its largest factor. */
static struct matrix scaled_probe(const struct point *p, int64_t count, double *largest)
{
    const int64_t size = scalar_bytes(p->type);
    const struct entries formula = {.structure = GENERAL, .seed = PROBE_SEED};
    const struct matrix w = probe(p, count);
    void *scaled = malloc((size_t)(count * size));
    require(scaled != NULL, "out of host memory");
    for (int64_t i = 0; i < count; i++) {
        const struct number x = entry_at(&formula, i, 0);
        const union scalar_value value =
            scalar_value(p->type, (struct number){x.re * p->values[i], x.im * p->values[i]});
        memcpy(advance(scaled, i * size), &value, (size_t)size);
    }
    check(hoist_dense_set(w.dense, (hoist_range){0, 0, count, 1}, 0, HOIST_HOST, scaled, count));
    free(scaled);
    *largest = fmax(fabs(p->values[0]), fabs(p->values[count - 1]));
    return w;
}

static struct accuracy check_pairs(const struct point *p)
{
    const struct matrix z = p->c;
    double largest;
    generate(p->a);
    generate(p->b);
    const struct matrix w = probe(p, columns_of(z)), l_w = scaled_probe(p, columns_of(z), &largest);
    const double unit = (double)p->n * scalar_epsilon(p->type) * norm(HOIST_NORM_FROBENIUS, w),
                 scale = p->b.dense ? (one_norm(p->a) + largest * one_norm(p->b)) * one_norm(z)
                                    : one_norm(p->a);
    const struct matrix b_z_l_w =
        times(p, HOIST_NO_TRANSPOSE, p->b, times(p, HOIST_NO_TRANSPOSE, z, l_w));
    const double residual = distance(HOIST_NO_TRANSPOSE, p->a, times_probe(p, z), b_z_l_w);
    const struct matrix b_z_w = times(p, HOIST_NO_TRANSPOSE, p->b, times_probe(p, z));
    return (struct accuracy){residual / (unit * scale),
                             distance(HOIST_CONJUGATE_TRANSPOSE, z, b_z_w, w) / unit};
}

static struct accuracy check_triplets(const struct point *p)
{
    const struct matrix u = p->c, vh = p->b;
    double largest;
    generate(p->a);
    const struct matrix w = probe(p, p->n);
    const double unit = (double)p->n * scalar_epsilon(p->type) * norm(HOIST_NORM_FROBENIUS, w);
    const struct matrix u_l_w = times(p, HOIST_NO_TRANSPOSE, u, scaled_probe(p, p->n, &largest)),
                        v_w = times(p, HOIST_CONJUGATE_TRANSPOSE, vh, probe(p, p->n));
    const double residual = distance(HOIST_NO_TRANSPOSE, p->a, v_w, u_l_w),
                 of_u = distance(HOIST_CONJUGATE_TRANSPOSE, u, times_probe(p, u), w),
                 of_v = distance(HOIST_CONJUGATE_TRANSPOSE, vh, times_probe(p, vh), probe(p, p->n));
    return (struct accuracy){residual / (unit * one_norm(p->a)), fmax(of_u, of_v) / unit};
}

static double residual_ratio(struct point *p)
{
    switch (p->routine) {
    case LU:
    case CHOLESKY:
    case QR:
        return check_factors(p);
    case LEAST_SQUARES:
        return check_least_squares(p);
    case PRODUCT:
        return solve_ratio(p, p->a, times_probe(p, p->b), times_probe(p, p->c));
    case RANK_UPDATE:
        return check_rank_update(p);
    case SINGULAR_VALUES:
    case EIGENVALUES:
        return check_values(p);
    case ASYMMETRY:
    case ASYMMETRY_DEFINITE:
        return p->values[0] == 0 ? 0 : INFINITY;
    default:
        return check_solve(p);
    }
}

struct accuracy measure_accuracy(struct point *p)
{
    if (p->routine == SVD || p->routine == SVD_GRADED)
        return check_triplets(p);
    const bool eigen = p->routine >= EIGEN && p->routine <= EIGEN_TENTH;
    for (int64_t i = 1; eigen && i < (p->c.dense ? columns_of(p->c) : p->n); i++)
        require(p->values[i - 1] <= p->values[i], "the eigenvalues do not ascend");
    return eigen && p->c.dense ? check_pairs(p) : (struct accuracy){.residual = residual_ratio(p)};
}

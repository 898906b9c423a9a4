/* Ericsson and Ruhe's spectral transformation. With Q = F F^H, the Hermitian matrix
 *
 *     C = F^H (P - shift Q)^-1 F
 *
 * has the eigenvalues 1 / (theta - shift), and its vectors y give x = (P - shift Q)^-1 F y, which
 * is right also in rows that have a penalty or no mass. P - shift Q may be indefinite. It is
 * equilibrated and factored by LU, with the constraints as a border: [P - shift Q, G; G^H, 0]. */
#include "eigen/accurate/inversion.h"

#include "core/hash.h"

struct inversion inversion_open(struct job *job)
{
    const int64_t bordered = job->order + job->constraints;
    const hoist_range square = {0, 0, job->order, job->order};
    struct inversion v = {.job = job};
    v.m.whole = job_matrix(job, bordered, bordered);
    v.f.whole = job_matrix(job, bordered, bordered);
    v.w.whole = job_matrix(job, bordered, bordered);
    v.m.square = job_view(job, v.m.whole, square);
    v.f.square = job_view(job, v.f.whole, square);
    v.w.square = job_view(job, v.w.whole, square);
    return v;
}

void inversion_close(struct inversion *v)
{
    hoist_dense *const all[] = {v->m.square, v->f.square, v->w.square,
                                v->m.whole,  v->f.whole,  v->w.whole};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        hoist_dense_destroy(all[i]);
}

/* Puts W G, with columns of size 1, beside and below M. */
static void add_border(const struct inversion *v)
{
    struct job *job = v->job;
    const int64_t n = job->order, r = job->constraints;
    hoist_dense *beside = job_view(job, v->m.whole, (hoist_range){0, n, n, r});
    hoist_dense *below = job_view(job, v->m.whole, (hoist_range){n, 0, r, n});
    hoist_dense *corner = job_view(job, v->m.whole, (hoist_range){n, n, r, r});
    long double heaviest = 0;
    for (int64_t i = 0; i < n; i++)
        heaviest = fmaxl(heaviest, job->weights[i]);
    for (int64_t i = 0; i < n; i++)
        job->reciprocals[i] = (double)(job->weights[i] / heaviest);
    STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, job->accuracy->constraints, beside));
    STEP(job, measure_matrix(beside, job->reciprocals, job->largest, job->sums));
    for (int64_t j = 0; j < r; j++)
        job->factors[j] = ldexpl(1 / heaviest, job->largest[j] > 0 ? -ilogb(job->largest[j]) : 0);
    STEP(job, scale_matrix(beside, (struct scaling){1, job->weights, .columns = job->factors}));
    STEP(job, hoist_dense_copy(HOIST_CONJUGATE_TRANSPOSE, beside, below));
    STEP(job, scale_matrix(corner, (struct scaling){.factor = 0}));
    hoist_dense_destroy(beside);
    hoist_dense_destroy(below);
    hoist_dense_destroy(corner);
}

/* M = W (P - shift Q) W, for the diagonal W that it leaves in the job's weights. It
 * overwrites w. */
static void load_shifted(struct inversion *v)
{
    struct job *job = v->job;
    const struct combination p = job->form.p, q = job->form.q;
    for (int64_t i = 0; i < job->order; i++)
        job->weights[i] = balancing_weight(
            fmaxl(combined_scale(job, p, i), fabsl(v->shift) * combined_scale(job, q, i)));
    load_combination(job, (struct combination){p.a - v->shift * q.a, p.b - v->shift * q.b},
                     job->weights, v->m.square, v->w.square);
    /* asymmetry = max |M - M^H| */
    STEP(job, hoist_dense_copy(HOIST_CONJUGATE_TRANSPOSE, v->m.square, v->w.square));
    STEP(job, add_matrix(-1, v->w.square, v->m.square));
    STEP(job, hoist_dense_norm(HOIST_NORM_MAX, v->w.square, &v->asymmetry));
    if (job->constraints > 0)
        add_border(v);
    /* The shift may have outgrown all entries of a row without mass. */
    struct row_scales rest = {.of_row = job->factors};
    find_row_scales(job, v->m.whole, "A - sigma B", &rest);
    for (int64_t i = 0; i < job->order + job->constraints; i++)
        job->factors[i] = balancing_weight(rest.of_row[i]);
    for (int64_t i = 0; i < job->order; i++)
        job->weights[i] *= job->factors[i];
    STEP(job, scale_matrix(v->m.whole, (struct scaling){1, job->factors, .columns = job->factors}));
}

/* F = sqrt(unit) W L, for Q = L L^H, where L has Q's rows of zeros. Returns Cholesky's info. */
static int64_t load_factor(const struct inversion *v)
{
    struct job *job = v->job;
    long double *factors = job->factors;
    int64_t info = 0;
    for (int64_t i = 0; i < job->order; i++) {
        const long double scale = combined_scale(job, job->form.q, i);
        factors[i] = scale > 0 ? balancing_weight(scale) : 0;
    }
    load_combination(job, job->form.q, factors, v->f.square, v->w.square);
    if (job->b)
        STEP(job, hoist_cholesky(HOIST_LOWER, v->f.square, &info));
    for (int64_t i = 0; i < job->order; i++)
        factors[i] = factors[i] > 0 ? sqrtl(v->unit) * job->weights[i] / factors[i] : 0;
    STEP(job, scale_matrix(v->f.square, (struct scaling){1, factors, .lower = true}));
    return info;
}

/* The largest entry of M^-1 R, for a few irregular columns R. */
static double estimate_condition(const struct inversion *v)
{
    struct job *job = v->job;
    const hoist_type type = job->a->tiles.type;
    const hoist_range all = {0, 0, job->order + job->constraints, PROBES};
    for (int64_t i = 0; i < all.rows * PROBES * (1 + scalar_is_complex(type)); i++) {
        const double x = ldexp((double)(HASH_OF(i, PROBES) >> 11), -52) - 1;
        if (scalar_is_single(type))
            ((float *)job->scalars)[i] = (float)x;
        else
            ((double *)job->scalars)[i] = x;
    }
    hoist_dense *probes = job_matrix(job, all.rows, PROBES);
    double largest = 0;
    STEP(job, hoist_dense_set(probes, all, 0, HOIST_HOST, job->scalars, all.rows));
    STEP(job, hoist_lu_solve(HOIST_NO_TRANSPOSE, v->m.whole, job->pivots, probes));
    STEP(job, hoist_dense_norm(HOIST_NORM_MAX, probes, &largest));
    hoist_dense_destroy(probes);
    return largest;
}

/* Leaves M^-1 F in w, and -C in m: so nu rises with theta. */
static void transform(const struct inversion *v)
{
    struct job *job = v->job;
    const int64_t n = job->order;
    hoist_dense *right_sides =
        job_view(job, v->w.whole, (hoist_range){0, 0, n + job->constraints, n});
    /* w = M^-1 [F; 0] */
    if (job->constraints > 0)
        STEP(job, scale_matrix(right_sides, (struct scaling){.factor = 0}));
    STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, v->f.square, v->w.square));
    STEP(job, hoist_lu_solve(HOIST_NO_TRANSPOSE, v->m.whole, job->pivots, right_sides));
    hoist_dense_destroy(right_sides);
    /* m = -F^H w / 2, where F is diagonal without a B */
    if (job->b) {
        STEP(job, multiply_matrices(-0.5, HOIST_CONJUGATE_TRANSPOSE, v->f.square, v->w.square,
                                    v->m.square));
    } else {
        STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, v->w.square, v->m.square));
        STEP(job, scale_matrix(v->m.square, (struct scaling){-0.5L, .rows = job->factors}));
    }
    /* m += m^H. The mean of C and C^H keeps LU's error a perturbation of M. One triangle would not.
     */
    STEP(job, hoist_dense_copy(HOIST_CONJUGATE_TRANSPOSE, v->m.square, v->f.square));
    STEP(job, add_matrix(1, v->m.square, v->f.square));
}

enum inverted invert(struct inversion *v, long double shift)
{
    struct job *job = v->job;
    int64_t info = 0;
    v->shift = shift;
    v->unit = ldexpl(1, ilogbl(shift) / 2 * 2);
    load_shifted(v);
    if (load_factor(v) != 0)
        return Q_HAS_NO_FACTOR;
    job->accuracy->shifts++;
    STEP(job, hoist_lu(v->m.whole, job->pivots, &info));
    v->condition = info == 0 ? estimate_condition(v) : INFINITY;
    if (!(v->condition * job->epsilon * job->epsilon < 1))
        return SHIFT_IS_SINGULAR;
    transform(v);
    return INVERTED;
}

/* Replaces Y, in f, by M^-1 W P W X for X = M^-1 F Y. That multiplies each vector by
 * theta / (theta - shift), and so removes the rounding that it holds of the slices far below, which
 * a large entry of Q would show in its residual. */
static void purify(struct inversion *v, int64_t count)
{
    struct job *job = v->job;
    const int64_t n = job->order;
    hoist_dense *x = job_view(job, v->m.whole, (hoist_range){0, 0, n, count});
    hoist_dense *y = job_view(job, v->f.whole, (hoist_range){0, 0, n, count});
    hoist_dense *border = job_view(job, v->f.whole, (hoist_range){n, 0, job->constraints, count});
    hoist_dense *right_sides =
        job_view(job, v->f.whole, (hoist_range){0, 0, n + job->constraints, count});
    int64_t info = 0;
    /* X = (M^-1 F) Y */
    STEP(job, multiply_matrices(1, HOIST_NO_TRANSPOSE, v->w.square, y, x));
    /* Y = W P W X */
    load_combination(job, job->form.p, job->weights, v->w.square, NULL);
    STEP(job, multiply_matrices(1, HOIST_NO_TRANSPOSE, v->w.square, x, y));
    if (job->constraints > 0)
        STEP(job, scale_matrix(border, (struct scaling){.factor = 0}));
    /* Y = M^-1 Y, with M factored again */
    load_shifted(v);
    STEP(job, hoist_lu(v->m.whole, job->pivots, &info));
    STEP(job, hoist_lu_solve(HOIST_NO_TRANSPOSE, v->m.whole, job->pivots, right_sides));
    hoist_dense_destroy(x);
    hoist_dense_destroy(y);
    hoist_dense_destroy(border);
    hoist_dense_destroy(right_sides);
}

void solve_inverse(struct inversion *v, hoist_choose_function choose, void *user)
{
    struct job *job = v->job;
    /* F is no longer needed, and its matrix takes the vectors. */
    hoist_dense *y = job->columns > 0
                         ? job_view(job, v->f.whole, (hoist_range){0, 0, job->order, job->columns})
                         : NULL;
    solve_by_choice(job, v->m.square, NULL, choose, user, y);
    const int64_t count = job->status == HOIST_OK ? count_marked(job, v->shift) : 0;
    const bool purified = count > 0 && job->b && v->shift != job->thetas[0].shift;
    if (purified)
        purify(v, count);
    for (int64_t i = 0; i < job->order; i++)
        job->weights[i] /= sqrtl(v->unit);
    if (count > 0)
        place_vectors(job, (struct solved_vectors){v->shift, job->weights,
                                                   purified ? NULL : v->w.square, y, purified});
    hoist_dense_destroy(y);
}

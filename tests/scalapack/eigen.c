/* The eigensolvers, on pencils whose spectrum is known. */
#include "problem.h"

/* Eigenvalue number k, from 0. */
static double eigenvalue(int64_t k)
{
    return (double)k - 2.25;
}

static struct whole identity(int64_t n)
{
    return whole_triangle(whole_zero(n, n), HOIST_LOWER, true, 0);
}

/* M X M^H, with a diagonal that is exactly real. */
static struct whole congruent(struct whole m, struct whole x)
{
    const struct whole y = whole_product(whole_product(m, x), adjoint(m));
    for (int64_t i = 0; i < y.n; i++)
        AT(y, i, i) = creal(AT(y, i, i));
    return y;
}

/* I + (factor - 1) v v^H / v^H v, whose inverse has the reciprocal factor. */
static struct whole stretch(struct whole v, double factor)
{
    const double square = creal(whole_product(adjoint(v), v).at[0]);
    return whole_sum(1, identity(v.m), (factor - 1) / square, whole_product(v, adjoint(v)));
}

/* With B = S^2, the three kinds of pencil have the spectrum of C if A is S C S for the first, and
 * S^-1 C S^-1 for the others. */
static void make_pencil(struct problem *p, int kind)
{
    const int64_t n = p->setting->size;
    const hoist_type type = p->setting->type;
    const struct whole diagonal = whole_zero(n, n), v = whole_random(n, 1, type);
    for (int64_t k = 0; k < n; k++)
        AT(diagonal, k, k) = eigenvalue(k);
    p->a = congruent(stretch(whole_random(n, 1, type), -1), diagonal);
    p->b = identity(n);
    if (kind > 0) {
        p->a = congruent(stretch(v, kind == 1 ? 1.25 : 0.8), p->a);
        p->b = congruent(stretch(v, 1.25), p->b);
    }
}

/* A and Z share the shape of their arrays, and Z starts whole cycles of blocks later. */
static void place_matrices(struct problem *p, hoist_triangle triangle, bool generalized)
{
    const struct setting *s = p->setting;
    struct placement early = on_a_corner(s);
    /* The stock p?syevd and p?heevr give wrong vectors if a block is nearly the whole matrix. */
    if (s->plain)
        early.block[0] = early.block[1] = 1 + early.block[0] % 3;
    struct placement late = early;
    for (int side = 0; side < 2 && !s->plain; side++) {
        const int shift = early.block[0] < 8 ? pick(2) * early.block[0] * s->grid.shape[side] : 0;
        early.margin[side] += shift;
        late.first[side] += shift;
    }
    p->on_a = spread_out(s, whole_triangle(p->a, triangle, false, NAN), early);
    p->on_b =
        generalized ? spread_out(s, whole_triangle(p->b, triangle, false, NAN), late) : p->on_a;
    p->c = whole_random(s->size, s->size, s->type);
    p->on_c = spread_out(s, p->c, late);
}

struct problem pose_eigen(const struct setting *s, enum routine routine, const char *job,
                          const char *range)
{
    struct problem p = {.setting = s};
    const int n = s->size, kind = routine == SYGVX ? 1 + pick(3) : 0;
    const int first = pick(n), last = first + pick(n - first);
    const int64_t ranks = (int64_t)s->grid.shape[0] * s->grid.shape[1];
    const size_t real_bytes = is_single(s->type) ? sizeof(float) : sizeof(double);
    const char *uplo = pick_letter("LU");
    job = job ? job : pick_letter(routine == SYEVD ? "V" : "NVV");
    range = range ? range : pick_letter(routine >= SYEVX ? "AIV" : "A");
    /* One interval in four lies between two eigenvalues. */
    const double low = eigenvalue(first) - 0.5,
                 high = s->plain || pick(4) ? eigenvalue(last) + 0.5 : low + 0.25;
    make_pencil(&p, kind);
    place_matrices(&p, triangle_of(&(struct invocation){.uplo = uplo}), kind > 0);
    p.call = (struct invocation){routine,
                                 s->type,
                                 .ibtype = integer(kind),
                                 .jobz = job,
                                 .range = range,
                                 .uplo = uplo,
                                 .n = integer(n),
                                 .vl = scalar(s->type, low),
                                 .vu = scalar(s->type, high),
                                 .il = integer(first + 1),
                                 .iu = integer(last + 1),
                                 .abstol = scalar(s->type, 0),
                                 .orfac = scalar(s->type, -1),
                                 .found = integer(routine >= SYEVX ? -1 : n),
                                 .nz = integer(routine >= SYEVX ? -1 : n),
                                 .w = guarded(n, real_bytes),
                                 .ifail = guarded(n, sizeof n),
                                 .iclustr = guarded(2 * ranks, sizeof n),
                                 .gap = guarded(ranks, real_bytes),
                                 WITH(a, p.on_a),
                                 WITH(b, p.on_b),
                                 WITH(z, p.on_c)};
    add_workspace(&p.call);
    return p;
}

static bool is_wanted(const struct invocation *c, int k)
{
    if (letter(c->range) == 'I')
        return k + 1 >= *c->il && k + 1 <= *c->iu;
    return letter(c->range) == 'A' || (eigenvalue(k) > get_real(c->type, c->vl, 0) &&
                                       eigenvalue(k) <= get_real(c->type, c->vu, 0));
}

static void judge_vectors(const struct problem *p, struct whole z, struct whole values)
{
    const struct invocation *c = &p->call;
    const int kind = *c->ibtype;
    const double n = *c->n;
    const struct whole scaled = whole_product(z, values),
                       left = kind == 2   ? whole_product(p->a, p->b)
                              : kind == 3 ? whole_product(p->b, p->a)
                                          : p->a;
    AT_MOST(error_ratio(c->type, whole_product(left, z),
                        kind == 1 ? whole_product(p->b, scaled) : scaled, n,
                        (one_norm(left) + one_norm(values) * one_norm(p->b)) * one_norm(z)),
            RATIO_LIMIT);
    /* For the third kind, Z^H B^-1 Z = I is Z^H A Z = L. */
    AT_MOST(error_ratio(c->type, congruent(adjoint(z), kind == 3 ? p->a : p->b),
                        kind == 3 ? values : identity(z.n), n, kind == 3 ? one_norm(p->a) : 1),
            RATIO_LIMIT);
}

void judge_eigen(const struct problem *p)
{
    const struct invocation *c = &p->call;
    const int n = *c->n;
    int count = 0;
    for (int k = 0; k < n; k++)
        if (is_wanted(c, k))
            AT_MOST(fabs(get_real(c->type, c->w, count++) - eigenvalue(k)),
                    RATIO_LIMIT * scalar_epsilon(c->type) * one_norm(p->a));
    CHECK(*c->found == count);
    if (c->routine == SYGVX)
        judge_cholesky(p, p->b, p->on_b);
    const struct whole a = gather(p->on_a), z = gather(p->on_c), values = whole_zero(count, count);
    CHECK(same_bits(a, whole_triangle(a, triangle_of(c), false, NAN)));
    if (letter(c->jobz) == 'N') {
        CHECK(is_untouched(p->on_c));
        return;
    }
    CHECK(*c->nz == count);
    for (int k = 0; k < count; k++) {
        AT(values, k, k) = get_real(c->type, c->w, k);
        CHECK((c->routine != SYEVX && c->routine != SYGVX) || (!c->ifail[k] && !c->iclustr[0]));
    }
    judge_vectors(p, whole_part(z, n, count), values);
    for (int k = n * count; k < n * n; k++)
        CHECK(z.at[k] == p->c.at[k]);
}

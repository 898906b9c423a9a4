/* p?gesvd, on tall, square and wide matrices whose singular values are known. */
#include "problem.h"

static double singular_value(int64_t k)
{
    return pow(0.75, (double)k);
}

/* An m by n matrix with those values, or else ones, on its diagonal. */
static struct whole diagonal(int64_t m, int64_t n, bool values)
{
    const struct whole d = whole_zero(m, n);
    for (int64_t k = 0; k < smaller(m, n); k++)
        AT(d, k, k) = values ? singular_value(k) : 1;
    return d;
}

static struct whole random_reflector(int64_t n, hoist_type type)
{
    const struct whole v = whole_random(n, 1, type);
    const double square = creal(whole_product(adjoint(v), v).at[0]);
    return whole_sum(1, diagonal(n, n, false), -2 / square, whole_product(v, adjoint(v)));
}

/* The stock routine needs U and VT to lie as A does. */
struct problem pose_svd(const struct setting *s)
{
    const int k = s->size, shape = pick(3), m = k + 5 * (shape == 1), n = k + 4 * (shape == 2);
    const struct placement corner = on_a_corner(s);
    struct problem p = {.setting = s};
    p.a = whole_product(whole_product(random_reflector(m, s->type), diagonal(m, n, true)),
                        random_reflector(n, s->type));
    p.on_a = spread_out(s, p.a, corner);
    p.on_b = spread_out(s, whole_random(k, n, s->type), s->plain ? corner : anywhere(s));
    p.on_c = spread_out(s, whole_random(m, k, s->type), s->plain ? corner : anywhere(s));
    p.call =
        (struct invocation){GESVD,
                            s->type,
                            .jobu = pick_letter("NVV"),
                            .jobvt = pick_letter("NVV"),
                            .m = integer(m),
                            .n = integer(n),
                            .w = guarded(k, is_single(s->type) ? sizeof(float) : sizeof(double)),
                            WITH(a, p.on_a),
                            WITH(vt, p.on_b),
                            WITH(u, p.on_c)};
    add_workspace(&p.call);
    return p;
}

static void check_equal(const struct problem *p, struct whole x, struct whole y)
{
    AT_MOST(error_ratio(p->call.type, x, y, (double)larger(p->a.m, p->a.n), 1), RATIO_LIMIT);
}

/* X^H X = I, and A A^H X = X Sigma^2. */
static void judge_vectors(const struct problem *p, struct whole a, struct whole x)
{
    const struct whole sigma = diagonal(x.n, x.n, true);
    check_equal(p, whole_product(adjoint(x), x), diagonal(x.n, x.n, false));
    check_equal(p, whole_product(a, whole_product(adjoint(a), x)),
                whole_product(x, whole_product(sigma, sigma)));
}

void judge_svd(const struct problem *p)
{
    const int k = p->setting->size;
    const bool left = letter(p->call.jobu) == 'V', right = letter(p->call.jobvt) == 'V';
    const struct whole u = gather(p->on_c), vt = gather(p->on_b), sigma = whole_zero(k, k);
    for (int i = 0; i < k; i++)
        AT(sigma, i, i) = get_real(p->call.type, p->call.w, i);
    check_equal(p, sigma, diagonal(k, k, true));
    CHECK((left || is_untouched(p->on_c)) && (right || is_untouched(p->on_b)));
    if (left)
        judge_vectors(p, p->a, u);
    if (right)
        judge_vectors(p, adjoint(p->a), adjoint(vt));
    if (left && right)
        check_equal(p, p->a, whole_product(u, whole_product(sigma, vt)));
}

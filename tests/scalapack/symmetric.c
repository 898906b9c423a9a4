/* The PBLAS with a symmetric, Hermitian or triangular matrix, against plain loops. A problem's `c`
 * is the result that is wanted, with NaN in a triangle that is not written. */
#include "problem.h"

static hoist_transpose mirror_of(enum routine routine)
{
    return is_complex_symmetric(routine) ? HOIST_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE;
}

/* With a BETA of 0 the array holds NaN, which may not be read. */
static void place_result(struct problem *p, struct whole c, value beta)
{
    p->on_c = spread_out(p->setting, whole_sum(beta == 0 ? NAN : 1, c, 0, c), anywhere(p->setting));
    p->call.beta = scalar(p->call.type, beta);
}

static value draw_beta(const struct setting *s, bool real)
{
    return pick(3) == 0 && s->size > 1 ? 0 : (real || !is_complex(s->type) ? -1.5 : -1.5 + I);
}

static void pose_from_a_side(struct problem *p, value alpha)
{
    const struct setting *s = p->setting;
    struct invocation *c = &p->call;
    const int m = *c->m, n = *c->n;
    const bool right = letter(c->side = pick_letter("LR")) == 'R';
    const struct whole stored = whole_triangle(whole_random(right ? n : m, right ? n : m, s->type),
                                               triangle_of(c), false, NAN);
    p->a = whole_mirrored(stored, triangle_of(c), mirror_of(c->routine));
    if (c->routine == TRMM) {
        const bool unit = letter(c->diag = pick_letter("NU")) == 'U';
        p->a =
            apply(c->trans = pick_letter("NTC"), whole_triangle(stored, triangle_of(c), unit, 0));
        for (int64_t i = 0; unit && i < stored.n; i++)
            AT(stored, i, i) = NAN;
    }
    p->b = whole_random(m, n, s->type);
    p->on_a = spread_out(s, stored, anywhere(s));
    p->on_b = spread_out(s, p->b, anywhere(s));
    const value beta = c->routine == TRMM ? 0 : draw_beta(s, false);
    const struct whole old = whole_random(m, n, s->type);
    place_result(p, old, beta);
    p->c =
        whole_sum(alpha, right ? whole_product(p->b, p->a) : whole_product(p->a, p->b), beta, old);
}

static void pose_update(struct problem *p, value alpha)
{
    const struct setting *s = p->setting;
    struct invocation *c = &p->call;
    const hoist_transpose mirror = mirror_of(c->routine);
    const bool twice = c->routine == SYR2K || c->routine == COMPLEX_SYR2K,
               hermitian = mirror == HOIST_CONJUGATE_TRANSPOSE;
    c->k = c->m;
    c->trans = pick_letter(!is_complex(s->type) ? "NTC" : (hermitian ? "NC" : "NT"));
    p->a = whole_random(*c->n, *c->k, s->type);
    p->b = twice ? whole_random(*c->n, *c->k, s->type) : p->a;
    p->on_a = spread_out(s, apply(c->trans, p->a), anywhere(s));
    p->on_b = spread_out(s, apply(c->trans, p->b), anywhere(s));
    const value beta = draw_beta(s, hermitian);
    const struct whole old =
        whole_mirrored(whole_random(*c->n, *c->n, s->type), HOIST_LOWER, mirror);
    const struct whole term = whole_sum(alpha, whole_product(p->a, whole_op(p->b, mirror)), 0, old);
    place_result(p, whole_triangle(old, triangle_of(c), false, NAN), beta);
    p->c =
        whole_triangle(whole_sum(1, whole_sum(1, term, twice, whole_op(term, mirror)), beta, old),
                       triangle_of(c), false, NAN);
}

/* The real ALPHA of p?herk and the real BETA of both Hermitian updates are followed by NaN. */
static const void *real_scalar(hoist_type type, const void *number)
{
    void *real = scalar(type, get_real(type, number, 0));
    set_real(type, real, 1, NAN);
    return real;
}

struct problem pose_symmetric(const struct setting *s, enum routine routine)
{
    const value alpha = routine == SYRK || !is_complex(s->type) ? 0.75 : 0.75 - 0.5 * I;
    int e[2];
    pick_extents(s, 2, e);
    struct problem p = {s, .call = {routine, s->type, .uplo = pick_letter("LU"), .m = integer(e[0]),
                                    .n = integer(e[1]), .alpha = scalar(s->type, alpha)}};
    if (routine == SYMM || routine == COMPLEX_SYMM || routine == TRMM)
        pose_from_a_side(&p, alpha);
    else
        pose_update(&p, alpha);
    if (routine == SYRK)
        p.call.alpha = real_scalar(s->type, p.call.alpha);
    if (routine == SYRK || routine == SYR2K)
        p.call.beta = real_scalar(s->type, p.call.beta);
    SET_MATRIX(p.call, a, p.on_a);
    SET_MATRIX(p.call, b, p.on_b);
    SET_MATRIX(p.call, c, p.on_c);
    return p;
}

void judge_symmetric(const struct problem *p)
{
    const struct invocation *c = &p->call;
    struct whole got = gather(c->routine == TRMM ? p->on_b : p->on_c), wanted = p->c;
    if (c->k) {
        CHECK(same_bits(got, whole_triangle(got, triangle_of(c), false, NAN)));
        got = whole_triangle(got, triangle_of(c), false, 0);
        wanted = whole_triangle(wanted, triangle_of(c), false, 0);
    }
    AT_MOST(error_ratio(c->type, got, wanted, (double)p->a.n, 1 + one_norm(p->a) * one_norm(p->b)),
            RATIO_LIMIT);
    CHECK(is_untouched(p->on_a) && (c->routine == TRMM || is_untouched(p->on_b)));
}

/* Inverses from the stock routines' factors, and the reduction of a pencil, judged by residuals. */
#include "problem.h"

/* The inverses get a B too, which they must leave alone. For a pencil, `b` is L. */
struct problem pose_inverse(const struct setting *s, enum routine routine)
{
    const int n = s->size;
    const struct placement corner = on_a_corner(s);
    struct problem p = {
        s, .call = {routine, s->type, .uplo = pick_letter("LU"), .m = integer(n), .n = integer(n)}};
    struct invocation *c = &p.call;
    const hoist_triangle triangle = triangle_of(c);
    p.a = routine == GETRI ? whole_random(n, n, s->type) : whole_definite(n, s->type);
    p.b = whole_triangle(whole_definite(n, s->type), HOIST_LOWER, false, 0);
    const struct whole stored = routine == GETRI ? p.a : whole_triangle(p.a, triangle, false, NAN);
    if (routine == TRTRI) {
        const bool unit = letter(c->diag = pick_letter("NU")) == 'U';
        p.a = whole_triangle(p.a, triangle, unit, 0);
        for (int i = 0; unit && i < n; i++)
            AT(stored, i, i) = NAN;
    }
    p.on_a = spread_out(s, stored, corner);
    p.on_b =
        spread_out(s, whole_triangle(triangle ? adjoint(p.b) : p.b, triangle, false, NAN), corner);
    SET_MATRIX(p.call, a, p.on_a);
    SET_MATRIX(p.call, b, p.on_b);
    c->ibtype = integer(1 + pick(3));
    c->scale = guarded(1, entry_bytes(s->type) / (is_complex(s->type) ? 2 : 1));
    c->ipiv = guarded(p.on_a->descriptor[LLD] + corner.block[0], sizeof n);
    if (routine == GETRI || routine == POTRI) {
        struct invocation factor = *c;
        factor.routine = routine == GETRI ? GETRF : POTRF;
        CHECK(invoke_stock(&factor) == 0);
        keep(p.on_a);
    }
    if (routine >= SYNGST)
        add_workspace(c);
    return p;
}

/* L C L^H = A, or L^H A L = C */
static void judge_reduction(const struct problem *p, struct whole c)
{
    const bool inverse = *p->call.ibtype == 1;
    const struct whole f = inverse ? p->b : adjoint(p->b), inner = inverse ? c : p->a;
    CHECK(get_real(p->call.type, p->call.scale, 0) == 1);
    AT_MOST(error_ratio(p->call.type, whole_product(whole_product(f, inner), adjoint(f)),
                        inverse ? p->a : c, (double)c.n,
                        one_norm(f) * one_norm(inner) * one_norm(adjoint(f))),
            RATIO_LIMIT);
}

void judge_inverse(const struct problem *p)
{
    const struct invocation *c = &p->call;
    const hoist_triangle triangle = triangle_of(c);
    struct whole x = gather(p->on_a);
    CHECK(is_untouched(p->on_b));
    /* The stock p?syngst writes to the other triangle of its diagonal blocks. */
    if (c->routine != GETRI && (c->routine != SYNGST || p->setting->served))
        CHECK(same_bits(x, whole_triangle(x, triangle, false, NAN)));
    if (c->routine == TRTRI)
        x = whole_triangle(x, triangle, letter(c->diag) == 'U', 0);
    else if (c->routine != GETRI)
        x = whole_mirrored(x, triangle, HOIST_CONJUGATE_TRANSPOSE);
    if (c->routine == SYGST || c->routine == SYNGST)
        judge_reduction(p, x);
    else
        AT_MOST(error_ratio(c->type, whole_product(x, p->a),
                            whole_triangle(whole_zero(x.n, x.n), HOIST_LOWER, true, 0), (double)x.n,
                            one_norm(x) * one_norm(p->a)),
                RATIO_LIMIT);
}

/* Products, factorizations and solves, judged by their residuals. */
#include "problem.h"

struct whole apply(const char *op, struct whole a)
{
    return whole_op(a, !op || letter(op) == 'N'
                           ? HOIST_NO_TRANSPOSE
                           : (letter(op) == 'T' ? HOIST_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE));
}

static struct whole all_nan(int64_t m, int64_t n)
{
    return whole_sum(NAN, whole_zero(m, n), 0, whole_zero(m, n));
}

void pick_extents(const struct setting *s, int count, int extents[])
{
    for (int i = 0; i < count; i++)
        extents[i] = s->size + pick(3) * pick(6);
    extents[pick(count)] = s->size;
}

static void pose_product(struct problem *p)
{
    const struct setting *s = p->setting;
    const char *const ops[] = {pick_letter("NTC"), pick_letter("NTC")};
    const bool overwrites = s->size > 1 && pick(3) == 0;
    int e[3];
    pick_extents(s, 3, e);
    p->a = whole_random(e[0], e[2], s->type);
    p->b = whole_random(e[2], e[1], s->type);
    p->c = overwrites ? all_nan(e[0], e[1]) : whole_random(e[0], e[1], s->type);
    p->on_a = spread_out(s, apply(ops[0], p->a), anywhere(s));
    p->on_b = spread_out(s, apply(ops[1], p->b), anywhere(s));
    p->on_c = spread_out(s, p->c, anywhere(s));
    p->call = (struct invocation){.trans = ops[0],
                                  .transb = ops[1],
                                  .m = integer(e[0]),
                                  .n = integer(e[1]),
                                  .k = integer(e[2]),
                                  .alpha = scalar(s->type, 0.75 - 0.5 * I),
                                  .beta = scalar(s->type, overwrites ? 0 : -1.5 + I),
                                  WITH(a, p->on_a),
                                  WITH(b, p->on_b),
                                  WITH(c, p->on_c)};
}

static void pose_triangular(struct problem *p)
{
    const struct setting *s = p->setting;
    const char *side = pick_letter("LR"), *uplo = pick_letter("LU"), *diag = pick_letter("NU");
    const hoist_triangle triangle = triangle_of(&(struct invocation){.uplo = uplo});
    const bool unit = letter(diag) == 'U';
    int e[2];
    pick_extents(s, 2, e);
    const struct whole full = whole_definite(e[letter(side) == 'R'], s->type),
                       stored = whole_triangle(full, triangle, false, NAN);
    for (int64_t i = 0; unit && i < stored.n; i++)
        AT(stored, i, i) = NAN;
    p->a = whole_triangle(full, triangle, unit, 0);
    p->b = whole_random(e[0], e[1], s->type);
    p->on_a = spread_out(s, stored, anywhere(s));
    p->on_b = spread_out(s, p->b, anywhere(s));
    p->call = (struct invocation){.side = side,
                                  .uplo = uplo,
                                  .trans = pick_letter("NTC"),
                                  .diag = diag,
                                  .m = integer(e[0]),
                                  .n = integer(e[1]),
                                  .alpha = scalar(s->type, 0.75 - 0.5 * I),
                                  WITH(a, p->on_a),
                                  WITH(b, p->on_b)};
}

/* The factorizations get a B too, for the judge. */
static void pose_system(struct problem *p, enum routine routine)
{
    const struct setting *s = p->setting;
    const bool lu = routine <= GESV;
    const struct placement corner = on_a_corner(s);
    const char *uplo = lu ? NULL : pick_letter("LU");
    const int n = s->size;
    p->a = lu ? whole_random(n, n, s->type) : whole_definite(n, s->type);
    p->b = whole_random(n, 2 + pick(7), s->type);
    p->on_a = spread_out(
        s,
        lu ? p->a
           : whole_triangle(p->a, triangle_of(&(struct invocation){.uplo = uplo}), false, NAN),
        corner);
    p->on_b = spread_out(s, p->b, beside(s, corner));
    p->call =
        (struct invocation){.routine = lu ? GETRF : POTRF,
                            .type = s->type,
                            .uplo = uplo,
                            .trans = routine == GETRS ? pick_letter("NTC") : "N",
                            .m = integer(n),
                            .n = integer(n),
                            .nrhs = integer((int)p->b.n),
                            .ipiv = guarded(p->on_a->descriptor[LLD] + corner.block[0], sizeof n),
                            WITH(a, p->on_a),
                            WITH(b, p->on_b)};
    if (routine == GETRS || routine == POTRS) {
        CHECK(invoke_stock(&p->call) == 0);
        keep(p->on_a);
    }
}

static void pose_reflections(struct problem *p, enum routine routine)
{
    const struct setting *s = p->setting;
    const char *trans = routine == GELS ? pick_letter(is_complex(s->type) ? "NC" : "NT") : "N";
    struct placement place = anywhere(s);
    int e[2];
    pick_extents(s, 2, e);
    /* A wide matrix's columns must be distributed like B's rows. */
    if (routine == GELS && e[0] < e[1]) {
        place.block[1] = place.block[0];
        place.first[1] = place.first[0];
    }
    p->a = whole_random(e[0], e[1], s->type);
    const int64_t rows = routine == GELS ? larger(e[0], e[1]) : e[0];
    p->b = whole_random(apply(trans, p->a).m, 2 + pick(7), s->type);
    const struct whole stored = all_nan(rows, p->b.n);
    for (int64_t k = 0; k < p->b.m * p->b.n; k++)
        AT(stored, k % p->b.m, k / p->b.m) = p->b.at[k];
    p->on_a = spread_out(s, p->a, place);
    p->on_b = spread_out(s, stored, beside(s, place));
    p->on_c = routine == GEQRF ? spread_out(s, p->a, beside(s, place)) : NULL;
    p->call = (struct invocation){.trans = trans,
                                  .m = integer(e[0]),
                                  .n = integer(e[1]),
                                  .nrhs = integer((int)p->b.n),
                                  .tau = guarded(p->on_a->columns, entry_bytes(s->type)),
                                  WITH(a, p->on_a),
                                  WITH(b, p->on_b)};
}

struct problem pose_linear(const struct setting *s, enum routine routine)
{
    struct problem p = {.setting = s};
    if (routine == GEMM)
        pose_product(&p);
    else if (routine == TRSM)
        pose_triangular(&p);
    else if (routine <= POSV)
        pose_system(&p, routine);
    else
        pose_reflections(&p, routine);
    p.call.routine = routine;
    p.call.type = s->type;
    if (routine >= GEQRF)
        add_workspace(&p.call);
    return p;
}

static struct whole columns_from(struct whole w, int first)
{
    return (struct whole){w.m, w.n - first, &AT(w, 0, first)};
}

static void judge_product(const struct problem *p, int first)
{
    const hoist_type type = p->call.type;
    const struct whole wanted =
        whole_sum(get_entry(type, p->call.alpha, 0), whole_product(p->a, p->b),
                  get_entry(type, p->call.beta, 0), p->c);
    AT_MOST(error_ratio(type, columns_from(gather(p->on_c), first), columns_from(wanted, first),
                        (double)p->a.n, 1 + one_norm(p->a) * one_norm(p->b)),
            RATIO_LIMIT);
    CHECK(first > 0 || (is_untouched(p->on_a) && is_untouched(p->on_b)));
}

static void judge_solution(const struct problem *p, int first)
{
    const hoist_type type = p->call.type;
    const bool right = letter(p->call.side) == 'R';
    const value alpha = p->call.alpha ? get_entry(type, p->call.alpha, 0) : 1;
    struct whole a = apply(p->call.trans, p->a), x = gather(p->on_b),
                 b = whole_sum(alpha, p->b, 0, p->b);
    a = right ? adjoint(a) : a;
    x = columns_from(right ? adjoint(x) : x, first);
    b = columns_from(right ? adjoint(b) : b, first);
    AT_MOST(error_ratio(type, whole_product(a, x), b, sqrt((double)a.n), one_norm(a) * one_norm(x)),
            RATIO_LIMIT);
}

void judge_cholesky(const struct problem *p, struct whole a, const struct spread *factor)
{
    const hoist_triangle triangle = triangle_of(&p->call);
    const struct whole stored = gather(factor), t = whole_triangle(stored, triangle, false, 0),
                       l = triangle == HOIST_LOWER ? t : adjoint(t);
    CHECK(same_bits(stored, whole_triangle(stored, triangle, false, NAN)));
    AT_MOST(error_ratio(p->call.type, whole_product(l, adjoint(l)), a, (double)a.n, one_norm(a)),
            RATIO_LIMIT);
}

static void judge_factors(const struct problem *p)
{
    struct invocation solve = p->call;
    solve.routine = p->call.routine <= GESV ? GETRS : POTRS;
    if (solve.routine == POTRS)
        judge_cholesky(p, p->a, p->on_a);
    else
        gather(p->on_a);
    restore(p->on_b);
    CHECK(invoke_stock(&solve) == 0);
    judge_solution(p, 0);
}

#define ON(x) (x)->local, &(x)->i, &(x)->j, (x)->descriptor
#define MATRIX void *, const int *, const int *, const int *
typedef void apply_q_function(const char *, const char *, const int *, const int *, const int *,
                              MATRIX, void *, MATRIX, void *, const int *, int *, size_t, size_t);

/* The stock Q^H takes a copy of A to R. */
static void judge_qr(const struct problem *p)
{
    const struct invocation *c = &p->call;
    const bool real = !is_complex(c->type);
    const int count = (int)smaller(*c->m, *c->n), room = 1 << 16;
    const struct whole r = whole_triangle(gather(p->on_a), HOIST_UPPER, false, 0);
    int info;
    ((apply_q_function *)stock_function(c->type, real ? "ormqr" : "unmqr"))(
        "L", real ? "T" : "C", c->m, c->n, &count, ON(p->on_a), c->tau, ON(p->on_c),
        scratch(room, sizeof(value)), &room, &info, 1, 1);
    CHECK(info == 0);
    AT_MOST(error_ratio(c->type, gather(p->on_c), r, (double)larger(r.m, r.n), one_norm(p->a)),
            RATIO_LIMIT);
}

/* An orthonormal basis of the columns is taken out of x, twice for the rounding. */
static struct whole part_outside(struct whole columns, struct whole x)
{
    const struct whole q = whole_zero(columns.m, columns.n);
    for (int64_t j = 0; j <= q.n; j++) {
        struct whole v = j < q.n ? whole_part(columns_from(columns, (int)j), q.m, 1) : x;
        for (int pass = 0; pass < 2; pass++)
            v = whole_sum(1, v, -1, whole_product(q, whole_product(adjoint(q), v)));
        if (j == q.n)
            return v;
        const double length = sqrt(creal(whole_product(adjoint(v), v).at[0]));
        for (int64_t i = 0; i < q.m; i++)
            AT(q, i, j) = v.at[i] / length;
    }
    return x;
}

static void judge_least_squares(const struct problem *p, int first)
{
    const hoist_type type = p->call.type;
    const struct whole a = apply(p->call.trans, p->a), b = columns_from(p->b, first),
                       x = columns_from(whole_part(gather(p->on_b), a.n, p->b.n), first);
    const double longer = (double)larger(a.m, a.n), size = one_norm(a);
    AT_MOST(error_ratio(type, whole_product(adjoint(a), whole_product(a, x)),
                        whole_product(adjoint(a), b), longer,
                        size * (size * one_norm(x) + one_norm(b))),
            RATIO_LIMIT);
    /* The solution of least norm is a sum of the rows. */
    if (a.m < a.n)
        AT_MOST(error_ratio(type, part_outside(adjoint(a), x), whole_zero(x.m, x.n), longer,
                            size * one_norm(x)),
                RATIO_LIMIT);
    /* A holds R or, if it is wide, L. */
    const bool wide = p->a.m < p->a.n;
    const struct whole stored = gather(p->on_a), tall = wide ? adjoint(p->a) : p->a,
                       r = whole_triangle(wide ? adjoint(stored) : stored, HOIST_UPPER, false, 0);
    AT_MOST(error_ratio(type, whole_product(adjoint(r), r), whole_product(adjoint(tall), tall),
                        longer, one_norm(tall) * one_norm(adjoint(tall))),
            RATIO_LIMIT);
}

void judge_linear(const struct problem *p, int first)
{
    const enum routine routine = p->call.routine;
    const bool reads_factors = routine == TRSM || routine == GETRS || routine == POTRS;
    if (routine == GEMM)
        judge_product(p, first);
    if (reads_factors || routine == GESV || routine == POSV)
        judge_solution(p, first);
    if (reads_factors)
        CHECK(is_untouched(p->on_a));
    else if (routine >= GETRF && routine <= POSV)
        judge_factors(p);
    if (routine == GEQRF)
        judge_qr(p);
    if (routine == GELS)
        judge_least_squares(p, first);
}

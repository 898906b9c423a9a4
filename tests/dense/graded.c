#include "graded.h"

/* The pivot lies this far below the least normal number, so its reciprocal overflows. It has lost
 * as much of its precision. */
enum { DEPTH = 16 };

static struct whole dominant(hoist_type type, int64_t m, int64_t n, bool hermitian)
{
    const struct whole noise = whole_random(m, n, type);
    const struct whole a =
        whole_sum(0.125 / (double)m, noise, hermitian ? 0.125 / (double)m : 0,
                  hermitian ? whole_op(noise, HOIST_CONJUGATE_TRANSPOSE) : noise);
    for (int64_t i = 0; i < n; i++)
        AT(a, i, i) = hermitian || !scalar_is_complex(type) ? 1 : 0.75 + 0.5 * I;
    return a;
}

struct graded graded_system(hoist_type type, int64_t m, int64_t n, int64_t k, int64_t sides,
                            enum grading grading, enum form form)
{
    const double tiny = (scalar_is_single(type) ? FLT_MIN : DBL_MIN) / DEPTH;
    const double row = grading == TINY_BOTH ? sqrt(tiny) : (grading == TINY_ROW ? tiny : 1),
                 column = grading == TINY_BOTH ? row : (grading == TINY_ROW ? 1 : tiny);
    const double others = grading == TINY_COLUMN ? 0x1p20 : 1;
    struct graded g = {type,
                       dominant(type, m, n, grading == TINY_BOTH),
                       .plain = whole_random(n, sides, type),
                       k,
                       column * others,
                       others};
    if (form != FULL)
        g.a = whole_triangle(g.a, form == LOWER_ONLY ? HOIST_LOWER : HOIST_UPPER, false, 0);
    g.b = whole_product(g.a, whole_sum(1 / others, g.plain, 0, g.plain));
    for (int64_t j = 0; j < n; j++)
        AT(g.a, k, j) *= row;
    for (int64_t i = 0; i < m; i++)
        AT(g.a, i, k) *= column;
    for (int64_t j = 0; j < sides; j++)
        AT(g.b, k, j) *= row;
    return g;
}

void check_graded(const struct graded *g, struct whole x)
{
    const double epsilon = scalar_is_single(g->type) ? FLT_EPSILON : DBL_EPSILON;
    for (int64_t j = 0; j < g->plain.n; j++)
        for (int64_t i = 0; i < g->plain.m; i++)
            AT_MOST(cabs(AT(x, i, j) * (i == g->k ? g->unit : g->others) - AT(g->plain, i, j)),
                    RATIO_LIMIT * DEPTH * sqrt((double)g->a.m) * epsilon);
}

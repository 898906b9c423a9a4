/* Hermitian and definite eigenproblems of up to TINY_ORDER by the cyclic Jacobi method, a thread
 * for each. A pencil is first reduced to standard form with B's Cholesky factor. The order is a
 * constant wherever these are called, so every loop unrolls and the matrices stay in registers. */

struct tiny {
    scalar at[TINY_ORDER][TINY_ORDER];
};

/* Divides the first n rows and columns, or their lower triangle, by an even power of two that
 * brings them near 1, or with `into_range` only away from overflow and underflow, and adds its
 * exponent. Returns false unless they are finite. */
BODY bool tiny_normalize(struct tiny *x, int n, bool lower, bool into_range, int *exponent)
{
    enum { WIDEST = (sizeof(real) == sizeof(float) ? FLT_MAX_EXP : DBL_MAX_EXP) - 4 };
    real largest = 0;
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, lower ? i + 1 : n)
            largest = larger_part(x->at[i][j]) > largest ? larger_part(x->at[i][j]) : largest;
    if (!isfinite(largest))
        return false;
    int power = into_range    ? scaling_exponent((double)largest)
                : largest > 0 ? ilogb((double)largest) / 2 * 2
                              : 0;
    power = power > WIDEST ? WIDEST : (power < -WIDEST ? -WIDEST : power);
    const real scale = (real)ldexp(1.0, -power);
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, lower ? i + 1 : n)
            x->at[i][j] = scale * x->at[i][j];
    *exponent += power;
    return true;
}

/* The named triangle of a Hermitian matrix, or of a factor, as a lower one. */
BODY void tiny_load(const struct batch_args *a, struct view v, int n, struct tiny *x)
{
    v = named_triangle(a, v);
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, i + 1)
            x->at[i][j] = conjugate_if(a->upper, ENTRY_OF(v, i, j));
}

/* Replaces B's triangle by its factor, and leaves that in l, divided by 2^exponent. */
BODY int64_t tiny_cholesky(const struct batch_args *a, struct view b, int n, struct tiny *l,
                           int *exponent)
{
    int64_t info = 0;
    tiny_load(a, b, n, l);
    if (!tiny_normalize(l, n, true, true, exponent))
        return HOIST_INFO_NOT_FINITE;
    *exponent /= 2;
    UNROLLED_FOR (j, 0, n) {
        if (info != 0)
            continue;
        UNROLLED_FOR (i, j, n)
            UNROLLED_FOR (k, 0, j)
                l->at[i][j] = l->at[i][j] - l->at[i][k] * conjugate(l->at[j][k]);
        const real square = real_part(l->at[j][j]), inverse = (real)inverse_root((double)square);
        info = square > 0 ? 0 : j + 1;
        UNROLLED_FOR (i, j, n)
            if (info == 0)
                l->at[i][j] = i == j ? make_scalar(square * inverse, 0) : inverse * l->at[i][j];
    }
    const real scale = (real)ldexp(1.0, *exponent);
    b = named_triangle(a, b);
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, i + 1)
            ENTRY_OF(b, i, j) = conjugate_if(a->upper, scale * l->at[i][j]);
    return info;
}

/* x = L x, L^H x, or the same with the inverse. */
BODY void tiny_apply(const struct tiny *l, int n, bool adjoint, bool inverse, struct tiny *x)
{
    UNROLLED_FOR (step, 0, n) {
        const int i = adjoint != inverse ? step : n - 1 - step;
        const real diagonal = inverse ? 1 / real_part(l->at[i][i]) : real_part(l->at[i][i]);
        UNROLLED_FOR (j, 0, n) {
            scalar sum = from_real(0);
            UNROLLED_FOR (k, adjoint ? i + 1 : 0, adjoint ? n : i)
                sum = sum + (adjoint ? conjugate(l->at[k][i]) : l->at[i][k]) * x->at[k][j];
            x->at[i][j] = inverse ? diagonal * (x->at[i][j] - sum) : diagonal * x->at[i][j] + sum;
        }
    }
}

/* F A F^H = F (F A)^H, where F is L^-1 or L^H, normalized. Returns false if it overflows. */
BODY bool tiny_reduce(const struct tiny *l, int n, bool inverse, struct tiny *x, int *exponent)
{
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, i + 1)
            x->at[j][i] = i == j ? make_scalar(real_part(x->at[i][i]), 0) : conjugate(x->at[i][j]);
    tiny_apply(l, n, !inverse, inverse, x);
    const bool finite = tiny_normalize(x, n, false, false, exponent);
    UNROLLED_FOR (i, 0, n)
        UNROLLED_FOR (j, 0, i + 1) {
            const scalar below = x->at[i][j];
            x->at[i][j] = conjugate(x->at[j][i]);
            x->at[j][i] = conjugate(below);
        }
    tiny_apply(l, n, !inverse, inverse, x);
    return tiny_normalize(x, n, true, false, exponent) && finite;
}

/* (p, q) = (c p - conj(s) q, s p + c q) */
BODY void tiny_rotate_pair(real c, scalar s, scalar *p, scalar *q)
{
    const scalar old = *p;
    *p = c * old - conjugate(s) * *q;
    *q = s * old + c * *q;
}

/* X = J^H X J and Z = Z J, for the Jacobi rotation J that clears entry (q, p) of the lower
 * triangle, p < q. The diagonal is in d. Returns false if the entry is negligible. */
BODY bool tiny_rotate(struct tiny *x, real *d, int n, int p, int q, struct tiny *z)
{
    const real epsilon = (real)REAL_EPSILON, square = squared(x->at[q][p]),
               half = (d[q] - d[p]) / 2;
    const real floor = (real)(sizeof(real) == sizeof(float) ? 1e-32 : 1e-120);
    if (square <= floor || square <= epsilon * epsilon / 16 * (real)fabs((double)(d[p] * d[q])))
        return false;
    const real ratio =
        1 / (half + (real)copysign(sqrt((double)(half * half + square)), (double)half));
    const real shift = ratio * square, c = (real)inverse_root((double)(1 + ratio * shift));
    const scalar s = c * ratio * conjugate(x->at[q][p]);
    d[p] -= shift;
    d[q] += shift;
    x->at[q][p] = from_real(0);
    UNROLLED_FOR (i, 0, n) {
        tiny_rotate_pair(c, s, &z->at[i][p], &z->at[i][q]);
        if (i == p || i == q)
            continue;
        scalar at_p = i > p ? x->at[i][p] : conjugate(x->at[p][i]);
        scalar at_q = i > q ? x->at[i][q] : conjugate(x->at[q][i]);
        tiny_rotate_pair(c, s, &at_p, &at_q);
        *(i > p ? &x->at[i][p] : &x->at[p][i]) = conjugate_if(i < p, at_p);
        *(i > q ? &x->at[i][q] : &x->at[q][i]) = conjugate_if(i < q, at_q);
    }
    return true;
}

/* X = Z diag(d) Z^H. Returns whether the sweeps converged. */
BODY bool tiny_diagonalize(struct tiny *x, int n, real *d, struct tiny *z)
{
    enum { MOST_SWEEPS = 40 };
    UNROLLED_FOR (i, 0, n) {
        d[i] = real_part(x->at[i][i]);
        UNROLLED_FOR (j, 0, n)
            z->at[i][j] = from_real(i == j);
    }
    bool rotated = true;
    for (int sweep = 0; rotated && sweep < MOST_SWEEPS; sweep++) {
        rotated = false;
        UNROLLED_FOR (p, 0, n)
            UNROLLED_FOR (q, p + 1, n)
                rotated |= tiny_rotate(x, d, n, p, q, z);
    }
    return !rotated;
}

/* A bubble sort of the pairs, whose indices are all constants. */
BODY void tiny_sort(int n, real *d, struct tiny *z)
{
    UNROLLED_FOR (end, 1, n)
        UNROLLED_FOR (j, 1, n + 1 - end) {
            const bool swaps = d[j] < d[j - 1];
            const real value = d[j];
            d[j] = swaps ? d[j - 1] : value;
            d[j - 1] = swaps ? value : d[j - 1];
            UNROLLED_FOR (i, 0, n) {
                const scalar entry = z->at[i][j];
                z->at[i][j] = swaps ? z->at[i][j - 1] : entry;
                z->at[i][j - 1] = swaps ? entry : z->at[i][j - 1];
            }
        }
}

BODY int64_t tiny_solve(const struct batch_args *a, int64_t k, const struct member *m, int n)
{
    struct tiny x = {0}, l = {0}, z = {0};
    real d[TINY_ORDER] = {0};
    int exponent = 0, factor_exponent = 0;
    tiny_load(a, m->views[0], n, &x);
    if (!tiny_normalize(&x, n, true, false, &exponent))
        return HOIST_INFO_NOT_FINITE;
    if (a->operands > 1) {
        const int64_t info = tiny_cholesky(a, m->views[1], n, &l, &factor_exponent);
        if (info != 0)
            return info;
        exponent += (a->pencil == HOIST_AX_BX ? -2 : 2) * factor_exponent;
        if (!(a->pencil == HOIST_AX_BX ? tiny_reduce(&l, n, true, &x, &exponent)
                                       : tiny_reduce(&l, n, false, &x, &exponent)))
            return HOIST_INFO_NOT_CONVERGED;
    }
    if (!tiny_diagonalize(&x, n, d, &z))
        return HOIST_INFO_NOT_CONVERGED;
    tiny_sort(n, d, &z);
    UNROLLED_FOR (i, 0, n)
        LISTED(real, a, k, i) = (real)ldexp((double)d[i], exponent);
    if (!a->vectors)
        return 0;
    if (a->operands > 1) {
        /* The factor is read again, so that it takes no registers meanwhile. */
        tiny_load(a, m->views[1], n, &l);
        if (a->pencil == HOIST_BAX)
            tiny_apply(&l, n, false, false, &z);
        else
            tiny_apply(&l, n, true, true, &z);
    }
    UNROLLED_FOR (j, 0, n)
        UNROLLED_FOR (i, 0, n)
            ENTRY_OF(m->views[0], i, j) = z.at[i][j];
    return 0;
}

/* The kernel for order 1 also takes order 0, and all of them take bad members. */
BODY void tiny_eigh(const struct batch_args *a, int64_t k, int n)
{
    const struct member m = find_member(a, k);
    const bool empty = n == 1 && m.views[0].rows == 0;
    if (!m.bad && !empty && m.views[0].rows != n)
        return;
    const int64_t info =
        m.bad ? (int64_t)HOIST_INFO_BAD_MEMBER : (empty ? 0 : tiny_solve(a, k, &m, n));
    a->info[k] = info;
    for (int i = 0; info != 0 && i < list_length(a); i++)
        LISTED(real, a, k, i) = (real)NAN;
}

#define DEFINE_TINY_BODY(order)                                                                    \
    BODY void tiny_eigh_##order##_body(const struct batch_args *a, int64_t k)                      \
    {                                                                                              \
        tiny_eigh(a, k, order);                                                                    \
    }

DEFINE_TINY_BODY(1)
DEFINE_TINY_BODY(2)
DEFINE_TINY_BODY(3)
DEFINE_TINY_BODY(4)
DEFINE_TINY_BODY(5)
DEFINE_TINY_BODY(6)

/* The implicit QL iteration on a small real tridiagonal matrix whose norm is near 1. One lane makes
 * a sweep's rotations, in double precision, and then each applies them to its rows of Q. */

/* The diagonal, the entries below it, and the last sweep's rotations. Before the iteration their
 * room holds two vectors of the reduction. */
struct tridiagonal {
    scalar *tau, *p;
    real *cosines, *sines;
    double *d, *e;
    int n;
};

/* It takes 2 n scalars and 2 n doubles. */
BODY struct tridiagonal lay_out_tridiagonal(char *scratch, int n)
{
    scalar *vectors = (scalar *)scratch;
    double *d = (double *)(vectors + n + n);
    const struct tridiagonal m = {
        vectors, vectors + n, (real *)vectors, (real *)vectors + n, d, d + n, n};
    return m;
}

/* After this many sweeps for one eigenvalue, an entry is judged beside the whole matrix, which is
 * near 1, and no longer beside its neighbours. That ends the stagnation of graded matrices. */
enum { PATIENT_SWEEPS = 8, MOST_QL_SWEEPS = 60 };

/* The state of the iteration. Eigenvalues before `top` have converged. The last sweep rotated the
 * columns from `end` down to `begin`. */
struct ql_state {
    int top, sweeps, begin, end;
};

BODY bool is_negligible(const struct tridiagonal *m, int i, double least)
{
    const double tolerance = REAL_EPSILON / 2;
    return m->e[i] * m->e[i] <= tolerance * tolerance * (fabs(m->d[i] * m->d[i + 1]) + least);
}

/* Finds the unreduced block at the top. Returns false if none is left, or if it fails to shrink. */
BODY bool find_block(const struct tridiagonal *m, struct ql_state *s)
{
    const double least = s->sweeps < PATIENT_SWEEPS ? 1e-200 : 1;
    for (; s->top + 1 < m->n && is_negligible(m, s->top, least); s->top++)
        s->sweeps = 0;
    if (s->top + 1 >= m->n || s->sweeps >= MOST_QL_SWEEPS)
        return false;
    s->end = m->n - 1;
    UNROLL_4
    for (int i = m->n - 2; i > s->top; i--)
        s->end = is_negligible(m, i, least) ? i : s->end;
    return true;
}

/* One implicit QL step with Wilkinson's shift, as in EISPACK's imtql2. If the bulge underflows, the
 * matrix splits there. */
BODY void ql_sweep(const struct tridiagonal *m, struct ql_state *state)
{
    double *const d = m->d, *const e = m->e;
    const int top = state->top, end = state->end;
    const double half = (d[top + 1] - d[top]) / 2, square = e[top] * e[top];
    double g =
        d[end] - d[top] + square * quick_inverse(half + copysign(sqrt(half * half + square), half));
    double s = 1, c = 1, p = 0, below = d[end];
    int i = end - 1;
    NO_UNROLL
    for (; i >= top; i--) {
        const double f = s * e[i], b = c * e[i], own = d[i], length = f * f + g * g;
        if (length < 1e-290) {
            e[i] = b;
            break;
        }
        const double inverse = inverse_root(length), shifted = below - p;
        s = f * inverse;
        c = g * inverse;
        const double r = (own - shifted) * s + 2 * b * c;
        p = s * r;
        g = c * r - b;
        e[i + 1] = length * inverse;
        d[i + 1] = shifted + p;
        m->cosines[i] = (real)c;
        m->sines[i] = (real)s;
        below = own;
    }
    d[i + 1] = below - p;
    e[i + 1] = i < top ? g : 0;
    e[end] = 0;
    state->begin = i + 1;
    state->sweeps++;
}

/* Q = Q G for the last sweep's rotations, two rows at a time. */
BODY void rotate_rows(struct lanes t, struct view q, const struct tridiagonal *m, int begin,
                      int end)
{
    NO_UNROLL
    for (int top = t.lane; begin < end && top < q.rows; top += 2 * t.size) {
        const int i[] = {top, top + t.size < q.rows ? top + t.size : top};
        scalar carried[] = {ENTRY_OF(q, i[0], end), ENTRY_OF(q, i[1], end)};
        UNROLL_2
        for (int j = end - 1; j >= begin; j--) {
            const real c = m->cosines[j], s = m->sines[j];
            const scalar x[] = {ENTRY_OF(q, i[0], j), ENTRY_OF(q, i[1], j)};
            UNROLLED_FOR (r, 0, 2) {
                ENTRY_OF(q, i[r], j + 1) = s * x[r] + c * carried[r];
                carried[r] = c * x[r] - s * carried[r];
            }
        }
        UNROLLED_FOR (r, 0, 2)
            ENTRY_OF(q, i[r], begin) = carried[r];
    }
}

/* T = Z diag(d) Z^T and Q = Q Z. Returns whether it converged. */
BODY bool iterate_ql(struct lanes t, const struct tridiagonal *m, struct view q)
{
    struct ql_state s = {0, 0, 0, 0};
    for (bool going = t.lane == 0;;) {
        going = going && find_block(m, &s);
        if (going)
            ql_sweep(m, &s);
        lanes_sync(t);
        const int range = group_read_int(t.group, going ? s.end << 16 | s.begin : 0, 0);
        if (!any_member(t, range != 0))
            return group_read_int(t.group, s.top, 0) + 1 >= m->n;
        rotate_rows(t, q, m, range & 0xffff, range >> 16);
        lanes_sync(t);
    }
}

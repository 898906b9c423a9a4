/* The Hermitian or definite eigenproblem of a small member by a group of lanes, as LAPACK's heev
 * and hegv:
 *
 *   B = L L^H, A = L^-1 A L^-H or L^H A L    if there is a B
 *   A = Q T Q^H                              unblocked Householder reduction, on both triangles
 *   T = Z diag(values) Z^T                   implicit QL, which multiplies Z into Q
 *   X = L^-H Q Z or L Q Z                    if there is a B
 *
 * Upper triangles are staged as their transposes, which poses the conjugate problem. */

/* Fills both triangles from the lower one or, with `swap`, replaces the matrix by its adjoint. It
 * is divided by the power of two at its largest entry, whose exponent is added. A matrix that is
 * not finite becomes an empty view. */
BODY bool normalize(struct lanes t, struct view *a, bool swap, int *exponent)
{
    const int largest = largest_exponent(t, *a, swap ? REGION_ALL : REGION_LOWER);
    *a = largest < NOT_FINITE ? *a : leading_part(*a, 0, 0);
    NO_UNROLL
    for (int i = t.lane; i < a->rows; i += t.size) {
        NO_UNROLL
        for (int j = 0; j <= i; j++) {
            scalar x = scaled_by(ENTRY_OF(*a, i, j), -largest);
            x = i == j && !swap ? make_scalar(real_part(x), 0) : x;
            ENTRY_OF(*a, i, j) = swap ? scaled_by(conjugate(ENTRY_OF(*a, j, i)), -largest) : x;
            ENTRY_OF(*a, j, i) = conjugate(x);
        }
    }
    lanes_sync(t);
    *exponent += largest;
    return largest < NOT_FINITE;
}

/* X = L X, L^H X, or the same with the inverse, a lane for each column. */
BODY void apply_factor(struct lanes t, struct view l, bool adjoint, bool inverse, struct view x)
{
    l = adjoint ? reversed(transposed(l)) : l;
    x = adjoint ? upside_down(x) : x;
    NO_UNROLL
    for (int j = t.lane; j < x.columns; j += t.size) {
        NO_UNROLL
        for (int step = 0; step < x.rows; step++) {
            const int i = inverse ? step : x.rows - 1 - step;
            const real diagonal = real_part(ENTRY_OF(l, i, i));
            scalar sum = from_real(0);
            UNROLL_2
            for (int k = 0; k < i; k++)
                sum =
                    plus_product(sum, conjugate_if(adjoint, ENTRY_OF(l, i, k)), ENTRY_OF(x, k, j));
            ENTRY_OF(x, i, j) = inverse ? real_inverse(diagonal) * (ENTRY_OF(x, i, j) - sum)
                                        : diagonal * ENTRY_OF(x, i, j) + sum;
        }
    }
    lanes_sync(t);
}

/* A = H^H A H for H = I - tau v v^H. With p = tau A v and f = tau p^H v, that is
 * A -= v (p - f v)^H + p v^H. */
BODY void reflect_both_sides(struct lanes t, struct view a, const scalar *v, scalar tau, scalar *p)
{
    NO_UNROLL
    for (int j = t.lane; j < a.columns; j += t.size) {
        scalar sum = from_real(0);
        UNROLL_4
        for (int i = 0; i < a.rows; i++)
            sum = plus_product(sum, conjugate(ENTRY_OF(a, i, j)), v[i]);
        p[j] = tau * sum;
    }
    lanes_sync(t);
    scalar sum = from_real(0);
    UNROLL_2
    for (int i = 0; i < a.rows; i++)
        sum = plus_product(sum, conjugate(p[i]), v[i]);
    const real f = real_part(tau * sum);
    NO_UNROLL
    for (int j = t.lane; j < a.columns; j += t.size) {
        const scalar v_j = conjugate(v[j]), w_j = conjugate(p[j] - f * v[j]);
        NO_UNROLL
        for (int top = 0; top < a.rows; top += 2) {
            const int i[] = {top, min_int(top + 1, a.rows - 1)};
            scalar x[2];
            UNROLLED_FOR (r, 0, 2)
                x[r] =
                    minus_product(minus_product(ENTRY_OF(a, i[r], j), v[i[r]], w_j), p[i[r]], v_j);
            UNROLLED_FOR (r, 0, 2)
                ENTRY_OF(a, i[r], j) = x[r];
        }
    }
    lanes_sync(t);
}

/* A = Q T Q^H, with Q's reflectors below the diagonal. */
BODY void reduce_to_tridiagonal(struct lanes t, struct view a, const struct tridiagonal *m)
{
    NO_UNROLL
    for (int j = 0; any_member(t, j < a.rows); j++) {
        const int length = max_int(a.rows - j - 1, 0);
        scalar *v = length > 0 ? &ENTRY_OF(a, j + 1, j) : a.at;
        const scalar tau = make_reflector(t, v, length);
        if (t.lane == 0 && j < a.rows) {
            m->d[j] = real_part(ENTRY_OF(a, j, j));
            m->e[j] = length > 0 ? real_part(v[0]) : 0;
            m->tau[j] = tau;
        }
        if (t.lane == 0 && length > 0)
            v[0] = from_real(1);
        lanes_sync(t);
        reflect_both_sides(t, length > 0 ? trailing(a, j + 1, j + 1) : leading_part(a, 0, 0), v,
                           tau, m->p);
    }
}

/* Q = H_0 H_1 ..., accumulated backwards in the place of the reflectors, as ungtr. */
BODY void accumulate_q(struct lanes t, struct view q, const scalar *taus)
{
    NO_UNROLL
    for (int j = q.rows - 1; any_member(t, j >= 0); j--) {
        NO_UNROLL
        for (int c = j + t.lane; j >= 0 && c < q.columns; c += t.size)
            ENTRY_OF(q, j, c) = ENTRY_OF(q, c, j) = from_real(c == j);
        lanes_sync(t);
        NO_UNROLL
        for (int c = j + t.lane; j > 0 && c < q.columns; c += t.size)
            reflect_column(&ENTRY_OF(q, j, j - 1), taus[j - 1], &ENTRY_OF(q, j, c), q.rows - j);
        lanes_sync(t);
    }
}

/* A selection sort by one lane, which notes in e where each value came from. */
BODY void sort_eigenpairs(struct lanes t, const struct tridiagonal *m, struct view q)
{
    NO_UNROLL
    for (int j = 0; t.lane == 0 && j < m->n; j++) {
        double least = m->d[j];
        int place = j;
        UNROLL_4
        for (int i = j + 1; i < m->n; i++) {
            place = m->d[i] < least ? i : place;
            least = m->d[i] < least ? m->d[i] : least;
        }
        m->d[place] = m->d[j];
        m->d[j] = least;
        m->e[j] = place;
    }
    lanes_sync(t);
    NO_UNROLL
    for (int j = 0; j < q.columns; j++) {
        const int place = (int)m->e[j];
        NO_UNROLL
        for (int i = t.lane; i < q.rows; i += t.size)
            swap_entries(&ENTRY_OF(q, i, j), &ENTRY_OF(q, i, place));
    }
    lanes_sync(t);
}

/* Writes the values, times 2^exponent, and leaves any vectors in A. Returns false if it fails. */
BODY bool solve_standard_form(const struct slot *s, struct view a, int exponent)
{
    const struct tridiagonal m = lay_out_tridiagonal(s->scratch, a.rows);
    const struct view q = s->args->vectors ? a : leading_part(a, 0, 0);
    reduce_to_tridiagonal(s->t, a, &m);
    accumulate_q(s->t, q, m.tau);
    const bool converged = iterate_ql(s->t, &m, q);
    sort_eigenpairs(s->t, &m, q);
    NO_UNROLL
    for (int i = s->t.lane; i < m.n; i += s->t.size)
        LISTED(real, s->args, s->k, i) = (real)ldexp(m.d[i], exponent);
    return converged;
}

/* Factors the staged triangle of B, and stores it. */
BODY int64_t factor_metric(const struct slot *s, struct view l)
{
    const struct scaling scaling = scale_into_range(s->t, &l, REGION_LOWER);
    const int info = factor_cholesky(s->t, l);
    scale_region(s->t, l, REGION_LOWER, scaling.exponent / 2, false);
    store_operand(s, 1, REGION_LOWER, s->args->upper, l.rows > 0);
    return scaling.finite ? (int64_t)info : (int64_t)HOIST_INFO_NOT_FINITE;
}

BODY int64_t grouped_eigh_routine(const struct slot *s)
{
    const struct batch_args *args = s->args;
    const bool pencil = args->operands > 1, inverse = args->pencil == HOIST_AX_BX;
    struct view a = fetch_operand(s, 0, REGION_LOWER, args->upper);
    const struct view l = fetch_operand(s, 1, REGION_LOWER, args->upper);
    int64_t info = 0;
    int exponent = 0;
    await_operands();
    /* The standard form is F A F^H = F (F A)^H, where F is L^-1 or L^H. */
    NO_UNROLL
    for (int pass = 0;; pass++) {
        if (!normalize(s->t, &a, pass == 1, &exponent))
            info = pass == 0 ? HOIST_INFO_NOT_FINITE : HOIST_INFO_NOT_CONVERGED;
        if (!pencil || pass == 2)
            break;
        if (pass == 0) {
            const int64_t of_b = factor_metric(s, leading_part(l, a.rows, a.rows));
            info = info == 0 ? of_b : info;
            a = info == 0 ? a : leading_part(a, 0, 0);
        }
        apply_factor(s->t, l, !inverse, inverse, a);
    }
    if (!solve_standard_form(s, a, exponent))
        info = HOIST_INFO_NOT_CONVERGED;
    if (!args->vectors)
        return info;
    if (pencil)
        apply_factor(s->t, l, args->pencil != HOIST_BAX, args->pencil != HOIST_BAX, a);
    scale_region(s->t, a, REGION_ALL, 0, args->upper);
    store_operand(s, 0, REGION_ALL, false, info == 0);
    return info;
}

DEFINE_GROUPED_BODY(grouped_eigh, BATCH_EIGH, 2)

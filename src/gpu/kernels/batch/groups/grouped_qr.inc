/* Unblocked Householder QR and least squares of a small member by a group of lanes, as LAPACK's
 * geqr2 and gels. A lane applies a reflector to whole columns, so no sum crosses lanes. */

BODY real squared_norm(const scalar *x, int length, real scale)
{
    real sum = 0;
    UNROLL_2
    for (int i = 0; i < length; i++)
        sum += squared(scale * x[i]);
    return sum;
}

/* As larfg: replaces a column by beta and, below it, v. Returns tau, on every lane. */
BODY scalar make_reflector(struct lanes t, scalar *x, int length)
{
    const scalar alpha = length > 0 ? x[0] : from_real(1);
    real tail = squared_norm(x + 1, length - 1, 1), scale = 1, inverse = 1;
    if ((length > 1 || imaginary_part(alpha) != 0) && !is_in_range(tail, alpha, alpha)) {
        uint32_t word = larger_word(0, alpha);
        NO_UNROLL
        for (int i = 1; i < length; i++)
            word = larger_word(word, x[i]);
        scale = power_of_two(-exponent_of_word(word));
        inverse = power_of_two(exponent_of_word(word));
        tail = squared_norm(x + 1, length - 1, scale);
    }
    const struct reflection h = reflection_for(scale * alpha, tail);
    lanes_sync(t);
    NO_UNROLL
    for (int i = t.lane; i < length; i += t.size)
        x[i] = i == 0 ? inverse * h.beta : h.scale * (scale * x[i]);
    lanes_sync(t);
    return h.tau;
}

/* y -= v (tau v^H y), where v starts with an implicit 1. */
BODY void reflect_column(const scalar *v, scalar tau, scalar *y, int length)
{
    scalar w = y[0];
    UNROLL_4
    for (int i = 1; i < length; i++)
        w = plus_product(w, conjugate(v[i]), y[i]);
    w = tau * w;
    y[0] = y[0] - w;
    NO_UNROLL
    for (int i = 1; i < length; i += 2) {
        const int next = min_int(i + 1, length - 1);
        const scalar first = minus_product(y[i], v[i], w),
                     second = minus_product(y[next], v[next], w);
        y[i] = first;
        y[next] = second;
    }
}

/* A = Q R and X = Q^H X. Entry j of tau goes to taus[j * step]. */
BODY void factor_qr(struct lanes t, struct view a, struct view x, scalar *taus, int64_t step)
{
    const int steps = min_int(a.rows, a.columns);
    NO_UNROLL
    for (int j = 0; any_member(t, j < steps); j++) {
        const int length = j < steps ? a.rows - j : 0;
        scalar *v = j < steps ? &ENTRY_OF(a, j, j) : a.at;
        const scalar tau = make_reflector(t, v, length);
        if (t.lane == 0 && j < steps)
            taus[j * step] = tau;
        NO_UNROLL
        for (int c = j + 1 + t.lane; j < steps && c < a.columns + x.columns; c += t.size)
            reflect_column(v, conjugate(tau),
                           c < a.columns ? &ENTRY_OF(a, j, c) : &ENTRY_OF(x, j, c - a.columns),
                           length);
        lanes_sync(t);
    }
}

/* The position from 1 of the first column that depends on those before it, or 0. */
BODY int first_dependent_column(struct lanes t, struct view r)
{
    int position = 0;
    NO_UNROLL
    for (int j = t.lane; position == 0 && j < min_int(r.rows, r.columns); j += t.size) {
        const real diagonal = real_part(ENTRY_OF(r, j, j));
        const real scale = power_of_two(-exponent_of_word(larger_word(0, from_real(diagonal))));
        const real square = squared(from_real(scale * diagonal)),
                   above = squared_norm(&ENTRY_OF(r, 0, j), j, scale);
        if (diagonal == 0 || is_dependent(1 + above * real_inverse(square), r.rows, r.columns))
            position = j + 1;
    }
    return first_position(t, position);
}

/* X = Q X, for an X whose rows below R's count as zero. */
BODY void multiply_by_q(struct lanes t, struct view factors, const scalar *taus, struct view x)
{
    NO_UNROLL
    for (int c = t.lane; c < x.columns; c += t.size) {
        NO_UNROLL
        for (int i = factors.columns; i < x.rows; i++)
            ENTRY_OF(x, i, c) = from_real(0);
        NO_UNROLL
        for (int j = factors.columns - 1; j >= 0; j--)
            reflect_column(&ENTRY_OF(factors, j, j), taus[j], &ENTRY_OF(x, j, c), x.rows - j);
    }
    lanes_sync(t);
}

/* QR or, if it `solves`, min |A x - b|: x = R^-1 Q^H b. A wide A is the transpose of a tall one,
 * and the conjugate of its solution of least norm is Q R^-H conj(b). */
BODY int64_t factor_and_fit(const struct slot *s, bool solves)
{
    const struct lanes t = s->t;
    const bool wide = solves && s->own[0].rows < s->own[0].columns;
    struct view a = fetch_operand(s, 0, REGION_ALL, wide),
                x = solves ? fetch_operand(s, 1, REGION_ALL, false) : leading_part(a, 0, 0);
    struct view given = leading_part(x, s->own[0].rows, x.columns);
    await_operands();
    const struct scaling of_a = scale_into_range(t, &a, REGION_ALL), unscaled = {0, true},
                         of_b = solves ? scale_into_range(t, &given, REGION_ALL) : unscaled;
    const bool finite = of_a.finite && of_b.finite;
    a = finite ? a : leading_part(a, 0, 0);
    scalar *taus = solves || a.rows == 0 || a.columns == 0 ? (scalar *)s->scratch
                                                           : &LISTED(scalar, s->args, s->k, 0);
    factor_qr(t, a, wide ? leading_part(x, 0, 0) : x, taus, solves ? 1 : s->args->list_step);
    const int info = first_dependent_column(t, a);
    if (solves) {
        x = finite && info == 0 ? x : leading_part(x, 0, 0);
        const struct view r = leading_part(a, a.columns, a.columns),
                          top = leading_part(x, min_int(a.columns, x.rows), x.columns),
                          solution = wide ? x : top;
        scale_region(t, top, REGION_ALL, 0, wide);
        substitute(t, wide ? transposed(r) : r, wide, false, wide, top);
        multiply_by_q(t, a, taus, wide ? x : leading_part(x, 0, 0));
        scale_region(t, solution, REGION_ALL, of_b.exponent - of_a.exponent, wide);
        scale_region(t, trailing(x, solution.rows, 0), REGION_ALL, of_b.exponent, false);
        store_operand(s, 1, REGION_ALL, false, finite && info == 0);
    }
    /* Only R has the matrix's scale. */
    lanes_sync(t);
    scale_region(t, a, REGION_UPPER, of_a.exponent, false);
    store_operand(s, 0, REGION_ALL, wide, finite);
    return finite ? (int64_t)info : (int64_t)HOIST_INFO_NOT_FINITE;
}

BODY int64_t grouped_qr_routine(const struct slot *s)
{
    return factor_and_fit(s, false);
}

BODY int64_t grouped_least_squares_routine(const struct slot *s)
{
    return factor_and_fit(s, true);
}

DEFINE_GROUPED_BODY(grouped_qr, BATCH_QR, 1)
DEFINE_GROUPED_BODY(grouped_least_squares, BATCH_LEAST_SQUARES, 2)

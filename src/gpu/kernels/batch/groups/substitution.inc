/* Triangular solves by a member's lanes, and with them LAPACK's getrs and potrs. Substitution goes
 * STEP_COLUMNS unknowns at a time, with two barriers for each step. Every triangle is seen as a
 * lower one, through a transposed or reversed view. */

/* X1 = L11^-1 X1, a lane for each column. */
BODY void solve_diagonal_block(struct lanes t, struct view l, bool unit, bool conjugated,
                               struct view x)
{
    NO_UNROLL
    for (int j = t.lane; j < x.columns; j += t.size) {
        scalar y[STEP_COLUMNS], block[STEP_COLUMNS][STEP_COLUMNS];
        UNROLLED_FOR (i, 0, STEP_COLUMNS) {
            y[i] = i < x.rows ? ENTRY_OF(x, i, j) : from_real(0);
            UNROLLED_FOR (k, 0, i + 1)
                block[i][k] =
                    i < x.rows ? conjugate_if(conjugated, ENTRY_OF(l, i, k)) : from_real(1);
        }
        UNROLLED_FOR (i, 0, STEP_COLUMNS) {
            UNROLLED_FOR (k, 0, i)
                y[i] = minus_product(y[i], block[i][k], y[k]);
            y[i] = unit ? y[i] : divide_by(y[i], denominator_of(block[i][i]));
            if (i < x.rows)
                ENTRY_OF(x, i, j) = y[i];
        }
    }
}

/* X1 = L11^-1 X1 and X2 -= L21 X1, for the STEP_COLUMNS unknowns from row `top` on. */
BODY void substitution_step(struct lanes t, struct view l, bool unit, bool conjugated,
                            struct view x, int top, int together)
{
    const bool some = top < x.rows && x.columns > 0;
    if (some)
        solve_diagonal_block(t, trailing(l, top, top), unit, conjugated, trailing(x, top, 0));
    lanes_sync(t);
    if (some && top + STEP_COLUMNS < x.rows)
        subtract_step(t, trailing(x, top + STEP_COLUMNS, 0), trailing(l, top + STEP_COLUMNS, top),
                      conjugated, trailing(x, top, 0), together, false);
    lanes_sync(t);
}

/* X = T^-1 X or conj(T)^-1 X, where T is the lower or upper triangle of a square. */
BODY void substitute(struct lanes t, struct view square, bool lower, bool unit, bool conjugated,
                     struct view x)
{
    const struct view l = lower ? square : reversed(square);
    x = lower ? x : upside_down(x);
    NO_UNROLL
    for (int top = 0; any_member(t, top < x.rows); top += STEP_COLUMNS)
        substitution_step(t, l, unit, conjugated, x, top, 1);
}

/* The info of a solve with member k, apart from NaN and infinity. */
BODY int64_t check_factors(struct lanes t, const struct batch_args *a, int64_t k,
                           struct view factors)
{
    const bool lu = a->routine == BATCH_LU_SOLVE;
    int singular = 0;
    bool bad = false;
    NO_UNROLL
    for (int i = t.lane; i < factors.rows; i += t.size) {
        const scalar x = ENTRY_OF(factors, i, i);
        const int64_t pivot = lu ? LISTED(int64_t, a, k, i) : 1;
        bad |= pivot < 1 || pivot > factors.rows;
        singular = singular == 0 && (lu ? is_zero(x) : !(real_part(x) > 0)) ? i + 1 : singular;
    }
    const int first = first_position(t, bad ? 1 : (singular > 0 ? singular + 1 : 0));
    return first == 1 ? (int64_t)HOIST_INFO_BAD_MEMBER : max_int(first - 1, 0);
}

/* X = P X or P^T X, a lane for each column. */
BODY void permute_rows(struct lanes t, const struct batch_args *a, int64_t k, struct view x,
                       bool backward)
{
    NO_UNROLL
    for (int j = t.lane; j < x.columns; j += t.size) {
        NO_UNROLL
        for (int done = 0; done < x.rows; done += STEP_COLUMNS) {
            int rows[STEP_COLUMNS], pivots[STEP_COLUMNS];
            UNROLLED_FOR (s, 0, STEP_COLUMNS) {
                const int step = min_int(done + s, x.rows - 1);
                rows[s] = backward ? x.rows - 1 - step : step;
                pivots[s] = (int)LISTED(int64_t, a, k, rows[s]) - 1;
            }
            UNROLLED_FOR (s, 0, STEP_COLUMNS)
                if (done + s < x.rows)
                    swap_entries(&ENTRY_OF(x, rows[s], j), &ENTRY_OF(x, pivots[s], j));
        }
    }
    lanes_sync(t);
}

/* A small B is not scaled up: the factors may be as small, and then X would overflow. */
BODY int excess_of_sides(int largest)
{
    return max_int(excess_exponent(largest), 0);
}

/* X = U^-1 L^-1 P X, or P^T L^-T U^-T X or its adjoint form, or for Cholesky L^-H L^-1 X, where
 * `factors` is the named triangle. `largest` is the largest exponent in X. */
BODY void solve_with_factors(struct lanes t, const struct batch_args *a, int64_t k,
                             struct view factors, struct view x, int largest)
{
    const bool lu = a->routine == BATCH_LU_SOLVE, transpose = a->ops[0] != HOIST_NO_TRANSPOSE;
    const int exponent = excess_of_sides(largest);
    scale_region(t, x, REGION_ALL, -exponent, false);
    NO_UNROLL
    for (int pass = 0;; pass++) {
        if (lu && pass == (transpose ? 2 : 0))
            permute_rows(t, a, k, x, transpose);
        if (pass == 2)
            break;
        const bool first = pass == 0, turned = lu ? transpose : !first,
                   conjugated = lu ? a->ops[0] == HOIST_CONJUGATE_TRANSPOSE : first == a->upper;
        substitute(t, turned ? transposed(factors) : factors, first, lu && first != transpose,
                   conjugated, x);
    }
    scale_region(t, x, REGION_ALL, exponent, false);
}

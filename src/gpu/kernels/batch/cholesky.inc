/* Right-looking Cholesky factorization by a member's lanes, STEP_COLUMNS columns at a time, with
 * two barriers for each step. Every lane factors the step's diagonal block in its own registers. */

/* A pivot's square root, and the reciprocal of that. */
struct root {
    real value, inverse;
};

/* Each of these ends with a Newton step, as divide_by does. */
BODY struct root root_of(real square)
{
    const real inverse = (real)inverse_root((double)square), value = square * inverse;
    const struct root root = {fused(fused(-value, value, square), inverse / 2, value), inverse};
    return root;
}

BODY scalar over_root(scalar x, struct root root)
{
    const scalar q = root.inverse * x;
    return fused_scaling(root.inverse, fused_scaling(-root.value, q, x), q);
}

/* L11 */
struct diagonal_block {
    scalar l[STEP_COLUMNS][STEP_COLUMNS];
    struct root roots[STEP_COLUMNS];
};

/* Entry j of a row of L, from that of A and the entries before it. */
BODY scalar cholesky_entry(const struct diagonal_block *d, const scalar row[STEP_COLUMNS], int j)
{
    scalar x = row[j];
    UNROLLED_FOR (k, 0, j)
        x = minus_product(x, row[k], conjugate(d->l[j][k]));
    return x;
}

/* A11 = L11 L11^H, padded by the identity. Returns the position from 1 of the first pivot that is
 * not positive, and leaves that on the diagonal, or 0. */
BODY int factor_diagonal_block(struct view a, int width, struct diagonal_block *d)
{
    int failed = 0;
    UNROLLED_FOR (i, 0, STEP_COLUMNS) {
        UNROLLED_FOR (j, 0, i + 1)
            d->l[i][j] = i < width ? ENTRY_OF(a, i, j) : from_real(i == j);
        UNROLLED_FOR (j, 0, i)
            d->l[i][j] = over_root(cholesky_entry(d, d->l[i], j), d->roots[j]);
        const real square = real_part(cholesky_entry(d, d->l[i], i));
        d->roots[i] = root_of(square > 0 ? square : 1);
        d->l[i][i] = make_scalar(square > 0 ? d->roots[i].value : square, 0);
        failed = failed == 0 && !(square > 0) ? i + 1 : failed;
    }
    return failed;
}

/* L21 = A21 L11^-H */
BODY void solve_rows_below(struct lanes t, struct view a, const struct diagonal_block *d)
{
    NO_UNROLL
    for (int i = STEP_COLUMNS + t.lane; i < a.rows; i += t.size) {
        scalar row[STEP_COLUMNS];
        UNROLLED_FOR (j, 0, STEP_COLUMNS)
            row[j] = ENTRY_OF(a, i, j);
        UNROLLED_FOR (j, 0, STEP_COLUMNS) {
            row[j] = over_root(cholesky_entry(d, row, j), d->roots[j]);
            ENTRY_OF(a, i, j) = row[j];
        }
    }
}

/* A = L L^H in the lower triangle of a square, or in a multiple of STEP_COLUMNS of its first
 * columns. Returns the order of the first minor that is not definite, or 0. */
BODY int factor_cholesky(struct lanes t, struct view a)
{
    int info = 0;
    NO_UNROLL
    for (int left = 0; any_member(t, left < a.columns && info == 0); left += STEP_COLUMNS) {
        const int width = info == 0 ? min_int(a.columns - left, STEP_COLUMNS) : 0;
        const struct view rest = width > 0 ? trailing(a, left, left) : leading_part(a, 0, 0);
        struct diagonal_block d;
        const int failed = factor_diagonal_block(rest, width, &d);
        if (failed == 0)
            solve_rows_below(t, rest, &d);
        lanes_sync(t);
        const int stored = t.lane > 0 ? 0 : (failed > 0 ? failed : width);
        UNROLLED_FOR (i, 0, STEP_COLUMNS)
            UNROLLED_FOR (j, 0, i + 1)
                if (i < stored)
                    ENTRY_OF(rest, i, j) = d.l[i][j];
        /* A22 -= L21 L21^H */
        if (failed == 0 && rest.columns > STEP_COLUMNS) {
            const struct view l21 = trailing(rest, STEP_COLUMNS, 0);
            subtract_step(t, trailing(l21, 0, STEP_COLUMNS), l21, false, transposed(l21), 2, true);
        }
        lanes_sync(t);
        info = failed > 0 ? left + failed : info;
    }
    return info;
}

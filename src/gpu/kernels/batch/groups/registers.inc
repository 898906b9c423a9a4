/* LU, Cholesky and their solves for a small member, with a row in each lane's registers. Rows and
 * columns are padded to `order`, which is a constant wherever these are called. So every loop
 * unrolls, and leaves early at the launch's longest side. A step sends its pivot row or its unknown
 * to the other lanes by shuffles. On the host one lane has all the rows. */

enum { HELD_ROWS = WARP == 1 ? GROUP_SIDE : 1 };

struct held_rows {
    scalar at[HELD_ROWS][GROUP_SIDE];
};

/* Runs over a lane's rows. The slot r of row i is i / g.size. */
#define FOR_HELD_ROWS(r, side) UNROLLED_FOR (r, 0, HELD_ROWS > 1 ? (side) : 1)

BODY int held_row(struct group g, int r)
{
    return HELD_ROWS > 1 ? r : g.lane;
}

BODY int slot_of_row(int i)
{
    return HELD_ROWS > 1 ? i : 0;
}

/* Whether an unrolled loop ends before column j. Only every fourth column asks. */
BODY bool is_past(int j, int side)
{
    return j % 4 == 0 && j >= side;
}

/* A member in a launch of this kind. Unless it is `taken` and not bad, its views are empty. */
struct held_member {
    const struct batch_args *args;
    struct group g;
    int order, side;
    int64_t k;
    struct view a, b;
};

/* Loads A, or its lower triangle, padded with zeros. Returns the exponent of its largest entry. */
BODY int load_rows(const struct held_member *m, struct view a, bool lower, struct held_rows *x)
{
    uint32_t word = 0;
    FOR_HELD_ROWS(r, m->side)
    {
        const int i = held_row(m->g, r), end = i >= a.rows ? 0 : (lower ? i + 1 : a.columns);
        UNROLLED_FOR (j, 0, m->order)
            x->at[r][j] = j < end ? ENTRY_OF(a, i, j) : from_real(0);
        UNROLLED_FOR (j, 0, m->order)
            word = larger_word(word, x->at[r][j]);
    }
    return exponent_of_word(group_max_uint(m->g, word));
}

/* Multiplies a row by 2^exponent, from column `first` on. */
BODY void scale_row(scalar *row, int order, int first, int exponent)
{
    if (exponent == 0)
        return;
    UNROLLED_FOR (j, 0, order)
        row[j] = j >= first ? scaled_by(row[j], exponent) : row[j];
}

/* Rows stay in their lanes, and only their `places` are swapped. Returns the row that the pivot of
 * column j was in, and whether it is zero. */
BODY int eliminate_held_column(const struct held_member *m, struct held_rows *x, int *places, int j,
                               bool *zero)
{
    struct pivot_candidate best = {0, INT32_MAX};
    int slot = 0;
    FOR_HELD_ROWS(r, m->side)
    {
        const uint64_t key = pivot_key(x->at[r][j]);
        if (places[r] >= j &&
            (r == 0 || key > best.key || (key == best.key && places[r] < best.row))) {
            best.key = key;
            best.row = places[r];
            slot = r;
        }
    }
    const int lane = bit_length((int)group_vote(m->g, has_best_pivot(m->g, best))) - 1,
              row = group_read_int(m->g, best.row, lane);
    const scalar pivot = group_read_scalar(m->g, x->at[slot][j], lane);
    *zero = is_zero(pivot);
    const struct denominator d = denominator_of(*zero ? from_real(1) : pivot);
    FOR_HELD_ROWS(r, m->side)
    {
        places[r] = places[r] == row ? j : (places[r] == j ? row : places[r]);
        /* l_ij = a_ij / a_jj and a_ik -= l_ij a_jk */
        const scalar l = divide_by(x->at[r][j], d);
        const bool below = places[r] > j && held_row(m->g, r) < m->a.rows;
        x->at[r][j] = below ? l : x->at[r][j];
        UNROLLED_FOR (k, j + 1, m->order) {
            if (is_past(k, m->side))
                break;
            const scalar u = group_read_scalar(m->g, x->at[slot][k], lane);
            if (below)
                x->at[r][k] = minus_product(x->at[r][k], l, u);
        }
    }
    return row;
}

/* The rows that pad A stay zero and come last, so they are never chosen as pivots. */
BODY int64_t held_lu_routine(const struct held_member *m)
{
    struct held_rows x;
    int places[HELD_ROWS], pivots[HELD_ROWS], info = 0;
    const int largest = load_rows(m, m->a, false, &x), exponent = excess_exponent(largest),
              steps = min_int(m->a.rows, m->a.columns);
    FOR_HELD_ROWS(r, m->side)
    {
        scale_row(x.at[r], m->order, 0, -exponent);
        places[r] = pivots[r] = held_row(m->g, r);
    }
    UNROLLED_FOR (j, 0, m->order) {
        if (j >= m->side)
            break;
        bool zero;
        const int row = eliminate_held_column(m, &x, places, j, &zero);
        pivots[slot_of_row(j)] = held_row(m->g, j) == j ? row : pivots[slot_of_row(j)];
        info = info == 0 && zero ? j + 1 : info;
    }
    if (largest == NOT_FINITE)
        return HOIST_INFO_NOT_FINITE;
    FOR_HELD_ROWS(r, m->side)
    {
        const int i = held_row(m->g, r), end = i < m->a.rows ? m->a.columns : 0;
        /* Only U has the matrix's scale. */
        scale_row(x.at[r], m->order, places[r], exponent);
        UNROLLED_FOR (j, 0, m->order)
            if (j < end)
                ENTRY_OF(m->a, places[r], j) = x.at[r][j];
        if (i < steps)
            LISTED(int64_t, m->args, m->k, i) = pivots[r] + 1;
    }
    return info <= steps ? info : 0;
}

/* l_ij = a_ij / sqrt(a_jj) and a_ik -= l_ij conj(l_kj). From the first pivot that is not positive
 * on, nothing changes. Returns whether the member is still `definite`. */
BODY bool factor_held_column(const struct held_member *m, struct held_rows *x, int j, bool definite)
{
    const real square =
        real_part(group_read_scalar(m->g, make_scalar(real_part(x->at[slot_of_row(j)][j]), 0), j));
    definite = definite && square > 0;
    const struct root root = root_of(definite ? square : 1);
    FOR_HELD_ROWS(r, m->side)
    x->at[r][j] = definite && held_row(m->g, r) == j ? make_scalar(root.value, 0)
                                                     : over_root(x->at[r][j], root);
    UNROLLED_FOR (k, j + 1, m->order) {
        if (is_past(k, m->side) || (HELD_ROWS > 1 && k >= m->side))
            break;
        const scalar factor = conjugate(group_read_scalar(m->g, x->at[slot_of_row(k)][j], k));
        FOR_HELD_ROWS(r, m->side)
        if (definite)
            x->at[r][k] = minus_product(x->at[r][k], x->at[r][j], factor);
    }
    return definite;
}

BODY int64_t held_cholesky_routine(const struct held_member *m)
{
    struct held_rows x;
    const struct view a = named_triangle(m->args, m->a);
    const int largest = load_rows(m, a, true, &x), exponent = excess_exponent(largest);
    int info = 0;
    FOR_HELD_ROWS(r, m->side)
    scale_row(x.at[r], m->order, 0, -exponent);
    UNROLLED_FOR (j, 0, m->order) {
        if (j >= m->side)
            break;
        info = factor_held_column(m, &x, j, info == 0) || info > 0 ? info : j + 1;
    }
    if (largest == NOT_FINITE)
        return HOIST_INFO_NOT_FINITE;
    FOR_HELD_ROWS(r, m->side)
    {
        const int i = held_row(m->g, r), end = i < a.rows ? i + 1 : 0;
        scale_row(x.at[r], m->order, 0, exponent / 2);
        UNROLLED_FOR (j, 0, m->order)
            if (j < end)
                ENTRY_OF(a, i, j) = x.at[r][j];
    }
    return info <= a.rows ? info : 0;
}

/* Both triangles of a solve in one square, and where each row of P B comes from. The diagonal is
 * the lower triangle's, the upper one's, or for Cholesky that of both. */
struct held_factors {
    struct held_rows x;
    struct denominator diagonal[HELD_ROWS];
    int sources[HELD_ROWS];
};

/* Returns the exponent of the largest entry. */
BODY int load_factors(const struct held_member *m, struct held_factors *f)
{
    const struct batch_args *args = m->args;
    const bool lu = args->routine == BATCH_LU_SOLVE;
    /* For Cholesky, the entries on the side that is not stored are mirrored. */
    const bool turn_lower = lu ? args->ops[0] != HOIST_NO_TRANSPOSE : args->upper,
               turn_upper = lu ? turn_lower : !turn_lower,
               conjugates = !lu || args->ops[0] == HOIST_CONJUGATE_TRANSPOSE;
    const struct view lower = turn_lower ? transposed(m->a) : m->a,
                      upper = turn_upper ? transposed(m->a) : m->a;
    uint32_t word = 0;
    FOR_HELD_ROWS(r, m->side)
    {
        const int i = held_row(m->g, r), end = i < m->a.rows ? m->a.rows : 0;
        const scalar diagonal = i < end ? ENTRY_OF(m->a, i, i) : from_real(1);
        UNROLLED_FOR (j, 0, m->order)
            f->x.at[r][j] =
                j < end ? *(j < i ? &ENTRY_OF(lower, i, j) : &ENTRY_OF(upper, i, j)) : from_real(0);
        UNROLLED_FOR (j, 0, m->order) {
            f->x.at[r][j] =
                conjugate_if(conjugates && (j < i ? turn_lower : turn_upper), f->x.at[r][j]);
            word = larger_word(word, f->x.at[r][j]);
        }
        f->diagonal[r] = denominator_of(conjugate_if(conjugates && turn_lower, diagonal));
    }
    return exponent_of_word(group_max_uint(m->g, word));
}

/* Follows each row back through the swaps. */
BODY void trace_held_rows(const struct held_member *m, bool swaps, int *sources)
{
    int pivots[HELD_ROWS];
    FOR_HELD_ROWS(r, m->side)
    {
        const int i = sources[r] = held_row(m->g, r);
        pivots[r] = swaps && i < m->a.rows ? (int)LISTED(int64_t, m->args, m->k, i) - 1 : i;
    }
    NO_UNROLL
    for (int j = m->args->routine == BATCH_LU_SOLVE ? m->side - 1 : -1; j >= 0; j--) {
        const int pivot = group_read_int(m->g, pivots[slot_of_row(j)], j);
        FOR_HELD_ROWS(r, m->side)
        sources[r] = sources[r] == j ? pivot : (sources[r] == pivot ? j : sources[r]);
    }
}

/* y = T^-1 y for the lower or the upper triangle. An unknown is divided as it is sent, and in its
 * own lane at the end. */
BODY void substitute_held(const struct held_member *m, const struct held_factors *f, bool lower,
                          bool unit, scalar *y)
{
    UNROLLED_FOR (step, 0, m->order - 1) {
        const int j = lower ? step : m->order - 1 - step;
        if (j >= m->side)
            continue;
        scalar x = y[slot_of_row(j)];
        if (!unit)
            x = divide_by(x, f->diagonal[slot_of_row(j)]);
        x = group_read_scalar(m->g, x, j);
        FOR_HELD_ROWS(r, m->side)
        if (j < m->a.rows && (lower ? held_row(m->g, r) > j : held_row(m->g, r) < j))
            y[r] = minus_product(y[r], f->x.at[r][j], x);
    }
    FOR_HELD_ROWS(r, m->side)
    y[r] = unit ? y[r] : divide_by(y[r], f->diagonal[r]);
}

/* X = U^-1 L^-1 P B, or P^T L^-T U^-T B or its adjoint form, or for Cholesky L^-H L^-1 B. */
BODY int64_t held_solve_routine(const struct held_member *m)
{
    const struct lanes t = lanes_of_group(m->g);
    const bool lu = m->args->routine == BATCH_LU_SOLVE,
               transpose = m->args->ops[0] != HOIST_NO_TRANSPOSE;
    struct held_factors f;
    const bool finite = load_factors(m, &f) < NOT_FINITE;
    const int largest = largest_exponent(t, m->b, REGION_ALL), exponent = excess_of_sides(largest);
    int64_t info = check_factors(t, m->args, m->k, m->a);
    info = !finite || (info == 0 && largest == NOT_FINITE) ? (int64_t)HOIST_INFO_NOT_FINITE : info;
    trace_held_rows(m, lu && info == 0, f.sources);
    NO_UNROLL
    for (int j = 0; any_member(t, info == 0 && j < m->b.columns); j++) {
        const int rows = info == 0 && j < m->b.columns ? m->b.rows : 0;
        scalar y[HELD_ROWS];
        FOR_HELD_ROWS(r, m->side)
        {
            const int i = held_row(m->g, r);
            y[r] = i < rows
                       ? power_of_two(-exponent) * ENTRY_OF(m->b, transpose ? i : f.sources[r], j)
                       : from_real(0);
        }
        substitute_held(m, &f, true, lu && !transpose, y);
        substitute_held(m, &f, false, lu && transpose, y);
        lanes_sync(t);
        FOR_HELD_ROWS(r, m->side)
        if (held_row(m->g, r) < rows)
            ENTRY_OF(m->b, transpose ? f.sources[r] : held_row(m->g, r), j) =
                power_of_two(exponent) * y[r];
    }
    return info;
}

/* One group's work on member k, which may be past the last. A launch takes the small members by the
 * longer side of A. */
#define DEFINE_HELD_BODY(name, usual_routine, operands)                                            \
    BODY void name##_body(const struct batch_args *a, int64_t k, struct group g, int order)        \
    {                                                                                              \
        const struct member own =                                                                  \
            find_operands(a, k < a->count ? k : a->count - 1, usual_routine, operands);            \
        const int side = max_int(own.views[0].rows, own.views[0].columns);                         \
        const bool sound = k < a->count && !own.bad && side > a->launch.above &&                   \
                           side <= a->launch.up_to && longest_side(own.extents) <= GROUP_SIDE;     \
        const struct held_member m = {a,                                                           \
                                      g,                                                           \
                                      order,                                                       \
                                      (int)a->launch.up_to,                                        \
                                      k,                                                           \
                                      sound ? own.views[0] : leading_part(own.views[0], 0, 0),     \
                                      sound ? own.views[1] : leading_part(own.views[1], 0, 0)};    \
        const int64_t info = warp_any(warp_of_thread(), sound) ? name##_routine(&m) : 0;           \
        if (g.lane == 0 && k < a->count && (sound || own.bad))                                     \
            a->info[k] = own.bad ? (int64_t)HOIST_INFO_BAD_MEMBER : info;                          \
    }

DEFINE_HELD_BODY(held_lu, BATCH_LU, 1)
DEFINE_HELD_BODY(held_cholesky, BATCH_CHOLESKY, 1)
DEFINE_HELD_BODY(held_solve, BATCH_LU_SOLVE, 2)

/* LU with partial pivoting and Cholesky of one member by a thread block, and their solves, as
 * LAPACK's getrf, potrf, getrs and potrs. Both are blocked and right-looking. LU takes four
 * barriers for each column, and Cholesky three. */

/* In global memory, a panel of this many columns stays in the cache while it is used. */
enum { PANEL = 16 };

/* Column j of the panel from `left` up to `right`. */
struct step {
    const struct thread_block *c;
    struct view a;
    int j, left, right, pivot;
    real root;
};

/* Each lane's best row by |re| + |im|. That is LAPACK's measure, so the pivots are LAPACK's. */
BODY void search_pivot(const struct step *s, int lane)
{
    real best = -1;
    int place = s->j;
    for (int i = s->j + lane; i < s->a.rows; i += LANES) {
        const scalar x = ENTRY_OF(s->a, i, s->j);
        const real size = (real)(fabs((double)real_part(x)) + fabs((double)imaginary_part(x)));
        place = size > best ? i : place;
        best = size > best ? size : best;
    }
    s->c->memory->sizes[lane] = best;
    s->c->memory->places[lane] = place;
}

BODY void swap_entries(struct view v, int first, int second, int j)
{
    const scalar x = ENTRY_OF(v, first, j);
    ENTRY_OF(v, first, j) = ENTRY_OF(v, second, j);
    ENTRY_OF(v, second, j) = x;
}

BODY void swap_pivot(const struct step *s, int j)
{
    swap_entries(s->a, s->j, s->pivot, j);
    if (j == 0)
        LISTED(int64_t, s->c->args, s->c->k, s->j) = s->pivot + 1;
}

/* l_ij = a_ij / a_jj; a_ik -= l_ij a_jk in the panel's later columns k. */
BODY void eliminate_row(const struct step *s, int item)
{
    const int i = s->j + 1 + item;
    const scalar l = quotient(ENTRY_OF(s->a, i, s->j), ENTRY_OF(s->a, s->j, s->j));
    ENTRY_OF(s->a, i, s->j) = l;
    for (int j = s->j + 1; j < s->right; j++)
        ENTRY_OF(s->a, i, j) = ENTRY_OF(s->a, i, j) - l * ENTRY_OF(s->a, s->j, j);
}

/* a_ij -= sum of a_ik a_kj, or of a_ik conj(a_jk), over the panel's columns k before `end`. */
BODY void subtract_terms(const struct step *s, int i, int j, int end, bool hermitian)
{
    scalar x = ENTRY_OF(s->a, i, j);
    for (int k = s->left; k < end; k++)
        x = x - ENTRY_OF(s->a, i, k) *
                    (hermitian ? conjugate(ENTRY_OF(s->a, j, k)) : ENTRY_OF(s->a, k, j));
    ENTRY_OF(s->a, i, j) = x;
}

BODY void solve_u_column(const struct step *s, int item)
{
    for (int i = s->left + 1; i < s->right; i++)
        subtract_terms(s, i, s->right + item, i, false);
}

BODY void update_lu_column(const struct step *s, int item, int lane)
{
    for (int i = s->right + lane; i < s->a.rows; i += LANES)
        subtract_terms(s, i, s->right + item, s->right, false);
}

/* One step of getf2. Returns whether the pivot is not zero. */
BODY bool eliminate_column(struct step *s)
{
    const struct block_shared *memory = s->c->memory;
    PHASE(search_pivot, s, LANES);
    int best = 0;
    for (int lane = 1; lane < LANES; lane++)
        if (memory->sizes[lane] > memory->sizes[best] ||
            (memory->sizes[lane] == memory->sizes[best] &&
             memory->places[lane] < memory->places[best]))
            best = lane;
    const bool regular = memory->sizes[best] != 0;
    s->pivot = memory->places[best];
    block_sync();
    PHASE(swap_pivot, s, s->a.columns);
    PHASE(eliminate_row, s, regular ? s->a.rows - s->j - 1 : 0);
    return regular;
}

/* Stages a matrix, divided by 2^exponent. Returns false, having changed nothing, unless it is
 * finite. */
BODY bool stage_scaled(struct thread_block *c, struct view v, enum region region, struct view *work,
                       int *exponent)
{
    *work = reserve_shared(c, v);
    copy_region(*work, v, region);
    const double largest = largest_part(c, *work, region);
    *exponent = isfinite(largest) ? scaling_exponent(largest) : 0;
    scale_entries(*work, region, -*exponent, false);
    return isfinite(largest);
}

/* Only the upper triangle of LU's or QR's factors has the matrix's scale. */
BODY void store_factors(struct view v, struct view work, int exponent)
{
    scale_entries(work, REGION_UPPER, exponent, false);
    copy_region(v, work, REGION_ALL);
}

BATCHED_ROUTINE(batched_lu)
{
    struct step s = {c, m->views[0], 0, 0, 0, 0, 0};
    const int steps = min_int(s.a.rows, s.a.columns);
    int exponent;
    int64_t info = 0;
    if (!stage_scaled(c, m->views[0], REGION_ALL, &s.a, &exponent))
        return HOIST_INFO_NOT_FINITE;
    for (; s.left < steps; s.left = s.right) {
        s.right = min_int(s.left + PANEL, steps);
        /* P (A11; A21) = (L11; L21) U11 */
        for (s.j = s.left; s.j < s.right; s.j++)
            if (!eliminate_column(&s) && info == 0)
                info = s.j + 1;
        /* U12 = L11^-1 A12 */
        PHASE(solve_u_column, &s, s.a.columns - s.right);
        /* A22 -= L21 U12 */
        LANE_PHASE(update_lu_column, &s, s.a.columns - s.right);
    }
    store_factors(m->views[0], s.a, exponent);
    return info;
}

BODY void update_panel_row(const struct step *s, int item)
{
    subtract_terms(s, s->j + item, s->j, s->j, true);
}

BODY void divide_by_root(const struct step *s, int item)
{
    scalar *x = &ENTRY_OF(s->a, s->j + item, s->j);
    *x = item == 0 ? make_scalar(s->root, 0) : over_real(*x, s->root);
}

BODY void update_cholesky_column(const struct step *s, int item, int lane)
{
    for (int i = s->right + item + lane; i < s->a.rows; i += LANES)
        subtract_terms(s, i, s->right + item, s->right, true);
}

/* A = L L^H, left-looking within a panel. Returns the order of the first minor that is not
 * definite, or 0. */
BODY int64_t factor_lower(struct step s)
{
    for (; s.left < s.a.rows; s.left = s.right) {
        s.right = min_int(s.left + PANEL, s.a.rows);
        for (s.j = s.left; s.j < s.right; s.j++) {
            /* a(j:, j) -= L(j:, left:j) L(j, left:j)^H */
            PHASE(update_panel_row, &s, s.a.rows - s.j);
            const real square = real_part(ENTRY_OF(s.a, s.j, s.j));
            block_sync();
            if (!(square > 0))
                return s.j + 1;
            /* l(j:, j) = a(j:, j) / sqrt(a_jj) */
            s.root = (real)sqrt((double)square);
            PHASE(divide_by_root, &s, s.a.rows - s.j);
        }
        /* A22 -= L21 L21^H */
        LANE_PHASE(update_cholesky_column, &s, s.a.rows - s.right);
    }
    return 0;
}

/* The named triangle as a lower one. For an upper one that is the conjugate of the matrix. */
BODY struct view named_triangle(const struct batch_args *a, struct view v)
{
    return a->upper ? transposed(v) : v;
}

/* Stages, factors and stores. `c` is a copy, so its shared memory is free again afterwards. */
BODY int64_t factor_definite(struct thread_block c, struct view v)
{
    const struct view lower = named_triangle(c.args, v);
    struct step s = {&c, lower, 0, 0, 0, 0, 0};
    int exponent;
    if (!stage_scaled(&c, lower, REGION_LOWER, &s.a, &exponent))
        return HOIST_INFO_NOT_FINITE;
    const int64_t info = factor_lower(s);
    scale_entries(s.a, REGION_LOWER, exponent / 2, false);
    copy_region(lower, s.a, REGION_LOWER);
    return info;
}

BATCHED_ROUTINE(batched_cholesky)
{
    return factor_definite(*c, m->views[0]);
}

/* L^-1, for a Cholesky factor in either triangle. */
BODY struct triangular inverse_factor(const struct batch_args *a, struct view factor, struct view x)
{
    const struct triangular l = {named_triangle(a, factor), x, true, false, a->upper, true};
    return l;
}

BODY void check_pivot(const struct step *s, int i)
{
    const int64_t pivot = LISTED(int64_t, s->c->args, s->c->k, i);
    if (pivot < 1 || pivot > s->a.rows)
        mark_line(s->c, i);
}

BODY void check_diagonal(const struct step *s, int i)
{
    const scalar x = ENTRY_OF(s->a, i, i);
    if (s->c->args->routine == BATCH_LU_SOLVE ? is_zero(x) : !(real_part(x) > 0))
        mark_line(s->c, i);
}

BODY void permute_column(const struct step *s, int j)
{
    for (int step = 0; step < s->a.rows; step++) {
        const int i = s->c->args->ops[0] ? s->a.rows - 1 - step : step;
        swap_entries(s->a, i, (int)LISTED(int64_t, s->c->args, s->c->k, i) - 1, j);
    }
}

/* x = U^-1 L^-1 P x, or P^T L^-T U^-T x or its adjoint form, or for Cholesky L^-H L^-1 x. */
BODY void substitute(const struct thread_block *c, struct view factors, struct view x)
{
    const struct batch_args *a = c->args;
    const bool lu = a->routine == BATCH_LU_SOLVE, adjoint = a->ops[0] == HOIST_CONJUGATE_TRANSPOSE;
    const struct step s = {c, x, 0, 0, 0, 0, 0};
    const struct triangular l = {factors, x, true, true, false, true},
                            u = {factors, x, false, false, false, true};
    PHASE(permute_column, &s, lu && !a->ops[0] ? x.columns : 0);
    for (int pass = 0; pass < 2; pass++) {
        struct triangular t = inverse_factor(a, factors, x);
        if (lu)
            t = a->ops[0] ? transposed_triangle(pass ? l : u, adjoint) : (pass ? u : l);
        apply_triangle(!lu && pass ? transposed_triangle(t, true) : t);
    }
    PHASE(permute_column, &s, lu && a->ops[0] ? x.columns : 0);
}

BATCHED_ROUTINE(batched_solve)
{
    const struct view b = m->views[1], x = reserve_shared(c, b);
    const struct step s = {c, m->views[0], 0, 0, 0, 0, 0};
    const bool lu = c->args->routine == BATCH_LU_SOLVE;
    if (!isfinite(largest_part(c, named_triangle(c->args, s.a), lu ? REGION_ALL : REGION_LOWER)))
        return HOIST_INFO_NOT_FINITE;
    PHASE(check_pivot, &s, lu ? b.rows : 0);
    if (read_and_clear_mark(c) != 0)
        return HOIST_INFO_BAD_MEMBER;
    PHASE(check_diagonal, &s, b.rows);
    const int64_t info = first_marked_line(c);
    const double largest = largest_part(c, b, REGION_ALL);
    if (info != 0 || !isfinite(largest))
        return info != 0 ? info : (int64_t)HOIST_INFO_NOT_FINITE;
    /* A small B is not scaled up: the factors may be as small, and then x would overflow. */
    const int exponent = scaling_exponent(largest) > 0 ? scaling_exponent(largest) : 0;
    copy_region(x, b, REGION_ALL);
    scale_entries(x, REGION_ALL, -exponent, false);
    substitute(c, s.a, x);
    scale_entries(x, REGION_ALL, exponent, false);
    copy_region(b, x, REGION_ALL);
    return 0;
}

DEFINE_BATCHED_BODY(batched_lu)
DEFINE_BATCHED_BODY(batched_cholesky)
DEFINE_BATCHED_BODY(batched_solve)

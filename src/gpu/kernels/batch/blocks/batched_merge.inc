/* Cuppen's divide and conquer on one member's tridiagonal matrix by a thread block, with the levels
 * of eigen/merge.h from the bottom up, and the QL iteration for the leaves. Each level's factor is
 * multiplied into Q at once, a panel of rows at a time, and its entries are formed as they are
 * used. So nothing square is needed beside Q. */

/* One item's rows of a column of the row panel. */
struct column_piece {
    alignas(16) scalar at[PIECE_ROWS];
};

struct padded_piece {
    struct column_piece piece;
    char gap[PIECE_PADDING];
};

struct merge_state {
    struct view q; /* has no rows, for values alone */
    struct secular_args level;
    struct eigenpair_ends *deflated; /* the level's `ends` */
    struct merge_node *nodes;
    double *below;
    int32_t *places; /* where each position's column goes */
    /* These two share their room. */
    struct candidate *candidates;
    struct padded_piece *row_panel;
    int64_t *failure; /* is set if a leaf does not converge */
    int top, pieces;
};

/* The diagonal goes in the values of level.merged. */
BODY struct merge_state lay_out_merge_state(char *scratch, struct view q, int64_t *failure)
{
    const int64_t n = q.columns, lines = scratch_lines(n);
    struct merge_entry *entries = (struct merge_entry *)scratch;
    struct eigenpair_ends *ends = (struct eigenpair_ends *)(entries + lines);
    double *below = (double *)(ends + 2 * lines);
    struct merge_node *nodes = (struct merge_node *)(below + lines);
    int32_t *places = (int32_t *)(nodes + lines);
    const struct merge_state m = {q,
                                  {entries, nodes, ends, ends + lines, n, 0, 1},
                                  ends,
                                  nodes,
                                  below,
                                  places,
                                  (struct candidate *)(places + lines),
                                  (struct padded_piece *)(places + lines),
                                  failure,
                                  0,
                                  0};
    return m;
}

BODY void drop_coupling(const struct merge_state *m, int i)
{
    const struct eigenpair_ends *ends = m->level.merged;
    m->below[i] =
        i + 1 < m->level.n ? coupling_between(ends[i].value, m->below[i], ends[i + 1].value) : 0;
}

/* The leaves have at most this order, and a lane for each row. Their eigenvectors Z take the room
 * of the row panel, and their tridiagonal matrices that of the level's entries. */
enum { LEAF_ORDER = PIECE_ROWS, LEAF_LANES = WARP > 1 ? LEAF_ORDER : 1 };

BODY struct view leaf_vectors(const struct merge_state *m, int leaf, int *begin)
{
    const int n = m->q.columns, level = m->level.level, leaves = 1 << level;
    *begin = NODE_START(n, level, min_int(leaf, leaves));
    const int order = NODE_START(n, level, min_int(leaf + 1, leaves)) - *begin;
    const struct view z = {(scalar *)m->row_panel + (ptrdiff_t)*begin * (LEAF_ORDER + 1), 1,
                           LEAF_ORDER + 1, order, order};
    return z;
}

/* T is diag(leaves) plus rank-one updates, so a leaf's first and last d lose the |e| beside them.
 * Then leaf = Z diag(d) Z^T. */
BODY void solve_leaves(const struct merge_state *m, int item, struct group warp)
{
    struct group g = warp;
    g.size = LEAF_LANES;
    g.lane = warp.lane % LEAF_LANES;
    int begin;
    const struct view z =
        leaf_vectors(m, item * (WARP / LEAF_LANES) + warp.lane / LEAF_LANES, &begin);
    const struct tridiagonal leaf = lay_out_tridiagonal((char *)(m->level.entries + begin), z.rows);
    for (int i = g.lane; i < z.rows; i += g.size) {
        const double before = i == 0 && begin > 0 ? m->below[begin - 1] : 0,
                     after = i == z.rows - 1 ? m->below[begin + i] : 0;
        leaf.d[i] = m->level.merged[begin + i].value - fabs(before) - fabs(after);
        leaf.e[i] = m->below[begin + i];
        for (int j = 0; j < z.columns; j++)
            ENTRY_OF(z, i, j) = from_real(i == j);
    }
    group_sync(g);
    if (!iterate_ql(lanes_of_group(g), &leaf, z))
        block_atomic_max(m->failure, 1);
    for (int j = g.lane; j < z.columns; j += g.size) {
        const struct eigenpair_ends ends = {leaf.d[j], real_part(ENTRY_OF(z, 0, j)),
                                            real_part(ENTRY_OF(z, z.rows - 1, j))};
        m->level.merged[begin + j] = ends;
        m->places[begin + j] = begin + j;
    }
}

/* Q = Q Z, in one row and one leaf. */
BODY void multiply_leaf(const struct merge_state *m, int item)
{
    int begin;
    const int i = item % m->q.rows;
    const struct view z = leaf_vectors(m, item / m->q.rows, &begin);
    scalar row[LEAF_ORDER];
    UNROLLED_FOR (k, 0, LEAF_ORDER)
        row[k] = k < z.rows ? ENTRY_OF(m->q, i, begin + k) : from_real(0);
    UNROLL_2
    for (int j = 0; j < z.columns; j++) {
        scalar sum = from_real(0);
        UNROLLED_FOR (k, 0, LEAF_ORDER)
            sum = sum + (k < z.rows ? real_part(ENTRY_OF(z, k, j)) : 0) * row[k];
        ENTRY_OF(m->q, i, begin + j) = sum;
    }
}

BODY struct merge_span span_around(const struct merge_state *m, int i)
{
    return span_of_node(m->level.n, m->level.level, node_of(m->level.n, m->level.level, i),
                        m->below);
}

/* The position of a value in a stable ascending sort, by counting. */
BODY int place_by_value(const struct eigenpair_ends *ends, int begin, int end, int own)
{
    const double value = ends[own].value;
    int place = begin;
    UNROLL_4
    for (int i = begin; i < end; i++)
        place += (ends[i].value < value) | ((ends[i].value == value) & (i < own));
    return place;
}

BODY void sort_candidate(const struct merge_state *m, int i)
{
    const struct merge_span s = span_around(m, i);
    m->candidates[place_by_value(m->level.merged, (int)s.begin, (int)s.end, i)] =
        candidate_at(s, i, m->level.merged[i]);
}

/* The largest of the lanes' numbers, which are not negative and so are ordered as their bits. */
BODY double group_largest(struct group g, double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    for (int distance = g.size / 2; distance > 0; distance /= 2) {
        const int64_t other = group_read_position(g, bits, g.lane ^ distance);
        bits = other > bits ? other : bits;
    }
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Only rotations make deflation serial, and most nodes have none. So the lanes look for one, and
 * otherwise decide on their own candidates. */
BODY void deflate_node(const struct merge_state *m, int node, struct group g)
{
    const struct merge_span s = span_of_node(m->level.n, m->level.level, node, m->below);
    struct candidate *c = m->candidates;
    const int begin = (int)s.begin, end = (int)s.end;
    double largest = 0;
    for (int i = begin + g.lane; i < end; i += g.size)
        largest = fmax(largest, coupled_size(c + i));
    const double tolerance = deflation_tolerance(s, group_largest(g, largest));
    bool rotates = false;
    for (int i = begin + g.lane; i < end; i += g.size) {
        int earlier = has_weight(s, c + i, tolerance) ? i - 1 : -1;
        while (earlier >= begin && !has_weight(s, c + earlier, tolerance))
            earlier--;
        rotates |= earlier >= begin && can_rotate(c + earlier, c + i, tolerance);
    }
    rotates = warp_any(g, rotates);
    group_sync(g);
    struct merge_node counts = {0, 0};
    for (int i = begin + g.lane; !rotates && i < end; i += g.size) {
        if (has_weight(s, c + i, tolerance)) {
            c[i].deflation = NOT_DEFLATED;
            counts.kept++;
        }
    }
    counts.kept = group_sum_int(g, counts.kept);
    if (g.lane == 0)
        m->nodes[node] = rotates ? deflate(s, c) : counts;
}

/* Orders a node's candidates: the kept, the rotated, and then the rest. */
BODY void list_candidate(const struct merge_state *m, int own)
{
    const struct merge_span s = span_around(m, own);
    const struct candidate *c = m->candidates + own;
    int place = (int)s.begin;
    for (int i = (int)s.begin; i < (int)s.end; i++)
        place += (int)m->candidates[i].deflation < (int)c->deflation + (i < own);
    m->deflated[place] = c->ends;
    m->level.entries[place] = entry_of(s, c);
}

BODY void place_value(const struct merge_state *m, int i)
{
    m->places[i] = place_by_value(m->level.merged, 0, (int)m->level.n, i);
}

/* Q(i, :) = Q(i, :) G */
BODY void rotate_row(const struct merge_state *m, int i)
{
    for (int64_t node = 0; node < (int64_t)1 << m->level.level; node++) {
        const struct merge_node counts = m->nodes[node];
        NO_UNROLL
        for (int k = counts.kept; k < counts.kept + counts.rotated; k++) {
            const struct merge_entry *e =
                m->level.entries + NODE_START(m->level.n, m->level.level, node) + k;
            const real c = (real)e->cosine, s = (real)e->sine;
            const scalar own = ENTRY_OF(m->q, i, e->source), other = ENTRY_OF(m->q, i, e->partner);
            ENTRY_OF(m->q, i, e->source) = c * own - s * other;
            ENTRY_OF(m->q, i, e->partner) = s * own + c * other;
        }
    }
}

/* row_panel = Q(top:, :) P. An item copies one row of each of a column's pieces, so that
 * neighbouring items read neighbouring entries. */
BODY void gather_panel_row(const struct merge_state *m, int item)
{
    const int position = item / PIECE_ROWS, r = item % PIECE_ROWS;
    const int source = m->level.entries[position].source;
    scalar x[MOST_PIECES];
    UNROLLED_FOR (piece, 0, MOST_PIECES)
        x[piece] =
            piece < m->pieces
                ? ENTRY_OF(m->q, min_int(m->top + piece * PIECE_ROWS + r, m->q.rows - 1), source)
                : from_real(0);
    UNROLLED_FOR (piece, 0, MOST_PIECES)
        if (piece < m->pieces)
            m->row_panel[piece * m->q.columns + position].piece.at[r] = x[piece];
}

/* Q(top:, :) = row_panel diag(U, I), in one piece of one column. */
BODY void multiply_piece(const struct merge_state *m, int item)
{
    const int piece = item / m->q.columns, top = m->top + piece * PIECE_ROWS,
              position = item - piece * m->q.columns;
    const struct node_place place = place_in_node(m->nodes, m->level.n, m->level.level, position);
    const struct padded_piece *from = m->row_panel + (item - place.index);
    struct column_piece sums = from[place.index].piece;
    if (place.index < place.kept) {
        UNROLLED_FOR (r, 0, PIECE_ROWS)
            sums.at[r] = from_real(0);
        UNROLL_2
        for (int i = 0; i < (int)place.kept; i++) {
            const real u = (real)secular_entry(m->level.entries + place.start, i, place.index);
            const struct column_piece rows = from[i].piece;
            UNROLLED_FOR (r, 0, PIECE_ROWS)
                sums.at[r] = sums.at[r] + u * rows.at[r];
        }
    }
    const int column = m->places[position];
    UNROLLED_FOR (r, 0, PIECE_ROWS)
        if (top + r < m->q.rows)
            ENTRY_OF(m->q, top + r, column) = sums.at[r];
}

/* Each back end defines this phase: multiply_piece for all pieces, or something faster. */
BODY void multiply_row_panel(const struct merge_state *m);

/* Q = Q G P diag(U, I) */
BODY void multiply_level(struct merge_state *m)
{
    const int height = (int)row_panel_height(m->q.columns);
    PHASE(rotate_row, m, m->q.rows);
    for (m->top = 0; m->top < m->q.rows; m->top += height) {
        m->pieces = (min_int(height, m->q.rows - m->top) + PIECE_ROWS - 1) / PIECE_ROWS;
        PHASE(gather_panel_row, m, PIECE_ROWS * m->q.columns);
        multiply_row_panel(m);
    }
}

/* Leaves the eigenvalues in level.merged, and their places in ascending order in `places`. */
BODY void divide_and_conquer(struct merge_state *m)
{
    const int n = m->q.columns;
    PHASE(drop_coupling, m, n);
    while (LEAF_ORDER << m->level.level < n)
        m->level.level++;
    GROUP_PHASE(solve_leaves, m, ((LEAF_LANES << m->level.level) + WARP - 1) / WARP);
    PHASE(multiply_leaf, m, m->q.rows << m->level.level);
    while (m->level.level-- > 0) {
        /* Sort the children's eigenvalues, and deflate. */
        PHASE(sort_candidate, m, n);
        GROUP_PHASE(deflate_node, m, 1 << m->level.level);
        PHASE(list_candidate, m, n);
        /* diag(pole) + weight weight^T = U diag(root) U^T */
        PHASE(secular_roots_by_thread, &m->level, n);
        PHASE(secular_weights_by_thread, &m->level, n);
        PHASE(secular_ends_by_thread, &m->level, n);
        if (m->level.level == 0)
            PHASE(place_value, m, n);
        multiply_level(m);
    }
}

/* Cuppen's divide and conquer on one member's tridiagonal matrix by a thread block, with the levels
 * of eigen/merge.h from the bottom up. Each level's factor is multiplied into Q at once, a panel of
 * rows at a time, and its entries are formed as they are used. So nothing square is needed beside
 * Q. */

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
    int top, pieces;
};

/* The diagonal goes in the values of level.merged. */
BODY struct merge_state lay_out_merge_state(char *scratch, struct view q)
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

/* Splits T into leaves of order 1 and rank-one updates: d_i -= |e_(i-1)| + |e_i|. */
BODY void subtract_couplings(const struct merge_state *m, int i)
{
    struct eigenpair_ends *ends = m->level.merged + i;
    ends->value -= fabs(m->below[i]) + (i > 0 ? fabs(m->below[i - 1]) : 0);
    ends->first = ends->last = 1;
    m->places[i] = i;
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

BODY void deflate_node(const struct merge_state *m, int node)
{
    m->nodes[node] =
        deflate(span_of_node(m->level.n, m->level.level, node, m->below), m->candidates);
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

/* Q = Q G P diag(U, I) */
BODY void multiply_level(struct merge_state *m)
{
    const int height = (int)row_panel_height(m->q.columns);
    PHASE(rotate_row, m, m->q.rows);
    for (m->top = 0; m->top < m->q.rows; m->top += height) {
        m->pieces = (min_int(height, m->q.rows - m->top) + PIECE_ROWS - 1) / PIECE_ROWS;
        PHASE(gather_panel_row, m, PIECE_ROWS * m->q.columns);
        PHASE(multiply_piece, m, m->pieces * m->q.columns);
    }
}

/* Leaves the eigenvalues in level.merged, and their places in ascending order in `places`. */
BODY void divide_and_conquer(struct merge_state *m)
{
    const int n = m->q.columns;
    PHASE(drop_coupling, m, n);
    PHASE(subtract_couplings, m, n);
    while (2 << m->level.level < n)
        m->level.level++;
    for (; m->level.level >= 0; m->level.level--) {
        /* Sort the children's eigenvalues, and deflate. */
        PHASE(sort_candidate, m, n);
        PHASE(deflate_node, m, 1 << m->level.level);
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

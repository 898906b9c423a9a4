/* Divide and conquer on one member's tridiagonal matrix, with the levels of merge.h from the bottom
 * up. Each level's factor is multiplied into Q at once, a slab of rows at a time, and its entries
 * are formed as they are used. So nothing square is needed beside Q. */

/* One item's rows of a column of the slab. */
struct slab_piece {
    alignas(16) scalar at[SLAB_PIECE];
};

struct slab_place {
    struct slab_piece piece;
    char gap[SLAB_GAP];
};

struct merging {
    struct view q; /* has no rows, for values alone */
    struct secular_args level;
    struct rim *deflated; /* the level's `rims` */
    struct merge_node *nodes;
    double *below;
    int32_t *places; /* where each position's column goes */
    /* These two share their room. */
    struct candidate *candidates;
    struct slab_place *slab;
    int top, pieces;
};

/* The diagonal goes in the values of level.merged. */
BODY struct merging lay_out_merging(char *scratch, struct view q)
{
    const int64_t n = q.columns, lines = scratch_lines(n);
    struct merge_entry *entries = (struct merge_entry *)scratch;
    struct rim *rims = (struct rim *)(entries + lines);
    double *below = (double *)(rims + 2 * lines);
    struct merge_node *nodes = (struct merge_node *)(below + lines);
    int32_t *places = (int32_t *)(nodes + lines);
    const struct merging m = {q,
                              {entries, nodes, rims, rims + lines, n, 0},
                              rims,
                              nodes,
                              below,
                              places,
                              (struct candidate *)(places + lines),
                              (struct slab_place *)(places + lines),
                              0,
                              0};
    return m;
}

BODY void drop_coupling(const struct merging *m, int i)
{
    const struct rim *rims = m->level.merged;
    m->below[i] =
        i + 1 < m->level.n ? coupling_between(rims[i].value, m->below[i], rims[i + 1].value) : 0;
}

BODY void tear_apart(const struct merging *m, int i)
{
    struct rim *rim = m->level.merged + i;
    rim->value -= fabs(m->below[i]) + (i > 0 ? fabs(m->below[i - 1]) : 0);
    rim->first = rim->last = 1;
    m->places[i] = i;
}

BODY struct merge_span span_around(const struct merging *m, int i)
{
    return span_of_node(m->level.n, m->level.level, node_of(m->level.n, m->level.level, i),
                        m->below);
}

BODY int place_by_value(const struct rim *rims, int begin, int end, int own)
{
    const double value = rims[own].value;
    int place = begin;
    for (int i = begin; i < end; i++)
        place += (rims[i].value < value) | ((rims[i].value == value) & (i < own));
    return place;
}

BODY void sort_candidate(const struct merging *m, int i)
{
    const struct merge_span s = span_around(m, i);
    m->candidates[place_by_value(m->level.merged, (int)s.begin, (int)s.end, i)] =
        candidate_at(s, i, m->level.merged[i]);
}

BODY void deflate_node(const struct merging *m, int node)
{
    m->nodes[node] =
        deflate(span_of_node(m->level.n, m->level.level, node, m->below), m->candidates);
}

BODY void list_candidate(const struct merging *m, int own)
{
    const struct merge_span s = span_around(m, own);
    const struct candidate *c = m->candidates + own;
    int place = (int)s.begin;
    for (int i = (int)s.begin; i < (int)s.end; i++)
        place += (int)m->candidates[i].fate < (int)c->fate + (i < own);
    m->deflated[place] = c->rim;
    m->level.entries[place] = entry_of(s, c);
}

BODY void place_value(const struct merging *m, int i)
{
    m->places[i] = place_by_value(m->level.merged, 0, (int)m->level.n, i);
}

BODY void rotate_row(const struct merging *m, int i)
{
    for (int64_t node = 0; node < (int64_t)1 << m->level.level; node++) {
        const struct merge_node counts = m->nodes[node];
        ROLLED
        for (int k = counts.kept; k < counts.kept + counts.turned; k++) {
            const struct merge_entry *e =
                m->level.entries + NODE_START(m->level.n, m->level.level, node) + k;
            const real c = (real)e->cosine, s = (real)e->sine;
            const scalar own = ENTRY_OF(m->q, i, e->source), other = ENTRY_OF(m->q, i, e->partner);
            ENTRY_OF(m->q, i, e->source) = c * own - s * other;
            ENTRY_OF(m->q, i, e->partner) = s * own + c * other;
        }
    }
}

/* One row of each of a column's pieces, so that neighbouring items read neighbouring entries. */
BODY void gather_slab_row(const struct merging *m, int item)
{
    const int position = item / SLAB_PIECE, r = item % SLAB_PIECE;
    const int source = m->level.entries[position].source;
    scalar x[MOST_PIECES];
    EVERY (piece, 0, MOST_PIECES)
        x[piece] =
            piece < m->pieces
                ? ENTRY_OF(m->q, lesser(m->top + piece * SLAB_PIECE + r, m->q.rows - 1), source)
                : from_real(0);
    EVERY (piece, 0, MOST_PIECES)
        if (piece < m->pieces)
            m->slab[piece * m->q.columns + position].piece.at[r] = x[piece];
}

BODY void multiply_piece(const struct merging *m, int item)
{
    const int piece = item / m->q.columns, top = m->top + piece * SLAB_PIECE,
              position = item - piece * m->q.columns;
    const struct node_place place = place_in_node(m->nodes, m->level.n, m->level.level, position);
    const struct slab_place *from = m->slab + (item - place.index);
    struct slab_piece sums = from[place.index].piece;
    if (place.index < place.kept) {
        EVERY (r, 0, SLAB_PIECE)
            sums.at[r] = from_real(0);
        TWICE
        for (int i = 0; i < (int)place.kept; i++) {
            const real u = (real)secular_entry(m->level.entries + place.start, i, place.index);
            const struct slab_piece rows = from[i].piece;
            EVERY (r, 0, SLAB_PIECE)
                sums.at[r] = sums.at[r] + u * rows.at[r];
        }
    }
    const int column = m->places[position];
    EVERY (r, 0, SLAB_PIECE)
        if (top + r < m->q.rows)
            ENTRY_OF(m->q, top + r, column) = sums.at[r];
}

BODY void multiply_level(struct merging *m)
{
    const int height = (int)slab_rows(m->q.columns);
    ROUND(rotate_row, m, m->q.rows);
    for (m->top = 0; m->top < m->q.rows; m->top += height) {
        m->pieces = (lesser(height, m->q.rows - m->top) + SLAB_PIECE - 1) / SLAB_PIECE;
        ROUND(gather_slab_row, m, SLAB_PIECE * m->q.columns);
        ROUND(multiply_piece, m, m->pieces * m->q.columns);
    }
}

/* Leaves the eigenvalues in level.merged, and their places in ascending order in `places`. */
BODY void divide_and_conquer(struct merging *m)
{
    const int n = m->q.columns;
    ROUND(drop_coupling, m, n);
    ROUND(tear_apart, m, n);
    while (2 << m->level.level < n)
        m->level.level++;
    for (; m->level.level >= 0; m->level.level--) {
        ROUND(sort_candidate, m, n);
        ROUND(deflate_node, m, 1 << m->level.level);
        ROUND(list_candidate, m, n);
        ROUND(secular_roots_body, &m->level, n);
        ROUND(secular_weights_body, &m->level, n);
        ROUND(secular_rims_body, &m->level, n);
        if (m->level.level == 0)
            ROUND(place_value, m, n);
        multiply_level(m);
    }
}

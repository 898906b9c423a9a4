/* What the BATCH kernels share: the loop of a thread block over its members, staging in shared
 * memory, scaling by powers of two, and trsm and trmm by column-oriented substitution.
 *
 * Code outside a phase runs on every thread of the block. It may read what a phase has written, and
 * must then call block_sync before the next phase. */

/* A warp works on a tile of this many columns at once. More would not fit its registers. */
enum { TILE_COLUMNS = sizeof(scalar) > 8 ? 2 : 4 };

struct block_shared {
    int64_t mark; /* the result of an atomic maximum; zero between uses */
};

struct thread_block {
    const struct batch_args *args;
    int64_t k; /* the member */
    struct block_shared *memory;
    char *scratch;
    bool staged;
    scalar *stage; /* the free part of shared memory, if members are staged */
};

BODY scalar plus(scalar x, scalar y)
{
    return x + y;
}

BODY int count_tiles(int columns)
{
    return (columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
}

#define SUM_PHASE(part, finish, argument, count) REDUCE_PHASE(part, plus, finish, argument, count)

BODY void clear_mark(struct block_shared *memory, int item)
{
    (void)item;
    memory->mark = 0;
}

BODY int64_t read_and_clear_mark(const struct thread_block *c)
{
    const int64_t mark = c->memory->mark;
    block_sync();
    PHASE(clear_mark, c->memory, 1);
    return mark;
}

/* Marks a row or column. The lowest one that is marked is kept. */
BODY void mark_line(const struct thread_block *c, int line)
{
    block_atomic_max(&c->memory->mark, INT64_MAX - line);
}

/* The position from 1 of the first line that was marked, or 0. */
BODY int64_t first_marked_line(const struct thread_block *c)
{
    const int64_t mark = read_and_clear_mark(c);
    return mark == 0 ? 0 : INT64_MAX - mark + 1;
}

/* The arguments of a copy, a scaling or a search of a region. */
struct move {
    struct view to, from;
    enum region region;
    int exponent;
    bool conjugate;
    int64_t *mark;
};

BODY int region_top(enum region region, int j)
{
    return region == REGION_LOWER ? j : 0;
}

BODY int region_bottom(enum region region, int rows, int j)
{
    return region == REGION_UPPER && j < rows ? j + 1 : rows;
}

/* Several loads are in flight at once, since a block may have a multiprocessor to itself. */
BODY void copy_column(const struct move *m, int j, int lane)
{
    enum { AT_ONCE = 2 * TILE_COLUMNS };
    const int bottom = region_bottom(m->region, m->to.rows, j);
    NO_UNROLL
    for (int i = region_top(m->region, j) + lane; i < bottom; i += AT_ONCE * LANES) {
        scalar x[AT_ONCE];
        UNROLLED_FOR (k, 0, AT_ONCE)
            x[k] = i + k * LANES < bottom ? ENTRY_OF(m->from, i + k * LANES, j) : from_real(0);
        UNROLLED_FOR (k, 0, AT_ONCE)
            if (i + k * LANES < bottom)
                ENTRY_OF(m->to, i + k * LANES, j) = x[k];
    }
}

/* to = from. The two may be the same. */
BODY void copy_region(struct view to, struct view from, enum region region)
{
    const struct move m = {to, from, region, 0, false, NULL};
    if (to.at != from.at)
        LANE_PHASE(copy_column, &m, to.columns);
}

BODY void scale_column(const struct move *m, int j, int lane)
{
    NO_UNROLL
    for (int i = region_top(m->region, j) + lane; i < region_bottom(m->region, m->to.rows, j);
         i += LANES)
        ENTRY_OF(m->to, i, j) =
            times_power_of_two(conjugate_if(m->conjugate, ENTRY_OF(m->to, i, j)), m->exponent);
}

/* v = 2^exponent v, or its conjugate. */
BODY void scale_entries(struct view v, enum region region, int exponent, bool conjugate)
{
    const struct move m = {v, v, region, exponent, conjugate && KERNEL_COMPLEX, NULL};
    if (m.exponent != 0 || m.conjugate)
        LANE_PHASE(scale_column, &m, v.columns);
}

/* Room in shared memory for a matrix of this shape or, unless members are staged, the matrix
 * itself. */
BODY struct view reserve_shared(struct thread_block *c, struct view v)
{
    if (!c->staged)
        return v;
    const struct view room = shared_view(c->stage, v.rows, v.columns);
    c->stage += shared_entries(v.rows, v.columns);
    return room;
}

BODY scalar larger_real(scalar x, scalar y)
{
    return real_part(x) > real_part(y) ? x : y;
}

BODY scalar largest_in_lane(const struct move *m, int j, int lane)
{
    scalar largest = from_real(0);
    for (int i = region_top(m->region, j) + lane; i < m->from.rows; i += LANES)
        largest = larger_real(largest, make_scalar(larger_part(ENTRY_OF(m->from, i, j)), 0));
    return largest;
}

BODY void record_largest(const struct move *m, int j, int lane, scalar found)
{
    const double largest = real_part(found);
    int64_t bits;
    (void)j;
    memcpy(&bits, &largest, sizeof bits);
    if (lane == 0)
        block_atomic_max(m->mark, bits);
}

/* The largest part of any entry, or infinity if one is not finite. */
BODY double largest_part(const struct thread_block *c, struct view v, enum region region)
{
    const struct move m = {v, v, region, 0, false, &c->memory->mark};
    REDUCE_PHASE(largest_in_lane, larger_real, record_largest, &m, v.columns);
    const int64_t bits = read_and_clear_mark(c);
    double largest;
    memcpy(&largest, &bits, sizeof largest);
    return largest;
}

BODY int scaling_exponent(double largest)
{
    return excess_exponent(largest > 0 ? ilogb(largest) : 0);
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

/* The first columns of a view. If it has fewer, the last one repeats. */
struct columns {
    scalar *at[WY_WIDTH];
    int64_t down;
    int rows, count;
};
#define IN_COLUMN(columns, i, k) ((columns).at[k][(i) * (columns).down])

BODY struct columns first_columns(struct view v, int most)
{
    struct columns c;
    c.down = v.down;
    c.rows = v.rows;
    c.count = min_int(most, v.columns);
    UNROLLED_FOR (k, 0, WY_WIDTH)
        c.at[k] = &ENTRY_OF(v, 0, min_int(k, c.count - 1));
    return c;
}

/* One triangle of a square, as it acts on the columns of x. */
struct triangular {
    struct view t, x;
    bool lower, conjugate, inverse;
};

BODY struct triangular transposed_triangle(struct triangular t, bool conjugate)
{
    t.t = transposed(t.t);
    t.lower = !t.lower;
    t.conjugate = t.conjugate != conjugate;
    return t;
}

/* x_j = t_jj x_j, or x_j / t_jj */
BODY void apply_diagonal(const struct triangular *t, const struct columns *x, int j, struct group g)
{
    const scalar diagonal = conjugate_if(t->conjugate, ENTRY_OF(t->t, j, j));
    NO_UNROLL
    for (int k = g.lane; k < x->count; k += g.size) {
        scalar *entry = x->at[0] + j * x->down + k * t->x.across;
        *entry = t->inverse ? quotient(*entry, diagonal) : diagonal * *entry;
    }
    group_sync(g);
}

/* x_i += t_ij x_j, or -= for the inverse, in the other rows i of the triangle. */
BODY void update_other_rows(const struct triangular *t, const struct columns *x, int j,
                            struct group g)
{
    scalar factors[TILE_COLUMNS], row[TILE_COLUMNS];
    UNROLLED_FOR (k, 0, TILE_COLUMNS)
        factors[k] = (real)(t->inverse ? -1 : 1) * IN_COLUMN(*x, j, k);
    NO_UNROLL
    for (int i = (t->lower ? j + 1 : 0) + g.lane; i < (t->lower ? t->t.rows : j); i += g.size) {
        const scalar entry = conjugate_if(t->conjugate, ENTRY_OF(t->t, i, j));
        UNROLLED_FOR (k, 0, TILE_COLUMNS)
            row[k] = IN_COLUMN(*x, i, k);
        UNROLLED_FOR (k, 0, TILE_COLUMNS)
            if (k < x->count)
                IN_COLUMN(*x, i, k) = plus_product(row[k], entry, factors[k]);
    }
    group_sync(g);
}

BODY void triangle_tile(const struct triangular *t, int tile, struct group g)
{
    const struct columns x = first_columns(trailing(t->x, 0, tile * TILE_COLUMNS), TILE_COLUMNS);
    NO_UNROLL
    for (int step = 0; step < t->t.rows; step++) {
        const int j = t->lower == t->inverse ? step : t->t.rows - 1 - step;
        if (t->inverse)
            apply_diagonal(t, &x, j, g);
        update_other_rows(t, &x, j, g);
        if (!t->inverse)
            apply_diagonal(t, &x, j, g);
    }
}

/* x = t x or t^-1 x, in its first rows. */
BODY void apply_triangle(struct triangular t)
{
    GROUP_PHASE(triangle_tile, &t, count_tiles(t.x.columns));
}

/* A routine on one member that is not bad. It returns the member's info. */
#define BATCHED_ROUTINE(name)                                                                      \
    BODY int64_t name##_routine(struct thread_block *c, const struct member *m)

BODY void write_info(const struct thread_block *c, int64_t info)
{
    if (is_first_thread())
        c->args->info[c->k] = info;
}

/* Whether this launch takes the member. If so, it lays out the block's scratch and staging area. */
BODY bool accept_member(struct thread_block *c, const struct member *m, char *shared,
                        char *workspace)
{
    const struct batch_args *a = c->args;
    const int64_t bytes =
        m->bad ? a->launch.up_to : footprint(a->routine, sizeof(scalar), m->extents);
    const bool small = !m->bad && longest_side(m->extents) <= GROUP_SIDE;
    if (small || bytes <= a->launch.above || bytes > a->launch.up_to)
        return false;
    c->scratch = workspace ? workspace : shared;
    c->stage = (scalar *)(shared + (c->staged && !m->bad
                                        ? scratch_bytes(a->routine, sizeof(scalar), m->extents[0])
                                        : 0));
    return true;
}

BODY void set_value_to_nan(const struct thread_block *c, int i)
{
    LISTED(real, c->args, c->k, i) = (real)NAN;
}

/* The body of a BATCH kernel: block number `first` loops over the members with the grid's stride. A
 * GPU compiles it for several values of `staged` and of `may_spill`, which allows scratch in the
 * workspace, since addresses that are known to be in shared memory cost much less. */
#define DEFINE_BATCHED_BODY(name)                                                                  \
    BODY void name##_body(const struct batch_args *a, int64_t first, struct block_shared *memory,  \
                          char *shared, bool staged, bool may_spill)                               \
    {                                                                                              \
        char *workspace = may_spill && a->launch.workspace_bytes                                   \
                              ? (char *)a->workspace + first * a->launch.workspace_bytes           \
                              : NULL;                                                              \
        PHASE(clear_mark, memory, 1);                                                              \
        for (int64_t k = first; k < a->count; k += a->launch.blocks) {                             \
            const struct member m = find_member(a, k);                                             \
            struct thread_block c = {a, k, memory, NULL, staged, NULL};                            \
            if (!accept_member(&c, &m, shared, workspace))                                         \
                continue;                                                                          \
            const int64_t info = m.bad ? (int64_t)HOIST_INFO_BAD_MEMBER : name##_routine(&c, &m);  \
            write_info(&c, info);                                                                  \
            if (info != 0 && a->routine == BATCH_EIGH)                                             \
                PHASE(set_value_to_nan, &c, list_length(a));                                       \
        }                                                                                          \
    }

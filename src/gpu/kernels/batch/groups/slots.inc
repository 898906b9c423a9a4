/* What the GROUPED kernels share: a warp finds its members, and copies their matrices to and from
 * its slots. */

/* One group's member. Unless the launch takes it and it is not bad, its views are empty. */
struct slot {
    const struct batch_args *args;
    struct slots plan;
    struct lanes t;
    int64_t first, k; /* the warp's first member, and this one */
    struct view own[2];
    scalar *matrices; /* of the warp's first member */
    char *scratch;
    bool taken, bad;
};

BODY struct slot find_slot(const struct batch_args *a, enum batch_routine routine, int operands,
                           struct slots plan, int64_t first, struct group g, char *shared)
{
    const int number = warp_of_thread().lane >> (bit_length(g.size) - 1);
    const int64_t k = first + number < a->count ? first + number : a->count - 1;
    const struct member m = find_operands(a, k, routine, operands);
    const int64_t side = longest_side(m.extents);
    struct slot s;
    s.args = a;
    s.plan = plan;
    s.t = lanes_of_group(g);
    s.first = first;
    s.k = k;
    s.bad = m.bad;
    s.taken = k == first + number && (m.bad || (side > a->launch.above && side <= a->launch.up_to));
    UNROLLED_FOR (operand, 0, 2)
        s.own[operand] =
            s.taken && !m.bad ? m.views[operand] : leading_part(m.views[operand], 0, 0);
    s.matrices = (scalar *)(shared + plan.matrices);
    s.scratch = shared + (ptrdiff_t)number * plan.scratch_pitch;
    return s;
}

/* Where an operand is staged, or its transpose if `turned`. */
BODY struct view staged_view(const struct slot *s, int operand, bool turned)
{
    const struct view own = turned ? transposed(s->own[operand]) : s->own[operand];
    const int number = warp_of_thread().lane >> bit_length(s->t.size - 1);
    return shared_view(s->matrices + (number * s->plan.pitch + operand * s->plan.b_offset),
                       own.rows, own.columns);
}

BODY bool is_in_region(enum region region, int i, int j)
{
    return region == REGION_ALL || (region == REGION_LOWER ? i >= j : i <= j);
}

/* Copies a strided operand for the members whose first lanes are among the `votes`. Neighbouring
 * lanes take neighbouring entries of one member, or of several if it has few. */
BODY void copy_by_warp(const struct slot *s, int operand, enum region region, bool turned,
                       uint32_t votes, bool inward)
{
    const struct batch_shape *shape = &s->args->shapes[operand];
    const int rows = (int)shape->rows, columns = (int)shape->columns, entries = rows * columns;
    const int lane = warp_of_thread().lane, at_once = max_int(WARP / entries, 1),
              number = lane / entries, rows_step = WARP % rows, columns_step = WARP / rows;
    const int down = turned ? columns | 1 : 1, across = turned ? 1 : rows | 1,
              shift = bit_length(s->t.size) - 1, members = WARP >> shift;
    int i = (lane - number * entries) % rows, j = (lane - number * entries) / rows;
    NO_UNROLL
    while (j < columns && number < min_int(at_once, members)) {
        scalar *staged = s->matrices + (operand * s->plan.b_offset + number * s->plan.pitch +
                                        i * down + j * across);
        scalar *own = (scalar *)s->args->arrays[operand].data +
                      (s->first + number) * shape->stride + i + j * shape->leading;
        const uint32_t wanted = is_in_region(region, turned ? j : i, turned ? i : j) ? votes : 0;
        UNROLL_4
        for (int member = number; member < members; member += at_once) {
            if (wanted >> (member << shift) & 1)
                copy_entry(staged, own, inward);
            staged += (ptrdiff_t)at_once * s->plan.pitch;
            own += at_once * shape->stride;
        }
        i += rows_step;
        j += columns_step + (i >= rows);
        i -= i >= rows ? rows : 0;
    }
}

/* Copies a region of the staged operand, for the members on which `wanted` holds. */
BODY void copy_operand(const struct slot *s, int operand, enum region region, bool turned,
                       bool wanted, bool inward)
{
    const struct batch_shape *shape = &s->args->shapes[operand];
    const struct view own = s->own[operand];
    const uint32_t votes = group_vote(warp_of_thread(), wanted && own.rows > 0 && own.columns > 0);
    if (votes == 0)
        return;
    /* An empty view does not say whether a least-squares matrix is wide. */
    if (shape->kind == HOIST_STRIDED && shape->rows * shape->columns > 4)
        copy_by_warp(s, operand, region,
                     s->args->routine == BATCH_LEAST_SQUARES
                         ? operand == 0 && shape->rows < shape->columns
                         : turned,
                     votes, inward);
    else if (wanted)
        copy_by_lanes(s->t, staged_view(s, operand, turned), turned ? transposed(own) : own, region,
                      inward);
}

/* Starts to stage an operand, or its transpose if `turned`. */
BODY struct view fetch_operand(const struct slot *s, int operand, enum region region, bool turned)
{
    copy_operand(s, operand, region, turned, true, true);
    return staged_view(s, operand, turned);
}

BODY void await_operands(void)
{
    await_shared_copies();
    group_sync(warp_of_thread());
}

BODY void store_operand(const struct slot *s, int operand, enum region region, bool turned,
                        bool wanted)
{
    group_sync(warp_of_thread());
    copy_operand(s, operand, region, turned, wanted, false);
}

BODY void report_member(const struct slot *s, int64_t info)
{
    if (!s->taken)
        return;
    info = s->bad ? (int64_t)HOIST_INFO_BAD_MEMBER : info;
    if (s->t.lane == 0)
        s->args->info[s->k] = info;
    NO_UNROLL
    for (int i = s->t.lane; s->args->routine == BATCH_EIGH && info != 0 && i < list_length(s->args);
         i += s->t.size)
        LISTED(real, s->args, s->k, i) = (real)NAN;
}

/* One warp's work, on the members from `first` on. */
#define DEFINE_GROUPED_BODY(name, routine, operands)                                               \
    BODY void name##_body(const struct batch_args *a, struct slots plan, int64_t first,            \
                          struct group g, char *shared)                                            \
    {                                                                                              \
        const struct slot s = find_slot(a, routine, operands, plan, first, g, shared);             \
        if (warp_any(warp_of_thread(), s.taken))                                                   \
            report_member(&s, name##_routine(&s));                                                 \
    }

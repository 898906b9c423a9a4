/* Strided views of matrices, and the views of one member's operands in any kind of batch. */

struct view {
    scalar *at;
    int64_t down, across;
    int rows, columns;
};
#define ENTRY_OF(view, i, j) ((view).at[(i) * (view).down + (j) * (view).across])

BODY struct view transposed(struct view v)
{
    const struct view transpose = {v.at, v.across, v.down, v.columns, v.rows};
    return transpose;
}

/* v(i:, j:) */
BODY struct view trailing(struct view v, int i, int j)
{
    const struct view rest = {&ENTRY_OF(v, i, j), v.down, v.across, v.rows - i, v.columns - j};
    return rest;
}

/* v(:rows, :columns) */
BODY struct view leading_part(struct view v, int rows, int columns)
{
    const struct view part = {v.at, v.down, v.across, rows, columns};
    return part;
}

/* The rows in the opposite order. */
BODY struct view upside_down(struct view v)
{
    const struct view turned = {v.rows > 0 && v.columns > 0 ? &ENTRY_OF(v, v.rows - 1, 0) : v.at,
                                -v.down, v.across, v.rows, v.columns};
    return turned;
}

/* Rows and columns in the opposite order, which turns an upper triangle into a lower one. */
BODY struct view reversed(struct view v)
{
    return upside_down(transposed(upside_down(transposed(v))));
}

/* A matrix in shared memory; see shared_entries. */
BODY struct view shared_view(scalar *at, int rows, int columns)
{
    const struct view v = {at, 1, rows | 1, rows, columns};
    return v;
}

struct member {
    struct view views[BATCH_OPERANDS];
    struct extent extents[BATCH_OPERANDS];
    bool bad;
};

/* A member is bad if a size or a pointer is invalid, or if its operands' shapes do not agree.
 * A kernel that knows the last two arguments saves much of the work. */
BODY struct member find_operands(const struct batch_args *a, int64_t k, enum batch_routine routine,
                                 int operands)
{
    struct member m = {{{NULL, 0, 0, 0, 0}}, {{0, 0, 0}}, false};
    UNROLLED_FOR (operand, 0, operands) {
        const struct batch_shape *shape = &a->shapes[operand];
        const struct extent e = m.extents[operand] = batched_extent(a, operand, k);
        const int64_t down = shape->kind == HOIST_INTERLEAVED ? shape->stride : 1;
        scalar *at = (scalar *)a->arrays[operand].data;
        if (shape->kind == HOIST_POINTERS) {
            at = (scalar *)device_address(a->arrays[operand].pointers[k]);
            m.bad |= !within_bounds(shape, e) || (e.rows > 0 && e.columns > 0 && !is_usable(at));
        } else if (e.rows > 0 && e.columns > 0) {
            at += shape->kind == HOIST_STRIDED ? k * shape->stride : k;
        }
        const struct view v = {at, down, down * e.leading, (int)e.rows, (int)e.columns};
        m.views[operand] = v;
    }
    m.bad |= !extents_agree(a, routine, m.extents);
    return m;
}

BODY struct member find_member(const struct batch_args *a, int64_t k)
{
    return find_operands(a, k, a->routine, 2);
}

/* Entry i of member k's pivots, tau or eigenvalues. */
#define LISTED(type, args, k, i)                                                                   \
    (((type *)(args)->list)[(i) * (args)->list_step + (k) * (args)->list_stride])

BODY int list_length(const struct batch_args *a)
{
    return (int)(a->shapes[0].rows < a->shapes[0].columns ? a->shapes[0].rows
                                                          : a->shapes[0].columns);
}

/* The named triangle as a lower one. For an upper one that is the conjugate of the matrix. */
BODY struct view named_triangle(const struct batch_args *a, struct view v)
{
    return a->upper ? transposed(v) : v;
}

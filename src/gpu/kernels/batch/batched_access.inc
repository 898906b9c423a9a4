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

struct member {
    struct view views[BATCH_OPERANDS];
    struct extent extents[BATCH_OPERANDS];
    bool bad;
};

/* A member is bad if a size or a pointer is invalid, or if its operands' shapes do not agree. */
BODY struct member find_member(const struct batch_args *a, int64_t k)
{
    struct member m;
    m.bad = false;
    UNROLL
    for (int operand = 0; operand < BATCH_OPERANDS; operand++) {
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
    m.bad |= !extents_agree(a, m.extents);
    return m;
}

/* Entry i of member k's pivots, tau or eigenvalues. */
#define LISTED(type, args, k, i)                                                                   \
    (((type *)(args)->list)[(i) * (args)->list_step + (k) * (args)->list_stride])

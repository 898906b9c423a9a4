/* Index arithmetic of distributed matrices, as in ScaLAPACK's indxg2p, numroc and indxl2g. */
#include "dense/layout/tiles.h"

/* The number of blocks from the source round to a process. */
static int64_t turn_of(const struct axis *axis, int process)
{
    return (process + axis->count - axis->source) % axis->count;
}

int axis_holder(const struct axis *axis, int64_t index)
{
    const int64_t at = axis->first + index;
    if (!axis->starts)
        return (int)((at / axis->block + axis->source) % axis->count);
    int low = 0, high = axis->count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (axis->starts[middle + 1] > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int64_t axis_run(const struct axis *axis, int64_t index)
{
    const int64_t at = axis->first + index;
    const int64_t run = axis->starts ? axis->starts[axis_holder(axis, index) + 1] - at
                                     : axis->block - at % axis->block;
    return smaller(run, axis->length - index);
}

int64_t axis_run_start(const struct axis *axis, int64_t index)
{
    return larger(0, index - (axis->first + index) % axis->block);
}

/* As axis_before, but counted from the start of the whole array. */
static int64_t held_below(const struct axis *axis, int process, int64_t at)
{
    if (axis->starts)
        return smaller(larger(at, axis->starts[process]), axis->starts[process + 1]) -
               axis->starts[process];
    const int64_t blocks = at / axis->block, turn = turn_of(axis, process),
                  last = blocks % axis->count;
    return (blocks / axis->count + (turn < last)) * axis->block +
           (turn == last ? at % axis->block : 0);
}

int64_t axis_before(const struct axis *axis, int process, int64_t index)
{
    return process < 0 ? 0
                       : held_below(axis, process, axis->first + index) -
                             held_below(axis, process, axis->first);
}

int64_t axis_most(const struct axis *axis, int64_t length)
{
    int64_t most = 0;
    for (int p = 0; axis->starts && p < axis->count; p++)
        most = larger(most, axis->starts[p + 1] - axis->starts[p]);
    if (!axis->starts)
        most = ceil_div(ceil_div(length, axis->block), axis->count) * axis->block;
    return smaller(most, length);
}

struct tiles tiles_part(struct tiles t, int64_t top, int64_t bottom, int64_t left, int64_t right)
{
    const int64_t begins[2] = {top, left}, ends[2] = {bottom, right};
    int64_t offset = 0;
    for (int stored = 0; stored < 2; stored++) {
        struct axis *axis = &t.axes[stored];
        const int dim = stored ^ t.transposed;
        offset += axis_before(axis, t.own[stored], begins[dim]) * (stored ? t.leading : 1);
        axis->first += begins[dim];
        axis->length = ends[dim] - begins[dim];
    }
    t.data = advance(t.data, offset * scalar_bytes(t.type));
    return t;
}

struct tiles tiles_op(struct tiles t, hoist_transpose op)
{
    t.transposed ^= op != HOIST_NO_TRANSPOSE;
    t.conjugated ^= op == HOIST_CONJUGATE_TRANSPOSE && scalar_is_complex(t.type);
    return t;
}

struct block tiles_local(const struct tiles *t)
{
    int64_t counts[2];
    for (int stored = 0; stored < 2; stored++)
        counts[stored ^ t->transposed] =
            axis_before(&t->axes[stored], t->own[stored], t->axes[stored].length);
    const hoist_transpose turned = t->conjugated ? HOIST_CONJUGATE_TRANSPOSE : HOIST_TRANSPOSE;
    return (struct block){t->data, counts[0], counts[1], t->leading,
                          t->transposed ? turned : HOIST_NO_TRANSPOSE};
}

struct index_map tiles_index_map(const struct tiles *t, int dim)
{
    const struct axis *axis = &t->axes[dim];
    if (axis->count == 1)
        return (struct index_map){0};
    return (struct index_map){axis->block, axis->block * axis->count,
                              held_below(axis, t->own[dim], axis->first),
                              turn_of(axis, t->own[dim]) * axis->block - axis->first};
}

/* Views of blocks, and the launches of the entrywise kernels. */
#include "local/block.h"

#include "gpu/kernels/dense/table.h"

struct block block_part(hoist_type type, struct block b, int64_t top, int64_t bottom, int64_t left,
                        int64_t right)
{
    const int64_t offset = b.op ? left + top * b.leading : top + left * b.leading;
    b.data = advance(b.data, offset * scalar_bytes(type));
    b.rows = bottom - top;
    b.columns = right - left;
    return b;
}

struct block block_adjoint(struct block b)
{
    return (struct block){b.data, b.columns, b.rows, b.leading,
                          b.op ? HOIST_NO_TRANSPOSE : HOIST_CONJUGATE_TRANSPOSE};
}

void block_copy(struct gpu_queue *queue, hoist_type type, struct block to, struct block from)
{
    GPU_RUN_DENSE(queue, type, copy_entries, .to = to.data, .from = from.data,
                  .n = to.rows * to.columns, .rows = to.rows, .to_strides = {1, to.leading},
                  .from_strides = {from.op ? from.leading : 1, from.op ? 1 : from.leading},
                  .conjugate = from.op == HOIST_CONJUGATE_TRANSPOSE);
}

void block_update(struct gpu_queue *queue, hoist_type type, struct block b, struct region_args args)
{
    args.a = b.data;
    args.n = b.rows * b.columns;
    args.rows = b.rows;
    args.leading = b.leading;
    const bool changes = args.factor.re != 1 || args.factor.im != 0 || args.added ||
                         args.exponent != 0 || args.constant != 0 ||
                         (args.real_diagonal && scalar_is_complex(type));
    if (changes)
        gpu_launch(queue, queue->backend->dense[type]->update_entries, &args);
}

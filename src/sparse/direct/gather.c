/* With G the identity from the owners to the first, the whole matrix is G A G^T, and a vector G
 * x. */
#include "sparse/direct/gather.h"

struct gather gather_create(const struct sparse_matrix *model, hoist_type type)
{
    struct owners *owners = model->op.range.owners;
    struct gather gather = {0};
    if (owners->alone)
        return gather;
    struct partition *first = partition_create(owners);
    for (int rank = 1; first && rank <= owners->size; rank++)
        first->starts[rank] = sparse_global_rows(model);
    if (owners_agree(owners))
        gather.in = sparse_pack(sparse_identity(owners, type, first, model->partition));
    gather.out = sparse_pack(sparse_transpose(gather.in));
    partition_release(first);
    return gather;
}

void gather_release(struct gather *gather)
{
    sparse_release(gather->in);
    sparse_release(gather->out);
    *gather = (struct gather){0};
}

struct sparse_matrix *gather_matrix(const struct gather *gather, struct sparse_matrix *matrix)
{
    if (!gather->in)
        return sparse_retain(matrix);
    struct sparse_matrix *half = sparse_multiply(matrix, gather->out, false);
    struct sparse_matrix *whole = sparse_multiply(gather->in, half, true);
    sparse_release(half);
    return whole;
}

struct sparse_matrix *gather_pattern(const struct gather *gather, struct sparse_matrix *pattern)
{
    if (!gather->in)
        return sparse_retain(pattern);
    struct vector_space entries = gather->in->op.range;
    struct sparse_matrix *ones = sparse_begin(entries.owners, entries.type, pattern->partition);
    if (!ones)
        return NULL;
    entries.n = ones->entries = pattern->entries;
    ones->parent = sparse_retain(pattern);
    ones->halo = halo_retain(pattern->halo);
    ones->csr = pattern->csr;
    sparse_reserve_entries(ones);
    vector_fill(&entries, ones->csr.values, 1, 0);
    ones = sparse_finish(ones);
    struct sparse_matrix *whole = gather_matrix(gather, ones);
    sparse_release(ones);
    return whole;
}

static void move_vectors(const struct sparse_matrix *identity, const struct vector_space *space,
                         int64_t count, const void *from, void *to)
{
    if (!identity) {
        gpu_copy(space->owners->queue, to, from, count * vector_bytes(space), GPU_WITHIN);
        return;
    }
    const struct linear_operator *op = &identity->op;
    for (int64_t j = 0; j < count; j++)
        operator_apply(op, advance_const(from, j * vector_bytes(&op->domain)),
                       advance(to, j * vector_bytes(&op->range)));
}

void gather_vectors(const struct gather *gather, const struct vector_space *space, int64_t count,
                    const void *parts, void *whole)
{
    move_vectors(gather->in, space, count, parts, whole);
}

void scatter_vectors(const struct gather *gather, const struct vector_space *space, int64_t count,
                     const void *whole, void *parts)
{
    move_vectors(gather->out, space, count, whole, parts);
}

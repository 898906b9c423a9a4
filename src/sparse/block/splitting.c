/* Splits a matrix by the labels of its rows. A scan numbers each block's rows, and one halo
 * exchange tells the neighbours. A block is then copied out in two passes over its rows, one to
 * count and one to fill, with no sparse product. */
#include "sparse/block/splitting.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"

struct splitting splitting_open(const struct sparse_matrix *matrix, const double *fields)
{
    struct splitting s = {scope_open(matrix->op.scope.gpu), matrix, .fields = fields};
    s.labels = scope_device(&s.scope, matrix->op.range.n + matrix->halo->ghosts, sizeof *s.labels);
    return s;
}

void splitting_close(struct splitting *s)
{
    for (int block = 0; block < BLOCKS; block++)
        partition_release(s->partitions[block]);
    scope_close(&s->scope);
}

void splitting_share_labels(const struct splitting *s)
{
    const struct halo *halo = s->matrix->halo;
    if (halo->owners->size == 1)
        return;
    struct scope scratch = scope_open(s->scope.gpu);
    const int64_t sent = peers_total(&halo->readers);
    double *outgoing = scope_device(&scratch, sent, sizeof *outgoing);
    GPU_RUN_COMMON(halo->owners->queue, HOIST_F64, gather, .y = outgoing, .x = s->labels,
                   .index = halo->sent_index, .n = sent);
    transfer_once(halo->owners, sizeof *outgoing, outgoing, &halo->readers,
                  ELEMENT(s->labels, halo->owned), &halo->sources);
    scope_close(&scratch);
}

static bool number_block(struct splitting *s, enum saddle_block block, int64_t *places)
{
    const struct vector_space *whole = &s->matrix->op.range;
    struct owners *owners = whole->owners;
    struct partition *partition = s->partitions[block] = partition_create(owners);
    GPU_RUN_UNTYPED(owners->queue, flag_block_rows, s->labels, places, .n = whole->n,
                    .block = block);
    const int64_t rows = gpu_scan(&owners->gpu, places, whole->n);
    s->rows[block] = scope_device(&s->scope, rows, sizeof(int32_t));
    if (!owners_agree(owners))
        return false;
    partition_gather(partition, owners, rows);
    s->orders[block] = partition->starts[owners->size];
    s->spaces[block] =
        (struct vector_space){owners, whole->type, rows, partition->starts[owners->rank]};
    GPU_RUN_UNTYPED(owners->queue, number_block_rows, s->labels, places, s->rows[block],
                    .n = whole->n, .first = s->spaces[block].first, .block = block);
    return true;
}

bool splitting_number(struct splitting *s)
{
    int64_t *places = scope_device(&s->scope, s->matrix->op.range.n + 1, sizeof *places);
    for (int block = 0; block < BLOCKS; block++)
        if (!number_block(s, (enum saddle_block)block, places))
            return false;
    scope_free(&s->scope, places);
    splitting_share_labels(s);
    return owners_agree(s->matrix->op.range.owners);
}

static struct partition *partition_of(const struct splitting *s, enum saddle_block block)
{
    return block == BLOCK_ALL ? s->matrix->partition : s->partitions[block];
}

struct sparse_matrix *splitting_extract(const struct splitting *s, struct block_request request)
{
    const struct sparse_matrix *a = s->matrix;
    const struct vector_space *whole = &a->op.range;
    struct gpu_queue *queue = whole->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[whole->type];
    struct sparse_matrix *m =
        sparse_begin(whole->owners, whole->type, partition_of(s, request.rows));
    if (!m)
        return NULL;
    struct scope scratch = scope_open(s->scope.gpu);
    struct block_entries_args args = {.from = a->csr,
                                      .to.starts = m->csr.starts,
                                      .rows =
                                          request.rows == BLOCK_ALL ? NULL : s->rows[request.rows],
                                      .labels = s->labels,
                                      .fields = s->fields,
                                      .ghost_ids = a->halo->ghost_ids,
                                      .left = request.left,
                                      .right = request.right,
                                      .n = m->op.range.n,
                                      .first = whole->first,
                                      .owned = whole->n,
                                      .factor = request.factor != 0 ? request.factor : 1,
                                      .columns = request.columns,
                                      .lanes = sparse_lanes(a, 2),
                                      .lifts = request.lifts};
    gpu_launch(queue, kernels->count_block_entries, &args);
    sparse_reserve(m);
    args.to.columns = scope_device(&scratch, m->entries, sizeof *args.to.columns);
    args.to.values = m->csr.values;
    gpu_launch(queue, kernels->copy_block_entries, &args);
    m = sparse_localize(m, partition_of(s, request.columns), args.to.columns);
    scope_close(&scratch);
    return m;
}

void splitting_restrict(const struct splitting *s, enum saddle_block block, hoist_type type,
                        void *part, const void *x)
{
    GPU_RUN_COMMON(s->spaces[block].owners->queue, type, gather, .y = part, .x = x,
                   .index = s->rows[block], .n = s->spaces[block].n);
}

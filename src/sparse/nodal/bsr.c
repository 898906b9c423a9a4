/* Creation of block sparse matrices, and their conversion from and to CSR. Only making a halo
 * communicates. */
#include "sparse/nodal/bsr.h"

#include "gpu/kernels/nodal/table.h"

struct bsr_matrix *bsr_create(struct sparse_matrix *graph, hoist_type type, int height, int width)
{
    if (!graph)
        return NULL;
    struct owners *owners = graph->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct bsr_matrix *m = scope_host(&scope, 1, sizeof *m);
    void *values = scope_device(&scope, graph->entries * height * width, scalar_bytes(type));
    int32_t *rows = scope_device(&scope, graph->entries, sizeof *rows);
    GPU_RUN_NODAL(owners->queue, type, index_entries, .graph = graph->csr, .rows = rows,
                  .n = graph->op.range.n, .lanes = sparse_lanes(graph, 2));
    if (!owners_agree(owners)) {
        scope_close(&scope);
        sparse_release(graph);
        return NULL;
    }
    *m = (struct bsr_matrix){.scope = scope,
                             .owners = owners,
                             .graph = graph,
                             .type = type,
                             .height = height,
                             .width = width,
                             .nodes = graph->op.range.n,
                             .csr = {graph->csr.starts, graph->csr.columns, values},
                             .entry_rows = rows};
    return m;
}

void bsr_destroy(struct bsr_matrix *m)
{
    if (!m)
        return;
    sparse_release(m->graph);
    scope_close(&m->scope);
}

struct partition *partition_scaled(struct owners *owners, const struct partition *partition,
                                   int rows, int per)
{
    struct partition *scaled = partition_create(owners);
    if (!owners_agree(owners)) {
        partition_release(scaled);
        return NULL;
    }
    for (int rank = 0; rank <= owners->size; rank++)
        scaled->starts[rank] = partition->starts[rank] / per * rows;
    return scaled;
}

/* A square matrix to be filled in, whose partition is a multiple of another's. */
static struct sparse_matrix *begin_scaled(const struct sparse_matrix *model, hoist_type type,
                                          int rows, int per)
{
    struct owners *owners = model->op.range.owners;
    struct partition *partition = partition_scaled(owners, model->partition, rows, per);
    struct sparse_matrix *m = partition ? sparse_begin(owners, type, partition) : NULL;
    partition_release(partition);
    return m;
}

struct sparse_matrix *bsr_graph_of(const struct sparse_matrix *a, int block)
{
    struct sparse_matrix *graph = begin_scaled(a, HOIST_F32, 1, block);
    if (!graph)
        return NULL;
    struct gpu_queue *queue = a->op.range.owners->queue;
    gpu_launcher *node_graph = queue->backend->nodal[a->op.range.type]->node_graph;
    struct scope scratch = scope_open(a->op.scope.gpu);
    struct node_graph_args args = {.m = a->csr,
                                   .to.starts = graph->csr.starts,
                                   .ghost_ids = a->halo->ghost_ids,
                                   .n = graph->op.range.n,
                                   .columns = numbering_of(a->halo),
                                   .block = block,
                                   .lanes = SLICE};
    gpu_launch(queue, node_graph, &args);
    sparse_reserve(graph);
    args.to.columns = scope_device(&scratch, graph->entries, sizeof *args.to.columns);
    if (graph->entries > 0)
        gpu_launch(queue, node_graph, &args);
    gpu_fill(queue, graph->csr.values, 0, graph->entries * (int64_t)sizeof(float));
    graph = sparse_localize(graph, graph->partition, args.to.columns);
    scope_close(&scratch);
    return graph;
}

struct bsr_matrix *bsr_from_sparse(const struct sparse_matrix *a, struct sparse_matrix *graph,
                                   int block)
{
    struct bsr_matrix *m = bsr_create(graph, a->op.range.type, block, block);
    if (!m)
        return NULL;
    gpu_fill(m->owners->queue, m->csr.values, 0,
             graph->entries * block * block * scalar_bytes(m->type));
    GPU_RUN_NODAL(m->owners->queue, m->type, fill_blocks, .m = a->csr, .to = m->csr,
                  .ghost_ids = a->halo->ghost_ids, .ghost_nodes = graph->halo->ghost_ids,
                  .n = a->op.range.n, .columns = numbering_of(a->halo),
                  .nodes = numbering_of(graph->halo), .block = block, .lanes = sparse_lanes(a, 4));
    return m;
}

struct sparse_matrix *bsr_to_sparse(const struct bsr_matrix *m)
{
    struct sparse_matrix *a = m ? begin_scaled(m->graph, m->type, m->height, 1) : NULL;
    if (!a)
        return NULL;
    struct gpu_queue *queue = m->owners->queue;
    const struct gpu_nodal_kernels *kernels = queue->backend->nodal[m->type];
    struct scope scratch = scope_open(&m->owners->gpu);
    struct expand_args args = {.m = m->csr,
                               .to.starts = a->csr.starts,
                               .ghost_nodes = m->graph->halo->ghost_ids,
                               .n = a->op.range.n,
                               .nodes = numbering_of(m->graph->halo),
                               .block = m->height,
                               .lanes = SLICE};
    gpu_launch(queue, kernels->expanded_lengths, &args);
    sparse_reserve(a);
    args.to.columns = scope_device(&scratch, a->entries, sizeof *args.to.columns);
    args.to.values = a->csr.values;
    gpu_launch(queue, kernels->expand_blocks, &args);
    a = sparse_localize(a, a->partition, args.to.columns);
    scope_close(&scratch);
    return a;
}

const void *bsr_extend(const struct halo *halo, hoist_type type, const void *own, int64_t size,
                       struct scope *scope)
{
    struct owners *owners = halo->owners;
    if (owners->size == 1)
        return own;
    const int64_t bytes = size * scalar_bytes(type), sent = peers_total(&halo->readers);
    void *all = scope_device(scope, halo->owned + halo->ghosts, bytes);
    void *outgoing = scope_device(scope, sent, bytes);
    gpu_copy(owners->queue, all, own, halo->owned * bytes, GPU_WITHIN);
    GPU_RUN_NODAL(owners->queue, type, gather_blocks, .to = outgoing, .from = own,
                  .index = halo->sent_index, .n = sent * size, .size = size);
    transfer_once(owners, bytes, outgoing, &halo->readers, advance(all, halo->owned * bytes),
                  &halo->sources);
    scope_free(scope, outgoing);
    return all;
}

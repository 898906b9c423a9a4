/* Products with a block sparse matrix in chunks, which gpu/kernels/nodal/bsr_spmv.h describes.
 *
 * A product reads each block once, with one index: 40 bytes for nine rounded values, against 108 in
 * CSR. Nodes without ghost columns overlap the one halo exchange, and the others follow it. */
#include "sparse/nodal/bsr_spmv.h"

#include "gpu/kernels/nodal/table.h"

struct packed_bsr {
    struct linear_operator op;
    struct halo *halo; /* of whole nodes' columns */
    struct chunks chunks;
    int64_t nodes, boundary_count;
    int height, width, lane_bits;
    struct bsr_packing packing;
};

static struct bsr_spmv_args arguments_of(const struct packed_bsr *m, const struct spmm_terms *terms)
{
    struct bsr_spmv_args args = {.weights = terms->weights,
                                 .nodes = m->nodes,
                                 .of_product = terms->of_product,
                                 .of_x = terms->of_x,
                                 .of_other = terms->of_other,
                                 .count = terms->y->count,
                                 .height = m->height,
                                 .width = m->width,
                                 .transposes_weights = m->packing.transposed};
    for (int j = 0; j < args.count; j++) {
        args.y[j] = terms->y->column[j];
        args.x[j] = terms->x ? terms->x->column[j] : NULL;
        args.b[j] = terms->b ? terms->b->column[j] : NULL;
        args.other[j] = terms->other ? terms->other->column[j] : NULL;
    }
    return args;
}

void bsr_weigh(const struct linear_operator *packed, const struct spmm_terms *terms)
{
    struct gpu_queue *queue = packed->range.owners->queue;
    struct bsr_spmv_args args = arguments_of((const struct packed_bsr *)packed, terms);
    args.n = packed->range.n;
    gpu_launch(queue, queue->backend->nodal[packed->range.type]->weigh_nodes, &args);
}

static void multiply_fused(const struct packed_bsr *m, const struct spmm_terms *terms)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    gpu_launcher *bsr_spmv = queue->backend->nodal[m->op.range.type]->bsr_spmv;
    struct bsr_spmv_args args = arguments_of(m, terms);
    const bool many = args.count > 1;
    if (many)
        halo_begin_many(m->halo, terms->x->column, args.count);
    else
        halo_begin(m->halo, args.x[0]);
    args.m = m->chunks;
    args.ghosts = many ? m->halo->wide.ghost_values : m->halo->ghost_values;
    args.n = m->nodes;
    args.owned = m->halo->owned;
    args.lane_bits = m->lane_bits;
    args.single = m->packing.single;
    gpu_launch(queue, bsr_spmv, &args);
    if (many)
        halo_end_many(m->halo);
    else
        halo_end(m->halo);
    args.n = m->boundary_count;
    args.on_boundary = true;
    if (args.n > 0)
        gpu_launch(queue, bsr_spmv, &args);
}

static void multiply(const struct linear_operator *self, const struct spmm_terms *terms)
{
    const struct packed_bsr *m = (const struct packed_bsr *)self;
    if (terms->x->count == 0)
        return;
    if (!terms->weights || m->height <= TALLEST_BLOCK) {
        multiply_fused(m, terms);
        return;
    }
    /* r = b - A x, and then the weights in a pass of their own */
    struct scope scope = scope_open(self->scope.gpu);
    const struct multivector r = multivector_new(&self->range, terms->x->count, &scope);
    struct spmm_terms rest = *terms;
    rest.b = &r;
    multiply_fused(m,
                   &(struct spmm_terms){.y = &r, .x = terms->x, .b = terms->b, .of_product = -1});
    bsr_weigh(self, &rest);
    scope_close(&scope);
}

static void apply_many(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y)
{
    multiply(self, &(struct spmm_terms){.y = y, .x = x, .of_product = 1});
}

static void release(struct linear_operator *self)
{
    halo_release(((struct packed_bsr *)self)->halo);
}

/* Eight lanes read whole sectors of floats. Short rows get fewer, which saves padding, and long
 * ones more if they are too few to fill a card. */
static int choose_lane_bits(const struct bsr_matrix *m)
{
    const int64_t length = m->graph->entries / larger(m->nodes, 1);
    const int64_t resident = m->owners->gpu.tuning.sparse.resident_threads;
    int bits = length < 2 ? 1 : (length < 6 ? 2 : 3);
    while (1 << bits < SLICE && length >> bits > (m->nodes << bits < resident ? 1 : 8))
        bits++;
    return bits;
}

/* The halo of a vector, with all the rows of the graph's ghost nodes. */
static struct halo *create_vector_halo(const struct bsr_matrix *m)
{
    const struct halo *nodes = m->graph->halo;
    struct partition *partition = partition_scaled(m->owners, nodes->partition, m->width, 1);
    if (!partition)
        return NULL;
    struct scope scratch = scope_open(&m->owners->gpu);
    const int64_t count = nodes->ghosts * m->width;
    int64_t *ids = scope_device(&scratch, count, sizeof *ids);
    GPU_RUN_NODAL(m->owners->queue, m->type, expand_ids, .nodes = nodes->ghost_ids, .to = ids,
                  .n = count, .block = m->width);
    struct halo *halo = halo_create(m->owners, m->type, partition, ids, count,
                                    scope_device(&scratch, count, sizeof(int32_t)));
    scope_close(&scratch);
    partition_release(partition);
    return halo;
}

static void fill_chunks(struct packed_bsr *packed, const struct bsr_matrix *m)
{
    struct gpu *gpu = &m->owners->gpu;
    const struct gpu_nodal_kernels *kernels = gpu->queue.backend->nodal[m->type];
    struct scope *scope = &packed->op.scope;
    struct chunks *chunks = &packed->chunks;
    chunks->starts = scope_device(scope, m->nodes + 1, sizeof(int64_t));
    if (m->graph->halo->ghosts > 0)
        chunks->boundary_before = scope_device(scope, m->nodes + 1, sizeof(int64_t));
    struct chunk_args args = {.from = m->csr,
                              .to = *chunks,
                              .n = m->nodes,
                              .owned = m->graph->halo->owned,
                              .size = m->height * m->width,
                              .lane_bits = packed->lane_bits,
                              .lanes = SLICE,
                              .single = packed->packing.single};
    gpu_launch(&gpu->queue, kernels->measure_chunks, &args);
    const int64_t blocks = gpu_scan(gpu, chunks->starts, m->nodes);
    chunks->columns = scope_device(scope, blocks, sizeof *chunks->columns);
    chunks->values =
        scope_device(scope, blocks * args.size, scalar_bytes(args.single ? HOIST_F32 : m->type));
    if (chunks->boundary_before) {
        packed->boundary_count = gpu_scan(gpu, chunks->boundary_before, m->nodes);
        chunks->boundary = scope_device(scope, packed->boundary_count, sizeof *chunks->boundary);
    }
    args.to = *chunks;
    gpu_launch(&gpu->queue, kernels->fill_chunks, &args);
}

static struct linear_operator *pack(const struct bsr_matrix *m, struct bsr_packing packing)
{
    struct halo *halo = m ? create_vector_halo(m) : NULL;
    if (!halo)
        return NULL;
    struct packed_bsr *packed = operator_begin(
        sizeof *packed,
        (struct linear_operator){.range = {m->owners, m->type, m->nodes * m->height,
                                           m->graph->op.range.first * m->height},
                                 .domain = {m->owners, m->type, halo->owned, halo->first},
                                 .apply = operator_apply_as_many,
                                 .release = release,
                                 .apply_many = apply_many,
                                 .multiply = multiply});
    if (!packed) {
        halo_release(halo);
        return NULL;
    }
    *packed = (struct packed_bsr){.op = packed->op,
                                  .halo = halo,
                                  .nodes = m->nodes,
                                  .height = m->height,
                                  .width = m->width,
                                  .lane_bits = choose_lane_bits(m),
                                  .packing = packing};
    fill_chunks(packed, m);
    return operator_finish(&packed->op);
}

struct linear_operator *bsr_pack(const struct bsr_matrix *m, struct bsr_packing packing)
{
    if (!packing.transposed)
        return pack(m, packing);
    struct bsr_matrix *transpose = bsr_transpose(m, false);
    struct linear_operator *packed = pack(transpose, packing);
    bsr_destroy(transpose);
    return packed;
}

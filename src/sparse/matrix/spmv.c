/* Sparse matrix-vector products in sliced ELL form, which gpu/kernels/sparse/spmv.h describes.
 *
 * A product reads each stored entry once. Slices without ghost columns overlap the one halo
 * exchange, and the others follow it. */
#include "sparse/matrix/matrix.h"

#include "gpu/kernels/sparse/table.h"

/* One lane per row streams best. Rows get more when they are long, or too few to fill a card. */
static int choose_lane_bits(const struct sparse_matrix *m)
{
    enum { LONG_LANE = 16 };
    const int64_t length = m->entries / larger(m->op.range.n, 1);
    const int64_t resident = m->op.scope.gpu->tuning.sparse.resident_threads;
    int bits = 0;
    while (1 << bits < SLICE && length >> bits > (m->op.range.n << bits < resident ? 4 : LONG_LANE))
        bits++;
    return bits;
}

static struct pack_args packing_of(const struct sparse_matrix *m)
{
    return (struct pack_args){.from = m->csr,
                              .to = m->slices,
                              .n = m->slice_count,
                              .rows = m->op.range.n,
                              .owned = m->halo->owned,
                              .lanes = SLICE,
                              .lane_bits = m->lane_bits,
                              .seeks_diagonals = m->halo->owned == m->op.range.n &&
                                                 m->lane_bits <= MOST_DIAGONAL_LANE_BITS &&
                                                 !m->slices.order,
                              .single = m->single};
}

/* Finds where each slice starts, and returns the words of their columns. */
static int64_t measure_slices(struct sparse_matrix *m)
{
    struct gpu *gpu = m->op.scope.gpu;
    const struct pack_args args = packing_of(m);
    gpu_launch(&gpu->queue, gpu->queue.backend->sparse[m->op.range.type]->measure_slices, &args);
    m->packed_entries = gpu_scan(gpu, m->slices.starts, m->slice_count);
    return gpu_scan(gpu, m->slices.column_starts, m->slice_count);
}

/* Sorted rows scatter the accesses to vectors, which the padding must outweigh. */
static bool pays_to_sort(const struct sparse_matrix *m, int64_t words)
{
    const int64_t padding = words - m->entries;
    return 1 << m->lane_bits < SLICE && 4 * padding > m->entries && padding > 4 * m->op.range.n &&
           padding > 2 * m->op.scope.gpu->tuning.sparse.resident_threads;
}

/* Makes room for all but the values. */
static void reserve_layout(struct sparse_matrix *m)
{
    struct gpu *gpu = m->op.scope.gpu;
    struct slices *slices = &m->slices;
    m->lane_bits = choose_lane_bits(m);
    m->slice_count = ceil_div(m->op.range.n << m->lane_bits, SLICE);
    slices->starts = scope_device(&m->op.scope, m->slice_count + 1, sizeof(int64_t));
    slices->column_starts = scope_device(&m->op.scope, m->slice_count + 1, sizeof(int64_t));
    if (m->halo->ghosts > 0)
        slices->boundary_before = scope_device(&m->op.scope, m->slice_count + 1, sizeof(int64_t));
    int64_t words = measure_slices(m);
    if (pays_to_sort(m, words)) {
        slices->order = scope_device(&m->op.scope, m->op.range.n, sizeof *slices->order);
        GPU_RUN_UNTYPED(&gpu->queue, order_rows, .from = m->csr, .to = *slices, .n = m->op.range.n,
                        .rows = m->op.range.n, .lane_bits = m->lane_bits);
        words = measure_slices(m);
    }
    slices->columns = scope_device(&m->op.scope, words, sizeof *slices->columns);
    if (slices->boundary_before) {
        m->boundary_count = gpu_scan(gpu, slices->boundary_before, m->slice_count);
        slices->boundary = scope_device(&m->op.scope, m->boundary_count, sizeof *slices->boundary);
    }
}

static void fill_slices(struct sparse_matrix *m, bool lays_out)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    struct pack_args args = packing_of(m);
    args.lays_out = lays_out;
    gpu_launch(queue, queue->backend->sparse[m->op.range.type]->fill_slices, &args);
}

void sparse_lay_out(struct sparse_matrix *model)
{
    reserve_layout(model);
    fill_slices(model, true);
}

static struct sparse_matrix *pack(struct sparse_matrix *m, bool single)
{
    if (!m || m->slices.starts)
        return m;
    const struct sparse_matrix *model = m->parent;
    const bool borrows = model && model->slices.starts;
    if (borrows) {
        m->slices = model->slices;
        m->slice_count = model->slice_count;
        m->boundary_count = model->boundary_count;
        m->packed_entries = model->packed_entries;
        m->lane_bits = model->lane_bits;
    } else {
        reserve_layout(m);
    }
    m->single = single;
    m->slices.values = scope_device(&m->op.scope, m->packed_entries,
                                    scalar_bytes(single ? HOIST_F32 : m->op.range.type));
    fill_slices(m, !borrows);
    return sparse_finish(m);
}

struct sparse_matrix *sparse_pack(struct sparse_matrix *m)
{
    return pack(m, false);
}

struct sparse_matrix *sparse_pack_single(struct sparse_matrix *m)
{
    return pack(m, true);
}

struct sparse_matrix *sparse_single_copy(struct sparse_matrix *m)
{
    if (m->single)
        return sparse_retain(m);
    struct owners *owners = m->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct sparse_matrix *copy = scope_host(&scope, 1, sizeof *copy);
    float *values = scope_device(&scope, m->packed_entries, sizeof *values);
    GPU_RUN_SPARSE(owners->queue, m->op.range.type, round_values, .from = m->slices.values,
                   .to = values, .n = m->packed_entries);
    if (!owners_agree(owners)) {
        scope_close(&scope);
        return NULL;
    }
    *copy = *m;
    copy->op.scope = scope;
    copy->csr_scope = scope_open(&owners->gpu);
    copy->op.references = 1;
    copy->partition = partition_retain(m->partition);
    copy->halo = halo_retain(m->halo);
    copy->parent = sparse_retain(m);
    copy->slices.values = values;
    copy->single = true;
    return copy;
}

void sparse_drop_csr(struct sparse_matrix *m)
{
    if (!m || m->op.references > 1)
        return;
    scope_close(&m->csr_scope);
    m->csr = (struct csr){0};
}

void sparse_spmv(const struct sparse_matrix *m, struct spmv_args args)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    gpu_launcher *spmv = queue->backend->sparse[m->op.range.type]->spmv;
    args.m = m->slices;
    args.ghosts = m->halo->ghost_values;
    args.n = m->slice_count;
    args.rows = m->op.range.n;
    args.owned = m->halo->owned;
    args.lane_bits = m->lane_bits;
    args.single = m->single;
    halo_begin(m->halo, args.x);
    gpu_launch(queue, spmv, &args);
    halo_end(m->halo);
    args.n = m->boundary_count;
    args.on_boundary = true;
    if (args.n > 0)
        gpu_launch(queue, spmv, &args);
}

static struct spmv_args column_of(struct spmm_terms terms, int j)
{
    return (struct spmv_args){.y = terms.y->column[j],
                              .x = terms.x->column[j],
                              .b = terms.b ? terms.b->column[j] : NULL,
                              .weights = terms.weights,
                              .other = terms.other ? terms.other->column[j] : NULL,
                              .of_product = terms.of_product,
                              .of_x = terms.of_x,
                              .of_other = terms.of_other};
}

void sparse_spmm(const struct sparse_matrix *m, struct spmm_terms terms)
{
    const int count = terms.x->count;
    if (count == 1)
        sparse_spmv(m, column_of(terms, 0));
    if (count <= 1)
        return;
    struct gpu_queue *queue = m->op.range.owners->queue;
    gpu_launcher *spmm = queue->backend->sparse[m->op.range.type]->spmm;
    halo_begin_many(m->halo, terms.x->column, count);
    struct spmm_args args = {.m = m->slices,
                             .ghosts = m->halo->wide.ghost_values,
                             .weights = terms.weights,
                             .n = m->slice_count,
                             .rows = m->op.range.n,
                             .owned = m->halo->owned,
                             .of_product = terms.of_product,
                             .of_x = terms.of_x,
                             .of_other = terms.of_other,
                             .count = count,
                             .lane_bits = m->lane_bits,
                             .single = m->single};
    for (int j = 0; j < count; j++) {
        const struct spmv_args column = column_of(terms, j);
        args.y[j] = column.y;
        args.x[j] = column.x;
        args.b[j] = column.b;
        args.other[j] = column.other;
    }
    gpu_launch(queue, spmm, &args);
    halo_end_many(m->halo);
    args.n = m->boundary_count;
    args.on_boundary = true;
    if (args.n > 0)
        gpu_launch(queue, spmm, &args);
}

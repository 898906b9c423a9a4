#include "sparse/matrix/matrix.h"

#include "gpu/kernels/sparse/table.h"

struct sparse_matrix *sparse_begin(struct owners *owners, hoist_type type,
                                   struct partition *partition)
{
    struct scope scope = scope_open(&owners->gpu), csr_scope = scope;
    const int64_t first = partition->starts[owners->rank],
                  rows = partition->starts[owners->rank + 1] - first;
    struct sparse_matrix *m = scope_host(&scope, 1, sizeof *m);
    int64_t *starts = scope_device(&csr_scope, rows + 1, sizeof *starts);
    if (!owners_agree(owners)) {
        scope_close(&csr_scope);
        scope_close(&scope);
        return NULL;
    }
    *m = (struct sparse_matrix){.scope = scope,
                                .csr_scope = csr_scope,
                                .references = 1,
                                .range = {owners, type, rows, first},
                                .partition = partition_retain(partition),
                                .csr.starts = starts};
    return m;
}

void sparse_count_entries(struct sparse_matrix *m)
{
    m->entries = gpu_scan(m->scope.gpu, m->csr.starts, m->range.n);
}

void sparse_reserve_entries(struct sparse_matrix *m)
{
    if (!m->lender)
        m->csr.columns = scope_device(&m->csr_scope, m->entries, sizeof *m->csr.columns);
    m->csr.values = scope_device(&m->csr_scope, m->entries, scalar_bytes(m->range.type));
}

void sparse_reserve(struct sparse_matrix *m)
{
    sparse_count_entries(m);
    sparse_reserve_entries(m);
}

void sparse_reserve_within(struct sparse_matrix *m, struct sparse_matrix *pattern)
{
    sparse_count_entries(m);
    if (m->entries == pattern->entries) {
        scope_free(&m->csr_scope, m->csr.starts);
        m->lender = sparse_retain(pattern);
        m->csr = pattern->csr;
    }
    sparse_reserve_entries(m);
}

struct sparse_matrix *sparse_finish(struct sparse_matrix *m)
{
    if (!m || owners_agree(m->range.owners))
        return m;
    sparse_release(m);
    return NULL;
}

struct sparse_matrix *sparse_localize(struct sparse_matrix *m, struct partition *column_partition,
                                      const int64_t *global_columns)
{
    struct owners *owners = m->range.owners;
    m->halo = halo_create(owners, m->range.type, column_partition, global_columns, m->entries,
                          m->csr.columns);
    GPU_RUN_SPARSE(owners->queue, m->range.type, sort_rows, .m = m->csr, .n = m->range.n);
    return sparse_finish(m);
}

struct sparse_matrix *sparse_identity(struct owners *owners, hoist_type type,
                                      struct partition *row_partition,
                                      struct partition *column_partition)
{
    struct sparse_matrix *m = sparse_begin(owners, type, row_partition);
    if (!m)
        return NULL;
    struct scope scratch = scope_open(&owners->gpu);
    int64_t *columns = scope_device(&scratch, m->range.n, sizeof *columns);
    GPU_RUN_UNTYPED(owners->queue, sequence, .to = m->csr.starts, .n = m->range.n, .first = 1);
    sparse_reserve(m);
    GPU_RUN_UNTYPED(owners->queue, sequence, .to = columns, .n = m->range.n,
                    .first = m->range.first, .step = 1);
    vector_fill(&m->range, m->csr.values, 1, 0);
    m = sparse_localize(m, column_partition, columns);
    scope_close(&scratch);
    return m;
}

struct sparse_matrix *sparse_diagonal(const struct sparse_matrix *model, const void *values)
{
    struct sparse_matrix *m =
        sparse_identity(model->range.owners, model->range.type, model->partition, model->partition);
    if (m)
        vector_copy(&m->range, m->csr.values, values);
    return m;
}

struct sparse_matrix *sparse_retain(struct sparse_matrix *m)
{
    if (m)
        m->references++;
    return m;
}

void sparse_release(struct sparse_matrix *m)
{
    if (!m || --m->references > 0)
        return;
    sparse_release(m->lender);
    halo_release(m->halo);
    partition_release(m->partition);
    scope_close(&m->csr_scope);
    scope_close(&m->scope);
}

enum { FULL_CARD = 1 << 19 }; /* threads */

int lanes_for_rows(int64_t rows, int64_t entries, int share)
{
    int lanes = 1;
    while (lanes < SLICE && entries > rows * lanes * (rows * lanes < FULL_CARD ? 1 : share))
        lanes *= 2;
    return lanes;
}

/* One lane per row streams best. Rows get more when they are long, or too few to fill a card. */
static int choose_lane_bits(const struct sparse_matrix *m)
{
    enum { LONG_LANE = 16 };
    const int64_t length = m->entries / larger(m->range.n, 1);
    int bits = 0;
    while (1 << bits < SLICE && length >> bits > (m->range.n << bits < FULL_CARD ? 4 : LONG_LANE))
        bits++;
    return bits;
}

static struct sparse_matrix *pack(struct sparse_matrix *m, bool narrow)
{
    if (!m || m->slices.starts)
        return m;
    struct gpu *gpu = m->scope.gpu;
    struct slices *slices = &m->slices;
    m->narrow = narrow;
    m->lane_bits = choose_lane_bits(m);
    m->slice_count = ceil_div(m->range.n << m->lane_bits, SLICE);
    slices->starts = scope_device(&m->scope, m->slice_count + 1, sizeof(int64_t));
    slices->column_starts = scope_device(&m->scope, m->slice_count + 1, sizeof(int64_t));
    if (m->halo->ghosts > 0)
        slices->boundary_before = scope_device(&m->scope, m->slice_count + 1, sizeof(int64_t));
    struct pack_args args = {.from = m->csr,
                             .to = *slices,
                             .n = m->slice_count,
                             .rows = m->range.n,
                             .owned = m->halo->owned,
                             .lanes = SLICE,
                             .lane_bits = m->lane_bits,
                             .seeks_diagonals = m->halo->owned == m->range.n &&
                                                m->lane_bits <= MOST_DIAGONAL_LANE_BITS,
                             .narrow = narrow};
    const struct gpu_sparse_kernels *kernels = gpu->queue.backend->sparse[m->range.type];
    gpu_launch(&gpu->queue, kernels->measure_slices, &args);
    m->packed_entries = gpu_scan(gpu, slices->starts, m->slice_count);
    const int64_t words = gpu_scan(gpu, slices->column_starts, m->slice_count);
    slices->columns = scope_device(&m->scope, words, sizeof *slices->columns);
    slices->values = scope_device(&m->scope, m->packed_entries,
                                  scalar_bytes(narrow ? HOIST_F32 : m->range.type));
    if (slices->boundary_before) {
        m->boundary_count = gpu_scan(gpu, slices->boundary_before, m->slice_count);
        slices->boundary = scope_device(&m->scope, m->boundary_count, sizeof *slices->boundary);
    }
    args.to = *slices;
    gpu_launch(&gpu->queue, kernels->fill_slices, &args);
    return sparse_finish(m);
}

struct sparse_matrix *sparse_pack(struct sparse_matrix *m)
{
    return pack(m, false);
}

struct sparse_matrix *sparse_pack_narrow(struct sparse_matrix *m)
{
    return pack(m, true);
}

struct sparse_matrix *sparse_narrow_twin(struct sparse_matrix *m)
{
    struct owners *owners = m->range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct sparse_matrix *twin = scope_host(&scope, 1, sizeof *twin);
    float *values = scope_device(&scope, m->packed_entries, sizeof *values);
    GPU_RUN_SPARSE(owners->queue, m->range.type, narrow_values, .from = m->slices.values,
                   .to = values, .n = m->packed_entries);
    if (!owners_agree(owners)) {
        scope_close(&scope);
        return NULL;
    }
    *twin = *m;
    twin->scope = scope;
    twin->csr_scope = scope_open(&owners->gpu);
    twin->references = 1;
    twin->partition = partition_retain(m->partition);
    twin->halo = halo_retain(m->halo);
    twin->lender = sparse_retain(m);
    twin->slices.values = values;
    twin->narrow = true;
    return twin;
}

void sparse_drop_csr(struct sparse_matrix *m)
{
    if (!m || m->references > 1)
        return;
    scope_close(&m->csr_scope);
    m->csr = (struct csr){0};
}

void sparse_spmv(const struct sparse_matrix *m, struct spmv_args args)
{
    struct gpu_queue *queue = m->range.owners->queue;
    gpu_launcher *product = queue->backend->sparse[m->range.type]->spmv;
    args.m = m->slices;
    args.ghosts = m->halo->ghost_values;
    args.n = m->slice_count;
    args.rows = m->range.n;
    args.owned = m->halo->owned;
    args.lane_bits = m->lane_bits;
    args.narrow = m->narrow;
    halo_begin(m->halo, args.x);
    gpu_launch(queue, product, &args);
    halo_end(m->halo);
    args.n = m->boundary_count;
    args.on_boundary = true;
    if (args.n > 0)
        gpu_launch(queue, product, &args);
}

void sparse_apply(const struct sparse_matrix *m, const void *x, void *y)
{
    sparse_spmv(m, (struct spmv_args){.y = y, .x = x, .of_product = 1});
}

void sparse_residual(const struct sparse_matrix *m, const void *b, const void *x, void *r)
{
    sparse_spmv(m, (struct spmv_args){.y = r, .x = x, .b = b, .of_product = -1});
}

/* Creation and release of sparse matrices, and injection and diagonal matrices. */
#include "sparse/matrix/matrix.h"

#include "gpu/kernels/sparse/table.h"

static void apply(const struct linear_operator *self, const void *x, void *y)
{
    sparse_spmv((const struct sparse_matrix *)self,
                (struct spmv_args){.y = y, .x = x, .of_product = 1});
}

static void apply_many(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y)
{
    sparse_spmm((const struct sparse_matrix *)self,
                (struct spmm_terms){.y = y, .x = x, .of_product = 1});
}

static void multiply(const struct linear_operator *self, const struct spmm_terms *terms)
{
    sparse_spmm((const struct sparse_matrix *)self, *terms);
}

static void release(struct linear_operator *self)
{
    struct sparse_matrix *m = (struct sparse_matrix *)self;
    sparse_release(m->parent);
    halo_release(m->halo);
    partition_release(m->partition);
    scope_close(&m->csr_scope);
}

const struct sparse_matrix *operator_as_sparse(const struct linear_operator *op)
{
    return op->apply == apply ? (const struct sparse_matrix *)op : NULL;
}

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
    *m = (struct sparse_matrix){.op = {.range = {owners, type, rows, first},
                                       .apply = apply,
                                       .apply_many = apply_many,
                                       .release = release,
                                       .multiply = multiply,
                                       .references = 1,
                                       .scope = scope},
                                .csr_scope = csr_scope,
                                .partition = partition_retain(partition),
                                .csr.starts = starts};
    return m;
}

void sparse_count_entries(struct sparse_matrix *m)
{
    m->entries = gpu_scan(m->op.scope.gpu, m->csr.starts, m->op.range.n);
}

void sparse_reserve_entries(struct sparse_matrix *m)
{
    if (!m->parent)
        m->csr.columns = scope_device(&m->csr_scope, m->entries, sizeof *m->csr.columns);
    m->csr.values = scope_device(&m->csr_scope, m->entries, scalar_bytes(m->op.range.type));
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
        m->parent = sparse_retain(pattern);
        m->csr = (struct csr){pattern->csr.starts, pattern->csr.columns, NULL};
    } else {
        m->csr.columns = scope_device(&m->csr_scope, m->entries, sizeof *m->csr.columns);
    }
}

struct sparse_matrix *sparse_finish(struct sparse_matrix *m)
{
    if (!operator_finish(sparse_operator(m)))
        return NULL;
    m->op.domain =
        (struct vector_space){m->op.range.owners, m->op.range.type, m->halo->owned, m->halo->first};
    return m;
}

struct sparse_matrix *sparse_with_pattern_of(struct sparse_matrix *model)
{
    struct sparse_matrix *m =
        model ? sparse_begin(model->op.range.owners, model->op.range.type, model->partition) : NULL;
    if (!m)
        return NULL;
    scope_free(&m->csr_scope, m->csr.starts);
    m->parent = sparse_retain(model);
    m->halo = halo_retain(model->halo);
    m->csr = model->csr;
    m->entries = model->entries;
    m->mirrors = model->mirrors;
    sparse_reserve_entries(m);
    return sparse_finish(m);
}

struct sparse_matrix *sparse_localize(struct sparse_matrix *m, struct partition *column_partition,
                                      const int64_t *global_columns)
{
    struct owners *owners = m->op.range.owners;
    m->halo = halo_create(owners, m->op.range.type, column_partition, global_columns, m->entries,
                          m->csr.columns);
    GPU_RUN_SPARSE(owners->queue, m->op.range.type, sort_rows, .m = m->csr, .n = m->op.range.n);
    return sparse_finish(m);
}

struct sparse_matrix *sparse_injection(struct owners *owners, hoist_type type,
                                       struct partition *row_partition,
                                       struct partition *column_partition, int stride, int offset)
{
    struct sparse_matrix *m = sparse_begin(owners, type, row_partition);
    if (!m)
        return NULL;
    struct scope scratch = scope_open(&owners->gpu);
    int64_t *columns = scope_device(&scratch, m->op.range.n, sizeof *columns);
    GPU_RUN_UNTYPED(owners->queue, sequence, .to = m->csr.starts, .n = m->op.range.n, .first = 1);
    sparse_reserve(m);
    GPU_RUN_UNTYPED(owners->queue, sequence, .to = columns, .n = m->op.range.n,
                    .first = stride * m->op.range.first + offset, .step = stride);
    vector_fill(&m->op.range, m->csr.values, 1, 0);
    m = sparse_localize(m, column_partition, columns);
    scope_close(&scratch);
    return m;
}

struct sparse_matrix *sparse_diagonal(const struct sparse_matrix *model, const void *values)
{
    struct sparse_matrix *m = sparse_identity(model->op.range.owners, model->op.range.type,
                                              model->partition, model->partition);
    if (m)
        vector_copy(&m->op.range, m->csr.values, values);
    return m;
}

int lanes_for_rows(const struct gpu *gpu, int64_t rows, int64_t entries, int per_lane)
{
    const int64_t resident = gpu->tuning.sparse.resident_threads;
    int lanes = 1;
    while (lanes < SLICE && entries > rows * lanes * (rows * lanes < resident ? 1 : per_lane))
        lanes *= 2;
    return lanes;
}

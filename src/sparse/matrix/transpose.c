/* The distributed transpose. Each owner transposes its rows by a stable sort on the column. The
 * rows that this gives for ghost columns go to their owners, which append them in rank order and so
 * keep their rows sorted. */
#include "sparse/matrix/remote_rows.h"

#include "gpu/kernels/sparse/table.h"

struct csr sparse_transpose_local(const struct sparse_matrix *a, struct scope *scope)
{
    struct gpu_queue *queue = a->op.range.owners->queue;
    const int64_t rows = a->halo->owned + a->halo->ghosts;
    struct scope scratch = scope_open(a->op.scope.gpu);
    int64_t *keys = scope_device(&scratch, a->entries, sizeof *keys);
    GPU_RUN_UNTYPED(queue, transpose_keys, .from = a->csr, .keys = keys, .n = a->op.range.n,
                    .lanes = sparse_lanes(a, 2));
    keys = gpu_sort(&scratch, keys, a->entries, 32, rows);
    struct csr to;
    to.starts = scope_device(scope, rows + 1, sizeof *to.starts);
    to.columns = scope_device(scope, a->entries, sizeof *to.columns);
    to.values = scope_device(scope, a->entries, scalar_bytes(a->op.range.type));
    GPU_RUN_UNTYPED(queue, key_starts, .keys = keys, .starts = to.starts, .n = rows + 1,
                    .count = a->entries);
    GPU_RUN_SPARSE(queue, a->op.range.type, transpose_entries, .from = a->csr, .to = to,
                   .keys = keys, .n = a->entries);
    scope_close(&scratch);
    return to;
}

/* Runs add_lengths or append_rows on the local rows, then on those from each reader. */
static void for_each_source(const struct sparse_matrix *a, gpu_launcher *kernel,
                            struct append_args args, struct csr received)
{
    struct gpu_queue *queue = a->op.range.owners->queue;
    const struct peers *readers = &a->halo->readers;
    gpu_launch(queue, kernel, &args);
    for (int p = 0; p < readers->count; p++) {
        args.from = received;
        args.from.starts = ELEMENT(received.starts, readers->starts[p]);
        args.targets = ELEMENT(a->halo->sent_index, readers->starts[p]);
        args.n = readers->starts[p + 1] - readers->starts[p];
        gpu_launch(queue, kernel, &args);
    }
}

static void join_owners(const struct sparse_matrix *a, struct sparse_matrix *t)
{
    struct owners *owners = a->op.range.owners;
    const struct gpu_sparse_kernels *kernels = owners->queue->backend->sparse[a->op.range.type];
    const int64_t rows = t->op.range.n, bytes = rows * (int64_t)sizeof(int64_t);
    struct scope scratch = scope_open(&owners->gpu);
    const struct csr local = sparse_transpose_local(a, &scratch);
    const struct remote_rows remote = return_ghost_rows(a, local, &scratch);
    const struct csr received = {remote.csr.starts,
                                 scope_device(&scratch, remote.entries, sizeof(int32_t)),
                                 remote.csr.values};
    t->halo = halo_create(owners, a->op.range.type, a->partition, remote.csr.columns,
                          remote.entries, received.columns);

    gpu_fill(owners->queue, t->csr.starts, 0, bytes);
    for_each_source(a, kernels->add_lengths,
                    (struct append_args){.from = local, .cursors = t->csr.starts, .n = rows},
                    received);
    sparse_reserve(t);
    int64_t *cursors = scope_device(&scratch, rows, sizeof *cursors);
    gpu_copy(owners->queue, cursors, t->csr.starts, bytes, GPU_WITHIN);
    for_each_source(a, kernels->append_rows,
                    (struct append_args){.from = local,
                                         .to = t->csr,
                                         .cursors = cursors,
                                         .n = rows,
                                         .lanes = sparse_lanes(t, 2)},
                    received);
    scope_close(&scratch);
}

struct sparse_matrix *sparse_transpose(const struct sparse_matrix *a)
{
    struct sparse_matrix *t =
        a ? sparse_begin(a->op.range.owners, a->op.range.type, a->halo->partition) : NULL;
    if (!t)
        return NULL;
    if (a->op.range.owners->size > 1) {
        join_owners(a, t);
    } else {
        scope_close(&t->csr_scope);
        t->entries = a->entries;
        t->csr = sparse_transpose_local(a, &t->csr_scope);
        t->halo = halo_create(a->op.range.owners, a->op.range.type, a->partition, NULL, 0, NULL);
    }
    return sparse_finish(t);
}

/* Sends CSR rows between owners, in three transfers to each neighbour: the rows' lengths, their
 * global columns, and their values. */
#include "sparse/matrix/remote_rows.h"

#include "gpu/kernels/sparse/table.h"

/* Scans the lengths in `starts`, and returns the peers with their rows counted in entries. */
static struct peers peers_by_entries(struct scope *scope, const struct peers *peers,
                                     int64_t *starts)
{
    struct peers result = *peers;
    const int64_t rows = peers_total(peers);
    gpu_scan(scope->gpu, starts, rows);
    int64_t *on_host = scope_host(scope, rows + 1, sizeof *on_host);
    gpu_download(&scope->gpu->queue, on_host, starts, (rows + 1) * (int64_t)sizeof *on_host);
    result.starts = scope_host(scope, peers->count + 1, sizeof *result.starts);
    if (!result.starts)
        return (struct peers){0};
    for (int p = 0; p <= peers->count; p++)
        result.starts[p] = on_host[peers->starts[p]];
    return result;
}

static void allocate_entries(struct scope *scope, struct global_csr *csr, int64_t entries,
                             int64_t entry_bytes)
{
    csr->columns = scope_device(scope, entries, sizeof *csr->columns);
    csr->values = scope_device(scope, entries, entry_bytes);
}

static struct remote_rows exchange(const struct vector_space *space, struct select_args rows,
                                   const struct peers *to, const struct peers *from,
                                   struct scope *scope)
{
    struct owners *owners = space->owners;
    const struct gpu_sparse_kernels *kernels = owners->queue->backend->sparse[space->type];
    const int64_t bytes = rows.size * scalar_bytes(space->type);
    struct remote_rows got = {0};
    if (owners->size == 1)
        return got;
    struct scope scratch = scope_open(&owners->gpu);
    rows.n = peers_total(to);
    rows.to.starts = scope_device(&scratch, rows.n + 1, sizeof(int64_t));
    got.csr.starts = scope_device(scope, peers_total(from) + 1, sizeof(int64_t));
    gpu_launch(owners->queue, kernels->select_lengths, &rows);
    transfer_once(owners, sizeof(int64_t), rows.to.starts, to, got.csr.starts, from);

    const struct peers out = peers_by_entries(&scratch, to, rows.to.starts);
    const struct peers in = peers_by_entries(&scratch, from, got.csr.starts);
    got.entries = peers_total(&in);
    allocate_entries(&scratch, &rows.to, peers_total(&out), bytes);
    allocate_entries(scope, &got.csr, got.entries, bytes);
    gpu_launch(owners->queue, kernels->select_rows, &rows);
    transfer_once(owners, sizeof(int64_t), rows.to.columns, &out, got.csr.columns, &in);
    transfer_once(owners, bytes, rows.to.values, &out, got.csr.values, &in);
    scope_close(&scratch);
    return got;
}

struct remote_rows fetch_ghost_blocks(const struct halo *halo, const struct sparse_matrix *b,
                                      struct block_values blocks, struct scope *scope)
{
    const struct vector_space space = {b->op.range.owners, .type = blocks.type};
    const struct select_args rows = {.from = {b->csr.starts, b->csr.columns, blocks.values},
                                     .list = halo->sent_index,
                                     .ghost_ids = b->halo->ghost_ids,
                                     .first_column = b->halo->first,
                                     .owned = b->halo->owned,
                                     .size = blocks.size};
    return exchange(&space, rows, &halo->readers, &halo->sources, scope);
}

struct remote_rows fetch_ghost_rows(const struct halo *halo, const struct sparse_matrix *b,
                                    struct scope *scope)
{
    return fetch_ghost_blocks(halo, b, (struct block_values){b->csr.values, b->op.range.type, 1},
                              scope);
}

struct remote_rows return_ghost_rows(const struct sparse_matrix *a, struct csr transpose,
                                     struct scope *scope)
{
    const struct select_args rows = {.from = transpose,
                                     .first_row = a->halo->owned,
                                     .first_column = a->op.range.first,
                                     .owned = a->op.range.n,
                                     .size = 1};
    return exchange(&a->op.range, rows, &a->halo->sources, &a->halo->readers, scope);
}

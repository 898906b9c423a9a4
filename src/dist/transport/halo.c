/* Builds a halo on the device: select the global numbers that other owners hold, sort them, drop
 * duplicates, and send each source the numbers that it must supply. An exchange is then one gather
 * kernel and one transfer. */
#include "dist/transport/halo.h"

#include "dist/transport/neighbours.h"
#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"

/* Lists the distinct numbers that others hold, ascending, and returns a copy in host memory. */
static int64_t *find_ghosts(struct halo *halo, struct scope *scratch, const int64_t *global,
                            int64_t count)
{
    struct owners *owners = halo->owners;
    if (owners->size == 1 || faulted(owners->fault))
        return NULL;
    int64_t *counters = scope_zeros(scratch, 2, sizeof *counters);
    GPU_RUN_UNTYPED(owners->queue, list_foreign, .global = global, .count = counters, .n = count,
                    .first = halo->first, .owned = halo->owned);
    const int64_t foreign = gpu_read_integer(owners->queue, counters);
    int64_t *listed = scope_device(scratch, foreign, sizeof *listed);
    GPU_RUN_UNTYPED(owners->queue, list_foreign, .global = global, .foreign = listed,
                    .count = ELEMENT(counters, 1), .n = count, .first = halo->first,
                    .owned = halo->owned);
    listed = gpu_sort(scratch, listed, foreign, 0, halo->partition->starts[owners->size]);
    int64_t *places = scope_device(scratch, foreign + 1, sizeof *places);
    GPU_RUN_UNTYPED(owners->queue, list_distinct, listed, places, .n = foreign);
    halo->ghosts = gpu_scan(&owners->gpu, places, foreign);
    halo->ghost_ids = scope_device(&halo->scope, halo->ghosts, sizeof *halo->ghost_ids);
    GPU_RUN_UNTYPED(owners->queue, list_distinct, listed, places, halo->ghost_ids, .n = foreign);
    int64_t *ids = scope_host(scratch, halo->ghosts, sizeof *ids);
    gpu_download(owners->queue, ids, halo->ghost_ids, halo->ghosts * (int64_t)sizeof *ids);
    if (faulted(owners->fault))
        halo->ghosts = 0;
    return ids;
}

/* Finds the readers, learns which entries each wants, and prepares the transfer. */
static bool link_peers(struct halo *halo, struct scope *scratch)
{
    struct owners *owners = halo->owners;
    if (!owners_agree(owners))
        return false;
    halo->readers = find_readers(&halo->scope, owners->comm, owners->size, &halo->sources);
    const int64_t sent = peers_total(&halo->readers), bytes = scalar_bytes(halo->type);
    int64_t *sent_ids = scope_device(scratch, sent, sizeof *sent_ids);
    halo->sent_index = scope_device(&halo->scope, sent, sizeof *halo->sent_index);
    halo->outgoing = scope_device(&halo->scope, sent, bytes);
    halo->ghost_values = scope_device(&halo->scope, halo->ghosts, bytes);
    halo->transfer = transfer_prepare(&owners->channel, &halo->scope, bytes, halo->outgoing,
                                      &halo->readers, halo->ghost_values, &halo->sources);
    if (!transfer_once(owners, sizeof *sent_ids, halo->ghost_ids, &halo->sources, sent_ids,
                       &halo->readers))
        return false;
    GPU_RUN_UNTYPED(owners->queue, localize, .global = sent_ids, .local = halo->sent_index,
                    .n = sent, .first = halo->first, .owned = halo->owned);
    return true;
}

struct halo *halo_create(struct owners *owners, hoist_type type, struct partition *partition,
                         const int64_t *global, int64_t count, int32_t *local)
{
    struct scope scope = scope_open(&owners->gpu), scratch = scope;
    struct halo *halo = scope_host(&scope, 1, sizeof *halo);
    if (!owners_agree(owners)) {
        scope_close(&scope);
        return NULL;
    }
    *halo = (struct halo){.scope = scope,
                          .references = 1,
                          .owners = owners,
                          .type = type,
                          .partition = partition_retain(partition),
                          .first = partition->starts[owners->rank],
                          .owned = partition->starts[owners->rank + 1] -
                                   partition->starts[owners->rank]};
    const int64_t *ids = find_ghosts(halo, &scratch, global, count);
    if (halo->owned + halo->ghosts > LOCAL_LIMIT)
        fault_set(owners->fault, HOIST_ERROR_UNSUPPORTED,
                  "an owner would read %lld columns, past the limit of %lld; use more owners",
                  (long long)halo->owned + halo->ghosts, (long long)LOCAL_LIMIT);
    GPU_RUN_UNTYPED(owners->queue, localize, .global = global, .ghost_ids = halo->ghost_ids,
                    .local = local, .n = count, .first = halo->first, .owned = halo->owned,
                    .ghosts = halo->ghosts);
    halo->sources = find_sources(&halo->scope, partition->starts, owners->size, ids, halo->ghosts);
    const bool connected = link_peers(halo, &scratch);
    scope_close(&scratch);
    if (connected)
        return halo;
    halo_release(halo);
    return NULL;
}

struct halo *halo_retain(struct halo *halo)
{
    if (halo)
        halo->references++;
    return halo;
}

void halo_release(struct halo *halo)
{
    if (!halo || --halo->references > 0)
        return;
    partition_release(halo->partition);
    scope_close(&halo->scope);
}

void halo_begin(const struct halo *halo, const void *x)
{
    GPU_RUN_COMMON(halo->owners->queue, halo->type, gather, .y = halo->outgoing, .x = x,
                   .index = halo->sent_index, .n = peers_total(&halo->readers));
    transfer_begin(&halo->transfer);
}

void halo_end(const struct halo *halo)
{
    transfer_end(&halo->transfer);
}

static void reserve_wide(struct halo *halo)
{
    struct wide_halo *wide = &halo->wide;
    const int64_t sent = peers_total(&halo->readers);
    const int64_t bytes = COLUMNS_AT_ONCE * scalar_bytes(halo->type);
    wide->outgoing = scope_device(&halo->scope, sent, bytes);
    wide->ghost_values = scope_device(&halo->scope, halo->ghosts, bytes);
    wide->transfer =
        transfer_reserve(&halo->owners->channel, &halo->scope, sent * bytes, halo->ghosts * bytes,
                         larger(halo->readers.count, halo->sources.count));
    wide->reserved = owners_agree(halo->owners);
}

static void add_messages(struct transfer *transfer, bool out, const struct peers *peers,
                         int64_t item_bytes)
{
    for (int p = 0; p < peers->count; p++)
        transfer_add(transfer, out, peers->ranks[p], peers->starts[p] * item_bytes,
                     (peers->starts[p + 1] - peers->starts[p]) * item_bytes);
}

void halo_begin_many(struct halo *halo, void *const *x, int count)
{
    struct wide_halo *wide = &halo->wide;
    struct gpu_queue *queue = halo->owners->queue;
    if (!wide->reserved && !halo->owners->alone)
        reserve_wide(halo);
    if (!wide->reserved)
        return;
    struct gather_columns_args args = {.y = wide->outgoing,
                                       .index = halo->sent_index,
                                       .n = peers_total(&halo->readers),
                                       .count = count};
    for (int j = 0; j < count; j++)
        args.x[j] = x[j];
    gpu_launch(queue, queue->backend->common[halo->type]->gather_columns, &args);
    transfer_reset(&wide->transfer, queue, wide->outgoing, wide->ghost_values);
    add_messages(&wide->transfer, true, &halo->readers, count * scalar_bytes(halo->type));
    add_messages(&wide->transfer, false, &halo->sources, count * scalar_bytes(halo->type));
    transfer_begin(&wide->transfer);
}

void halo_end_many(const struct halo *halo)
{
    if (halo->wide.reserved)
        transfer_end(&halo->wide.transfer);
}

void halo_extend(const struct halo *halo, void *x)
{
    const int64_t bytes = scalar_bytes(halo->type);
    halo_begin(halo, x);
    halo_end(halo);
    gpu_copy(halo->owners->queue, advance(x, halo->owned * bytes), halo->ghost_values,
             halo->ghosts * bytes, GPU_WITHIN);
}

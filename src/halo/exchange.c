/* A halo's exchanges. Forward goes from the owned entries to the ghosts, and reverse the other way.
 *
 * MPI knows nothing of queues, so a begin waits for the packing before it posts its messages. That
 * wait also frees the buffers of the exchange before. Since a begin posts everything, no end
 * depends on a neighbour's end. Unpacking starts when all has arrived, and its map fixes the order
 * of each sum. */
#include "halo/handle.h"

#include "gpu/kernels/common/table.h"

static const char *const side_names[SIDES] = {[OWNED] = "owned", [GHOSTS] = "ghosts"};

static enum side opposite(enum side side)
{
    return side == OWNED ? GHOSTS : OWNED;
}

static void check_side(hoist_halo *halo, enum side side, hoist_memory memory, const void *array)
{
    const bool used = halo->plan[side].entries > 0;
    struct gpu_queue *queue = halo->sites[halo->queue ? HOIST_DEVICE : HOIST_HOST].queue;
    check_array((struct queue_call){.main = queue, .fault = halo->fault}, side_names[side], array,
                used, memory, scalar_bytes(halo->real));
}

static void check_arguments(hoist_halo *halo, hoist_memory memory, enum side from,
                            const void *source, const void *target)
{
    check_choice(halo->fault, "memory", (int)memory, HOIST_DEVICE);
    if (memory == HOIST_DEVICE && !halo->queue)
        fault_set(halo->fault, HOIST_ERROR_ARGUMENT,
                  "memory is HOIST_DEVICE, but this rank gave hoist_halo_create no queue");
    check_side(halo, from, memory, source);
    check_side(halo, opposite(from), memory, target);
}

static void apply_map(const hoist_halo *halo, const struct site *site, const struct item_map *map,
                      void *y, const void *x, bool adds)
{
    if (map->rows > 0)
        GPU_RUN_COMMON(site->queue, halo->real, gather_items, .y = y, .x = x,
                       .targets = map->targets, .starts = map->starts, .index = map->index,
                       .n = map->rows * halo->width, .width = halo->width, .adds = adds);
}

/* Copies a side's buffer to or from its staging, apart from the rank's items for itself. */
static void stage(const hoist_halo *halo, struct gpu_queue *queue, enum side side, void *to,
                  const void *from, enum gpu_direction direction)
{
    const struct side_plan *plan = &halo->plan[side];
    const int64_t resume = (plan->self_start + plan->self_items) * halo->item_bytes;
    gpu_copy(queue, to, from, plan->self_start * halo->item_bytes, direction);
    gpu_copy(queue, advance(to, resume), advance_const(from, resume),
             peers_total(&plan->peers) * halo->item_bytes - resume, direction);
}

static bool has_neighbours(const hoist_halo *halo)
{
    const struct side_plan *plan = halo->plan;
    return peers_total(&plan[OWNED].peers) + peers_total(&plan[GHOSTS].peers) >
           plan[OWNED].self_items + plan[GHOSTS].self_items;
}

static void pack(hoist_halo *halo, hoist_memory memory, enum side from, const void *source)
{
    const struct site *site = &halo->sites[memory];
    const enum side to = opposite(from);
    const int64_t bytes = halo->item_bytes;
    apply_map(halo, site, &site->maps[from].pack, site->buffers[from], source, false);
    gpu_copy(site->queue, advance(site->buffers[to], halo->plan[to].self_start * bytes),
             advance(site->buffers[from], halo->plan[from].self_start * bytes),
             halo->plan[from].self_items * bytes, GPU_WITHIN);
    if (site->staging[from])
        stage(halo, site->queue, from, site->staging[from], site->buffers[from], GPU_DOWNLOAD);
    if (memory == HOIST_DEVICE && has_neighbours(halo))
        queue_wait(halo->queue);
}

/* The upload has a queue of its own, so that it overlaps the caller's kernels. */
static void unpack(const hoist_halo *halo, const struct exchange *exchange)
{
    const struct site *site = &halo->sites[exchange->memory];
    const enum side to = exchange->to;
    if (site->staging[to]) {
        struct gpu_queue *copies = &halo->queue->gpu.copies;
        stage(halo, copies, to, site->buffers[to], site->staging[to], GPU_UPLOAD);
        gpu_event_record(copies, halo->uploaded);
        gpu_event_follow(site->queue, halo->uploaded);
    }
    apply_map(halo, site, &site->maps[to].unpack, exchange->target, site->buffers[to], to == OWNED);
}

static void *buffer_for_mpi(const struct site *site, enum side side)
{
    return site->staging[side] ? site->staging[side] : site->buffers[side];
}

static struct gpu_selection select_for(const hoist_halo *halo, hoist_memory memory)
{
    return memory == HOIST_DEVICE ? select_halo_device(halo) : (struct gpu_selection){0};
}

/* After a failure the messages still go, through the host's buffers, which cannot fail. */
static hoist_status begin(const char *function, hoist_halo *halo, hoist_memory memory,
                          enum side from, const void *source, void *target)
{
    if (!halo)
        return report_null(function, "halo");
    struct fault *fault = halo->fault;
    if (is_in_flight(halo)) {
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "%s: the halo has an exchange in flight; call hoist_halo_end first", function);
        return fault_report(fault);
    }
    drop_messages(halo);
    const struct gpu_selection selection = select_for(halo, memory);
    check_arguments(halo, memory, from, source, target);
    if (!faulted(fault))
        pack(halo, memory, from, source);
    const enum side to = opposite(from);
    halo->begun++;
    halo->exchange = (struct exchange){.open = true,
                                       .failure = *fault,
                                       .memory = faulted(fault) ? HOIST_HOST : memory,
                                       .to = to,
                                       .target = target};
    const struct site *site = &halo->sites[halo->exchange.memory];
    messages_post(&halo->messages, fault->status, to == OWNED, halo->item_bytes,
                  buffer_for_mpi(site, from), &halo->plan[from].peers, buffer_for_mpi(site, to),
                  &halo->plan[to].peers);
    gpu_restore(selection);
    return fault_report(fault);
}

hoist_status hoist_halo_forward_begin(hoist_halo *halo, hoist_memory memory, const void *owned,
                                      void *ghosts)
{
    return begin(__func__, halo, memory, OWNED, owned, ghosts);
}

hoist_status hoist_halo_reverse_begin(hoist_halo *halo, hoist_memory memory, const void *ghosts,
                                      void *owned)
{
    return begin(__func__, halo, memory, GHOSTS, ghosts, owned);
}

hoist_status hoist_halo_end(hoist_halo *halo)
{
    if (!halo)
        return report_null(__func__, "halo");
    struct exchange *exchange = &halo->exchange;
    if (!exchange->open) {
        fault_set(halo->fault, HOIST_ERROR_ARGUMENT, "%s: no exchange has been begun on the halo",
                  __func__);
        return fault_report(halo->fault);
    }
    *halo->fault = exchange->failure;
    const struct gpu_selection selection = select_for(halo, exchange->memory);
    messages_wait(&halo->messages, halo->fault);
    unpack(halo, exchange);
    gpu_restore(selection);
    exchange->open = false;
    return fault_report(halo->fault);
}

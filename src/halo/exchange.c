/* A halo's exchanges, as in PETSc's VecGhostUpdate: forward sets each ghost to its owner's value,
 * and reverse adds each ghost to its owner's value.
 *
 * A begin packs the source array into its buffer, synchronizes the queue, and posts one message for
 * each neighbour. That synchronization also ends the previous exchange's use of the buffers. An end
 * waits for all messages and then unpacks, so the map alone fixes the order of each sum. */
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
    struct gpu_queue *queue = halo->spaces[halo->queue ? HOIST_DEVICE : HOIST_HOST].queue;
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

static void apply_map(const hoist_halo *halo, const struct memory_space *space,
                      const struct item_map *map, void *y, const void *x, bool adds)
{
    if (map->rows > 0)
        GPU_RUN_COMMON(space->queue, halo->real, gather_items, .y = y, .x = x,
                       .targets = map->targets, .starts = map->starts, .index = map->index,
                       .n = map->rows * halo->width, .width = halo->width, .adds = adds);
}

static void pack(hoist_halo *halo, hoist_memory memory, enum side from, const void *source)
{
    struct memory_space *space = &halo->spaces[memory];
    const enum side to = opposite(from);
    const int64_t bytes = halo->item_bytes;
    apply_map(halo, space, &space->maps[from].pack, space->buffers[from], source, false);
    /* The items whose peer is this rank go straight to the other buffer. */
    gpu_copy(space->queue, advance(space->buffers[to], halo->plan[to].self_start * bytes),
             advance(space->buffers[from], halo->plan[from].self_start * bytes),
             halo->plan[from].self_items * bytes, GPU_WITHIN);
    transfer_set_direction(&space->transfer, from == GHOSTS);
    transfer_stage(&space->transfer);
    if (memory == HOIST_DEVICE && !transfer_is_empty(&space->transfer))
        queue_wait(halo->queue);
}

static void unpack(const hoist_halo *halo, const struct exchange *exchange)
{
    const struct memory_space *space = &halo->spaces[exchange->memory];
    const enum side to = exchange->to;
    apply_map(halo, space, &space->maps[to].unpack, exchange->target, space->buffers[to],
              to == OWNED);
}

static struct gpu_selection select_for(const hoist_halo *halo, hoist_memory memory)
{
    return memory == HOIST_DEVICE ? select_halo_device(halo) : (struct gpu_selection){0};
}

/* A rank that fails still posts its messages, which carry its status. They use the host's buffers,
 * since the device may be what failed. */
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
    struct transfer *transfer = &halo->spaces[halo->exchange.memory].transfer;
    transfer_set_direction(transfer, from == GHOSTS);
    transfer_post(transfer, fault->status);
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
    transfer_wait(&halo->spaces[exchange->memory].transfer, halo->fault);
    unpack(halo, exchange);
    gpu_restore(selection);
    exchange->open = false;
    return fault_report(halo->fault);
}

/* Making and destroying halos. */
#include "halo/handle.h"

#include "dist/context/context.h"

#include <stdlib.h>
#include <string.h>

/* Tries device pointers among the ranks that are `able`. Collective. */
static bool probe_direct(hoist_halo *halo, bool able, enum transport_choice choice)
{
    MPI_Comm comm;
    MPI_Comm_split(halo->messages.comm, able ? 0 : MPI_UNDEFINED, 0, &comm);
    if (!able)
        return false;
    const struct gpu_queue *queue = &halo->queue->gpu.queue;
    const struct gpu_queue pattern = {.backend = queue->backend,
                                      .device = queue->device,
                                      .checking = queue->checking,
                                      .fault = halo->fault};
    struct owners owners;
    owners_open(&owners, comm, halo->messages.rank, &pattern, 0);
    if (owners_agree(&owners))
        transport_choose(&owners, choice);
    const bool direct = owners.direct;
    owners_close(&owners);
    return direct;
}

/* Whether this rank gives device pointers to MPI. What the context has found holds for queues of
 * its own kind, and one with a single owner has not looked. Collective. */
static bool goes_direct(hoist_halo *halo, const hoist_context *context)
{
    const struct gpu_queue *kind = &context->team.visitor;
    const bool able = halo->queue && halo->queue->gpu.queue.backend == kind->backend &&
                      halo->queue->gpu.queue.checking == kind->checking;
    const enum transport_choice choice = (enum transport_choice)context->options.transport;
    if (context->binding.teams == 1 && context->size > 1 && choice != TRANSPORT_STAGED)
        return probe_direct(halo, able, choice);
    return able && strcmp(context->binding.transport, "direct") == 0;
}

static void open_host_site(hoist_halo *halo)
{
    struct site *site = &halo->sites[HOIST_HOST];
    halo->host_queue = (struct gpu_queue){.backend = &gpu_host_backend, .fault = halo->fault};
    site->queue = &halo->host_queue;
    for (int side = 0; side < SIDES; side++) {
        site->maps[side] = halo->plan[side].maps;
        site->buffers[side] =
            scope_host(&halo->scope, peers_total(&halo->plan[side].peers), halo->item_bytes);
    }
}

static const int64_t *upload_list(struct scope *scope, const int64_t *list, int64_t count)
{
    return list ? scope_upload(scope, list, count, sizeof *list) : NULL;
}

static struct item_map upload_map(struct scope *scope, struct item_map map)
{
    map.targets = upload_list(scope, map.targets, map.rows);
    map.starts = upload_list(scope, map.starts, map.rows + 1);
    map.index = upload_list(scope, map.index, map.terms);
    return map;
}

static void open_device_site(hoist_halo *halo, bool direct)
{
    struct site *site = &halo->sites[HOIST_DEVICE];
    struct scope *scope = &halo->scope;
    site->queue = &halo->queue->gpu.queue;
    halo->uploaded = gpu_event_create(site->queue);
    for (int side = 0; side < SIDES; side++) {
        const struct side_plan *plan = &halo->plan[side];
        const int64_t items = peers_total(&plan->peers);
        site->maps[side].pack = upload_map(scope, plan->maps.pack);
        site->maps[side].unpack = upload_map(scope, plan->maps.unpack);
        site->buffers[side] = scope_device(scope, items, halo->item_bytes);
        if (!direct && items > plan->self_items)
            site->staging[side] = scope_pinned(scope, items, halo->item_bytes);
    }
    gpu_synchronize(site->queue);
}

static bool set_up(hoist_halo *halo, const hoist_context *context, const hoist_halo_layout *layout)
{
    if (!plan_halo(halo->plan, &halo->messages, &halo->scope, layout))
        return false;
    halo->real = scalar_real(layout->type);
    halo->item_bytes = layout->components * scalar_bytes(layout->type);
    halo->width = halo->item_bytes / scalar_bytes(halo->real);
    const struct gpu_selection selection = select_halo_device(halo);
    const bool direct = goes_direct(halo, context);
    open_host_site(halo);
    if (halo->queue)
        open_device_site(halo, direct);
    gpu_restore(selection);
    return agree_on_halo(&halo->messages, halo->fault, 0, NULL);
}

static void finish_device_work(hoist_halo *halo)
{
    if (!halo->queue)
        return;
    const struct gpu_selection selection = select_halo_device(halo);
    gpu_synchronize(&halo->queue->gpu.copies);
    queue_wait(halo->queue);
    gpu_restore(selection);
}

/* Frees the halo, and reports its fault. */
static hoist_status release(hoist_halo *halo)
{
    hoist_queue *queue = halo->queue;
    const struct gpu_selection selection = select_halo_device(halo);
    scope_close(&halo->scope);
    if (queue) {
        gpu_event_destroy(&queue->gpu.queue, halo->uploaded);
        pool_trim(&queue->gpu.memory);
        pool_trim(&queue->gpu.pinned);
    }
    gpu_restore(selection);
    messages_close(&halo->messages);
    const hoist_status status = queue ? queue_release(queue) : fault_report(halo->fault);
    free(halo);
    return status;
}

hoist_status hoist_halo_create(hoist_context *context, const hoist_halo_layout *layout,
                               hoist_queue *queue, hoist_halo **halo)
{
    if (halo)
        *halo = NULL;
    if (!context)
        return report_null(__func__, "context");
    struct fault fault = {0};
    struct messages messages = messages_open(context->comm, context->options.check);
    hoist_halo *made = halo ? calloc(1, sizeof *made) : NULL;
    if (!made)
        fault_set(&fault, halo ? HOIST_ERROR_MEMORY : HOIST_ERROR_ARGUMENT,
                  halo ? "no host memory for a halo" : "halo is NULL");
    if (!agree_on_halo(&messages, &fault, 0, NULL) || !made) {
        messages_close(&messages);
        free(made);
        return fault_report(&fault);
    }
    made->messages = messages;
    made->queue = queue;
    made->fault = queue ? &queue->fault : &made->own_fault;
    made->scope = (struct scope){.gpu = queue ? &queue->gpu : NULL, .fault = made->fault};
    if (queue)
        queue->references++;
    if (!set_up(made, context, layout))
        return release(made);
    *halo = made;
    return fault_report(&fault);
}

hoist_status hoist_halo_destroy(hoist_halo *halo)
{
    if (!halo)
        return HOIST_OK;
    struct fault refusal = {0};
    if (is_in_flight(halo))
        fault_set(&refusal, HOIST_ERROR_ARGUMENT,
                  "the halo has an exchange in flight; call hoist_halo_end before destroying it");
    if (!agree_on_halo(&halo->messages, &refusal, halo->begun,
                       "how many exchanges they have begun on this halo"))
        return fault_report(&refusal);
    drop_messages(halo);
    finish_device_work(halo);
    agree_on_halo(&halo->messages, halo->fault, 0, NULL);
    return release(halo);
}

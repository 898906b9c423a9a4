/* Creates and destroys halos: the plan, the choice of transport, and all buffers. */
#include "halo/handle.h"

#include "dist/context/context.h"
#include "dist/transport/choice.h"

#include <stdlib.h>

/* The transport for this rank's device arrays. The context's choice holds only for queues with the
 * context's back end and checking mode. A context with one owner has made no choice, so the halo
 * makes its own. Collective. */
static const struct transport *choose_transport(const hoist_halo *halo,
                                                const hoist_context *context)
{
    const struct gpu_queue *own = halo->queue ? &halo->queue->gpu.queue : NULL;
    const struct gpu_queue *usual = &context->team.array_queue;
    const bool matches = own && own->backend == usual->backend && own->checking == usual->checking;
    if (context->binding.teams == 1)
        return transport_choose_among(halo->comm, matches ? own : NULL,
                                      (enum transport_choice)context->options.transport);
    return matches ? transport_named(context->binding.transport) : default_transport();
}

static void prepare_transfer(hoist_halo *halo, struct memory_space *space)
{
    space->transfer = transfer_prepare(&space->channel, &halo->scope, halo->item_bytes,
                                       space->buffers[OWNED], &halo->plan[OWNED].peers,
                                       space->buffers[GHOSTS], &halo->plan[GHOSTS].peers);
}

static void open_host_space(hoist_halo *halo)
{
    struct memory_space *space = &halo->spaces[HOIST_HOST];
    halo->host_queue = (struct gpu_queue){.backend = &gpu_host_backend, .fault = halo->fault};
    space->queue = &halo->host_queue;
    for (int side = 0; side < SIDES; side++) {
        space->maps[side] = halo->plan[side].maps;
        space->buffers[side] =
            scope_host(&halo->scope, peers_total(&halo->plan[side].peers), halo->item_bytes);
    }
    prepare_transfer(halo, space);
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

static void open_device_space(hoist_halo *halo, const struct transport *transport, bool checking)
{
    struct memory_space *space = &halo->spaces[HOIST_DEVICE];
    struct scope *scope = &halo->scope;
    space->queue = &halo->queue->gpu.queue;
    space->channel = channel_for_device(halo->comm, checking, &halo->queue->gpu, transport);
    for (int side = 0; side < SIDES; side++) {
        const struct side_plan *plan = &halo->plan[side];
        space->maps[side].pack = upload_map(scope, plan->maps.pack);
        space->maps[side].unpack = upload_map(scope, plan->maps.unpack);
        space->buffers[side] = scope_device(scope, peers_total(&plan->peers), halo->item_bytes);
    }
    prepare_transfer(halo, space);
    gpu_synchronize(space->queue);
}

static bool set_up(hoist_halo *halo, const hoist_context *context, const hoist_halo_layout *layout)
{
    struct channel *host_channel = &halo->spaces[HOIST_HOST].channel;
    *host_channel = channel_for_host(halo->comm, context->options.check);
    if (!plan_halo(halo->plan, host_channel, &halo->scope, layout))
        return false;
    halo->real = scalar_real(layout->type);
    halo->item_bytes = layout->components * scalar_bytes(layout->type);
    halo->width = halo->item_bytes / scalar_bytes(halo->real);
    const struct gpu_selection selection = select_halo_device(halo);
    const struct transport *transport = choose_transport(halo, context);
    open_host_space(halo);
    if (halo->queue)
        open_device_space(halo, transport, context->options.check);
    gpu_restore(selection);
    return agree_on_halo(halo->comm, halo->fault, 0, NULL);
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
        channel_close(&halo->spaces[HOIST_DEVICE].channel);
        pool_trim(&queue->gpu.memory);
        pool_trim(&queue->gpu.pinned);
    }
    gpu_restore(selection);
    MPI_Comm_free(&halo->comm);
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
    MPI_Comm comm;
    if (context->comm == COMM_ALONE) {
        if (halo)
            *halo = NULL;
        fault_set(&fault, HOIST_ERROR_UNSUPPORTED,
                  "a halo needs MPI, and the context is serial; use hoist_context_create");
        return fault_report(&fault);
    }
    MPI_Comm_dup(context->comm, &comm);
    hoist_halo *made = halo ? calloc(1, sizeof *made) : NULL;
    if (!made)
        fault_set(&fault, halo ? HOIST_ERROR_MEMORY : HOIST_ERROR_ARGUMENT,
                  halo ? "no host memory for a halo" : "halo is NULL");
    if (!agree_on_halo(comm, &fault, 0, NULL) || !made) {
        MPI_Comm_free(&comm);
        free(made);
        return fault_report(&fault);
    }
    made->comm = comm;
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
    if (!agree_on_halo(halo->comm, &refusal, halo->begun,
                       "how many exchanges they have begun on this halo"))
        return fault_report(&refusal);
    drop_messages(halo);
    finish_device_work(halo);
    agree_on_halo(halo->comm, halo->fault, 0, NULL);
    return release(halo);
}

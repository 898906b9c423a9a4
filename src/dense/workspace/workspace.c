/* Opening and closing a workspace, and the events that order its two queues. */
#include "dense/workspace/workspace.h"

#include "dense/workspace/shape.h"

static struct dense_workspace describe(const struct operands *operands, struct tiles target,
                                       struct dense_routine routine)
{
    struct owners *owners = operands->context->owners;
    return (struct dense_workspace){.operands = operands,
                                    .routine = routine,
                                    .owners = owners,
                                    .gpu = &owners->gpu,
                                    .main = owners->queue,
                                    .panel_queue = &owners->gpu.panel_queue,
                                    .scope = scope_open(&owners->gpu),
                                    .type = target.type,
                                    .target = target,
                                    .loaded = -1};
}

int64_t workspace_bytes(struct dense_workspace *ws, const struct operands *operands,
                        struct tiles target, struct dense_routine routine, int64_t blocks)
{
    *ws = describe(operands, target, routine);
    return shape_for_blocks(ws, blocks);
}

/* Chooses a shape for the memory that every owner has, and allocates it. */
static bool allocate(struct dense_workspace *ws, int64_t own_available)
{
    struct scope *scope = &ws->scope;
    struct holder *holders = scope_host(scope, ws->owners->size, sizeof *holders);
    const int64_t available = owners_reduce(ws->owners, own_available, MPI_MIN);
    if (!owners_agree(ws->owners))
        return false;
    const int64_t bytes = shape_for_memory(ws, holders, available);
    if (bytes > available)
        fault_set_verbatim(
            ws->owners->fault, HOIST_ERROR_MEMORY,
            "the devices are out of memory for a %lld by %lld matrix: at least %lld bytes are "
            "needed on each and %lld are available; raise memory_limit or use more GPUs",
            (long long)tiles_rows(&ws->target), (long long)tiles_columns(&ws->target),
            (long long)bytes, (long long)larger(available, 0));
    reserve_buffers(ws, scope);
    ws->redistributor = redistributor_create(ws->operands, scope, ws->panel_queue, ws->chunk);
    const int64_t message = ws->message_entries * scalar_bytes(ws->type),
                  grid_rows = ws->work.axes[0].count;
    if (ws->owners->size > 1)
        ws->transfer = transfer_reserve(&ws->owners->channel, scope, message, message, grid_rows);
    return owners_agree(ws->owners);
}

/* The memory to plan with. Asking the device takes long beside a small problem, and there is no
 * need if the fastest shape fits what the pool holds idle. */
static int64_t memory_to_plan_with(const struct dense_workspace *ws)
{
    const struct pool *pool = &ws->gpu->memory;
    struct dense_workspace fastest = *ws;
    if (ws->owners->size == 1 && pool->limit == 0 &&
        shape_for_memory(&fastest, NULL, INT64_MAX) <= pool->held - pool->used)
        return INT64_MAX;
    return pool_available(pool);
}

bool workspace_open(struct dense_workspace *ws, const struct operands *operands,
                    struct tiles target, struct dense_routine routine)
{
    struct owners *owners = operands->context->owners;
    struct pool *pool = &owners->gpu.memory;
    *ws = describe(operands, target, routine);
    for (int i = 0; i < 2; i++)
        ws->released[i] = gpu_event_create(ws->main);
    ws->order = gpu_event_create(ws->main);
    if (ws->main->backend->blas->prepare)
        ws->main->backend->blas->prepare(ws->main);
    if (!owners_agree(owners))
        return false;
    /* The second try does not count on the unused parts of the pool's chunks. */
    for (int try = 0; try < 2; try++) {
        if (allocate(ws, try == 0 ? memory_to_plan_with(ws)
                                  : pool_available(pool) - (pool->held - pool->used))) {
            order_queues(ws, ws->main, ws->panel_queue);
            return true;
        }
        if (try == 1 || owners->fault->status != HOIST_ERROR_MEMORY)
            break;
        *owners->fault = (struct fault){0};
        scope_close(&ws->scope);
        pool_trim(pool);
    }
    return false;
}

void workspace_close(struct dense_workspace *ws)
{
    gpu_synchronize(ws->panel_queue);
    gpu_synchronize(ws->main);
    for (int i = 0; i < 2; i++)
        gpu_event_destroy(ws->main, ws->released[i]);
    gpu_event_destroy(ws->main, ws->order);
    scope_close(&ws->scope);
}

void order_queues(struct dense_workspace *ws, struct gpu_queue *earlier, struct gpu_queue *later)
{
    gpu_event_record(earlier, ws->order);
    gpu_event_follow(later, ws->order);
}

struct panel_buffers *next_panel_buffers(struct dense_workspace *ws)
{
    gpu_event_record(ws->main, ws->released[ws->turn]);
    ws->turn = !ws->turn;
    gpu_event_follow(ws->panel_queue, ws->released[ws->turn]);
    return &ws->panels[ws->turn];
}

/* Gathers and scatters, as one pipeline per rank. Each rank copies chunks between its array and its
 * slots, while the device copies other chunks between the slots and its memory. The owner starts
 * and polls the device's copies for all ranks, and moves its own chunks in between. */
#include "dist/team/team.h"

#include "core/comm.h"

#include <sched.h>
#include <string.h>

/* This many chunks keep the link busy while the owner moves one of its own. */
enum { BUSY_CHUNKS = 12 };

/* With fewer ranks the cores set the pace of an upload, and not the link. */
enum { RANKS_TO_FILL_LINK = 3 };

/* The device's copies for one rank, which the owner tracks. */
struct team_pipeline {
    int64_t chunks, started, finished;
    uint32_t first; /* the FIFO's count at chunk 0 */
    struct gpu_event *events[RING_SLOTS];
};

/* This rank's array in a gather, which reads `from`, or in a scatter, which writes `to`. */
struct local_array {
    bool to_owner;
    const void *from;
    void *to;
    int64_t run, pitch; /* runs of `run` bytes that start `pitch` apart */
    int64_t bytes, done;
    hoist_memory memory;
    bool past_caches; /* it goes to the slots by ring_write */
};

void team_open(struct team *team, MPI_Comm comm, int owner, int64_t slot_bytes,
               const struct gpu_queue *pattern, struct gpu *gpu)
{
    *team = (struct team){.comm = comm, .owner = owner, .array_queue = *pattern};
    team->rank = comm_rank(comm);
    team->size = comm_size(comm);
    ring_open(&team->ring, comm, owner, slot_bytes, pattern->fault);
    comm_barrier(comm);
    if (!team_is_owner(team))
        return;
    team->gpu = gpu;
    team->queue = &gpu->queue;
    team->scope = scope_open(gpu);
    team->pinned = gpu_pin(&gpu->queue, team->ring.slots, ring_bytes(&team->ring));
    team->parts = scope_host(&team->scope, team->size, sizeof *team->parts);
    team->pipelines = scope_host(&team->scope, team->size, sizeof *team->pipelines);
    for (int i = 0; team->pipelines && i < team->size * RING_SLOTS; i++)
        team->pipelines[i / RING_SLOTS].events[i % RING_SLOTS] = gpu_event_create(&gpu->queue);
}

static void close_array_queue(struct team *team)
{
    if (!team->array_queue.state)
        return;
    const struct gpu_selection selection = gpu_select(&team->array_queue);
    gpu_close(&team->array_queue);
    gpu_restore(selection);
}

void team_close(struct team *team)
{
    if (team->size == 0)
        return;
    close_array_queue(team);
    for (int i = 0; team->pipelines && i < team->size * RING_SLOTS; i++)
        gpu_event_destroy(&team->gpu->queue,
                          team->pipelines[i / RING_SLOTS].events[i % RING_SLOTS]);
    if (team->pinned)
        team->gpu->queue.backend->runtime->unpin(&team->gpu->queue, team->ring.slots);
    scope_close(&team->scope);
    ring_close(&team->ring);
    comm_free(&team->comm);
}

static int locate(const struct team *team, const void *array)
{
    return team->array_queue.backend->runtime->locate(team->array_queue.checking, array);
}

void team_check_array(struct team *team, const char *name, const void *array, int64_t bytes,
                      hoist_memory memory)
{
    gpu_check_array(&team->array_queue, name, array, bytes, memory);
}

/* Copies the array's next `bytes` to or from `packed`: on the queue, or without one on the host. */
static void copy_span(struct gpu_queue *queue, const struct local_array *local, char *packed,
                      int64_t bytes, enum gpu_direction direction)
{
    for (int64_t at = local->done, left = bytes; left > 0;) {
        const int64_t within = at % local->run, offset = at / local->run * local->pitch + within;
        const int64_t length = smaller(local->run - within, left);
        const int64_t count = queue && length == local->run ? left / length : 1;
        void *to = local->to_owner ? advance(packed, bytes - left) : advance(local->to, offset);
        const void *from =
            local->to_owner ? advance_const(local->from, offset) : advance(packed, bytes - left);
        if (queue)
            gpu_copy_2d(queue, to, local->to_owner ? length : local->pitch, from,
                        local->to_owner ? local->pitch : length, length, count, direction);
        else if (to && from && local->past_caches)
            ring_write(to, from, length);
        else if (to && from)
            memcpy(to, from, (size_t)length);
        at += length * count;
        left -= length * count;
    }
}

/* Copies between a slot and this rank's device array, which the owner's queue cannot reach. */
static void copy_device_array(struct team *team, const struct local_array *local, char *slot,
                              int64_t bytes)
{
    struct gpu_queue *queue = &team->array_queue;
    const int device = locate(team, local->to_owner ? local->from : local->to);
    if (device != queue->device)
        close_array_queue(team);
    queue->device = device;
    const struct gpu_selection selection = gpu_select(queue);
    if (!queue->state)
        gpu_open(queue);
    copy_span(queue, local, slot, bytes, local->to_owner ? GPU_DOWNLOAD : GPU_UPLOAD);
    gpu_synchronize(queue);
    if (faulted(queue->fault))
        gpu_close(queue);
    gpu_restore(selection);
}

static struct fifo *fifo_of(const struct team *team, int rank, bool to_owner)
{
    return to_owner ? &team->ring.fifos[rank].to_owner : &team->ring.fifos[rank].from_owner;
}

/* Moves this rank's next chunk, and sleeps until its FIFO has space or data. */
static void move_own_chunk(struct team *team, struct local_array *local)
{
    struct fifo *fifo = fifo_of(team, team->rank, local->to_owner);
    const int64_t bytes = smaller(team->ring.slot_bytes, local->bytes - local->done);
    char *slot =
        (local->to_owner ? ring_await_space : ring_await_chunk)(&team->ring, team->rank, fifo);
    if (local->memory == HOIST_DEVICE)
        copy_device_array(team, local, slot, bytes);
    else
        copy_span(NULL, local, slot, bytes, GPU_WITHIN);
    ring_advance(local->to_owner ? &fifo->filled : &fifo->drained);
    local->done += bytes;
}

/* How many of a rank's chunks the next copy should take. A long copy uses the link better, so while
 * that is `busy` an upload waits for all the slots up to the end of the ring buffer. */
static int64_t chunks_to_start(const struct team_pipeline *pipeline, struct fifo *fifo,
                               bool to_owner, bool busy)
{
    const uint32_t chunk = pipeline->first + (uint32_t)pipeline->started;
    const int64_t run =
        smaller(RING_SLOTS - chunk % RING_SLOTS, pipeline->chunks - pipeline->started);
    if (!to_owner)
        return chunk - atomic_load(&fifo->drained) < RING_SLOTS;
    const int64_t ready = (uint32_t)(atomic_load(&fifo->filled) - chunk);
    return ready >= run ? run : (busy ? 0 : ready);
}

/* Starts the device's copies that one rank's FIFO allows, and hands on the slots of those that have
 * ended. Returns whether it did either. `under_way` counts the chunks in all ranks' copies. */
static bool progress_device_copies(struct team *team, int rank, bool to_owner, int64_t *under_way)
{
    struct gpu_queue *queue = team->queue;
    struct team_pipeline *pipeline = &team->pipelines[rank];
    struct fifo *fifo = fifo_of(team, rank, to_owner);
    const int64_t before = pipeline->started + pipeline->finished, size = team->ring.slot_bytes;
    while (pipeline->started < pipeline->chunks) {
        int64_t count = chunks_to_start(pipeline, fifo, to_owner, *under_way >= BUSY_CHUNKS);
        if (count == 0)
            break;
        void *slot = ring_slot(&team->ring, rank, pipeline->first + (uint32_t)pipeline->started);
        void *device = advance(team->parts[rank].at, pipeline->started * size);
        gpu_copy(queue, to_owner ? device : slot, to_owner ? slot : device,
                 smaller(count * size, team->parts[rank].bytes - pipeline->started * size),
                 to_owner ? GPU_UPLOAD : GPU_DOWNLOAD);
        for (*under_way += count; count > 0; count--)
            gpu_event_record(queue, pipeline->events[pipeline->started++ % RING_SLOTS]);
    }
    for (; pipeline->finished < pipeline->started &&
           gpu_event_done(queue, pipeline->events[pipeline->finished % RING_SLOTS]);
         pipeline->finished++, --*under_way)
        ring_advance(to_owner ? &fifo->drained : &fifo->filled);
    return pipeline->started + pipeline->finished > before;
}

/* The owner's array needs no slots if it lies on the owner's device. */
static void copy_in_place(struct team *team, struct local_array *local)
{
    struct gpu_queue *queue = team->queue;
    void *part = team->parts[team->rank].at;
    if (local->bytes == 0 || local->memory != HOIST_DEVICE ||
        locate(team, local->to_owner ? local->from : local->to) != queue->device)
        return;
    copy_span(queue, local, part, local->bytes, GPU_WITHIN);
    team->pipelines[team->rank].chunks = 0;
    local->done = local->bytes;
}

static void run_as_owner(struct team *team, struct local_array *local)
{
    const bool to_owner = local->to_owner;
    for (int r = 0; r < team->size; r++) {
        struct team_pipeline *pipeline = &team->pipelines[r];
        struct fifo *fifo = fifo_of(team, r, to_owner);
        pipeline->chunks = ceil_div(team->parts[r].bytes, team->ring.slot_bytes);
        pipeline->started = pipeline->finished = 0;
        pipeline->first = atomic_load(to_owner ? &fifo->drained : &fifo->filled);
        *(to_owner ? &team->bytes_in : &team->bytes_out) += team->parts[r].bytes;
    }
    copy_in_place(team, local);
    for (int r = 0; r < team->size; r++)
        team->bytes_through_host += team->pipelines[r].chunks > 0 ? team->parts[r].bytes : 0;
    struct fifo *own = fifo_of(team, team->rank, to_owner);
    int64_t under_way = 0;
    for (bool open = true; open;) {
        const uint32_t full = atomic_load(&own->filled) - atomic_load(&own->drained);
        bool moved = local->done < local->bytes && (to_owner ? full < RING_SLOTS : full > 0);
        if (moved)
            move_own_chunk(team, local);
        open = local->done < local->bytes;
        for (int r = 0; r < team->size; r++) {
            moved |= progress_device_copies(team, r, to_owner, &under_way);
            open |= team->pipelines[r].finished < team->pipelines[r].chunks;
        }
        if (open && !moved)
            sched_yield();
    }
    gpu_synchronize(team->queue);
}

static void move_array(struct team *team, struct local_array local)
{
    local.past_caches = local.to_owner && team->size >= RANKS_TO_FILL_LINK;
    if (team_is_owner(team))
        run_as_owner(team, &local);
    while (local.done < local.bytes)
        move_own_chunk(team, &local);
}

void team_gather(struct team *team, const void *array, int64_t bytes, hoist_memory memory)
{
    move_array(team, (struct local_array){.to_owner = true,
                                          .from = array,
                                          .run = bytes,
                                          .pitch = bytes,
                                          .bytes = bytes,
                                          .memory = memory});
}

void team_scatter(struct team *team, void *array, int64_t bytes, hoist_memory memory)
{
    move_array(team,
               (struct local_array){
                   .to = array, .run = bytes, .pitch = bytes, .bytes = bytes, .memory = memory});
}

void team_move_strided(struct team *team, bool to_owner, void *array, int64_t bytes, int64_t pitch,
                       int64_t count, hoist_memory memory)
{
    const int64_t run = pitch == bytes ? bytes * count : bytes;
    move_array(team, (struct local_array){to_owner, array, array, run, larger(pitch, run),
                                          bytes * count, .memory = memory});
}

static void send_message(struct team *team, int guest, bool to_owner, const void *message,
                         size_t bytes)
{
    struct fifo *fifo = fifo_of(team, guest, to_owner);
    for (int64_t at = 0, left; (left = (int64_t)bytes - at) > 0; at += team->ring.slot_bytes) {
        memcpy(ring_await_space(&team->ring, guest, fifo), (const char *)message + at,
               (size_t)smaller(left, team->ring.slot_bytes));
        ring_advance(&fifo->filled);
    }
}

static void receive_message(struct team *team, int guest, bool to_owner, void *message,
                            size_t bytes)
{
    struct fifo *fifo = fifo_of(team, guest, to_owner);
    for (int64_t at = 0, left; (left = (int64_t)bytes - at) > 0; at += team->ring.slot_bytes) {
        memcpy((char *)message + at, ring_await_chunk(&team->ring, guest, fifo),
               (size_t)smaller(left, team->ring.slot_bytes));
        ring_advance(&fifo->drained);
    }
}

void team_send_to_owner(struct team *team, const void *message, size_t bytes)
{
    send_message(team, team->rank, true, message, bytes);
}

void team_receive_from(struct team *team, int guest, void *message, size_t bytes)
{
    receive_message(team, guest, true, message, bytes);
}

void team_broadcast(struct team *team, void *message, size_t bytes)
{
    if (!team_is_owner(team))
        receive_message(team, team->rank, false, message, bytes);
    for (int r = 0; team_is_owner(team) && r < team->size; r++)
        if (r != team->owner)
            send_message(team, r, false, message, bytes);
}

void team_gather_messages(struct team *team, const void *message, size_t bytes, void *all)
{
    if (!team_is_owner(team))
        team_send_to_owner(team, message, bytes);
    for (int r = 0; team_is_owner(team) && r < team->size; r++) {
        void *to = (char *)all + (size_t)r * bytes;
        if (r == team->owner)
            memcpy(to, message, bytes);
        else
            team_receive_from(team, r, to, bytes);
    }
}

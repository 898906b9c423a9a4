/* A bulk transfer is a pipeline per member: the member copies chunks between its array and its
 * slots while the device copies other chunks between the slots and its memory. The owner starts
 * those device copies for all members, and works its own end of its own pipeline in between. */
#include "dist/team/team.h"

#include <sched.h>
#include <string.h>

/* The owner's view of one member's transfer. */
struct team_flow {
    int64_t chunks, started, finished;
    uint32_t first; /* the fifo's number for chunk 0 */
    struct gpu_event *events[RING_SLOTS];
};

/* A member's own end of a transfer. Exactly one of `from` and `to` is used. */
struct own_end {
    bool up;
    const void *from;
    void *to;
    int64_t run, pitch; /* the array has runs of bytes, a pitch apart */
    int64_t bytes, done;
    hoist_memory memory;
};

void team_open(struct team *team, MPI_Comm comm, int owner, int64_t slot_bytes,
               const struct gpu_queue *pattern, struct gpu *gpu)
{
    *team = (struct team){.comm = comm, .owner = owner, .array_queue = *pattern};
    MPI_Comm_rank(comm, &team->rank);
    MPI_Comm_size(comm, &team->size);
    ring_open(&team->ring, comm, owner, slot_bytes, pattern->fault);
    MPI_Barrier(comm);
    if (!team_is_owner(team))
        return;
    team->gpu = gpu;
    team->queue = &gpu->queue;
    team->scope = scope_open(gpu);
    team->pinned = gpu_pin(&gpu->queue, team->ring.slots, ring_bytes(&team->ring));
    team->parts = scope_host(&team->scope, team->size, sizeof *team->parts);
    team->flows = scope_host(&team->scope, team->size, sizeof *team->flows);
    for (int i = 0; team->flows && i < team->size * RING_SLOTS; i++)
        team->flows[i / RING_SLOTS].events[i % RING_SLOTS] = gpu_event_create(&gpu->queue);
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
    for (int i = 0; team->flows && i < team->size * RING_SLOTS; i++)
        gpu_event_destroy(&team->gpu->queue, team->flows[i / RING_SLOTS].events[i % RING_SLOTS]);
    if (team->pinned)
        team->gpu->queue.backend->runtime->unpin(&team->gpu->queue, team->ring.slots);
    scope_close(&team->scope);
    ring_close(&team->ring);
    MPI_Comm_free(&team->comm);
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
static void copy_span(struct gpu_queue *queue, const struct own_end *end, char *packed,
                      int64_t bytes, enum gpu_direction direction)
{
    for (int64_t at = end->done, left = bytes; left > 0;) {
        const int64_t within = at % end->run, offset = at / end->run * end->pitch + within;
        const int64_t length = smaller(end->run - within, left);
        const int64_t count = queue && length == end->run ? left / length : 1;
        void *to = end->up ? advance(packed, bytes - left) : advance(end->to, offset);
        const void *from =
            end->up ? advance_const(end->from, offset) : advance(packed, bytes - left);
        if (queue)
            gpu_copy_2d(queue, to, end->up ? length : end->pitch, from,
                        end->up ? end->pitch : length, length, count, direction);
        else if (to && from)
            memcpy(to, from, (size_t)length);
        at += length * count;
        left -= length * count;
    }
}

/* Copies between a slot and a device array that the owner's queue cannot reach. */
static void visit(struct team *team, const struct own_end *end, char *slot, int64_t bytes)
{
    struct gpu_queue *queue = &team->array_queue;
    const int device = locate(team, end->up ? end->from : end->to);
    if (device != queue->device)
        close_array_queue(team);
    queue->device = device;
    const struct gpu_selection selection = gpu_select(queue);
    if (!queue->state)
        gpu_open(queue);
    copy_span(queue, end, slot, bytes, end->up ? GPU_DOWNLOAD : GPU_UPLOAD);
    gpu_synchronize(queue);
    if (faulted(queue->fault))
        gpu_close(queue);
    gpu_restore(selection);
}

static struct fifo *fifo_of(const struct team *team, int member, bool up)
{
    return up ? &team->ring.fifos[member].up : &team->ring.fifos[member].down;
}

/* Moves this member's next chunk, sleeping until its fifo allows it. */
static void move_own_chunk(struct team *team, struct own_end *end)
{
    struct fifo *fifo = fifo_of(team, team->rank, end->up);
    const int64_t bytes = smaller(team->ring.slot_bytes, end->bytes - end->done);
    char *slot = (end->up ? ring_await_space : ring_await_chunk)(&team->ring, team->rank, fifo);
    if (end->memory == HOIST_DEVICE)
        visit(team, end, slot, bytes);
    else
        copy_span(NULL, end, slot, bytes, GPU_WITHIN);
    ring_advance(end->up ? &fifo->filled : &fifo->drained);
    end->done += bytes;
}

/* Starts and retires the device's copies for one member, and returns whether it did either. */
static bool serve_member(struct team *team, int member, bool up)
{
    struct gpu_queue *queue = team->queue;
    struct team_flow *flow = &team->flows[member];
    struct fifo *fifo = fifo_of(team, member, up);
    const int64_t before = flow->started + flow->finished, size = team->ring.slot_bytes;
    for (; flow->started < flow->chunks; flow->started++) {
        const uint32_t chunk = flow->first + (uint32_t)flow->started;
        if (up ? chunk == atomic_load(&fifo->filled)
               : chunk - atomic_load(&fifo->drained) == RING_SLOTS)
            break;
        void *slot = ring_slot(&team->ring, member, chunk);
        void *device = advance(team->parts[member].at, flow->started * size);
        gpu_copy(queue, up ? device : slot, up ? slot : device,
                 smaller(size, team->parts[member].bytes - flow->started * size),
                 up ? GPU_UPLOAD : GPU_DOWNLOAD);
        gpu_event_record(queue, flow->events[flow->started % RING_SLOTS]);
    }
    for (; flow->finished < flow->started &&
           gpu_event_done(queue, flow->events[flow->finished % RING_SLOTS]);
         flow->finished++)
        ring_advance(up ? &fifo->drained : &fifo->filled);
    return flow->started + flow->finished > before;
}

/* The owner's array needs no slots if it lies on the owner's device. */
static void copy_in_place(struct team *team, struct own_end *end)
{
    struct gpu_queue *queue = team->queue;
    void *part = team->parts[team->rank].at;
    if (end->bytes == 0 || end->memory != HOIST_DEVICE ||
        locate(team, end->up ? end->from : end->to) != queue->device)
        return;
    copy_span(queue, end, part, end->bytes, GPU_WITHIN);
    team->flows[team->rank].chunks = 0;
    end->done = end->bytes;
}

static void lead_transfer(struct team *team, struct own_end *end)
{
    const bool up = end->up;
    for (int m = 0; m < team->size; m++) {
        struct team_flow *flow = &team->flows[m];
        struct fifo *fifo = fifo_of(team, m, up);
        flow->chunks = ceil_div(team->parts[m].bytes, team->ring.slot_bytes);
        flow->started = flow->finished = 0;
        flow->first = atomic_load(up ? &fifo->drained : &fifo->filled);
        *(up ? &team->bytes_in : &team->bytes_out) += team->parts[m].bytes;
    }
    copy_in_place(team, end);
    for (int m = 0; m < team->size; m++)
        team->bytes_through_host += team->flows[m].chunks > 0 ? team->parts[m].bytes : 0;
    struct fifo *own = fifo_of(team, team->rank, up);
    for (bool open = true; open;) {
        const uint32_t full = atomic_load(&own->filled) - atomic_load(&own->drained);
        bool moved = end->done < end->bytes && (up ? full < RING_SLOTS : full > 0);
        if (moved)
            move_own_chunk(team, end);
        open = end->done < end->bytes;
        for (int m = 0; m < team->size; m++) {
            moved |= serve_member(team, m, up);
            open |= team->flows[m].finished < team->flows[m].chunks;
        }
        if (open && !moved)
            sched_yield();
    }
    gpu_synchronize(team->queue);
}

static void transfer(struct team *team, struct own_end end)
{
    if (team_is_owner(team))
        lead_transfer(team, &end);
    while (end.done < end.bytes)
        move_own_chunk(team, &end);
}

void team_gather(struct team *team, const void *array, int64_t bytes, hoist_memory memory)
{
    transfer(team, (struct own_end){.up = true,
                                    .from = array,
                                    .run = bytes,
                                    .pitch = bytes,
                                    .bytes = bytes,
                                    .memory = memory});
}

void team_scatter(struct team *team, void *array, int64_t bytes, hoist_memory memory)
{
    transfer(team,
             (struct own_end){
                 .to = array, .run = bytes, .pitch = bytes, .bytes = bytes, .memory = memory});
}

void team_move_strided(struct team *team, bool up, void *array, int64_t bytes, int64_t pitch,
                       int64_t count, hoist_memory memory)
{
    const int64_t run = pitch == bytes ? bytes * count : bytes;
    transfer(team,
             (struct own_end){up, array, array, run, larger(pitch, run), bytes * count, 0, memory});
}

static void put(struct team *team, int guest, bool up, const void *message, size_t bytes)
{
    struct fifo *fifo = fifo_of(team, guest, up);
    for (int64_t at = 0, left; (left = (int64_t)bytes - at) > 0; at += team->ring.slot_bytes) {
        memcpy(ring_await_space(&team->ring, guest, fifo), (const char *)message + at,
               (size_t)smaller(left, team->ring.slot_bytes));
        ring_advance(&fifo->filled);
    }
}

static void get(struct team *team, int guest, bool up, void *message, size_t bytes)
{
    struct fifo *fifo = fifo_of(team, guest, up);
    for (int64_t at = 0, left; (left = (int64_t)bytes - at) > 0; at += team->ring.slot_bytes) {
        memcpy((char *)message + at, ring_await_chunk(&team->ring, guest, fifo),
               (size_t)smaller(left, team->ring.slot_bytes));
        ring_advance(&fifo->drained);
    }
}

void team_send_to_owner(struct team *team, const void *message, size_t bytes)
{
    put(team, team->rank, true, message, bytes);
}

void team_receive_from(struct team *team, int guest, void *message, size_t bytes)
{
    get(team, guest, true, message, bytes);
}

void team_broadcast(struct team *team, void *message, size_t bytes)
{
    if (!team_is_owner(team))
        get(team, team->rank, false, message, bytes);
    for (int m = 0; team_is_owner(team) && m < team->size; m++)
        if (m != team->owner)
            put(team, m, false, message, bytes);
}

void team_gather_messages(struct team *team, const void *message, size_t bytes, void *all)
{
    if (!team_is_owner(team))
        team_send_to_owner(team, message, bytes);
    for (int m = 0; team_is_owner(team) && m < team->size; m++) {
        void *to = (char *)all + (size_t)m * bytes;
        if (m == team->owner)
            memcpy(to, message, bytes);
        else
            team_receive_from(team, m, to, bytes);
    }
}

/* Batches in host memory, by double buffering. Sub-batches are packed into one of two pinned slots,
 * each with a copy on the device. While the device works on one sub-batch, the host unpacks the one
 * before, and packs and uploads the next. A packed batch keeps its kind, without the padding. */
#include "batch/job.h"

#include <string.h>

/* In checking mode slots are tiny, so that small tests have many sub-batches. Each array in a slot
 * starts at a multiple of ALIGNMENT. */
enum { CHECKING_SLOT = 8192, ALIGNMENT = 16, ARRAYS = 5 * BATCH_OPERANDS + 2 };

struct slot {
    char *host, *device;
    struct gpu_event *uploaded, *done;
    int64_t first, count; /* the members in it */
};

/* One pass over a slot's arrays, which packs them if `in`, and otherwise unpacks the results. The
 * same code does both, so the layouts agree. */
struct walk {
    const struct batch_job *job;
    const struct slot *slot;
    bool in;
    int64_t at;
    struct batch_job packed;
};

/* A bad member is not copied, and the kernel finds it bad again. */
static int64_t entries_of(const struct batch_args *a, int operand, int64_t k)
{
    const struct extent e = batched_extent(a, operand, k);
    const bool sound = a->shapes[operand].kind != HOIST_POINTERS ||
                       (within_bounds(&a->shapes[operand], e) && a->arrays[operand].pointers[k]);
    return sound ? e.rows * e.columns : 0;
}

static int64_t packed_bytes(const struct batch_job *job, int64_t k)
{
    const int64_t word = sizeof(int64_t);
    int64_t bytes = word + job->list_length * job->list_entry_bytes;
    for (int operand = 0; operand < job->args.operands; operand++) {
        const struct batch_arrays *own = &job->args.arrays[operand];
        bytes += entries_of(&job->args, operand, k) * scalar_bytes(job->type) +
                 word * (!!own->pointers + !!own->rows + !!own->columns + !!own->leading);
    }
    return bytes;
}

/* Starts an array, and returns its address on the device. */
static void *begin_array(struct walk *w)
{
    w->at = ceil_div(w->at, ALIGNMENT) * ALIGNMENT;
    return w->slot->device + w->at;
}

/* Packs or unpacks `count` runs of `bytes`, which lie a pitch apart in the caller's array. Only
 * `written` ones are unpacked. */
static void pass_runs(struct walk *w, void *array, int64_t bytes, int64_t pitch, int64_t count,
                      bool written)
{
    const bool joined = pitch == bytes;
    const int64_t length = joined ? bytes * count : bytes, runs = joined ? 1 : count;
    for (int64_t run = 0; length > 0 && run < runs && (w->in || written); run++) {
        char *own = (char *)array + run * pitch, *packed = w->slot->host + w->at + run * length;
        memcpy(w->in ? packed : own, w->in ? own : packed, (size_t)length);
    }
    w->at += bytes * count;
}

static void pass_regular(struct walk *w, int operand)
{
    const struct batch_shape *s = &w->job->args.shapes[operand];
    const int64_t size = scalar_bytes(w->job->type), first = w->slot->first, count = w->slot->count;
    const bool written = w->job->written[operand], strided = s->kind == HOIST_STRIDED;
    char *data = w->job->args.arrays[operand].data;
    w->packed.args.arrays[operand].data = begin_array(w);
    w->packed.args.shapes[operand].leading = s->rows;
    w->packed.args.shapes[operand].stride = strided ? s->rows * s->columns : count;
    if (s->rows == 0 || s->columns == 0)
        return;
    if (strided && s->leading == s->rows)
        pass_runs(w, data + first * s->stride * size, s->rows * s->columns * size, s->stride * size,
                  count, written);
    for (int64_t k = first; strided && s->leading > s->rows && k < first + count; k++)
        pass_runs(w, data + k * s->stride * size, s->rows * size, s->leading * size, s->columns,
                  written);
    for (int64_t j = 0; !strided && j < s->columns; j++)
        pass_runs(w, data + (first + j * s->leading * s->stride) * size, count * size,
                  s->stride * size, s->rows, written);
}

/* Makes room for a word for each member, and returns it on the host. */
static void *take_words(struct walk *w, void **on_device)
{
    *on_device = begin_array(w);
    void *words = w->slot->host + w->at;
    w->at += w->slot->count * (int64_t)sizeof(int64_t);
    return words;
}

static void pass_pointers(struct walk *w, int operand)
{
    const struct batch_args *a = &w->job->args;
    const struct batch_arrays *own = &a->arrays[operand];
    const int64_t size = scalar_bytes(w->job->type);
    void *device[4] = {NULL};
    void **pointers = take_words(w, &device[0]);
    int64_t *rows = own->rows ? take_words(w, &device[1]) : NULL;
    int64_t *columns = own->columns ? take_words(w, &device[2]) : NULL;
    /* A packed member's leading dimension is its number of rows. */
    w->packed.args.arrays[operand] =
        (struct batch_arrays){NULL, device[0], device[1], device[2], device[1]};
    w->packed.args.shapes[operand].leading = a->shapes[operand].rows;
    begin_array(w);
    for (int64_t i = 0, k = w->slot->first; i < w->slot->count; i++, k++) {
        const struct extent e = batched_extent(a, operand, k);
        const bool filled = entries_of(a, operand, k) > 0;
        pointers[i] = filled ? w->slot->device + w->at : NULL;
        if (rows)
            rows[i] = e.leading < e.rows ? -1 : e.rows;
        if (columns)
            columns[i] = e.columns;
        if (filled)
            pass_runs(w, own->pointers[k], e.rows * size, e.leading * size, e.columns,
                      w->job->written[operand]);
    }
}

static void pass_list(struct walk *w)
{
    const struct batch_job *job = w->job;
    const int64_t size = job->list_entry_bytes, count = w->slot->count, length = job->list_length;
    char *list = advance(job->args.list, w->slot->first * job->args.list_stride * size);
    w->packed.args.list = begin_array(w);
    if (job->args.shapes[0].kind == HOIST_INTERLEAVED) {
        w->packed.args.list_step = count;
        pass_runs(w, list, count * size, job->args.list_step * size, length, job->list_written);
    } else {
        pass_runs(w, list, count * length * size, 0, 1, job->list_written);
    }
}

/* What is only read comes first. Returns the offset from which the slot must come back. */
static int64_t walk_slot(struct walk *w)
{
    const struct batch_job *job = w->job;
    int64_t results = 0;
    w->packed = *job;
    w->packed.args.n = w->packed.args.count = w->slot->count;
    for (int written = 0; written < 2; written++) {
        results = w->at;
        for (int operand = 0; operand < job->args.operands; operand++)
            if (job->written[operand] == written)
                (job->args.shapes[operand].kind == HOIST_POINTERS ? pass_pointers
                                                                  : pass_regular)(w, operand);
    }
    pass_list(w);
    void *info;
    const void *infos = take_words(w, &info);
    w->packed.args.info = info;
    if (!w->in && job->args.info)
        memcpy(job->args.info + w->slot->first, infos, (size_t)w->slot->count * sizeof(int64_t));
    return results;
}

static void start_sub_batch(hoist_queue *queue, const struct batch_job *job,
                            const struct slot *slot)
{
    struct gpu_queue *main = &queue->gpu.queue, *copies = &queue->gpu.copies;
    struct walk w = {job, slot, .in = true};
    const int64_t results = walk_slot(&w);
    gpu_copy(copies, slot->device, slot->host, w.at, GPU_UPLOAD);
    gpu_event_record(copies, slot->uploaded);
    gpu_event_follow(main, slot->uploaded);
    launch_job(queue, &w.packed);
    gpu_copy(main, slot->host + results, slot->device + results, w.at - results, GPU_DOWNLOAD);
    gpu_event_record(main, slot->done);
}

static void finish_sub_batch(hoist_queue *queue, const struct batch_job *job, struct slot *slot)
{
    if (slot->count > 0)
        gpu_event_wait(&queue->gpu.queue, slot->done);
    if (slot->count > 0 && !faulted(&queue->fault))
        walk_slot(&(struct walk){job, slot, .in = false});
    slot->count = 0;
}

/* Half the batch at most, so that even a small one is pipelined, but room for any one member. */
static int64_t slot_capacity(hoist_queue *queue, const struct batch_job *job, int *slots)
{
    int64_t total = 0, largest = 0;
    for (int64_t k = 0; k < job->args.count; k++) {
        const int64_t bytes = packed_bytes(job, k);
        total += bytes;
        largest = larger(largest, bytes);
    }
    const int64_t room = pool_available(&queue->gpu.memory),
                  tuned = queue->gpu.tuning.batch.slot_bytes;
    const int64_t usual = queue->gpu.queue.checking ? smaller(tuned, CHECKING_SLOT) : tuned;
    const int64_t capacity = larger(largest, smaller(smaller(usual, room / 4), ceil_div(total, 2)));
    *slots =
        capacity < total && 2 * pool_block_bytes(capacity + (int64_t)ARRAYS * ALIGNMENT) <= room
            ? 2
            : 1;
    return capacity;
}

void pipeline_job(hoist_queue *queue, const struct batch_job *job)
{
    struct gpu_queue *main = &queue->gpu.queue;
    struct scope scope = scope_open(&queue->gpu);
    struct slot slots[2] = {{0}};
    int count;
    const int64_t capacity = slot_capacity(queue, job, &count),
                  bytes = capacity + (int64_t)ARRAYS * ALIGNMENT;
    /* Slots of another size would otherwise pile up in the pools. */
    if (bytes > queue->slot_bytes || (main->checking && bytes != queue->slot_bytes)) {
        pool_trim(&queue->gpu.memory);
        pool_trim(&queue->gpu.pinned);
        queue->slot_bytes = bytes;
    }
    for (int i = 0; i < count; i++) {
        slots[i].host = scope_pinned(&scope, bytes, 1);
        slots[i].device = scope_device(&scope, bytes, 1);
        slots[i].uploaded = gpu_event_create(main);
        slots[i].done = gpu_event_create(main);
    }
    gpu_synchronize(main);
    for (int64_t k = 0, turn = 0; k < job->args.count && !faulted(&queue->fault); turn++) {
        struct slot *slot = &slots[turn % count];
        finish_sub_batch(queue, job, slot);
        slot->first = k;
        for (int64_t left = capacity; k < job->args.count && (left -= packed_bytes(job, k)) >= 0;)
            k++;
        slot->count = k - slot->first;
        start_sub_batch(queue, job, slot);
    }
    gpu_synchronize(&queue->gpu.copies);
    gpu_synchronize(main);
    for (int i = 0; i < count; i++) {
        finish_sub_batch(queue, job, &slots[i]);
        gpu_event_destroy(main, slots[i].uploaded);
        gpu_event_destroy(main, slots[i].done);
    }
    scope_close(&scope);
}

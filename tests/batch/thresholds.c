/* Lowers each threshold of struct batch_tuning that chooses a path. The launches show that the path
 * is taken, and the results must keep their bits. */
#include "batch/queue.h"
#include "gpu/kernels/batch/table.h"

#include "suites.h"

/* The launches of one call, and the arguments of the last. */
struct launches {
    int count;
    struct batch_args last;
};

static const struct gpu_batch_kernels *real_kernels;
static struct launches seen;

static void record_launch(struct gpu_queue *queue, const void *args)
{
    seen.count++;
    seen.last = *(const struct batch_args *)args;
    (seen.last.routine == BATCH_LU ? real_kernels->batched_lu : real_kernels->batched_gemm)(queue,
                                                                                            args);
}

/* Solves with the queue's own thresholds, then with `lowered`, and gives the launches of each. */
static void compare(hoist_queue *queue, const struct problem *p, struct placement placement,
                    struct batch_tuning lowered, struct launches launches[2])
{
    const struct gpu_backend *backend = queue->gpu.queue.backend;
    const struct batch_tuning usual = queue->gpu.tuning.batch;
    const struct gpu_batch_kernels recording = {.batched_lu = record_launch,
                                                .batched_gemm = record_launch};
    struct gpu_backend observed = *backend;
    const struct output *outputs[2];
    real_kernels = backend->batch[p->type];
    observed.batch[p->type] = &recording;
    queue->gpu.queue.backend = &observed;
    for (int i = 0; i < 2; i++) {
        seen = (struct launches){0};
        queue->gpu.tuning.batch = i ? lowered : usual;
        outputs[i] = solve(queue, p, placement);
        launches[i] = seen;
    }
    queue->gpu.tuning.batch = usual;
    queue->gpu.queue.backend = backend;
    for (int64_t k = 0; k < p->count; k++)
        check_same(p, &outputs[0][k], &outputs[1][k]);
}

static void blocks_loop_over_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct problem p = problem_random(routine, type, 9, 10);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    lowered.most_blocks = 3;
    compare(queue, &p, placed(ON_DEVICE, HOIST_STRIDED), lowered, launches);
    CHECK(launches[0].last.launch.blocks == 10 && launches[1].last.launch.blocks == 3);
}

static void one_size_class_takes_all(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct problem p = problem_ragged(routine, type, 20, 8);
    struct placement placement = placed(ON_DEVICE, HOIST_POINTERS);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    placement.slack = 500;
    lowered.staged_classes = 1;
    compare(queue, &p, placement, lowered, launches);
    /* One more launch is for members that may not fit shared memory. */
    CHECK(launches[0].count > 2 && launches[1].count == 2);
}

static void items_loop_over_tiles(hoist_queue *queue, enum routine routine, hoist_type type)
{
    struct problem p = problem_new(routine, type, 0, 3);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    p.alpha = 1;
    problem_fill(&p, (struct shape){13, 9, 5});
    lowered.gemm_items = 2 * p.count;
    compare(queue, &p, placed(ON_DEVICE, HOIST_POINTERS), lowered, launches);
    CHECK(launches[0].last.n > lowered.gemm_items && launches[1].last.n == lowered.gemm_items);
}

/* Outside the checking mode the host back end uploads nothing. */
static void slots_hold_one_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *checking = open_queue("check=1");
    const struct problem p = problem_random(routine, type, 5, 8);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    lowered.slot_bytes = 1;
    compare(checking, &p, placed(ON_HOST, HOIST_STRIDED), lowered, launches);
    CHECK(launches[0].count == 2 && launches[1].count == p.count);
    OK(hoist_queue_destroy(checking));
}

const struct queue_test threshold_tests[] = {EACH(blocks_loop_over_members, ONLY(LU)),
                                             EACH(one_size_class_takes_all, ONLY(LU)),
                                             EACH(items_loop_over_tiles, ONLY(MULTIPLY)),
                                             EACH(slots_hold_one_member, ONLY(LU)),
                                             {0}};

/* Lowers each threshold of struct batch_tuning that chooses a path. The launches show that the path
 * is taken, and the results must keep their bits. */
#include "batch/queue.h"
#include "gpu/kernels/batch/groups/table.h"

#include "suites.h"

/* The launches of one call, and the arguments of the last that is not of groups. */
struct launches {
    int count, of_groups;
    struct batch_args last;
    int lanes; /* of the last launch of groups */
};

static const struct gpu_batch_kernels *real_kernels;
static struct launches seen;
static int64_t lowered_shared_bytes; /* unless 0 */

static void record_launch(struct gpu_queue *queue, const void *args)
{
    const struct gpu_group_kernels *groups = real_kernels->groups;
    gpu_launcher *const by_routine[] = {[BATCH_LU] = groups->blocked_lu,
                                        [BATCH_CHOLESKY] = groups->blocked_cholesky,
                                        [BATCH_LU_SOLVE] = groups->blocked_solve,
                                        [BATCH_CHOLESKY_SOLVE] = groups->blocked_solve,
                                        [BATCH_MULTIPLY] = real_kernels->batched_gemm};
    seen.count++;
    seen.last = *(const struct batch_args *)args;
    by_routine[seen.last.routine](queue, args);
}

static void record_groups(struct gpu_queue *queue, const void *args)
{
    const struct batch_args *a = args;
    const struct gpu_group_kernels *groups = real_kernels->groups;
    seen.of_groups++;
    seen.lanes = a->launch.threads;
    (a->routine == BATCH_LU     ? groups->held_lu
     : a->routine == BATCH_EIGH ? groups->grouped_eigh
     : a->routine == BATCH_QR   ? groups->grouped_qr
                                : groups->grouped_least_squares)(queue, args);
}

static int64_t little_shared_memory(const struct gpu_queue *queue)
{
    (void)queue;
    return lowered_shared_bytes;
}

/* Solves with the queue's own thresholds, then with `lowered`, and gives the launches of each. */
static void compare(hoist_queue *queue, const struct problem *p, struct placement placement,
                    struct batch_tuning lowered, struct launches launches[2])
{
    const struct gpu_backend *backend = queue->gpu.queue.backend;
    const struct batch_tuning usual = queue->gpu.tuning.batch;
    const struct gpu_group_kernels groups = {.held_lu = record_groups,
                                             .grouped_qr = record_groups,
                                             .grouped_least_squares = record_groups,
                                             .grouped_eigh = record_groups,
                                             .blocked_lu = record_launch,
                                             .blocked_cholesky = record_launch,
                                             .blocked_solve = record_launch};
    struct gpu_batch_kernels recording = *backend->batch[p->type];
    struct gpu_backend observed = *backend;
    struct gpu_runtime runtime = *backend->runtime;
    const struct output *outputs[2];
    real_kernels = backend->batch[p->type];
    recording.batched_gemm = record_launch;
    recording.groups = &groups;
    observed.batch[p->type] = &recording;
    observed.runtime = &runtime;
    queue->gpu.queue.backend = &observed;
    for (int i = 0; i < 2; i++) {
        seen = (struct launches){0};
        queue->gpu.tuning.batch = i ? lowered : usual;
        if (i && lowered_shared_bytes)
            runtime.shared_bytes = little_shared_memory;
        outputs[i] = solve(queue, p, placement);
        launches[i] = seen;
    }
    lowered_shared_bytes = 0;
    queue->gpu.tuning.batch = usual;
    queue->gpu.queue.backend = backend;
    for (int64_t k = 0; k < p->count; k++)
        check_same(p, &outputs[0][k], &outputs[1][k]);
}

/* With 12 KB the panels are narrow, and with 256 bytes nothing is staged. */
static void panels_shrink_to_fit(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t limits[] = {12 << 10, 256};
    for (int i = 0; i < COUNT(limits) * variant_count(routine); i++) {
        struct problem p = problem_new(routine, type, i / COUNT(limits), 1);
        struct launches launches[2];
        problem_fill(&p, shape_for(&p, 70));
        lowered_shared_bytes = limits[i % COUNT(limits)];
        compare(queue, &p, placed(ON_DEVICE, HOIST_STRIDED), queue->gpu.tuning.batch, launches);
        CHECK(launches[1].count == 1);
        CHECK(launches[1].last.launch.shared_bytes <= limits[i % COUNT(limits)]);
    }
}

static void blocks_loop_over_members(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct problem p = problem_random(routine, type, 66, 5);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    lowered.most_blocks = 3;
    compare(queue, &p, placed(ON_DEVICE, HOIST_STRIDED), lowered, launches);
    CHECK(launches[0].last.launch.blocks == 5 && launches[1].last.launch.blocks == 3);
}

static void one_size_class_takes_all(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct problem p = problem_ragged(routine, type, 90, 6);
    struct placement placement = placed(ON_DEVICE, HOIST_POINTERS);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    /* Even one column within these bounds is too long for shared memory. */
    placement.slack = queue->gpu.queue.backend->runtime->shared_bytes(&queue->gpu.queue) / 4;
    lowered.staged_classes = 1;
    compare(queue, &p, placement, lowered, launches);
    /* One more launch is for members that may not fit shared memory. */
    CHECK(launches[0].count > 2 && launches[1].count == 2 && launches[1].of_groups > 1);
}

/* A large batch gives a small member fewer lanes, and so a warp more members. */
static void members_get_fewer_lanes(hoist_queue *queue, enum routine routine, hoist_type type)
{
    static const int64_t sizes[] = {7, 12, 19};
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const bool ragged = i % 2;
        const struct problem p = ragged ? problem_ragged(routine, type, sizes[i / 2], 35)
                                        : problem_random(routine, type, sizes[i / 2], 35);
        struct batch_tuning lowered = queue->gpu.tuning.batch;
        struct launches launches[2];
        lowered.filling_threads = 0;
        lowered.qr_warp_bytes = lowered.eigh_warp_bytes = 47 << 10;
        compare(queue, &p, placed(ON_DEVICE, ragged ? HOIST_POINTERS : HOIST_STRIDED), lowered,
                launches);
        CHECK(ragged || launches[1].lanes < launches[0].lanes);
        free_scratch();
    }
}

/* With pointers, a bad member must stay out of the vendor's way. Whether the sizes are given for
 * each member is drawn, so it takes several tries to reach the vendor. */
static void vendor_takes_listed_products(hoist_queue *queue, enum routine routine, hoist_type type)
{
    const struct batch_tuning tuning = queue->gpu.tuning.batch;
    const int64_t n = tuning.small_product[type] + 1;
    int reached = 0;
    for (int i = 0; i < 200 && reached < OPERANDS; i++) {
        struct problem p = problem_new(routine, type, any_variant(routine), 5);
        struct placement placement = placed(ON_DEVICE, HOIST_STRIDED);
        p.alpha = 2;
        problem_fill(&p, (struct shape){n, n + 2, 3});
        p.inputs[i % 5].defect = NULL_POINTER;
        p.inputs[i % 5].defective_operand = reached;
        placement.kinds[reached] = HOIST_POINTERS;
        struct laid *laid = lay(queue, &p, placement);
        const hoist_batch *b = laid->arguments.batches[reached];
        reached += !b->member_rows && !b->member_columns && !b->member_leading;
        OK(issue(queue, &p, &laid->arguments));
        judge(&p, collect(laid));
        free_scratch();
    }
    CHECK(reached == OPERANDS && queue->workspace_bytes > 0);
}

static void items_loop_over_tiles(hoist_queue *queue, enum routine routine, hoist_type type)
{
    struct problem p = problem_new(routine, type, 0, 3);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    p.alpha = 1;
    problem_fill(&p, (struct shape){7, 7, 5});
    lowered.gemm_items = 2 * p.count;
    compare(queue, &p, placed(ON_DEVICE, HOIST_POINTERS), lowered, launches);
    CHECK(launches[0].last.n > lowered.gemm_items && launches[1].last.n == lowered.gemm_items);
}

/* Outside the checking mode the host back end uploads nothing. */
static void slots_hold_one_member(hoist_queue *queue, enum routine routine, hoist_type type)
{
    hoist_queue *checking = open_queue("check=1");
    const struct problem p = problem_random(routine, type, 6, 8);
    struct batch_tuning lowered = queue->gpu.tuning.batch;
    struct launches launches[2];
    lowered.slot_bytes = 1;
    compare(checking, &p, placed(ON_HOST, HOIST_STRIDED), lowered, launches);
    CHECK(launches[0].of_groups == 2 && launches[1].of_groups == p.count);
    OK(hoist_queue_destroy(checking));
}

const struct queue_test threshold_tests[] = {
    EACH(blocks_loop_over_members, ONLY(LU)),
    EACH(panels_shrink_to_fit, ONLY(LU) | ONLY(CHOLESKY) | SOLVES),
    EACH(one_size_class_takes_all, ONLY(LU)),
    EACH(members_get_fewer_lanes, ONLY(QR) | ONLY(LEAST_SQUARES) | EIGENPROBLEMS),
    EACH(vendor_takes_listed_products, ONLY(MULTIPLY)),
    EACH(items_loop_over_tiles, ONLY(MULTIPLY)),
    EACH(slots_hold_one_member, ONLY(LU)),
    {0}};

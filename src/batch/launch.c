/* Chooses and launches the kernels of a batch. Small members fall into size classes by their
 * longest side, and the others by their footprint, the shared memory that they need. Their sizes
 * may be on the device, where the host cannot sort them without waiting. So every class that the
 * batch's bounds allow gets a launch, which skips the members of the other classes. */
#include "batch/job.h"

#include "gpu/kernels/batch/groups/table.h"

/* Where sizes vary, all members with no longer side share one launch. */
enum { SMALLEST_CLASS = 8 };

static gpu_launcher *block_kernel(const struct gpu_batch_kernels *kernels,
                                  enum batch_routine routine)
{
    gpu_launcher *const by_routine[] = {[BATCH_LU] = kernels->groups->blocked_lu,
                                        [BATCH_LU_SOLVE] = kernels->groups->blocked_solve,
                                        [BATCH_CHOLESKY] = kernels->groups->blocked_cholesky,
                                        [BATCH_CHOLESKY_SOLVE] = kernels->groups->blocked_solve,
                                        [BATCH_QR] = kernels->batched_qr,
                                        [BATCH_LEAST_SQUARES] = kernels->batched_least_squares,
                                        [BATCH_EIGH] = kernels->batched_eigh};
    return by_routine[routine];
}

static gpu_launcher *group_kernel(const struct gpu_group_kernels *kernels,
                                  enum batch_routine routine)
{
    gpu_launcher *const by_routine[] = {[BATCH_LU] = kernels->held_lu,
                                        [BATCH_LU_SOLVE] = kernels->held_solve,
                                        [BATCH_CHOLESKY] = kernels->held_cholesky,
                                        [BATCH_CHOLESKY_SOLVE] = kernels->held_solve,
                                        [BATCH_QR] = kernels->grouped_qr,
                                        [BATCH_LEAST_SQUARES] = kernels->grouped_least_squares,
                                        [BATCH_EIGH] = kernels->grouped_eigh};
    return by_routine[routine];
}

static bool is_factorization(enum batch_routine routine)
{
    return routine == BATCH_LU || routine == BATCH_CHOLESKY;
}

static bool is_solve(enum batch_routine routine)
{
    return routine == BATCH_LU_SOLVE || routine == BATCH_CHOLESKY_SOLVE;
}

/* The largest footprint in class c, of which a multiprocessor holds 2^c blocks. */
static int64_t class_bytes(int64_t shared, int64_t overhead, int c)
{
    return larger((shared + overhead) / (1 << c) - overhead, 0);
}

/* A multiprocessor has registers for MAX_BLOCK_THREADS threads, which its blocks divide evenly. */
static int block_threads(int64_t shared, int64_t overhead, int64_t bytes)
{
    const int64_t blocks = (shared + overhead) / (bytes + overhead);
    return WARP_THREADS * (int)larger(1, MAX_BLOCK_THREADS / WARP_THREADS / blocks);
}

/* LU and Cholesky can use more than their footprint, so their blocks divide a multiprocessor's
 * shared memory as well as its threads. Three blocks would leave some of the threads unused. */
static void share_among_panels(struct batch_class *launch, int64_t shared, int64_t overhead)
{
    const int64_t fitting = larger(1, (shared + overhead) / (launch->up_to + overhead)),
                  blocks = fitting == 3 ? 2 : smaller(fitting, MAX_BLOCK_THREADS / WARP_THREADS);
    launch->shared_bytes = (shared + overhead) / blocks - overhead;
    launch->threads = block_threads(shared, overhead, launch->shared_bytes);
}

/* A solve needs little shared memory, and has a thread for every few rows of B, or more if fewer
 * blocks fit. */
static int solve_threads(const struct batch_class *launch, const struct batch_shape *b)
{
    enum { THREAD_ROWS = 4 };
    return (int)smaller(SOLVE_THREADS, larger(launch->threads,
                                              b->rows / THREAD_ROWS / WARP_THREADS * WARP_THREADS));
}

/* The largest footprint and scratch of any member within the bounds. */
static void find_greatest_needs(const struct batch_job *job, int64_t *largest, int64_t *scratch)
{
    const struct batch_args *a = &job->args;
    const int64_t size = scalar_bytes(job->type);
    const struct extent bounds[] = {{a->shapes[0].rows, a->shapes[0].columns, 0},
                                    {a->shapes[1].rows, a->shapes[1].columns, 0}};
    *largest = is_factorization(a->routine) || is_solve(a->routine)
                   ? blocked_footprint(a, size, bounds)
                   : footprint(a->routine, size, bounds);
    *scratch = scratch_bytes(a->routine, size, bounds[0]);
    if (a->routine != BATCH_EIGH || !sizes_vary(a))
        return;
    for (int64_t order = smaller(job->list_length, LAST_TALL_PANEL_ORDER); order > GROUP_SIDE;
         order--) {
        const struct extent squares[] = {{order, order, 0}, {order, order, 0}};
        *largest = larger(*largest, footprint(a->routine, size, squares));
        *scratch = larger(*scratch, scratch_bytes(a->routine, size, squares[0]));
    }
}

/* Class -1 has the members that do not fit shared memory. The largest go first, so that the small
 * ones fill the gaps. */
static void launch_blocks(hoist_queue *queue, const struct batch_job *job)
{
    const struct batch_tuning *tuning = &queue->gpu.tuning.batch;
    struct gpu_queue *main = &queue->gpu.queue;
    struct batch_args a = job->args;
    const int64_t shared = main->backend->runtime->shared_bytes(main),
                  overhead = tuning->block_overhead;
    int64_t largest, scratch;
    find_greatest_needs(job, &largest, &scratch);
    for (int c = -1; c < tuning->staged_classes; c++) {
        struct batch_class *launch = &a.launch;
        *launch = (struct batch_class){
            .above = c + 1 < tuning->staged_classes ? class_bytes(shared, overhead, c + 1) : -1,
            .up_to = c < 0 ? largest : smaller(largest, class_bytes(shared, overhead, c)),
            .blocks = smaller(a.count, tuning->most_blocks),
            .staged = c >= 0};
        if (launch->above >= largest)
            continue;
        launch->threads =
            launch->staged ? block_threads(shared, overhead, launch->up_to) : MAX_BLOCK_THREADS;
        launch->shared_bytes = launch->staged ? launch->up_to : scratch;
        if (is_factorization(a.routine))
            share_among_panels(launch, shared, overhead);
        if (is_solve(a.routine))
            launch->threads = solve_threads(launch, &a.shapes[1]);
        if (launch->shared_bytes > shared) {
            launch->shared_bytes = 0;
            launch->workspace_bytes = scratch;
            /* All the workspace is no larger than one member. */
            launch->blocks = smaller(a.count, largest / larger(scratch, 1));
            a.workspace = queue_workspace(queue, launch->blocks * scratch);
        }
        gpu_launch(main, block_kernel(main->backend->batch[job->type], a.routine), &a);
        if (!sizes_vary(&a))
            return;
    }
}

/* The fewest lanes for a member with which enough warps fit a multiprocessor, and with which the
 * batch fills the card. */
static int group_lanes(const struct batch_tuning *tuning, const struct batch_job *job, int64_t side)
{
    const int size = (int)scalar_bytes(job->type);
    const int64_t room =
        job->args.routine == BATCH_EIGH ? tuning->eigh_warp_bytes : tuning->qr_warp_bytes;
    int lanes = 1;
    while (lanes < WARP_THREADS &&
           (plan_slots(&job->args, size, side, lanes, WARP_THREADS / lanes).bytes > room ||
            (job->args.count * lanes < tuning->filling_threads && lanes < side)))
        lanes *= 2;
    return lanes;
}

/* For the members whose side is above `least`, and at most `side`. Size classes end at powers of
 * two. A kernel that holds rows in registers has a lane for each row, up to that power. */
static void launch_groups(struct gpu *gpu, const struct batch_job *job, int64_t least, int64_t side)
{
    const struct gpu_group_kernels *kernels = gpu->queue.backend->batch[job->type]->groups;
    struct batch_args a = job->args;
    const bool held = is_factorization(a.routine) || is_solve(a.routine);
    /* In a small batch, a further launch costs more than slots that are too large. */
    const bool one_class =
        !sizes_vary(&a) || (!held && a.count < gpu->tuning.batch.filling_threads);
    if (held)
        side = smaller(side, larger(a.shapes[0].rows, a.shapes[0].columns));
    while (side > least) {
        int order = 2;
        while (order < side)
            order *= 2;
        const bool last = one_class || order <= SMALLEST_CLASS;
        a.launch = (struct batch_class){
            .above = last ? least : order / 2,
            .up_to = side,
            .threads = held ? order : group_lanes(&gpu->tuning.batch, job, side)};
        gpu_launch(&gpu->queue, group_kernel(kernels, a.routine), &a);
        side = a.launch.above;
    }
}

static void launch_tiny_eigenproblems(struct gpu_queue *queue, const struct batch_job *job)
{
    const struct gpu_batch_kernels *k = queue->backend->batch[job->type];
    gpu_launcher *const tiny[TINY_ORDER] = {k->tiny_eigh_1, k->tiny_eigh_2, k->tiny_eigh_3,
                                            k->tiny_eigh_4, k->tiny_eigh_5, k->tiny_eigh_6};
    const int64_t bound = larger(job->list_length, 1);
    for (int64_t order = sizes_vary(&job->args) ? 1 : bound; order <= smaller(bound, TINY_ORDER);
         order++)
        gpu_launch(queue, tiny[order - 1], &job->args);
}

static bool suits_packed_lu(const struct batch_args *a)
{
    const struct batch_shape *s = &a->shapes[0];
    return a->routine == BATCH_LU && s->kind == HOIST_STRIDED && s->rows >= 2 &&
           s->rows <= PACKED_ORDER && s->columns == s->rows && s->leading == s->rows &&
           s->stride == s->rows * s->rows;
}

static void launch_by_size(hoist_queue *queue, const struct batch_job *job)
{
    const struct batch_args *a = &job->args;
    const struct extent bounds[] = {{a->shapes[0].rows, a->shapes[0].columns, 0},
                                    {a->shapes[1].rows, a->shapes[1].columns, 0}};
    const int64_t side = longest_side(bounds);
    if (side > GROUP_SIDE)
        launch_blocks(queue, job);
    if (side <= GROUP_SIDE || sizes_vary(a))
        launch_groups(&queue->gpu, job, a->routine == BATCH_EIGH ? TINY_ORDER : -1,
                      smaller(side, GROUP_SIDE));
    if (a->routine == BATCH_EIGH)
        launch_tiny_eigenproblems(&queue->gpu.queue, job);
}

void launch_job(hoist_queue *queue, const struct batch_job *job)
{
    struct gpu_queue *main = &queue->gpu.queue;
    if (job->args.routine == BATCH_MULTIPLY)
        launch_products(queue, job);
    else if (suits_packed_lu(&job->args))
        gpu_launch(main, main->backend->batch[job->type]->groups->packed_lu, &job->args);
    else
        launch_by_size(queue, job);
}

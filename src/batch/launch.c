/* Chooses and launches the kernels of a batch. Members fall into size classes by their footprint,
 * the shared memory that they need. Their sizes may be on the device, where the host cannot sort
 * them without waiting. So every class that the batch's bounds allow gets a launch, whose thread
 * blocks skip the members of the other classes. */
#include "batch/job.h"

#include "gpu/blas.h"
#include "gpu/kernels/batch/table.h"

static bool sizes_vary(const struct batch_args *a)
{
    bool vary = false;
    for (int operand = 0; operand < a->operands; operand++)
        vary |= a->arrays[operand].rows || a->arrays[operand].columns;
    return vary;
}

static void *take_workspace(hoist_queue *queue, int64_t bytes)
{
    if (bytes > queue->workspace_bytes) {
        void *grown = scope_device(&queue->own, bytes, 1);
        if (!grown)
            return NULL;
        queue->workspace = grown;
        queue->workspace_bytes = bytes;
    }
    return queue->workspace;
}

static gpu_launcher *block_kernel(const struct gpu_batch_kernels *kernels,
                                  enum batch_routine routine)
{
    gpu_launcher *const by_routine[] = {[BATCH_LU] = kernels->batched_lu,
                                        [BATCH_LU_SOLVE] = kernels->batched_solve,
                                        [BATCH_CHOLESKY] = kernels->batched_cholesky,
                                        [BATCH_CHOLESKY_SOLVE] = kernels->batched_solve,
                                        [BATCH_QR] = kernels->batched_qr,
                                        [BATCH_LEAST_SQUARES] = kernels->batched_least_squares,
                                        [BATCH_EIGH] = kernels->batched_eigh};
    return by_routine[routine];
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

/* The largest footprint and scratch of any member within the bounds. */
static void find_greatest_needs(const struct batch_job *job, int64_t *largest, int64_t *scratch)
{
    const struct batch_args *a = &job->args;
    const int64_t size = scalar_bytes(job->type);
    const struct extent bounds[] = {{a->shapes[0].rows, a->shapes[0].columns, 0},
                                    {a->shapes[1].rows, a->shapes[1].columns, 0}};
    *largest = footprint(a->routine, size, bounds);
    *scratch = scratch_bytes(a->routine, size, bounds[0]);
    if (a->routine != BATCH_EIGH || !sizes_vary(a))
        return;
    for (int64_t order = smaller(job->list_length, LAST_TALL_PANEL_ORDER); order > TINY_ORDER;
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
        if (launch->shared_bytes > shared) {
            launch->shared_bytes = 0;
            launch->workspace_bytes = scratch;
            /* All the workspace is no larger than one member. */
            launch->blocks = smaller(a.count, largest / larger(scratch, 1));
            a.workspace = take_workspace(queue, launch->blocks * scratch);
        }
        gpu_launch(main, block_kernel(main->backend->batch[job->type], a.routine), &a);
        if (!sizes_vary(&a))
            return;
    }
}

static void launch_eigenproblems(hoist_queue *queue, const struct batch_job *job)
{
    struct gpu_queue *main = &queue->gpu.queue;
    const struct gpu_batch_kernels *k = main->backend->batch[job->type];
    gpu_launcher *const tiny[TINY_ORDER] = {k->tiny_eigh_1, k->tiny_eigh_2, k->tiny_eigh_3,
                                            k->tiny_eigh_4, k->tiny_eigh_5, k->tiny_eigh_6};
    const int64_t bound = larger(job->list_length, 1);
    if (bound > TINY_ORDER)
        launch_blocks(queue, job);
    for (int64_t order = sizes_vary(&job->args) ? 1 : bound; order <= smaller(bound, TINY_ORDER);
         order++)
        gpu_launch(main, tiny[order - 1], &job->args);
}

static void launch_products(struct gpu *gpu, const struct batch_job *job)
{
    struct gpu_queue *queue = &gpu->queue;
    struct batch_args a = job->args;
    struct block blocks[BATCH_OPERANDS];
    int64_t strides[BATCH_OPERANDS];
    bool for_vendor = a.alpha.re != 0 || a.alpha.im != 0;
    for (int operand = 0; operand < BATCH_OPERANDS; operand++) {
        const struct batch_shape *s = &a.shapes[operand];
        const hoist_transpose op = operand < 2 ? a.ops[operand] : HOIST_NO_TRANSPOSE;
        blocks[operand] = (struct block){a.arrays[operand].data, op ? s->columns : s->rows,
                                         op ? s->rows : s->columns, s->leading, op};
        strides[operand] = s->stride;
        for_vendor &= s->kind == HOIST_STRIDED && s->rows > 0 && s->columns > 0;
    }
    if (for_vendor) {
        gpu_fill(queue, a.info, 0, a.info ? a.count * (int64_t)sizeof *a.info : 0);
        if (!faulted(queue->fault))
            queue->backend->blas->multiply_strided(queue, job->type, a.alpha, blocks, a.beta,
                                                   strides, a.count);
        return;
    }
    /* The bounds may be far above most members' sizes, so items are not spent on every tile. */
    const int64_t tiles =
        ceil_div(a.shapes[2].rows, GEMM_TILE) * ceil_div(a.shapes[2].columns, GEMM_TILE);
    a.n = a.count * larger(1, smaller(tiles, gpu->tuning.batch.gemm_items / a.count));
    gpu_launch(queue, queue->backend->batch[job->type]->batched_gemm, &a);
}

void launch_job(hoist_queue *queue, const struct batch_job *job)
{
    if (job->args.routine == BATCH_MULTIPLY)
        launch_products(&queue->gpu, job);
    else if (job->args.routine == BATCH_EIGH)
        launch_eigenproblems(queue, job);
    else
        launch_blocks(queue, job);
}

/* Which kernels run a batch. The members' own sizes may be on the device, where the host cannot
 * sort them without waiting. So every class of size that the bounds allow gets a launch, and its
 * crews pass over the members of the other classes. */
#include "batch/job.h"

#include "gpu/blas.h"
#include "gpu/kernels/batch/table.h"

enum { MOST_CREWS = 1 << 20, ENOUGH_ITEMS = 1 << 22 };

/* The on-chip bytes that each further crew takes beside its member. */
enum { CREW_OVERHEAD = 1536 };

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

static gpu_launcher *crew_kernel(const struct gpu_batch_kernels *kernels,
                                 enum batch_routine routine)
{
    gpu_launcher *const by_routine[] = {[BATCH_LU] = kernels->member_lu,
                                        [BATCH_LU_SOLVE] = kernels->member_solve,
                                        [BATCH_CHOLESKY] = kernels->member_cholesky,
                                        [BATCH_CHOLESKY_SOLVE] = kernels->member_solve,
                                        [BATCH_QR] = kernels->member_qr,
                                        [BATCH_LEAST_SQUARES] = kernels->member_least_squares,
                                        [BATCH_EIGH] = kernels->member_eigh};
    return by_routine[routine];
}

/* A multiprocessor holds 2^c crews of class c. */
static int64_t class_bytes(int64_t chip, int c)
{
    return larger((chip + CREW_OVERHEAD) / (1 << c) - CREW_OVERHEAD, 0);
}

/* The registers of a multiprocessor hold LARGEST_CREW threads, which the crews on it share. */
static int crew_threads(int64_t chip, int64_t bytes)
{
    const int64_t crews = (chip + CREW_OVERHEAD) / (bytes + CREW_OVERHEAD);
    return WARP_CREW * (int)larger(1, LARGEST_CREW / WARP_CREW / crews);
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
    for (int64_t order = smaller(job->list_length, LAST_TALL_SLAB); order > TINY_ORDER; order--) {
        const struct extent squares[] = {{order, order, 0}, {order, order, 0}};
        *largest = larger(*largest, footprint(a->routine, size, squares));
        *scratch = larger(*scratch, scratch_bytes(a->routine, size, squares[0]));
    }
}

/* The largest members go first, so that the small ones fill the gaps. */
static void launch_crews(hoist_queue *queue, const struct batch_job *job)
{
    enum { STAGED_CLASSES = 5 };
    struct gpu_queue *main = &queue->gpu.queue;
    struct batch_args a = job->args;
    const int64_t chip = main->backend->runtime->chip_bytes(main);
    int64_t largest, scratch;
    find_greatest_needs(job, &largest, &scratch);
    for (int c = -1; c < STAGED_CLASSES; c++) {
        struct batch_class *launch = &a.launch;
        *launch =
            (struct batch_class){.above = c + 1 < STAGED_CLASSES ? class_bytes(chip, c + 1) : -1,
                                 .up_to = c < 0 ? largest : smaller(largest, class_bytes(chip, c)),
                                 .crews = smaller(a.count, MOST_CREWS),
                                 .staged = c >= 0};
        if (launch->above >= largest)
            continue;
        launch->threads = launch->staged ? crew_threads(chip, launch->up_to) : LARGEST_CREW;
        launch->chip_bytes = launch->staged ? launch->up_to : scratch;
        if (launch->chip_bytes > chip) {
            launch->chip_bytes = 0;
            launch->workspace_bytes = scratch;
            /* All the workspace is no larger than one member. */
            launch->crews = smaller(a.count, largest / larger(scratch, 1));
            a.workspace = take_workspace(queue, launch->crews * scratch);
        }
        gpu_launch(main, crew_kernel(main->backend->batch[job->type], a.routine), &a);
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
        launch_crews(queue, job);
    for (int64_t order = sizes_vary(&job->args) ? 1 : bound; order <= smaller(bound, TINY_ORDER);
         order++)
        gpu_launch(main, tiny[order - 1], &job->args);
}

static void launch_products(struct gpu_queue *queue, const struct batch_job *job)
{
    struct batch_args a = job->args;
    struct block blocks[BATCH_OPERANDS];
    int64_t strides[BATCH_OPERANDS];
    bool for_vendor = a.alpha.re != 0 || a.alpha.im != 0;
    for (int operand = 0; operand < BATCH_OPERANDS; operand++) {
        const struct member_shape *s = &a.shapes[operand];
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
    const int64_t tiles = ceil_div(a.shapes[2].rows, TILE) * ceil_div(a.shapes[2].columns, TILE);
    a.n = a.count * larger(1, smaller(tiles, ENOUGH_ITEMS / a.count));
    gpu_launch(queue, queue->backend->batch[job->type]->multiply_members, &a);
}

void launch_job(hoist_queue *queue, const struct batch_job *job)
{
    if (job->args.routine == BATCH_MULTIPLY)
        launch_products(&queue->gpu.queue, job);
    else if (job->args.routine == BATCH_EIGH)
        launch_eigenproblems(queue, job);
    else
        launch_crews(queue, job);
}

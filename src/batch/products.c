/* Batched products. The vendor's GEMM takes members of one size, unless they are small or
 * interleaved. It cannot check pointers, so a kernel does that first and lists them anew. */
#include "batch/job.h"

#include "gpu/blas.h"
#include "gpu/kernels/batch/table.h"

/* The entries from an operand's first to its last, for the operand that has most. */
static int64_t longest_span(const struct batch_args *a)
{
    int64_t span = 0;
    for (const struct batch_shape *s = a->shapes; s < a->shapes + BATCH_OPERANDS; s++)
        span = larger(span, s->leading * (s->columns - 1) + s->rows);
    return span;
}

static bool has_pointers(const struct batch_args *a)
{
    return a->shapes[0].kind == HOIST_POINTERS || a->shapes[1].kind == HOIST_POINTERS ||
           a->shapes[2].kind == HOIST_POINTERS;
}

static bool suits_vendor(int64_t small_side, const struct batch_args *a)
{
    int64_t side = 0, entries = 0;
    for (int operand = 0; operand < BATCH_OPERANDS; operand++) {
        const struct batch_shape *s = &a->shapes[operand];
        if (s->kind == HOIST_INTERLEAVED || s->rows == 0 || s->columns == 0 ||
            a->arrays[operand].leading)
            return false;
        side = larger(side, larger(s->rows, s->columns));
        entries += s->rows * s->columns;
    }
    /* The spare matrix for bad members must not be larger than the batch. */
    return (a->alpha.re != 0 || a->alpha.im != 0) && !sizes_vary(a) && side > small_side &&
           (!has_pointers(a) || longest_span(a) / a->count < entries);
}

/* Puts the lists of addresses in the place of the blocks' data. */
static void list_operands(hoist_queue *queue, const struct batch_job *job, struct block *blocks)
{
    struct batch_args a = job->args;
    const int64_t list = address_list_bytes(a.count);
    /* Workspace that is outgrown stays, so it grows by doubling. */
    int64_t bytes = 1;
    while (bytes < BATCH_OPERANDS * list + longest_span(&a) * scalar_bytes(job->type))
        bytes *= 2;
    a.workspace = queue_workspace(queue, bytes);
    gpu_launch(&queue->gpu.queue, queue->gpu.queue.backend->batch[job->type]->list_operands, &a);
    for (int operand = 0; a.workspace && operand < BATCH_OPERANDS; operand++)
        blocks[operand].data = advance(a.workspace, operand * list);
}

static void call_vendor(hoist_queue *queue, const struct batch_job *job)
{
    struct gpu_queue *main = &queue->gpu.queue;
    const struct batch_args *a = &job->args;
    struct block blocks[BATCH_OPERANDS];
    int64_t strides[BATCH_OPERANDS];
    for (int operand = 0; operand < BATCH_OPERANDS; operand++) {
        const struct batch_shape *s = &a->shapes[operand];
        const hoist_transpose op = operand < 2 ? a->ops[operand] : HOIST_NO_TRANSPOSE;
        blocks[operand] = (struct block){a->arrays[operand].data, op ? s->columns : s->rows,
                                         op ? s->rows : s->columns, s->leading, op};
        strides[operand] = s->stride;
    }
    if (has_pointers(a))
        list_operands(queue, job, blocks);
    else
        gpu_fill(main, a->info, 0, a->info ? a->count * (int64_t)sizeof *a->info : 0);
    if (!faulted(main->fault))
        main->backend->blas->multiply_strided(main, job->type, a->alpha, blocks, a->beta,
                                              has_pointers(a) ? NULL : strides, a->count);
}

void launch_products(hoist_queue *queue, const struct batch_job *job)
{
    const struct batch_tuning *tuning = &queue->gpu.tuning.batch;
    struct batch_args a = job->args;
    if (suits_vendor(tuning->small_product[job->type], &a)) {
        call_vendor(queue, job);
        return;
    }
    /* The bounds may be far above most members' sizes, so items are not spent on every tile. */
    const int64_t tiles =
        ceil_div(a.shapes[2].rows, GEMM_TILE) * ceil_div(a.shapes[2].columns, GEMM_TILE);
    a.n = a.count * larger(1, smaller(tiles, tuning->gemm_items / a.count));
    gpu_launch(&queue->gpu.queue, queue->gpu.queue.backend->batch[job->type]->batched_gemm, &a);
}

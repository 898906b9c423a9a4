/* Times a call from an idle device, with its inputs put back before each run. */
#include "bench.h"

/* A very long first run counts alone, although it may have loaded kernels. In the sweep, so does a
 * later run of a few milliseconds. */
static bool is_enough(const struct settings *const settings, const int repeats,
                      const double seconds)
{
    return repeats >= settings->repeats || seconds > (settings->brief && repeats > 0 ? 2e-3 : 0.3);
}

static double time_once(const struct batches *const b, batch_call *const call, void *const state)
{
    batches_reset(b, is_solve(b->row.task));
#ifdef HOIST_HAVE_CUDA
    if (state_of(b->queue).stream)
        return time_on_stream(b, call, state);
#endif
    const double start = wall_seconds();
    call(b, state);
    succeed(hoist_queue_wait(b->queue));
    return wall_seconds() - start;
}

struct score time_call(const char *const name, const struct batches *const b,
                       batch_call *const call, void *const vendor_state)
{
    const int64_t held = state_of(b->queue).device_bytes;
    double samples[MOST_REPEATS];
    int count = 0;
    samples[0] = time_once(b, call, vendor_state);
    while (!is_enough(b->settings, count, samples[0]))
        samples[count++] = time_once(b, call, vendor_state);
    struct score score = {.name = name,
                          .seconds = median(samples, (int)larger(count, 1)),
                          .workspace = state_of(b->queue).device_bytes - held};
    judge_sample(b, vendor_state != NULL, &score);
    return score;
}

static hoist_status issue(const struct batches *const b, const enum task task)
{
    const hoist_batch *const a = &b->operand[0].batch;
    const hoist_batch *const other = b->operands > 1 ? &b->operand[1].batch : NULL;
    const union scalar_value one = scalar_value(a->type, (struct number){1, 0}),
                             zero = scalar_value(a->type, (struct number){0, 0});
    switch (task) {
    case LU_FACTORS:
        return hoist_batch_lu(b->queue, a, b->list, b->info);
    case LU_SOLVES:
        return hoist_batch_lu_solve(b->queue, HOIST_NO_TRANSPOSE, a, b->list, other, b->info);
    case CHOLESKY_FACTORS:
        return hoist_batch_cholesky(b->queue, HOIST_LOWER, a, b->info);
    case CHOLESKY_SOLVES:
        return hoist_batch_cholesky_solve(b->queue, HOIST_LOWER, a, other, b->info);
    case QR_FACTORS:
        return hoist_batch_qr(b->queue, a, b->list, b->info);
    case FITS:
    case MIXED_FITS:
        return hoist_batch_least_squares(b->queue, a, other, b->info);
    case PRODUCTS:
        return hoist_batch_multiply(b->queue, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, &one, a,
                                    other, &zero, &b->operand[2].batch,
                                    b->kind == HOIST_POINTERS ? b->info : NULL);
    default:
        return hoist_batch_eigh(b->queue, HOIST_VALUES_AND_VECTORS, HOIST_LOWER, HOIST_AX_BX, a,
                                other, b->list, b->info);
    }
}

static void call_hoist(const struct batches *const b, void *const state)
{
    (void)state;
    succeed(issue(b, b->row.task));
}

struct score time_hoist(const char *const name, const struct batches *const b)
{
    if (is_solve(b->row.task)) {
        batches_reset(b, 0);
        succeed(issue(b, b->row.task == LU_SOLVES ? LU_FACTORS : CHOLESKY_FACTORS));
    }
    const struct score score = time_call(name, b, call_hoist, NULL);
    if (!b->settings->brief)
        print_score(score);
    return score;
}

struct score time_best_vendor(const struct batches *const b)
{
#ifdef HOIST_HAVE_CUDA
    if (b->settings->on_gpu)
        return time_vendor(b);
#endif
    (void)b;
    return (struct score){0};
}

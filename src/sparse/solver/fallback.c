/* The ski-rental rule, with a forecast: a solve turns to a factorization once it has spent a fifth
 * of that one's cost, and its rate so far says that the rest would cost more than the
 * factorization. So a hopeless solve takes about 1.2 times the direct time, and a short plateau
 * does not end one that would converge. The ordering, which gives the exact flops, is bought by the
 * same rule. */
#include "sparse/solver/fallback.h"

#include <math.h>
#include <stdatomic.h>

/* A limit below ENOUGH_ITERATIONS is taken as a wish for an inexact solve. */
enum { REVIEW_EVERY = 25, PATIENCE_SHARE = 5, ENOUGH_ITERATIONS = 500, HOST_ITERATIONS = 100 };

static struct owners *owners_of(const struct fallback *f)
{
    return f->matrix->op.range.owners;
}

static const struct direct_tuning *model_of(const struct fallback *f)
{
    return &owners_of(f)->gpu.tuning.direct;
}

bool fallback_forgive(struct owners *owners)
{
    if (!owners_agree(owners) && (owners->fault->status == HOIST_ERROR_MEMORY ||
                                  owners->fault->status == HOIST_ERROR_UNSUPPORTED ||
                                  owners->fault->status == HOIST_ERROR_ZERO_PIVOT))
        *owners->fault = (struct fault){0};
    return owners_agree(owners);
}

void fallback_give_up(struct fallback *f)
{
    direct_destroy(f->direct);
    *f = (struct fallback){0};
}

/* The analysis runs on one owner, whose host does most of it. */
static void estimate_analysis(struct fallback *f)
{
    const struct direct_tuning *model = model_of(f);
    if (f->entries > 0)
        return;
    f->entries = (double)larger(sparse_global_entries(f->matrix), 1);
    f->cost = model->start_cost + model->analysis_entry_cost * f->entries +
              model->analysis_row_cost * (double)sparse_global_rows(f->matrix);
}

/* A multigrid cycle costs about twice the matrix's entries, for reading them five times. In
 * lockstep, a column costs about half as much as alone. */
static double iteration_cost(const struct fallback *f, bool on_host)
{
    const struct direct_tuning *model = model_of(f);
    const double cycles =
        f->cycle.levels ? (double)f->cycle.entries / (5 * f->entries) : f->levels > 1;
    const int levels = f->cycle.levels ? f->cycle.levels : f->levels;
    const double per_entry =
        on_host ? model->host_entry_cost : model->entry_cost * (1 + 2 * cycles);
    const double work =
        per_entry * f->entries + model->row_cost * (double)sparse_global_rows(f->matrix);
    return fmax(f->columns / 2.0, 1) * (model->level_cost * levels + work / owners_of(f)->size);
}

static void advise(const struct owners *owners, const struct fault *why)
{
    static atomic_flag advised = ATOMIC_FLAG_INIT;
    if (owners->rank == 0 && !atomic_flag_test_and_set(&advised))
        notify("iterating is getting nowhere, and a factorization would be next: %s", why->message);
}

/* Orders the matrix and adds the flops to the cost, or gives up. The host back end counts as a
 * device, since its iterations are as much slower as its factorizations. */
static bool order(struct fallback *f)
{
    if (!f->analysis)
        return false;
    struct owners *owners = owners_of(f);
    const struct direct_tuning *model = model_of(f);
    struct direct_forecast forecast;
    struct fault why = {0};
    if (f->direct)
        return true;
    if (!owners_agree(owners))
        return false;
    if (direct_is_available(owners, f->options, &why))
        f->direct = direct_create(f->analysis, f->options);
    else
        advise(owners, &why);
    if (!f->direct || !direct_forecast(f->direct, f->matrix, f->properties, &forecast) ||
        !forecast.fits) {
        fallback_give_up(f);
        fallback_forgive(owners);
        return false;
    }
    double per_flop = forecast.in_host_memory ? model->hybrid_flop_cost : model->flop_cost;
    if (!forecast.on_device)
        per_flop = owners->queue->backend->is_host ? model->flop_cost : model->host_flop_cost;
    f->cost += per_flop * forecast.flops;
    f->wait = forecast.flops * (forecast.on_device ? per_flop : model->host_flop_cost);
    return true;
}

/* The iterations still needed, at the rate of the last half or more of those so far. */
static double project(struct fallback *f, int64_t iteration, double gap)
{
    if (iteration >= 2 * f->checkpoints[1].iteration) {
        f->checkpoints[0] = f->checkpoints[1];
        f->checkpoints[1] = (struct checkpoint){iteration, gap};
    }
    const struct checkpoint from = f->checkpoints[0];
    if (from.iteration == 0 || !(gap > 0))
        return 0;
    return from.gap > gap ? gap * (double)(iteration - from.iteration) / (from.gap - gap)
                          : INFINITY;
}

/* Nobody wants to wait for hours in place of a failure that the program may be ready for. */
static bool is_worth_waiting(struct fallback *f)
{
    enum { LONGEST_WAIT = 300 };
    return order(f) && f->wait <= fmax(LONGEST_WAIT, PATIENCE_SHARE * f->spent);
}

static bool pays(const struct fallback *f, double ahead)
{
    return ahead > f->cost && PATIENCE_SHARE * f->spent > f->cost;
}

bool fallback_review(struct fallback *f, int64_t iteration, double gap, bool on_host)
{
    if (!f->analysis || f->chosen || iteration % REVIEW_EVERY != 0)
        return f->chosen;
    estimate_analysis(f);
    const double each = iteration_cost(f, on_host), needed = project(f, iteration, gap);
    const int64_t limit = f->options->max_iterations, left = limit - iteration;
    const bool doomed =
        limit >= ENOUGH_ITERATIONS && left <= 2 * (int64_t)REVIEW_EVERY && needed > (double)left;
    f->spent += (REVIEW_EVERY + f->head_start) * each;
    f->head_start = 0;
    f->chosen = (pays(f, needed * each) && order(f) && pays(f, needed * each)) ||
                (doomed && is_worth_waiting(f));
    return f->chosen;
}

bool fallback_beats_host(struct fallback *f)
{
    if (!f->analysis)
        return false;
    estimate_analysis(f);
    const double ahead = HOST_ITERATIONS * iteration_cost(f, true);
    f->chosen = ahead > f->cost && order(f) && ahead > f->cost;
    return f->chosen;
}

bool fallback_after_failure(struct fallback *f)
{
    return f->chosen || is_worth_waiting(f);
}

/* The stages in order. A is reduced on a block-cyclic grid. The vectors are formed and transformed
 * back in whole columns, each owner its own, and only then go to Z's layout. */
#include "eigen/driver.h"

#include "core/clock.h"
#include "core/hash.h"
#include "eigen/hermitian.h"
#include "gpu/kernels/dense/table.h"

#include <math.h>

/* Each stage's share of what is left of the call, by a rough model of its time. */
static void weigh_stages(struct eigensolver *s)
{
    const double k = (double)tiles_columns(&s->problem.z) / (double)tiles_rows(&s->problem.a);
    const double pencil = s->problem.generalized, own = s->plan.two_stage;
    const double work[EIGEN_STAGES] = {
        [STAGE_FACTOR] = 0.4 * pencil,    [STAGE_PENCIL] = 1.5 * pencil,
        [STAGE_BAND] = 2.5 * own,         [STAGE_CHASE] = own,
        [STAGE_VALUES] = own ? 0.2 : 10,  [STAGE_VECTORS] = k * (own ? 2 : 0.1),
        [STAGE_CHASE_BACK] = 2 * k * own, [STAGE_BAND_BACK] = 2 * k * own,
        [STAGE_PENCIL_BACK] = k * pencil};
    double total = 0;
    for (int stage = 0; stage < EIGEN_STAGES; stage++)
        total += work[stage];
    /* The last report, of exactly 1, is made by the call itself. */
    for (int stage = 0; stage < EIGEN_STAGES; stage++)
        s->work[stage] = (0.999 - s->done) * work[stage] / total;
}

/* `part` is how much of the stage this pass is. */
static void begin_stage(struct eigensolver *s, enum eigen_stage stage, double part)
{
    s->problem.operands->progress[0] = s->done;
    s->problem.operands->progress[1] = s->done += part * s->work[stage];
    s->started = clock_seconds();
}

static void end_stage(struct eigensolver *s, enum eigen_stage stage)
{
    gpu_synchronize(s->matrix.panel_queue);
    gpu_synchronize(s->matrix.main);
    s->seconds[stage] += clock_seconds() - s->started;
    operands_report(s->problem.operands, 1);
}

static void release_unused(const struct eigensolver *s)
{
    if (s->tight)
        pool_trim(&s->problem.operands->context->owners->gpu.memory);
}

/* Chooses the path, or refuses the problem. */
static bool make_plan(struct eigensolver *s)
{
    struct owners *owners = s->problem.operands->context->owners;
    int64_t available = owners_available(owners, false);
    s->plan = plan_eigenproblem(&s->problem, available);
    s->tight = s->plan.bytes > available / 2;
    if (s->tight) {
        available = owners_available(owners, true);
        s->plan = plan_eigenproblem(&s->problem, available);
    }
    if (owners_agree(owners) && s->plan.bytes > available)
        refuse_problem(&s->problem, s->plan, available);
    return owners_agree(owners);
}

/* Leaves a standard problem in both triangles of the work matrix, divided by 2^exponent. */
static bool prepare_matrix(struct eigensolver *s, int *exponent)
{
    struct engine *e = &s->matrix;
    const bool upper = s->request->triangle == HOIST_UPPER;
    const double largest = largest_in_target(e, upper ? REGION_UPPER : REGION_LOWER, true);
    if (!isfinite(largest))
        fault_set_placed(e->owners->fault, HOIST_ERROR_NOT_FINITE, "A holds NaN or infinity");
    if (owners_agree(e->owners) && s->problem.generalized) {
        begin_stage(s, STAGE_FACTOR, 1);
        s->info = factor_pencil(e->operands, s->problem.b, s->request->b_is_factor);
        end_stage(s, STAGE_FACTOR);
        release_unused(s);
    }
    if (!owners_agree(e->owners) || s->info != 0)
        return false;
    mirror(e, &e->work, upper, true);
    *exponent = normalize(e, largest);
    if (s->problem.generalized) {
        begin_stage(s, STAGE_PENCIL, 1);
        *exponent += reduce_pencil(e, s->request->pencil, &s->problem.b);
        end_stage(s, STAGE_PENCIL);
    }
    return owners_agree(e->owners);
}

static bool try_vendor(struct eigensolver *s, double *values)
{
    s->positions = scope_host(&s->scope, tiles_rows(&s->problem.a), sizeof *s->positions);
    begin_stage(s, STAGE_VALUES, 1);
    const bool solved = solve_by_vendor(&s->matrix, vendor_kind(&s->problem), values, s->positions);
    end_stage(s, STAGE_VALUES);
    return solved;
}

/* Each owner has chased and merged on its own, and their vectors fit together only if all of them
 * rounded alike. */
static void compare_owners(struct owners *owners, uint64_t hash)
{
    const int64_t word = (int64_t)(hash >> 1);
    if (owners_agree(owners) &&
        owners_reduce(owners, word, MPI_MIN) != owners_reduce(owners, word, MPI_MAX))
        fault_set_placed(owners->fault, HOIST_ERROR_DEVICE,
                         "the devices rounded the same arithmetic differently; an eigenproblem "
                         "needs devices of one kind");
}

static void solve_in_two_stages(struct eigensolver *s, double *values)
{
    struct engine *e = &s->matrix;
    const int64_t n = tiles_rows(&e->work), size = scalar_bytes(e->type);
    s->layout = plan_band(e);
    s->tau = scope_host(&s->scope, n, size);
    struct number *pairs = scope_host(&s->scope, 2 * n, sizeof *pairs);
    void *band = scope_device(&s->scope, band_entries(s->layout), size);
    begin_stage(s, STAGE_BAND, 1);
    reduce_to_band(e, s->layout.width, s->tau, band);
    end_stage(s, STAGE_BAND);
    release_unused(s);

    begin_stage(s, STAGE_CHASE, 1);
    if (tiles_columns(&s->problem.z) > 0)
        s->kept = scope_device(&s->scope, kept_sweep_entries(s->layout), size);
    chase_bulges(e, s->layout, band, s->kept, pairs);
    end_stage(s, STAGE_CHASE);
    scope_free(&s->scope, band);
    release_unused(s);

    begin_stage(s, STAGE_VALUES, 1);
    s->tree = reserve_merge_tree(&(struct ledger){.scope = &s->scope}, n);
    for (int64_t i = 0; pairs && i < 2 * n; i++)
        if (!isfinite(pairs[i].re + pairs[i].im))
            fault_set(s->scope.fault, HOIST_ERROR_DEVICE,
                      "the reduction turned a finite matrix into NaN or infinity");
    uint64_t hash = pairs ? hash_bytes(0, pairs, 2 * (size_t)n * sizeof *pairs) : 0;
    s->positions = s->tree.positions;
    find_eigenvalues(&e->owners->gpu, &s->tree, pairs, values);
    hash = hash_bytes(hash, values, (size_t)n * sizeof *values);
    compare_owners(e->owners, hash);
    end_stage(s, STAGE_VALUES);
}

void eigensolver_find_values(struct eigensolver *s, double *values)
{
    int exponent = 0;
    if (!make_plan(s))
        return;
    weigh_stages(s);
    s->opened = true;
    s->scope = scope_open(&s->problem.operands->context->owners->gpu);
    if (!engine_open(&s->matrix, s->problem.operands, s->problem.a, MATRIX_NEEDS) ||
        !prepare_matrix(s, &exponent))
        return;
    if (!s->plan.two_stage && !try_vendor(s, values)) {
        s->plan.two_stage = true;
        weigh_stages(s);
        release_unused(s);
    }
    if (s->plan.two_stage)
        solve_in_two_stages(s, values);
    release_unused(s);
    for (int64_t i = 0; i < tiles_rows(&s->problem.a); i++)
        values[i] = ldexp(values[i], exponent);
}

/* Lists where this owner's columns of a slab come from: the tree's top, or the vendor's matrix. */
static void list_sources(const struct eigensolver *s, const struct tiles *slab,
                         const int64_t *numbers, int64_t *on_host, int64_t *on_device)
{
    int64_t count = 0;
    for (int64_t j = 0; j < tiles_columns(slab); j++)
        if (owns(slab, 1, j))
            on_host[count++] = s->positions[numbers[j]];
    gpu_upload(s->matrix.main, on_device, on_host, count * (int64_t)sizeof *on_host);
}

/* `part` is the slab's share of all vectors. */
static void fill_slab(struct eigensolver *s, struct engine *e, const struct back_space *space,
                      const struct tiles *slab, double part)
{
    const struct block x = tiles_local(slab);
    begin_stage(s, STAGE_VECTORS, part);
    if (s->plan.two_stage)
        form_vectors(e->main, e->type, &s->tree, &space->vectors, space->list, x);
    else
        GPU_RUN_DENSE(e->main, e->type, copy_entries, x.data, s->matrix.work.data,
                      .from_lists = {NULL, space->list}, .n = x.rows * x.columns, .rows = x.rows,
                      .to_strides = {1, x.leading}, .from_strides = {1, s->matrix.work.leading});
    end_stage(s, STAGE_VECTORS);
    if (s->plan.two_stage) {
        begin_stage(s, STAGE_CHASE_BACK, part);
        restore_chase(e, s->layout, s->kept, &space->sweeps, x);
        end_stage(s, STAGE_CHASE_BACK);
        begin_stage(s, STAGE_BAND_BACK, part);
        restore_band(e, &s->matrix.work, s->layout.width, s->tau, slab);
        end_stage(s, STAGE_BAND_BACK);
    }
    if (s->problem.generalized) {
        begin_stage(s, STAGE_PENCIL_BACK, part);
        restore_pencil(e, s->request->pencil, &s->problem.b, slab);
        end_stage(s, STAGE_PENCIL_BACK);
    }
}

void eigensolver_find_vectors(struct eigensolver *s, const int64_t *numbers, int64_t count)
{
    const int64_t n = tiles_rows(&s->problem.a);
    const struct back_space space = reserve_back_space(&(struct ledger){.scope = &s->scope},
                                                       &s->matrix, s->plan.two_stage, count);
    int64_t *sources = scope_host(&s->scope, count, sizeof *sources);
    struct engine e;
    const bool open = engine_open(&e, s->problem.operands, tiles_part(s->problem.z, 0, n, 0, count),
                                  vector_needs(&s->problem, s->plan.two_stage));
    for (int64_t left = 0; open && left < count; left += e.slab) {
        const struct tiles slab = engine_load(&e, left, n);
        list_sources(s, &slab, numbers + left, sources, space.list);
        fill_slab(s, &e, &space, &slab, (double)tiles_columns(&slab) / (double)count);
        engine_store(&e, left, 0);
    }
    engine_close(&e);
}

void eigensolver_close(struct eigensolver *s)
{
    if (!s->opened)
        return;
    engine_close(&s->matrix);
    scope_close(&s->scope);
    release_unused(s);
}

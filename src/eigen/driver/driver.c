/* The stages of the Hermitian eigensolver in order, as in ELPA's two-stage solver:
 *
 *     B = L L^H,   C = L^-1 A L^-H,   C = Q1 (band) Q1^H,   band = Q2 T Q2^H,   T = X Lambda X^T,
 *     Z = L^-H Q1 Q2 X.
 *
 * On one owner a small problem may take a band of width 1, or the vendor's routine for C. A is
 * reduced on a block-cyclic grid. The vectors are formed and transformed back in whole columns,
 * each owner its own, and only then go to Z's layout. Each stage's file gives its
 * communication. */
#include "eigen/driver/driver.h"

#include "core/clock.h"
#include "core/hash.h"
#include "dense/blas/norm.h"
#include "dense/workspace/windows.h"
#include "eigen/reduction/pencil.h"
#include "gpu/kernels/dense/table.h"

#include <math.h>

/* Each stage's share of what is left of the call, by a rough model of its time. */
static void weigh_stages(struct eigensolver *s)
{
    const double k = (double)tiles_columns(&s->problem.z) / (double)tiles_rows(&s->problem.a);
    const double pencil = s->problem.generalized, two_stage = s->plan.two_stage;
    const double work[EIGEN_STAGES] = {
        [STAGE_FACTOR] = 0.4 * pencil,          [STAGE_PENCIL] = 1.5 * pencil,
        [STAGE_BAND] = 2.5 * two_stage,         [STAGE_CHASE] = two_stage,
        [STAGE_VALUES] = two_stage ? 0.2 : 10,  [STAGE_VECTORS] = k * (two_stage ? 2 : 0.1),
        [STAGE_CHASE_BACK] = 2 * k * two_stage, [STAGE_BAND_BACK] = 2 * k * two_stage,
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
    gpu_synchronize(s->matrix.ws.panel_queue);
    gpu_synchronize(s->matrix.ws.main);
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
    struct dense_workspace *ws = &s->matrix.ws;
    const bool upper = s->request->triangle == HOIST_UPPER;
    const double largest = largest_in_target(ws, ws->routine.triangle, true);
    if (!isfinite(largest))
        fault_set_verbatim(ws->owners->fault, HOIST_ERROR_NOT_FINITE, "A holds NaN or infinity");
    if (owners_agree(ws->owners) && s->problem.generalized) {
        begin_stage(s, STAGE_FACTOR, 1);
        s->info = factor_pencil(ws->operands, s->problem.b, s->request->b_is_factor);
        end_stage(s, STAGE_FACTOR);
        release_unused(s);
    }
    if (!owners_agree(ws->owners) || s->info != 0)
        return false;
    mirror(ws, &ws->work, upper, true);
    *exponent = normalize(ws, largest);
    if (s->problem.generalized) {
        begin_stage(s, STAGE_PENCIL, 1);
        *exponent += reduce_pencil(&s->matrix, s->request->pencil, &s->problem.b);
        end_stage(s, STAGE_PENCIL);
    }
    return owners_agree(ws->owners);
}

static bool try_vendor(struct eigensolver *s, double *values)
{
    s->positions = scope_host(&s->scope, tiles_rows(&s->problem.a), sizeof *s->positions);
    begin_stage(s, STAGE_VALUES, 1);
    const bool solved =
        solve_by_vendor(&s->matrix.ws, vendor_kind(&s->problem), values, s->positions);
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
        fault_set_verbatim(owners->fault, HOIST_ERROR_DEVICE,
                           "the devices rounded the same arithmetic differently; an eigenproblem "
                           "needs devices of one kind");
}

static void solve_in_two_stages(struct eigensolver *s, double *values)
{
    struct dense_workspace *ws = &s->matrix.ws;
    const int64_t n = tiles_rows(&ws->work), size = scalar_bytes(ws->type);
    s->layout = plan_band(ws);
    s->tau = scope_host(&s->scope, n, size);
    struct number *pairs = scope_host(&s->scope, 2 * n, sizeof *pairs);
    void *band = scope_device(&s->scope, band_entries(s->layout), size);
    begin_stage(s, STAGE_BAND, 1);
    /* C = Q1 (band) Q1^H */
    reduce_to_band(&s->matrix, s->layout.width, s->tau, band);
    end_stage(s, STAGE_BAND);
    release_unused(s);

    begin_stage(s, STAGE_CHASE, 1);
    if (tiles_columns(&s->problem.z) > 0)
        s->kept = scope_device(&s->scope, kept_sweep_entries(s->layout), size);
    /* band = Q2 T Q2^H */
    chase_bulges(ws, s->layout, band, s->kept, pairs);
    end_stage(s, STAGE_CHASE);
    scope_free(&s->scope, band);
    release_unused(s);

    begin_stage(s, STAGE_VALUES, 1);
    s->tree = reserve_merge_tree(&(struct workspace_plan){.scope = &s->scope}, n);
    for (int64_t i = 0; pairs && i < 2 * n; i++)
        if (!isfinite(pairs[i].re + pairs[i].im))
            fault_set(s->scope.fault, HOIST_ERROR_DEVICE,
                      "the reduction turned a finite matrix into NaN or infinity");
    uint64_t hash = pairs ? hash_bytes(0, pairs, 2 * (size_t)n * sizeof *pairs) : 0;
    s->positions = s->tree.positions;
    /* T = X Lambda X^T */
    find_eigenvalues(ws->gpu, &s->tree, pairs, values);
    hash = hash_bytes(hash, values, (size_t)n * sizeof *values);
    compare_owners(ws->owners, hash);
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
    struct dense_routine routine =
        hermitian_routine(s->problem.operands, &s->problem.a, &s->matrix);
    routine.triangle = s->request->triangle == HOIST_UPPER ? REGION_UPPER : REGION_LOWER;
    if (!workspace_open(&s->matrix.ws, s->problem.operands, s->problem.a, routine) ||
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

/* Lists where this owner's columns of a window come from: the tree's top, or the vendor's matrix.
 */
static void list_sources(const struct eigensolver *s, const struct tiles *window,
                         const int64_t *numbers, int64_t *on_host, int64_t *on_device)
{
    int64_t count = 0;
    for (int64_t j = 0; j < tiles_columns(window); j++)
        if (owns(window, 1, j))
            on_host[count++] = s->positions[numbers[j]];
    gpu_upload(s->matrix.ws.main, on_device, on_host, count * (int64_t)sizeof *on_host);
}

/* `part` is the window's share of all vectors. */
static void fill_window(struct eigensolver *s, struct vector_workspace *v,
                        const struct back_transform_buffers *buffers, const struct tiles *window,
                        double part)
{
    struct dense_workspace *ws = &v->ws;
    const struct block x = tiles_local(window);
    begin_stage(s, STAGE_VECTORS, part);
    if (s->plan.two_stage)
        form_vectors(ws->main, ws->type, &s->tree, &buffers->vectors, buffers->list, x);
    else
        GPU_RUN_DENSE(ws->main, ws->type, copy_entries, x.data, s->matrix.ws.work.data,
                      .from_lists = {NULL, buffers->list}, .n = x.rows * x.columns, .rows = x.rows,
                      .to_strides = {1, x.leading}, .from_strides = {1, s->matrix.ws.work.leading});
    end_stage(s, STAGE_VECTORS);
    if (s->plan.two_stage) {
        begin_stage(s, STAGE_CHASE_BACK, part);
        /* X = Q2 X */
        back_transform_chase(ws, s->layout, s->kept, &buffers->sweeps, x);
        end_stage(s, STAGE_CHASE_BACK);
        begin_stage(s, STAGE_BAND_BACK, part);
        /* X = Q1 X */
        back_transform_band(ws, &v->reflectors, &s->matrix.ws.work, s->layout.width, s->tau,
                            window);
        end_stage(s, STAGE_BAND_BACK);
    }
    if (s->problem.generalized) {
        begin_stage(s, STAGE_PENCIL_BACK, part);
        /* X = L^-H X, or L X */
        back_transform_pencil(ws, v->square, s->request->pencil, &s->problem.b, window);
        end_stage(s, STAGE_PENCIL_BACK);
    }
}

void eigensolver_find_vectors(struct eigensolver *s, const int64_t *numbers, int64_t count)
{
    const int64_t n = tiles_rows(&s->problem.a);
    const struct back_transform_buffers buffers = reserve_back_transform_buffers(
        &(struct workspace_plan){.scope = &s->scope}, &s->matrix.ws, s->plan.two_stage, count);
    int64_t *sources = scope_host(&s->scope, count, sizeof *sources);
    struct vector_workspace v = {s->plan.two_stage, .generalized = s->problem.generalized};
    struct dense_workspace *ws = &v.ws;
    const bool open =
        workspace_open(ws, s->problem.operands, tiles_part(s->problem.z, 0, n, 0, count),
                       vector_routine(s->problem.operands, &v));
    for (int64_t left = 0; open && left < count; left += ws->window) {
        const struct tiles window = window_load(ws, left, n);
        list_sources(s, &window, numbers + left, sources, buffers.list);
        fill_window(s, &v, &buffers, &window, (double)tiles_columns(&window) / (double)count);
        window_store(ws, left, 0);
    }
    workspace_close(ws);
}

void eigensolver_close(struct eigensolver *s)
{
    if (!s->opened)
        return;
    workspace_close(&s->matrix.ws);
    scope_close(&s->scope);
    release_unused(s);
}

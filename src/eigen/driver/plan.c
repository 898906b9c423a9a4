/* The memory of an eigenproblem: what stays from stage to stage, plus the largest stage. Each is
 * counted by the code that allocates it. In entries for each of p owners, the terms in
 * n^2 are n^2 / p for a copy of A, unless A is used where it lies, and n^2 / 2 p for the chase's
 * reflectors if vectors are wanted. Z's copy and B's take what is left, in windows if need be. */
#include "eigen/driver/plan.h"

#include "dense/blas/products.h"
#include "dense/layout/grid.h"
#include "dense/workspace/panels.h"
#include "dist/transport/choice.h"
#include "eigen/reduction/pencil.h"

#include <stdio.h>

enum { LEAST_WINDOW_BLOCKS = 4, MOST_GPUS = 1 << 14 };

static void reserve_for_vectors(struct workspace_plan *plan, struct dense_workspace *ws,
                                void *buffers)
{
    struct vector_workspace *v = buffers;
    if (v->two_stage || v->generalized)
        reserve_row_panels(plan, ws);
    if (v->two_stage)
        v->reflectors = reserve_reflectors(plan, ws);
    if (v->generalized)
        v->square = reserve_square(plan, ws);
}

struct dense_routine vector_routine(const struct operands *operands, struct vector_workspace *v)
{
    return (struct dense_routine){
        reserve_for_vectors, v, .block = v->two_stage ? dense_tuning(operands)->reflector_block : 0,
        .whole_columns = true, .small_chunks = true};
}

struct back_transform_buffers reserve_back_transform_buffers(struct workspace_plan *plan,
                                                             const struct dense_workspace *ws,
                                                             bool two_stage, int64_t vectors)
{
    struct back_transform_buffers buffers = {.list =
                                                 plan_reserve(plan, vectors, sizeof *buffers.list)};
    if (!two_stage)
        return buffers;
    const struct sweep_layout layout = plan_band(ws);
    buffers.sweeps = reserve_sweep_buffers(plan, ws->type, layout, vectors);
    buffers.vectors = reserve_vector_buffers(plan, &ws->gpu->tuning.eigen, ws->type, layout.order,
                                             ws->block, buffers.sweeps.columns);
    return buffers;
}

static int64_t path_bytes(const struct eigenproblem *problem, bool two_stage)
{
    const int64_t vectors = tiles_columns(&problem->z), size = scalar_bytes(problem->a.type);
    struct hermitian_workspace h;
    struct dense_workspace *ws = &h.ws;
    struct vector_workspace back = {two_stage, .generalized = problem->generalized};
    const int64_t matrix = workspace_bytes(ws, problem->operands, problem->a,
                                           hermitian_routine(problem->operands, &problem->a, &h),
                                           tiles_rows(&problem->a));
    struct workspace_plan forward = {0}, backward = {0};
    if (vectors > 0) {
        backward.bytes =
            workspace_bytes(&back.ws, problem->operands, problem->z,
                            vector_routine(problem->operands, &back), LEAST_WINDOW_BLOCKS);
        reserve_back_transform_buffers(&backward, ws, two_stage, vectors);
    }
    if (two_stage) {
        const struct sweep_layout layout = plan_band(ws);
        const int64_t kept = pool_block_bytes(vectors > 0 ? kept_sweep_entries(layout) * size : 0);
        forward.bytes =
            pool_block_bytes(band_entries(layout) * size) +
            larger(reduce_to_band_bytes(ws, layout.width), kept + chase_bulges_bytes(ws, layout));
        backward.bytes += kept;
        reserve_merge_tree(&backward, layout.order);
    } else {
        reserve_vendor_buffers(&forward, ws, vendor_kind(problem));
    }
    const int64_t factor =
        problem->generalized ? factor_pencil_bytes(problem->operands, problem->b) : 0;
    return matrix + larger(factor, larger(forward.bytes, backward.bytes));
}

struct eigen_plan plan_eigenproblem(const struct eigenproblem *problem, int64_t available)
{
    const hoist_context *context = problem->operands->context;
    const int64_t choice = context->options.eigensolver;
    const bool two_stage =
        context->owners->size > 1 || choice == EIGENSOLVER_TWO_STAGE ||
        (choice != EIGENSOLVER_VENDOR &&
         tiles_rows(&problem->a) >= context->owners->gpu.tuning.eigen.own_order[problem->a.type]);
    const struct eigen_plan own = {true, path_bytes(problem, true)};
    if (two_stage)
        return own;
    /* Two stages take over if the vendor's routine fails. */
    const struct eigen_plan vendor = {false, larger(own.bytes, path_bytes(problem, false))};
    return choice == EIGENSOLVER_VENDOR || vendor.bytes <= available ? vendor : own;
}

/* A matrix as hoist_dense_create would lay it out or, if it is not resident, as any host array. */
static struct tiles model_matrix(const hoist_context *context, hoist_type type, int64_t rows,
                                 int64_t columns, bool resident)
{
    struct tiles t = {.type = type, .resident = resident};
    int grid[2];
    choose_grid(context->owners->size, rows, columns, grid);
    for (int dim = 0; dim < 2; dim++)
        t.axes[dim] = (struct axis){
            .length = dim ? columns : rows, .block = default_block(context), .count = grid[dim]};
    return t;
}

/* The most that any owner's part of a matrix takes of its device. */
static int64_t resident_bytes(const struct tiles *t)
{
    if (!t->resident)
        return 0;
    return pool_block_bytes(aligned_leading(axis_most(&t->axes[0], t->axes[0].length)) *
                            axis_most(&t->axes[1], t->axes[1].length) * scalar_bytes(t->type));
}

/* The least bytes on each of so many owners, counting those of A, B and Z that are resident. */
static int64_t shape_bytes(const hoist_context *context, int owners, const hoist_eigen_shape *shape,
                           const bool resident[MOST_OPERANDS])
{
    /* Planning sends nothing that depends on the number of owners, so it can be given any. */
    hoist_context model = *context;
    model.owners = &model.as_owner;
    model.as_owner.size = owners;
    model.as_owner.rank = 0;
    const int64_t n = shape->order, columns[] = {n, shape->generalized ? n : 0, shape->vectors};
    struct operands operands = {.context = &model, .count = MOST_OPERANDS};
    int64_t bytes = 0;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        operands.tiles[i] =
            model_matrix(&model, shape->type, n, columns[i], resident[i] || columns[i] == 0);
        bytes += resident_bytes(&operands.tiles[i]);
    }
    struct eigenproblem problem = {
        &operands, operands.tiles[0], operands.tiles[1],
        tiles_part(operands.tiles[2], 0, n, 0, smaller(n, shape->vectors)), shape->generalized};
    /* The shape names no triangle, and an upper B is factored in a copy. */
    int64_t most = 0;
    for (int turns = 0; n > 0 && turns <= problem.generalized; turns++) {
        most = larger(most, plan_eigenproblem(&problem, 0).bytes);
        problem.b = tiles_op(problem.b, HOIST_CONJUGATE_TRANSPOSE);
    }
    return bytes + most;
}

int64_t owners_available(struct owners *owners, bool trim)
{
    struct pool *pool = &owners->gpu.memory;
    if (trim)
        pool_trim(pool);
    /* What is left of partly used chunks may be in pieces too small to serve. */
    return owners_reduce(owners, pool_available(pool) - (trim ? pool->held - pool->used : 0),
                         MPI_MIN);
}

/* `held` is what the resident matrices take of each device already. */
static void refuse(const hoist_context *context, const hoist_eigen_shape *shape,
                   const bool resident[MOST_OPERANDS], int64_t bytes, int64_t available,
                   int64_t held)
{
    const struct owners *owners = context->owners;
    char advice[96] = "no number of GPUs this small would do, so raise memory_limit or lower block";
    int needed = owners->size + 1;
    while (needed <= MOST_GPUS && shape_bytes(context, needed, shape, resident) > available + held)
        needed += 1 + needed / 16;
    if (needed <= MOST_GPUS)
        snprintf(advice, sizeof advice, "it would take %d GPUs of this size%s", needed,
                 owners->gpu.memory.limit > 0 ? ", or a higher memory_limit" : "");
    fault_set_verbatim(
        owners->fault, HOIST_ERROR_MEMORY,
        "the devices are out of memory for an eigenproblem of order %lld: %lld bytes "
        "are needed on each and %lld are available; %s",
        (long long)shape->order, (long long)bytes, (long long)larger(available, 0), advice);
}

void refuse_problem(const struct eigenproblem *problem, struct eigen_plan plan, int64_t available)
{
    const hoist_eigen_shape shape = {.type = problem->a.type,
                                     .order = tiles_rows(&problem->a),
                                     .vectors = tiles_columns(&problem->z),
                                     .generalized = problem->generalized};
    const bool resident[] = {problem->a.resident, problem->generalized && problem->b.resident,
                             shape.vectors > 0 && problem->z.resident};
    const struct tiles *const matrices[] = {&problem->a, &problem->b, &problem->z};
    int64_t held = 0;
    for (int i = 0; i < MOST_OPERANDS; i++)
        held += resident[i] ? resident_bytes(matrices[i]) : 0;
    refuse(problem->operands->context, &shape, resident, plan.bytes, available, held);
}

int64_t plan_shape(const hoist_context *context, const hoist_eigen_shape *shape, bool check)
{
    struct owners *owners = context->owners;
    const bool on_device = shape->memory == HOIST_DEVICE,
               resident[] = {on_device, on_device, on_device};
    const int64_t bytes = shape_bytes(context, owners->size, shape, resident);
    int64_t available = check ? owners_available(owners, false) : INT64_MAX;
    if (bytes > available / 2)
        available = owners_available(owners, true);
    if (owners_agree(owners) && bytes > available)
        refuse(context, shape, resident, bytes, available, 0);
    /* A limit of this size must also let the context open. */
    return owners->size > 1 && bytes > 0 ? larger(bytes, 2 * (int64_t)PROBE_BYTES) : bytes;
}

/* Smoothed aggregation by nodes, with near-null vectors (Vanek, Mandel and Brezina).
 *
 * P = (I - w W A) T, where T holds the vectors on each aggregate. For a symmetric matrix R = P^T,
 * and otherwise R = T^T S (I - w A W), with S the signs of the diagonal. */
#include "sparse/multigrid/coarsener.h"

#include "gpu/kernels/nodal/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/multigrid/agglomerate.h"
#include "sparse/multigrid/mis2.h"

struct step {
    const struct fine_level *fine;
    const struct sparse_matrix *a;
    struct owners *owners;
    struct scope scratch;
    float *strength;
};

static void find_couplings(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    step->strength = scope_device(&step->scratch, a->entries, sizeof(float));
    if (!step->fine->symmetric)
        halo_extend(a->halo, step->fine->weights);
    GPU_RUN_NODAL(step->owners->queue, a->op.range.type, node_couplings, .m = a->csr,
                  .signs = step->fine->weights, .strength = step->strength, .n = a->op.range.n,
                  .threshold = step->fine->strength.threshold, .block = step->fine->modes.block,
                  .lanes = sparse_lanes(a, 2));
}

/* T_k = Q_k, where B_k = Q_k R_k holds the rows of the modes in aggregate k. */
static void orthonormalize(struct step *step, struct mode_columns_args args, int64_t aggregates)
{
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_nodal_kernels *kernels = queue->backend->nodal[step->a->op.range.type];
    struct scope scratch = scope_open(&step->owners->gpu);
    args.n = args.rows / args.block;
    args.nodes = scope_device(&scratch, args.n, sizeof *args.nodes);
    gpu_launch(queue, kernels->node_keys, &args);
    args.nodes = gpu_sort(&scratch, args.nodes, args.n, 32, aggregates + 1);
    args.aggregate_starts = scope_device(&scratch, aggregates + 2, sizeof *args.aggregate_starts);
    GPU_RUN_UNTYPED(queue, key_starts, .keys = args.nodes, .starts = args.aggregate_starts,
                    .n = aggregates + 2, .count = args.n);
    args.n = aggregates;
    gpu_launch(queue, kernels->orthonormalize_aggregates, &args);
    scope_close(&scratch);
}

/* T: a block column for each aggregate, which holds the modes on its rows. */
static struct sparse_matrix *tentative_prolongator(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    const struct modes *modes = &step->fine->modes;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_nodal_kernels *kernels = queue->backend->nodal[a->op.range.type];
    const struct aggregates aggregates =
        aggregate_mis2(a, step->strength, modes->block, &step->scratch);
    struct mode_columns_args args = {.aggregates = aggregates.of_node,
                                     .modes = modes->vectors,
                                     .n = a->op.range.n,
                                     .rows = a->op.range.n,
                                     .block = modes->block,
                                     .width = (int)larger(modes->count, 1)};
    struct partition *partition =
        partition_coarse_level(step->fine, aggregates.count, args.width, &args.first_column);
    struct sparse_matrix *t =
        partition ? sparse_begin(step->owners, a->op.range.type, a->partition) : NULL;
    if (!t) {
        partition_release(partition);
        return NULL;
    }
    args.t.starts = t->csr.starts;
    gpu_launch(queue, kernels->mode_lengths, &args);
    sparse_reserve(t);
    args.t.columns = scope_device(&step->scratch, t->entries, sizeof *args.t.columns);
    args.t.values = t->csr.values;
    gpu_launch(queue, kernels->mode_entries, &args);
    if (modes->count > 0)
        orthonormalize(step, args, aggregates.count);
    t = sparse_localize(t, partition, args.t.columns);
    partition_release(partition);
    scope_free(&step->scratch, args.t.columns);
    return t;
}

static struct sparse_matrix *smooth_transfer(struct step *step, const struct sparse_matrix *t,
                                             bool by_column)
{
    struct sparse_matrix s = *step->a;
    s.csr.values = scope_device(&step->scratch, s.entries, scalar_bytes(s.op.range.type));
    GPU_RUN_NODAL(step->owners->queue, s.op.range.type, node_smoothing, .m = step->a->csr,
                  .weights = step->fine->weights, .values = s.csr.values, .n = s.op.range.n,
                  .omega = 4 / (3 * step->fine->radius), .lanes = sparse_lanes(step->a, 2),
                  .by_column = by_column);
    struct sparse_matrix *result =
        by_column ? sparse_multiply(t, &s, true) : sparse_multiply(&s, t, true);
    scope_free(&step->scratch, s.csr.values);
    return result;
}

/* T has orthonormal columns, so T^T times the modes is the triangular factor of their QR. */
static struct modes restrict_modes(const struct modes *fine,
                                   const struct sparse_matrix *t_transposed, struct scope *scope)
{
    const int64_t bytes = scalar_bytes(t_transposed->op.range.type);
    const struct modes coarse = {scope_device(scope, t_transposed->op.range.n * fine->count, bytes),
                                 fine->count, fine->count};
    for (int j = 0; j < fine->count; j++)
        operator_apply(&t_transposed->op,
                       advance(fine->vectors, j * t_transposed->halo->owned * bytes),
                       advance(coarse.vectors, j * t_transposed->op.range.n * bytes));
    return coarse;
}

static struct transfers build_transfers(const struct fine_level *fine, bool smooths,
                                        struct scope *scope)
{
    struct step step = {fine, fine->matrix, fine->matrix->op.range.owners,
                        .scratch = scope_open(scope->gpu)};
    struct transfers coarse = {.modes = fine->modes};
    find_couplings(&step);
    struct sparse_matrix *t = tentative_prolongator(&step), *t_transposed = NULL;
    t_transposed = sparse_transpose(t);
    if ((t_transposed = sparse_pack(t_transposed)))
        coarse.modes = restrict_modes(&fine->modes, t_transposed, scope);
    /* P = (I - w D^-1 F) T, and R = T^T S (I - w F D^-1) or P^T */
    coarse.prolongation = smooths ? smooth_transfer(&step, t, false) : sparse_retain(t);
    if (!fine->symmetric)
        coarse.restriction =
            smooths ? smooth_transfer(&step, t_transposed, true) : sparse_retain(t_transposed);
    sparse_release(t_transposed);
    sparse_release(t);
    scope_close(&step.scratch);
    if (fine->symmetric)
        coarse.restriction = sparse_transpose(coarse.prolongation);
    return coarse;
}

static struct transfers build_smoothed(const struct fine_level *fine, struct scope *scope)
{
    return build_transfers(fine, true, scope);
}

static struct transfers build_plain(const struct fine_level *fine, struct scope *scope)
{
    return build_transfers(fine, false, scope);
}

static bool has_modes(const struct fine_level *fine)
{
    return fine->modes.count > 0;
}

const struct coarsener smoothed_nodal_aggregation = {has_modes, build_smoothed,
                                                     .never_fills_in = false};
const struct coarsener plain_nodal_aggregation = {has_modes, build_plain, .never_fills_in = true};

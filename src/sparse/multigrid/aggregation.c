/* Smoothed aggregation (Vanek, Mandel and Brezina), and plain aggregation.
 *
 * With T the tentative prolongator, F the matrix without its weak couplings and D its diagonal,
 * P = (I - w D^-1 F) T. For a symmetric matrix R = P^T. Otherwise R = T^T S (I - w F D^-1), where S
 * holds the signs of the diagonal. Plain aggregation takes w = 0. It serves graphs in which a few
 * links reach everywhere, where smoothing would make R A P dense.
 *
 * Aggregates stay inside an owner, while P and R cross. Each product and transpose takes one
 * exchange of ghost rows. */
#include "sparse/multigrid/coarsener.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/multigrid/agglomerate.h"
#include "sparse/multigrid/mis2.h"

struct step {
    const struct fine_level *fine;
    const struct sparse_matrix *a;
    struct owners *owners;
    struct scope scratch;
    float *strength;
    void *inverse_diagonal; /* of the filtered matrix */
};

/* The strength of connection of each entry. */
static void find_couplings(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[a->op.range.type];
    const int64_t extended = a->op.range.n + a->halo->ghosts,
                  bytes = scalar_bytes(a->op.range.type);
    step->strength = scope_device(&step->scratch, a->entries, sizeof(float));
    struct coupling_args args = {.m = a->csr,
                                 .signs = step->fine->weights,
                                 .strength = step->strength,
                                 .n = a->op.range.n,
                                 .first = a->op.range.first,
                                 .longest = larger(500, 50 * a->entries / larger(a->op.range.n, 1)),
                                 .threshold = step->fine->threshold,
                                 .lanes = sparse_lanes(a, 2),
                                 .symmetric = step->fine->symmetric};
    if (!args.symmetric)
        halo_extend(a->halo, step->fine->weights);
    struct scope scratch = scope_open(&step->owners->gpu);
    if (!args.symmetric)
        args.remote = fetch_ghost_rows(a->halo, a, &scratch).csr;
    args.inverse_diagonal = step->inverse_diagonal = scope_device(&step->scratch, extended, bytes);
    gpu_launch(queue, kernels->filter_couplings, &args);
    if (!args.symmetric)
        halo_extend(a->halo, args.inverse_diagonal);
    scope_close(&scratch);
}

/* T: a column for each aggregate, with ones on its rows. */
static struct sparse_matrix *tentative_prolongator(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[a->op.range.type];
    const struct aggregates aggregates = aggregate_mis2(a, step->strength, 1, &step->scratch);
    struct tentative_args args = {.aggregates = aggregates.of_node, .n = a->op.range.n};
    struct partition *partition =
        partition_coarse_level(step->fine, aggregates.count, 1, &args.first_column);
    struct sparse_matrix *t =
        partition ? sparse_begin(step->owners, a->op.range.type, a->partition) : NULL;
    if (!t) {
        partition_release(partition);
        return NULL;
    }
    args.t.starts = t->csr.starts;
    gpu_launch(queue, kernels->tentative_lengths, &args);
    sparse_reserve(t);
    args.t.columns = scope_device(&step->scratch, t->entries, sizeof *args.t.columns);
    args.t.values = t->csr.values;
    gpu_launch(queue, kernels->tentative_entries, &args);
    t = sparse_localize(t, partition, args.t.columns);
    partition_release(partition);
    scope_free(&step->scratch, args.t.columns);
    return t;
}

/* A filtered matrix is close to an M-matrix, so the radius of D^-1 F is at most 2. Compact stencils
 * reach that bound. The wider rows of coarse levels do not, and assuming 1.6 there saves an
 * iteration or two without the products that an estimate would cost. */
static double filtered_radius(const struct fine_level *fine)
{
    return fine->symmetric && fine->sizes ? 1.6 : 2;
}

/* Smooths T from the left or, with `by_column`, its transpose from the right. The smoothing matrix
 * borrows the pattern and halo of A. */
static struct sparse_matrix *smooth_transfer(struct step *step, const struct sparse_matrix *t,
                                             bool by_column)
{
    const struct fine_level *fine = step->fine;
    struct sparse_matrix s = *step->a;
    s.csr.values = scope_device(&step->scratch, s.entries, scalar_bytes(s.op.range.type));

    GPU_RUN_SPARSE(step->owners->queue, s.op.range.type, smoothing_entries, .m = step->a->csr,
                   .strength = step->strength, .weights = step->inverse_diagonal,
                   .signs = fine->weights, .values = s.csr.values, .n = s.op.range.n,
                   .omega = 4 / (3 * filtered_radius(fine)), .lanes = sparse_lanes(step->a, 2),
                   .by_column = by_column);
    struct sparse_matrix *result =
        by_column ? sparse_multiply(t, &s, true) : sparse_multiply(&s, t, true);
    scope_free(&step->scratch, s.csr.values);
    return result;
}

/* T^T S, with S the signs of the diagonal. */
static struct sparse_matrix *apply_signs(struct step *step,
                                         const struct sparse_matrix *t_transposed)
{
    const struct sparse_matrix *a = step->a;
    void *signs = vector_new(&a->op.range, &step->scratch);
    GPU_RUN_SPARSE(step->owners->queue, a->op.range.type, take_signs, .signs = signs,
                   .x = step->fine->weights, .n = a->op.range.n);
    struct sparse_matrix *s = sparse_diagonal(a, signs);
    struct sparse_matrix *result = sparse_multiply(t_transposed, s, true);
    sparse_release(s);
    return result;
}

static struct transfers build_transfers(const struct fine_level *fine, bool smooths,
                                        struct scope *scope)
{
    struct step step = {fine, fine->matrix, fine->matrix->op.range.owners,
                        .scratch = scope_open(scope->gpu)};
    struct transfers coarse = {.modes = fine->modes};
    find_couplings(&step);
    struct sparse_matrix *t = tentative_prolongator(&step), *t_transposed = NULL;
    if (!fine->symmetric)
        t_transposed = sparse_transpose(t);
    /* P = (I - w D^-1 F) T, and R = T^T S (I - w F D^-1) or P^T */
    coarse.prolongation = smooths ? smooth_transfer(&step, t, false) : sparse_retain(t);
    if (!fine->symmetric)
        coarse.restriction =
            smooths ? smooth_transfer(&step, t_transposed, true) : apply_signs(&step, t_transposed);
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

static bool is_scalar(const struct fine_level *fine)
{
    return fine->modes.count == 0;
}

const struct coarsener smoothed_aggregation = {.suits = is_scalar, .build = build_smoothed};
const struct coarsener plain_aggregation = {
    .suits = is_scalar, .build = build_plain, .never_fills_in = true};

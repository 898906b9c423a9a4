/* Smoothed aggregation (Vanek, Mandel and Brezina), its energy-minimizing form (Mandel, Brezina and
 * Vanek), and plain aggregation.
 *
 * With T the tentative prolongator, F the matrix without its weak couplings and D its diagonal,
 * P = (I - w D^-1 F) T. For a symmetric matrix R = P^T. Otherwise R = T^T S (I - w F D^-1), where S
 * holds the signs of the diagonal. Plain aggregation takes w = 0. It serves graphs in which a few
 * links reach everywhere, where smoothing would make R A P dense.
 *
 * Where conduction runs at an angle to the mesh, F has lost its direction. P is then smoothed
 * twice, and its energy in A itself is lowered within that pattern.
 *
 * Aggregates stay inside an owner, while P and R cross. Each product, transpose and step of descent
 * takes one exchange of ghost rows. */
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
    struct couplings couplings;
};

/* T: a column for each aggregate, with ones on its rows or, under a magnetic field, phases. */
static struct sparse_matrix *tentative_prolongator(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[a->op.range.type];
    const int sign = step->fine->strength.magnetic_sign;
    void *phases = sign ? vector_new(&a->op.range, &step->scratch) : NULL;
    const struct aggregates aggregates =
        aggregate_with_phases(a, step->couplings.strength, sign, phases, &step->scratch);
    struct tentative_args args = {
        .aggregates = aggregates.of_node, .phases = phases, .n = a->op.range.n};
    struct partition *partition = partition_coarse_level(
        step->fine->matrix, step->fine->coarse_size, aggregates.count, &args.first_column);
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
                   .strength = step->couplings.strength,
                   .weights = step->couplings.inverse_diagonal, .signs = fine->weights,
                   .values = s.csr.values, .n = s.op.range.n,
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

/* Two steps of the heavy-ball method on trace(P^T A P), in place. */
static void lower_energy(struct step *step, struct sparse_matrix *p)
{
    const struct sparse_matrix *a = step->a;
    const hoist_type type = a->op.range.type;
    struct scope scratch = scope_open(&step->owners->gpu);
    struct sparse_matrix now = *p;
    const void *older = NULL;
    for (int k = 0; k < 2; k++) {
        void *next = scope_device(&scratch, p->entries, scalar_bytes(type));
        const struct remote_rows remote = fetch_ghost_rows(a->halo, &now, &scratch);
        GPU_RUN_SPARSE(step->owners->queue, type, lower_energy, .m = a->csr, .p = now.csr,
                       .remote = remote.csr, .ghost_ids = p->halo->ghost_ids,
                       .weights = step->fine->weights, .older = older, .values = next,
                       .n = a->op.range.n, .first_column = p->halo->first, .owned = p->halo->owned,
                       .gain = 1.3 / step->fine->radius, .momentum = 0.3,
                       .lanes = sparse_lanes(p, 2));
        older = now.csr.values;
        now.csr.values = next;
    }
    gpu_copy(step->owners->queue, p->csr.values, now.csr.values, p->entries * scalar_bytes(type),
             GPU_WITHIN);
    scope_close(&scratch);
}

/* P = (I - w D^-1 F)^2 T, with its energy lowered. F keeps more links than the aggregates followed,
 * so that the pattern has room on both sides of the direction of conduction. */
static struct sparse_matrix *minimizing_prolongator(struct step *step,
                                                    const struct sparse_matrix *t)
{
    const struct strength_measure wide = {.threshold = 0.2, .symmetric = true};
    scope_free(&step->scratch, step->couplings.strength);
    step->couplings = measure_couplings(step->a, step->fine->weights, wide, &step->scratch);
    struct sparse_matrix *once = smooth_transfer(step, t, false);
    struct sparse_matrix *p = smooth_transfer(step, once, false);
    sparse_release(once);
    if (p)
        lower_energy(step, p);
    return p;
}

enum smoothing { UNSMOOTHED, SMOOTHED, MINIMIZED_IF_OBLIQUE };

static struct transfers build_transfers(const struct fine_level *fine, enum smoothing smoothing,
                                        struct scope *scope)
{
    struct step step = {fine, fine->matrix, fine->matrix->op.range.owners,
                        .scratch = scope_open(scope->gpu)};
    struct transfers coarse = {0};
    step.couplings = measure_couplings(step.a, fine->weights, fine->strength, &step.scratch);
    coarse.oblique = smoothing == MINIMIZED_IF_OBLIQUE &&
                     (fine->oblique || couplings_are_oblique(step.a, step.couplings));
    struct sparse_matrix *t = tentative_prolongator(&step), *t_transposed = NULL;
    if (!fine->symmetric)
        t_transposed = sparse_transpose(t);
    /* P = (I - w D^-1 F) T, and R = T^T S (I - w F D^-1) or P^T */
    if (coarse.oblique)
        coarse.prolongation = minimizing_prolongator(&step, t);
    else
        coarse.prolongation =
            smoothing == UNSMOOTHED ? sparse_retain(t) : smooth_transfer(&step, t, false);
    if (!fine->symmetric)
        coarse.restriction = smoothing == UNSMOOTHED ? apply_signs(&step, t_transposed)
                                                     : smooth_transfer(&step, t_transposed, true);
    sparse_release(t_transposed);
    sparse_release(t);
    scope_close(&step.scratch);
    if (fine->symmetric)
        coarse.restriction = sparse_transpose(coarse.prolongation);
    return coarse;
}

static struct transfers build_minimizing(const struct fine_level *fine, struct scope *scope)
{
    return build_transfers(fine, MINIMIZED_IF_OBLIQUE, scope);
}

static struct transfers build_smoothed(const struct fine_level *fine, struct scope *scope)
{
    return build_transfers(fine, SMOOTHED, scope);
}

static struct transfers build_plain(const struct fine_level *fine, struct scope *scope)
{
    return build_transfers(fine, UNSMOOTHED, scope);
}

static bool may_minimize(const struct fine_level *fine)
{
    return fine->has_energy && fine->strength.cancels;
}

const struct coarsener minimizing_aggregation = {.suits = may_minimize, .build = build_minimizing};
const struct coarsener smoothed_aggregation = {.build = build_smoothed};
const struct coarsener plain_aggregation = {.build = build_plain, .never_fills_in = true};

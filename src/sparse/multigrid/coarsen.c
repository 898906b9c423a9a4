/* Smoothed aggregation. With T the tentative prolongator, F the matrix without its weak couplings
 * and D its diagonal, P = (I - w D^-1 F) T and the coarse matrix is R A P. For a symmetric matrix
 * R = P^T. Otherwise R = T^T (I - w F D^-1), on rows turned so that their diagonals are positive.
 *
 * On a graph in which a few links reach everywhere, smoothing would make R A P dense. There P = T,
 * and the coarse matrix has no more entries than A.
 *
 * Aggregates stay inside an owner, while P and R cross. A level moves to fewer owners just by
 * giving T's columns another partition: the products then deliver it there. */
#include "sparse/multigrid/coarsen.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/multigrid/aggregate.h"

/* Owners merge, this many at a time, while they average fewer coarse rows than coarse_size. */
enum { MERGE = 4 };

/* The terms that a product may take for each entry that it is allowed. */
enum { MOST_TERMS = 8 };

struct step {
    const struct fine_level *fine;
    const struct sparse_matrix *a;
    struct owners *owners;
    struct scope scratch;
    float *strength;
    void *inverse_diagonal; /* of the filtered matrix; NULL with modes, which are not filtered */
};

static void find_couplings(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[a->range.type];
    const int64_t extended = a->range.n + a->halo->ghosts, bytes = scalar_bytes(a->range.type);
    step->strength = scope_device(&step->scratch, a->entries, sizeof(float));
    struct coupling_args args = {.m = a->csr,
                                 .signs = step->fine->weights,
                                 .strength = step->strength,
                                 .n = a->range.n,
                                 .first = a->range.first,
                                 .longest = larger(500, 50 * a->entries / larger(a->range.n, 1)),
                                 .threshold = step->fine->threshold,
                                 .block = step->fine->modes.block,
                                 .lanes = sparse_lanes(a, 2),
                                 .symmetric = step->fine->symmetric};
    if (!args.symmetric)
        halo_extend(a->halo, step->fine->weights);
    if (step->fine->modes.count > 0) {
        gpu_launch(queue, kernels->node_couplings, &args);
        return;
    }
    struct scope scratch = scope_open(&step->owners->gpu);
    if (!args.symmetric)
        args.remote = fetch_ghost_rows(a->halo, a, &scratch).csr;

    args.inverse_diagonal = step->inverse_diagonal = scope_device(&step->scratch, extended, bytes);

    gpu_launch(queue, kernels->filter_couplings, &args);
    if (!args.symmetric)
        halo_extend(a->halo, args.inverse_diagonal);
    scope_close(&scratch);
}

static int count_holders(const struct partition *partition, int size)
{
    int holders = 0;
    for (int rank = 0; rank < size; rank++)
        holders += partition->starts[rank + 1] > partition->starts[rank];
    return holders;
}

/* Gives the rows of each `group` successive holders to the first of them. */
static void merge_holders(struct partition *partition, int size, int group)
{
    int64_t end = partition->starts[size];
    for (int rank = size - 1, left = count_holders(partition, size); rank >= 0; rank--) {
        const bool leads =
            partition->starts[rank + 1] > partition->starts[rank] && --left % group == 0;
        partition->starts[rank + 1] = end;
        if (leads)
            end = partition->starts[rank];
    }
}

/* Returns the coarse partition, and this owner's first column before any merging. NULL means that
 * coarsening has stalled, or a fault. */
static struct partition *partition_coarse(struct step *step, int64_t aggregates,
                                          int64_t *first_column)
{
    struct owners *owners = step->owners;
    const struct modes *modes = &step->fine->modes;
    const int64_t width = larger(modes->count, 1);
    struct partition *partition = partition_create(owners);
    if (!owners_agree(owners)) {
        partition_release(partition);
        return NULL;
    }
    partition_gather(partition, owners, aggregates * width);
    *first_column = partition->starts[owners->rank];

    const int64_t total = partition->starts[owners->size],
                  nodes = sparse_global_rows(step->a) / modes->block;
    const bool stalled = 10 * (total / width) > 9 * nodes;
    int holders = count_holders(partition, owners->size);
    if (total == 0 || (stalled && holders == 1)) {
        partition_release(partition);
        return NULL;
    }
    for (bool must = stalled; holders > 1 && (must || total < holders * step->fine->coarse_size);
         must = false) {
        merge_holders(partition, owners->size, MERGE);
        holders = count_holders(partition, owners->size);
    }
    return partition;
}

static void orthonormalize(struct step *step, struct tentative_args args, int64_t aggregates)
{
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[step->a->range.type];
    struct scope scratch = scope_open(&step->owners->gpu);
    args.n = args.rows / args.block;
    args.members = scope_device(&scratch, args.n, sizeof *args.members);
    gpu_launch(queue, kernels->member_keys, &args);
    args.members = gpu_sort(&scratch, args.members, args.n, 32, aggregates + 1);
    args.member_starts = scope_device(&scratch, aggregates + 2, sizeof *args.member_starts);
    GPU_RUN_UNTYPED(queue, key_starts, .keys = args.members, .starts = args.member_starts,
                    .n = aggregates + 2, .count = args.n);
    args.n = aggregates;
    gpu_launch(queue, kernels->orthonormalize_aggregates, &args);
    scope_close(&scratch);
}

static struct sparse_matrix *tentative_prolongator(struct step *step)
{
    const struct sparse_matrix *a = step->a;
    const struct modes *modes = &step->fine->modes;
    struct gpu_queue *queue = step->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[a->range.type];
    const struct aggregates aggregates = aggregate(a, step->strength, modes->block, &step->scratch);
    struct tentative_args args = {.aggregates = aggregates.of_node,
                                  .modes = modes->vectors,
                                  .n = a->range.n,
                                  .rows = a->range.n,
                                  .block = modes->block,
                                  .width = (int)larger(modes->count, 1)};
    struct partition *partition = partition_coarse(step, aggregates.count, &args.first_column);
    struct sparse_matrix *t =
        partition ? sparse_begin(step->owners, a->range.type, a->partition) : NULL;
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
    if (modes->count > 0)
        orthonormalize(step, args, aggregates.count);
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
    const bool filtered = fine->modes.count == 0;
    struct sparse_matrix s = *step->a;
    s.csr.values = scope_device(&step->scratch, s.entries, scalar_bytes(s.range.type));

    GPU_RUN_SPARSE(step->owners->queue, s.range.type, smoothing_entries, .m = step->a->csr,
                   .strength = filtered ? step->strength : NULL,
                   .weights = filtered ? step->inverse_diagonal : fine->weights,
                   .signs = fine->weights, .values = s.csr.values, .n = s.range.n,
                   .omega = 4 / (3 * (filtered ? filtered_radius(fine) : fine->radius)),
                   .lanes = sparse_lanes(step->a, 2), .by_column = by_column);
    struct sparse_matrix *result =
        by_column ? sparse_multiply(t, &s, true) : sparse_multiply(&s, t, true);
    scope_free(&step->scratch, s.csr.values);
    return result;
}

/* T^T S, where S turns the rows of A so that their diagonals are positive. */
static struct sparse_matrix *turn_columns(struct step *step, const struct sparse_matrix *gather)
{
    const struct sparse_matrix *a = step->a;
    void *signs = vector_new(&a->range, &step->scratch);
    GPU_RUN_SPARSE(step->owners->queue, a->range.type, take_signs, .signs = signs,
                   .x = step->fine->weights, .n = a->range.n);
    struct sparse_matrix *s = sparse_diagonal(a, signs);
    struct sparse_matrix *result = sparse_multiply(gather, s, true);
    sparse_release(s);
    return result;
}

/* T has orthonormal columns, so T^T times the modes is the triangular factor of their QR. */
static struct modes restrict_modes(const struct modes *fine, const struct sparse_matrix *gather,
                                   struct scope *scope)
{
    const int64_t bytes = scalar_bytes(gather->range.type);
    const struct modes coarse = {scope_device(scope, gather->range.n * fine->count, bytes),
                                 fine->count, fine->count};
    for (int j = 0; j < fine->count; j++)
        sparse_apply(gather, advance(fine->vectors, j * gather->halo->owned * bytes),
                     advance(coarse.vectors, j * gather->range.n * bytes));
    return coarse;
}

static struct coarse_level build_transfers(const struct fine_level *fine, bool smooths,
                                           struct scope *scope)
{
    struct step step = {fine, fine->matrix, fine->matrix->range.owners,
                        .scratch = scope_open(scope->gpu)};
    struct coarse_level coarse = {.modes = fine->modes};
    find_couplings(&step);
    struct sparse_matrix *t = tentative_prolongator(&step), *gather = NULL;
    if (fine->modes.count > 0 || !fine->symmetric)
        gather = sparse_transpose(t);
    if (fine->modes.count > 0 && (gather = sparse_pack(gather)))
        coarse.modes = restrict_modes(&fine->modes, gather, scope);
    coarse.prolongation = smooths ? smooth_transfer(&step, t, false) : sparse_retain(t);
    if (!fine->symmetric)
        coarse.restriction =
            smooths ? smooth_transfer(&step, gather, true) : turn_columns(&step, gather);
    sparse_release(gather);
    sparse_release(t);
    scope_close(&step.scratch);
    if (fine->symmetric)
        coarse.restriction = sparse_transpose(coarse.prolongation);
    return coarse;
}

static void drop_null_rows(const struct fine_level *fine, struct coarse_level *coarse,
                           struct scope *scope)
{
    const struct sparse_matrix *r = coarse->restriction;
    const void *sizes = fine->sizes ? fine->sizes : fine->weights;
    coarse->sizes = vector_new(&r->range, scope);
    halo_begin(r->halo, sizes);
    halo_end(r->halo);
    GPU_RUN_SPARSE(r->range.owners->queue, r->range.type, drop_null_rows, .restriction = r->csr,
                   .coarse = coarse->matrix->csr, .fine_sizes = sizes,
                   .ghost_sizes = r->halo->ghost_values, .sizes = coarse->sizes, .n = r->range.n,
                   .owned = r->halo->owned, .lanes = sparse_lanes(r, 8), .inverted = !fine->sizes,
                   .orthonormal = fine->modes.count > 0);
}

/* The terms of left^T right, for matrices with the same rows. */
static double count_terms(const struct sparse_matrix *left, const struct sparse_matrix *right)
{
    struct owners *owners = left->range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number terms, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_UNTYPED(owners->queue, count_product_terms, .left = left->csr.starts,
                    .right = right->csr.starts, .sums = sum, .n = left->range.n, .sum_count = 1);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &terms, sum, sizeof terms);
    scope_close(&scope);
    return terms.re;
}

/* R A P, or NULL if smoothed transfers would make it or its work too large. */
static struct sparse_matrix *galerkin_product(const struct fine_level *fine,
                                              const struct coarse_level *coarse, bool smoothed)
{
    const struct sparse_matrix *a = fine->matrix, *p = coarse->prolongation;
    if (!p)
        return NULL;
    const int64_t width = larger(fine->modes.count, 1);
    const int64_t most = smoothed ? fine->most_entries : INT64_MAX;
    const int64_t most_ap = smoothed ? 2 * most * ceil_div(width, fine->modes.block) : INT64_MAX;
    if (smoothed && count_terms(a, p) > MOST_TERMS * (double)width * (double)most)
        return NULL;
    struct sparse_matrix *ap = sparse_multiply_within(a, p, false, most_ap), *rap = NULL;
    if (ap && !(smoothed && count_terms(p, ap) > MOST_TERMS * (double)width * (double)most_ap))
        rap = sparse_multiply_within(coarse->restriction, ap, true, most);
    sparse_release(ap);
    return rap;
}

struct coarse_level coarsen(const struct fine_level *fine, struct scope *scope)
{
    for (int smooths = 1; smooths >= 0; smooths--) {
        struct coarse_level coarse = build_transfers(fine, smooths, scope);
        const bool coarsens = coarse.prolongation != NULL;
        coarse.matrix = galerkin_product(fine, &coarse, smooths);
        if (coarse.matrix) {
            drop_null_rows(fine, &coarse, scope);
            return coarse;
        }
        sparse_release(coarse.prolongation);
        sparse_release(coarse.restriction);
        if (!coarsens)
            break;
    }
    return (struct coarse_level){0};
}

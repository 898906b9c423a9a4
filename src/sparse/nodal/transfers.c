/* The transfers of smoothed aggregation by nodes (Vanek, Mandel and Brezina), relaxed on a fixed
 * pattern under the constraint that they keep the near-null vectors, as in energy minimization
 * (Mandel, Brezina and Vanek).
 *
 * On each aggregate B = Q C, with Q orthonormal. The tentative prolongator holds Q, and C is the
 * coarse level's B. A node's row of P reaches the aggregates of its kept links. A step is
 *
 *     P -= w W (U - Y C^H),   U = A P on that pattern,
 *
 * where each node's Y is the least change that makes up for the blocks of A P that were left out.
 * After the first step P C = (I - w W A) B, as if none were, and later steps keep that. Lumping
 * dropped entries on the diagonal, as scalar problems do, would not keep rotations.
 *
 * For a Hermitian matrix R = P^H. Otherwise R^H is relaxed with A^H from S Q, where S holds the
 * signs of the diagonal. Each step takes one exchange of ghost rows. */
#include "sparse/nodal/level.h"

#include "gpu/kernels/nodal/table.h"
#include "gpu/kernels/sparse/table.h"

struct builder {
    const struct nodal_level *level;
    const struct node_aggregates *aggregates;
    struct owners *owners;
    const struct gpu_nodal_kernels *kernels;
    struct scope scratch;
    struct prolongator_args args;
};

/* The graph that links each node to its aggregate. `keys` is as in struct membership_args. */
static struct sparse_matrix *membership_graph(struct builder *b, int64_t *keys)
{
    struct sparse_matrix *graph =
        sparse_begin(b->owners, HOIST_F32, b->level->matrix->graph->partition);
    if (!graph)
        return NULL;
    struct membership_args args = {.to.starts = graph->csr.starts,
                                   .aggregates = b->aggregates->of_node,
                                   .keys = keys,
                                   .n = graph->op.range.n,
                                   .first_column = b->aggregates->first};
    gpu_launch(b->owners->queue, b->kernels->membership_lengths, &args);
    sparse_reserve(graph);
    args.to.columns = scope_device(&b->scratch, graph->entries, sizeof *args.to.columns);
    args.to.values = graph->csr.values;
    gpu_launch(b->owners->queue, b->kernels->membership_entries, &args);
    return sparse_localize(graph, b->aggregates->partition, args.to.columns);
}

/* Takes over the membership graph, and returns the pattern of P. */
static struct sparse_matrix *widen(const struct builder *b, struct sparse_matrix *membership,
                                   struct relaxation relaxation)
{
    if (relaxation.steps == 0)
        return membership;
    struct sparse_matrix links = *b->level->matrix->graph;
    links.csr.values = drop_const(relaxation.kept);
    struct sparse_matrix *pattern = sparse_multiply(&links, membership, true);
    sparse_release(membership);
    return pattern;
}

/* B = Q C on each of this owner's aggregates. Returns C, and leaves Q in the arguments. */
static struct nodal_modes orthonormalize(struct builder *b, int64_t *keys, struct scope *scope)
{
    const struct bsr_matrix *a = b->level->matrix;
    const struct nodal_modes *modes = &b->level->modes;
    struct gpu_queue *queue = b->owners->queue;
    const int64_t count = b->aggregates->count, row_bytes = modes->count * scalar_bytes(a->type);
    keys = gpu_sort(&b->scratch, keys, a->nodes, 32, count + 1);
    int64_t *starts = scope_device(&b->scratch, count + 2, sizeof *starts);
    GPU_RUN_UNTYPED(queue, key_starts, .keys = keys, .starts = starts, .n = count + 2,
                    .count = a->nodes);
    void *basis = scope_device(&b->scratch, a->nodes * a->height, row_bytes);
    void *vectors = scope_zeros(scope, count * modes->count, row_bytes);
    void *sizes = scope_device(scope, count, row_bytes);
    gpu_copy(queue, basis, modes->vectors, a->nodes * a->height * row_bytes, GPU_WITHIN);
    GPU_RUN_NODAL(queue, a->type, orthonormalize_aggregates, .keys = keys, .starts = starts,
                  .sizes = modes->sizes, .weights = b->level->weights, .basis = basis,
                  .coarse_modes = vectors, .coarse_sizes = sizes, .n = count, .nodes = a->nodes,
                  .block = a->height, .width = modes->count,
                  .lanes = lanes_for_rows(&b->owners->gpu, count, a->nodes * a->height, 2));
    b->args.basis = basis;
    return (struct nodal_modes){vectors, sizes, modes->count};
}

/* Returns blocks `index` of an array with `size` scalars for each of the halo's own nodes. */
static void *pick_blocks(const struct builder *b, const struct halo *halo, const void *own,
                         int64_t size, const int32_t *index, int64_t count, struct scope *scope)
{
    const hoist_type type = b->level->matrix->type;
    struct scope scratch = scope_open(scope->gpu);
    const void *all = bsr_extend(halo, type, own, size, &scratch);
    void *picked = scope_device(scope, count * size, scalar_bytes(type));
    GPU_RUN_NODAL(b->owners->queue, type, gather_blocks, .to = picked, .from = all, .index = index,
                  .n = count * size, .size = size);
    scope_close(&scratch);
    return picked;
}

/* Brings the coarse modes from the owners of the aggregates to all that have them among the columns
 * of P, in the order of those. So they also reach a level that moves to fewer owners. */
static struct nodal_modes deliver(struct builder *b, struct nodal_modes made,
                                  const struct halo *columns, struct scope *scope)
{
    struct owners *owners = b->owners;
    const int64_t count = columns->owned + columns->ghosts;
    struct partition *origin = partition_create(owners);
    int64_t *ids = scope_device(&b->scratch, count, sizeof *ids);
    int32_t *index = scope_device(&b->scratch, count, sizeof *index);
    GPU_RUN_UNTYPED(owners->queue, sequence, .to = ids, .n = columns->owned,
                    .first = columns->first, .step = 1);
    gpu_copy(owners->queue, ELEMENT(ids, columns->owned), columns->ghost_ids,
             columns->ghosts * (int64_t)sizeof *ids, GPU_WITHIN);
    struct halo *halo = NULL;
    if (owners_agree(owners)) {
        partition_gather(origin, owners, b->aggregates->count);
        halo = halo_create(owners, HOIST_F32, origin, ids, count, index);
    }
    if (halo) {
        const int64_t width = made.count;
        made.vectors = pick_blocks(b, halo, made.vectors, width * width, index, count, scope);
        made.sizes = pick_blocks(b, halo, made.sizes, width, index, columns->owned, scope);
    }
    halo_release(halo);
    partition_release(origin);
    return made;
}

static void launch(const struct builder *b, gpu_launcher *kernel, struct prolongator_args args,
                   int64_t blocks, int height)
{
    args.n = blocks * height * args.width;
    gpu_launch(b->owners->queue, kernel, &args);
}

/* G_i^-1, which depends only on the pattern. */
static void *invert_grams(struct builder *b, const struct bsr_matrix *p)
{
    struct prolongator_args args = b->args;
    args.grams = scope_device(&b->scratch, p->nodes * p->width * p->width, scalar_bytes(p->type));
    launch(b, b->kernels->constraint_grams, args, p->nodes, p->width);
    void *inverses =
        invert_blocks(p, (struct csr){.values = args.grams}, p->width, NULL, false, &b->scratch);
    scope_free(&b->scratch, args.grams);
    return inverses;
}

/* Fills in P for the matrix `a`, which is the level's or, with `adjoint`, its adjoint. */
static void relax(const struct builder *b, const struct bsr_matrix *a, const struct bsr_matrix *p,
                  struct relaxation relaxation, bool adjoint)
{
    const int64_t size = (int64_t)p->height * p->width, bytes = size * scalar_bytes(p->type);
    const int64_t entries = p->graph->entries;
    struct scope scratch = scope_open(&b->owners->gpu);
    struct prolongator_args args = b->args;
    args.a = a->csr;
    args.p = p->csr;
    args.adjoint = adjoint;
    launch(b, b->kernels->place_tentative, args, entries, p->height);
    void *update = scope_device(&scratch, relaxation.steps ? entries : 0, bytes);
    args.update = update;
    if (relaxation.constrained) {
        args.masked = scope_device(&scratch, p->nodes, bytes);
        args.defects = scope_device(&scratch, p->nodes, bytes);
        args.multipliers = scope_device(&scratch, p->nodes, bytes);
        launch(b, b->kernels->mask_modes, args, p->nodes, p->height);
        args.masked = drop_const(bsr_extend(a->graph->halo, p->type, args.masked, size, &scratch));
    }
    for (int step = 0; step < relaxation.steps; step++) {
        /* U = A P */
        bsr_multiply_on_pattern(a, p, update);
        if (relaxation.constrained) {
            /* Y = (U C - A B) G^-1 in the first step, and U C G^-1 after it */
            launch(b, b->kernels->constraint_defects, args, p->nodes, p->height);
            launch(b, b->kernels->constraint_multipliers, args, p->nodes, p->height);
            args.masked = NULL;
        }
        /* P -= w W (U - Y C^H) */
        launch(b, b->kernels->relax_prolongator, args, entries, p->height);
    }
    scope_close(&scratch);
}

static struct bsr_matrix *build_restriction(const struct builder *b, const struct bsr_matrix *p,
                                            struct relaxation relaxation)
{
    if (b->level->hermitian)
        return bsr_transpose(p, true);
    struct bsr_matrix *adjoint = bsr_transpose(b->level->matrix, true), *r = NULL;
    struct bsr_matrix *left = bsr_create(sparse_retain(p->graph), p->type, p->height, p->width);
    if (adjoint && left) {
        relax(b, adjoint, left, relaxation, true);
        r = bsr_transpose(left, true);
    }
    bsr_destroy(left);
    bsr_destroy(adjoint);
    return r;
}

struct nodal_transfers build_nodal_transfers(const struct nodal_level *level,
                                             const struct node_aggregates *aggregates,
                                             struct relaxation relaxation, struct scope *scope)
{
    const struct bsr_matrix *a = level->matrix;
    struct builder b = {level,
                        aggregates,
                        a->owners,
                        a->owners->queue->backend->nodal[a->type],
                        .scratch = scope_open(scope->gpu),
                        .args = {.aggregates = aggregates->of_node,
                                 .modes = level->modes.vectors,
                                 .weights = level->weights,
                                 .nodes = a->nodes,
                                 .first_column = aggregates->first,
                                 .omega = 4 / (3 * level->radius),
                                 .block = a->height,
                                 .width = level->modes.count}};
    struct nodal_transfers made = {0};
    int64_t *keys = scope_device(&b.scratch, a->nodes, sizeof *keys);
    struct bsr_matrix *p = bsr_create(widen(&b, membership_graph(&b, keys), relaxation), a->type,
                                      a->height, level->modes.count);
    if (p) {
        const struct halo *columns = p->graph->halo;
        made.modes = a->owners->size == 1
                         ? orthonormalize(&b, keys, scope)
                         : deliver(&b, orthonormalize(&b, keys, &b.scratch), columns, scope);
        b.args.p = p->csr;
        b.args.p_rows = p->entry_rows;
        b.args.p_ghost_ids = columns->ghost_ids;
        b.args.p_columns = numbering_of(columns);
        b.args.coarse_modes = made.modes.vectors;
        b.args.grams = relaxation.constrained ? invert_grams(&b, p) : NULL;
        relax(&b, a, p, relaxation, false);
        made.restriction = build_restriction(&b, p, relaxation);
    }
    scope_close(&b.scratch);
    made.prolongation = made.restriction ? p : NULL;
    if (!made.restriction)
        bsr_destroy(p);
    return made;
}

/* The set-up of multigrid by nodes: finds the nodes and their near-null vectors, coarsens level by
 * level in block sparse form, and hands the packed levels to the cycle.
 *
 * A coarse node is an aggregate, with one row for each near-null vector. Aggregates stay inside an
 * owner, while the transfers cross. The steps of a level are in sparse/nodal/level.h. */
#include "sparse/multigrid/nodal.h"

#include "sparse/multigrid/agglomerate.h"
#include "sparse/multigrid/amg.h"
#include "sparse/multigrid/cycle.h"
#include "sparse/multigrid/mis2.h"
#include "sparse/nodal/bsr_spmv.h"
#include "sparse/nodal/level.h"
#include "sparse/nodal/nodes.h"
#include "sparse/precond/inverse.h"
#include "sparse/precond/polynomial.h"

#include <math.h>

struct nodal_hierarchy {
    const struct precond_input *input; /* with the block size and the vectors that were found */
    const struct precond_config *config;
    struct bsr_packing packing;
    bool only_translations; /* are known, which takes more relaxing and more smoothing */
    int64_t most_entries;   /* of the second level */
    struct scope scratch;
    int count;
    struct multigrid_level levels[HOIST_MAX_LEVELS];
};

/* All NULL if the level cannot be coarsened, or after a fault. */
struct coarse_nodes {
    struct nodal_transfers transfers;
    struct bsr_matrix *matrix;
};

/* With many more vectors than a node has rows, the small aggregates that a filter makes would not
 * shrink the level. A threshold that is given holds for every row. */
static struct link_filter choose_filter(const struct nodal_hierarchy *h,
                                        const struct nodal_level *level)
{
    const double given = h->config->options->strength;
    if (!isnan(given))
        return (struct link_filter){.threshold = given};
    if (level->modes.count > 2 * level->matrix->height)
        return (struct link_filter){0};
    return (struct link_filter){.threshold = 0.15, .cancellation = 1.5};
}

/* Further steps teach the transfers some of the rotations that a program has not given. */
static struct relaxation choose_relaxation(const struct nodal_hierarchy *h,
                                           struct link_filter filter, const float *kept)
{
    const int steps = h->only_translations ? 3 : 1;
    return (struct relaxation){kept, steps, .constrained = filter.threshold > 0 || steps > 1};
}

/* R (A P), unless that would have over `most` blocks. */
static struct coarse_nodes galerkin_product(struct nodal_hierarchy *h,
                                            const struct nodal_level *level,
                                            const struct node_aggregates *aggregates,
                                            struct relaxation relaxation, int64_t most)
{
    const struct nodal_transfers transfers =
        build_nodal_transfers(level, aggregates, relaxation, &h->scratch);
    const struct bsr_matrix *p = transfers.prolongation;
    const int64_t taller = ceil_div(level->modes.count, level->matrix->height);
    struct bsr_matrix *ap =
        bsr_multiply(level->matrix, p, p, most < INT64_MAX ? 2 * taller * most : most);
    struct bsr_matrix *rap = bsr_multiply(transfers.restriction, ap, NULL, most);
    bsr_destroy(ap);
    if (rap) {
        drop_lost_rows(rap, transfers.modes.sizes);
        return (struct coarse_nodes){transfers, rap};
    }
    bsr_destroy(transfers.prolongation);
    bsr_destroy(transfers.restriction);
    return (struct coarse_nodes){0};
}

/* Where relaxed transfers would fill the next level in, the tentative ones serve. */
static struct coarse_nodes coarsen_nodes(struct nodal_hierarchy *h, const struct nodal_level *level)
{
    const struct sparse_matrix *graph = level->matrix->graph;
    const int64_t width = level->modes.count, coarse_size = h->config->options->coarse_size;
    const int64_t most_entries =
        larger(h->most_entries / (h->count + 1), coarse_size * coarse_size);
    struct scope scratch = scope_open(h->scratch.gpu);
    const struct link_filter filter = choose_filter(h, level);
    const struct node_links links = find_node_links(level, filter, &scratch);
    const struct aggregates found = aggregate_mis2(graph, links.strength, &scratch);
    struct node_aggregates aggregates = {found.of_node, .count = found.count};
    aggregates.partition = partition_coarse_level(graph, ceil_div(coarse_size + 1, width),
                                                  found.count, &aggregates.first);
    struct coarse_nodes coarse = {0};
    if (aggregates.partition)
        coarse = galerkin_product(h, level, &aggregates, choose_relaxation(h, filter, links.kept),
                                  most_entries / (width * width));
    if (aggregates.partition && !coarse.matrix)
        coarse = galerkin_product(h, level, &aggregates, (struct relaxation){0}, INT64_MAX);
    partition_release(aggregates.partition);
    scope_close(&scratch);
    return coarse;
}

/* The matrix in CSR form or, for a transposed cycle, its transpose. */
static struct sparse_matrix *expand(const struct nodal_hierarchy *h, const struct bsr_matrix *a)
{
    struct sparse_matrix *m = bsr_to_sparse(a);
    if (!h->packing.transposed)
        return m;
    struct sparse_matrix *transpose = sparse_transpose(m);
    sparse_release(m);
    return transpose;
}

/* Takes over the polynomial. */
static struct linear_operator *create_smoother(const struct nodal_hierarchy *h,
                                               const struct bsr_matrix *a,
                                               struct linear_operator *packed,
                                               struct polynomial polynomial)
{
    const struct precond_config *config = precond_inner(h->config, AMG_SMOOTHER);
    if (!config)
        return block_polynomial_create(packed, polynomial);
    scope_close(&polynomial.scope);
    struct sparse_matrix *m = h->count == 0 ? sparse_retain(h->input->applied) : expand(h, a);
    struct linear_operator *smoother = precond_create_inner(h->input, m, config);
    sparse_release(m);
    return smoother;
}

static struct linear_operator *create_coarse_solver(const struct nodal_hierarchy *h,
                                                    const struct bsr_matrix *a, const void *sizes)
{
    const struct precond_config *config = precond_inner(h->config, AMG_COARSE_SOLVER);
    struct sparse_matrix *m = expand(h, a);
    struct linear_operator *solver = NULL;
    if (m)
        solver = config ? precond_create_inner(h->input, m, config)
                        : inverse_create(m, h->input->properties.sign, sizes);
    sparse_release(m);
    return solver;
}

/* Adds a level, and returns the next one's matrix and modes. The transposed cycle has A^T, with P^T
 * for R and R^T for P. */
static struct bsr_matrix *add_level(struct nodal_hierarchy *h, const struct bsr_matrix *a,
                                    struct nodal_modes *modes)
{
    const int degree = (int)h->config->options->degree;
    const bool transposed = h->packing.transposed;
    struct linear_operator *packed = bsr_pack(a, (struct bsr_packing){.single = h->packing.single});
    if (!packed)
        return NULL;
    struct nodal_level level = {a, *modes, .hermitian = h->input->properties.sign != 0};
    struct polynomial polynomial = {scope_open(h->scratch.gpu),
                                    .degree = degree ? degree : (h->only_translations ? 3 : 2)};
    polynomial.chebyshev = find_node_weights(&level, packed, &polynomial.scope);
    polynomial.weights = drop_const(level.weights);
    polynomial.radius = level.radius;
    /* Coarsening is the peak of memory, and packing again costs little. */
    operator_release(packed);
    struct coarse_nodes coarse = {0};
    if (h->count + 1 < HOIST_MAX_LEVELS)
        coarse = coarsen_nodes(h, &level);
    struct bsr_matrix *p = coarse.transfers.prolongation, *r = coarse.transfers.restriction;
    struct multigrid_level *added = &h->levels[h->count];
    added->matrix = bsr_pack(a, h->packing);
    added->restriction = bsr_pack(transposed ? p : r, h->packing);
    added->prolongation = bsr_pack(transposed ? r : p, h->packing);
    added->smoother = create_smoother(h, a, added->matrix, polynomial);
    h->count++;
    bsr_destroy(p);
    bsr_destroy(r);
    *modes = coarse.transfers.modes;
    return coarse.matrix;
}

static void report_level(struct precond_report *report, const struct bsr_matrix *a)
{
    hoist_preconditioner_info *info = report->info;
    precond_report_level(report, a->graph);
    info->rows[info->levels - 1] *= a->height;
    info->entries[info->levels - 1] *= (int64_t)a->height * a->height;
}

/* The second level of a mesh with stretched cells can have twice the finest one's entries, since
 * its blocks are larger. Where most neighbours are on other owners it needs more. */
static int64_t allowed_entries(const struct bsr_matrix *a)
{
    const int64_t ghosts = owners_reduce(a->owners, a->graph->halo->ghosts, MPI_SUM);
    return (2 * ghosts > sparse_global_rows(a->graph) ? 8 : 4) * sparse_global_entries(a->graph) *
           a->height * a->height;
}

/* Only the packed levels are rounded, and not the Galerkin products. A correction then has a
 * relative error in energy of 1e-7 times the root of the condition number, which a wide spread of
 * the rows could make large. */
static bool can_round(const struct precond_input *input, const struct options *options)
{
    enum { WIDEST_SPREAD = 20 };
    return options->cycle_precision == CYCLE_PRECISION_AUTO &&
           input->matrix->op.range.type == HOIST_F64 && input->spread <= WIDEST_SPREAD;
}

/* Takes over the matrix, which is the input's in block form. */
static struct linear_operator *build_cycle(const struct precond_input *input, struct bsr_matrix *a,
                                           const struct precond_config *config,
                                           struct precond_report *report)
{
    if (!a)
        return NULL;
    struct owners *owners = a->owners;
    const struct subspace *vectors = input->near_null_space;
    struct nodal_hierarchy h = {
        input,
        config,
        .packing = {can_round(input, config->options), input->applied != input->matrix},
        .only_translations = !vectors || (a->height > 1 && vectors->count == a->height),
        .most_entries = allowed_entries(a),
        .scratch = scope_open(&owners->gpu)};
    struct nodal_modes modes = {interleave_modes(input->matrix, vectors, a->height, &h.scratch),
                                .count = vectors ? vectors->count : a->height};
    struct linear_operator *coarse_solver = NULL;
    precond_report_level(report, input->matrix);
    while (a) {
        struct bsr_matrix *next = NULL;
        if (sparse_global_rows(a->graph) * a->height <= config->options->coarse_size)
            coarse_solver = create_coarse_solver(&h, a, modes.sizes);
        else
            next = add_level(&h, a, &modes);
        bsr_destroy(a);
        a = next;
        if (a)
            report_level(report, a);
    }
    scope_close(&h.scratch);

    struct linear_operator *cycle =
        owners_agree(owners) ? v_cycle_create(h.levels, h.count, coarse_solver) : NULL;
    for (int depth = 0; depth < h.count; depth++)
        multigrid_level_release(&h.levels[depth]);
    operator_release(coarse_solver);
    return cycle;
}

/* Large blocks that are mostly zeros are not worth storing. Their rows are coarsened singly: here
 * if there are near-null vectors, and otherwise as a scalar problem's. */
static bool create_aligned(const struct precond_input *input, const struct precond_config *config,
                           struct precond_report *report, struct linear_operator **cycle)
{
    enum { ALWAYS_STORED = 8 };
    const struct sparse_matrix *a = input->matrix;
    int block = input->block_size;
    struct sparse_matrix *graph = bsr_graph_of(a, block);
    if (graph && block > ALWAYS_STORED &&
        sparse_global_entries(graph) * block * block > ALWAYS_STORED * sparse_global_entries(a)) {
        sparse_release(graph);
        if (!input->near_null_space)
            return false;
        block = 1;
        graph = bsr_graph_of(a, block);
    }
    *cycle = build_cycle(input, bsr_from_sparse(a, graph, block), config, report);
    return true;
}

/* G times each vector. NULL for none, or after a fault. */
static struct subspace *move_vectors(const struct sparse_matrix *g, const struct subspace *vectors)
{
    struct subspace *moved = g && vectors ? subspace_create(&g->op.range, vectors->count) : NULL;
    for (int j = 0; moved && j < vectors->count; j++) {
        operator_apply(&g->op, vectors->basis[j], subspace_next(moved));
        subspace_accept(moved);
    }
    return moved;
}

/* For nodes that straddle owners, as they may when a program gives no block size. With G the
 * identity that moves their rows together, M = G^T cycle(G A G^T) G. */
static struct linear_operator *create_realigned(const struct precond_input *input,
                                                const struct precond_config *config,
                                                struct precond_report *report)
{
    const struct sparse_matrix *a = input->matrix;
    struct owners *owners = a->op.range.owners;
    const int block = input->block_size;
    struct partition *aligned = partition_scaled(owners, a->partition, block, block);
    if (!aligned)
        return NULL;
    struct sparse_matrix *g =
        sparse_pack(sparse_identity(owners, a->op.range.type, aligned, a->partition));
    struct sparse_matrix *back = sparse_pack(sparse_transpose(g));
    struct sparse_matrix *half = sparse_multiply(a, back, false);
    struct subspace *vectors = move_vectors(g, input->near_null_space);
    struct precond_input moved = *input;
    moved.near_null_space = vectors;
    moved.matrix = sparse_multiply(g, half, true);
    sparse_release(half);
    moved.applied =
        input->applied != a ? sparse_transpose(moved.matrix) : sparse_retain(moved.matrix);
    struct linear_operator *cycle = NULL;
    if (moved.applied)
        create_aligned(&moved, config, report, &cycle);
    struct linear_operator *right = operator_compose(cycle, sparse_operator(g));
    struct linear_operator *m = operator_compose(sparse_operator(back), right);
    struct linear_operator *const used[] = {right,
                                            cycle,
                                            sparse_operator(moved.applied),
                                            sparse_operator(moved.matrix),
                                            sparse_operator(back),
                                            sparse_operator(g)};
    for (size_t i = 0; i < sizeof used / sizeof(void *); i++)
        operator_release(used[i]);
    subspace_release(vectors);
    partition_release(aligned);
    return m;
}

/* The given one, else that of the coordinates, else what the entries show. A solid's rows are not
 * diagonally dominant, so grids are spared the search. */
static int choose_block_size(const struct precond_input *input)
{
    if (input->block_size > 1)
        return input->block_size;
    if (input->coordinates && input->coordinates->rows_per_point > 1)
        return input->coordinates->rows_per_point;
    return input->properties.dominant ? 1 : find_block_size(input->matrix);
}

/* Null vectors count only where they go beyond a node's translations. Components that are not
 * coupled are scalar problems, each with aggregates of its own, whatever the coordinates. */
bool nodal_create_hierarchy(const struct precond_input *input, const struct precond_config *config,
                            struct precond_report *report, struct linear_operator **cycle)
{
    const struct sparse_matrix *a = input->matrix;
    const struct vector_space *rows = &a->op.range;
    if (sparse_global_rows(a) <= config->options->coarse_size)
        return false;
    struct precond_input found = *input;
    const int block = found.block_size = choose_block_size(input);
    if (!found.near_null_space && block > 1 && input->null_space &&
        input->null_space->count > block)
        found.near_null_space = input->null_space;
    if (!found.near_null_space && (block == 1 || !couples_components(a, block)))
        return false;
    struct subspace *rigid = NULL;
    if (!found.near_null_space)
        found.near_null_space = rigid =
            rigid_body_modes(rows, sparse_global_rows(a), input->coordinates, block);
    bool suits = true;
    if (owners_reduce(rows->owners, rows->first % block, MPI_MAX) > 0)
        *cycle = create_realigned(&found, config, report);
    else
        suits = create_aligned(&found, config, report, cycle);
    subspace_release(rigid);
    return suits;
}

/* The symmetric gradient couples a velocity's components, and multigrid must then coarsen by nodes.
 *
 * The m d primal rows of an owner are listed by field, or as they come. If that is d components in
 * turn, rows k and k + m belong to one node, and so meet the same pressures; a sample of nodes
 * shows whether they do, and whether they share primal columns too. Components that are not coupled
 * stay as they are. It takes one sort and two reductions.
 *
 * A bandwidth ordering scatters a node's rows. Then the affinity of Livne and Brandt tells the
 * components apart: once random vectors are relaxed, neighbours of one component move together, and
 * those of two do not. By Korn's inequality the matrix without the links between components is a
 * good preconditioner, and that is a set of scalar problems. It takes 40 products with one vector,
 * and as many with 16 if that one looks promising. */
#include "sparse/block/components.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/nodal/nodes.h"

enum { SAMPLES = 1024, MOST_FIELDS = 64 };

static bool forms_nodes(const struct splitting *s, struct component_args *args)
{
    const struct vector_space *primal = &s->spaces[BLOCK_PRIMAL];
    struct owners *owners = primal->owners;
    struct number counts[COMPONENT_COUNTS];
    if (owners_reduce(owners, primal->n % args->components, MPI_MAX) != 0)
        return false;
    args->nodes = primal->n / args->components;
    args->n = smaller(args->nodes, SAMPLES);
    gpu_launch(owners->queue, owners->queue->backend->sparse[HOIST_F64]->compare_components, args);
    owners_sum(owners, args->sums, COMPONENT_COUNTS);
    owners_fetch(owners, counts, args->sums, sizeof counts);
    const double pairs = counts[COMPONENTS_COMPARED].re;
    return counts[COMPONENTS_SHARE_DUAL].re > 0.6 * pairs &&
           counts[COMPONENTS_SHARE_PRIMAL].re > 0.6 * pairs;
}

int components_interleave(struct splitting *s, const struct fields *fields)
{
    const struct vector_space *primal = &s->spaces[BLOCK_PRIMAL];
    struct gpu_queue *queue = primal->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[HOIST_F64];
    struct scope scratch = scope_open(s->scope.gpu);
    const bool sorts = fields && fields->count > 2 && fields->count <= MOST_FIELDS;
    struct component_args args = {.m = s->matrix->csr,
                                  .fields = sorts ? fields->numbers : NULL,
                                  .labels = s->labels,
                                  .rows = s->rows[BLOCK_PRIMAL],
                                  .keys = scope_device(&scratch, primal->n, sizeof(int64_t)),
                                  .sums =
                                      scope_device(&scratch, COMPONENT_COUNTS, sizeof *args.sums),
                                  .n = primal->n,
                                  .first = primal->first,
                                  .components = 3,
                                  .sum_count = COMPONENT_COUNTS};
    gpu_launch(queue, kernels->component_keys, &args);
    if (sorts)
        args.keys = gpu_sort(&scratch, args.keys, primal->n, 32, fields->count);
    while (args.components > 1 && !forms_nodes(s, &args))
        args.components--;
    if (args.components > 1) {
        args.n = primal->n;
        gpu_launch(queue, kernels->interleave_components, &args);
        splitting_share_labels(s);
    }
    scope_close(&scratch);
    return args.components > 1 ? args.components : 0;
}

/* Random vectors, smoothed by (I - M A)^ROUNDS, and continued over the ghosts. */
static struct multivector relax_random_vectors(const struct linear_operator *smoother,
                                               const struct sparse_matrix *a, int count,
                                               struct scope *scope)
{
    enum { ROUNDS = 4 };
    struct vector_space extended = a->op.range, shifted = extended;
    extended.n += a->halo->ghosts;
    struct multivector zeros = {0}, x[2] = {multivector_new(&extended, count, scope),
                                            multivector_new(&extended, count, scope)};
    void *zero = scope_zeros(scope, shifted.n, scalar_bytes(shifted.type));
    for (int j = 0; j < count; j++, shifted.first += sparse_global_rows(a)) {
        vector_fill(&shifted, x[0].column[j], 0, 1);
        multivector_append(&zeros, zero);
    }
    for (int round = 0; round < ROUNDS; round++)
        operator_improve_many(smoother, &zeros, x, false);
    for (int j = 0; j < count; j++)
        halo_extend(a->halo, x[0].column[j]);
    return x[0];
}

/* Runs drop_unrelated_links with `count` vectors, and returns the mean of one of its sums. */
static double drop_unrelated(const struct linear_operator *smoother, const struct sparse_matrix *a,
                             int count, void *values, int wanted)
{
    struct owners *owners = a->op.range.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct number sums[UNRELATED_COUNTS];
    const struct multivector x = relax_random_vectors(smoother, a, count, &scratch);
    struct drop_unrelated_links_args args = {
        .m = a->csr,
        .values = values,
        .sums = scope_device(&scratch, UNRELATED_COUNTS, sizeof *sums),
        .n = a->op.range.n,
        .count = count,
        .sum_count = UNRELATED_COUNTS};
    for (int j = 0; j < count; j++)
        args.vectors[j] = x.column[j];
    gpu_launch(owners->queue,
               owners->queue->backend->sparse[a->op.range.type]->drop_unrelated_links, &args);
    owners_sum(owners, args.sums, UNRELATED_COUNTS);
    owners_fetch(owners, sums, args.sums, sizeof sums);
    scope_close(&scratch);
    return sums[wanted].re / (double)sparse_global_rows(a);
}

/* Stretched cells have unrelated neighbours too. What marks another component is that translating
 * it exerts no force, except beside a wall. */
struct sparse_matrix *components_decouple(const struct block_setup *setup,
                                          const struct precond_input *block)
{
    enum { DEGREE = 10 };
    const double least_share = 0.07, least_balanced = 0.15;
    struct sparse_matrix *a = block->matrix, *padded = NULL, *decoupled = NULL;
    if (block->block_size > 1 || block->near_null_space || block->properties.dominant ||
        sparse_global_rows(a) <= setup->options->coarse_size || find_block_size(a) > 1)
        return NULL;
    struct linear_operator *smoother = block_smoother_create(setup, block, DEGREE);
    if (smoother && drop_unrelated(smoother, a, 1, NULL, UNRELATED_SHARE) > least_share)
        padded = sparse_with_pattern_of(a);
    if (padded && drop_unrelated(smoother, a, COLUMNS_AT_ONCE, padded->csr.values,
                                 UNRELATED_BALANCED) > least_balanced) {
        /* A product skips the zeros of its left factor. */
        struct sparse_matrix *identity =
            sparse_identity(a->op.range.owners, a->op.range.type, a->partition, a->partition);
        decoupled = sparse_multiply(padded, identity, true);
        sparse_release(identity);
    }
    sparse_release(padded);
    operator_release(smoother);
    return decoupled;
}

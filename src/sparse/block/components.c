/* The symmetric gradient couples a velocity's components, and multigrid must then coarsen by nodes.
 *
 * The m d primal rows of an owner are listed by field, or as they come. If that is d components in
 * turn, rows k and k + m belong to one node, and so meet the same pressures; a sample of nodes
 * shows whether they do, and whether they share primal columns too. Components that are not coupled
 * stay as they are. It takes one sort and two reductions. */
#include "sparse/block/components.h"

#include "gpu/kernels/sparse/table.h"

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

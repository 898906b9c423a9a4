/* Aggregation around a distance-two maximal independent set (Bell, Dalton and Olson). Its nodes,
 * the roots, are found by Luby's method with hashed priorities. Two passes then join every other
 * node to its strongest aggregated neighbour. */
#include "sparse/multigrid/mis2.h"

#include "gpu/kernels/sparse/table.h"

struct aggregates aggregate_with_phases(const struct sparse_matrix *m, const float *strength,
                                        int sign, void *phases, struct scope *scope)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[m->op.range.type];
    const int64_t nodes = m->op.range.n;
    struct scope scratch = scope_open(scope->gpu);
    struct aggregate_args args = {.m = m->csr,
                                  .strength = strength,
                                  .phases = phases,
                                  .n = nodes,
                                  .sign = sign,

                                  .lanes = lanes_for_rows(scope->gpu, nodes, m->entries, 16)};
    args.state = scope_device(&scratch, nodes, sizeof *args.state);
    args.nearby = scope_device(&scratch, nodes, sizeof *args.nearby);
    args.undecided = scope_device(&scratch, 1, sizeof *args.undecided);
    gpu_launch(queue, kernels->roots_start, &args);
    do {
        gpu_fill(queue, args.undecided, 0, sizeof *args.undecided);
        gpu_launch(queue, kernels->roots_spread, &args);
        gpu_launch(queue, kernels->roots_decide, &args);
    } while (gpu_read_integer(queue, args.undecided));

    args.numbers = scope_device(&scratch, nodes + 1, sizeof *args.numbers);
    gpu_launch(queue, kernels->roots_flag, &args);
    struct aggregates aggregates = {.count = gpu_scan(scope->gpu, args.numbers, nodes)};
    aggregates.of_node = args.to = scope_device(scope, nodes, sizeof *args.to);
    gpu_launch(queue, kernels->roots_number, &args);
    int32_t *const passes[] = {scope_device(&scratch, nodes, sizeof *args.to), aggregates.of_node};
    for (int pass = 0; pass < 2; pass++) {
        args.from = args.to;
        args.to = passes[pass];
        gpu_launch(queue, kernels->join_aggregates, &args);
    }
    scope_close(&scratch);
    return aggregates;
}

struct aggregates aggregate_mis2(const struct sparse_matrix *m, const float *strength,
                                 struct scope *scope)
{
    return aggregate_with_phases(m, strength, 0, NULL, scope);
}

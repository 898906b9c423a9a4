/* The roots are a maximal set of nodes more than two links apart, found in rounds by hashed
 * priority. Two passes then join every other node to its strongest aggregated neighbour. */
#include "sparse/multigrid/aggregate.h"

#include "gpu/kernels/sparse/table.h"

struct aggregates aggregate(const struct sparse_matrix *m, const float *strength, int block,
                            struct scope *scope)
{
    struct gpu_queue *queue = m->range.owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[m->range.type];
    const int64_t nodes = m->range.n / block;
    struct scope scratch = scope_open(scope->gpu);
    struct aggregate_args args = {.m = m->csr,
                                  .strength = strength,
                                  .n = nodes,
                                  .block = block,
                                  .lanes = lanes_for_rows(nodes, m->entries, 16)};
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

/* The strength of connection between nodes.
 *
 * Each block is condensed to one number by the near-null vectors: c_ij = -trace(B_i^H A_ij B_j).
 * Where A B = 0 these add up to zero along a row, as a Laplacian's entries do, and for a solid's
 * translations they are one. They keep their signs, which the norms of blocks lose, and do not
 * depend on the basis of a node's unknowns, so they serve coarse levels too.
 *
 * It takes one exchange of the modes' ghosts and, without symmetry, one of ghost rows. */
#include "sparse/nodal/level.h"

#include "gpu/kernels/nodal/table.h"
#include "sparse/matrix/remote_rows.h"

struct node_links find_node_links(const struct nodal_level *level, struct link_filter filter,
                                  struct scope *scope)
{
    const struct bsr_matrix *a = level->matrix;
    const struct sparse_matrix *graph = a->graph;
    const int width = level->modes.count;
    struct scope scratch = scope_open(scope->gpu);
    const void *modes = bsr_extend(graph->halo, a->type, level->modes.vectors,
                                   (int64_t)a->height * width, &scratch);
    double *couplings = scope_device(&scratch, graph->entries, sizeof *couplings);
    GPU_RUN_NODAL(a->owners->queue, a->type, condense_blocks, .m = a->csr, .rows = a->entry_rows,
                  .modes = modes, .weights = level->weights, .couplings = couplings,
                  .n = graph->entries, .nodes = a->nodes, .block = a->height, .width = width,
                  .lanes = a->height == 1 ? 1 : (a->height <= 3 ? 4 : 8));

    struct remote_rows remote = {0};
    if (!level->hermitian)
        remote = fetch_ghost_blocks(graph->halo, graph,
                                    (struct block_values){couplings, HOIST_F64, 1}, &scratch);
    const struct node_links links = {scope_device(scope, graph->entries, sizeof(float)),
                                     scope_device(scope, graph->entries, sizeof(float))};
    GPU_RUN_NODAL(a->owners->queue, HOIST_F64, filter_nodes,
                  .m = {a->csr.starts, a->csr.columns, couplings}, .remote = remote.csr,
                  .strength = links.strength, .kept = links.kept, .n = a->nodes,
                  .first = graph->op.range.first,
                  .longest = larger(500, 50 * graph->entries / larger(a->nodes, 1)),
                  .threshold = filter.threshold, .cancellation = filter.cancellation,
                  .lanes = sparse_lanes(graph, 2), .symmetric = level->hermitian);
    scope_close(&scratch);
    return links;
}

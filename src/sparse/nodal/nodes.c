/* Finds the block size from a sample of rows, with one reduction, and makes near-null vectors.
 *
 * The pattern alone would mislead: zeros in a node's blocks are not stored, and discontinuous
 * elements give a scalar problem full blocks. What marks a vector field is that translating any one
 * component exerts no force on the others. */
#include "sparse/nodal/nodes.h"

#include "gpu/kernels/nodal/table.h"

#include <math.h>

int find_block_size(const struct sparse_matrix *a)
{
    enum { SAMPLES = 256 };
    /* Nodes beside a Dirichlet boundary fail the test, and in a thin body they may be most. */
    const double least_share = 0.2;
    const struct vector_space *rows = &a->op.range;
    const int64_t samples = rows->n > 0 ? SAMPLES : 0;
    struct scope scope = scope_open(a->op.scope.gpu);
    struct number passed[BLOCK_CANDIDATES];
    struct number *sums = scope_device(&scope, BLOCK_CANDIDATES, sizeof *sums);
    GPU_RUN_NODAL(rows->owners->queue, rows->type, try_block_sizes, .m = a->csr,
                  .ghost_ids = a->halo->ghost_ids, .sums = sums, .n = samples * BLOCK_CANDIDATES,
                  .samples = samples, .columns = numbering_of(a->halo),
                  .tolerance = fmax(1e-5, 100 * scalar_epsilon(rows->type)),
                  .sum_count = BLOCK_CANDIDATES);
    owners_sum(rows->owners, sums, BLOCK_CANDIDATES);
    owners_fetch(rows->owners, passed, sums, sizeof passed);
    scope_close(&scope);
    const double needed = least_share * (double)owners_reduce(rows->owners, samples, MPI_SUM);
    int block = LARGEST_FOUND_BLOCK;
    while (block > 1 && (sparse_global_rows(a) % block != 0 || passed[block - 2].re <= needed))
        block--;
    return block;
}

bool couples_components(const struct sparse_matrix *a, int block)
{
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    int64_t *found = scope_zeros(&scope, 1, sizeof *found);
    GPU_RUN_NODAL(owners->queue, a->op.range.type, find_coupled_components, .m = a->csr,
                  .ghost_ids = a->halo->ghost_ids, .found = found, .n = a->op.range.n,
                  .columns = numbering_of(a->halo), .block = block, .lanes = sparse_lanes(a, 16));
    const int64_t own = gpu_read_integer(owners->queue, found);
    scope_close(&scope);
    return owners_reduce(owners, own, MPI_MAX) > 0;
}

/* The sum of each coordinate over all rows, on the device. */
static struct number *sum_coordinates(const struct coordinates *coordinates, struct scope *scope)
{
    const struct vector_space *space = &coordinates->space;
    struct number *totals = scope_device(scope, coordinates->dimensions, sizeof *totals);
    void *ones = vector_new(space, scope);
    const void *axes[3];
    for (int d = 0; d < coordinates->dimensions; d++)
        axes[d] = ELEMENT(coordinates->values, d * space->n);
    vector_fill(space, ones, 1, 0);
    vector_dots(space, totals, ones, axes, coordinates->dimensions);
    return totals;
}

struct subspace *rigid_body_modes(const struct vector_space *rows, int64_t order,
                                  const struct coordinates *coordinates, int block)
{
    if (!coordinates || coordinates->dimensions < 2 || block < coordinates->dimensions)
        return NULL;
    const int count = block + (coordinates->dimensions == 2 ? 1 : 3);
    struct scope scratch = scope_open(&rows->owners->gpu);
    const struct number *totals = sum_coordinates(coordinates, &scratch);
    struct subspace *modes = subspace_create(rows, count);
    for (int mode = 0; modes && mode < count; mode++) {
        GPU_RUN_NODAL(rows->owners->queue, rows->type, rigid_mode, .vector = subspace_next(modes),
                      .coordinates = coordinates->values, .totals = totals, .n = rows->n,
                      .first = rows->first, .order = order, .block = block,
                      .dimensions = coordinates->dimensions, .mode = mode);
        subspace_accept(modes);
    }
    scope_close(&scratch);
    if (modes && modes->count > block)
        return modes;
    subspace_release(modes);
    return NULL;
}

void *interleave_modes(const struct sparse_matrix *a, const struct subspace *vectors, int block,
                       struct scope *scope)
{
    const struct vector_space *rows = &a->op.range;
    const int count = vectors ? vectors->count : block;
    void *modes = scope_device(scope, rows->n * count, scalar_bytes(rows->type));
    GPU_RUN_NODAL(rows->owners->queue, rows->type, interleave_modes, .m = a->csr,
                  .vectors = vectors ? vectors->storage : NULL, .to = modes, .n = rows->n,
                  .count = count, .lanes = sparse_lanes(a, 4));
    return modes;
}

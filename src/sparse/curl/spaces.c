/* Builds the transfers between the vertices and the edges, whose distributions are unrelated.
 *
 * A lowest-order edge element holds the integral of a field along its edge. For a linear field
 * with one component k, that is the edge's extent (G x_k) times the mean of the values at its ends.
 * Each product and transpose takes one exchange of ghost rows. */
#include "sparse/curl/spaces.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/curl/table.h"

struct auxiliary_space auxiliary_space_of(struct sparse_matrix *prolongation)
{
    struct sparse_matrix *p = sparse_pack(prolongation), *r = sparse_transpose(p);
    if (r && scalar_is_complex(r->op.range.type))
        GPU_RUN_COMMON(r->op.range.owners->queue, r->op.range.type, rescale, .y = r->csr.values,
                       .x = r->csr.values, .n = r->entries, .conjugate = true);
    r = sparse_pack(r);
    if (r)
        return (struct auxiliary_space){p, r};
    sparse_release(p);
    return (struct auxiliary_space){0};
}

void auxiliary_space_release(struct auxiliary_space space)
{
    sparse_release(space.prolongation);
    sparse_release(space.restriction);
}

struct edge_spaces *edge_spaces_create(struct owners *owners, struct sparse_matrix *gradient)
{
    struct scope scope = scope_open(&owners->gpu);
    struct edge_spaces *spaces = scope_host(&scope, 1, sizeof *spaces);
    if (!owners_agree(owners)) {
        scope_close(&scope);
        return NULL;
    }
    *spaces = (struct edge_spaces){scope, .references = 1,
                                   .gradients = auxiliary_space_of(sparse_retain(gradient))};
    return spaces;
}

struct edge_spaces *edge_spaces_retain(struct edge_spaces *spaces)
{
    if (spaces)
        spaces->references++;
    return spaces;
}

void edge_spaces_release(struct edge_spaces *spaces)
{
    if (!spaces || --spaces->references > 0)
        return;
    auxiliary_space_release(spaces->gradients);
    for (int k = 0; k < MOST_COMPONENTS; k++)
        auxiliary_space_release(spaces->components[k]);
    struct scope scope = spaces->scope;
    scope_close(&scope);
}

struct sparse_matrix *interpolation_from_extents(const struct sparse_matrix *gradient,
                                                 const void *extents)
{
    const struct vector_space *edges = &gradient->op.range;
    struct scope scratch = scope_open(&edges->owners->gpu);
    /* It borrows the gradient's pattern and halo. */
    struct sparse_matrix means = *gradient;
    means.csr.values = scope_device(&scratch, means.entries, scalar_bytes(edges->type));
    GPU_RUN_CURL(edges->owners->queue, edges->type, edge_averages, .gradient = gradient->csr,
                 .values = means.csr.values, .n = edges->n);
    /* Pi_k = diag(extents) means */
    struct sparse_matrix *scaling = sparse_diagonal(gradient, extents);
    struct sparse_matrix *interpolation = sparse_multiply(scaling, &means, true);
    sparse_release(scaling);
    scope_close(&scratch);
    return interpolation;
}

struct sparse_matrix *interpolation_of_component(const struct sparse_matrix *whole, int dimensions,
                                                 int component)
{
    struct owners *owners = whole->op.range.owners;
    struct partition *vertices = partition_create(owners);
    struct sparse_matrix *selection = NULL;
    if (owners_agree(owners)) {
        partition_gather(vertices, owners, whole->op.domain.n / dimensions);
        selection = sparse_injection(owners, whole->op.range.type, vertices, whole->halo->partition,
                                     dimensions, component);
    }
    /* Pi_k = Pi S_k^T */
    struct sparse_matrix *embedding = sparse_transpose(selection);
    struct sparse_matrix *interpolation = sparse_multiply(whole, embedding, true);
    sparse_release(embedding);
    sparse_release(selection);
    partition_release(vertices);
    return interpolation;
}

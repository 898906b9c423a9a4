/* The Galerkin product R A P of an auxiliary space, made fit for multigrid.
 *
 * In G^H A G the curl term cancels, and leaves its rounding beside a mass term that may be tiny or
 * zero. So each row is judged against the size of its terms. One that is only rounding is emptied.
 * The others get back their symmetry and their zero sums, by which multigrid knows the constant on
 * a floating conductor for a null vector, and does not magnify a residual's rounding along it.
 *
 * That costs two sparse products, three exchanges of ghost rows and two of vectors. */
#include "sparse/curl/galerkin.h"

#include "gpu/kernels/curl/table.h"
#include "sparse/matrix/remote_rows.h"

struct edge_rows edge_rows_inspect(const struct sparse_matrix *matrix)
{
    const struct vector_space *edges = &matrix->op.range;
    struct owners *owners = edges->owners;
    struct edge_rows rows = {matrix, .scope = scope_open(&owners->gpu)};
    struct scope scratch = scope_open(&owners->gpu);
    void *is_free = vector_new(edges, &scratch);
    int64_t *found = scope_zeros(&scratch, 1, sizeof *found);
    rows.found_null = scope_zeros(&rows.scope, 1, sizeof *rows.found_null);
    rows.norms = vector_new(edges, &rows.scope);
    GPU_RUN_CURL(owners->queue, edges->type, find_free_edges, .m = matrix->csr, .norms = rows.norms,
                 .is_free = is_free, .found = found, .n = edges->n,
                 .lanes = sparse_lanes(matrix, 4));
    if (owners_reduce(owners, gpu_read_integer(owners->queue, found), MPI_MAX))
        rows.free_edges = sparse_diagonal(matrix, is_free);
    scope_close(&scratch);
    return rows;
}

void edge_rows_release(struct edge_rows *rows)
{
    sparse_release(rows->free_edges);
    scope_close(&rows->scope);
}

struct auxiliary_space restrict_to_free_edges(const struct edge_rows *rows,
                                              struct auxiliary_space space)
{
    if (rows->free_edges)
        return auxiliary_space_of(sparse_multiply(rows->free_edges, space.prolongation, true));
    return (struct auxiliary_space){sparse_retain(space.prolongation),
                                    sparse_retain(space.restriction)};
}

/* The sizes of the product's rows, and behind them those of its ghosts. */
static void *find_sizes(const struct edge_rows *rows, const struct sparse_matrix *r,
                        const struct sparse_matrix *product, struct scope *scope)
{
    const struct vector_space *space = &product->op.range;
    void *sizes = scope_device(scope, space->n + product->halo->ghosts, scalar_bytes(space->type));
    halo_begin(r->halo, rows->norms);
    halo_end(r->halo);
    GPU_RUN_CURL(space->owners->queue, space->type, galerkin_sizes, .restriction = r->csr,
                 .product = product->csr, .norms = rows->norms,
                 .ghost_norms = r->halo->ghost_values, .sizes = sizes, .found = rows->found_null,
                 .n = space->n, .owned = r->halo->owned, .lanes = sparse_lanes(r, 4));
    halo_extend(product->halo, sizes);
    return sizes;
}

static struct sparse_matrix *denoise(const struct edge_rows *rows, const struct sparse_matrix *r,
                                     const struct sparse_matrix *product)
{
    const struct vector_space *space = &product->op.range;
    struct sparse_matrix *m = sparse_begin(space->owners, space->type, product->partition);
    if (!m)
        return NULL;
    struct scope scratch = scope_open(&space->owners->gpu);
    const void *sizes = find_sizes(rows, r, product, &scratch);
    const struct remote_rows remote = fetch_ghost_rows(product->halo, product, &scratch);
    struct csr denoised = product->csr;
    denoised.values = scope_device(&scratch, product->entries, scalar_bytes(space->type));
    GPU_RUN_CURL(space->owners->queue, space->type, denoise_galerkin, .product = product->csr,
                 .remote = remote.csr, .sizes = sizes, .values = denoised.values,
                 .lengths = m->csr.starts, .n = space->n, .first = space->first,
                 .lanes = sparse_lanes(product, 2));
    sparse_reserve(m);
    GPU_RUN_CURL(space->owners->queue, space->type, copy_nonzeros, .from = denoised, .to = m->csr,
                 .n = space->n);
    m->halo = halo_retain(product->halo);
    scope_close(&scratch);
    return sparse_finish(m);
}

struct sparse_matrix *auxiliary_matrix(const struct edge_rows *rows, struct auxiliary_space space)
{
    struct sparse_matrix *ap = sparse_multiply(rows->matrix, space.prolongation, false);
    struct sparse_matrix *product = sparse_multiply(space.restriction, ap, true);
    sparse_release(ap);
    struct sparse_matrix *m = product ? denoise(rows, space.restriction, product) : NULL;
    sparse_release(product);
    if (!m || sparse_global_entries(m) > 0)
        return m;
    sparse_release(m);
    return NULL;
}

bool edge_rows_found_null(const struct edge_rows *rows)
{
    struct owners *owners = rows->matrix->op.range.owners;
    return owners_reduce(owners, gpu_read_integer(owners->queue, rows->found_null), MPI_MAX) != 0;
}

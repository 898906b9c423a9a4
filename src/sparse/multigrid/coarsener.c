/* The Galerkin product R A P, for the first coarsener of the table whose product is sparse enough.
 * It takes two sparse matrix products, each with one exchange of ghost rows. */
#include "sparse/multigrid/coarsener.h"

#include "gpu/kernels/sparse/table.h"

/* The terms that a product may take for each entry that it is allowed. */
enum { MOST_TERMS = 8 };

/* Zeroes the coarse rows that hold only rounding noise, and finds the coarse rows' sizes. */
static void drop_null_rows(const struct fine_level *fine, struct coarse_level *coarse,
                           struct scope *scope)
{
    const struct sparse_matrix *r = coarse->transfers.restriction;
    const void *sizes = fine->sizes ? fine->sizes : fine->weights;
    coarse->sizes = vector_new(&r->op.range, scope);
    halo_begin(r->halo, sizes);
    halo_end(r->halo);
    GPU_RUN_SPARSE(r->op.range.owners->queue, r->op.range.type, drop_null_rows,
                   .restriction = r->csr, .coarse = coarse->matrix->csr, .fine_sizes = sizes,
                   .ghost_sizes = r->halo->ghost_values, .sizes = coarse->sizes, .n = r->op.range.n,
                   .owned = r->halo->owned, .lanes = sparse_lanes(r, 8), .inverted = !fine->sizes);
}

/* The terms of left^T right, for matrices with the same rows. */
static double count_terms(const struct sparse_matrix *left, const struct sparse_matrix *right)
{
    struct owners *owners = left->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number terms, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_UNTYPED(owners->queue, count_product_terms, .left = left->csr.starts,
                    .right = right->csr.starts, .sums = sum, .n = left->op.range.n, .sum_count = 1);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &terms, sum, sizeof terms);
    scope_close(&scope);
    return terms.re;
}

/* R (A P) or, if it is `limited` and it or its work would be too large, NULL. */
static struct sparse_matrix *galerkin_product(const struct fine_level *fine,
                                              const struct transfers *transfers, bool limited)
{
    const struct sparse_matrix *a = fine->matrix, *p = transfers->prolongation;
    const int64_t most = limited ? fine->most_entries : INT64_MAX;
    const int64_t most_ap = limited ? 2 * most : INT64_MAX;
    if (limited && count_terms(a, p) > MOST_TERMS * (double)most)
        return NULL;
    struct sparse_matrix *ap = sparse_multiply_within(a, p, false, most_ap), *rap = NULL;
    if (ap && !(limited && count_terms(p, ap) > MOST_TERMS * (double)most_ap))
        rap = sparse_multiply_within(transfers->restriction, ap, true, most);
    sparse_release(ap);
    return rap;
}

static void conjugate(struct sparse_matrix *m)
{
    if (m)
        GPU_RUN_SPARSE(m->op.range.owners->queue, m->op.range.type, conjugate_values,
                       .values = m->csr.values, .n = m->entries);
}

struct coarse_level coarsen(const struct fine_level *fine, struct scope *scope)
{
#define ADDRESS_OF(name) &(name),
    static const struct coarsener *const table[] = {COARSENER_TABLE(ADDRESS_OF) NULL};
#undef ADDRESS_OF
    for (const struct coarsener *const *next = table; *next; next++) {
        const struct coarsener *coarsener = *next;
        if (coarsener->suits && !coarsener->suits(fine))
            continue;
        struct coarse_level coarse = {.transfers = coarsener->build(fine, scope)};
        const bool stalled = !coarse.transfers.prolongation;
        if (fine->strength.magnetic_sign)
            conjugate(coarse.transfers.restriction);
        if (!stalled)
            coarse.matrix = galerkin_product(fine, &coarse.transfers, !coarsener->never_fills_in);
        if (coarse.matrix) {
            drop_null_rows(fine, &coarse, scope);
            return coarse;
        }
        sparse_release(coarse.transfers.prolongation);
        sparse_release(coarse.transfers.restriction);
        if (stalled)
            break;
    }
    return (struct coarse_level){0};
}

/* The true residual of an iterate, and its norms. */
#include "sparse/krylov/driver.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"

#include <math.h>

double scaled_norm(struct krylov *k, const void *v)
{
    if (!k->row_scales)
        return vector_norm(&k->space, v);
    struct owners *owners = k->space.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_COMMON(owners->queue, k->space.type, weighted_square, .sums = sum, .x = v,
                   .weights = k->row_scales, .n = k->space.n, .sum_count = 1);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &square, sum, sizeof square);
    scope_close(&scope);
    return sqrt(square.re);
}

double preconditioned_norm(struct krylov *k, const void *v)
{
    struct scope scope = scope_open(&k->space.owners->gpu);
    void *z = vector_new(&k->space, &scope);
    krylov_invert(k, v, z);
    const double norm = vector_norm(&k->space, z);
    scope_close(&scope);
    return norm;
}

static void subtract_product(struct krylov *k, const void *x, void *r)
{
    if (k->matrix) {
        sparse_residual(k->matrix, k->b, x, r);
        return;
    }
    krylov_multiply(k, x, r);
    vector_add(&k->space, r, -1, k->b);
}

/* Returns the norm of what it takes from k->r. */
static double remove_unreachable(struct krylov *k)
{
    struct scope scope = scope_open(&k->space.owners->gpu);
    const int count = k->unreachable->count;
    struct number *removed = scope_host(&scope, count, sizeof *removed);
    double norm = 0;
    subspace_project(k->unreachable, k->r);
    if (!krylov_failed(k) && owners_fetch(k->space.owners, removed, k->unreachable->removed,
                                          count * (int64_t)sizeof *removed))
        for (int j = 0; j < count; j++)
            norm = hypot(norm, hypot(removed[j].re, removed[j].im));
    /* Rounding in the first projection is large beside what is left of a small residual. */
    subspace_project(k->unreachable, k->r);
    scope_close(&scope);
    return norm;
}

struct residual residual_compute(struct krylov *k, bool x_is_zero)
{
    if (x_is_zero)
        vector_copy(&k->space, k->r, k->b);
    else
        subtract_product(k, k->x, k->r);
    struct residual residual = {.scaled = scaled_norm(k, k->r)};
    residual.scaled_kept = residual.scaled;
    if (k->unreachable) {
        residual.removed = remove_unreachable(k);
        residual.scaled_kept = scaled_norm(k, k->r);
    }
    residual.kept = k->row_scales ? vector_norm(&k->space, k->r) : residual.scaled_kept;
    residual.plain = hypot(residual.kept, residual.removed);
    if (k->attached && residual_is_inconsistent(residual)) {
        residual.plain = residual.kept;
        residual.scaled = residual.scaled_kept;
    }
    return residual;
}

double iterate_residual_norm(struct krylov *k)
{
    struct scope scope = scope_open(&k->space.owners->gpu);
    void *x = vector_new(&k->space, &scope), *r = vector_new(&k->space, &scope);
    krylov_iterate(k, x);
    subtract_product(k, x, r);
    subspace_project(k->unreachable, r);
    const double norm = vector_norm(&k->space, r);
    scope_close(&scope);
    return norm;
}

/* epsilon || D^-1 (|A| |x| + |b|) ||. For a callback, the matrix's size is judged by what it does
 * to a random vector. */
double rounding_floor(struct krylov *k)
{
    struct owners *owners = k->space.owners;
    struct scope scope = scope_open(&owners->gpu);
    double scale;
    if (k->matrix) {
        struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
        halo_begin(k->matrix->halo, k->x);
        halo_end(k->matrix->halo);
        GPU_RUN_SPARSE(owners->queue, k->space.type, rounding_scale, .m = k->matrix->csr, .x = k->x,
                       .ghosts = k->matrix->halo->ghost_values, .b = k->b, .weights = k->row_scales,
                       .sums = sum, .n = k->space.n, .sum_count = 1);
        owners_sum(owners, sum, 1);
        owners_fetch(owners, &square, sum, sizeof square);
        scale = sqrt(square.re);
    } else {
        void *random = vector_new(&k->space, &scope), *image = vector_new(&k->space, &scope);
        vector_fill(&k->space, random, 0, 1);
        krylov_multiply(k, random, image);
        const double growth = vector_norm(&k->space, image);
        scale = growth / vector_norm(&k->space, random);
        scale = k->rhs_norm + scale * vector_norm(&k->space, k->x);
    }
    scope_close(&scope);
    return scalar_epsilon(k->space.type) * scale;
}

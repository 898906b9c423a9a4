/* The true residual of an iterate, and its norms. */
#include "sparse/krylov/driver.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/matrix.h"

#include <math.h>

double scaled_norm(const struct krylov *k, const void *v)
{
    if (!k->system.row_scales)
        return vector_norm(k->space, v);
    struct owners *owners = k->space->owners;
    struct scope scope = scope_open(&owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    GPU_RUN_COMMON(owners->queue, k->space->type, weighted_square, .sums = sum, .x = v,
                   .weights = k->system.row_scales, .n = k->space->n, .sum_count = 1);
    owners_sum(owners, sum, 1);
    owners_fetch(owners, &square, sum, sizeof square);
    scope_close(&scope);
    return sqrt(square.re);
}

void preconditioned_norms(const struct krylov *k, const struct multivector *v, double *norms)
{
    struct scope scope = scope_open(&k->space->owners->gpu);
    const struct multivector z = multivector_new(k->space, v->count, &scope);
    krylov_precondition(k, v, &z);
    for (int j = 0; j < v->count; j++)
        norms[j] = vector_norm(k->space, z.column[j]);
    scope_close(&scope);
}

double preconditioned_norm(const struct krylov *k, const void *v)
{
    const struct multivector one = multivector_of(v);
    double norm = 0;
    preconditioned_norms(k, &one, &norm);
    return norm;
}

/* Returns the norm of what it takes from k->r. */
static double project_residual(const struct krylov *k)
{
    struct scope scope = scope_open(&k->space->owners->gpu);
    const int count = k->system.left_null_space->count;
    struct number *removed = scope_host(&scope, count, sizeof *removed);
    double norm = 0;
    subspace_project(k->system.left_null_space, k->r);
    if (!krylov_failed(k) &&
        owners_fetch(k->space->owners, removed, k->system.left_null_space->removed,
                     count * (int64_t)sizeof *removed))
        for (int j = 0; j < count; j++)
            norm = hypot(norm, hypot(removed[j].re, removed[j].im));
    /* Rounding in the first projection is large beside what is left of a small residual. */
    subspace_project(k->system.left_null_space, k->r);
    scope_close(&scope);
    return norm;
}

void residual_form(const struct krylov_group *group, bool x_is_zero)
{
    struct multivector b = {0}, x = {0}, r = {0};
    for (int j = 0; j < group->count; j++) {
        const struct krylov *k = group->solves[j];
        if (x_is_zero) {
            vector_copy(k->space, k->r, k->b);
            continue;
        }
        multivector_append(&b, k->b);
        multivector_append(&x, k->x);
        multivector_append(&r, k->r);
    }
    if (x.count > 0)
        operator_residual_many(group->solves[0]->system.matrix, &b, &x, &r);
}

struct residual residual_measure(const struct krylov *k)
{
    struct residual residual = {.scaled = scaled_norm(k, k->r)};
    residual.scaled_kept = residual.scaled;
    if (k->system.left_null_space) {
        residual.removed = project_residual(k);
        residual.scaled_kept = scaled_norm(k, k->r);
    }
    residual.kept = k->system.row_scales ? vector_norm(k->space, k->r) : residual.scaled_kept;
    residual.plain = hypot(residual.kept, residual.removed);
    if (k->system.spaces_attached && residual_is_inconsistent(residual)) {
        residual.plain = residual.kept;
        residual.scaled = residual.scaled_kept;
    }
    return residual;
}

double true_residual_norm(const struct krylov *k, const void *x, void *r)
{
    operator_residual(k->system.matrix, k->b, x, r);
    subspace_project(k->system.left_null_space, r);
    return vector_norm(k->space, r);
}

/* epsilon || D^-1 (|A| |x| + |b|) ||. Without entries, the matrix's size is judged by what it does
 * to a random vector. */
double rounding_floor(const struct krylov *k)
{
    struct owners *owners = k->space->owners;
    struct scope scope = scope_open(&owners->gpu);
    const struct sparse_matrix *matrix = operator_as_sparse(k->system.matrix);
    double scale;
    if (matrix) {
        struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
        halo_begin(matrix->halo, k->x);
        halo_end(matrix->halo);
        GPU_RUN_SPARSE(owners->queue, k->space->type, rounding_scale, .m = matrix->csr, .x = k->x,
                       .ghosts = matrix->halo->ghost_values, .b = k->b,
                       .weights = k->system.row_scales, .sums = sum, .n = k->space->n,
                       .sum_count = 1);
        owners_sum(owners, sum, 1);
        owners_fetch(owners, &square, sum, sizeof square);
        scale = sqrt(square.re);
    } else {
        void *random = vector_new(k->space, &scope), *image = vector_new(k->space, &scope);
        vector_fill(k->space, random, 0, 1);
        operator_apply(k->system.matrix, random, image);
        const double growth = vector_norm(k->space, image);
        scale = growth / vector_norm(k->space, random);
        scale = k->rhs_norm + scale * vector_norm(k->space, k->x);
    }
    scope_close(&scope);
    return scalar_epsilon(k->space->type) * scale;
}

/* The matrix and preconditioner as the methods see them: with null spaces projected out, and in the
 * form of the running cycle. */
#include "sparse/krylov/krylov.h"

void krylov_multiply(struct krylov *k, const void *x, void *y)
{
    if (k->matrix)
        sparse_apply(k->matrix, x, y);
    else
        caller_apply_matrix(k->caller, x, y);
}

void krylov_invert(struct krylov *k, const void *r, void *z)
{
    if (k->preconditioner.apply)
        k->preconditioner.apply(k->preconditioner.self, r, z);
    else
        vector_copy(&k->space, z, r);
    subspace_project(k->null_space, z);
}

/* r lies in a space U exactly when D^-1 r lies in D^-1 U, so either projection poses the same
 * problem. The second does not spread the large rows' residual over the small ones. */
static struct subspace *scale_unreachable(const struct krylov *k)
{
    struct subspace *scaled = subspace_create(&k->space, k->unreachable->count);
    for (int j = 0; scaled && j < k->unreachable->count; j++) {
        vector_weigh(&k->space, subspace_next(scaled), k->row_scales, 1, k->unreachable->basis[j]);
        subspace_accept(scaled);
    }
    return scaled;
}

void krylov_enter_form(struct krylov *k, struct scope *scope)
{
    if (k->form == FORM_PLAIN)
        return;
    k->spare = vector_new(&k->space, scope);
    if (k->form == FORM_LEFT) {
        vector_copy(&k->space, k->spare, k->r);
        krylov_invert(k, k->spare, k->r);
        return;
    }
    if (k->unreachable && !k->scaled_unreachable)
        k->scaled_unreachable = scale_unreachable(k);
    vector_weigh(&k->space, k->r, k->row_scales, 1, k->r);
    subspace_project(k->scaled_unreachable, k->r);
    subspace_project(k->scaled_unreachable, k->r);
}

void krylov_apply(struct krylov *k, const void *x, void *y, struct number *sums)
{
    if (sums && k->matrix && !k->unreachable && k->form == FORM_PLAIN) {
        sparse_spmv(k->matrix, (struct spmv_args){.y = y, .x = x, .sums = sums, .of_product = 1});
        owners_sum(k->space.owners, sums, 1);
        return;
    }
    if (k->form == FORM_EQUILIBRATED) {
        sparse_spmv(k->matrix,
                    (struct spmv_args){.y = y, .x = x, .weights = k->row_scales, .of_product = 1});
        subspace_project(k->scaled_unreachable, y);
    } else {
        void *product = k->form == FORM_LEFT ? k->spare : y;
        krylov_multiply(k, x, product);
        subspace_project(k->unreachable, product);
        if (k->form == FORM_LEFT)
            krylov_invert(k, product, y);
    }
    if (sums)
        vector_dots(&k->space, sums, y, VECTORS(x));
}

void krylov_precondition(struct krylov *k, const void *r, void *z)
{
    if (k->form == FORM_PLAIN) {
        krylov_invert(k, r, z);
    } else if (k->form == FORM_EQUILIBRATED && k->preconditioner.apply) {
        vector_divide(&k->space, k->spare, r, k->row_scales);
        krylov_invert(k, k->spare, z);
    } else {
        vector_copy(&k->space, z, r);
        if (k->form == FORM_EQUILIBRATED)
            subspace_project(k->null_space, z);
    }
}

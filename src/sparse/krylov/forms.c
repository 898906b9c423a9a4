/* A and M in each form of the system: plain, row-equilibrated (D^-1 A x = D^-1 b) or
 * left-preconditioned (M A x = M b), with the null spaces projected out. Below, P projects off the
 * null space, Q off the left null space, and Q' off D^-1 times that. */
#include "sparse/krylov/driver.h"

#include "sparse/matrix/matrix.h"

void krylov_precondition(const struct krylov *k, const void *r, void *z)
{
    if (k->system.preconditioner)
        operator_apply(k->system.preconditioner, r, z);
    else
        vector_copy(k->space, z, r);
    subspace_project(k->system.null_space, z);
}

static void apply_matrix(const struct linear_operator *self, const void *x, void *y)
{
    const struct form_operator *f = (const struct form_operator *)self;
    const struct linear_system *system = &f->k->system;
    if (f->form == FORM_EQUILIBRATED) {
        /* y = Q' D^-1 A x */
        sparse_spmv(
            operator_as_sparse(system->matrix),
            (struct spmv_args){.y = y, .x = x, .weights = system->row_scales, .of_product = 1});
        subspace_project(f->k->scaled_left_null_space, y);
        return;
    }
    /* y = Q A x or, from the left, P M Q A x */
    void *product = f->form == FORM_LEFT ? f->work : y;
    operator_apply(system->matrix, x, product);
    subspace_project(system->left_null_space, product);
    if (f->form == FORM_LEFT)
        krylov_precondition(f->k, product, y);
}

static void apply_preconditioner(const struct linear_operator *self, const void *r, void *z)
{
    const struct form_operator *f = (const struct form_operator *)self;
    const struct krylov *k = f->k;
    if (f->form == FORM_PLAIN) {
        /* z = P M r */
        krylov_precondition(k, r, z);
    } else if (f->form == FORM_EQUILIBRATED && k->system.preconditioner) {
        /* z = P M D r */
        vector_divide(k->space, f->work, r, k->system.row_scales);
        krylov_precondition(k, f->work, z);
    } else {
        /* z = P r or, from the left, r */
        vector_copy(k->space, z, r);
        if (f->form == FORM_EQUILIBRATED)
            subspace_project(k->system.null_space, z);
    }
}

/* r lies in a space U exactly when D^-1 r lies in D^-1 U, so either projection poses the same
 * problem. The second does not spread the large rows' residual over the small ones. */
static struct subspace *scale_left_null_space(const struct krylov *k)
{
    const struct subspace *left = k->system.left_null_space;
    struct subspace *scaled = subspace_create(k->space, left->count);
    for (int j = 0; scaled && j < left->count; j++) {
        vector_weigh(k->space, subspace_next(scaled), k->system.row_scales, 1, left->basis[j]);
        subspace_accept(scaled);
    }
    return scaled;
}

static void transform_residual(struct krylov *k, enum krylov_form form, void *work)
{
    if (form == FORM_LEFT) {
        /* r = P M r */
        vector_copy(k->space, work, k->r);
        krylov_precondition(k, work, k->r);
    } else if (form == FORM_EQUILIBRATED) {
        /* r = Q' Q' D^-1 r; the second projection removes the rounding of the first */
        if (k->system.left_null_space && !k->scaled_left_null_space)
            k->scaled_left_null_space = scale_left_null_space(k);
        vector_weigh(k->space, k->r, k->system.row_scales, 1, k->r);
        subspace_project(k->scaled_left_null_space, k->r);
        subspace_project(k->scaled_left_null_space, k->r);
    }
}

void krylov_enter_form(struct krylov *k, enum krylov_form form, struct form_operator operators[2],
                       struct krylov_cycle *cycle, struct scope *scope)
{
    void *work = form == FORM_PLAIN ? NULL : vector_new(k->space, scope);
    operators[0] = operators[1] =
        (struct form_operator){{*k->space, .domain = *k->space}, k, form, work};
    operators[0].op.apply = apply_matrix;
    operators[1].op.apply = apply_preconditioner;
    /* The bare matrix can fuse its product with a dot product. */
    const bool bare = form == FORM_PLAIN && !k->system.left_null_space;
    cycle->matrix = bare ? k->system.matrix : &operators[0].op;
    cycle->preconditioner = &operators[1].op;
    transform_residual(k, form, work);
}

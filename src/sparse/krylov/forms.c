/* A and M in each form of the system: plain, row-equilibrated (D^-1 A x = D^-1 b) or
 * left-preconditioned (M A x = M b), with the null spaces projected out. Below, P projects off the
 * null space, Q off the left null space, and Q' off D^-1 times that. */
#include "sparse/krylov/driver.h"

#include "sparse/matrix/matrix.h"

static void project(const struct subspace *subspace, const struct multivector *x)
{
    for (int j = 0; j < x->count; j++)
        subspace_project(subspace, x->column[j]);
}

static void copy(const struct krylov *k, const struct multivector *y, const struct multivector *x)
{
    for (int j = 0; j < x->count; j++)
        vector_copy(k->space, y->column[j], x->column[j]);
}

static struct multivector work_for(const struct form_operator *f, const struct multivector *x)
{
    struct multivector work = f->work;
    work.count = x->count;
    return work;
}

void krylov_precondition(const struct krylov *k, const struct multivector *r,
                         const struct multivector *z)
{
    if (k->system.preconditioner)
        operator_apply_many(k->system.preconditioner, r, z);
    else
        copy(k, z, r);
    project(k->system.null_space, z);
}

static void apply_matrix(const struct linear_operator *self, const struct multivector *x,
                         const struct multivector *y)
{
    const struct form_operator *f = (const struct form_operator *)self;
    const struct linear_system *system = &f->k->system;
    if (f->form == FORM_EQUILIBRATED) {
        /* y = Q' D^-1 A x */
        sparse_spmm(
            operator_as_sparse(system->matrix),
            (struct spmm_terms){.y = y, .x = x, .weights = system->row_scales, .of_product = 1});
        project(f->k->scaled_left_null_space, y);
        return;
    }
    /* y = Q A x or, from the left, P M Q A x */
    const struct multivector product = f->form == FORM_LEFT ? work_for(f, x) : *y;
    operator_apply_many(system->matrix, x, &product);
    project(system->left_null_space, &product);
    if (f->form == FORM_LEFT)
        krylov_precondition(f->k, &product, y);
}

static void apply_preconditioner(const struct linear_operator *self, const struct multivector *r,
                                 const struct multivector *z)
{
    const struct form_operator *f = (const struct form_operator *)self;
    const struct krylov *k = f->k;
    if (f->form == FORM_PLAIN) {
        /* z = P M r */
        krylov_precondition(k, r, z);
    } else if (f->form == FORM_EQUILIBRATED && k->system.preconditioner) {
        /* z = P M D r */
        const struct multivector work = work_for(f, r);
        for (int j = 0; j < r->count; j++)
            vector_divide(k->space, work.column[j], r->column[j], k->system.row_scales);
        krylov_precondition(k, &work, z);
    } else {
        /* z = P r or, from the left, r */
        copy(k, z, r);
        if (f->form == FORM_EQUILIBRATED)
            project(k->system.null_space, z);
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

static void transform_residuals(struct krylov *k, enum krylov_form form,
                                const struct multivector *r, const struct multivector *work)
{
    if (form == FORM_LEFT) {
        /* r = P M r */
        copy(k, work, r);
        krylov_precondition(k, work, r);
    } else if (form == FORM_EQUILIBRATED) {
        /* r = Q' Q' D^-1 r; the second projection removes the rounding of the first */
        if (k->system.left_null_space && !k->scaled_left_null_space)
            k->scaled_left_null_space = scale_left_null_space(k);
        for (int j = 0; j < r->count; j++)
            vector_weigh(k->space, r->column[j], k->system.row_scales, 1, r->column[j]);
        project(k->scaled_left_null_space, r);
        project(k->scaled_left_null_space, r);
    }
}

void krylov_enter_form(struct krylov *k, enum krylov_form form, struct form_operator operators[2],
                       struct krylov_cycle *cycle, struct scope *scope)
{
    const struct multivector work =
        multivector_new(k->space, form == FORM_PLAIN ? 0 : cycle->r.count, scope);
    operators[0] = operators[1] = (struct form_operator){
        {*k->space, *k->space, .apply = operator_apply_as_many}, k, form, work};
    operators[0].op.apply_many = apply_matrix;
    operators[1].op.apply_many = apply_preconditioner;
    /* The bare matrix can fuse its product with a dot product. */
    const bool bare = form == FORM_PLAIN && !k->system.left_null_space;
    cycle->matrix = bare ? k->system.matrix : &operators[0].op;
    cycle->preconditioner = &operators[1].op;
    transform_residuals(k, form, &cycle->r, &work);
}

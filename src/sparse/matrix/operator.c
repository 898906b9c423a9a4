/* Reference counting and composition of operators, and the fused residual, multiply-add and dot
 * product. */
#include "sparse/matrix/operator.h"

#include "sparse/matrix/matrix.h"

void *operator_begin(size_t size, struct linear_operator head)
{
    struct owners *owners = head.range.owners;
    head.domain = head.domain.owners ? head.domain : head.range;
    head.references = 1;
    head.scope = scope_open(&owners->gpu);
    struct linear_operator *op = scope_host(&head.scope, 1, (int64_t)size);
    if (!owners_agree(owners)) {
        scope_close(&head.scope);
        return NULL;
    }
    *op = head;
    return op;
}

struct linear_operator *operator_finish(struct linear_operator *op)
{
    if (!op || owners_agree(op->range.owners))
        return op;
    operator_release(op);
    return NULL;
}

struct linear_operator *operator_retain(struct linear_operator *op)
{
    if (op)
        op->references++;
    return op;
}

void operator_release(struct linear_operator *op)
{
    if (!op || --op->references > 0)
        return;
    operator_release(op->definite_form);
    if (op->release)
        op->release(op);
    scope_close(&op->scope);
}

struct composition {
    struct linear_operator op;
    struct linear_operator *left, *right;
    void *between;
};

static void apply_composition(const struct linear_operator *self, const void *x, void *y)
{
    const struct composition *c = (const struct composition *)self;
    operator_apply(c->right, x, c->between);
    operator_apply(c->left, c->between, y);
}

static void apply_composition_many(const struct linear_operator *self, const struct multivector *x,
                                   const struct multivector *y)
{
    const struct composition *c = (const struct composition *)self;
    struct scope scope = scope_open(self->scope.gpu);
    const struct multivector between =
        multivector_extend(&c->right->range, c->between, x->count, &scope);
    operator_apply_many(c->right, x, &between);
    operator_apply_many(c->left, &between, y);
    scope_close(&scope);
}

static void release_composition(struct linear_operator *self)
{
    operator_release(((struct composition *)self)->left);
    operator_release(((struct composition *)self)->right);
}

struct linear_operator *operator_compose(struct linear_operator *left,
                                         struct linear_operator *right)
{
    if (!left || !right)
        return NULL;
    struct composition *c = operator_begin(
        sizeof *c, (struct linear_operator){left->range, right->domain, apply_composition,
                                            .release = release_composition,
                                            .apply_many = apply_composition_many,
                                            .variable = left->variable || right->variable});
    if (!c)
        return NULL;
    c->left = operator_retain(left);
    c->right = operator_retain(right);
    c->between = vector_new(&right->range, &c->op.scope);
    return operator_finish(&c->op);
}

void operator_residual(const struct linear_operator *a, const void *b, const void *x, void *r)
{
    const struct sparse_matrix *m = operator_as_sparse(a);
    if (m) {
        sparse_spmv(m, (struct spmv_args){.y = r, .x = x, .b = b, .of_product = -1});
        return;
    }
    operator_apply(a, x, r);
    vector_add(&a->range, r, -1, b);
}

void operator_apply_add(const struct linear_operator *a, const void *x, void *y, void *work)
{
    const struct sparse_matrix *m = operator_as_sparse(a);
    if (m) {
        sparse_spmv(m,
                    (struct spmv_args){.y = y, .x = x, .other = y, .of_product = 1, .of_other = 1});
        return;
    }
    operator_apply(a, x, work);
    vector_add(&a->range, y, 1, work);
}

void operator_apply_dot(const struct linear_operator *a, const void *x, void *y, struct number *dot)
{
    const struct sparse_matrix *m = operator_as_sparse(a);
    if (m && !m->single) {
        sparse_spmv(m, (struct spmv_args){.y = y, .x = x, .sums = dot, .of_product = 1});
        owners_sum(a->range.owners, dot, 1);
        return;
    }
    operator_apply(a, x, y);
    vector_dots(&a->range, dot, y, VECTORS(x));
}

void operator_apply_many(const struct linear_operator *op, const struct multivector *x,
                         const struct multivector *y)
{
    if (x->count > 1 && op->apply_many) {
        op->apply_many(op, x, y);
        return;
    }
    for (int j = 0; j < x->count; j++)
        operator_apply(op, x->column[j], y->column[j]);
}

void operator_residual_many(const struct linear_operator *a, const struct multivector *b,
                            const struct multivector *x, const struct multivector *r)
{
    if (a->multiply) {
        a->multiply(a, &(struct spmm_terms){.y = r, .x = x, .b = b, .of_product = -1});
        return;
    }
    operator_apply_many(a, x, r);
    for (int j = 0; j < x->count; j++)
        vector_add(&a->range, r->column[j], -1, b->column[j]);
}

void operator_apply_add_many(const struct linear_operator *a, const struct multivector *x,
                             const struct multivector *y, const struct multivector *work)
{
    if (a->multiply) {
        a->multiply(
            a, &(struct spmm_terms){.y = y, .x = x, .other = y, .of_product = 1, .of_other = 1});
        return;
    }
    operator_apply_many(a, x, work);
    for (int j = 0; j < x->count; j++)
        vector_add(&a->range, y->column[j], 1, work->column[j]);
}

void operator_improve_many(const struct linear_operator *op, const struct multivector *b,
                           struct multivector x[2], bool from_zero)
{
    if (b->count > 1 && op->improve_many) {
        op->improve_many(op, b, x, from_zero);
        return;
    }
    for (int j = 0; j < b->count; j++) {
        void *pair[2] = {x[0].column[j], x[1].column[j]};
        op->improve(op, b->column[j], pair, from_zero);
        x[0].column[j] = pair[0];
        x[1].column[j] = pair[1];
    }
}

void operator_apply_as_many(const struct linear_operator *op, const void *x, void *y)
{
    const struct multivector input = multivector_of(x), output = multivector_of(y);
    op->apply_many(op, &input, &output);
}

void operator_improve_as_many(const struct linear_operator *op, const void *b, void *x[2],
                              bool from_zero)
{
    const struct multivector rhs = multivector_of(b);
    struct multivector pair[2] = {multivector_of(x[0]), multivector_of(x[1])};
    op->improve_many(op, &rhs, pair, from_zero);
    x[0] = pair[0].column[0];
    x[1] = pair[1].column[0];
}

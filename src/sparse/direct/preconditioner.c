/* The direct solver as a preconditioner. A singular matrix gets a bounded inverse, which solves
 * every consistent system. */
#include "sparse/direct/direct.h"
#include "sparse/precond/precond.h"

struct direct_operator {
    struct linear_operator op;
    struct direct *direct, *own;
    hoist_transpose orientation;
};

static void apply(const struct linear_operator *self, const void *x, void *y)
{
    const struct direct_operator *op = (const struct direct_operator *)self;
    direct_solve(op->direct, op->orientation, 1, x, y);
}

/* The factor takes columns that lie one after another. */
static void apply_many(const struct linear_operator *self, const struct multivector *x,
                       const struct multivector *y)
{
    const struct direct_operator *op = (const struct direct_operator *)self;
    const int64_t bytes = vector_bytes(&self->range);
    struct scope scope = scope_open(self->scope.gpu);
    void *columns = scope_device(&scope, x->count, bytes);
    for (int j = 0; j < x->count; j++)
        vector_copy(&self->range, advance(columns, j * bytes), x->column[j]);
    direct_solve(op->direct, op->orientation, x->count, columns, columns);
    for (int j = 0; j < x->count; j++)
        vector_copy(&self->range, y->column[j], advance(columns, j * bytes));
    scope_close(&scope);
}

static void release(struct linear_operator *self)
{
    direct_destroy(((struct direct_operator *)self)->own);
}

static struct direct *create_own(struct sparse_matrix *matrix, const struct options *options)
{
    struct team_cores core = {.threads = 1};
    struct direct_analysis *analysis = analysis_create(matrix, &core);
    struct direct *direct = direct_create(analysis, options);
    analysis_release(analysis);
    return direct;
}

/* Refinement takes as many steps as a vector needs, so the map is linear only to rounding. */
static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)report;
    const bool transposed = input->applied != input->matrix;
    struct direct_operator *op = operator_begin(
        sizeof *op,
        (struct linear_operator){input->matrix->op.range, .apply = apply, .release = release,
                                 .apply_many = apply_many, .variable = true});
    if (!op)
        return NULL;
    op->own = input->direct ? NULL : create_own(input->matrix, config->options);
    op->direct = input->direct ? input->direct : op->own;
    op->orientation = transposed ? HOIST_TRANSPOSE : HOIST_NO_TRANSPOSE;
    const bool inverts = config->options->singular == SINGULAR_INVERT;
    if (op->direct && !direct_holds(op->direct, input->matrix))
        direct_factor(op->direct, input->matrix, &input->properties,
                      inverts ? SINGULAR_INVERT : SINGULAR_SOLVE);
    return operator_finish(&op->op);
}

const struct precond_type direct_preconditioner = {.create = create};

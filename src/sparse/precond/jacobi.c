/* The diagonal preconditioners: Jacobi, l1-Jacobi, and the identity. Each keeps at most one vector,
 * and communicates nothing. */
#include "sparse/precond/jacobi.h"

#include "sparse/precond/precond.h"

struct diagonal_scaling {
    struct linear_operator op;
    void *weights; /* NULL for ones */
};

/* y = W x */
static void apply(const struct linear_operator *self, const void *x, void *y)
{
    vector_weigh(&self->range, y, ((const struct diagonal_scaling *)self)->weights, 1, x);
}

static struct diagonal_scaling *begin(const struct sparse_matrix *matrix)
{
    return operator_begin(sizeof(struct diagonal_scaling),
                          (struct linear_operator){matrix->op.range, .apply = apply});
}

struct linear_operator *jacobi_create(const struct sparse_matrix *matrix, enum row_weight kind)
{
    struct diagonal_scaling *scaling = begin(matrix);
    if (!scaling)
        return NULL;
    scaling->weights = row_weights(matrix, &scaling->op.scope, kind);
    return operator_finish(&scaling->op);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)report;
    if (config->type == &none_preconditioner)
        return (struct linear_operator *)begin(input->matrix);
    const bool l1 = config->type == &l1_jacobi_preconditioner;
    return jacobi_create(input->matrix, l1 ? WEIGHT_L1_PLAIN : WEIGHT_DIAGONAL);
}

const struct precond_type none_preconditioner = {.create = create, .definite = true};
const struct precond_type l1_jacobi_preconditioner = {.create = create, .definite = true};
const struct precond_type jacobi_preconditioner = {precond_check_diagonal, .create = create};

/* An inner Krylov solve. The operator keeps the system, and each application is a solve of its own,
 * whose vectors come from the pool. */
#include "sparse/solver/nested.h"

#include "sparse/matrix/row_weights.h"
#include "sparse/solver/policy.h"

struct nested_solver {
    struct linear_operator op;
    struct options options;
    struct solve_facts facts;
    struct linear_operator *preconditioner;
    struct subspace *null_space;
    struct linear_system system;
};

/* y = A^-1 x, as nearly as the options ask */
static void apply(const struct linear_operator *self, const void *x, void *y)
{
    const struct nested_solver *nested = (const struct nested_solver *)self;
    policy_solve(&nested->facts, (struct krylov_solver){.system = nested->system}, x, y, false);
}

static void release(struct linear_operator *self)
{
    struct nested_solver *nested = (struct nested_solver *)self;
    sparse_release(nested->facts.matrix);
    operator_release(nested->preconditioner);
    subspace_release(nested->null_space);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    struct sparse_matrix *a = input->applied;
    const struct precond_config *inner = precond_inner(config, 0);
    struct linear_operator *m = inner ? precond_create(input, inner, report) : NULL;
    struct nested_solver *nested = NULL;
    policy_check_options(config->options, a->op.scope.fault);
    if (m || !inner)
        nested = operator_begin(sizeof *nested,
                                (struct linear_operator){a->op.range, .apply = apply,
                                                         .release = release, .variable = true});
    if (!nested) {
        operator_release(m);
        return NULL;
    }
    nested->options = *config->options;
    nested->preconditioner = m;
    const bool transposed = a != input->matrix;
    if (input->properties.zero_row_sums)
        nested->null_space = subspace_of_constant(&a->op.range);
    nested->facts =
        (struct solve_facts){.options = &nested->options,
                             .matrix = sparse_retain(a),
                             .properties = input->properties,
                             .preconditioner = inner ? inner->type : &none_preconditioner,
                             .preconditioner_sign = input->properties.sign,
                             .variable = m && m->variable};
    nested->system = (struct linear_system){
        .matrix = &a->op,
        .preconditioner = m,
        .null_space = transposed && !input->properties.hermitian ? NULL : nested->null_space,
        .left_null_space = nested->null_space,
        .units = {1, 1, 1},
        .uneven_rows =
            input->spread >= UNEVEN_SPREAD || (transposed && !input->properties.hermitian),
        .approximates_inverse = m && inner->type != &none_preconditioner};
    if (nested->options.norm == NORM_AUTO)
        nested->system.row_scales = row_weights(a, &nested->op.scope, WEIGHT_L1_PLAIN);
    return operator_finish(&nested->op);
}

const struct precond_type krylov_preconditioner = {.create = create};

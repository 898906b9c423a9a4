/* Finds the constraint rows of K = [A B; B' C] by trying the rules that its properties suggest.
 *
 * A rule's rows are accepted if they behave as constraints do: eliminating the others adds
 * q_i = -sum_j k_ij k_ji / k_jj to their diagonal, and q_i must be there, must not cancel c_ii, and
 * must not vanish beside it. So a matrix with shuffled rows fails, and so does one whose boundary
 * rows merely have the other sign. Neither test depends on the units of rows or columns.
 *
 * A trial takes two passes over the matrix, one halo exchange and one reduction. */
#include "sparse/block/constraints.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/block/fields.h"
#include "sparse/matrix/remote_rows.h"
#include "sparse/matrix/row_weights.h"

/* Up to FEW_CONSTRAINTS are all eliminated exactly, as a border. */
enum { FEW_CONSTRAINTS = 16, MOST_FIELDS = 8 };

struct trial {
    struct constraints *constraints;
    struct constraint_args args;
    bool has_marks;
    double counts[CONSTRAINT_COUNTS];
};

static bool has_marks(const struct precond_input *input)
{
    return input->fields && input->fields->has_constraints;
}

/* No field of a definite matrix is a constraint. */
static int fields_to_try(const struct precond_input *input)
{
    const int count = input->fields && input->properties.sign == 0 ? input->fields->count : 0;
    return count > 1 && count <= MOST_FIELDS ? count : 0;
}

bool constraints_are_possible(const struct precond_input *input)
{
    const struct matrix_properties *p = &input->properties;
    return p->nonempty_zero_diagonal || p->prevailing_sign != 0 || p->small_diagonals ||
           p->skew_couplings || has_marks(input) || fields_to_try(input) > 0;
}

static struct constraint_args prepare(const struct precond_input *input, struct constraints *c,
                                      struct scope *scratch)
{
    const struct sparse_matrix *k = input->matrix;
    const struct vector_space *space = &k->op.range;
    struct scope *scope = &c->splitting.scope;
    const int64_t mean_length = sparse_global_entries(k) / larger(sparse_global_rows(k), 1);
    c->weights = row_weights(k, scope, WEIGHT_DIAGONAL);
    halo_extend(k->halo, c->weights);
    c->schur_weights = vector_new(space, scope);
    c->left = vector_new(space, scope);
    c->right = scope_zeros(scope, space->n + k->halo->ghosts, scalar_bytes(space->type));
    return (struct constraint_args){
        .m = k->csr,
        .remote = fetch_ghost_rows(k->halo, k, scratch).csr,
        .weights = c->weights,
        .fields = c->splitting.fields,
        .labels = c->splitting.labels,
        .traits = scope_device(scratch, space->n, sizeof(int32_t)),
        .strengths = scope_device(scratch, space->n, sizeof(double)),
        .schur_weights = c->schur_weights,
        .left = c->left,
        .right = c->right,
        .sums = scope_device(scratch, CONSTRAINT_COUNTS, sizeof(struct number)),
        .n = space->n,
        .first = space->first,
        .dense_length = larger(500, 50 * mean_length),
        .sign = input->properties.prevailing_sign,
        .lanes = sparse_lanes(k, 2),
        .sum_count = CONSTRAINT_COUNTS,
        .seeks_negligible = input->properties.small_diagonals};
}

/* Labels the rows by a rule, and returns whether that has found a field of constraints. */
static bool try_rule(struct trial *t, enum constraint_rule rule, int field)
{
    const struct splitting *splitting = &t->constraints->splitting;
    const struct vector_space *space = &splitting->matrix->op.range;
    struct gpu_queue *queue = space->owners->queue;
    const struct gpu_sparse_kernels *kernels = queue->backend->sparse[space->type];
    struct number sums[CONSTRAINT_COUNTS];
    t->args.rule = rule;
    t->args.field = field;
    gpu_launch(queue, kernels->mark_constraints, &t->args);
    splitting_share_labels(splitting);
    gpu_launch(queue, kernels->survey_constraints, &t->args);
    gpu_launch(queue, kernels->count_constraints, &t->args);
    owners_sum(space->owners, t->args.sums, CONSTRAINT_COUNTS);
    owners_fetch(space->owners, sums, t->args.sums, sizeof sums);
    for (int i = 0; i < CONSTRAINT_COUNTS; i++)
        t->counts[i] = sums[i].re;
    const double *count = t->counts, dual = count[TRAIT_DUAL];
    t->constraints->stands_alone = t->has_marks && dual > 0 && count[TRAIT_UNCOUPLED] == dual;
    return dual > FEW_CONSTRAINTS && 2 * dual <= (double)sparse_global_rows(splitting->matrix) &&
           count[TRAIT_BORDER] <= WIDEST_BORDER && count[TRAIT_SKEW] == 0 &&
           (10 * count[TRAIT_UNCOUPLED] <= dual || t->constraints->stands_alone) &&
           4 * count[TRAIT_UNSTABLE] <= dual;
}

/* Couplings go both ways, so several fields may pass. The constraint has the strongest. */
static bool try_fields(struct trial *t, int count)
{
    double strongest = 0;
    int best = -1;
    for (int field = 0; field < count; field++) {
        if (!try_rule(t, RULE_FIELD, field))
            continue;
        const double strength = t->counts[CONSTRAINT_STRENGTH] / t->counts[TRAIT_DUAL];
        if (strength > strongest) {
            strongest = strength;
            best = field;
        }
    }
    return best >= 0 && (best == count - 1 || try_rule(t, RULE_FIELD, best));
}

/* Moves the dual rows to the border, if all constraints together are few. */
static bool settle_for_border(struct trial *t)
{
    const struct vector_space *space = &t->constraints->splitting.matrix->op.range;
    const double all = t->counts[TRAIT_DUAL] + t->counts[TRAIT_BORDER];
    if (all == 0 || all > WIDEST_BORDER ||
        2 * all > (double)sparse_global_rows(t->constraints->splitting.matrix))
        return false;
    try_rule(t, RULE_BORDER, 0);
    return owners_agree(space->owners);
}

static bool search(struct trial *t, const struct precond_input *input)
{
    const struct matrix_properties *p = &input->properties;
    if ((p->prevailing_sign != 0 || p->small_diagonals) && try_rule(t, RULE_SIGN, 0))
        return true;
    const bool has_zeros = p->nonempty_zero_diagonal || has_marks(input);
    if (has_zeros && try_rule(t, RULE_ZERO, 0))
        return true;
    const int fields = fields_to_try(input);
    if ((p->skew_couplings && try_rule(t, RULE_SKEW, 0)) || try_fields(t, fields))
        return true;
    if (has_zeros && t->args.rule != RULE_ZERO)
        try_rule(t, RULE_ZERO, 0);
    return has_zeros && settle_for_border(t);
}

bool constraints_find(const struct precond_input *input, struct constraints *c)
{
    *c = (struct constraints){
        .splitting = splitting_open(input->matrix, input->fields ? input->fields->numbers : NULL)};
    struct scope scratch = scope_open(c->splitting.scope.gpu);
    struct trial t = {c, prepare(input, c, &scratch), .has_marks = has_marks(input)};
    const bool found = search(&t, input);
    c->has_mass = t.counts[TRAIT_MASS] > 0.9 * t.counts[TRAIT_DUAL];
    scope_close(&scratch);
    return found && splitting_number(&c->splitting);
}

/* The additive field split, or block Jacobi over fields: M = sum of R_f^T M_f R_f, where R_f picks
 * field f's rows and M_f solves with R_f A R_f^T.
 *
 * A field's rows stay on their owners, so only the M_f communicate. */
#include "sparse/block/field_split.h"

struct field {
    struct linear_operator *restriction, *prolongation, *solver;
};

struct field_split {
    struct linear_operator op;
    void *field_b, *field_x;
    int count;
    struct field fields[];
};

static void apply(const struct linear_operator *self, const void *x, void *y)
{
    const struct field_split *split = (const struct field_split *)self;
    vector_zero(&self->range, y);
    for (const struct field *f = split->fields; f < split->fields + split->count; f++) {
        /* y += R_f^T M_f R_f x */
        operator_apply(f->restriction, x, split->field_b);
        operator_apply(f->solver, split->field_b, split->field_x);
        operator_apply_add(f->prolongation, split->field_x, y, NULL);
    }
}

static void release(struct linear_operator *self)
{
    const struct field_split *split = (const struct field_split *)self;
    for (const struct field *f = split->fields; f < split->fields + split->count; f++) {
        operator_release(f->restriction);
        operator_release(f->prolongation);
        operator_release(f->solver);
    }
}

static struct field create_field(const struct precond_input *input, struct partition *nodes,
                                 const struct precond_config *config, int field)
{
    const struct sparse_matrix *a = input->applied;
    const struct vector_space *space = &a->op.range;
    struct sparse_matrix *r = sparse_pack(sparse_injection(
        space->owners, space->type, nodes, a->partition, config->inner_count, field));
    struct sparse_matrix *p = sparse_pack(sparse_transpose(r));
    /* A_f = R_f (A R_f^T) */
    struct sparse_matrix *columns = sparse_multiply(a, p, false);
    struct sparse_matrix *block = sparse_multiply(r, columns, true);
    sparse_release(columns);
    struct linear_operator *solver = precond_create_inner(input, block, &config->inner[field]);
    sparse_release(block);
    return (struct field){sparse_operator(r), sparse_operator(p), solver};
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)report;
    const struct sparse_matrix *a = input->applied;
    struct owners *owners = a->op.range.owners;
    const int count = input->block_size;
    struct partition *nodes = partition_create(owners);
    int solvers = 0;
    while (precond_inner(config, solvers))
        solvers++;
    if (solvers != count || config->inner_count != count)
        fault_set_verbatim(owners->fault, HOIST_ERROR_ARGUMENT,
                           "a field split has %d solvers for a block size of %d", solvers, count);
    struct field_split *split =
        operator_begin(sizeof *split + (size_t)count * sizeof *split->fields,
                       (struct linear_operator){a->op.range, .apply = apply, .release = release});
    if (!split) {
        partition_release(nodes);
        return NULL;
    }
    struct vector_space field_space = a->op.range;
    field_space.n /= larger(count, 1);
    partition_gather(nodes, owners, field_space.n);
    split->field_b = vector_new(&field_space, &split->op.scope);
    split->field_x = vector_new(&field_space, &split->op.scope);
    for (; split->count < count; split->count++) {
        const struct field field = create_field(input, nodes, config, split->count);
        split->fields[split->count] = field;
        split->op.variable |= field.solver && field.solver->variable;
    }
    partition_release(nodes);
    return operator_finish(&split->op);
}

const struct precond_type field_split_preconditioner = {.create = create};

/* Hiptmair and Xu's auxiliary-space preconditioner for curl curl + mass on edge elements.
 *
 * A smoother on the edges leaves two kinds of error: gradients, on which only the mass term acts,
 * and smooth fields. Both are images of spaces on the vertices, where multigrid works. The
 * corrections are multiplicative and in a symmetric order: the smoother, the gradients, each
 * component of the fields, and back.
 *
 * With d components an application takes 2 d + 1 cycles on the vertices. Each comes with a
 * residual and two transfers, and each of those with one halo exchange. There is no reduction. */
#include "sparse/curl/galerkin.h"
#include "sparse/precond/polynomial.h"
#include "sparse/precond/precond.h"

#include <stdlib.h>

struct correction {
    struct linear_operator *restriction, *cycle, *prolongation;
    void *b, *x; /* on the vertices */
    struct operator_cost cost;
};

struct ams {
    struct linear_operator op;
    struct linear_operator *matrix, *smoother;
    void *work;
    int count;
    struct correction corrections[1 + MOST_COMPONENTS];
};

/* x[0] += P cycle(R (b - A x[0])), with x[1] as work space. */
static void correct(const struct ams *ams, const struct correction *c, const struct multivector *b,
                    const struct multivector x[2])
{
    const struct vector_space *vertices = &c->cycle->range;
    struct scope scope = scope_open(ams->op.scope.gpu);
    const struct multivector nodal_b = multivector_extend(vertices, c->b, b->count, &scope);
    const struct multivector nodal_x = multivector_extend(vertices, c->x, b->count, &scope);
    operator_residual_many(ams->matrix, b, &x[0], &x[1]);
    operator_apply_many(c->restriction, &x[1], &nodal_b);
    operator_apply_many(c->cycle, &nodal_b, &nodal_x);
    operator_apply_add_many(c->prolongation, &nodal_x, &x[0], &x[1]);
    scope_close(&scope);
}

static void apply_many(const struct linear_operator *self, const struct multivector *b,
                       const struct multivector *x)
{
    const struct ams *ams = (const struct ams *)self;
    const int last = ams->count - 1;
    struct scope scope = scope_open(self->scope.gpu);
    /* The smoother swaps the pair an odd number of times, so the result lands in x. */
    struct multivector pair[2] = {multivector_extend(&self->range, ams->work, b->count, &scope),
                                  *x};
    /* x = S b */
    operator_improve_many(ams->smoother, b, pair, true);
    for (int step = -last; step <= last; step++)
        correct(ams, &ams->corrections[last - abs(step)], b, pair);
    /* x += S (b - A x) */
    operator_improve_many(ams->smoother, b, pair, false);
    for (int j = 0; j < b->count; j++)
        if (pair[0].column[j] != x->column[j])
            vector_copy(&self->range, x->column[j], pair[0].column[j]);
    scope_close(&scope);
}

static void release(struct linear_operator *self)
{
    struct ams *ams = (struct ams *)self;
    for (int i = 0; i < ams->count; i++) {
        operator_release(ams->corrections[i].restriction);
        operator_release(ams->corrections[i].cycle);
        operator_release(ams->corrections[i].prolongation);
    }
    operator_release(ams->smoother);
    operator_release(ams->matrix);
}

/* Chebyshev's iteration with l1 weights, with which no eigenvalue exceeds one. */
static struct linear_operator *create_smoother(const struct precond_input *input, int degree)
{
    struct polynomial p = {scope_open(input->matrix->op.scope.gpu), .radius = 1, .degree = degree,
                           .chebyshev = true};
    p.weights = row_weights(input->matrix, &p.scope, WEIGHT_L1);
    return polynomial_create(input->applied, p);
}

/* One cycle for the matrix of a space, or its transpose. That matrix is nearly singular wherever
 * the space has no boundary condition, which would not survive rounding to single precision. */
static struct linear_operator *create_cycle(struct sparse_matrix *m, bool transposed,
                                            struct options options,
                                            hoist_preconditioner_info *levels)
{
    options.cycle_precision = CYCLE_PRECISION_FULL;
    const struct precond_config config = {&amg_preconditioner, .options = &options};
    struct precond_input input = {m, .properties = sparse_find_properties(m), .block_size = 1};
    struct precond_report report = {.info = levels};
    input.applied = transposed ? sparse_pack(sparse_transpose(m)) : sparse_retain(m);
    struct linear_operator *cycle = input.applied ? precond_create(&input, &config, &report) : NULL;
    sparse_release(input.applied);
    return cycle;
}

/* A residual, two transfers and a cycle of about four products a level. Collective. */
static struct operator_cost correction_cost(const struct sparse_matrix *a,
                                            struct auxiliary_space space,
                                            const hoist_preconditioner_info *levels)
{
    struct operator_cost cost = {levels->levels + 1, sparse_global_entries(a)};
    cost.entries += 2 * sparse_global_entries(space.prolongation);
    for (int level = 0; level < levels->levels; level++)
        cost.entries += 4 * levels->entries[level];
    return cost;
}

static struct linear_operator *orient(struct sparse_matrix *plain,
                                      const struct sparse_matrix *opposite, bool transposed)
{
    return sparse_operator(transposed ? sparse_pack(sparse_transpose(opposite))
                                      : sparse_retain(plain));
}

/* Adds nothing for a space that is absent, or that A maps to zero. The transposed correction has
 * P^T for R and R^T for P. */
static void add_correction(struct ams *ams, const struct edge_rows *rows,
                           struct auxiliary_space whole, const struct options *options,
                           struct precond_report *report)
{
    const bool transposed = ams->matrix != &rows->matrix->op;
    const struct auxiliary_space space = restrict_to_free_edges(rows, whole);
    struct sparse_matrix *m = sparse_pack(auxiliary_matrix(rows, space));
    if (m) {
        struct correction *c = &ams->corrections[ams->count++];
        hoist_preconditioner_info levels = {0};
        precond_report_level(report, m);
        c->cycle = create_cycle(m, transposed, *options, &levels);
        c->cost = correction_cost(rows->matrix, space, &levels);
        c->restriction = orient(space.restriction, space.prolongation, transposed);
        c->prolongation = orient(space.prolongation, space.restriction, transposed);
        c->b = vector_new(&m->op.range, &ams->op.scope);
        c->x = vector_new(&m->op.range, &ams->op.scope);
    }
    sparse_release(m);
    auxiliary_space_release(space);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    const struct edge_spaces *spaces = input->edge_spaces;
    const int degree = config->options->degree ? (int)config->options->degree : 2;
    struct ams *ams = operator_begin(
        sizeof *ams,
        (struct linear_operator){input->matrix->op.range, .apply = operator_apply_as_many,
                                 .apply_many = apply_many, .release = release});
    if (!ams)
        return NULL;
    ams->matrix = operator_retain(sparse_operator(input->applied));
    ams->smoother = create_smoother(input, degree);
    ams->work = vector_new(&ams->op.range, &ams->op.scope);
    precond_report_level(report, input->matrix);

    struct edge_rows rows = edge_rows_inspect(input->matrix);
    add_correction(ams, &rows, spaces->gradients, config->options, report);
    for (int k = 0; k < MOST_COMPONENTS; k++)
        add_correction(ams, &rows, spaces->components[k], config->options, report);
    ams->op.singular = edge_rows_found_null(&rows) || !spaces->gradients.prolongation;
    edge_rows_release(&rows);

    ams->op.cost =
        (struct operator_cost){1, (2 * degree - 1) * sparse_global_entries(input->matrix)};
    for (int i = 0; i < ams->count; i++) {
        const int visits = i + 1 < ams->count ? 2 : 1;
        ams->op.cost.levels += visits * ams->corrections[i].cost.levels;
        ams->op.cost.entries += (int64_t)visits * ams->corrections[i].cost.entries;
    }
    return operator_finish(&ams->op);
}

static void check(const struct precond_input *input, struct precond_report *report)
{
    if (!input->edge_spaces)
        fault_set_verbatim(input->matrix->op.scope.fault, HOIST_ERROR_ARGUMENT,
                           "preconditioner=ams needs the discrete gradient: call "
                           "hoist_matrix_set_gradient, or PETSc's PCHYPRESetDiscreteGradient");
    else
        report->zero_row = input->properties.nonempty_zero_row;
}

const struct precond_type ams_preconditioner = {check, .create = create};

/* Approximations of S^-1, for S = C - B' A^-1 B, with D the diagonal of A.
 *
 * If A is a mass matrix, as in Darcy flow, S is close to the sparse C - B' D^-1 B, which gets one
 * multigrid cycle. If A is stiff, as in Stokes flow, S^-1 is a sum in the manner of Cahouet and
 * Chabard:
 *
 *     Q^-1 + cycle(C - B' W B) + z z^T / (z^T S z)
 *
 * Q stands for the pressure mass matrix over the viscosity, and serves the short waves. It is the
 * diagonal of C - B' D^-1 B, or C scaled to that diagonal if C is a mass matrix.
 *
 * W = D^-1 diag(A^-1 D 1) is the flow under a uniform force, and so what A^-1 does to the gradient
 * of a long wave: the inverse mass matrix in a short time step, and Poiseuille's profile in a
 * narrow channel. Without this term the count would grow in both.
 *
 * z is the constant pressure. That term is there only if S nearly annihilates z, as when one
 * pressure of an enclosed flow is pinned. If z is a null vector, it is kept out of the cycle.
 *
 * The set-up takes one sparse product, one hierarchy and two cycles on A. */
#include "sparse/block/schur.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/block/fields.h"

#include <math.h>

/* The product may have MOST_FILL times the entries of K. */
enum { MASS_DEGREE = 3, MOST_FILL = 8 };

struct schur {
    struct linear_operator op;
    struct linear_operator *cycle, *mass; /* the latter is NULL where Q is diagonal */
    void *weights, *work;
    void *ones, *correction; /* z and z / (z^T S z), or NULL */
    struct number *sum;
    struct subspace *null_space; /* z if S annihilates it, or NULL */
};

static void apply(const struct linear_operator *self, const struct multivector *x,
                  const struct multivector *y)
{
    const struct schur *s = (const struct schur *)self;
    struct scope scope = scope_open(self->scope.gpu);
    const struct multivector work = multivector_extend(&self->range, s->work, x->count, &scope);
    for (int j = 0; s->null_space && j < x->count; j++) {
        vector_copy(&self->range, work.column[j], x->column[j]);
        subspace_project(s->null_space, work.column[j]);
    }
    operator_apply_many(s->cycle, s->null_space ? &work : x, y);
    if (s->mass)
        operator_apply_many(s->mass, x, &work);
    for (int j = 0; j < x->count; j++) {
        void *sum = y->column[j];
        subspace_project(s->null_space, sum);
        if (!s->mass)
            vector_weigh(&self->range, work.column[j], s->weights, 1, x->column[j]);
        vector_add(&self->range, sum, 1, work.column[j]);
        if (!s->correction)
            continue;
        vector_dots(&self->range, s->sum, x->column[j], VECTORS(s->ones));
        vector_combine(&self->range, (struct combination){sum, sum, .coefficients = s->sum},
                       VECTORS(s->correction));
    }
    scope_close(&scope);
}

static void release(struct linear_operator *self)
{
    operator_release(((struct schur *)self)->cycle);
    operator_release(((struct schur *)self)->mass);
    subspace_release(((struct schur *)self)->null_space);
}

/* The cycle for C - B' W B = [B' C] [-W B; I], with W in c->weights. */
static struct linear_operator *create_cycle(const struct block_setup *setup,
                                            const struct constraints *c, int degree)
{
    struct sparse_matrix *rows =
        splitting_extract(&c->splitting, (struct block_request){BLOCK_DUAL, .columns = BLOCK_ALL});
    struct sparse_matrix *lifting =
        splitting_extract(&c->splitting, (struct block_request){BLOCK_ALL, BLOCK_DUAL, c->weights,
                                                                .factor = -1, .lifts = true});
    struct sparse_matrix *product = sparse_multiply_within(
        rows, lifting, true, MOST_FILL * sparse_global_entries(c->splitting.matrix));
    sparse_release(rows);
    sparse_release(lifting);
    struct precond_input input = block_input_open(setup, product);
    struct linear_operator *cycle = block_solver_create(setup, &input, &amg_preconditioner, degree);
    block_input_close(&input);
    return cycle;
}

/* W = D^-1 diag(A^-1 D 1), but no less than D^-1 */
static void amplify_weights(const struct constraints *c, const struct linear_operator *solver)
{
    const struct splitting *s = &c->splitting;
    const struct vector_space *space = &s->spaces[BLOCK_PRIMAL];
    struct scope scratch = scope_open(s->scope.gpu);
    void *force = vector_new(space, &scratch), *flow = vector_new(space, &scratch);
    splitting_restrict(s, BLOCK_PRIMAL, space->type, force, c->weights);
    GPU_RUN_SPARSE(space->owners->queue, space->type, invert_entries, .y = force, .n = space->n);
    operator_apply(solver, force, flow);
    GPU_RUN_SPARSE(space->owners->queue, space->type, amplify_weights, c->weights, flow,
                   s->rows[BLOCK_PRIMAL], .n = space->n);
    scope_close(&scratch);
}

/* NULL without a fault if some diagonal entry is missing. */
static struct linear_operator *create_mass_solver(const struct block_setup *setup,
                                                  const struct constraints *c)
{
    halo_extend(c->splitting.matrix->halo, c->right);
    struct precond_input input = block_input_open(
        setup,
        splitting_extract(&c->splitting, (struct block_request){BLOCK_DUAL, BLOCK_DUAL, c->left,
                                                                .right = c->right}));
    struct linear_operator *solver =
        block_solver_create(setup, &input, &chebyshev_preconditioner, MASS_DEGREE);
    block_input_close(&input);
    return solver;
}

/* y = K [primal; dual] */
static void multiply_parts(const struct splitting *s, void *primal, void *dual, void *work, void *y)
{
    const struct vector_space *whole = &s->matrix->op.range;
    GPU_RUN_SPARSE(whole->owners->queue, whole->type, merge_vector, s->labels, .y = work,
                   .primal = primal, .dual = dual, .n = whole->n,
                   .first_primal = s->spaces[BLOCK_PRIMAL].first,
                   .first_dual = s->spaces[BLOCK_DUAL].first, .of_primal = -1, .of_dual = 1);
    operator_apply(&s->matrix->op, work, y);
}

/* Sets sums to z^T S z and z^T Q z, with the diagonal Q. */
static void measure_constant(const struct schur *schur, const struct splitting *s,
                             const struct linear_operator *solver, bool stands_in,
                             struct number sums[2])
{
    const struct vector_space *whole = &s->matrix->op.range, *primal = &s->spaces[BLOCK_PRIMAL];
    const struct vector_space *dual = &schur->op.range;
    struct scope scratch = scope_open(s->scope.gpu);
    struct number *device = scope_device(&scratch, 2, sizeof *device);
    void *x = vector_new(whole, &scratch), *y = vector_new(whole, &scratch);
    void *u = scope_zeros(&scratch, primal->n, scalar_bytes(primal->type));
    void *force = vector_new(primal, &scratch);
    /* u = A^-1 B z */
    multiply_parts(s, u, schur->ones, x, y);
    splitting_restrict(s, BLOCK_PRIMAL, primal->type, force, y);
    operator_apply(solver, force, u);
    /* S z = C z - B' u, where a C that stands in for zero is left out */
    vector_fill(dual, schur->work, stands_in ? 0 : 1, 0);
    multiply_parts(s, u, schur->work, x, y);
    splitting_restrict(s, BLOCK_DUAL, dual->type, schur->work, y);
    vector_dots(dual, device, schur->work, VECTORS(schur->ones));
    vector_copy(dual, schur->work, schur->weights);
    GPU_RUN_SPARSE(dual->owners->queue, dual->type, invert_entries, .y = schur->work, .n = dual->n);
    vector_dots(dual, ELEMENT(device, 1), schur->work, VECTORS(schur->ones));
    owners_fetch(dual->owners, sums, device, 2 * sizeof *sums);
    scope_close(&scratch);
}

static void correct_constant(struct schur *schur, const struct splitting *s,
                             const struct linear_operator *solver, bool stands_in)
{
    const struct vector_space *space = &schur->op.range;
    const double least = pow(scalar_epsilon(space->type), 0.75), most = 0.02;
    struct number sums[2];
    schur->ones = vector_new(space, &schur->op.scope);
    vector_fill(space, schur->ones, 1, 0);
    measure_constant(schur, s, solver, stands_in, sums);
    const double ratio = sums[1].re != 0 ? sums[0].re / sums[1].re : 0;
    if (fabs(ratio) <= least)
        schur->null_space = subspace_of_constant(space);
    if (!(ratio > least && ratio < most))
        return;
    schur->sum = scope_device(&schur->op.scope, 1, sizeof *schur->sum);
    schur->correction = vector_new(space, &schur->op.scope);
    vector_fill(space, schur->correction, 1 / sums[0].re, 0);
}

struct linear_operator *schur_create(const struct block_setup *setup, const struct constraints *c,
                                     const struct linear_operator *stiff_solver)
{
    if (!stiff_solver)
        return create_cycle(setup, c, 0);
    const struct vector_space *space = &c->splitting.spaces[BLOCK_DUAL];
    amplify_weights(c, stiff_solver);
    struct linear_operator *cycle = create_cycle(setup, c, 1);
    struct schur *s = NULL;
    if (cycle)
        s = operator_begin(sizeof *s,
                           (struct linear_operator){*space, .apply = operator_apply_as_many,
                                                    .apply_many = apply, .release = release});
    if (!s) {
        operator_release(cycle);
        return NULL;
    }
    s->cycle = cycle;
    s->weights = vector_new(space, &s->op.scope);
    s->work = vector_new(space, &s->op.scope);
    splitting_restrict(&c->splitting, BLOCK_DUAL, space->type, s->weights, c->schur_weights);
    if (c->has_mass)
        s->mass = create_mass_solver(setup, c);
    const struct fields *fields = setup->outer->fields;
    correct_constant(s, &c->splitting, stiff_solver, fields && fields->has_constraints);
    return operator_finish(&s->op);
}

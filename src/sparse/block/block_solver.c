/* Builds the solver of one block, in either orientation, and measures what kind of matrix a block
 * is. That measurement takes 20 products and two reductions. */
#include "sparse/block/block_solver.h"

#include <math.h>

struct precond_input block_input_open(const struct block_setup *setup, struct sparse_matrix *matrix)
{
    struct precond_input input = {sparse_pack(matrix), .spread = setup->outer->spread,
                                  .block_size = 1};
    if (input.matrix)
        input.properties = sparse_find_properties(input.matrix);
    return input;
}

void block_input_close(struct precond_input *input)
{
    subspace_release(drop_const(input->near_null_space));
    coordinates_release(input->coordinates);
    sparse_release(input->matrix);
}

/* The primal rows in each run of `rows` of the whole, if on all owners they have the same whole
 * share; else 0. */
static int primal_share(const struct splitting *s, int rows)
{
    const int64_t whole = s->matrix->op.range.n, primal = s->spaces[BLOCK_PRIMAL].n;
    const int64_t share = s->orders[BLOCK_PRIMAL] * rows / sparse_global_rows(s->matrix);
    return (int)owners_reduce(s->matrix->op.range.owners,
                              whole * share == primal * rows ? share : 0, MPI_MIN);
}

static struct subspace *restrict_space(const struct splitting *s, const struct subspace *whole)
{
    const struct vector_space *space = &s->spaces[BLOCK_PRIMAL];
    struct subspace *part = subspace_create(space, whole->count);
    for (int j = 0; part && j < whole->count; j++) {
        splitting_restrict(s, BLOCK_PRIMAL, space->type, subspace_next(part), whole->basis[j]);
        subspace_accept(part);
    }
    if (part && (part->count > 1 || (part->count == 1 && !subspace_has_constant(part))))
        return part;
    subspace_release(part);
    return NULL;
}

static struct coordinates *restrict_points(const struct splitting *s,
                                           const struct coordinates *whole)
{
    const struct vector_space *space = &s->spaces[BLOCK_PRIMAL];
    struct coordinates *part = coordinates_create(
        space, whole->dimensions, (int)larger(primal_share(s, whole->rows_per_point), 1));
    for (int d = 0; part && d < whole->dimensions; d++)
        splitting_restrict(s, BLOCK_PRIMAL, HOIST_F64, ELEMENT(part->values, d * space->n),
                           ELEMENT(whole->values, d * whole->space.n));
    return part;
}

void block_input_inherit(struct precond_input *input, const struct block_setup *setup,
                         const struct splitting *splitting, int components)
{
    const struct precond_input *outer = setup->outer;
    input->block_size =
        components ? components : (int)larger(primal_share(splitting, outer->block_size), 1);
    if (outer->near_null_space)
        input->near_null_space = restrict_space(splitting, outer->near_null_space);
    if (outer->coordinates)
        input->coordinates = restrict_points(splitting, outer->coordinates);
}

static void append_levels(hoist_preconditioner_info *to, const hoist_preconditioner_info *from)
{
    for (int l = 0; l < from->levels && to->levels < HOIST_MAX_LEVELS; l++, to->levels++) {
        to->rows[to->levels] = from->rows[l];
        to->entries[to->levels] = from->entries[l];
        to->owners[to->levels] = from->owners[l];
    }
}

struct linear_operator *block_solver_create(const struct block_setup *setup,
                                            const struct precond_input *input,
                                            const struct precond_type *type, int degree)
{
    if (!input->matrix)
        return NULL;
    struct options options = *setup->options;
    if (degree > 0)
        options.degree = degree;
    hoist_preconditioner_info levels = {0};
    struct precond_report report = {.info = &levels};
    struct precond_input oriented = *input;
    struct linear_operator *op = NULL;
    oriented.applied = setup->transposed ? sparse_pack(sparse_transpose(input->matrix))
                                         : sparse_retain(input->matrix);
    if (oriented.applied)
        op =
            precond_create(&oriented, &(struct precond_config){type, .options = &options}, &report);
    sparse_release(oriented.applied);
    append_levels(setup->report->info, &levels);
    return op;
}

struct linear_operator *block_smoother_create(const struct block_setup *setup,
                                              const struct precond_input *input, int degree)
{
    struct block_setup plain = *setup;
    plain.transposed = false;
    /* Empty rows are of no account here. */
    struct precond_input unchecked = *input;
    unchecked.properties.zero_row = -1;
    return block_solver_create(&plain, &unchecked, &chebyshev_preconditioner, degree);
}

double block_smooth_share(const struct block_setup *setup, const struct precond_input *input)
{
    enum { ROUNDS = 4, DEGREE = 5 };
    struct linear_operator *smoother = block_smoother_create(setup, input, DEGREE);
    if (!smoother)
        return 0;
    const struct vector_space *space = &smoother->range;
    struct scope scratch = scope_open(smoother->scope.gpu);
    void *zero = scope_zeros(&scratch, space->n, scalar_bytes(space->type));
    void *x[2] = {vector_new(space, &scratch), vector_new(space, &scratch)};
    vector_fill(space, x[0], 1, 0);
    /* x = (I - M A)^ROUNDS 1 */
    for (int round = 0; round < ROUNDS; round++)
        smoother->improve(smoother, zero, x, false);
    const double share = vector_norm(space, x[0]) / sqrt((double)sparse_global_rows(input->matrix));
    scope_close(&scratch);
    operator_release(smoother);
    return share;
}

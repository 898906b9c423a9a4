/* Turns a matrix into one that can be factored in any order.
 *
 * Rows and columns are scaled by powers of two, so that the pivots to be expected lie around one. A
 * zero on the diagonal, as in a saddle point's second block, gets a small share of its estimated
 * Schur complement. That makes the matrix quasi-definite (Vanderbei), at the price of an error near
 * the root of epsilon, which refinement removes. */
#include "sparse/direct/state.h"
#include "sparse/matrix/row_weights.h"

/* A shift of s perturbs the matrix by s, and lets rounding errors grow by 1 / s. */
static double shift_for(hoist_type type)
{
    return sqrt(scalar_epsilon(type)) / 4;
}

void fetch_from_first(struct owners *owners, void *host, const void *device, int64_t bytes)
{
    if (owners_fetch(owners, host, device, bytes))
        owners_broadcast(owners, 0, host, bytes);
}

void input_release(struct direct *d)
{
    sparse_release(d->values.given);
    sparse_release(d->values.oriented[HOIST_NO_TRANSPOSE]);
    sparse_release(d->values.oriented[HOIST_TRANSPOSE]);
    scope_close(&d->values.scope);
    d->values = (struct whole_matrix){.scope = scope_open(&d->owners->gpu)};
}

bool input_orient(struct direct *d, hoist_transpose op)
{
    struct whole_matrix *values = &d->values;
    if (values->oriented[op] && values->weights[op])
        return true;
    if (!values->oriented[op])
        values->oriented[op] = sparse_transpose(values->oriented[HOIST_NO_TRANSPOSE]);
    const void *weights = values->oriented[op]
                              ? row_weights(values->oriented[op], &values->scope, WEIGHT_L1_PLAIN)
                              : NULL;
    values->weights[op] = owners_agree(d->owners) ? weights : NULL;
    return values->weights[op] != NULL;
}

/* The smoothest vector, the constant, is the likeliest to show a negative eigenvalue. */
static bool seems_definite(const struct sparse_matrix *a,
                           const struct matrix_properties *properties)
{
    if (properties->sign <= 0 || properties->zero_row_sums)
        return false;
    const struct vector_space *space = &a->op.range;
    struct scope scratch = scope_open(&space->owners->gpu);
    void *ones = vector_new(space, &scratch), *image = vector_new(space, &scratch);
    struct number energy, *sum = scope_device(&scratch, 1, sizeof *sum);
    vector_fill(space, ones, 1, 0);
    operator_apply_dot(&a->op, ones, image, sum);
    owners_fetch(space->owners, &energy, sum, sizeof energy);
    scope_close(&scratch);
    return energy.re > 0;
}

bool input_take(struct direct *d, struct sparse_matrix *matrix,
                const struct matrix_properties *properties)
{
    input_release(d);
    d->space = matrix->op.range;
    if (!d->gather.out) {
        gather_release(&d->gather);
        d->gather = gather_create(matrix, d->space.type);
    }
    if (!owners_agree(d->owners))
        return false;
    struct whole_matrix *values = &d->values;
    values->given = sparse_retain(matrix);
    values->properties = *properties;
    values->seems_definite = seems_definite(matrix, properties);
    values->oriented[HOIST_NO_TRANSPOSE] = gather_matrix(&d->gather, matrix);
    if (!values->oriented[HOIST_NO_TRANSPOSE])
        return false;
    values->pivots = scope_device(&values->scope, whole_space(d)->n, sizeof *values->pivots);
    return input_orient(d, HOIST_NO_TRANSPOSE);
}

void input_estimate_pivots(struct direct *d)
{
    struct whole_matrix *values = &d->values;
    const struct sparse_matrix *a = values->oriented[HOIST_NO_TRANSPOSE];
    const struct gpu_sparse_kernels *kernels = d->owners->queue->backend->sparse[d->space.type];
    struct scope scratch = scope_open(&d->owners->gpu);
    const int64_t n = a->op.range.n;
    const bool zeros = values->properties.zero_diagonal;
    scope_free(&values->scope, values->pins);
    values->pinned = false;
    values->pins = zeros ? scope_zeros(&values->scope, n, sizeof *values->pins) : NULL;
    struct pivots_args args = {a->csr,
                               d->matching.targets,
                               values->pivots,
                               .pins = values->pins,
                               .n = n,
                               .negligible = shift_for(d->space.type),
                               .lanes = sparse_lanes(a, 4),
                               .scales_rows = !values->properties.hermitian};
    args.weak = scope_device(&scratch, n, sizeof(bool));
    args.used = zeros ? scope_zeros(&scratch, n, sizeof(bool)) : NULL;
    args.counts = scope_zeros(&scratch, 1, sizeof *args.counts);
    gpu_launch(d->owners->queue, kernels->read_diagonal, &args);
    gpu_launch(d->owners->queue, kernels->find_weak_rows, &args);
    gpu_launch(d->owners->queue, kernels->estimate_pivots, &args);
    fetch_from_first(d->owners, &values->counts, args.counts, sizeof values->counts);
    scope_close(&scratch);
}

int64_t input_pin(struct direct *d, int64_t row)
{
    struct whole_matrix *values = &d->values;
    const int32_t pin = (int32_t)row + 1;
    int32_t position = (int32_t)row;
    values->pinned = true;
    if (!values->pins)
        values->pins = scope_zeros(&values->scope, whole_space(d)->n, sizeof pin);
    if (d->owners->rank == 0 && d->matching.targets)
        gpu_download(d->owners->queue, &position, &d->matching.targets[row], sizeof position);
    if (d->owners->rank == 0)
        gpu_upload(d->owners->queue, ELEMENT(values->pins, position), &pin, sizeof pin);
    owners_broadcast(d->owners, 0, &position, sizeof position);
    return position;
}

void input_fill(const struct direct *d)
{
    const struct sparse_matrix *a = d->values.oriented[HOIST_NO_TRANSPOSE];
    const struct library_state *library = &d->library;
    const hoist_type type = d->space.type;
    if (d->owners->rank > 0)
        return;
    gpu_fill(d->owners->queue, library->input.values, 0, library->entries * scalar_bytes(type));
    GPU_RUN_SPARSE(d->owners->queue, type, fill_factor_input, a->csr, library->input,
                   d->matching.targets, d->values.pivots, d->values.pins, a->op.range.n,
                   .shift = library->factorizer->searches ? 0 : shift_for(type),
                   .lanes = sparse_lanes(a, 2), .upper = library->form != SPARSE_LU);
}

int64_t input_row_at(const struct direct *d, int64_t position)
{
    if (!d->matching.targets || position < 0)
        return position;
    struct scope scratch = scope_open(&d->owners->gpu);
    const int64_t n = whole_space(d)->n;
    int32_t *targets = scope_host(&scratch, n, sizeof *targets);
    int64_t row = -1;
    gpu_download(d->owners->queue, targets, d->matching.targets, n * (int64_t)sizeof *targets);
    for (int64_t i = 0; targets && i < n; i++)
        row = targets[i] == position ? i : row;
    scope_close(&scratch);
    return owners_reduce(d->owners, row, MPI_MAX);
}

/* Orthonormal bases by classical Gram-Schmidt, applied twice. A projection takes one reduction. */
#include "sparse/matrix/subspace.h"

#include "gpu/kernels/common/table.h"

#include <math.h>

struct subspace *subspace_create(const struct vector_space *space, int capacity)
{
    struct scope scope = scope_open(&space->owners->gpu);
    struct subspace *subspace = scope_host(&scope, 1, sizeof *subspace);
    void *storage = scope_device(&scope, capacity, vector_bytes(space));
    struct number *removed = scope_device(&scope, capacity, sizeof *removed);
    const void **basis = scope_host(&scope, capacity, sizeof *basis);
    if (!owners_agree(space->owners)) {
        scope_close(&scope);
        return NULL;
    }
    *subspace = (struct subspace){.scope = scope,
                                  .references = 1,
                                  .space = *space,
                                  .storage = storage,
                                  .basis = basis,
                                  .removed = removed};
    return subspace;
}

struct subspace *subspace_retain(struct subspace *subspace)
{
    if (subspace)
        subspace->references++;
    return subspace;
}

void subspace_release(struct subspace *subspace)
{
    if (subspace && --subspace->references == 0)
        scope_close(&subspace->scope);
}

void *subspace_next(const struct subspace *subspace)
{
    return subspace ? advance(subspace->storage, subspace->count * vector_bytes(&subspace->space))
                    : NULL;
}

void subspace_accept(struct subspace *subspace)
{
    const struct vector_space *space = &subspace->space;
    void *v = subspace_next(subspace);
    const int exponent = vector_exponent(space, v);
    if (exponent == EXPONENT_NOT_FINITE)
        fault_set_verbatim(space->owners->fault, HOIST_ERROR_NOT_FINITE,
                           "a vector of the space holds NaN or infinity");
    vector_rescale(space, v, v, EXPONENT_SHIFT - exponent);
    const double before = vector_norm(space, v);
    subspace_project(subspace, v);
    subspace_project(subspace, v);
    const double after = vector_norm(space, v);
    if (!(after > 100 * scalar_epsilon(space->type) * before))
        return;
    vector_weigh(space, v, NULL, 1 / after, v);
    subspace->basis[subspace->count++] = v;
}

struct subspace *subspace_of_constant(const struct vector_space *space)
{
    struct subspace *constant = subspace_create(space, 1);
    if (constant) {
        vector_fill(space, subspace_next(constant), 1, 0);
        subspace_accept(constant);
    }
    return constant;
}

bool subspace_has_constant(const struct subspace *subspace)
{
    const struct vector_space *space = &subspace->space;
    struct scope scope = scope_open(&space->owners->gpu);
    void *ones = vector_new(space, &scope);
    vector_fill(space, ones, 1, 0);
    const double before = vector_norm(space, ones);
    subspace_project(subspace, ones);
    const double after = vector_norm(space, ones);
    scope_close(&scope);
    return after <= sqrt(scalar_epsilon(space->type)) * before;
}

struct subspace *subspace_conjugate(struct subspace *subspace)
{
    if (!subspace || !scalar_is_complex(subspace->space.type))
        return subspace_retain(subspace);
    const struct vector_space *space = &subspace->space;
    struct subspace *conjugate = subspace_create(space, subspace->count);
    for (int j = 0; conjugate && j < subspace->count; j++) {
        void *v = subspace_next(conjugate);
        GPU_RUN_COMMON(space->owners->queue, space->type, rescale, .y = v, .x = subspace->basis[j],
                       .n = space->n, .conjugate = true);
        conjugate->basis[conjugate->count++] = v;
    }
    return conjugate;
}

void subspace_project(const struct subspace *subspace, void *x)
{
    if (!subspace || subspace->count == 0)
        return;
    /* x -= V (V^H x) */
    vector_dots(&subspace->space, subspace->removed, x, subspace->basis, subspace->count);
    vector_combine(&subspace->space,
                   (struct combination){
                       .y = x, .base = x, .coefficients = subspace->removed, .subtract = true},
                   subspace->basis, subspace->count);
}

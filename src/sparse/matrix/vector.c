/* Level-1 vector operations. Only the dot products and norms communicate, by one reduction. */
#include "sparse/matrix/vector.h"

#include "gpu/kernels/common/table.h"

#include <math.h>

void *vector_new(const struct vector_space *space, struct scope *scope)
{
    return scope_device(scope, space->n, scalar_bytes(space->type));
}

void vector_zero(const struct vector_space *space, void *y)
{
    gpu_fill(space->owners->queue, y, 0, vector_bytes(space));
}

void vector_copy(const struct vector_space *space, void *y, const void *x)
{
    gpu_copy(space->owners->queue, y, x, vector_bytes(space), GPU_WITHIN);
}

void vector_add(const struct vector_space *space, void *y, double of_y, const void *x)
{
    GPU_RUN_COMMON(space->owners->queue, space->type, add_vectors, .y = y, .x = x, .n = space->n,
                   .of_y = of_y);
}

void vector_weigh(const struct vector_space *space, void *y, const void *weights, double factor,
                  const void *x)
{
    GPU_RUN_COMMON(space->owners->queue, space->type, weigh, .y = y, .x = x, .weights = weights,
                   .n = space->n, .factor = factor);
}

void vector_divide(const struct vector_space *space, void *y, const void *x, const void *weights)
{
    GPU_RUN_COMMON(space->owners->queue, space->type, divide, .y = y, .x = x, .weights = weights,
                   .n = space->n);
}

void vector_rescale(const struct vector_space *space, void *y, const void *x, int exponent)
{
    if (exponent != 0 || x != y)
        GPU_RUN_COMMON(space->owners->queue, space->type, rescale, .y = y, .x = x, .n = space->n,
                       .exponent = exponent);
}

void vector_fill(const struct vector_space *space, void *y, double value, double noise)
{
    GPU_RUN_COMMON(space->owners->queue, space->type, fill_vector, .y = y, .n = space->n,
                   .first = space->first, .value = value, .noise = noise);
}

void vector_dots(const struct vector_space *space, struct number *sums, const void *w,
                 const void *const *v, int count)
{
    struct gpu_queue *queue = space->owners->queue;
    for (int done = 0; done < count; done += VECTORS_AT_ONCE) {
        struct dots_args args = {.sums = ELEMENT(sums, done),
                                 .w = w,
                                 .n = space->n,
                                 .sum_count = (int)smaller(count - done, VECTORS_AT_ONCE)};
        for (int j = 0; j < args.sum_count; j++)
            args.v[j] = v[done + j];
        gpu_launch(queue, queue->backend->common[space->type]->dots, &args);
    }
    for (int done = 0; done < count; done += OWNERS_MOST_SUMS)
        owners_sum(space->owners, ELEMENT(sums, done),
                   (int)smaller(count - done, OWNERS_MOST_SUMS));
}

void vector_combine(const struct vector_space *space, struct combination combination,
                    const void *const *v, int count)
{
    struct gpu_queue *queue = space->owners->queue;
    const struct gpu_common_kernels *kernels = queue->backend->common[space->type];
    int done = 0;
    do {
        struct combine_args args = {
            .y = combination.y,
            .base = done ? combination.y : combination.base,
            .other = combination.other,
            .coefficients =
                advance_const(combination.coefficients, done * (int64_t)sizeof(struct number)),
            .sums = combination.sums,
            .n = space->n,
            .count = (int)smaller(count - done, VECTORS_AT_ONCE),
            .sum_count = combination.other ? 2 : 1,
            .sign = combination.subtract ? -1 : 1};
        for (int j = 0; j < args.count; j++)
            args.v[j] = v[done++];
        gpu_launch(queue, args.sums && done == count ? kernels->combine_and_dot : kernels->combine,
                   &args);
    } while (done < count);
}

double vector_norm(const struct vector_space *space, const void *x)
{
    struct scope scope = scope_open(&space->owners->gpu);
    struct number square, *sum = scope_device(&scope, 1, sizeof *sum);
    vector_dots(space, sum, x, VECTORS(x));
    const bool fetched = owners_fetch(space->owners, &square, sum, sizeof square);
    scope_close(&scope);
    return fetched ? sqrt(square.re) : 0;
}

int vector_exponent(const struct vector_space *space, const void *x)
{
    struct owners *owners = space->owners;
    struct scope scope = scope_open(&owners->gpu);
    int64_t *word = scope_zeros(&scope, 1, sizeof *word);
    GPU_RUN_COMMON(owners->queue, space->type, largest_exponent, .exponent = word, .x = x,
                   .n = space->n);
    const int64_t exponent = gpu_read_integer(owners->queue, word);
    scope_close(&scope);
    return (int)owners_reduce(owners, exponent, MPI_MAX);
}

struct multivector multivector_new(const struct vector_space *space, int count, struct scope *scope)
{
    return multivector_extend(space, count > 0 ? vector_new(space, scope) : NULL, count, scope);
}

struct multivector multivector_extend(const struct vector_space *space, void *first, int count,
                                      struct scope *scope)
{
    struct multivector list = {count, {first}};
    for (int j = 1; j < count; j++)
        list.column[j] = vector_new(space, scope);
    return list;
}

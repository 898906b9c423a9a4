/* Distributed vectors on the owners' devices. */
#ifndef HOIST_SPARSE_MATRIX_VECTORS_H
#define HOIST_SPARSE_MATRIX_VECTORS_H

#include "dist/transport/owners.h"

/* The shape of a vector: this owner has n entries, from global number `first` on. */
struct vectors {
    struct owners *owners;
    hoist_type type;
    int64_t n, first;
};

/* y = map(x), for different arrays. */
struct linear_map {
    void (*apply)(void *self, const void *x, void *y);
    void *self;
};

static inline int64_t vector_bytes(const struct vectors *space)
{
    return space->n * scalar_bytes(space->type);
}

void *vector_new(const struct vectors *space, struct scope *scope);
void vector_zero(const struct vectors *space, void *y);
void vector_copy(const struct vectors *space, void *y, const void *x);
/* y = x + of_y * y. */
void vector_add(const struct vectors *space, void *y, double of_y, const void *x);
/* y_i = factor weights_i x_i, where `weights` may be NULL; and y_i = x_i / weights_i, for real
 * ones. */
void vector_weigh(const struct vectors *space, void *y, const void *weights, double factor,
                  const void *x);
void vector_divide(const struct vectors *space, void *y, const void *x, const void *weights);
/* y = 2^exponent x. */
void vector_rescale(const struct vectors *space, void *y, const void *x, int exponent);
/* y = value, plus `noise` times numbers in [-1, 1] that depend only on the global position. */
void vector_fill(const struct vectors *space, void *y, double value, double noise);

/* Lists vectors for the two calls below: expands to an array and its length. */
#define VECTORS(...)                                                                               \
    (const void *const[]){__VA_ARGS__},                                                            \
        (int)(sizeof((const void *const[]){__VA_ARGS__}) / sizeof(void *))

/* sums_j = v_j^H w over all owners, in device memory. */
void vector_dots(const struct vectors *space, struct number *sums, const void *w,
                 const void *const *v, int count);

/* y = base + sum of coefficients_j v_j, with the coefficients in device memory. */
struct combination {
    void *y;
    const void *base; /* may be NULL */
    const struct number *coefficients;
    bool subtract;
    /* Optional: sums_0 = y^H y and, given `other`, sums_1 = other^H y, over this owner only. */
    struct number *sums;
    const void *other;
};
void vector_combine(const struct vectors *space, struct combination combination,
                    const void *const *v, int count);

/* These two are collective, wait for the device, and give 0 after a fault. */
double vector_norm(const struct vectors *space, const void *x);
/* The largest exponent in x, shifted as in kernels/vector.h. */
int vector_exponent(const struct vectors *space, const void *x);

#endif

/* Vectors distributed by rows over the owners' devices. A vector is a bare array, described by its
 * space. */
#ifndef HOIST_SPARSE_MATRIX_VECTOR_H
#define HOIST_SPARSE_MATRIX_VECTOR_H

#include "dist/transport/owners.h"
#include "gpu/kernels/common/vector.h"

/* This owner has n entries, from global number `first` on. */
struct vector_space {
    struct owners *owners;
    hoist_type type;
    int64_t n, first;
};

static inline int64_t vector_bytes(const struct vector_space *space)
{
    return space->n * scalar_bytes(space->type);
}

void *vector_new(const struct vector_space *space, struct scope *scope);
void vector_zero(const struct vector_space *space, void *y);
void vector_copy(const struct vector_space *space, void *y, const void *x);
/* y = x + of_y * y. */
void vector_add(const struct vector_space *space, void *y, double of_y, const void *x);
/* y_i = factor weights_i x_i, where `weights` may be NULL; and y_i = x_i / weights_i, for real
 * ones. */
void vector_weigh(const struct vector_space *space, void *y, const void *weights, double factor,
                  const void *x);
void vector_divide(const struct vector_space *space, void *y, const void *x, const void *weights);
/* y = 2^exponent x. */
void vector_rescale(const struct vector_space *space, void *y, const void *x, int exponent);
/* y = value, plus `noise` times numbers in [-1, 1] that depend only on the global position. */
void vector_fill(const struct vector_space *space, void *y, double value, double noise);

/* Lists vectors for the two calls below: expands to an array and its length. */
#define VECTORS(...)                                                                               \
    (const void *const[]){__VA_ARGS__},                                                            \
        (int)(sizeof((const void *const[]){__VA_ARGS__}) / sizeof(void *))

/* sums_j = v_j^H w over all owners, in device memory. */
void vector_dots(const struct vector_space *space, struct number *sums, const void *w,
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
void vector_combine(const struct vector_space *space, struct combination combination,
                    const void *const *v, int count);

/* These two are collective, wait for the device, and give 0 after a fault. */
double vector_norm(const struct vector_space *space, const void *x);
/* The largest exponent in x, shifted as in gpu/kernels/common/vector.h. */
int vector_exponent(const struct vector_space *space, const void *x);

/* Some vectors of one space, such as right-hand sides, which operators can take in one pass over
 * their matrices. It is a list, so that dropping or swapping a column moves no data. */
struct multivector {
    int count;
    void *column[COLUMNS_AT_ONCE];
};

static inline struct multivector multivector_of(const void *x)
{
    return (struct multivector){1, {drop_const(x)}};
}

static inline void multivector_append(struct multivector *list, const void *x)
{
    list->column[list->count++] = drop_const(x);
}

struct multivector multivector_new(const struct vector_space *space, int count,
                                   struct scope *scope);
/* Work space whose first column is `first`, so that a single vector takes nothing from `scope`. */
struct multivector multivector_extend(const struct vector_space *space, void *first, int count,
                                      struct scope *scope);

#endif

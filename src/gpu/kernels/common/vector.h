/* Level-1 kernels on vectors, with an item for each entry. An output may be the same array as an
 * input. */
#ifndef HOIST_GPU_KERNELS_COMMON_VECTOR_H
#define HOIST_GPU_KERNELS_COMMON_VECTOR_H

#include "core/scalar.h"
#include "gpu/kernels/common/encodings.h"

#define VECTOR_KERNELS(EACH, SUM)                                                                  \
    EACH(fill_vector)                                                                              \
    EACH(rescale)                                                                                  \
    EACH(divide)                                                                                   \
    EACH(weigh)                                                                                    \
    EACH(add_vectors)                                                                              \
    EACH(gather)                                                                                   \
    EACH(gather_columns)                                                                           \
    EACH(gather_items)                                                                             \
    EACH(largest_exponent)                                                                         \
    EACH(combine)                                                                                  \
    SUM(combine_and_dot, 2)                                                                        \
    SUM(weighted_square, 1)                                                                        \
    SUM(dots, VECTORS_AT_ONCE)

enum { VECTORS_AT_ONCE = 8, COLUMNS_AT_ONCE = 16 };

/* y_i = value + noise * u(first + i), where u is a hash into [-1, 1]. */
struct fill_vector_args {
    void *y;
    int64_t n, first;
    double value, noise;
};

/* y = 2^exponent x, or its conjugate. */
struct rescale_args {
    void *y;
    const void *x;
    int64_t n;
    int exponent;
    bool conjugate;
};

/* y_i = factor * weights_i * x_i; without weights, y = factor * x. `divide` has real weights, and
 * gives y_i = x_i / weights_i. */
struct weigh_args {
    void *y;
    const void *x, *weights;
    int64_t n;
    double factor;
};
#define divide_args weigh_args

/* y = x + of_y * y. */
struct add_vectors_args {
    void *y;
    const void *x;
    int64_t n;
    double of_y;
};

/* y_i = x[index_i]. */
struct gather_args {
    void *y;
    const void *x;
    const int32_t *index;
    int64_t n;
};

/* y[count * i + j] = x_j[index_i], for j < count. */
struct gather_columns_args {
    void *y;
    const void *x[COLUMNS_AT_ONCE];
    const int32_t *index;
    int64_t n;
    int count;
};

/* On items of `width` scalars: item targets_r of y becomes, or with `adds` gains, the items index_p
 * of x for p from starts_r up to starts_(r+1), at least one, added in that order. Without targets
 * it is item r, and without starts p = r. n counts scalars, and y is not x. */
struct gather_items_args {
    void *y;
    const void *x;
    const int64_t *targets, *starts, *index;
    int64_t n, width;
    bool adds;
};

/* Raises *exponent to the largest shifted exponent in x. */
struct largest_exponent_args {
    int64_t *exponent;
    const void *x;
    int64_t n;
};

/* y = base + sign * sum of coefficients_j v_j over j < count; base may be NULL.
 * combine_and_dot also gives sums = (y^H y, other^H y); other may be NULL. */
struct combine_args {
    void *y;
    const void *base, *v[VECTORS_AT_ONCE], *other;
    const struct number *coefficients;
    struct number *sums;
    int64_t n;
    int count, sum_count;
    double sign;
};
#define combine_and_dot_args combine_args

/* sums = the squared 2-norm of the vector of weights_i * x_i. */
struct weighted_square_args {
    struct number *sums;
    const void *x, *weights;
    int64_t n;
    int sum_count;
};

/* sums_j = v_j^H w for j < sum_count. */
struct dots_args {
    struct number *sums;
    const void *v[VECTORS_AT_ONCE], *w;
    int64_t n;
    int sum_count;
};

#endif

/* What plain C may know of the four scalar types, and arithmetic on addresses and sizes. */
#ifndef HOIST_CORE_SCALAR_H
#define HOIST_CORE_SCALAR_H

#include <float.h>
#include <hoist/base.h>
#include <stdbool.h>

enum { SCALAR_TYPES = 4 };

/* For the few functions that the launching code and the kernels both call. */
#ifdef __CUDACC__
#define EITHER_SIDE [[maybe_unused]] static __host__ __device__ inline
#else
#define EITHER_SIDE static inline
#endif

/* A scalar of any type, widened. Reductions give these, and coefficients are these. */
struct number {
    double re, im;
};

EITHER_SIDE bool number_is_zero(struct number x)
{
    return x.re == 0 && x.im == 0;
}

static inline bool scalar_is_complex(hoist_type type)
{
    return type == HOIST_C32 || type == HOIST_C64;
}

static inline bool scalar_is_single(hoist_type type)
{
    return type == HOIST_F32 || type == HOIST_C32;
}

/* The type of the real and imaginary parts. */
static inline hoist_type scalar_real(hoist_type type)
{
    return scalar_is_single(type) ? HOIST_F32 : HOIST_F64;
}

static inline int64_t scalar_bytes(hoist_type type)
{
    return (int64_t)(scalar_is_single(type) ? 4 : 8) * (scalar_is_complex(type) ? 2 : 1);
}

static inline double scalar_epsilon(hoist_type type)
{
    return scalar_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* The address `bytes` further on. The NULL of a failed allocation stays NULL. */
static inline void *advance(void *base, int64_t bytes)
{
    return base ? (char *)base + bytes : NULL;
}

static inline const void *advance_const(const void *base, int64_t bytes)
{
    return base ? (const char *)base + bytes : NULL;
}

/* For a description that serves reading and writing alike, when it is used to read. */
static inline void *drop_const(const void *array)
{
    const union {
        const void *given;
        void *held;
    } both = {array};
    return both.held;
}

/* &array[index] for an array that may be NULL or on a device. */
#define ELEMENT(array, index) advance(array, (int64_t)(index) * (int64_t)sizeof *(array))

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

#endif

/* Statuses, scalar types and options: what every part of the API uses.
 *
 * Conventions:
 * - A collective call is made by every rank of the context, in the same order, and returns the same
 *   status and message on all of them. The exception is a NULL handle, which leaves the call no way
 *   to reach the other ranks.
 * - A struct that starts with `size` can grow in later releases. Zero it and set `size` to its
 *   sizeof, for example `hoist_result result = {.size = sizeof result};`. A library that is older
 *   than the struct refuses it.
 * - Apart from hoist_dense_wrap, the calls on a queue, and a begin until its end, none keeps a
 *   pointer to the caller's arrays or strings. A callback's `user` must last while it can be
 * called.
 * - In calls on a context, a rank's device arrays may be on any GPU that it can see.
 * - One thread at a time may use a context and the objects made from it. */
#ifndef HOIST_BASE_H
#define HOIST_BASE_H

#include <stddef.h>
#include <stdint.h>

/* The release of these headers. */
#define HOIST_VERSION_MAJOR 0
#define HOIST_VERSION_MINOR 1
#define HOIST_VERSION_PATCH 0

#ifdef __cplusplus
#define HOIST_API extern "C" __attribute__((visibility("default")))
#else
#define HOIST_API __attribute__((visibility("default")))
#endif

/* Each entry is X(enumerator, description). New statuses are added at the end. */
#define HOIST_STATUSES(X)                                                                          \
    X(HOIST_OK, "success")                                                                         \
    X(HOIST_ERROR_ARGUMENT, "invalid argument")                                                    \
    X(HOIST_ERROR_OPTION, "invalid option")                                                        \
    X(HOIST_ERROR_UNSUPPORTED, "unsupported request")                                              \
    X(HOIST_ERROR_MEMORY, "out of memory")                                                         \
    X(HOIST_ERROR_DEVICE, "device failure")                                                        \
    X(HOIST_ERROR_NOT_FINITE, "NaN or infinity in the input")                                      \
    X(HOIST_ERROR_ZERO_PIVOT, "zero diagonal entry or pivot")                                      \
    X(HOIST_ERROR_CALLBACK, "a callback failed")

#define HOIST_STATUS_ENUMERATOR(name, description) name,
typedef enum hoist_status { HOIST_STATUSES(HOIST_STATUS_ENUMERATOR) } hoist_status;
#undef HOIST_STATUS_ENUMERATOR

/* float, double, and pairs (real, imaginary) of each. */
typedef enum hoist_type { HOIST_F32, HOIST_F64, HOIST_C32, HOIST_C64 } hoist_type;

/* Where an array lives. The work that fills a device array must be complete before Hoist is
 * called, and Hoist's work on it is complete when the call returns; but see queue.h. */
typedef enum hoist_memory { HOIST_HOST, HOIST_DEVICE } hoist_memory;

/* HOIST_TRANSPOSE does not conjugate. Sparse routines do not take the third value. */
typedef enum hoist_transpose {
    HOIST_NO_TRANSPOSE,
    HOIST_TRANSPOSE,
    HOIST_CONJUGATE_TRANSPOSE
} hoist_transpose;

typedef enum hoist_triangle { HOIST_LOWER, HOIST_UPPER } hoist_triangle;

/* The generalized eigenproblems, in the order of LAPACK's types 1, 2 and 3. B is positive definite.
 */
typedef enum hoist_pencil {
    HOIST_AX_BX, /* A x = lambda B x, with Z^H B Z = I */
    HOIST_ABX,   /* A B x = lambda x, with Z^H B Z = I */
    HOIST_BAX    /* B A x = lambda x, with Z^H B^-1 Z = I */
} hoist_pencil;

/* The library's version, as "major.minor.patch". Not collective. */
HOIST_API const char *hoist_version(void);

/* A few fixed words for a status. Not collective. */
HOIST_API const char *hoist_status_string(hoist_status status);

/* The cause of the calling thread's latest failure, valid until its next one. Not collective. */
HOIST_API const char *hoist_error_message(void);

/* For bindings whose language lets them check more than C can, such as the length of an array. If
 * the calling thread's next call finds a bad argument, `reason` becomes the message. So a rank that
 * must refuse a collective call gives its reason here and makes the call with a bad argument, and
 * all ranks learn the cause. NULL or "" takes the reason back. Not collective. */
HOIST_API hoist_status hoist_explain_refusal(const char *reason);

/* The object that reads an option. */
typedef enum hoist_option_scope {
    HOIST_SCOPE_CONTEXT,
    HOIST_SCOPE_PRECONDITIONER,
    HOIST_SCOPE_SOLVER
} hoist_option_scope;

/* One row of the option table. The strings belong to the library. */
typedef struct hoist_option {
    size_t size;
    hoist_option_scope scope;
    const char *name;
    const char *values; /* "auto|cuda|host", or a kind of value such as "<integer>" */
    const char *default_value;
    const char *help;
} hoist_option;

/* The number of options. Not collective. */
HOIST_API int hoist_option_count(void);

/* Describes option `index`, counted from 0. Not collective. Fails if there is no such option. */
HOIST_API hoist_status hoist_option_describe(int index, hoist_option *option);

/* Checks a string of space-separated `name=value` words. Not collective. An unknown name or a bad
 * value gives HOIST_ERROR_OPTION, with the nearest name or the allowed values in the message.
 *
 * Every call that takes options reads the defaults, then the environment variable HOIST_OPTIONS,
 * then its own string, which may be NULL. It checks the options of other scopes, and ignores them.
 */
HOIST_API hoist_status hoist_options_check(const char *options);

/* Reads the value that a call with the string `options` would see for the option `name`, which
 * must take an integer, bytes or a choice; a choice is read as its position in the option's values,
 * from 0, and an integer that is auto as -1. Not collective. Fails as such a call would on a bad
 * word. */
HOIST_API hoist_status hoist_options_get(const char *options, const char *name, int64_t *value);

#endif

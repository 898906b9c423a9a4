/* Turns kernel bodies into the host back end's launchers: one macro for each kind in run.h.
 *
 * The build compiles each family's file once for each scalar type. It gives the type as KERNEL_REAL
 * and KERNEL_COMPLEX, and the end of the table's name as KERNEL_SUFFIX. */
#ifndef HOIST_GPU_HOST_KERNELS_LAUNCH_H
#define HOIST_GPU_HOST_KERNELS_LAUNCH_H

#include "gpu/host/kernels/dialect.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/kernels/common/helpers.inc"

/* A kernel runs on a local copy of its arguments, which the compiler knows that no store changes.
 */
#define DEFINE_LAUNCH(name, tag)                                                                   \
    struct name##_call {                                                                           \
        struct tag args;                                                                           \
        bool checking;                                                                             \
    };                                                                                             \
    static void call_##name(const void *given)                                                     \
    {                                                                                              \
        const struct name##_call call = *(const struct name##_call *)given;                        \
        backwards = call.checking;                                                                 \
        run_##name(&call.args);                                                                    \
    }                                                                                              \
    static void launch_##name(struct gpu_queue *queue, const void *given)                          \
    {                                                                                              \
        struct name##_call call = {*(const struct tag *)given, queue->checking};                   \
        if (host_resolve(queue, #name, &call.args, offsetof(struct tag, n) / sizeof(void *)))      \
            host_submit(queue, call_##name, &call, sizeof call);                                   \
    }

#define DEFINE_CUSTOM(name) DEFINE_LAUNCH(name, name##_args)

#define DEFINE_EACH(name)                                                                          \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i);                                                                     \
    }                                                                                              \
    DEFINE_CUSTOM(name)

#define DEFINE_ROWS(name)                                                                          \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, (struct group){0, 1});                                               \
    }                                                                                              \
    DEFINE_CUSTOM(name)

#define DEFINE_SUM(name, most)                                                                     \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        struct number sums[most] = {{0, 0}};                                                       \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, sums);                                                               \
        memcpy(a->sums, sums, (size_t)a->sum_count * sizeof *sums);                                \
    }                                                                                              \
    DEFINE_CUSTOM(name)

/* Shared memory is uninitialized on a GPU, so here it starts with all bits set, which is NaN. */
#define DEFINE_THREAD_BLOCK(name)                                                                  \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        struct name##_memory memory;                                                               \
        memset(&memory, 0xff, sizeof memory);                                                      \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, &memory);                                                            \
    }                                                                                              \
    DEFINE_CUSTOM(name)

#define TABLE_OF(family, suffix) host_##family##_##suffix
#define TABLE_WITH(family, suffix) TABLE_OF(family, suffix)
#define TABLE(family) TABLE_WITH(family, KERNEL_SUFFIX)
#define ENTRY(name) launch_##name,
#define SUM_ENTRY(name, most) ENTRY(name)

#endif

/* The kernels on the host. The build compiles this file once for each scalar type, which it gives
 * as KERNEL_REAL and KERNEL_COMPLEX, and the end of its tables' names as KERNEL_SUFFIX. */
#include "gpu/host/dialect.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/kernels/bodies.inc"

static void run_spmv(const struct spmv_args *a)
{
    struct number dot = {0, 0};
    for (int64_t item = 0; item < a->n; item++) {
        const int64_t slice = spmv_slice(a, item);
        for (int lane = 0; slice >= 0 && lane < SLICE;) {
            const int64_t row = (slice * SLICE + lane) >> a->lane_bits;
            if (row >= a->rows)
                break;
            const struct row_terms terms = spmv_terms(a, row);
            scalar sum = terms.start;
            for (const int end = lane + (1 << a->lane_bits); lane < end; lane++)
                sum += spmv_lane(a, slice, lane, a->on_boundary, a->narrow);
            const scalar y = spmv_finish(a, row, terms, sum);
            if (a->sums)
                add_product(&dot, ((const scalar *)a->x)[row], y);
        }
    }
    if (a->sums)
        *a->sums = a->on_boundary ? number_add(*a->sums, dot) : dot;
}

static void run_dense_eliminate(const struct dense_args *a)
{
    for (int64_t i = 0; i < a->order; i++)
        dense_eliminate_run(a, i, 0, 2 * a->order);
}

static void run_spgemm(const struct spgemm_args *a)
{
    int32_t columns[SLOTS_ON_CHIP] = {0};
    scalar values[SLOTS_ON_CHIP] = {0};
    const bool large = a->slots > SLOTS_ON_CHIP;
    const struct row_table table = {large ? a->table_columns : columns,
                                    large ? a->table_values : values, (uint32_t)a->slots,
                                    a->c.columns != NULL};
    for (int64_t item = 0; item < a->n; item++)
        multiply_row(a, (struct group){0, 1}, table, item);
}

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

#define DEFINE_GROUP(name) DEFINE_LAUNCH(name, name##_args)

#define DEFINE_EACH(name)                                                                          \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i);                                                                     \
    }                                                                                              \
    DEFINE_GROUP(name)

#define DEFINE_ROWS(name)                                                                          \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, (struct group){0, 1});                                               \
    }                                                                                              \
    DEFINE_GROUP(name)

#define DEFINE_SUM(name, most)                                                                     \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        struct number sums[most] = {{0, 0}};                                                       \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, sums);                                                               \
        memcpy(a->sums, sums, (size_t)a->sum_count * sizeof *sums);                                \
    }                                                                                              \
    DEFINE_GROUP(name)

/* On-chip memory starts with junk, which all bits set stands for. */
#define DEFINE_CREW(name)                                                                          \
    static void run_##name(const struct name##_args *a)                                            \
    {                                                                                              \
        struct name##_memory memory;                                                               \
        memset(&memory, 0xff, sizeof memory);                                                      \
        for (int64_t i = 0; i < a->n; i++)                                                         \
            name##_body(a, i, &memory);                                                            \
    }                                                                                              \
    DEFINE_GROUP(name)

#define DEFINE_BATCH(name)                                                                         \
    static void run_##name(const struct batch_args *a)                                             \
    {                                                                                              \
        struct crew_memory memory;                                                                 \
        _Alignas(16) char chip[HOST_CHIP_BYTES];                                                   \
        memset(&memory, 0xff, sizeof memory);                                                      \
        memset(chip, 0xff, (size_t)a->launch.chip_bytes);                                          \
        for (int64_t first = 0; first < a->launch.crews; first++)                                  \
            name##_body(a, first, &memory, chip, a->launch.staged, true);                          \
    }                                                                                              \
    DEFINE_LAUNCH(name, batch_args)

VECTOR_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINE_GROUP)

SPARSE_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINE_GROUP)

BLOCK_KERNELS(DEFINE_EACH, DEFINE_CREW)

EIGEN_KERNELS(DEFINE_EACH, DEFINE_CREW)

BATCH_KERNELS(DEFINE_EACH, DEFINE_BATCH)

#define TABLE_OF(family, suffix) host_##family##_##suffix
#define TABLE_WITH(family, suffix) TABLE_OF(family, suffix)
#define TABLE(family) TABLE_WITH(family, KERNEL_SUFFIX)
#define ENTRY(name) launch_##name,
#define SUM_ENTRY(name, most) ENTRY(name)
const struct gpu_common_kernels TABLE(common) = {VECTOR_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};
const struct gpu_sparse_kernels TABLE(sparse) = {SPARSE_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};
const struct gpu_dense_kernels TABLE(dense) = {BLOCK_KERNELS(ENTRY, ENTRY)};
const struct gpu_eigen_kernels TABLE(eigen) = {EIGEN_KERNELS(ENTRY, ENTRY).fused = {0}};
const struct gpu_batch_kernels TABLE(batch) = {BATCH_KERNELS(ENTRY, ENTRY)};

/* The sweep's matrices come from a formula, so a device can make them anew whenever they are
 * needed. Parts are uniform in [-0.5, 0.5), have 24 bits, and are the same in every type. */
#ifndef HOIST_BENCH_SWEEP_ENTRIES_H
#define HOIST_BENCH_SWEEP_ENTRIES_H

#include "core/scalar.h"
#include "gpu/kernels/dense/region.h"

/* A DEFINITE matrix is Hermitian with 2 sqrt(n) on its diagonal, so its condition is below 3. A
 * TRIANGULAR one is the lower triangle of that. The columns of a GRADED one fall from 1 to the
 * precision. */
enum structure { ZEROS, GRADED, GENERAL, HERMITIAN, DEFINITE, TRIANGULAR };

/* One rank's blocks of a matrix. Each `seed` below 8 gives other entries. */
struct entries {
    void *data;
    int64_t rows, columns, leading;
    struct index_map places[2];
    enum structure structure;
    int seed;
    float diagonal;
    bool single, has_imaginary;
    int64_t order;
};

EITHER_SIDE int64_t global_place(struct index_map map, int64_t local)
{
    local += map.period ? map.first : 0;
    return map.shift + (map.period ? local / map.block * map.period + local % map.block : local);
}

EITHER_SIDE struct number entry_at(const struct entries *e, int64_t i, int64_t j)
{
    const bool hermitian = e->structure > GENERAL, mirrored = hermitian && i < j;
    uint64_t bits = (uint64_t)((mirrored ? j : i) << 32 | (mirrored ? i : j) << 3 | e->seed) + 1;
    bits *= 0x9e3779b97f4a7c15U;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
    struct number x = {(int32_t)(bits >> 40) * 0x1p-24 - 0.5,
                       (int32_t)(bits >> 16 & 0xffffff) * 0x1p-24 - 0.5};
    if (hermitian && i <= j)
        x.im = i == j ? 0 : -x.im;
    if (e->structure >= DEFINITE && i == j)
        x.re = e->diagonal;
    if (e->structure == GRADED) {
        const double scale = 1 / (double)((int64_t)1 << (e->single ? 24 : 53) * j / e->order);
        x.re *= scale;
        x.im *= scale;
    }
    if (e->structure == ZEROS || (e->structure == TRIANGULAR && mirrored))
        x.re = x.im = 0;
    return x;
}

/* Writes the local entry (i, j). */
EITHER_SIDE void write_entry(const struct entries *e, int64_t i, int64_t j)
{
    const struct number x =
        entry_at(e, global_place(e->places[0], i), global_place(e->places[1], j));
    const int64_t at = (i + j * e->leading) * (e->has_imaginary ? 2 : 1);
    for (int part = 0; part <= (int)e->has_imaginary; part++) {
        if (e->single)
            ((float *)e->data)[at + part] = (float)(part ? x.im : x.re);
        else
            ((double *)e->data)[at + part] = part ? x.im : x.re;
    }
}

/* Writes them all, on a cudaStream_t. */
#ifdef __cplusplus
extern "C"
#endif
    void
    cuda_write_entries(const struct entries *e, void *stream);

#endif

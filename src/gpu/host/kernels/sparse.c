/* The sparse kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/sparse/table.h"

#include "gpu/kernels/sparse/bodies.inc"

static void run_spmv(const struct spmv_args *a)
{
    struct number dot = {0, 0};
    for (int64_t item = 0; item < a->n; item++) {
        const int64_t slice = spmv_slice(a, item);
        for (int lane = 0; slice >= 0 && lane < SLICE;) {
            const int64_t row = slice_row(&a->m, a->rows, a->lane_bits, slice, lane);
            if (row >= a->rows)
                break;
            const struct row_terms terms = spmv_terms(a, row);
            scalar sum = terms.start;
            for (const int end = lane + (1 << a->lane_bits); lane < end; lane++)
                sum += spmv_lane(a, slice, lane, a->on_boundary, a->single);
            const scalar y = spmv_finish(a, row, terms, sum);
            if (a->sums)
                add_product(&dot, ((const scalar *)a->x)[row], y);
        }
    }
    if (a->sums)
        *a->sums = a->on_boundary ? number_add(*a->sums, dot) : dot;
}

/* The row whose first lane is `lane`, in the LANE_COLUMNS columns from `first` on. */
static void run_spmm_row(const struct spmm_args *a, int64_t slice, int lane, int first)
{
    const int64_t row = slice_row(&a->m, a->rows, a->lane_bits, slice, lane);
    scalar shares[SLICE][LANE_COLUMNS];
    for (int i = 0; i < 1 << a->lane_bits; i++)
        spmm_lane(a, slice, lane + i, first, a->on_boundary, a->single, shares[i]);
    for (int c = 0; c < LANE_COLUMNS && first + c < a->count; c++) {
        const struct spmv_args column = spmm_column(a, first + c);
        const struct row_terms terms = spmv_terms(&column, row);
        scalar sum = terms.start;
        for (int i = 0; i < 1 << a->lane_bits; i++)
            sum += shares[i][c];
        spmv_finish(&column, row, terms, sum);
    }
}

static void run_spmm(const struct spmm_args *a)
{
    const struct spmv_args shared = spmm_column(a, 0);
    for (int64_t item = 0; item < a->n; item++) {
        const int64_t slice = spmv_slice(&shared, item);
        for (int first = 0; slice >= 0 && first < a->count; first += LANE_COLUMNS)
            for (int lane = 0; lane < SLICE && (slice * SLICE + lane) >> a->lane_bits < a->rows;
                 lane += 1 << a->lane_bits)
                run_spmm_row(a, slice, lane, first);
    }
}

static void run_dense_eliminate(const struct gauss_jordan_args *a)
{
    for (int64_t i = 0; i < a->order; i++)
        dense_eliminate_run(a, i, 0, 2 * a->order);
}

static void run_spgemm(const struct spgemm_args *a)
{
    int32_t columns[SHARED_SLOTS] = {0};
    scalar values[SHARED_SLOTS] = {0};
    const struct row_table table = {columns, values, (uint32_t)a->slots, a->c.columns != NULL};
    for (int64_t item = 0; item < a->n; item++)
        multiply_row(a, (struct group){0, 1}, table, item);
}

static void run_spgemm_long_rows(const struct spgemm_args *a)
{
    int32_t shared[2 * SHARED_COLUMNS / 32] = {0}, *bits = a->bitmaps ? a->bitmaps : shared;
    scalar sums[SHARED_SLOTS] = {0};
    int total = 0;
    const struct row_block block = {.warp = {0, 1},
                                    .threads = 1,
                                    .bits = bits,
                                    .bits_before = bits + a->words,
                                    .warp_totals = &total,
                                    .sums = sums,
                                    .room = SHARED_SLOTS,
                                    .filling = a->c.columns != NULL};
    for (int64_t item = 0; item < a->n; item++)
        multiply_long_row(a, block, item);
}

SPARSE_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINE_CUSTOM)

const struct gpu_sparse_kernels TABLE(sparse) = {SPARSE_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

// Launches the sparse matrix product C = A B, by Gustavson's row-wise method with hash tables. A
// group of lanes takes each row of C. Its table is in shared memory if it fits, and otherwise in
// global memory.
#pragma once

static_assert(SHARED_SLOTS * (sizeof(scalar) + sizeof(int32_t)) <= LEAST_SHARED_BYTES);

template <int Lanes, bool Values, bool InShared>
__global__ void __launch_bounds__(BLOCK_THREADS) spgemm(const spgemm_args a)
{
    extern __shared__ __align__(16) char shared[];
    const int64_t number = thread_number() / Lanes;
    // In shared memory a table has one spare slot, which spreads neighbouring tables over the
    // banks.
    const int64_t pitch = a.slots + InShared,
                  own = (InShared ? threadIdx.x / Lanes : number) * pitch;
    scalar *values =
        InShared ? reinterpret_cast<scalar *>(shared) : static_cast<scalar *>(a.table_values);
    int32_t *columns =
        InShared ? reinterpret_cast<int32_t *>(values + Values * (blockDim.x / Lanes) * pitch)
                 : a.table_columns;
    const row_table table = {columns + own, Values ? values + own : nullptr,
                             static_cast<uint32_t>(a.slots), Values};
    for (int64_t item = number; item < a.n; item += thread_count() / Lanes)
        multiply_row(&a, make_group_in_step(Lanes), table, item);
}

template <bool Values> void launch_multiply(gpu_queue *queue, const spgemm_args &a)
{
    if (a.slots > SHARED_SLOTS) {
        launch(queue, "spgemm", spgemm<WARP, Values, false>, a.tables, WARP, 0, a);
        return;
    }
    const int64_t table_bytes = (a.slots + 1) * (sizeof(int32_t) + Values * sizeof(scalar));
    int lanes = a.lanes;
    while (WARP / lanes * table_bytes > LEAST_SHARED_BYTES)
        lanes *= 2;
    int threads = BLOCK_THREADS / 2;
    while (threads / lanes * table_bytes > LEAST_SHARED_BYTES)
        threads /= 2;
    const auto kernel = lanes == 2    ? spgemm<2, Values, true>
                        : lanes == 4  ? spgemm<4, Values, true>
                        : lanes == 8  ? spgemm<8, Values, true>
                        : lanes == 16 ? spgemm<16, Values, true>
                                      : spgemm<WARP, Values, true>;
    launch(queue, "spgemm", kernel, ceil_div(a.n * lanes, threads), threads,
           threads / lanes * table_bytes, a);
}

void launch_spgemm(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const spgemm_args *>(given);
    if (a.c.columns)
        launch_multiply<true>(queue, a);
    else
        launch_multiply<false>(queue, a);
}

// Launches the sparse matrix product C = A B, by Gustavson's row-wise method. A group of lanes
// takes a short row of C, with a hash table in shared memory. A thread block takes a long one.
#pragma once

static_assert(SHARED_SLOTS * (sizeof(scalar) + sizeof(int32_t)) <= LEAST_SHARED_BYTES);

template <int Lanes, bool Values>
__global__ void __launch_bounds__(BLOCK_THREADS) spgemm(const spgemm_args a)
{
    extern __shared__ __align__(16) char shared[];
    // A table has one spare slot, which spreads neighbouring tables over the banks.
    const int64_t pitch = a.slots + 1, own = threadIdx.x / Lanes * pitch;
    scalar *values = reinterpret_cast<scalar *>(shared);
    int32_t *columns = reinterpret_cast<int32_t *>(values + Values * (blockDim.x / Lanes) * pitch);
    const row_table table = {columns + own, Values ? values + own : nullptr,
                             static_cast<uint32_t>(a.slots), Values};
    const int64_t item = thread_number() / Lanes;
    if (item < a.n)
        multiply_row(&a, make_group_in_step(Lanes), table, item);
}

template <bool Values> void launch_multiply(gpu_queue *queue, const spgemm_args &a)
{
    const int64_t table_bytes = (a.slots + 1) * (sizeof(int32_t) + Values * sizeof(scalar));
    int lanes = a.lanes;
    while (WARP / lanes * table_bytes > LEAST_SHARED_BYTES)
        lanes *= 2;
    int threads = BLOCK_THREADS / 2;
    while (threads / lanes * table_bytes > LEAST_SHARED_BYTES)
        threads /= 2;
    const auto kernel = lanes == 2    ? spgemm<2, Values>
                        : lanes == 4  ? spgemm<4, Values>
                        : lanes == 8  ? spgemm<8, Values>
                        : lanes == 16 ? spgemm<16, Values>
                                      : spgemm<WARP, Values>;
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

enum { MOST_BLOCK_THREADS = 1024 };

template <bool Values>
__global__ void __launch_bounds__(MOST_BLOCK_THREADS)
    spgemm_long_rows(const spgemm_args a, int64_t room)
{
    extern __shared__ __align__(16) char shared[];
    __shared__ int warp_totals[MOST_BLOCK_THREADS / WARP];
    scalar *sums = reinterpret_cast<scalar *>(shared);
    int32_t *bits =
        a.bitmaps ? a.bitmaps + 2 * a.words * blockIdx.x : reinterpret_cast<int32_t *>(sums + room);
    const row_block block = {make_group_in_step(WARP),
                             static_cast<int>(threadIdx.x),
                             static_cast<int>(blockDim.x),
                             bits,
                             bits + a.words,
                             warp_totals,
                             sums,
                             room,
                             Values};
    for (int64_t item = blockIdx.x; item < a.n; item += gridDim.x)
        multiply_long_row(&a, block, item);
}

// Several small blocks share a multiprocessor, and a large one has all of its shared memory.
void launch_spgemm_long_rows(gpu_queue *queue, const void *given)
{
    enum { SMALL_ROOM_BYTES = 24 << 10 };
    static_assert(SHARED_COLUMNS / 4 < LEAST_SHARED_BYTES - FIXED_SHARED_BYTES);
    const auto &a = *static_cast<const spgemm_args *>(given);
    const auto kernel = a.c.columns ? spgemm_long_rows<true> : spgemm_long_rows<false>;
    const int64_t bitmap_bytes = a.bitmaps ? 0 : 2 * a.words * sizeof(int32_t);
    const int64_t spare = cuda_shared_bytes(queue) - FIXED_SHARED_BYTES - bitmap_bytes;
    const int64_t bytes = !a.c.columns ? 0 : a.overflow ? smaller(spare, SMALL_ROOM_BYTES) : spare;
    const int64_t room = larger(bytes, 0) / sizeof(scalar);
    allow_all_shared_memory(queue, "spgemm_long_rows", kernel);
    launch(queue, "spgemm_long_rows", kernel, a.bitmaps ? a.bitmap_count : a.n,
           a.overflow ? +BLOCK_THREADS : +MOST_BLOCK_THREADS, room * sizeof(scalar) + bitmap_bytes,
           a, room);
}

// The two kernels whose lanes work together: matrix times vector, and matrix times matrix.
#pragma once

static_assert(SLICE == WARP, "a warp takes one slice");

// The most blocks on a multiprocessor that leave each thread the registers for its loads.
template <bool Narrow>
constexpr int PRODUCT_BLOCKS = Narrow                            ? 6
                               : sizeof(scalar) > sizeof(double) ? 3
                                                                 : 5;

template <bool Ghosts, bool Dot, bool Narrow>
__global__ void __launch_bounds__(BLOCK, PRODUCT_BLOCKS<Narrow>)
    spmv(const spmv_args a, cuda_sum_space *space)
{
    const int lane = threadIdx.x % WARP;
    number dot[1] = {};
    for (int64_t item = thread_number() / WARP; item < a.n; item += thread_count() / WARP) {
        const int64_t slice = spmv_slice(&a, item);
        if (slice < 0 && !Dot)
            break;
        if (slice < 0)
            continue;
        const int64_t row = (slice * SLICE + lane) >> a.lane_bits;
        const bool leads = (lane & ((1 << a.lane_bits) - 1)) == 0 && row < a.rows;
        const row_terms terms = leads ? product_terms(&a, row) : row_terms{};
        scalar sum = terms.start + spmv_lane(&a, slice, lane, Ghosts, Narrow);
        for (int bit = 0; bit < a.lane_bits; bit++)
            sum = sum + group_read_scalar(make_group(WARP), sum, lane ^ (1 << bit));
        if (leads) {
            const scalar y = spmv_finish(&a, row, terms, sum);
            if (Dot)
                add_product(dot, static_cast<const scalar *>(a.x)[row], y);
        }
        if (!Dot)
            break;
    }
    if (Dot)
        grid_sum(dot, 1, space, a.sums, Ghosts);
}

template <bool Ghosts> auto choose_spmv(const spmv_args &a)
{
    if constexpr (std::is_same_v<scalar, double>)
        if (a.narrow)
            return spmv<Ghosts, false, true>;
    return a.sums ? spmv<Ghosts, true, false> : spmv<Ghosts, false, false>;
}

void launch_spmv(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const spmv_args *>(given);
    const auto kernel = a.on_boundary ? choose_spmv<true>(a) : choose_spmv<false>(a);
    const int64_t blocks =
        a.sums ? sum_blocks(queue, kernel, a.n * WARP) : ceil_div(a.n * WARP, BLOCK);
    launch(queue, "spmv", kernel, blocks, BLOCK, 0, a, cuda_state(queue)->sum_space);
}

static_assert(SLOTS_ON_CHIP * (sizeof(scalar) + sizeof(int32_t)) <= LEAST_SHARED_BYTES);

template <int Lanes, bool Values, bool OnChip>
__global__ void __launch_bounds__(BLOCK) spgemm(const spgemm_args a)
{
    extern __shared__ __align__(16) char shared[];
    const int64_t number = thread_number() / Lanes;
    // On chip a table has one spare slot, which spreads neighbouring tables over the banks.
    const int64_t pitch = a.slots + OnChip, own = (OnChip ? threadIdx.x / Lanes : number) * pitch;
    scalar *values =
        OnChip ? reinterpret_cast<scalar *>(shared) : static_cast<scalar *>(a.table_values);
    int32_t *columns =
        OnChip ? reinterpret_cast<int32_t *>(values + Values * (blockDim.x / Lanes) * pitch)
               : a.table_columns;
    const row_table table = {columns + own, Values ? values + own : nullptr,
                             static_cast<uint32_t>(a.slots), Values};
    for (int64_t item = number; item < a.n; item += thread_count() / Lanes)
        multiply_row(&a, make_group_in_step(Lanes), table, item);
}

template <bool Values> void launch_multiply(gpu_queue *queue, const spgemm_args &a)
{
    if (a.slots > SLOTS_ON_CHIP) {
        launch(queue, "spgemm", spgemm<WARP, Values, false>, a.tables, WARP, 0, a);
        return;
    }
    const int64_t table_bytes = (a.slots + 1) * (sizeof(int32_t) + Values * sizeof(scalar));
    int lanes = a.lanes;
    while (WARP / lanes * table_bytes > LEAST_SHARED_BYTES)
        lanes *= 2;
    int threads = BLOCK / 2;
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

// Launches the products with a matrix in sliced ELL form. A warp takes each slice, and the lanes
// that share a row add their sums by shuffles. With one vector, the same pass can reduce x^H y.
#pragma once

static_assert(SLICE == WARP, "a warp takes one slice");

// The most blocks on a multiprocessor that leave each thread the registers for its loads.
template <bool Single>
constexpr int SPMV_BLOCKS = Single                            ? 6
                            : sizeof(scalar) > sizeof(double) ? 3
                                                              : 5;

template <bool Ghosts, bool Dot, bool Single>
__global__ void __launch_bounds__(BLOCK_THREADS, SPMV_BLOCKS<Single>)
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
        const int64_t row = slice_row(&a.m, a.rows, a.lane_bits, slice, lane);
        const bool leads = (lane & ((1 << a.lane_bits) - 1)) == 0 && row < a.rows;
        const row_terms terms = leads ? spmv_terms(&a, row) : row_terms{};
        scalar sum = terms.start + spmv_lane(&a, slice, lane, Ghosts, Single);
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
        if (a.single)
            return spmv<Ghosts, false, true>;
    return a.sums ? spmv<Ghosts, true, false> : spmv<Ghosts, false, false>;
}

void launch_spmv(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const spmv_args *>(given);
    const auto kernel = a.on_boundary ? choose_spmv<true>(a) : choose_spmv<false>(a);
    const int64_t blocks =
        a.sums ? sum_blocks(queue, kernel, a.n * WARP) : ceil_div(a.n * WARP, BLOCK_THREADS);
    launch(queue, "spmv", kernel, blocks, BLOCK_THREADS, 0, a, cuda_state(queue)->sum_space);
}

// A warp takes LANE_COLUMNS columns of a slice. The `groups` warps of a slice are neighbours, so
// that the first to read it brings it into the cache for the others.
template <bool Ghosts, bool Single>
__global__ void __launch_bounds__(BLOCK_THREADS, Ghosts || sizeof(scalar) > sizeof(double) ? 2 : 3)
    spmm(const __grid_constant__ spmm_args a, int groups)
{
    const int lane = threadIdx.x % WARP;
    const uint32_t warp = static_cast<uint32_t>(thread_number() / WARP), item = warp / groups;
    const int first = static_cast<int>(warp % groups) * LANE_COLUMNS;
    const spmv_args shared = spmm_column(&a, 0);
    const int64_t slice = item < a.n ? spmv_slice(&shared, item) : -1;
    if (slice < 0)
        return;
    const int64_t row = slice_row(&a.m, a.rows, a.lane_bits, slice, lane);
    const bool leads = (lane & ((1 << a.lane_bits) - 1)) == 0 && row < a.rows;
    scalar sums[LANE_COLUMNS];
    row_terms terms[LANE_COLUMNS];
    spmm_lane(&a, slice, lane, first, Ghosts, Single, sums);
    UNROLLED_FOR (c, 0, LANE_COLUMNS) {
        const spmv_args column = spmm_column(&a, first + c);
        terms[c] = leads && first + c < a.count ? spmv_terms(&column, row) : row_terms{};
    }
    UNROLLED_FOR (c, 0, LANE_COLUMNS) {
        const spmv_args column = spmm_column(&a, first + c);
        scalar sum = terms[c].start + sums[c];
        for (int bit = 0; bit < a.lane_bits; bit++)
            sum = sum + group_read_scalar(make_group(WARP), sum, lane ^ (1 << bit));
        if (leads && first + c < a.count)
            spmv_finish(&column, row, terms[c], sum);
    }
}

template <bool Ghosts> auto choose_spmm(const spmm_args &a)
{
    if constexpr (std::is_same_v<scalar, double>)
        if (a.single)
            return spmm<Ghosts, true>;
    return spmm<Ghosts, false>;
}

void launch_spmm(gpu_queue *queue, const void *given)
{
    static_assert(COLUMNS_AT_ONCE % LANE_COLUMNS == 0, "the last group lies within the lists");
    const auto &a = *static_cast<const spmm_args *>(given);
    const int groups = static_cast<int>(ceil_div(a.count, LANE_COLUMNS));
    launch(queue, "spmm", a.on_boundary ? choose_spmm<true>(a) : choose_spmm<false>(a),
           ceil_div(a.n * groups * WARP, BLOCK_THREADS), BLOCK_THREADS, 0, a, groups);
}

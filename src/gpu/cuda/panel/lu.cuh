// Unblocked right-looking LU with partial pivoting of an inner panel, as LAPACK's getf2. Each
// column costs one exchange between the blocks.
//
// A thread holds a row and tracks its position under the swaps, so no row moves until the end. Its
// registers rotate by one at each step, which keeps the current column in the first.
#pragma once

// A candidate for the pivot: the bits of its magnitude, and a rank that breaks ties towards the
// first row, as LAPACK does. A row that is a pivot already has all zeros.
struct alignas(16) candidate {
    unsigned high, low, rank;
};

BODY candidate candidate_of(double size, unsigned rank)
{
    return {static_cast<unsigned>(__double2hiint(size)) & INT32_MAX,
            static_cast<unsigned>(__double2loint(size)), rank};
}

BODY bool is_better(candidate a, candidate b)
{
    const auto size = [](candidate x) {
        return static_cast<unsigned long long>(x.high) << 32 | x.low;
    };
    return (size(a) > size(b)) | ((size(a) == size(b)) & (a.rank > b.rank));
}

BODY unsigned warp_highest(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, value);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}

// A mask with the bit of the first lane that has the best candidate. The high words nearly always
// decide.
BODY unsigned warp_argmax(candidate own)
{
    bool leads = own.high == warp_highest(own.high);
    unsigned leaders = __ballot_sync(WHOLE_WARP, leads);
    if (leaders & (leaders - 1)) {
        leads &= own.low == warp_highest(leads ? own.low : 0);
        leads &= own.rank == warp_highest(leads ? own.rank : 0);
        leaders = __ballot_sync(WHOLE_WARP, leads);
    }
    return leaders & -leaders;
}

template <typename T> struct lu_memory {
    alignas(16) T best_row[WARP], pivot_row[WARP];
    candidate candidates[MOST_WARPS];
    divisor<T> by_size; // of the pivot
    int pivots[WARP];
};

// One warp sends its block's best row to the other blocks, and fetches the best of all.
template <typename T>
BODY void choose_pivot(const panel_args<T> &s, lu_memory<T> &m, int j, candidate best,
                       const T (&row)[WARP], bool holds)
{
    const int lane = threadIdx.x % WARP;
    const unsigned exchange = s.first + j + 1;
    message *const heads = s.messages->heads[exchange % 2];
    if (holds) {
        send_message(heads + blockIdx.x, exchange, __hiloint2double(best.high, best.low),
                     best.rank);
        UNROLL
        for (int k = 0; k < WARP; k++)
            m.best_row[k] = row[k];
    }
    __syncwarp();
    send_message(&s.messages->rows[exchange % 2][blockIdx.x][lane], exchange, m.best_row[lane]);
    int holder = 0;
    best = {};
    receive_from_all<2>(
        exchange, lane, WARP, [&](int block) { return heads + block; },
        [&](int block, message found) {
            const candidate other = candidate_of(number_in(found), payload_in(found));
            const bool better = is_better(other, best) & (block < gridDim.x);
            holder = better ? block : holder;
            best = better ? other : best;
        });
    const int winner = 31 - __clz(warp_argmax(best));
    const message *slot =
        &s.messages->rows[exchange % 2][__shfl_sync(WHOLE_WARP, holder, winner)][lane];
    message found = poll_message(slot);
    if (lane == winner) {
        const T size = static_cast<T>(__hiloint2double(best.high, best.low));
        m.by_size = divisor_of(size == 0 ? 1 : size);
        m.pivots[j] = LARGEST_PAYLOAD - best.rank;
    }
    while (!is_of_exchange(found, exchange))
        found = poll_message(slot);
    m.pivot_row[lane] = lane < s.width - j ? static_cast<T>(number_in(found)) : 0;
}

// Applies the inner panel's swaps to the panel's other columns, as one permutation. Lane i tracks
// the row that started at first + i, and fetches pivot row i if no lane tracks that.
template <typename T> BODY void swap_other_columns(const panel_args<T> &s, const int *pivots)
{
    constexpr int AT_ONCE = 4;
    const int lane = threadIdx.x % WARP, own = s.first + lane;
    int goes = own, comes = -1;
    for (int j = 0; j < s.width; j++) {
        const bool followed = __any_sync(WHOLE_WARP, goes == pivots[j]);
        comes = lane == j && !followed ? pivots[j] : comes;
        goes = goes == pivots[j] ? s.first + j : goes == s.first + j ? pivots[j] : goes;
    }
    const int warps = gridDim.x * blockDim.x / WARP, others = s.columns - s.width;
    for (int start = (blockIdx.x * blockDim.x + threadIdx.x) / WARP; start < others;
         start += AT_ONCE * warps) {
        T *columns[AT_ONCE], leaving[AT_ONCE], arriving[AT_ONCE];
        UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            const int other = start + k * warps;
            columns[k] = other < others
                             ? s.a + (other + (other < s.first ? 0 : s.width)) * s.leading
                             : nullptr;
            leaving[k] = columns[k] && goes != own ? columns[k][own] : 0;
            arriving[k] = columns[k] && comes >= 0 ? columns[k][comes] : 0;
        }
        __syncwarp();
        UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            if (columns[k] && goes != own)
                columns[k][goes] = leaving[k];
            if (columns[k] && comes >= 0)
                columns[k][own] = arriving[k];
        }
    }
}

template <typename T>
__global__ void __launch_bounds__(MOST_THREADS, sizeof(double) / sizeof(T))
    panel_lu(const panel_args<T> s)
{
    __shared__ lu_memory<T> m;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    int place = s.first + blockIdx.x * blockDim.x + threadIdx.x, first_zero = 0;
    const bool exists = place < s.rows;
    T *const panel = s.a + s.first * s.leading;
    T row[WARP];
    UNROLL
    for (int k = 0; k < WARP; k++)
        row[k] = exists && k < s.width ? panel[place + k * s.leading] : 0;

    NO_UNROLL
    for (int j = 0; j < s.width; j++) {
        const int diagonal = s.first + j;
        const candidate own = exists && place >= diagonal
                                  ? candidate_of(row[0], LARGEST_PAYLOAD - place)
                                  : candidate{};
        // p = argmax |a(j:, j)|, over the warp, then the block, then the grid
        const bool leads = warp_argmax(own) >> lane & 1;
        if (leads)
            m.candidates[warp] = own;
        __syncthreads();
        if (warp_argmax(lane < warps ? m.candidates[lane] : candidate{}) >> warp & 1)
            choose_pivot(s, m, j, own, row, leads);
        __syncthreads();

        const T pivot = m.pivot_row[0];
        first_zero = first_zero == 0 && pivot == 0 ? diagonal + 1 : first_zero;
        place = place == m.pivots[j] ? diagonal : place == diagonal ? m.pivots[j] : place;
        // l_i = a_ij / a_jj
        const T finished = place > diagonal
                               ? row[0] * m.by_size.power * copysign(m.by_size.inverse, pivot)
                               : row[0];
        // a(i, j+1:) -= l_i a(j, j+1:)
        const T factor = place > diagonal ? finished : 0;
        UNROLL
        for (int k = 1; k < WARP; k++)
            row[k - 1] = row[k] - factor * m.pivot_row[k];
        row[WARP - 1] = finished;
    }

    UNROLL
    for (int k = 0; k < WARP; k++)
        if (exists && k + s.width >= WARP)
            panel[place + (k + s.width - WARP) * s.leading] = row[k];
    if (blockIdx.x == 0 && threadIdx.x < s.width)
        static_cast<int64_t *>(s.list)[s.first + lane] = m.pivots[lane] + 1;
    if (blockIdx.x == 0 && threadIdx.x == 0 && (s.first == 0 || *s.info == 0))
        *s.info = first_zero;
    swap_other_columns(s, m.pivots);
}

// LU of a strip with partial pivoting. A thread holds a row and keeps track of its place, so no row
// moves until the end. Its entries go round by one at each step, which keeps the current column in
// the first register.
#pragma once

// A bid for the pivot: the bits of a magnitude, and a rank that prefers the first row, as LAPACK
// does. A row that is a pivot already bids zeros.
struct alignas(16) bid {
    unsigned high, low, rank;
};

BODY bid bid_of(double size, unsigned rank)
{
    return {static_cast<unsigned>(__double2hiint(size)) & INT32_MAX,
            static_cast<unsigned>(__double2loint(size)), rank};
}

BODY bool outbids(bid a, bid b)
{
    const auto size = [](bid x) { return static_cast<unsigned long long>(x.high) << 32 | x.low; };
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

// A bit for the first lane that makes the best bid. The high words nearly always decide.
BODY unsigned auction(bid own)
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
    alignas(16) T offered[WARP], pivot_row[WARP];
    bid bids[MOST_WARPS];
    divisor<T> by_size; // of the pivot
    int pivots[WARP];
};

// One warp offers its block's best row to the others, and fetches the best of all.
template <typename T>
BODY void elect_pivot(const strip_args<T> &s, lu_memory<T> &m, int j, bid best,
                      const T (&row)[WARP], bool holds)
{
    const int lane = threadIdx.x % WARP;
    const unsigned turn = s.first + j + 1;
    letter *const heads = s.mail->heads[turn % 2];
    if (holds) {
        post(heads + blockIdx.x, turn, __hiloint2double(best.high, best.low), best.rank);
        UNROLL
        for (int k = 0; k < WARP; k++)
            m.offered[k] = row[k];
    }
    __syncwarp();
    post(&s.mail->rows[turn % 2][blockIdx.x][lane], turn, m.offered[lane]);
    int holder = 0;
    best = {};
    collect<2>(
        turn, lane, WARP, [&](int block) { return heads + block; },
        [&](int block, letter l) {
            const bid other = bid_of(number_in(l), note_in(l));
            const bool better = outbids(other, best) & (block < gridDim.x);
            holder = better ? block : holder;
            best = better ? other : best;
        });
    const int winner = 31 - __clz(auction(best));
    const letter *box = &s.mail->rows[turn % 2][__shfl_sync(WHOLE_WARP, holder, winner)][lane];
    letter l = look(box);
    if (lane == winner) {
        const T size = static_cast<T>(__hiloint2double(best.high, best.low));
        m.by_size = divisor_of(size == 0 ? 1 : size);
        m.pivots[j] = LARGEST_NOTE - best.rank;
    }
    while (!is_of_turn(l, turn))
        l = look(box);
    m.pivot_row[lane] = lane < s.width - j ? static_cast<T>(number_in(l)) : 0;
}

// Gives the panel's other columns the strip's swaps, as one permutation. Lane i follows the row
// that started i below the strip's top, and fetches pivot i if no lane follows that.
template <typename T> BODY void swap_other_columns(const strip_args<T> &s, const int *pivots)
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
    lu_strip(const strip_args<T> s)
{
    __shared__ lu_memory<T> m;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    int place = s.first + blockIdx.x * blockDim.x + threadIdx.x, first_zero = 0;
    const bool exists = place < s.rows;
    T *const strip = s.a + s.first * s.leading;
    T row[WARP];
    UNROLL
    for (int k = 0; k < WARP; k++)
        row[k] = exists && k < s.width ? strip[place + k * s.leading] : 0;

    ROLLED
    for (int j = 0; j < s.width; j++) {
        const int diagonal = s.first + j;
        const bid own = exists && place >= diagonal ? bid_of(row[0], LARGEST_NOTE - place) : bid{};
        const bool leads = auction(own) >> lane & 1;
        if (leads)
            m.bids[warp] = own;
        __syncthreads();
        if (auction(lane < warps ? m.bids[lane] : bid{}) >> warp & 1)
            elect_pivot(s, m, j, own, row, leads);
        __syncthreads();

        const T pivot = m.pivot_row[0];
        first_zero = first_zero == 0 && pivot == 0 ? diagonal + 1 : first_zero;
        place = place == m.pivots[j] ? diagonal : place == diagonal ? m.pivots[j] : place;
        const T finished = place > diagonal
                               ? row[0] * m.by_size.power * copysign(m.by_size.inverse, pivot)
                               : row[0];
        const T factor = place > diagonal ? finished : 0;
        UNROLL
        for (int k = 1; k < WARP; k++)
            row[k - 1] = row[k] - factor * m.pivot_row[k];
        row[WARP - 1] = finished;
    }

    UNROLL
    for (int k = 0; k < WARP; k++)
        if (exists && k + s.width >= WARP)
            strip[place + (k + s.width - WARP) * s.leading] = row[k];
    if (blockIdx.x == 0 && threadIdx.x < s.width)
        static_cast<int64_t *>(s.list)[s.first + lane] = m.pivots[lane] + 1;
    if (blockIdx.x == 0 && threadIdx.x == 0 && (s.first == 0 || *s.info == 0))
        *s.info = first_zero;
    swap_other_columns(s, m.pivots);
}

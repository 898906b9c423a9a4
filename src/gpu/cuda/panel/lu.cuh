// Right-looking LU with partial pivoting of an inner panel, in strips of 32 columns. A strip is
// factored in registers as by LAPACK's getf2, and each column costs one exchange between the
// blocks. Every block then finds the strip's rows of U for itself, and updates its own rows.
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

template <typename T> constexpr int LU_WIDTH = is_complex<T> ? COMPLEX_LU_WIDTH : REAL_LU_WIDTH;

template <typename T> struct lu_memory {
    alignas(16) T best_row[WARP], pivot_row[WARP];
    alignas(16) T l[WARP][WARP];               // the strip's L11, by columns
    alignas(16) T u[WARP][LU_WIDTH<T> - WARP]; // its U12, by rows
    candidate candidates[MOST_WARPS];
    divisor<T> by_pivot;
    // Each pivot's position when it was chosen, and where its row lies in memory.
    int pivots[LU_WIDTH<T>], origins[LU_WIDTH<T>];
    int destinations[LU_WIDTH<T>]; // of the rows that lie at the top
    // In a cluster a block gets all heads here, and the others fetch its best row from here.
    message heads[2][MOST_CLUSTER_BLOCKS], rows[2][MESSAGES<T> * WARP];
};

// One warp sends its block's best row to the other blocks, and fetches the best of all, for column
// j of the strip from `left` on.
template <bool Cluster, typename T>
BODY void choose_pivot(const panel_args<T> &s, lu_memory<T> &m, int left, int j, candidate best,
                       const T (&row)[WARP], unsigned leader_mask)
{
    const int lane = threadIdx.x % WARP, leader = 31 - __clz(leader_mask);
    const unsigned exchange = 2 * s.first + left + j + 1, set = exchange % 2;
    message *const heads = Cluster ? m.heads[set] : s.messages->heads[set];
    const double size = __hiloint2double(best.high, best.low);
    if constexpr (Cluster) {
        const double leading_size = __shfl_sync(WHOLE_WARP, size, leader);
        const unsigned rank = __shfl_sync(WHOLE_WARP, best.rank, leader);
        if (lane < gridDim.x)
            send_message(in_block(heads + blockIdx.x, lane), exchange, leading_size, rank);
    } else if (lane == leader) {
        send_message(heads + blockIdx.x, exchange, size, best.rank);
    }
    if (lane == leader) {
        UNROLL
        for (int k = 0; k < WARP; k++)
            m.best_row[k] = row[k];
    }
    __syncwarp();
    send_scalar((Cluster ? m.rows[set] : s.messages->rows[set][blockIdx.x]) + lane, exchange,
                m.best_row[lane], s.first + blockIdx.x * blockDim.x + threadIdx.x - lane + leader);
    int holder = 0;
    best = {};
    receive_from_all<double, Cluster ? 1 : 2>(
        exchange, lane, WARP, [&](int block) { return heads + block; },
        [&](int block, scalar_messages<double> head) {
            const candidate other = candidate_of(head.value(), payload_in(head.parts[0]));
            const bool better = is_better(other, best) & (block < gridDim.x);
            holder = better ? block : holder;
            best = better ? other : best;
        });
    const int winner = 31 - __clz(warp_argmax(best));
    holder = __shfl_sync(WHOLE_WARP, holder, winner);
    const message *slot =
        (Cluster ? in_block(m.rows[set], holder) : s.messages->rows[set][holder]) + lane;
    scalar_messages<T> found;
    found.poll(slot);
    if (lane == winner) {
        m.pivots[left + j] = LARGEST_PAYLOAD - best.rank;
        // A real pivot's size is known before its row arrives.
        if constexpr (!is_complex<T>) {
            const T pivot_size = static_cast<T>(__hiloint2double(best.high, best.low));
            m.by_pivot = divisor_of(pivot_size == 0 ? 1 : pivot_size);
        }
    }
    while (!found.are_of(exchange))
        found.poll(slot);
    const T x = found.value();
    m.pivot_row[lane] = lane < WARP - j ? x : 0;
    if (lane >= WARP - j)
        m.l[lane + j - WARP][j] = x;
    if (lane == 0) {
        m.origins[left + j] = payload_in(found.parts[0]);
        if constexpr (is_complex<T>)
            m.by_pivot = divisor_of(size_of(x) == 0 ? T(1) : x);
    }
}

template <typename T> BODY T over_pivot(T x, divisor<T> by, [[maybe_unused]] T pivot)
{
    if constexpr (is_complex<T>)
        return x * by.power * by.inverse;
    else
        return x * by.power * copysign(by.inverse, pivot);
}

// A thread's row: its entry in the inner panel's first column, or NULL, and its present position.
template <typename T> struct own_row {
    T *entries;
    int place;
};

// Returns the position from 1 of the strip's first zero pivot, or 0.
template <bool Cluster, typename T>
BODY int factor_strip(const panel_args<T> &s, lu_memory<T> &m, own_row<T> &own, int left)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    const int width = min(WARP, s.width - left);
    const bool active = own.entries && own.place >= s.first + left;
    int first_zero = 0;
    T row[WARP];
    UNROLL
    for (int k = 0; k < WARP; k++)
        row[k] = active && k < width ? own.entries[(left + k) * s.leading] : 0;

    NO_UNROLL
    for (int j = 0; j < width; j++) {
        const int diagonal = s.first + left + j;
        const candidate mine = active && own.place >= diagonal
                                   ? candidate_of(size_of(row[0]), LARGEST_PAYLOAD - own.place)
                                   : candidate{};
        // p = argmax |a(j:, j)|, over the warp, then the block, then the grid
        const unsigned leader = warp_argmax(mine);
        if (leader >> lane & 1)
            m.candidates[warp] = mine;
        __syncthreads();
        if (warp_argmax(lane < warps ? m.candidates[lane] : candidate{}) >> warp & 1)
            choose_pivot<Cluster>(s, m, left, j, mine, row, leader);
        __syncthreads();

        const T pivot = m.pivot_row[0];
        const int chosen = m.pivots[left + j];
        first_zero = first_zero == 0 && size_of(pivot) == 0 ? diagonal + 1 : first_zero;
        own.place = own.place == chosen ? diagonal : own.place == diagonal ? chosen : own.place;
        // l_i = a_ij / a_jj
        const T finished = own.place > diagonal ? over_pivot(row[0], m.by_pivot, pivot) : row[0];
        // a(i, j+1:) -= l_i a(j, j+1:)
        const T factor = own.place > diagonal ? finished : 0;
        UNROLL
        for (int k = 1; k < WARP; k++)
            row[k - 1] = less_product(row[k], factor, m.pivot_row[k]);
        row[WARP - 1] = finished;
    }

    UNROLL
    for (int k = 0; k < WARP; k++)
        if (active && k + width >= WARP)
            own.entries[(left + k + width - WARP) * s.leading] = row[k];
    return first_zero;
}

// U12 = L11^-1 A12, with a thread for each of the columns after the strip from `left` on.
template <typename T> BODY void solve_for_u(const panel_args<T> &s, lu_memory<T> &m, int left)
{
    const int column = left + WARP + threadIdx.x;
    if (threadIdx.x >= LU_WIDTH<T> - WARP - left)
        return;
    const T *const entries = s.a + (s.first + min(column, s.width - 1)) * s.leading;
    T x[WARP];
    __threadfence();
    UNROLL
    for (int i = 0; i < WARP; i++)
        x[i] = load_shared_by_blocks(entries + m.origins[left + i]);
    UNROLL
    for (int k = 0; k < WARP; k++) {
        m.u[k][threadIdx.x] = x[k];
        UNROLL
        for (int i = k + 1; i < WARP; i++)
            x[i] = less_product(x[i], m.l[k][i], x[k]);
    }
}

// A22 -= L21 U12, in this thread's row.
template <typename T>
BODY void update_row(const panel_args<T> &s, const lu_memory<T> &m, T *entries, int left)
{
    constexpr int AT_ONCE = 4;
    const int columns = s.width - left - WARP;
    T *const rest = entries + (left + WARP) * s.leading;
    T l[WARP], next[AT_ONCE];
    UNROLL
    for (int k = 0; k < WARP; k++)
        l[k] = entries[(left + k) * s.leading];
    UNROLL
    for (int n = 0; n < AT_ONCE; n++)
        next[n] = rest[min(n, columns - 1) * s.leading];
    NO_UNROLL
    for (int start = 0; start < columns; start += AT_ONCE) {
        T x[AT_ONCE];
        UNROLL
        for (int n = 0; n < AT_ONCE; n++) {
            x[n] = next[n];
            next[n] = rest[min(start + AT_ONCE + n, columns - 1) * s.leading];
        }
        UNROLL
        for (int k = 0; k < WARP; k++) {
            const T *u = static_cast<const T *>(__builtin_assume_aligned(&m.u[k][start], 16));
            UNROLL
            for (int n = 0; n < AT_ONCE; n++)
                x[n] = less_product(x[n], l[k], u[n]);
        }
        UNROLL
        for (int n = 0; n < AT_ONCE; n++)
            if (start + n < columns)
                rest[(start + n) * s.leading] = x[n];
    }
}

// U12 may replace A12 only after an exchange has shown that every block has read that. The blocks
// share the columns.
template <typename T> BODY void store_u(const panel_args<T> &s, const lu_memory<T> &m, int left)
{
    const int lane = threadIdx.x % WARP, warps = gridDim.x * blockDim.x / WARP;
    for (int k = (blockIdx.x * blockDim.x + threadIdx.x) / WARP; k < s.width - left - WARP;
         k += warps)
        s.a[m.origins[left + lane] + (s.first + left + WARP + k) * s.leading] = m.u[lane][k];
}

// Returns when all blocks have come here, and their writes can be read.
template <bool Cluster, typename T> BODY void wait_for_all_blocks(const panel_args<T> &s)
{
    if constexpr (Cluster) {
        cluster_sync();
    } else {
        const unsigned exchange = 2 * s.first + s.width + 1;
        message *const heads = s.messages->heads[exchange % 2];
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0)
            send_message(heads + blockIdx.x, exchange, 0);
        if (threadIdx.x < WARP)
            receive_from_all<double, 2>(
                exchange, threadIdx.x, WARP, [&](int block) { return heads + block; },
                [](int, scalar_messages<double>) {});
        __syncthreads();
        __threadfence();
    }
}

// Applies all swaps to all the panel's columns, as one permutation: each pivot's row comes to the
// top, and the other rows that lay there go below. A warp takes whole columns.
template <typename T> BODY void permute_columns(const panel_args<T> &s, const lu_memory<T> &m)
{
    constexpr int PARTS = LU_WIDTH<T> / WARP, AT_ONCE = 2;
    const int lane = threadIdx.x % WARP, warps = gridDim.x * blockDim.x / WARP;
    int comes[PARTS], goes[PARTS];
    UNROLL
    for (int p = 0; p < PARTS; p++) {
        const int i = lane + p * WARP;
        comes[p] = i < s.width && m.origins[i] != s.first + i ? m.origins[i] : -1;
        goes[p] = i < s.width && m.destinations[i] >= s.first + s.width ? m.destinations[i] : -1;
    }
    for (int start = (blockIdx.x * blockDim.x + threadIdx.x) / WARP * AT_ONCE; start < s.columns;
         start += AT_ONCE * warps) {
        T arriving[AT_ONCE][PARTS], leaving[AT_ONCE][PARTS];
        UNROLL
        for (int n = 0; n < AT_ONCE * PARTS; n++) {
            const int k = n / PARTS, p = n % PARTS;
            const T *column = s.a + min(start + k, s.columns - 1) * s.leading;
            arriving[k][p] = comes[p] >= 0 ? load_shared_by_blocks(column + comes[p]) : 0;
            leaving[k][p] =
                goes[p] >= 0 ? load_shared_by_blocks(column + s.first + lane + p * WARP) : 0;
        }
        __syncwarp();
        UNROLL
        for (int n = 0; n < AT_ONCE * PARTS; n++) {
            const int k = n / PARTS, p = n % PARTS;
            T *column = s.a + (start + k) * s.leading;
            if (start + k < s.columns && comes[p] >= 0)
                column[s.first + lane + p * WARP] = arriving[k][p];
            if (start + k < s.columns && goes[p] >= 0)
                column[goes[p]] = leaving[k][p];
        }
    }
}

template <bool Cluster, typename T> BODY void factor_strips(const panel_args<T> &s, lu_memory<T> &m)
{
    own_row<T> own = {nullptr, static_cast<int>(s.first + blockIdx.x * blockDim.x + threadIdx.x)};
    if (own.place < s.rows)
        own.entries = s.a + own.place + s.first * s.leading;
    if constexpr (Cluster) {
        if (threadIdx.x < MOST_CLUSTER_BLOCKS)
            m.heads[0][threadIdx.x] = m.heads[1][threadIdx.x] = {};
        if (threadIdx.x < MESSAGES<T> * WARP)
            m.rows[0][threadIdx.x] = m.rows[1][threadIdx.x] = {};
        cluster_sync();
    }
    int first_zero = 0;
    NO_UNROLL
    for (int left = 0; left < s.width; left += WARP) {
        const int zero = factor_strip<Cluster>(s, m, own, left);
        first_zero = first_zero ? first_zero : zero;
        if (left > 0)
            store_u(s, m, left - WARP);
        if (left + WARP >= s.width)
            break;
        __syncthreads();
        solve_for_u(s, m, left);
        __syncthreads();
        if (own.entries && own.place >= s.first + left + WARP)
            update_row(s, m, own.entries, left);
        __threadfence();
    }

    if (threadIdx.x < s.width) {
        int place = s.first + threadIdx.x;
        for (int j = 0; j < s.width; j++)
            place = place == m.pivots[j] ? s.first + j : place == s.first + j ? m.pivots[j] : place;
        m.destinations[threadIdx.x] = place;
        if (blockIdx.x == 0)
            static_cast<int64_t *>(s.list)[s.first + threadIdx.x] = m.pivots[threadIdx.x] + 1;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0 && (s.first == 0 || *s.info == 0))
        *s.info = first_zero;
    wait_for_all_blocks<Cluster>(s);
    permute_columns(s, m);
}

template <typename T, bool Cluster>
__global__ void __launch_bounds__(WIDEST_BLOCK<T>, sizeof(T) == sizeof(float) && !Cluster ? 2 : 1)
    panel_lu([[maybe_unused]] const panel_args<T> s)
{
    if constexpr (HAS_CLUSTERS || !Cluster) {
        __shared__ lu_memory<T> m;
        factor_strips<Cluster>(s, m);
    }
}

// Unblocked Householder QR of an inner panel, as LAPACK's geqr2. Each column costs one exchange
// between the blocks, which gives its norm and its products with the other columns together, or
// three if it must be scaled.
//
// A warp holds 32 rows, each lane one column of them, so those products need no shuffles. Every
// block has a copy of the top 32 rows in shared memory.
#pragma once

// A warp's rows are transposed through shared memory this many at a time, so that global accesses
// coalesce.
template <typename T> constexpr int TRANSPOSE_ROWS = sizeof(T) > sizeof(double) ? 4 : 8;

template <typename T> struct qr_memory {
    union alignas(16) {
        T transposing[WARP][TRANSPOSE_ROWS<T> + 1];
        struct {
            T current[WARP], own[WARP], received[WARP];
        } lists;
    } warps[WIDEST_BLOCK<T> / WARP];
    T top[WARP][WARP + 1]; // by rows
    T multiplier[WARP];    // of the current column, to subtract from each column
    T scale;               // v = scale * the current column
    int exponent;
    bool in_range;
};

// Loads or stores the 32 rows from `top` on.
template <typename T>
BODY void move_square(const panel_args<T> &s, T (&transposing)[WARP][TRANSPOSE_ROWS<T> + 1],
                      T (&column)[WARP], int top, bool load)
{
    constexpr int ROWS = TRANSPOSE_ROWS<T>, ACROSS = WARP / ROWS;
    const int lane = threadIdx.x % WARP, i = lane % ROWS, k = lane / ROWS;
    const auto entry = [&](int n) -> T * {
        const int row = top + n / ROWS * ROWS + i, j = n % ROWS * ACROSS + k;
        return row < s.rows && j < s.width ? s.a + row + (s.first + j) * s.leading : nullptr;
    };
    UNROLL
    for (int n = 0; load && n < WARP; n++)
        column[n] = entry(n) ? *entry(n) : 0;
    UNROLL
    for (int part = 0; part < WARP; part += ROWS) {
        __syncwarp();
        UNROLL
        for (int n = 0; n < ROWS; n++)
            (load ? transposing[n * ACROSS + k][i] : transposing[lane][n]) = column[part + n];
        __syncwarp();
        UNROLL
        for (int n = 0; n < ROWS; n++)
            column[part + n] = load ? transposing[lane][n] : transposing[n * ACROSS + k][i];
    }
    __syncwarp();
    UNROLL
    for (int n = 0; !load && n < WARP; n++)
        if (entry(n))
            *entry(n) = column[n];
}

// Gives each lane of the first warp the sum, or the largest, of that lane's values in all warps of
// all blocks. Every block adds in the same order.
template <int Warps, typename T, typename Combine>
BODY T reduce_over_grid(const panel_args<T> &s, qr_memory<T> &m, unsigned exchange, T value,
                        Combine combine)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const auto reduce_warps = [&](bool received) {
        T parts[Warps];
        UNROLL
        for (int w = 0; w < Warps; w++)
            parts[w] = (received ? m.warps[w].lists.received : m.warps[w].lists.own)[lane];
        UNROLL
        for (int w = Warps - 1; w > 0; w--)
            parts[(w - 1) / 4] = combine(parts[(w - 1) / 4], parts[w]);
        return parts[0];
    };
    m.warps[warp].lists.own[lane] = value;
    __syncthreads();
    if (gridDim.x == 1)
        return warp == 0 ? reduce_warps(false) : T(0);
    if (warp == 0)
        send_scalar(&s.messages->rows[exchange % 2][blockIdx.x][lane], exchange,
                    reduce_warps(false), 0);
    value = 0;
    receive_from_all<T, 64 / Warps / MESSAGES<T>>(
        exchange, warp, Warps,
        [&](int block) { return &s.messages->rows[exchange % 2][block][lane]; },
        [&](int block, scalar_messages<T> found) {
            value = combine(value, block < gridDim.x ? found.value() : 0);
        });
    m.warps[warp].lists.received[lane] = value;
    __syncthreads();
    return warp == 0 ? reduce_warps(true) : 0;
}

// As larfg, on the first warp, from the products x^H a_k of column j's tail x with each column:
//
//   beta = -sign(re alpha) sqrt(|alpha|^2 + x^H x)
//   tau = (beta - alpha) / beta,  v = x / (alpha - beta)
//
// It only clears `in_range` if the column must first be divided by a power of two.
template <typename T>
BODY void make_reflector(const panel_args<T> &s, qr_memory<T> &m, int j, T product, bool scaled)
{
    using wide = wide_of<T>;
    constexpr double RANGE = sizeof(real_of<T>) == sizeof(float) ? 1e12 : 1e60;
    const int lane = threadIdx.x;
    const wide alpha(m.top[j][j]);
    const double tail = __shfl_sync(WHOLE_WARP, real_part(product), j);
    const double squares = tail + squared_magnitude(alpha);
    m.in_range = scaled || (squares > 1 / RANGE && squares < RANGE);
    if (!scaled && !(squares > 1 / RANGE && squares < RANGE))
        return;
    const bool identity = tail == 0 && imaginary_part(alpha) == 0;
    const double beta = identity ? real_part(alpha) : -copysign(sqrt(squares), real_part(alpha));
    const T tau = identity ? 0 : static_cast<T>((wide(beta) - alpha) * quick_inverse(beta));
    const T scale = identity ? 0 : static_cast<T>(quick_inverse(alpha - wide(beta)));
    const T multiplier =
        lane > j ? conjugate(tau) * (m.top[j][lane] + conjugate(scale) * product) : 0;
    __syncwarp();
    m.multiplier[lane] = scale * multiplier;
    m.top[j][lane] = m.top[j][lane] - multiplier;
    if (lane != j)
        return;
    m.scale = scale;
    m.top[j][j] = static_cast<real_of<T>>(scaled ? ldexp(beta, m.exponent) : beta);
    if (blockIdx.x == 0)
        static_cast<T *>(s.list)[s.first + j] = tau;
}

// Brings the largest entry of column j, from the diagonal down, near 1.
template <int Warps, typename T>
BODY void normalize(const panel_args<T> &s, qr_memory<T> &m, T (&column)[WARP], int j,
                    unsigned exchange)
{
    const int lane = threadIdx.x % WARP;
    using real = real_of<T>;
    const auto larger_part = [](T x, T y) -> T {
        return fmax(fmax(fabs(real_part(x)), fabs(imaginary_part(x))),
                    fmax(fabs(real_part(y)), fabs(imaginary_part(y))));
    };
    T own = 0;
    UNROLL
    for (int i = 0; i < WARP; i++)
        own = larger_part(own, larger_part(column[i], i >= j ? m.top[i][j] : 0));
    const real largest = real_part(reduce_over_grid<Warps>(s, m, exchange, own, larger_part));
    if (threadIdx.x == j)
        m.exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    __syncthreads();
    // In two factors, since one could overflow.
    const int half = m.exponent / 2;
    const real first = ldexp(real(1), -half), second = ldexp(real(1), half - m.exponent);
    UNROLL
    for (int i = 0; i < WARP; i++)
        column[i] = lane == j ? column[i] * first * second : column[i];
    if (threadIdx.x >= j && threadIdx.x < WARP)
        m.top[lane][j] = m.top[lane][j] * first * second;
    __syncthreads();
}

template <typename T, int Warps>
__global__ void __launch_bounds__(Warps *WARP, 1) panel_qr(const panel_args<T> s)
{
    constexpr int TOP_ROWS = WARP / Warps;
    __shared__ qr_memory<T> m;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int own_top = s.first + WARP + blockIdx.x * blockDim.x + warp * WARP;
    T *const corner = s.a + s.first + s.first * s.leading;
    T *const current = m.warps[warp].lists.current;
    T column[WARP], own_scale = 1;
    for (int k = warp; k < WARP; k += Warps)
        m.top[lane][k] = s.first + lane < s.rows && k < s.width ? corner[lane + k * s.leading] : 0;
    move_square(s, m.warps[warp].transposing, column, own_top, true);
    __syncthreads();

    unsigned exchange = 3 * s.first; // a column takes one, or three
    bool scaled = false;
    NO_UNROLL
    for (int j = 0; j < s.width;) {
        // product_k = a(j+1:, j)^H a(j+1:, k)
        T parts[4] = {};
        UNROLL
        for (int i = 0; i < WARP; i++)
            if (lane == j)
                current[i] = column[i];
        __syncwarp();
        UNROLL
        for (int i = 0; i < WARP; i++)
            parts[i % 4] = plus_product(parts[i % 4], conjugate(current[i]), column[i]);
        // A warp also has every Warps-th row of the top. Only the first block counts them.
        T in_current[TOP_ROWS], in_own[TOP_ROWS];
        UNROLL
        for (int k = 0; k < TOP_ROWS; k++) {
            in_current[k] = m.top[warp + k * Warps][j];
            in_own[k] = m.top[warp + k * Warps][lane];
            if (blockIdx.x == 0 && warp + k * Warps > j)
                parts[k] = plus_product(parts[k], conjugate(in_current[k]), in_own[k]);
        }
        const T product =
            reduce_over_grid<Warps>(s, m, ++exchange, (parts[0] + parts[1]) + (parts[2] + parts[3]),
                                    [](T x, T y) { return x + y; });
        if (warp == 0)
            make_reflector(s, m, j, product, scaled);
        __syncthreads();
        scaled = !m.in_range;
        if (scaled) {
            normalize<Warps>(s, m, column, j, ++exchange);
            continue;
        }

        // a_k -= conj(tau) v (v^H a_k)
        const T multiplier = m.multiplier[lane];
        own_scale = lane == j ? m.scale : own_scale;
        UNROLL
        for (int i = 0; i < WARP; i++)
            column[i] = less_product(column[i], current[i], multiplier);
        UNROLL
        for (int k = 0; k < TOP_ROWS; k++)
            if (warp + k * Warps > j)
                m.top[warp + k * Warps][lane] =
                    lane == j ? in_own[k] * own_scale : in_own[k] - in_current[k] * multiplier;
        __syncwarp();
        j++;
    }

    UNROLL
    for (int i = 0; i < WARP; i++)
        column[i] = column[i] * own_scale;
    __syncthreads();
    move_square(s, m.warps[warp].transposing, column, own_top, false);
    for (int k = warp; blockIdx.x == 0 && k < s.width && s.first + lane < s.rows; k += Warps)
        corner[lane + k * s.leading] = m.top[lane][k];
}

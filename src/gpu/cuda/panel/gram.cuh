// The gram_step of gpu/panel.h, in one thread block. It runs Cholesky's elimination of G and the LU
// of A1 - R together, since step j of the one gives the other its row of R.
//
// Both squares are dealt cyclically to a square of threads, and stay in registers. Below the
// diagonal, G turns into the inverse of its unit lower factor, from which |R^-1| follows.
#pragma once

constexpr int GRAM_SIDE = 16, GRAM_PARTS = GRAM_WIDTH / GRAM_SIDE;

template <typename T> struct gram_memory {
    struct {
        T g_row[GRAM_WIDTH], a_row[GRAM_WIDTH], a_column[GRAM_WIDTH];
    } lines[2];
    T tau[GRAM_WIDTH];
    double squares[GRAM_WIDTH];       // g_jj at first
    double inverse_betas[GRAM_WIDTH]; // 1 / r_jj
    double sums[GRAM_SIDE * GRAM_SIDE / WARP];
};

// A thread has the entries (row + GRAM_SIDE p, column + GRAM_SIDE q).
template <typename T> struct gram_share {
    T g[GRAM_PARTS][GRAM_PARTS], a[GRAM_PARTS][GRAM_PARTS];
    int row, column;
};

// Step j, which lies in the given part. Returns whether enough of the column is below the diagonal.
template <typename T>
BODY bool eliminate(const gram_step &s, gram_memory<T> &m, gram_share<T> &x, int part, int j)
{
    using real = real_of<T>;
    using wide = wide_of<T>;
    auto &line = m.lines[j % 2];
    UNROLL
    for (int q = 0; q < GRAM_PARTS; q++) {
        if (x.row == j % GRAM_SIDE) {
            line.g_row[x.column + GRAM_SIDE * q] = x.g[part][q];
            line.a_row[x.column + GRAM_SIDE * q] = x.a[part][q];
        }
        if (x.column == j % GRAM_SIDE)
            line.a_column[x.row + GRAM_SIDE * q] = x.a[q][part];
    }
    __syncthreads();
    // beta = r_jj = -sign(re alpha) sqrt(g_jj),  u_jj = alpha - beta
    const wide alpha(line.a_row[j]);
    const double square = real_part(line.g_row[j]),
                 inverse_beta = -copysign(inverse_root(square), real_part(alpha));
    const wide pivot = alpha - wide(square * inverse_beta);
    const T inverse_pivot = static_cast<T>(quick_inverse(pivot));
    if (threadIdx.x == 0) {
        m.inverse_betas[j] = inverse_beta;
        m.tau[j] = static_cast<T>(pivot * -inverse_beta);
    }
    T g_row[GRAM_PARTS], u_row[GRAM_PARTS];
    UNROLL
    for (int q = 0; q < GRAM_PARTS; q++) {
        const int k = x.column + GRAM_SIDE * q;
        // u_jk = a_jk - r_jk,  r_jk = g_jk / beta
        g_row[q] = line.g_row[k];
        u_row[q] = k >= j ? line.a_row[k] - g_row[q] * static_cast<real>(inverse_beta) : 0;
    }
    UNROLL
    for (int p = part; p < GRAM_PARTS; p++) {
        const int i = x.row + GRAM_SIDE * p;
        const bool below = p > part || i > j;
        // l_i = conj(g_ji) / g_jj,  v_i = a_ij / u_jj
        const T l =
            below ? conjugate(line.g_row[i]) * static_cast<real>(inverse_beta * inverse_beta) : 0;
        const T v = below ? line.a_column[i] * inverse_pivot : 0;
        UNROLL
        for (int q = 0; q < GRAM_PARTS; q++) {
            const int k = x.column + GRAM_SIDE * q;
            const bool in_column = q == part && k == j && below;
            // g_ik -= l_i g_jk,  a_ik -= v_i u_jk
            x.g[p][q] = in_column ? T(0) - l : less_product(x.g[p][q], l, g_row[q]);
            if (q >= part)
                x.a[p][q] = in_column                       ? v
                            : p == part && i == j && k >= j ? u_row[q]
                                                            : less_product(x.a[p][q], v, u_row[q]);
        }
    }
    return square - squared_magnitude(alpha) > s.least_tail * square;
}

// |D R^-1|_F^2, where D has the lengths of A's columns.
template <typename T>
BODY double inverse_norm(const gram_step &s, gram_memory<T> &m, const gram_share<T> &x)
{
    double sum = 0;
    UNROLL
    for (int n = 0; n < GRAM_PARTS * GRAM_PARTS; n++) {
        const int p = n / GRAM_PARTS, q = n % GRAM_PARTS;
        const int i = x.row + GRAM_SIDE * p, k = x.column + GRAM_SIDE * q;
        if (k <= i && i < s.width)
            sum += (k == i ? 1 : squared_magnitude(x.g[p][q])) * m.squares[k] * m.inverse_betas[i] *
                   m.inverse_betas[i];
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    if (threadIdx.x % WARP == 0)
        m.sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    sum = 0;
    for (const double part : m.sums)
        sum += part;
    return sum;
}

template <typename T>
__global__ void __launch_bounds__(GRAM_SIDE *GRAM_SIDE) reflect_from_gram(const gram_step s)
{
    __shared__ gram_memory<T> m;
    T *const top = static_cast<T *>(s.top), *const gram = static_cast<T *>(s.gram);
    gram_share<T> x;
    x.row = threadIdx.x % GRAM_SIDE;
    x.column = threadIdx.x / GRAM_SIDE;
    bool good = s.first == 0 || *s.accepted == s.first;
    const int steps = good ? s.width : 0;
    UNROLL
    for (int n = 0; n < GRAM_PARTS * GRAM_PARTS; n++) {
        const int p = n / GRAM_PARTS, q = n % GRAM_PARTS;
        const int i = x.row + GRAM_SIDE * p, k = x.column + GRAM_SIDE * q;
        const bool inside = i < s.width && k < s.width;
        x.g[p][q] = inside ? gram[i + k * s.width] : 0;
        x.a[p][q] = inside ? top[i + k * s.leading] : 0;
    }
    if (threadIdx.x < s.width) {
        const double square = real_part(gram[threadIdx.x * (s.width + 1)]);
        m.squares[threadIdx.x] = square;
        good &= square > s.least_square && square < s.most_square;
    }
    UNROLL
    for (int part = 0; part < GRAM_PARTS; part++) {
        NO_UNROLL
        for (int j = part * GRAM_SIDE; j < min(steps, (part + 1) * GRAM_SIDE); j++)
            good &= eliminate(s, m, x, part, j);
    }
    good = __syncthreads_and(good) && inverse_norm(s, m, x) <= GRAM_GROWTH * s.width;

    UNROLL
    for (int n = 0; n < GRAM_PARTS * GRAM_PARTS; n++) {
        const int p = n / GRAM_PARTS, q = n % GRAM_PARTS;
        const int i = x.row + GRAM_SIDE * p, k = x.column + GRAM_SIDE * q;
        if (i >= s.width || k >= s.width)
            continue;
        gram[i + k * s.width] = good && i <= k ? x.a[p][q] : T(i == k);
        const T g = i == k ? T(real_part(x.g[p][q])) : x.g[p][q];
        if (good)
            top[i + k * s.leading] =
                i > k ? x.a[p][q] : g * static_cast<real_of<T>>(m.inverse_betas[i]);
    }
    if (threadIdx.x < s.width)
        static_cast<T *>(s.tau)[threadIdx.x] = good ? m.tau[threadIdx.x] : 0;
    if (threadIdx.x == 0 && (good || s.first == 0))
        *s.accepted = good ? s.first + s.width : 0;
}

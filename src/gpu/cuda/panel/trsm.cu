// B = L^-1 B by blocked forward substitution, for a small triangle and many right-hand sides.
// Signed strides make every case of trsm a lower triangle on the left.
//
// The triangle lies in shared memory, in tiles of 8 by 8. A warp holds 16 columns of B in
// registers, transposed, in the layout of tensor_multiply's result. With the terms of each sum
// reordered that is also the layout of its first factor, so solved rows update the later ones
// without moving. The registers rotate at each step, which keeps the code short enough for the
// instruction cache. Without FP64 tensor cores the updates are plain sums in the matrix's own
// precision.
#include "gpu/blas.h"
#include "gpu/cuda/cuda.h"

#include <type_traits>
#include <utility>

namespace
{

#include "gpu/cuda/device/intrinsics.cuh"
#include "gpu/cuda/device/tensor_cores.cuh"

#include "gpu/cuda/panel/numbers.cuh"

constexpr int THREADS = 4 * WARP, SIDE = 8, TILE = SIDE * SIDE, WARP_COLUMNS = 16;
template <typename T> constexpr int MOST_PARTS = SMALL_TRIANGLE / (is_complex<T> ? 2 : 1) / SIDE;

#if __CUDA_ARCH__ >= 900
constexpr bool TENSOR_CORES = true;
#else
constexpr bool TENSOR_CORES = false;
#endif

template <typename T> struct view {
    T *corner;
    int64_t down, across;

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        return corner[i * down + j * across];
    }
};

template <typename T> struct solve_args {
    view<T> a, b;
    int64_t columns;
    int order;
    bool unit, conjugated;
};

// The tiles follow each other by rows, and so do the entries of each.
EITHER_SIDE int tile_start(int row, int column)
{
    return (row * (row + 1) / 2 + column) * TILE;
}

// The tiles get L's entries below the diagonal, and zeros.
template <typename T> BODY void start_loading(const solve_args<T> &s, T *tiles)
{
    constexpr int STEP = THREADS / TILE;
    const bool by_columns = s.a.down == 1 || s.a.down == -1;
    const int fast = threadIdx.x % SIDE, slow = threadIdx.x / SIDE % SIDE;
    const int i = by_columns ? fast : slow, k = by_columns ? slow : fast,
              first = threadIdx.x / TILE;
    NO_UNROLL
    for (int row = 0; row * SIDE < s.order; row++) {
        const int top = row * SIDE + i;
        const T *from = &s.a(top, first * SIDE + k);
        UNROLL_2
        for (int column = first; column <= row; column += STEP, from += STEP * SIDE * s.a.across) {
            T *const to = tiles + tile_start(row, column) + i * SIDE + k;
            const bool exists = top < s.order && column * SIDE + k < top;
            if constexpr (TENSOR_CORES)
                start_copy(to, exists ? from : s.a.corner, exists);
            else
                *to = exists ? *from : 0;
        }
    }
}

// Of 8 rows, lane 4 g + t holds 2 t and 2 t + 1 in the warp's columns g and g + 8. This gives it
// all 8, with the diagonal tile solved.
template <typename T, typename W>
BODY void solve_tile(const T *tile, const divisor<W> *divisors, bool unit, W (&own)[4],
                     W (&all)[2][SIDE])
{
    const int lane = threadIdx.x % WARP;
    UNROLL
    for (int n = 0; n < 2 * SIDE; n++)
        all[n / SIDE][n % SIDE] =
            shuffled(own[n / SIDE * 2 + n % 2], lane - lane % 4 + n % SIDE / 2);
    // x_i = (b_i - sum_k l_ik x_k) / l_ii
    UNROLL
    for (int i = 0; i < SIDE; i++) {
        UNROLL
        for (int half = 0; half < 2; half++) {
            W &x = all[half][i];
            UNROLL
            for (int k = 0; k < i; k++)
                x = less_product(x, W(tile[i * SIDE + k]), all[half][k]);
            if (!unit)
                x = x * divisors[i].power * divisors[i].inverse;
            if (i / 2 == lane % 4)
                own[2 * half + i % 2] = x;
        }
    }
}

// B_i -= L_ik X_k, for one tile. X_k comes `negated` for the tensor cores, and otherwise whole.
template <typename T, typename W>
BODY void update_rows(const T *tile, const W (&negated)[4], const W (&all)[2][SIDE], W (&later)[4])
{
    struct alignas(2 * sizeof(real_of<T>)) neighbours {
        T left, right;
    };
    const int lane = threadIdx.x % WARP;
    [[maybe_unused]] const neighbours l = reinterpret_cast<const neighbours *>(tile)[lane];
    if constexpr (!TENSOR_CORES) {
        UNROLL
        for (int n = 0; n < 4 * SIDE; n++)
            later[n % 4] = less_product(later[n % 4], tile[(lane % 4 * 2 + n % 2) * SIDE + n / 4],
                                        all[n % 4 / 2][n / 4]);
    } else if constexpr (!is_complex<W>) {
        tensor_multiply(later, negated, {l.left, l.right});
    } else {
        double re[4], im[4], x_re[4], x_im[4];
        UNROLL
        for (int n = 0; n < 4; n++) {
            re[n] = later[n].re, im[n] = later[n].im;
            x_re[n] = negated[n].re, x_im[n] = negated[n].im;
        }
        tensor_multiply(re, x_re, {l.left.re, l.right.re});
        tensor_multiply(im, x_re, {l.left.im, l.right.im});
        tensor_multiply(re, x_im, {-l.left.im, -l.right.im});
        tensor_multiply(im, x_im, {l.left.re, l.right.re});
        UNROLL
        for (int n = 0; n < 4; n++)
            later[n] = {re[n], im[n]};
    }
}

// A lane's entries of B. For a conjugated triangle it solves L conj(X) = conj(B).
template <typename T> struct lane_entries {
    T *corner;
    int64_t down, across;
    int rows; // from its first on
    bool has_column[2], conjugated;

    __device__ bool has(int part, int n) const
    {
        return part * SIDE + n % 2 < rows && has_column[n / 2];
    }

    __device__ T *at(int part, int n) const
    {
        const int i = part * SIDE + n % 2;
        return corner + i * down + n / 2 * SIDE * across;
    }

    __device__ T mirrored(T x) const
    {
        return conjugated ? conjugate(x) : x;
    }
};

template <typename T> __global__ void __launch_bounds__(THREADS) substitute(const solve_args<T> s)
{
    using W = std::conditional_t<TENSOR_CORES, wide_of<T>, T>;
    constexpr int PARTS = MOST_PARTS<T>, AT_ONCE = PARTS / 4;
    extern __shared__ __align__(16) char room[];
    divisor<W> *const divisors = reinterpret_cast<divisor<W> *>(room);
    T *const tiles = reinterpret_cast<T *>(divisors + THREADS);
    const int own = threadIdx.x, top = own % 4 * 2, parts = (s.order + SIDE - 1) / SIDE;
    const int64_t left =
        (static_cast<int64_t>(blockIdx.x) * THREADS + own) / WARP * WARP_COLUMNS + own % WARP / 4;
    const lane_entries<T> b = {&s.b(top, left),
                               s.b.down,
                               s.b.across,
                               s.order - top,
                               {left < s.columns, left + SIDE < s.columns},
                               s.conjugated};
    const T diagonal = !s.unit && own < s.order ? s.a(own, own) : 1;
    start_loading(s, tiles);
    W x[PARTS][4];
    UNROLL
    for (int n = 0; n < 4 * PARTS; n++)
        x[n / 4][n % 4] = W(b.mirrored(b.has(n / 4, n % 4) ? *b.at(n / 4, n % 4) : T(0)));
    divisors[own] = divisor_of(W(diagonal));
    finish_copies();
    __syncthreads();
    NO_UNROLL
    for (int part = 0; part < parts; part++) {
        W all[2][SIDE], negated[4];
        solve_tile(tiles + tile_start(part, part), divisors + part * SIDE, s.unit, x[0], all);
        UNROLL
        for (int n = 0; n < 4; n++) {
            negated[n] = W(0) - x[0][n];
            if (b.has(part, n))
                *b.at(part, n) = b.mirrored(static_cast<T>(x[0][n]));
        }
        // Rows past the end repeat the last tile, so that several updates share a branch.
        UNROLL
        for (int first = 1; first < PARTS; first += AT_ONCE) {
            if (part + first >= parts)
                break;
            UNROLL
            for (int k = first; k < first + AT_ONCE && k < PARTS; k++) {
                UNROLL
                for (int n = 0; n < 4; n++)
                    x[k - 1][n] = x[k][n];
                update_rows(tiles + tile_start(min(part + k, parts - 1), part), negated, all,
                            x[k - 1]);
            }
        }
    }
}

template <typename T> int64_t shared_bytes_for(int parts)
{
    return THREADS * sizeof(divisor<wide_of<T>>) + tile_start(parts, 0) * sizeof(T);
}

template <typename T>
bool launch_substitute(T *, gpu_queue *queue, bool from_right, triangle t, block a, block b)
{
    if (a.rows > MOST_PARTS<T> * SIDE)
        return false;
    const int64_t last = a.rows - 1, columns = from_right ? b.rows : b.columns,
                  bytes = shared_bytes_for<T>(static_cast<int>(ceil_div(a.rows, SIDE)));
    if (bytes > cuda_shared_bytes(queue))
        return false;
    view<T> l = {static_cast<T *>(a.data), 1, a.leading},
            x = {static_cast<T *>(b.data), 1, b.leading};
    if ((a.op != HOIST_NO_TRANSPOSE) != from_right)
        std::swap(l.down, l.across);
    if (from_right)
        std::swap(x.down, x.across);
    if (t.lower == from_right) {
        l = {l.corner + last * (l.down + l.across), -l.down, -l.across};
        x = {x.corner + last * x.down, -x.down, x.across};
    }
    if (bytes > LEAST_SHARED_BYTES)
        cuda_check(queue,
                   cudaFuncSetAttribute(substitute<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        cuda_state(queue)->shared_bytes),
                   "allowing shared memory");
    const solve_args<T> args = {
        l, x, columns, static_cast<int>(a.rows), t.unit, a.op == HOIST_CONJUGATE_TRANSPOSE};
    const int64_t blocks = ceil_div(columns, THREADS / WARP * WARP_COLUMNS);
    substitute<T><<<blocks, THREADS, bytes, cuda_state(queue)->stream>>>(args);
    cuda_check(queue, cudaGetLastError(), "a triangular solve");
    return true;
}

} // namespace

bool cuda_substitute(gpu_queue *queue, hoist_type type, bool from_right, triangle t, block a,
                     block b)
{
    return with_scalar_type(
        type, [&](auto *tag) { return launch_substitute(tag, queue, from_right, t, a, b); });
}

// B = L^-1 B by forward substitution, for a real triangle of order up to SMALL_TRIANGLE and many
// right-hand sides. The triangle passes through shared memory 32 rows or columns at a time, and B
// is held in registers. Signed strides make every case of trsm a lower triangle on the left.
#include "gpu/blas.h"
#include "gpu/cuda/cuda.h"

#include <utility>

namespace
{

#include "gpu/cuda/device/intrinsics.cuh"

constexpr int WARPS = 8, SIDE_THREADS = 128;

template <typename T> struct view {
    T *corner;
    int64_t down, across;

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        return corner[i * down + j * across];
    }
};

// A thread's share of WARP columns of the triangle, fetched along whichever way it is stored.
template <typename T, int Order> struct band_share {
    T below[Order / WARPS], diagonal;

    template <typename Visit> BODY static void for_each(view<T> a, int left, Visit visit)
    {
        const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
        const bool by_columns = a.down == 1 || a.down == -1;
        UNROLL
        for (int n = 0; n < (Order - left) / WARPS; n++) {
            const int other = warp + n * WARPS % WARP;
            visit(n, left + n * WARPS / WARP * WARP + (by_columns ? lane : other),
                  by_columns ? other : lane);
        }
    }

    BODY void fetch(view<T> a, int order, int left, bool unit)
    {
        const int own = left + threadIdx.x;
        for_each(a, left, [&](int n, int i, int k) {
            below[n] = i < order && i > left + k ? a(i, left + k) : 0;
        });
        diagonal = !unit && threadIdx.x < WARP && own < order ? a(own, own) : 1;
    }
};

// A warp takes some columns of b, and each lane every WARPth row of them.
template <typename T, int Order, int Columns, bool Unit>
__global__ void __launch_bounds__(WARPS *WARP, 2)
    substitute(view<T> a, view<T> b, int order, int64_t columns)
{
    constexpr int PARTS = Order / WARP;
    __shared__ T below[WARP][Order + 1]; // by columns
    __shared__ divisor<T> divisors[WARP];
    const auto divided = [&](T x, int k) {
        return Unit ? x : x * divisors[k].power * divisors[k].inverse;
    };
    const int lane = threadIdx.x % WARP;
    const int64_t first = (static_cast<int64_t>(blockIdx.x) * WARPS + threadIdx.x / WARP) * Columns;
    band_share<T, Order> next;
    T x[PARTS][Columns];
    next.fetch(a, order, 0, Unit);
    UNROLL
    for (int n = 0; n < PARTS * Columns; n++) {
        const int i = n / Columns * WARP + lane, c = n % Columns;
        x[n / Columns][c] = i < order && first + c < columns ? b(i, first + c) : 0;
    }
    UNROLL
    for (int part = 0; part < PARTS; part++) {
        const int left = part * WARP;
        if (left >= order)
            break;
        __syncthreads();
        next.for_each(a, left, [&](int n, int i, int k) { below[k][i] = next.below[n]; });
        if (!Unit && threadIdx.x < WARP)
            divisors[lane] = divisor_of(next.diagonal);
        __syncthreads();
        next.fetch(a, order, left + WARP, Unit);
        UNROLL_4
        for (int k = 0; k < WARP; k++) {
            UNROLL
            for (int c = 0; c < Columns; c++) {
                // x_k = b_k / l_kk; b_i -= l_ik x_k for i > k
                const T solved = divided(__shfl_sync(WHOLE_WARP, x[part][c], k), k);
                UNROLL
                for (int later = part; later < PARTS; later++)
                    if (later > part || lane > k)
                        x[later][c] -= below[k][later * WARP + lane] * solved;
            }
        }
        UNROLL
        for (int c = 0; c < Columns; c++)
            if (left + lane < order && first + c < columns)
                b(left + lane, first + c) = divided(x[part][c], lane);
    }
}

// The same where neighbouring columns of b are neighbours in memory, as in a solve from the right.
// A thread takes a whole column, WARP rows at a time, so nothing passes between lanes.
template <typename T, bool Unit>
__global__ void __launch_bounds__(SIDE_THREADS)
    substitute_across(view<T> a, view<T> b, int order, int64_t columns)
{
    constexpr int AHEAD = 2 * WARP * WARP / SIDE_THREADS;  // loads in flight
    __shared__ __align__(16) T band[SMALL_TRIANGLE][WARP]; // WARP rows of the triangle, by columns
    __shared__ divisor<T> divisors[WARP];
    const int lane = threadIdx.x % WARP, last = order - 1;
    const int64_t wanted = static_cast<int64_t>(blockIdx.x) * SIDE_THREADS + threadIdx.x;
    T *const column = &b(0, wanted);
    // Rows past the end repeat the last, so that no load needs a branch of its own.
    const auto entry = [&](int i) { return wanted < columns ? column[min(i, last) * b.down] : 0; };
    for (int top = 0; top < order; top += WARP) {
        const int row = min(top + lane, last);
        T x[WARP], next[AHEAD];
        UNROLL
        for (int i = 0; i < WARP; i++)
            x[i] = entry(top + i);
        const T diagonal = Unit ? 1 : a(row, row);
        __syncthreads();
        for (int left = 0; left <= top; left += 2 * WARP) {
            UNROLL
            for (int n = 0; n < AHEAD; n++) {
                const int k = left + n * SIDE_THREADS / WARP + threadIdx.x / WARP;
                next[n] = k < row ? a(row, k) : 0;
            }
            UNROLL
            for (int n = 0; n < AHEAD; n++)
                band[left + n * SIDE_THREADS / WARP + threadIdx.x / WARP][lane] = next[n];
        }
        UNROLL
        for (int k = 0; k < AHEAD; k++)
            next[k] = entry(k);
        if (!Unit && threadIdx.x < WARP)
            divisors[lane] = divisor_of(diagonal);
        __syncthreads();
        NO_UNROLL
        for (int left = 0; left < top; left += AHEAD) {
            UNROLL
            for (int k = 0; k < AHEAD; k++) {
                UNROLL
                for (int i = 0; i < WARP; i++)
                    x[i] -= band[left + k][i] * next[k];
                next[k] = entry(left + AHEAD + k);
            }
        }
        UNROLL
        for (int k = 0; k < WARP; k++) {
            x[k] = Unit ? x[k] : x[k] * divisors[k].power * divisors[k].inverse;
            UNROLL
            for (int i = k + 1; i < WARP; i++)
                x[i] -= band[top + k][i] * x[k];
        }
        UNROLL
        for (int i = 0; i < WARP; i++)
            if (top + i < order && wanted < columns)
                column[(top + i) * b.down] = x[i];
    }
}

template <typename T, bool Unit>
void launch_across(gpu_queue *queue, view<T> a, view<T> b, int order, int64_t columns)
{
    substitute_across<T, Unit>
        <<<ceil_div(columns, SIDE_THREADS), SIDE_THREADS, 0, cuda_state(queue)->stream>>>(
            a, b, order, columns);
    cuda_check(queue, cudaGetLastError(), "a triangular solve");
}

// With few columns the latency of one warp sets the time. So each warp then gets one column, and
// the smallest kernel that fits the triangle.
template <typename T, bool Unit>
void launch_shaped(gpu_queue *queue, view<T> a, view<T> b, int order, int64_t columns)
{
    const int each = columns > 4 * WARPS * cuda_state(queue)->multiprocessors ? 4 : 1;
    const auto kernel = each > 1            ? substitute<T, SMALL_TRIANGLE, 4, Unit>
                        : order <= WARP     ? substitute<T, WARP, 1, Unit>
                        : order <= 2 * WARP ? substitute<T, 2 * WARP, 1, Unit>
                                            : substitute<T, SMALL_TRIANGLE, 1, Unit>;
    kernel<<<ceil_div(columns, WARPS * each), WARPS * WARP, 0, cuda_state(queue)->stream>>>(
        a, b, order, columns);
    cuda_check(queue, cudaGetLastError(), "a triangular solve");
}

template <typename T>
void launch_substitute(gpu_queue *queue, bool from_right, triangle t, block a, block b)
{
    view<T> l = {static_cast<T *>(a.data), 1, a.leading},
            x = {static_cast<T *>(b.data), 1, b.leading};
    const int64_t last = a.rows - 1, columns = from_right ? b.rows : b.columns;
    if ((a.op != HOIST_NO_TRANSPOSE) != from_right)
        std::swap(l.down, l.across);
    if (from_right)
        std::swap(x.down, x.across);
    if (t.lower == from_right) {
        l = {l.corner + last * (l.down + l.across), -l.down, -l.across};
        x = {x.corner + last * x.down, -x.down, x.across};
    }
    const auto launch = from_right ? (t.unit ? launch_across<T, true> : launch_across<T, false>)
                                   : (t.unit ? launch_shaped<T, true> : launch_shaped<T, false>);
    launch(queue, l, x, static_cast<int>(a.rows), columns);
}

} // namespace

void cuda_substitute(gpu_queue *queue, hoist_type type, bool from_right, triangle t, block a,
                     block b)
{
    if (type == HOIST_F32)
        launch_substitute<float>(queue, from_right, t, a, b);
    else
        launch_substitute<double>(queue, from_right, t, a, b);
}

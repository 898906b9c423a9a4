// The back-transformation of bulge chasing, X = H_1 H_2 ... X for a group of 2 b sweeps, on the
// FP64 tensor cores, whatever the type. kernels/eigen/band.h gives the layout of the reflectors.
//
// A warp takes 16 real vectors, or both parts of 8 complex ones, down the matrix. It keeps a window
// of the 3 b rows that one step of the group touches in registers, transposed, as tiles of 8 rows;
// so each entry is read and written once for 2 b sweeps. The step's reflectors are applied in
// bundles of 16, each in the WY form I - U V^H, in which about 14 / b of the flops are wasted on
// zeros. Products sum over a tile's rows in the order 0 2 4 6 1 3 5 7, which makes each half of a
// result of tensor_multiply a right operand, with no register moved.
#pragma once

constexpr int BAND = WIDEST_BAND(sizeof(scalar)), PARTS = KERNEL_COMPLEX ? 2 : 1;
constexpr int BUNDLE = 16, BUNDLES = 2 * BAND / BUNDLE, BUNDLE_ROWS = BAND + BUNDLE;
constexpr int BUNDLE_TILES = BUNDLE_ROWS / 8, STEP_TILES = BAND / 8, WINDOW_TILES = 3 * STEP_TILES;
constexpr int WARP_VECTORS = 16 / PARTS, LANE_COLUMNS = 2 / PARTS;

// V^H or U^T for one bundle, as the lanes' operands. Each tile of V^H is a left operand, in two
// pieces. Each of U^T is two right operands, for the bundle's halves. Bundles lie in the order of
// their use.
constexpr int PACKED_TILES = 2 * BUNDLE_TILES;

struct packed_bundle {
    double2 at[PACKED_TILES][PARTS][WARP];
};
static_assert(BUNDLES * sizeof(packed_bundle) <= 3 * BAND * 2 * BAND * sizeof(scalar));

constexpr int PACK_THREADS = BUNDLE * BUNDLE;
static_assert(PACK_THREADS >= BUNDLE_ROWS);

BODY void pack_pair(packed_bundle *to, int tile, int lane, number first, number second)
{
    to->at[tile][0][lane] = {first.re, second.re};
    if (KERNEL_COMPLEX)
        to->at[tile][PARTS - 1][lane] = {first.im, second.im};
}

// A block for each bundle. It writes conj V, and -U with U T^-1 = V.
__global__ void __launch_bounds__(PACK_THREADS) pack_sweeps(const fused_sweeps_args a)
{
    __shared__ scalar v[BUNDLE][BUNDLE_ROWS + 1];
    __shared__ number u[BUNDLE][BUNDLE_ROWS + 1], overlaps[BUNDLE][BUNDLE];
    const int64_t step = blockIdx.x / BUNDLES;
    const int first = (BUNDLES - 1 - blockIdx.x % BUNDLES) * BUNDLE, own = threadIdx.x;
    for (int j = 0; own < BUNDLE_ROWS && j < BUNDLE; j++) {
        const int64_t sweep = first + j, i = own - j - 1, at = step * BAND + i;
        v[j][own] = i >= 0 && i < BAND && at < a.length - sweep
                        ? static_cast<const scalar *>(a.stored)[at + sweep * a.length]
                        : from_real(0);
    }
    __syncthreads();
    number overlap = {0, 0};
    for (int i = 0; i < BUNDLE_ROWS; i++)
        add_product(&overlap, v[own / BUNDLE][i], v[own % BUNDLE][i]);
    overlaps[own / BUNDLE][own % BUNDLE] = overlap;
    __syncthreads();
    for (int j = 0; own < BUNDLE_ROWS && j < BUNDLE; j++) {
        number sum = {real_part(v[j][own]), imaginary_part(v[j][own])};
        for (int k = 0; k < j; k++)
            sum = number_add(sum, number_multiply(u[k][own], overlaps[k][j]));
        const double weight = overlaps[j][j].re > 0 ? -2 / overlaps[j][j].re : 0;
        u[j][own] = {weight * sum.re, weight * sum.im};
    }
    __syncthreads();
    for (int item = own; item < PACKED_TILES * WARP; item += PACK_THREADS) {
        const int packed = item / WARP, lane = item % WARP, g = lane / 4, t = lane % 4;
        const int half = packed % 2, top = packed / 2 * 8;
        const scalar upper = v[g][top + 2 * t + half], lower = v[g + 8][top + 2 * t + half];
        pack_pair(static_cast<packed_bundle *>(a.v) + blockIdx.x, packed, lane,
                  {real_part(upper), -imaginary_part(upper)},
                  {real_part(lower), -imaginary_part(lower)});
        pack_pair(static_cast<packed_bundle *>(a.u) + blockIdx.x, packed, lane,
                  u[8 * half + 2 * t][top + g], u[8 * half + 2 * t + 1][top + g]);
    }
}

// The bundles pass through a ring in shared memory. The last warp to leave a slot fills it again,
// so the warps need not keep in step. Each fetches its own rows, a step ahead.
constexpr int RING_SLOTS = 4;
static_assert(BUNDLES % RING_SLOTS == 0, "a bundle has the same slot in every step");

struct ring_slot {
    packed_bundle v, u;
    arrival filled;
    unsigned leavers;
};

struct alignas(sizeof(scalar) < 16 ? 2 * sizeof(scalar) : 16) row_pair {
    scalar at[2];
};

struct warp_memory {
    row_pair at[STEP_TILES][LANE_COLUMNS][WARP];
    double2 products[BUNDLE][9]; // V^H X, for the vectors g and g + 8, on its way to its transpose
};

// A lane's entries of the vectors: two rows of each tile, in each of one or two columns.
struct lane_share {
    scalar *x;
    int64_t leading;
    int rows, columns; // from this lane's first entry on
    int whole_rows;    // up to here the warp has every entry, in aligned pairs

    __device__ bool has(int top, int tile, int column, int row) const
    {
        return top + 8 * tile + row < rows && 8 * column < columns;
    }

    __device__ scalar *at(int top, int tile, int column) const
    {
        return x + top + 8 * column * leading + 8 * tile;
    }
};

BODY void fill_slot(const fused_sweeps_args &a, int bundle, ring_slot *slot)
{
    if (bundle >= a.n * BUNDLES)
        return;
    slot->filled.expect(2 * sizeof(packed_bundle));
    slot->filled.copy(&slot->v, static_cast<const packed_bundle *>(a.v) + bundle);
    slot->filled.copy(&slot->u, static_cast<const packed_bundle *>(a.u) + bundle);
}

BODY void start_rows(const lane_share &share, int top, warp_memory *to)
{
    const int lane = threadIdx.x % WARP;
    if constexpr (sizeof(row_pair) <= 16) {
        if (top + BAND <= share.whole_rows) {
            UNROLLED_FOR (column, 0, LANE_COLUMNS)
                UNROLLED_FOR (tile, 0, STEP_TILES)
                    start_copy(&to->at[tile][column][lane],
                               reinterpret_cast<const row_pair *>(share.at(top, tile, column)));
            return;
        }
    }
    NO_UNROLL
    for (int tile = 0; tile < STEP_TILES; tile++)
        UNROLLED_FOR (entry, 0, 2 * LANE_COLUMNS)
            start_copy(&to->at[tile][entry / 2][lane].at[entry % 2],
                       share.at(top, tile, entry / 2) + entry % 2,
                       share.has(top, tile, entry / 2, entry % 2));
}

using sweep_window = double[WINDOW_TILES][4];

// Moves the window b rows down.
BODY void slide_window(sweep_window &window, const warp_memory *from)
{
    UNROLLED_FOR (tile, 0, WINDOW_TILES - STEP_TILES)
        UNROLLED_FOR (entry, 0, 4)
            window[tile][entry] = window[tile + STEP_TILES][entry];
    UNROLLED_FOR (tile, 0, STEP_TILES)
        UNROLLED_FOR (half, 0, 2) {
            const row_pair x = from->at[tile][half % LANE_COLUMNS][threadIdx.x % WARP];
            UNROLLED_FOR (row, 0, 2)
                window[WINDOW_TILES - STEP_TILES + tile][2 * half + row] =
                    half < LANE_COLUMNS ? real_part(x.at[row]) : imaginary_part(x.at[row]);
        }
}

BODY row_pair pair_in(const double (&tile)[4], int column)
{
    return {{make_scalar(static_cast<real>(tile[2 * column]), static_cast<real>(tile[2])),
             make_scalar(static_cast<real>(tile[2 * column + 1]), static_cast<real>(tile[3]))}};
}

BODY void store_rows(const lane_share &share, int top, const sweep_window &window)
{
    if (top + BAND <= share.whole_rows) {
        UNROLLED_FOR (column, 0, LANE_COLUMNS)
            UNROLLED_FOR (tile, 0, STEP_TILES)
                *reinterpret_cast<row_pair *>(share.at(top, tile, column)) =
                    pair_in(window[tile], column);
        return;
    }
    UNROLLED_FOR (tile, 0, STEP_TILES)
        UNROLLED_FOR (entry, 0, 2 * LANE_COLUMNS)
            if (share.has(top, tile, entry / 2, entry % 2))
                share.at(top, tile, entry / 2)[entry % 2] =
                    pair_in(window[tile], entry / 2).at[entry % 2];
}

// Leaves V^H X in the warp's memory.
BODY void project_window(const sweep_window &window, int top, const packed_bundle &v,
                         warp_memory *own)
{
    const int lane = threadIdx.x % WARP;
    double sums[PARTS][2][4] = {};
    UNROLLED_FOR (tile, 0, BUNDLE_TILES)
        UNROLLED_FOR (part, 0, PARTS) {
            const double2 even = v.at[2 * tile][part][lane], odd = v.at[2 * tile + 1][part][lane];
            const double(&x)[4] = window[top + tile];
            UNROLLED_FOR (half, 0, 2)
                tensor_multiply(sums[part][half], {even.x, odd.x, even.y, odd.y},
                                {x[2 * half], x[2 * half + 1]});
        }
    UNROLLED_FOR (entry, 0, 4)
        own->products[lane / 4 + entry / 2 * 8][lane % 4 * 2 + entry % 2] = {
            KERNEL_COMPLEX ? sums[0][0][entry] - sums[PARTS - 1][1][entry] : sums[0][0][entry],
            KERNEL_COMPLEX ? sums[0][1][entry] + sums[PARTS - 1][0][entry] : sums[0][1][entry]};
    __syncwarp();
}

// X^T -= (V^H X)^T U^T. The first half of U ends a tile early.
BODY void update_window(sweep_window &window, int top, const packed_bundle &u,
                        const warp_memory *own)
{
    const int lane = threadIdx.x % WARP;
    UNROLLED_FOR (half, 0, 2) {
        const double2 even = own->products[8 * half + lane % 4 * 2][lane / 4],
                      odd = own->products[8 * half + lane % 4 * 2 + 1][lane / 4];
        UNROLLED_FOR (tile, 0, BUNDLE_TILES - 1 + half)
            tensor_multiply(window[top + tile], {even.x, odd.x, even.y, odd.y},
                            u.at[2 * tile + half][0][lane]);
        if (KERNEL_COMPLEX)
            UNROLLED_FOR (tile, 0, BUNDLE_TILES - 1 + half)
                tensor_multiply(window[top + tile], {-even.y, -odd.y, even.x, odd.x},
                                u.at[2 * tile + half][PARTS - 1][lane]);
    }
}

BODY void apply_step(const fused_sweeps_args &a, sweep_window &window, int step, ring_slot *ring,
                     warp_memory *own)
{
    const unsigned last_warp = blockDim.x / WARP - 1;
    UNROLLED_FOR (k, 0, BUNDLES) {
        const int bundle = step * BUNDLES + k, top = 2 * (BUNDLES - 1 - k);
        ring_slot *const slot = ring + k % RING_SLOTS;
        slot->filled.wait(step * (BUNDLES / RING_SLOTS) + k / RING_SLOTS);
        project_window(window, top, slot->v, own);
        update_window(window, top, slot->u, own);
        __syncwarp();
        if (threadIdx.x % WARP == 0 && atomicInc(&slot->leavers, last_warp) == last_warp)
            fill_slot(a, bundle + RING_SLOTS, slot);
    }
}

__global__ void __launch_bounds__(BLOCK_THREADS, 1) apply_sweeps(const fused_sweeps_args a)
{
    extern __shared__ double2 shared[];
    auto *ring = reinterpret_cast<ring_slot *>(shared);
    auto *own = reinterpret_cast<warp_memory *>(ring + RING_SLOTS) + threadIdx.x / WARP;
    const int row = threadIdx.x % 4 * 2;
    const int64_t column = thread_number() / WARP * WARP_VECTORS + threadIdx.x % WARP / 4;
    const bool whole =
        column - threadIdx.x % WARP / 4 + WARP_VECTORS <= a.columns &&
        (reinterpret_cast<uintptr_t>(a.x) | a.leading * sizeof(scalar)) % alignof(row_pair) == 0;
    const lane_share share = {static_cast<scalar *>(a.x) + row + column * a.leading, a.leading,
                              static_cast<int>(a.length + 1 - row),
                              static_cast<int>(a.columns - column),
                              whole ? static_cast<int>(a.length + 1) : 0};
    sweep_window window = {};
    if (threadIdx.x < RING_SLOTS) {
        ring[threadIdx.x].leavers = 0;
        ring[threadIdx.x].filled.open();
        fill_slot(a, threadIdx.x, ring + threadIdx.x);
    }
    __syncthreads();
    start_rows(share, 0, own);
    // Two iterations fill the window, and one more stores the last row.
    for (int step = -2; step <= a.n; step++) {
        finish_copies();
        slide_window(window, own);
        start_rows(share, (step + 3) * BAND, own);
        if (step < 0)
            continue;
        if (step < a.n)
            apply_step(a, window, step, ring, own);
        store_rows(share, step * BAND, window);
    }
    finish_copies();
}

constexpr int64_t sweep_bytes(int warps)
{
    return RING_SLOTS * sizeof(ring_slot) + warps * sizeof(warp_memory);
}

// Cards that are newer still have little FP64 on their tensor cores.
bool fuses_sweeps(gpu_queue *queue)
{
    cudaFuncAttributes built;
    return cuda_check(queue, cudaFuncGetAttributes(&built, apply_sweeps), "apply_sweeps") &&
           built.ptxVersion == 90 && built.binaryVersion == 90 &&
           sweep_bytes(BLOCK_THREADS / WARP) <= queue->backend->runtime->shared_bytes(queue);
}

void launch_pack_sweeps(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const fused_sweeps_args *>(given);
    launch(queue, "pack_sweeps", pack_sweeps, a.n * BUNDLES, PACK_THREADS, 0, a);
}

// Few vectors go four warps to a block, which gives each warp a tensor core.
void launch_apply_sweeps(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const fused_sweeps_args *>(given);
    const int64_t warps = ceil_div(a.columns, WARP_VECTORS);
    const int per_block =
        warps <= 4 * cuda_state(queue)->multiprocessors ? 4 : BLOCK_THREADS / WARP;
    allow_all_shared_memory(queue, "apply_sweeps", apply_sweeps);
    launch(queue, "apply_sweeps", apply_sweeps, ceil_div(warps, per_block), per_block * WARP,
           sweep_bytes(per_block), a);
}

constexpr gpu_fused_sweeps FUSED_SWEEPS = {fuses_sweeps, launch_pack_sweeps, launch_apply_sweeps};

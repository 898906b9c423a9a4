// The back-transformation of bulge chasing, X = H_1 H_2 ... X for a group of 2 b sweeps, on the
// FP64 tensor cores, whatever the type. kernels/eigen/band.h gives the layout of the reflectors.
//
// A warp takes 16 real vectors, or both parts of 8 complex ones, down the matrix. It keeps a window
// of the 3 b rows that one step of the group touches in registers, transposed, as tiles of 8 rows;
// so each entry is read and written once for 2 b sweeps. The step's reflectors are applied in
// bundles of 8, each in the WY form I - U V^H, which wastes only 8 / b of the flops on zeros. The
// rows of a tile lie in the order 0 4 1 5 2 6 3 7, which makes a result of tensor_multiply its next
// left operand.
#pragma once

constexpr int BAND = WIDEST_BAND(sizeof(scalar)), PARTS = KERNEL_COMPLEX ? 2 : 1;
constexpr int BUNDLE = 8, BUNDLES = 2 * BAND / BUNDLE, BUNDLE_ROWS = BAND + BUNDLE;
constexpr int BUNDLE_TILES = BUNDLE_ROWS / 8, STEP_TILES = BAND / 8, WINDOW_TILES = 3 * STEP_TILES;
constexpr int WARP_VECTORS = 16 / PARTS, LANE_ENTRIES = 4 / PARTS;

// V or U for one bundle, as the lanes' right operands. Bundles lie in the order of their use.
struct packed_bundle {
    double2 at[BUNDLE_TILES][PARTS][WARP];
};
static_assert(BUNDLES * sizeof(packed_bundle) <= 3 * BAND * 2 * BAND * sizeof(scalar));

constexpr int PACK_THREADS = 96;
static_assert(PACK_THREADS >= BUNDLE_ROWS && PACK_THREADS >= BUNDLE * BUNDLE);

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
    if (own < BUNDLE * BUNDLE) {
        number sum = {0, 0};
        for (int i = 0; i < BUNDLE_ROWS; i++)
            add_product(&sum, v[own / BUNDLE][i], v[own % BUNDLE][i]);
        overlaps[own / BUNDLE][own % BUNDLE] = sum;
    }
    __syncthreads();
    for (int j = 0; own < BUNDLE_ROWS && j < BUNDLE; j++) {
        number sum = {real_part(v[j][own]), imaginary_part(v[j][own])};
        for (int k = 0; k < j; k++)
            sum = number_add(sum, number_multiply(u[k][own], overlaps[k][j]));
        const double weight = overlaps[j][j].re > 0 ? -2 / overlaps[j][j].re : 0;
        u[j][own] = {weight * sum.re, weight * sum.im};
    }
    __syncthreads();
    for (int item = own; item < BUNDLE_TILES * WARP; item += PACK_THREADS) {
        const int tile = item / WARP, lane = item % WARP, g = lane / 4, t = lane % 4;
        const scalar top = v[g][8 * tile + t], bottom = v[g][8 * tile + t + 4];
        const int row = 8 * tile + g / 2 + g % 2 * 4;
        pack_pair(static_cast<packed_bundle *>(a.v) + blockIdx.x, tile, lane,
                  {real_part(top), -imaginary_part(top)},
                  {real_part(bottom), -imaginary_part(bottom)});
        pack_pair(static_cast<packed_bundle *>(a.u) + blockIdx.x, tile, lane, u[2 * t][row],
                  u[2 * t + 1][row]);
    }
}

// The bundles reach shared memory a stage ahead of their use, and the rows a step ahead.
constexpr int STAGE_BUNDLES = BAND * PARTS > 64 ? 2 : 4, STAGES = BUNDLES / STAGE_BUNDLES;
static_assert(STAGES % 2 == 0, "a stage has the same buffer in every step");

struct sweep_stage {
    packed_bundle v[STAGE_BUNDLES], u[STAGE_BUNDLES];
};

struct prefetched_rows {
    scalar at[STEP_TILES][LANE_ENTRIES][WARP];
};

// A lane's entries of the vectors: two rows of each tile, in each of one or two columns.
struct lane_share {
    scalar *x;
    int64_t leading;
    int rows, columns; // from this lane's first entry on

    __device__ bool has(int top, int tile, int entry) const
    {
        return top + 8 * tile + entry % 2 * 4 < rows && entry / 2 * 8 < columns;
    }

    __device__ scalar *at(int top, int tile, int entry) const
    {
        return x + top + (8 * tile + entry % 2 * 4) + entry / 2 * 8 * leading;
    }
};

BODY void start_stage(const fused_sweeps_args &a, int stage, sweep_stage *to)
{
    constexpr int WORDS = sizeof to->v / sizeof(double2);
    const int64_t first = static_cast<int64_t>(stage) * WORDS;
    for (int i = threadIdx.x; stage < a.n * STAGES && i < WORDS; i += blockDim.x) {
        start_copy(reinterpret_cast<double2 *>(to->v) + i,
                   static_cast<const double2 *>(a.v) + first + i);
        start_copy(reinterpret_cast<double2 *>(to->u) + i,
                   static_cast<const double2 *>(a.u) + first + i);
    }
}

BODY void start_rows(const lane_share &share, int top, prefetched_rows *to)
{
    UNROLLED_FOR (tile, 0, STEP_TILES)
        UNROLLED_FOR (entry, 0, LANE_ENTRIES)
            start_copy(&to->at[tile][entry][threadIdx.x % WARP], share.at(top, tile, entry),
                       share.has(top, tile, entry));
}

using sweep_window = double[WINDOW_TILES][4];

// Moves the window b rows down.
BODY void slide_window(sweep_window &window, const prefetched_rows *from)
{
    UNROLLED_FOR (tile, 0, WINDOW_TILES - STEP_TILES)
        UNROLLED_FOR (entry, 0, 4)
            window[tile][entry] = window[tile + STEP_TILES][entry];
    UNROLLED_FOR (tile, 0, STEP_TILES)
        UNROLLED_FOR (entry, 0, 4) {
            const scalar x = from->at[tile][entry % LANE_ENTRIES][threadIdx.x % WARP];
            window[WINDOW_TILES - STEP_TILES + tile][entry] =
                entry < LANE_ENTRIES ? real_part(x) : imaginary_part(x);
        }
}

BODY void store_rows(const lane_share &share, int top, const sweep_window &window)
{
    UNROLLED_FOR (tile, 0, STEP_TILES)
        UNROLLED_FOR (entry, 0, LANE_ENTRIES)
            if (share.has(top, tile, entry))
                *share.at(top, tile, entry) =
                    make_scalar(static_cast<real>(window[tile][entry]),
                                static_cast<real>(window[tile][(entry + 2) % 4]));
}

// c += a b, as one real product, or two for complex numbers.
BODY void multiply_parts(double (&c)[4], const double (&a)[4], const double2 (&b)[PARTS][WARP])
{
    tensor_multiply(c, a, b[0][threadIdx.x % WARP]);
    if (KERNEL_COMPLEX)
        tensor_multiply(c, {-a[2], -a[3], a[0], a[1]}, b[PARTS - 1][threadIdx.x % WARP]);
}

// X^T -= (X^T conj V) U^T, for each bundle of the stage.
BODY void apply_stage(sweep_window &window, int stage, const sweep_stage *from)
{
    UNROLLED_FOR (bundle, 0, STAGE_BUNDLES) {
        const int top = BUNDLES - 1 - stage * STAGE_BUNDLES - bundle;
        double projected[4] = {};
        UNROLLED_FOR (tile, 0, BUNDLE_TILES)
            multiply_parts(projected, window[top + tile], from->v[bundle].at[tile]);
        UNROLLED_FOR (tile, 0, BUNDLE_TILES)
            multiply_parts(window[top + tile], projected, from->u[bundle].at[tile]);
    }
}

__global__ void __launch_bounds__(BLOCK_THREADS, 1) apply_sweeps(const fused_sweeps_args a)
{
    extern __shared__ double2 shared[];
    auto *stages = reinterpret_cast<sweep_stage *>(shared);
    auto *prefetched = reinterpret_cast<prefetched_rows *>(stages + 2) + threadIdx.x / WARP;
    const int row = threadIdx.x % 4;
    const int64_t column = thread_number() / WARP * WARP_VECTORS + threadIdx.x % WARP / 4;
    const lane_share share = {static_cast<scalar *>(a.x) + row + column * a.leading, a.leading,
                              static_cast<int>(a.length + 1 - row),
                              static_cast<int>(a.columns - column)};
    sweep_window window = {};
    start_stage(a, 0, stages);
    start_rows(share, 0, prefetched);
    // Two iterations fill the window, and one more stores the last row.
    for (int step = -2; step <= a.n; step++) {
        finish_copies();
        slide_window(window, prefetched);
        start_rows(share, (step + 3) * BAND, prefetched);
        if (step < 0)
            continue;
        if (step < a.n) {
            UNROLLED_FOR (stage, 0, STAGES) {
                if (stage > 0)
                    finish_copies();
                __syncthreads();
                start_stage(a, step * STAGES + stage + 1, stages + (stage + 1) % 2);
                apply_stage(window, stage, stages + stage % 2);
            }
        }
        store_rows(share, step * BAND, window);
    }
    finish_copies();
}

constexpr int64_t sweep_bytes(int warps)
{
    return 2 * sizeof(sweep_stage) + warps * sizeof(prefetched_rows);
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

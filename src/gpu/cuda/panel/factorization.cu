// LU and QR of a tall inner panel of up to 32 real columns, each in one cooperative launch. The
// rows are spread over as many thread blocks as it takes, and stay in registers, so the panel is
// read and written once. For each column the blocks exchange a few numbers through the L2 cache.
#include "gpu/blas.h"
#include "gpu/cuda/cuda.h"

namespace
{

#include "gpu/cuda/device/intrinsics.cuh"

// Small blocks synchronize faster, but more of them make each exchange between blocks longer.
constexpr int FEWEST_WARPS = 8, MOST_WARPS = 16, MOST_THREADS = MOST_WARPS * WARP,
              MOST_BLOCKS = 256, MOST_SMALL_BLOCKS = 64;
static_assert(INNER_PANEL_WIDTH == WARP, "a lane stands for a column");

template <typename T> struct panel_args {
    T *a;
    void *list;
    int32_t *info;
    struct message_slots *messages;
    int64_t leading;
    int rows, columns, first, width;
};

#include "gpu/cuda/panel/block_messages.cuh"

#include "gpu/cuda/panel/lu.cuh"
#include "gpu/cuda/panel/qr.cuh"

template <typename T> const void *kernel_of(factorization kind, int warps)
{
    return reinterpret_cast<const void *>(kind == FACTOR_LU     ? panel_lu<T>
                                          : warps == MOST_WARPS ? panel_qr<T, MOST_WARPS>
                                                                : panel_qr<T, FEWEST_WARPS>);
}

int64_t most_rows(gpu_queue *queue, hoist_type type, factorization kind)
{
    int resident = 0;
    const void *kernel = type == HOIST_F32 ? kernel_of<float>(kind, MOST_WARPS)
                                           : kernel_of<double>(kind, MOST_WARPS);
    cuda_check(queue,
               cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, MOST_THREADS, 0),
               "an occupancy query");
    return MOST_THREADS * smaller(MOST_BLOCKS, resident * cuda_state(queue)->multiprocessors);
}

template <typename T>
void launch_panel(gpu_queue *queue, factorization kind, block a, int64_t first, factor_space space)
{
    panel_args<T> args = {static_cast<T *>(a.data),
                          space.list,
                          space.info,
                          static_cast<message_slots *>(space.workspace),
                          a.leading,
                          static_cast<int>(a.rows),
                          static_cast<int>(a.columns),
                          static_cast<int>(first),
                          static_cast<int>(smaller(INNER_PANEL_WIDTH, a.columns - first))};
    // The block size must not change between inner panels, or a stale message could be read.

    const int warps = a.rows <= smaller(MOST_SMALL_BLOCKS, cuda_state(queue)->multiprocessors) *
                                    FEWEST_WARPS * WARP
                          ? FEWEST_WARPS
                          : MOST_WARPS;
    const int threads = warps * WARP;
    const int64_t rows = a.rows - first - (kind == FACTOR_QR ? INNER_PANEL_WIDTH : 0);
    void *arguments[] = {&args};
    cudaStream_t stream = cuda_state(queue)->stream;
    if (first == 0)
        cuda_check(queue, cudaMemsetAsync(args.messages, 0, sizeof(message_slots), stream),
                   "cudaMemsetAsync");
    // The blocks wait for each other, so all must run at once.
    cuda_check(queue,
               cudaLaunchCooperativeKernel(kernel_of<T>(kind, warps),
                                           ceil_div(larger(rows, 1), threads), threads, arguments,
                                           0, stream),
               "a panel's factorization");
}

void factor_inner_panel(gpu_queue *queue, hoist_type type, factorization kind, block a,
                        int64_t first, factor_space space)
{
    if (type == HOIST_F32)
        launch_panel<float>(queue, kind, a, first, space);
    else
        launch_panel<double>(queue, kind, a, first, space);
}

} // namespace

const gpu_panel_factorization cuda_panel_factorization = {most_rows, factor_inner_panel,
                                                          sizeof(message_slots)};

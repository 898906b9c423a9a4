// LU and QR of a tall inner panel, each in one launch. The rows are spread over as many thread
// blocks as it takes, and 32 columns of them at a time stay in registers. For each column the
// blocks exchange a few numbers through the L2 cache or, if they make one cluster, through their
// shared memory.
#include "gpu/cuda/cuda.h"
#include "gpu/panel.h"

#include <type_traits>

namespace
{

#include "gpu/cuda/device/intrinsics.cuh"

#include "gpu/cuda/panel/numbers.cuh"

// Small blocks synchronize faster, but more of them make each exchange between blocks longer.
constexpr int FEWEST_WARPS = 8, MOST_WARPS = 16, FEWEST_THREADS = FEWEST_WARPS * WARP,
              MOST_THREADS = MOST_WARPS * WARP, MOST_BLOCKS = 256, MOST_SMALL_BLOCKS = 64,
              MOST_CLUSTER_BLOCKS = 16;
static_assert(HOUSEHOLDER_WIDTH == WARP, "a lane stands for a column");

// A multiprocessor's registers hold only half as many rows of complex doubles.
template <typename T>
constexpr int WIDEST_BLOCK = sizeof(T) > sizeof(double) ? FEWEST_THREADS : MOST_THREADS;

template <typename T> struct panel_args {
    T *a;
    void *list;
    int32_t *info;
    struct message_slots *messages;
    int64_t leading;
    int rows, columns, first, width;
};

#include "gpu/cuda/panel/block_messages.cuh"

#include "gpu/cuda/panel/gram.cuh"
#include "gpu/cuda/panel/lu.cuh"
#include "gpu/cuda/panel/qr.cuh"

template <typename T> const void *cooperative_kernel(factorization kind, int threads)
{
    return reinterpret_cast<const void *>(kind == FACTOR_LU ? panel_lu<T, false>
                                          : threads == WIDEST_BLOCK<T>
                                              ? panel_qr<T, WIDEST_BLOCK<T> / WARP>
                                              : panel_qr<T, FEWEST_WARPS>);
}

template <typename T> int64_t resident_rows(T *, gpu_queue *queue, factorization kind)
{
    constexpr int threads = WIDEST_BLOCK<T>;
    int resident = 0;
    cuda_check(queue,
               cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                   &resident, cooperative_kernel<T>(kind, threads), threads, 0),
               "an occupancy query");
    return threads * smaller(MOST_BLOCKS, resident * cuda_state(queue)->multiprocessors);
}

template <typename T> const void *cluster_kernel(gpu_queue *queue)
{
    const void *kernel = reinterpret_cast<const void *>(panel_lu<T, true>);
    cuda_check(queue,
               cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "allowing large clusters");
    return kernel;
}

// The most blocks in a cluster, or -1 if the card or the compiled code has no clusters. The kernel
// for doubles stands for all, since each of its blocks takes a whole multiprocessor.
int most_cluster_blocks(gpu_queue *queue)
{
    int &known = cuda_state(queue)->cluster_blocks;
    if (known != 0)
        return known;
    cudaFuncAttributes code = {};
    cudaLaunchConfig_t launch = {};
    launch.gridDim = MOST_CLUSTER_BLOCKS;
    launch.blockDim = MOST_THREADS;
    if (cuda_check(queue, cudaFuncGetAttributes(&code, panel_lu<double, true>),
                   "a kernel's attributes") &&
        code.ptxVersion >= 90)
        cuda_check(
            queue,
            cudaOccupancyMaxPotentialClusterSize(&known, cluster_kernel<double>(queue), &launch),
            "an occupancy query");
    return known = known > 0 ? min(known, MOST_CLUSTER_BLOCKS) : -1;
}

// Returns false if the rows do not fit one cluster.
template <typename T> bool launch_cluster(gpu_queue *queue, panel_args<T> args)
{
    const int most = most_cluster_blocks(queue), rows = args.rows - args.first;
    if (rows > most * WIDEST_BLOCK<T>)
        return false;
    // As many small blocks as there can be. Each has a thread for every column.
    const int threads = static_cast<int>(ceil_div(rows, most * REAL_LU_WIDTH)) * REAL_LU_WIDTH;
    const auto blocks = static_cast<unsigned>(ceil_div(rows, threads));
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t launch = {blocks, threads, 0, cuda_state(queue)->stream, &cluster, 1};
    void *arguments[] = {&args};
    cuda_check(queue, cudaLaunchKernelExC(&launch, cluster_kernel<T>(queue), arguments),
               "a panel's factorization");
    return true;
}

template <typename T>
void launch_cooperative(gpu_queue *queue, factorization kind, panel_args<T> args)
{
    // The block size must not change between inner panels, or a stale message could be read. LU's
    // blocks stay long, and each keeps a multiprocessor from the update, so it takes fewer.
    const int64_t few_rows = smaller(MOST_SMALL_BLOCKS / (kind == FACTOR_LU ? 2 : 1),
                                     cuda_state(queue)->multiprocessors) *
                             FEWEST_THREADS;
    const int threads = args.rows <= few_rows ? FEWEST_THREADS : WIDEST_BLOCK<T>;
    const int64_t rows = args.rows - args.first - (kind == FACTOR_QR ? HOUSEHOLDER_WIDTH : 0);
    void *arguments[] = {&args};
    cudaStream_t stream = cuda_state(queue)->stream;
    if (args.first == 0)
        cuda_check(queue, cudaMemsetAsync(args.messages, 0, sizeof(message_slots), stream),
                   "cudaMemsetAsync");
    // The blocks wait for each other, so all must run at once.
    cuda_check(queue,
               cudaLaunchCooperativeKernel(cooperative_kernel<T>(kind, threads),
                                           ceil_div(larger(rows, 1), threads), threads, arguments,
                                           0, stream),
               "a panel's factorization");
}

template <typename T>
void launch_panel(T *, gpu_queue *queue, factorization kind, block a, int64_t first, int64_t width,
                  factor_space space)
{
    const panel_args<T> args = {static_cast<T *>(a.data),
                                space.list,
                                space.info,
                                static_cast<message_slots *>(space.workspace),
                                a.leading,
                                static_cast<int>(a.rows),
                                static_cast<int>(a.columns),
                                static_cast<int>(first),
                                static_cast<int>(width)};
    if (kind != FACTOR_LU || !launch_cluster(queue, args))
        launch_cooperative(queue, kind, args);
}

template <typename T> void launch_gram_step(T *, gpu_queue *queue, gram_step step)
{
    reflect_from_gram<T><<<1, GRAM_SIDE * GRAM_SIDE, 0, cuda_state(queue)->stream>>>(step);
    cuda_check(queue, cudaGetLastError(), "a panel's factorization");
}

int64_t most_rows(gpu_queue *queue, hoist_type type, factorization kind)
{
    return with_scalar_type(type, [&](auto *tag) { return resident_rows(tag, queue, kind); });
}

void factor_inner_panel(gpu_queue *queue, hoist_type type, factorization kind, block a,
                        int64_t first, factor_space space)
{
    const int64_t width = smaller(inner_panel_width(type, kind), a.columns - first);
    with_scalar_type(type,
                     [&](auto *tag) { launch_panel(tag, queue, kind, a, first, width, space); });
}

void take_gram_step(gpu_queue *queue, hoist_type type, gram_step step)
{
    with_scalar_type(type, [&](auto *tag) { launch_gram_step(tag, queue, step); });
}

} // namespace

const gpu_panel_factorization cuda_panel_factorization = {most_rows, factor_inner_panel,
                                                          take_gram_step, sizeof(message_slots)};

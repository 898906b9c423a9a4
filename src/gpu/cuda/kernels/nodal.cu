// The nodal kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/nodal/table.h"

namespace
{

#include "gpu/kernels/nodal/bodies.inc"

// The CUSTOM kernels are launched by the code below.
#define DEFINED_BELOW(name)
NODAL_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINED_BELOW)

// Rows differ much in length, and a thread block holds its registers until its longest is done.
enum { FEW_THREADS = 2 * WARP };

// A height of 0 stands for any shape.
template <int Height, int Inner, int Width>
__global__ void __launch_bounds__(FEW_THREADS)
    bsr_product(const __grid_constant__ bsr_product_args a)
{
    extern __shared__ __align__(16) char shared[];
    const product_shape shape = {Height ? Height : a.height, Height ? Inner : a.inner,
                                 Height ? Width : a.width};
    const int each = a.window * min(shape.height, +PRODUCT_ROWS);
    multiply_stretch(&a, shape, make_group_in_step(WARP),
                     reinterpret_cast<scalar *>(shared) + threadIdx.x / WARP * each,
                     thread_number() / WARP);
}

void launch_bsr_product(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const bsr_product_args *>(given);
    auto kernel = bsr_product<0, 0, 0>;
#define TRY_SHAPE(rows, terms, columns)                                                            \
    if (a.height == (rows) && a.inner == (terms) && a.width == (columns))                          \
        kernel = bsr_product<rows, terms, columns>;
    PRODUCT_SHAPES(TRY_SHAPE)
#undef TRY_SHAPE
    const int warps = FEW_THREADS / WARP;
    launch(queue, "bsr_product", kernel, ceil_div(a.n, a.window * warps), FEW_THREADS,
           warps * a.window * smaller(a.height, PRODUCT_ROWS) * sizeof(scalar), a);
}

template <int Height, int Width, bool Single, int Columns>
__global__ void __launch_bounds__(BLOCK_THREADS) bsr_spmv(const __grid_constant__ bsr_spmv_args a)
{
    const block_shape shape = {
        Height ? Height : a.height, Height ? Width : a.width, Single, Columns,
        Single && Columns == 1 && Height && Height == Width ? LARGEST_BATCH : 1};
    const int64_t item = thread_number() >> a.lane_bits;
    if (item < a.n)
        multiply_node(&a, shape, item, make_group_in_step(1 << a.lane_bits));
}

template <bool Single> auto choose_bsr_spmv(const bsr_spmv_args &a)
{
#define TRY_SHAPE(rows, columns)                                                                   \
    if (a.height == (rows) && a.width == (columns))                                                \
        return a.count > 1 ? bsr_spmv<rows, columns, Single, SHARING_COLUMNS>                      \
                           : bsr_spmv<rows, columns, Single, 1>;
    BSR_SHAPES(TRY_SHAPE)
#undef TRY_SHAPE
    return bsr_spmv<0, 0, Single, 1>;
}

void launch_bsr_spmv(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const bsr_spmv_args *>(given);
    const auto kernel =
        a.single ? choose_bsr_spmv<std::is_same_v<scalar, double>>(a) : choose_bsr_spmv<false>(a);
    launch(queue, "bsr_spmv", kernel, ceil_div(a.n << a.lane_bits, FEW_THREADS), FEW_THREADS, 0, a);
}

} // namespace

const gpu_nodal_kernels TABLE(nodal) = {NODAL_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

// The nodal kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/nodal/table.h"

namespace
{

#include "gpu/kernels/nodal/bodies.inc"

// The CUSTOM kernels are launched by the code below.
#define DEFINED_BELOW(name)
NODAL_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINED_BELOW)

// A height of 0 stands for any shape.
template <int Height, int Width, bool Single, int Columns>
__global__ void __launch_bounds__(BLOCK_THREADS) bsr_spmv(const __grid_constant__ bsr_spmv_args a)
{
    const block_shape shape = {Height ? Height : a.height, Height ? Width : a.width, Single,
                               Columns};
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
    launch(queue, "bsr_spmv", kernel, ceil_div(a.n << a.lane_bits, BLOCK_THREADS), BLOCK_THREADS, 0,
           a);
}

} // namespace

const gpu_nodal_kernels TABLE(nodal) = {NODAL_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

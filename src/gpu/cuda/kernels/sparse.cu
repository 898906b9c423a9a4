// The sparse kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/sparse/table.h"

namespace
{

#include "gpu/kernels/sparse/bodies.inc"

// The CUSTOM kernels are launched by the code below.
#define DEFINED_BELOW(name)
SPARSE_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINED_BELOW)

BODY void dense_eliminate_body(const gauss_jordan_args *a, int64_t item)
{
    const uint32_t width = 2 * static_cast<uint32_t>(a->order);
    const int64_t j = static_cast<uint32_t>(item) % width;
    dense_eliminate_run(a, static_cast<uint32_t>(item) / width, j, j + 1);
}

DEFINE_EACH(dense_eliminate)

#include "gpu/cuda/sparse/spgemm.cuh"
#include "gpu/cuda/sparse/spmv.cuh"

} // namespace

const gpu_sparse_kernels TABLE(sparse) = {SPARSE_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

// The nodal kernels on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/nodal/table.h"

namespace
{

#include "gpu/kernels/nodal/bodies.inc"

// The CUSTOM kernels are launched by the code below.
#define DEFINED_BELOW(name)
NODAL_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINED_BELOW)

} // namespace

const gpu_nodal_kernels TABLE(nodal) = {NODAL_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

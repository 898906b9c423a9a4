/* The vector kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/common/table.h"

#include "gpu/kernels/common/vector.inc"

VECTOR_KERNELS(DEFINE_EACH, DEFINE_SUM)

const struct gpu_common_kernels TABLE(common) = {VECTOR_KERNELS(ENTRY, SUM_ENTRY)};

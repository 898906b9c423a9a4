/* The nodal kernels on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/nodal/table.h"

#include "gpu/kernels/nodal/bodies.inc"

NODAL_KERNELS(DEFINE_EACH, DEFINE_ROWS, DEFINE_SUM, DEFINE_CUSTOM)

const struct gpu_nodal_kernels TABLE(nodal) = {NODAL_KERNELS(ENTRY, ENTRY, SUM_ENTRY, ENTRY)};

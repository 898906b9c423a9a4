/* The bodies of GROUP_KERNELS, for the scalar type that the back end has defined. Each group of
 * files uses those above it. */
#include "gpu/kernels/batch/arithmetic.inc"
#include "gpu/kernels/batch/batched_access.inc"
#include "gpu/kernels/batch/lanes.inc"

#include "gpu/kernels/batch/cholesky.inc"
#include "gpu/kernels/batch/groups/regions.inc"
#include "gpu/kernels/batch/ql.inc"

#include "gpu/kernels/batch/groups/substitution.inc"

#include "gpu/kernels/batch/groups/lu.inc"

#include "gpu/kernels/batch/groups/blocked.inc"
#include "gpu/kernels/batch/groups/registers.inc"
#include "gpu/kernels/batch/groups/slots.inc"

#include "gpu/kernels/batch/groups/grouped_qr.inc"
#include "gpu/kernels/batch/groups/packed_lu.inc"

#include "gpu/kernels/batch/groups/grouped_eigh.inc"

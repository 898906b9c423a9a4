/* The bodies of the batched kernels, for the scalar type that the back end has defined. Each group
 * of files uses those above it. */
#include "gpu/kernels/batch/batched_access.inc"
#include "gpu/kernels/eigen/secular.inc"

#include "gpu/kernels/batch/batched_gemm.inc"
#include "gpu/kernels/batch/thread_block.inc"

#include "gpu/kernels/batch/batched_factors.inc"
#include "gpu/kernels/batch/batched_merge.inc"
#include "gpu/kernels/batch/reflectors.inc"

#include "gpu/kernels/batch/batched_eigh.inc"
#include "gpu/kernels/batch/batched_qr.inc"
#include "gpu/kernels/batch/tiny_eigh.inc"

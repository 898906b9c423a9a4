/* The bodies of BATCH_KERNELS, for the scalar type that the back end has defined. Each group of
 * files uses those above it. */
#include "gpu/kernels/batch/arithmetic.inc"
#include "gpu/kernels/batch/batched_access.inc"
#include "gpu/kernels/eigen/secular.inc"

#include "gpu/kernels/batch/batched_gemm.inc"
#include "gpu/kernels/batch/blocks/thread_block.inc"
#include "gpu/kernels/batch/lanes.inc"

#include "gpu/kernels/batch/ql.inc"

#include "gpu/kernels/batch/blocks/batched_merge.inc"
#include "gpu/kernels/batch/blocks/reflectors.inc"
#include "gpu/kernels/batch/cholesky.inc"

#include "gpu/kernels/batch/blocks/batched_eigh.inc"
#include "gpu/kernels/batch/blocks/batched_qr.inc"
#include "gpu/kernels/batch/blocks/tiny_eigh.inc"

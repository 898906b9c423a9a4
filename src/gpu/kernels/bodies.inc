/* All kernel bodies, for the scalar type that the including file has defined. */
#include "gpu/kernels/common/helpers.inc"

#include "gpu/kernels/common/vector.inc"
#include "gpu/kernels/dense/block.inc"
#include "gpu/kernels/eigen/band.inc"
#include "gpu/kernels/eigen/chase.inc"
#include "gpu/kernels/eigen/merge.inc"
#include "gpu/kernels/sparse/amg.inc"
#include "gpu/kernels/sparse/krylov.inc"
#include "gpu/kernels/sparse/precond.inc"
#include "gpu/kernels/sparse/spgemm.inc"
#include "gpu/kernels/sparse/spmv.inc"
#include "gpu/kernels/sparse/structure.inc"

/* Each of these uses those before it. */
#include "gpu/kernels/batch/batched_access.inc"

#include "gpu/kernels/batch/thread_block.inc"
#include "gpu/kernels/dense/subnormal.inc"

#include "gpu/kernels/batch/batched_factors.inc"
#include "gpu/kernels/batch/batched_merge.inc"
#include "gpu/kernels/batch/reflectors.inc"

#include "gpu/kernels/batch/batched_eigh.inc"
#include "gpu/kernels/batch/batched_qr.inc"
#include "gpu/kernels/batch/tiny_eigh.inc"

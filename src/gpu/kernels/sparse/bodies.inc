/* The bodies of the sparse kernels, for the scalar type that the back end has defined. Each group
 * of files uses those above it. */
#include "gpu/kernels/sparse/csr.inc"

#include "gpu/kernels/sparse/amg.inc"
#include "gpu/kernels/sparse/direct.inc"
#include "gpu/kernels/sparse/krylov.inc"
#include "gpu/kernels/sparse/modes.inc"
#include "gpu/kernels/sparse/precond.inc"
#include "gpu/kernels/sparse/saddle.inc"
#include "gpu/kernels/sparse/spgemm.inc"
#include "gpu/kernels/sparse/spmv.inc"
#include "gpu/kernels/sparse/structure.inc"

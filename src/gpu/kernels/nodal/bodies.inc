/* The bodies of the nodal kernels, for the scalar type that the back end has defined. Each group
 * of files uses those above it. */
#include "gpu/kernels/sparse/csr.inc"

#include "gpu/kernels/nodal/bsr.inc"

#include "gpu/kernels/nodal/bsr_product.inc"
#include "gpu/kernels/nodal/bsr_spmv.inc"
#include "gpu/kernels/nodal/nodes.inc"
#include "gpu/kernels/nodal/transfer.inc"

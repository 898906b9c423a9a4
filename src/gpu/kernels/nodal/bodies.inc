/* The bodies of the nodal kernels, for the scalar type that the back end has defined. Each group
 * of files uses those above it. */
#include "gpu/kernels/sparse/csr.inc"

#include "gpu/kernels/nodal/transfer.inc"

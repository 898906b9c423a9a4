/* The bodies of the kernels for structured grids, for the scalar type that the back end has
 * defined. It has also defined rough_inverse, which is always the same near 1 / x. */
#include "gpu/kernels/grid/cells.inc"
#include "gpu/kernels/sparse/csr.inc"

#include "gpu/kernels/grid/cycle.inc"
#include "gpu/kernels/grid/setup.inc"

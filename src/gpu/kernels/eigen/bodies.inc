/* The bodies of the eigen kernels, for the scalar type that the back end has defined. Each group of
 * files uses those above it. */
#include "gpu/kernels/dense/region.inc"
#include "gpu/kernels/eigen/secular.inc"

#include "gpu/kernels/eigen/band.inc"
#include "gpu/kernels/eigen/chase.inc"
#include "gpu/kernels/eigen/merge.inc"

/* The bodies of the dense kernels, for the scalar type that the back end has defined. Each group of
 * files uses those above it. */
#include "gpu/kernels/dense/region.inc"

#include "gpu/kernels/dense/asymmetry.inc"
#include "gpu/kernels/dense/block.inc"
#include "gpu/kernels/dense/subnormal.inc"

/* All kernel bodies, for the scalar type that the including file has defined. */
#include "gpu/kernels/common.inc"

#include "gpu/kernels/amg.inc"
#include "gpu/kernels/band.inc"
#include "gpu/kernels/block.inc"
#include "gpu/kernels/chase.inc"
#include "gpu/kernels/krylov.inc"
#include "gpu/kernels/merge.inc"
#include "gpu/kernels/multiply.inc"
#include "gpu/kernels/precond.inc"
#include "gpu/kernels/product.inc"
#include "gpu/kernels/structure.inc"
#include "gpu/kernels/vector.inc"

/* Each of these uses those before it. */
#include "gpu/kernels/members.inc"

#include "gpu/kernels/crew.inc"
#include "gpu/kernels/subnormal.inc"

#include "gpu/kernels/member_factors.inc"
#include "gpu/kernels/member_merge.inc"
#include "gpu/kernels/reflectors.inc"

#include "gpu/kernels/member_eigh.inc"
#include "gpu/kernels/member_qr.inc"
#include "gpu/kernels/tiny_eigh.inc"

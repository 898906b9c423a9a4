! Everything that exists once for each scalar type. PICK(s, d, c, z) gives the word for this type.
#define SCALAR PICK(real(c_float), real(c_double), complex(c_float), complex(c_double))
#define TAG PICK(HOIST_F32, HOIST_F64, HOIST_C32, HOIST_C64)
#define PRECISION_KIND PICK(c_float, c_double, c_float, c_double)
#define OPERATOR_TYPE PICK(hoist_operator_f32,hoist_operator_f64,hoist_operator_c32,hoist_operator_c64)

module PICK(hoist_dense_f32, hoist_dense_f64, hoist_dense_c32, hoist_dense_c64)
#include "dense.inc"
end module

module PICK(hoist_sparse_f32, hoist_sparse_f64, hoist_sparse_c32, hoist_sparse_c64)
#include "sparse.inc"
end module

module PICK(hoist_batch_f32, hoist_batch_f64, hoist_batch_c32, hoist_batch_c64)
#include "batch.inc"
end module

#define DIMENSIONS :
module PICK(hoist_rank1_f32, hoist_rank1_f64, hoist_rank1_c32, hoist_rank1_c64)
#include "ranked.inc"
end module
#undef DIMENSIONS

#define DIMENSIONS :, :
module PICK(hoist_rank2_f32, hoist_rank2_f64, hoist_rank2_c32, hoist_rank2_c64)
#include "ranked.inc"
end module
#undef DIMENSIONS

#include "legacy.inc"

#undef SCALAR
#undef TAG
#undef PRECISION_KIND
#undef OPERATOR_TYPE
#undef PICK

! `ref` and `kept`, for every type of array that the API takes.

! Given s%y for a pointer argument, gfortran passes the address of s. Only the step shows that such
! an array must be refused, so there it is measured even if there is no second row. Nothing is read.
#ifdef __GFORTRAN__
#define NEXT_ROW(rows) 1
#else
#define NEXT_ROW(rows) min(1_i8, rows - 1)
#endif

module hoist_refs_f32
#define SCALAR real(c_float)
#define TAG HOIST_F32
#include "refs.finc"
#undef SCALAR
#undef TAG
end module

module hoist_refs_f64
#define SCALAR real(c_double)
#define TAG HOIST_F64
#include "refs.finc"
#undef SCALAR
#undef TAG
end module

module hoist_refs_c32
#define SCALAR complex(c_float)
#define TAG HOIST_C32
#include "refs.finc"
#undef SCALAR
#undef TAG
end module

module hoist_refs_c64
#define SCALAR complex(c_double)
#define TAG HOIST_C64
#include "refs.finc"
#undef SCALAR
#undef TAG
end module

#define TAG no_type
module hoist_refs_i32
#define SCALAR integer(c_int32_t)
#include "refs.finc"
#undef SCALAR
end module

module hoist_refs_i64
#define SCALAR integer(c_int64_t)
#include "refs.finc"
#undef SCALAR
end module
#undef TAG

module hoist_refs
    use hoist_core_arrays
    use hoist_refs_c32
    use hoist_refs_c64
    use hoist_refs_f32
    use hoist_refs_f64
    use hoist_refs_i32
    use hoist_refs_i64
    implicit none
end module

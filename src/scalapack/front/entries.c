/* The exported routines. They leave out Fortran's hidden lengths, which callers in C often omit. */
#include "dispatch.h"
#include "signatures.h"

#define PARAMETER(field) TYPE_OF(field) field
#define INITIALIZER(field) .field = (field)

#define ENTRY(symbol, ROUTINE, TYPE, WORK)                                                         \
    HOIST_API void symbol(ROUTINE##_ARGUMENTS(PARAMETER, WORK));                                   \
    void symbol(ROUTINE##_ARGUMENTS(PARAMETER, WORK))                                              \
    {                                                                                              \
        dispatch(&(struct invocation){ROUTINE, TYPE, ROUTINE##_ARGUMENTS(INITIALIZER, WORK)});     \
    }

#define COMPLEX_ENTRIES(ROUTINE, real, complex)                                                    \
    ENTRY(pc##complex##_, ROUTINE, HOIST_C32, COMPLEX_WORK)                                        \
    ENTRY(pz##complex##_, ROUTINE, HOIST_C64, COMPLEX_WORK)

#define ENTRIES(ROUTINE, real, complex)                                                            \
    ENTRY(ps##real##_, ROUTINE, HOIST_F32, REAL_WORK)                                              \
    ENTRY(pd##real##_, ROUTINE, HOIST_F64, REAL_WORK)                                              \
    COMPLEX_ENTRIES(ROUTINE, real, complex)

EVERY_ROUTINE(ENTRIES)
COMPLEX_SYMMETRIC_ROUTINES(COMPLEX_ENTRIES)

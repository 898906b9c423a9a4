/* The exported routines. They leave out Fortran's hidden lengths, which callers in C often omit. */
#include "dispatch.h"
#include "signatures.h"

#define PARAMETER(field) TYPE_OF(field) field
#define INITIALIZER(field) .field = (field)

#define ENTRY(name, ROUTINE, TYPE, KIND)                                                           \
    HOIST_API void name##_(ROUTINE##_ARGUMENTS(PARAMETER, KIND));                                  \
    void name##_(ROUTINE##_ARGUMENTS(PARAMETER, KIND))                                             \
    {                                                                                              \
        dispatch(                                                                                  \
            &(struct invocation){ROUTINE, TYPE, #name, ROUTINE##_ARGUMENTS(INITIALIZER, KIND)},    \
            __builtin_return_address(0));                                                          \
    }

#define ENTRIES(ROUTINE, real, complex)                                                            \
    ENTRY(s##real, ROUTINE, HOIST_F32, REAL)                                                       \
    ENTRY(d##real, ROUTINE, HOIST_F64, REAL)                                                       \
    ENTRY(c##complex, ROUTINE, HOIST_C32, COMPLEX)                                                 \
    ENTRY(z##complex, ROUTINE, HOIST_C64, COMPLEX)

EVERY_ROUTINE(ENTRIES)

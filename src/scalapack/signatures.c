/* Calls a routine of the program's ScaLAPACK with the arguments in a struct invocation. */
#include "signatures.h"

#define SYMBOLS(routine, real, complex)                                                            \
    [routine] = {"ps" #real "_", "pd" #real "_", "pc" #complex "_", "pz" #complex "_"},

const char *call_symbol(const struct invocation *call)
{
    static const char *const symbols[ROUTINES][TYPES] = {EVERY_ROUTINE(SYMBOLS)
                                                             COMPLEX_SYMMETRIC_ROUTINES(SYMBOLS)};
    return symbols[call->routine][call->type];
}

/* Fortran expects the lengths of its character arguments at the end. No routine in Fortran has more
 * than three, and spare ones are ignored. */
#define VALUE_OF(field) call->field
#define INVOKE(ARGUMENTS, WORK)                                                                    \
    ((void (*)(ARGUMENTS(TYPE_OF, WORK), size_t, size_t, size_t))function)(                        \
        ARGUMENTS(VALUE_OF, WORK), 1, 1, 1)
#define REAL_CASE(routine, ...)                                                                    \
    case routine:                                                                                  \
        INVOKE(routine##_ARGUMENTS, REAL_WORK);                                                    \
        break;
#define COMPLEX_CASE(routine, ...)                                                                 \
    case routine:                                                                                  \
        INVOKE(routine##_ARGUMENTS, COMPLEX_WORK);                                                 \
        break;

void call_function(any_function function, const struct invocation *call)
{
    // NOLINTBEGIN(bugprone-branch-clone): p?potrs and p?posv have the same arguments
    if (is_complex(call->type)) {
        switch (call->routine) {
            EVERY_ROUTINE(COMPLEX_CASE)
            COMPLEX_SYMMETRIC_ROUTINES(COMPLEX_CASE)
        default:
            break;
        }
    } else {
        switch (call->routine) {
            EVERY_ROUTINE(REAL_CASE)
            COMPLEX_SYMMETRIC_ROUTINES(REAL_CASE)
        default:
            break;
        }
    }
    // NOLINTEND(bugprone-branch-clone)
}

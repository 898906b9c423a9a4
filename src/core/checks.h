/* Checks of plain arguments, which set the fault. A choice goes from 0 to `last`. */
#ifndef HOIST_CORE_CHECKS_H
#define HOIST_CORE_CHECKS_H

#include "core/fault.h"
#include "core/scalar.h"

static inline void check_choice(struct fault *fault, const char *name, int value, int last)
{
    if (value < 0 || value > last)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is %d, which is none of its enum's values", name,
                  value);
}

static inline void check_extent(struct fault *fault, const char *name, int64_t value, int64_t least,
                                int64_t most)
{
    if (value < least || value > most)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is %lld, but must be from %lld to %lld", name,
                  (long long)value, (long long)least, (long long)most);
}

static inline void check_type(struct fault *fault, const char *name, hoist_type type)
{
    if ((unsigned)type >= SCALAR_TYPES)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is %d, which is no hoist_type", name, (int)type);
}

static inline void check_pointer(struct fault *fault, const char *name, const void *pointer)
{
    if (!pointer)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is NULL", name);
}

/* The caller's alpha or beta. After a fault, which may be a bad type, it is 0. */
static inline struct number read_coefficient(struct fault *fault, const char *name, hoist_type type,
                                             const void *factor)
{
    double parts[2] = {0, 0};
    check_pointer(fault, name, factor);
    for (int i = 0; factor && !faulted(fault) && i <= scalar_is_complex(type); i++)
        parts[i] =
            scalar_is_single(type) ? ((const float *)factor)[i] : ((const double *)factor)[i];
    return (struct number){parts[0], parts[1]};
}

#endif

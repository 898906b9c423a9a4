/* The scalars and characters of a Fortran call, as the drop-ins read them. */
#ifndef HOIST_PRELOAD_FORTRAN_H
#define HOIST_PRELOAD_FORTRAN_H

#include <hoist/base.h>

#include <stdbool.h>

enum { TYPES = HOIST_C64 + 1 };

static inline bool is_single(hoist_type type)
{
    return type == HOIST_F32 || type == HOIST_C32;
}

static inline bool is_complex(hoist_type type)
{
    return type == HOIST_C32 || type == HOIST_C64;
}

static inline size_t entry_bytes(hoist_type type)
{
    return (is_single(type) ? sizeof(float) : sizeof(double)) * (is_complex(type) ? 2 : 1);
}

/* For arrays of real numbers in the type's precision. */
static inline double get_real(hoist_type type, const void *array, int64_t index)
{
    return is_single(type) ? ((const float *)array)[index] : ((const double *)array)[index];
}

static inline void set_real(hoist_type type, void *array, int64_t index, double value)
{
    if (is_single(type))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* A character argument in upper case whatever the locale, or 0 if the routine lacks it. */
static inline int letter(const char *argument)
{
    if (!argument)
        return 0;
    return *argument >= 'a' && *argument <= 'z' ? *argument - 'a' + 'A' : *argument;
}

#endif

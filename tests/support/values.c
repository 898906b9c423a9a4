/* Random vectors, and conversions between the scalar types. */
#include "values.h"

#include "core/scalar.h"

#include <string.h>

value *random_vector(int64_t n, hoist_type type)
{
    value *x = scratch(n, sizeof *x);
    for (int64_t i = 0; i < n; i++) {
        x[i] = uniform();
        if (scalar_is_complex(type))
            x[i] += I * uniform();
    }
    return x;
}

void *to_type(hoist_type type, const value *x, int64_t count)
{
    const int64_t step = scalar_is_complex(type) ? 1 : 2, length = 2 * count / step;
    const double *parts = (const double *)x;
    void *array = scratch(count, (size_t)scalar_bytes(type));
    for (int64_t i = 0; i < length; i++) {
        if (scalar_is_single(type))
            ((float *)array)[i] = (float)parts[i * step];
        else
            ((double *)array)[i] = parts[i * step];
    }
    return array;
}

void from_type(hoist_type type, const void *array, value *x, int64_t count)
{
    const int64_t step = scalar_is_complex(type) ? 1 : 2, length = 2 * count / step;
    memset(x, 0, (size_t)count * sizeof *x);
    for (int64_t i = 0; i < length; i++)
        ((double *)x)[i * step] =
            scalar_is_single(type) ? ((const float *)array)[i] : ((const double *)array)[i];
}

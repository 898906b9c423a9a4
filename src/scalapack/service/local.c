/* Scans and clears the local part of a block-cyclic sub-matrix, column by column. */
#include "local.h"

#include <string.h>

enum region named_triangle(const struct job *job)
{
    const bool unit = letter(job->call->diag) == 'U';
    if (job_triangle(job) == HOIST_UPPER)
        return unit ? ABOVE_DIAGONAL : UPPER_TRIANGLE;
    return unit ? BELOW_DIAGONAL : LOWER_TRIANGLE;
}

/* An exponent of all ones carries into the sign bit when it grows by one. The loops have no branch
 * and raise no floating-point exception. */
bool are_finite(hoist_type type, const void *entries, int64_t count)
{
    const int64_t reals = is_complex(type) ? 2 * count : count;
    uint32_t singles = 0;
    uint64_t doubles = 0;
    if (is_single(type)) {
        for (int64_t i = 0; i < reals; i++) {
            uint32_t bits;
            memcpy(&bits, (const float *)entries + i, sizeof bits);
            singles |= (bits & 0x7f800000U) + 0x00800000U;
        }
    } else {
        for (int64_t i = 0; i < reals; i++) {
            uint64_t bits;
            memcpy(&bits, (const double *)entries + i, sizeof bits);
            doubles |= (bits & 0x7ff0000000000000U) + 0x0010000000000000U;
        }
    }
    return singles >> 31 == 0 && doubles >> 63 == 0;
}

struct span {
    void *entries;
    int64_t count;
};

/* This rank's entries of one column of the sub-matrix that lie in the region. */
static struct span own_entries(const struct job *job, const struct operand *x, enum region region,
                               int64_t column)
{
    if (process_of(job, x, 1, column) != job->grid.own[1])
        return (struct span){0};
    const bool lower = region == LOWER_TRIANGLE || region == BELOW_DIAGONAL,
               upper = region == UPPER_TRIANGLE || region == ABOVE_DIAGONAL;
    const int64_t top = local_index(job, x, 0, lower ? column + (region == BELOW_DIAGONAL) : 0);
    const int64_t bottom =
        local_index(job, x, 0, upper ? column + (region == UPPER_TRIANGLE) : x->length[0]);
    const int64_t first = top + local_index(job, x, 1, column) * x->descriptor[LLD];
    return (struct span){(char *)x->local + first * (int64_t)entry_bytes(job->call->type),
                         bottom - top};
}

bool local_is_finite(const struct job *job, const struct operand *x, enum region region)
{
    for (int64_t j = 0; j < x->length[1]; j++) {
        const struct span own = own_entries(job, x, region, j);
        if (own.count > 0 && !are_finite(job->call->type, own.entries, own.count))
            return false;
    }
    return true;
}

bool local_is_zero(const struct job *job, const struct operand *x)
{
    const hoist_type type = job->call->type;
    for (int64_t j = 0; j < x->length[1]; j++) {
        const struct span own = own_entries(job, x, WHOLE_MATRIX, j);
        for (int64_t i = 0; i < (is_complex(type) ? 2 * own.count : own.count); i++)
            if (get_real(type, own.entries, i) != 0)
                return false;
    }
    return true;
}

void local_clear(const struct job *job, const struct operand *x)
{
    for (int64_t j = 0; j < x->length[1]; j++) {
        const struct span own = own_entries(job, x, WHOLE_MATRIX, j);
        if (own.count > 0)
            memset(own.entries, 0, (size_t)own.count * entry_bytes(job->call->type));
    }
}

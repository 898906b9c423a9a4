/* Helpers for kernel bodies, in the part of C that is also C++.
 *
 * The back end defines first: BODY; UNROLL, ROLLED, TWICE and FOUR_TIMES for loops; the types
 * `real` and `scalar`, with arithmetic operators; make_scalar, real_part, imaginary_part and
 * load_once; the integer atomics raise_to and take_ticket; `struct group` with its operations; and
 * the rounds of a crew, which run.h explains. */

#define REAL_EPSILON (sizeof(real) == sizeof(float) ? (double)FLT_EPSILON : DBL_EPSILON)

/* A lane's share of the positions from `begin` up to `end`. */
#define SHARE(k, g, begin, end) for (int64_t(k) = (begin) + (g).lane; (k) < (end); (k) += (g).size)

/* A loop over constant bounds, whose arrays can stay in registers. */
#define EVERY(i, begin, end) UNROLL for (int(i) = (begin); (i) < (end); (i)++)

BODY scalar from_real(double x)
{
    return make_scalar((real)x, 0);
}

BODY scalar from_number(struct number x)
{
    return make_scalar((real)x.re, (real)x.im);
}

BODY scalar conjugate(scalar x)
{
    return make_scalar(real_part(x), -imaginary_part(x));
}

BODY bool is_zero(scalar x)
{
    return real_part(x) == 0 && imaginary_part(x) == 0;
}

BODY double magnitude(scalar x)
{
    const double re = real_part(x);
    return KERNEL_COMPLEX ? hypot(re, (double)imaginary_part(x)) : fabs(re);
}

BODY scalar reciprocal(scalar x)
{
    const real inverse = (real)(1 / magnitude(x));
    return inverse * (inverse * conjugate(x));
}

BODY scalar times_power_of_two(scalar x, int exponent)
{
    return make_scalar((real)ldexp((double)real_part(x), exponent),
                       (real)ldexp((double)imaginary_part(x), exponent));
}

BODY int64_t shifted_exponent(scalar x)
{
    const double re = fabs((double)real_part(x)), im = fabs((double)imaginary_part(x));
    if (!(re <= DBL_MAX && im <= DBL_MAX))
        return EXPONENT_NOT_FINITE;
    return is_zero(x) ? 0 : EXPONENT_SHIFT + ilogb(fmax(re, im));
}

/* *sum += conj(x) y, in double precision. */
BODY void add_product(struct number *sum, scalar x, scalar y)
{
    sum->re += (double)real_part(x) * real_part(y);
    if (KERNEL_COMPLEX) {
        sum->re += (double)imaginary_part(x) * imaginary_part(y);
        sum->im +=
            (double)real_part(x) * imaginary_part(y) - (double)imaginary_part(x) * real_part(y);
    }
}

/* A one-to-one mixing of 31-bit integers. */
BODY uint32_t scramble(uint32_t x)
{
    const uint32_t mask = 0x7fffffffU;
    x = (x + 0x3c6ef372U) & mask;
    x = ((x ^ x >> 16) * 0x21f0aaadU) & mask;
    x = ((x ^ x >> 15) * 0x735a2d97U) & mask;
    return x ^ x >> 15;
}

/* Keeps the lowest row that is marked, in a word that starts as zero; see marked_row. */
BODY void mark_row(int64_t *mark, int64_t row)
{
    raise_to(mark, INT64_MAX - row);
}

/* The first position whose value is not below `wanted`, in an ascending array. */
BODY int64_t lower_bound(const int64_t *values, int64_t count, int64_t wanted)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The position of a column in a sorted row, or -1. */
BODY int64_t find_entry(const struct csr *m, int64_t row, int32_t column)
{
    int64_t low = m->starts[row], high = m->starts[row + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const int32_t found = m->columns[middle];
        if (found == column)
            return middle;
        if (found < column)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

BODY scalar entry_value(const struct csr *m, int64_t position)
{
    return position < 0 ? from_real(0) : ((const scalar *)m->values)[position];
}

/* The entry (column, row) of a square matrix with n own rows. The rows of ghost columns are in
 * `remote`. */
BODY scalar mirror_entry(const struct csr *m, const struct global_csr *remote, int64_t n,
                         int64_t first, int64_t row, int32_t column)
{
    if (column < n)
        return entry_value(m, find_entry(m, column, (int32_t)row));
    const int64_t begin = remote->starts[column - n], end = remote->starts[column - n + 1];
    const int64_t k = begin + lower_bound(remote->columns + begin, end - begin, first + row);
    return k < end && remote->columns[k] == first + row ? ((const scalar *)remote->values)[k]
                                                        : from_real(0);
}

BODY scalar owned_or_ghost(const void *x, const void *ghosts, int64_t owned, int32_t column)
{
    return *(column < owned ? (const scalar *)x + column
                            : (const scalar *)ghosts + (column - owned));
}

BODY struct number number_of(double re, double im)
{
    const struct number x = {re, im};
    return x;
}

BODY struct number number_real(double x)
{
    return number_of(x, 0);
}

BODY struct number number_conjugate(struct number x)
{
    return number_of(x.re, -x.im);
}

BODY struct number number_scale(double factor, struct number x)
{
    return number_of(factor * x.re, factor * x.im);
}

BODY struct number number_add(struct number x, struct number y)
{
    return number_of(x.re + y.re, x.im + y.im);
}

BODY struct number number_multiply(struct number x, struct number y)
{
    return number_of(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re);
}

BODY double number_magnitude(struct number x)
{
    return hypot(x.re, x.im);
}

BODY struct number number_divide(struct number x, struct number y)
{
    const double inverse = 1 / number_magnitude(y);
    return number_scale(inverse, number_multiply(x, number_scale(inverse, number_conjugate(y))));
}

BODY int64_t listed(const int64_t *list, int64_t i)
{
    return list ? list[i] : i;
}

BODY int64_t placed(struct placing p, int64_t local)
{
    if (p.period == 0)
        return local + p.shift;
    return (local + p.first) / p.block * p.period + (local + p.first) % p.block + p.shift;
}

/* Scalar arithmetic and other helpers that all kernel families share, in the part of C that is also
 * C++.
 *
 * The back end's dialect comes first. It defines BODY, which marks a device function; the loop
 * pragmas UNROLL, NO_UNROLL, UNROLL_2 and UNROLL_4; the types `real` and `scalar`, with arithmetic
 * operators; make_scalar, real_part, imaginary_part and load_once; the integer atomics; `struct
 * group` with its operations; and the phases of run.h. */

#define REAL_EPSILON (sizeof(real) == sizeof(float) ? (double)FLT_EPSILON : DBL_EPSILON)

/* A loop over constant bounds, whose arrays can stay in registers. */
#define UNROLLED_FOR(i, begin, end) UNROLL for (int(i) = (begin); (i) < (end); (i)++)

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

/* 1 / x = conj(x) / |x|^2, without forming the square. */
BODY scalar reciprocal(scalar x)
{
    const real inverse = (real)(1 / magnitude(x));
    return inverse * (inverse * conjugate(x));
}

BODY scalar conjugate_if(bool wanted, scalar x)
{
    return wanted ? conjugate(x) : x;
}

BODY real squared(scalar x)
{
    return real_part(x) * real_part(x) + imaginary_part(x) * imaginary_part(x);
}

/* The larger part's magnitude, or infinity for a NaN. */
BODY real larger_part(scalar x)
{
    const real re = (real)fabs((double)real_part(x)), im = (real)fabs((double)imaginary_part(x));
    return isnan(re + im) ? (real)INFINITY : (re > im ? re : im);
}

BODY scalar over_real(scalar x, real y)
{
    return make_scalar(real_part(x) / y, KERNEL_COMPLEX ? imaginary_part(x) / y : 0);
}

/* x / y, with no square or reciprocal that could leave the range. */
BODY scalar quotient(scalar x, scalar y)
{
    if (imaginary_part(y) == 0)
        return over_real(x, real_part(y));
    const real size = larger_part(y);
    const scalar near_one = over_real(y, size);
    return over_real(x * over_real(conjugate(near_one), squared(near_one)), size);
}

BODY scalar times_power_of_two(scalar x, int exponent)
{
    return make_scalar((real)ldexp((double)real_part(x), exponent),
                       (real)ldexp((double)imaginary_part(x), exponent));
}

/* The exponent of x's larger part, as encodings.h stores it. */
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
    atomic_max(mark, INT64_MAX - row);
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

/* list[i], where a NULL list is 0, 1, 2, ... */
BODY int64_t listed(const int64_t *list, int64_t i)
{
    return list ? list[i] : i;
}

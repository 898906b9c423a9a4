/* Scalar arithmetic of the batched kernels: fused products, exponents and powers of two, division
 * by a reciprocal, and the numbers of a Householder reflector. */

BODY int min_int(int a, int b)
{
    return a < b ? a : b;
}

BODY int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* sum + x y, in an order that makes every real product part of a fused multiply-add. */
BODY scalar plus_product(scalar sum, scalar x, scalar y)
{
    if (!KERNEL_COMPLEX)
        return sum + x * y;
    return make_scalar(
        real_part(sum) + real_part(x) * real_part(y) - imaginary_part(x) * imaginary_part(y),
        imaginary_part(sum) + real_part(x) * imaginary_part(y) + imaginary_part(x) * real_part(y));
}

BODY scalar minus_product(scalar sum, scalar x, scalar y)
{
    return plus_product(sum, make_scalar(-real_part(x), -imaginary_part(x)), y);
}

/* These are on critical paths, and in single precision they are much shorter. */
BODY real real_root(real x)
{
    return sizeof(real) == sizeof(float) ? (real)sqrtf((float)x) : (real)sqrt((double)x);
}

BODY real real_inverse(real x)
{
    return sizeof(real) == sizeof(float) ? 1 / x : (real)quick_inverse(x);
}

/* NaN and infinity have the exponent NOT_FINITE. The leading word of a real number has its sign,
 * its exponent and FRACTION_BITS more. */
enum {
    REAL_WORDS = sizeof(real) / sizeof(uint32_t),
    NOT_FINITE = REAL_WORDS == 1 ? FLT_MAX_EXP : DBL_MAX_EXP,
    EXPONENT_BIAS = NOT_FINITE - 1,
    FRACTION_BITS = REAL_WORDS == 1 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 33
};

/* The bits of |x|, from the top of the word down. They are ordered as the magnitudes are. */
BODY uint64_t magnitude_bits(real x)
{
    const float narrow = (float)x;
    const double wide = x;
    uint32_t word;
    uint64_t bits;
    memcpy(&word, &narrow, sizeof word);
    memcpy(&bits, &wide, sizeof bits);
    return (REAL_WORDS == 1 ? (uint64_t)word << 32 : bits) & INT64_MAX;
}

/* The larger of `word` and the leading words of x's parts. */
BODY uint32_t larger_word(uint32_t word, scalar x)
{
    const uint32_t re = (uint32_t)(magnitude_bits(real_part(x)) >> 32),
                   im = (uint32_t)(magnitude_bits(imaginary_part(x)) >> 32);
    word = re > word ? re : word;
    return im > word ? im : word;
}

/* As ilogb, but zero and subnormal numbers give -EXPONENT_BIAS. */
BODY int exponent_of_word(uint32_t word)
{
    return (int)(word >> FRACTION_BITS) - EXPONENT_BIAS;
}

/* 2^exponent, or the nearest power whose reciprocal is a normal number too. */
BODY real power_of_two(int exponent)
{
    const int within = max_int(1 - EXPONENT_BIAS, min_int(exponent, EXPONENT_BIAS - 1));
    const uint32_t word = (uint32_t)(within + EXPONENT_BIAS) << FRACTION_BITS;
    const uint64_t bits = (uint64_t)word << 32;
    float narrow;
    double wide;
    memcpy(&narrow, &word, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return REAL_WORDS == 1 ? (real)narrow : (real)wide;
}

/* The even power of two to divide a matrix by, which is 0 unless the exponent of its largest entry
 * is extreme. It leaves room for growth, and no more, since that would push small entries out of
 * range. */
BODY int excess_exponent(int exponent)
{
    enum { CEILING = NOT_FINITE - 24 };
    if (exponent < -NOT_FINITE / 4)
        return exponent / 2 * 2;
    return exponent > CEILING ? (exponent - CEILING) / 2 * 2 : 0;
}

/* Where two products meet, a compiler may fuse either with the sum, and need not choose alike in
 * kernels that must agree. These leave it no choice. */
BODY real fused(real x, real y, real sum)
{
    return sizeof(real) == sizeof(float) ? (real)fmaf((float)x, (float)y, (float)sum)
                                         : (real)fma((double)x, (double)y, (double)sum);
}

BODY scalar fused_scaling(real x, scalar y, scalar sum)
{
    return make_scalar(fused(x, real_part(y), real_part(sum)),
                       KERNEL_COMPLEX ? fused(x, imaginary_part(y), imaginary_part(sum)) : 0);
}

BODY scalar fused_product(scalar x, scalar y, scalar sum)
{
    sum = fused_scaling(real_part(x), y, sum);
    return KERNEL_COMPLEX ? fused_scaling(imaginary_part(x),
                                          make_scalar(-imaginary_part(y), real_part(y)), sum)
                          : sum;
}

/* A divisor times `scale`, which brings it near 1, and the reciprocal of that. */
struct denominator {
    scalar value, inverse;
    real scale;
};

BODY struct denominator denominator_of(scalar x)
{
    struct denominator d;
    d.scale = power_of_two(-exponent_of_word(larger_word(0, x)));
    d.value = d.scale * x;
    const real re = real_part(d.value), im = imaginary_part(d.value),
               inverse = real_inverse(KERNEL_COMPLEX ? fused(re, re, im * im) : re);
    d.inverse = make_scalar(KERNEL_COMPLEX ? re * inverse : inverse, -im * inverse);
    return d;
}

/* One Newton step makes exact quotients come out exactly, so that equal rows leave a zero pivot. */
BODY scalar divide_by(scalar x, struct denominator d)
{
    const scalar y = d.scale * x, q = fused_product(y, d.inverse, from_real(0)),
                 minus_q = make_scalar(-real_part(q), -imaginary_part(q));
    return fused_product(fused_product(minus_q, d.value, y), d.inverse, q);
}

/* Whether a column's products have stayed clear of overflow and underflow. */
BODY bool is_in_range(real tail, scalar alpha, scalar all_products)
{
    const bool single = sizeof(real) == sizeof(float);
    return tail > (real)(single ? 1e-12 : 1e-60) &&
           tail + squared(alpha) < (real)(single ? 1e28 : 1e280) &&
           isfinite(real_part(all_products) + imaginary_part(all_products));
}

/* v is `scale` times the column below its diagonal, and H^H takes the column to beta e_0. */
struct reflection {
    scalar tau, scale, beta;
};

/* beta = -sign(re alpha) sqrt(|alpha|^2 + tail), tau = (beta - alpha) / beta, and scale = 1 /
 * (alpha - beta), where `tail` is the squared norm below the diagonal. */
BODY struct reflection reflection_for(scalar alpha, real tail)
{
    struct reflection h = {from_real(0), from_real(0), alpha};
    const real re = real_part(alpha), im = imaginary_part(alpha);
    if (tail == 0 && im == 0)
        return h;
    const real norm = real_root(tail + re * re + im * im), beta = signbit(re) ? norm : -norm,
               gap = re - beta;
    const real over_beta = real_inverse(beta),
               over_gap = real_inverse(KERNEL_COMPLEX ? gap * gap + im * im : gap);
    h.beta = from_real(beta);
    h.tau = make_scalar(-gap * over_beta, -im * over_beta);
    h.scale = make_scalar(KERNEL_COMPLEX ? gap * over_gap : over_gap, -im * over_gap);
    return h;
}

/* Column j of an m by n matrix is dependent if |r_jj| <= max(m, n, 8) epsilon |R(:, j)|. `ratio` is
 * |R(:, j)|^2 / r_jj^2. */
BODY bool is_dependent(real ratio, int m, int n)
{
    const double tolerance = max_int(max_int(m, n), 8) * REAL_EPSILON;
    return !(ratio * tolerance * tolerance < 1);
}

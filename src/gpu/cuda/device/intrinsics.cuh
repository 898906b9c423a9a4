// Loop pragmas, warp constants and fast reciprocals, for kernels of any scalar type.
#pragma once

#define BODY [[maybe_unused]] __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define UNROLL_2 _Pragma("unroll 2")
#define UNROLL_4 _Pragma("unroll 4")

constexpr unsigned WHOLE_WARP = 0xffffffffU;
constexpr int WARP = 32;

BODY double inverse_root(double x)
{
    return rsqrt(x);
}

// 1 / x to within an ulp, if both are normal numbers. Unlike a division it has no branch, so
// several can be in flight.
BODY double quick_inverse(double x)
{
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

// x / d is x * power * inverse, and neither product leaves the range unless the quotient does.
template <typename T> struct alignas(2 * sizeof(T)) divisor {
    T power, inverse;
};

template <typename T> BODY divisor<T> divisor_of(T d)
{
    constexpr T EDGE = sizeof(T) == sizeof(float) ? 0x1p100 : 0x1p1000, STEP = 0x1p64;
    const T power = fabs(d) < 1 / EDGE ? STEP : fabs(d) > EDGE ? 1 / STEP : 1;
    return {power, 1 / (d * power)};
}

// Arithmetic for kernels that are templates on any of the four scalar types.
#pragma once

template <typename R> struct alignas(2 * sizeof(R)) complex_of {
    R re, im;

    complex_of() = default;
    __device__ complex_of(R real_part, R imaginary_part = 0) : re(real_part), im(imaginary_part) {}
    template <typename Other>
    __device__ explicit complex_of(complex_of<Other> x)
        : re(static_cast<R>(x.re)), im(static_cast<R>(x.im))
    {
    }

    friend __device__ complex_of operator+(complex_of x, complex_of y)
    {
        return {x.re + y.re, x.im + y.im};
    }
    friend __device__ complex_of operator-(complex_of x, complex_of y)
    {
        return {x.re - y.re, x.im - y.im};
    }
    friend __device__ complex_of operator*(complex_of x, complex_of y)
    {
        return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    }
    friend __device__ complex_of operator*(complex_of x, R y)
    {
        return {x.re * y, x.im * y};
    }
};

// A type's real part, and its form in double precision.
template <typename T> struct scalar_traits {
    using real = T;
    using wide = double;
};
template <typename R> struct scalar_traits<complex_of<R>> {
    using real = R;
    using wide = complex_of<double>;
};
template <typename T> using real_of = typename scalar_traits<T>::real;
template <typename T> using wide_of = typename scalar_traits<T>::wide;
template <typename T> constexpr bool is_complex = sizeof(T) > sizeof(real_of<T>);

// Calls f with a null pointer to the scalar type that `type` names.
template <typename F> auto with_scalar_type(hoist_type type, F f)
{
    return type == HOIST_F32   ? f(static_cast<float *>(nullptr))
           : type == HOIST_F64 ? f(static_cast<double *>(nullptr))
           : type == HOIST_C32 ? f(static_cast<complex_of<float> *>(nullptr))
                               : f(static_cast<complex_of<double> *>(nullptr));
}

template <typename T> BODY real_of<T> real_part(T x)
{
    if constexpr (is_complex<T>)
        return x.re;
    else
        return x;
}

template <typename T> BODY real_of<T> imaginary_part([[maybe_unused]] T x)
{
    if constexpr (is_complex<T>)
        return x.im;
    else
        return 0;
}

template <typename T> BODY T make_scalar(real_of<T> re, [[maybe_unused]] real_of<T> im)
{
    if constexpr (is_complex<T>)
        return {re, im};
    else
        return re;
}

template <typename T> BODY T conjugate(T x)
{
    return make_scalar<T>(real_part(x), -imaginary_part(x));
}

// |re| + |im|, by which LAPACK chooses pivots.
template <typename T> BODY double size_of(T x)
{
    const double re = fabs(real_part(x));
    return is_complex<T> ? re + fabs(imaginary_part(x)) : re;
}

template <typename T> BODY double squared_magnitude(T x)
{
    const double re = real_part(x), im = imaginary_part(x);
    return is_complex<T> ? re * re + im * im : re * re;
}

// x - a b, in fused operations
template <typename T> BODY T less_product(T x, T a, T b)
{
    if constexpr (is_complex<T>)
        return {x.re - a.re * b.re + a.im * b.im, x.im - a.re * b.im - a.im * b.re};
    else
        return x - a * b;
}

template <typename T> BODY T plus_product(T x, T a, T b)
{
    return less_product(x, make_scalar<T>(-real_part(a), -imaginary_part(a)), b);
}

// 1 / x, if |x|^2 is in range.
BODY complex_of<double> quick_inverse(complex_of<double> x)
{
    return conjugate(x) * quick_inverse(squared_magnitude(x));
}

template <typename R> struct divisor<complex_of<R>> {
    complex_of<R> inverse;
    R power;
};

// 1 / d = conj(d / s) / (s |d / s|^2), with s = |re| + |im|, so that no square leaves the range.
template <typename R> BODY divisor<complex_of<R>> divisor_of(complex_of<R> d)
{
    const divisor<R> by_size = divisor_of<R>(fabs(d.re) + fabs(d.im));
    const complex_of<double> unit(d * by_size.power * by_size.inverse);
    return {complex_of<R>(quick_inverse(unit)) * by_size.inverse, by_size.power};
}

template <typename T> BODY T shuffled(T x, int lane)
{
    return make_scalar<T>(__shfl_sync(WHOLE_WARP, real_part(x), lane),
                          is_complex<T> ? __shfl_sync(WHOLE_WARP, imaginary_part(x), lane) : 0);
}

// Reads what another block of this kernel may have written, past the L1 cache.
template <typename T> BODY T load_shared_by_blocks(const T *from)
{
    if constexpr (is_complex<T>) {
        using pair = std::conditional_t<sizeof(T) == sizeof(float2), float2, double2>;
        const pair x = __ldcg(reinterpret_cast<const pair *>(from));
        return {x.x, x.y};
    } else {
        return __ldcg(from);
    }
}

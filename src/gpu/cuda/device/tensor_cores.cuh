// FP64 mma.sync and cp.async, for compute capability 9. Older cards compile them to nothing, and
// never run the kernels that use them.
#pragma once

// c += a b, for a 16 x 8 matrix a and an 8 x 8 matrix b that are spread over a warp. Lane 4 g + t
// holds rows g and g + 8 of a and c, in that order, and column g of b. Of each row of c it holds
// the entries 2 t and 2 t + 1; of each row of a, and of b's column, the entries t and t + 4.
BODY void tensor_multiply([[maybe_unused]] double (&c)[4], [[maybe_unused]] const double (&a)[4],
                          [[maybe_unused]] double2 b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[2]), "d"(a[1]), "d"(a[3]), "d"(b.x), "d"(b.y));
#endif
}

// Starts a copy to shared memory. Unless the source `exists`, it is not read and zeros arrive.
template <typename T>
BODY void start_copy([[maybe_unused]] T *to, [[maybe_unused]] const T *from,
                     [[maybe_unused]] bool exists = true)
{
#if __CUDA_ARCH__ >= 900
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from),
                 "n"(sizeof(T)), "r"(exists ? static_cast<unsigned>(sizeof(T)) : 0U)
                 : "memory");
#endif
}

// Waits for this thread's copies.
BODY void finish_copies()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

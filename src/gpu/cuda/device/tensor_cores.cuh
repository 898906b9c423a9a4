// FP64 mma.sync and asynchronous copies, for compute capability 9. Older cards compile them to
// nothing, and never run the kernels that use them.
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

// An mbarrier on which a block waits for bulk copies to shared memory, one batch at a time.
struct arrival {
    unsigned long long state;

    __device__ unsigned address() const
    {
        return static_cast<unsigned>(__cvta_generic_to_shared(this));
    }

    // One thread calls these three. The block must synchronize between `open` and `wait`.
    __device__ void open()
    {
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(address())
            : "memory");
#endif
    }

    __device__ void expect([[maybe_unused]] unsigned bytes)
    {
#if __CUDA_ARCH__ >= 900
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                     "r"(bytes)
                     : "memory");
#endif
    }

    template <typename T>
    __device__ void copy([[maybe_unused]] T *to, [[maybe_unused]] const T *from)
    {
#if __CUDA_ARCH__ >= 900
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], %2, [%3];" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
                     "l"(from), "n"(sizeof(T)), "r"(address())
                     : "memory");
#endif
    }

    // Batches count from 0.
    __device__ void wait([[maybe_unused]] unsigned batch) const
    {
#if __CUDA_ARCH__ >= 900
        for (unsigned done = 0; !done;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                         "selp.u32 %0, 1, 0, p; }"
                         : "=r"(done)
                         : "r"(address()), "r"(batch % 2)
                         : "memory");
#endif
    }
};

// A store and a load of two words that other thread blocks see without a fence. Each word arrives
// whole.
#pragma once

#if __CUDA_ARCH__ >= 700
#define UNCACHED "relaxed.gpu"
#else
#define UNCACHED "volatile"
#endif

BODY void store_uncached(ulonglong2 *slot, unsigned long long x, unsigned long long y)
{
    asm volatile("st." UNCACHED ".v2.u64 [%0], {%1, %2};" ::"l"(slot), "l"(x), "l"(y) : "memory");
}

BODY ulonglong2 load_uncached(const ulonglong2 *slot)
{
    ulonglong2 found;
    asm volatile("ld." UNCACHED ".v2.u64 {%0, %1}, [%2];"
                 : "=l"(found.x), "=l"(found.y)
                 : "l"(slot)
                 : "memory");
    return found;
}

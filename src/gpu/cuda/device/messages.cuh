// Messages between the thread blocks of one cooperative launch, with no barrier or fence. Like
// NCCL's LL protocol, each 8-byte store holds a tag beside four bytes of data, so a reader polls
// until all of a message has the tag that it expects. Slots start as zeros, and tags at 1.
#pragma once

#include "gpu/cuda/device/uncached.cuh"

template <typename T> struct tagged {
    static constexpr int PARTS = (sizeof(T) + 7) / 8;
    ulonglong2 parts[PARTS];

    BODY void send(unsigned tag, T value)
    {
        unsigned long long bits[PARTS] = {};
        memcpy(bits, &value, sizeof value);
        UNROLL
        for (int k = 0; k < PARTS; k++)
            store_uncached(&parts[k], bits[k] >> 32 << 32 | tag, bits[k] << 32 | tag);
    }

    BODY tagged poll() const
    {
        tagged found;
        UNROLL
        for (int k = 0; k < PARTS; k++)
            found.parts[k] = load_uncached(&parts[k]);
        return found;
    }

    BODY bool has(unsigned tag) const
    {
        unsigned differs = 0;
        UNROLL
        for (int k = 0; k < PARTS; k++)
            differs |= (static_cast<unsigned>(parts[k].x) ^ tag) |
                       (static_cast<unsigned>(parts[k].y) ^ tag);
        return differs == 0;
    }

    BODY T value() const
    {
        unsigned long long bits[PARTS];
        T result;
        UNROLL
        for (int k = 0; k < PARTS; k++)
            bits[k] = parts[k].x >> 32 << 32 | parts[k].y >> 32;
        memcpy(&result, bits, sizeof result);
        return result;
    }

    BODY T receive(unsigned tag) const
    {
        tagged found = poll();
        while (!found.has(tag))
            found = poll();
        return found.value();
    }
};

// For a kernel whose blocks wait for each other, and so must all run at once.
template <typename Arguments>
void launch_together(gpu_queue *queue, const char *name, void (*kernel)(Arguments), int64_t blocks,
                     int threads, size_t shared_bytes, Arguments arguments)
{
    void *list[] = {&arguments};
    cuda_check(queue,
               cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel), blocks, threads,
                                           list, shared_bytes, cuda_state(queue)->stream),
               name);
}

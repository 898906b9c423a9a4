// The formula of entries.h on a CUDA device. A thread block takes a column.
#include "entries.h"

static __global__ void write_columns(const entries e)
{
    for (int64_t i = threadIdx.x; i < e.rows; i += blockDim.x)
        write_entry(&e, i, blockIdx.x);
}

void cuda_write_entries(const entries *e, void *stream)
{
    write_columns<<<static_cast<unsigned>(e->columns), 256, 0, static_cast<cudaStream_t>(stream)>>>(
        *e);
}

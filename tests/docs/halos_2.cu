#include <cstdio>
#include <hoist/hoist.h>

__global__ void interior(const double *u, double *next)
{
    next[0] = u[0];
}

__global__ void boundary(const double *u, double *next)
{
    next[1] = u[8];
}

int main()
{
    const int device = 0, blocks = 1, threads = 1;
    const int64_t n = 2, indices[] = {1};
    const hoist_halo_layout layout = {sizeof layout, HOIST_F64, 3, 0, n, 1, indices};
    double host[11] = {1, 2, 3, 4, 5, 6}, *u;
    cudaStream_t stream;
    if (cudaStreamCreate(&stream) != cudaSuccess) {
        puts("skipped: there is no GPU");
        return 77;
    }
    cudaMalloc(&u, sizeof host);
    cudaMemcpy(u, host, sizeof host, cudaMemcpyHostToDevice);
    double *next = u + 9;
    hoist_context *context;
    hoist_queue *queue;
    hoist_halo *halo;
    MPI_Init(nullptr, nullptr);
    if (hoist_context_create(MPI_COMM_WORLD, nullptr, &context))
        return 1;
#include "halos_2.snippet"
    cudaMemcpy(host, u, sizeof host, cudaMemcpyDeviceToHost);
    hoist_halo_destroy(halo);
    hoist_queue_destroy(queue);
    hoist_context_destroy(context);
    MPI_Finalize();
    return !(host[9] == 1 && host[10] == 6);
}

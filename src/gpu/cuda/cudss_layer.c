/* The communication that cuDSS calls back for when owners share a factor. NVIDIA's layers need NCCL
 * or a CUDA-aware Open MPI; this one works with any MPI.
 *
 * Every call blocks. Device arrays travel by the owners' transport, and are broadcast along a
 * binomial tree. Reductions are few and short, and pass through the host. */
#include "core/module.h"
#include "gpu/cuda/cudss_api.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { OK = 0, FAILED = 1 };

static const struct dss_group *group_of(const void *comm)
{
    return *(struct dss_group *const *)comm;
}

static MPI_Datatype mpi_type(cudaDataType type)
{
    switch (type) {
    case CUDA_R_32F:
        return MPI_FLOAT;
    case CUDA_R_64F:
        return MPI_DOUBLE;
    case CUDA_C_32F:
        return MPI_C_FLOAT_COMPLEX;
    case CUDA_C_64F:
        return MPI_C_DOUBLE_COMPLEX;
    case CUDA_R_32I:
        return MPI_INT32_T;
    case CUDA_R_64I:
        return MPI_INT64_T;
    default:
        return MPI_BYTE;
    }
}

static int64_t bytes_of(int64_t count, cudaDataType type)
{
    int size;
    MPI_Type_size(mpi_type(type), &size);
    return count * size;
}

static MPI_Op mpi_op(int op)
{
    return op == DSS_SUM ? MPI_SUM : op == DSS_MAX ? MPI_MAX : MPI_MIN;
}

static int get_rank(void *comm, int *rank)
{
    return MPI_Comm_rank(group_of(comm)->comm, rank);
}

static int get_size(void *comm, int *size)
{
    return MPI_Comm_size(group_of(comm)->comm, size);
}

static int split(const void *comm, int colour, int key, void *new_comm)
{
    const struct dss_group *parent = group_of(comm);
    struct dss_group *group = malloc(sizeof *group);
    MPI_Comm part;
    MPI_Comm_split(parent->comm, colour < 0 ? MPI_UNDEFINED : colour, key, &part);
    if (group)
        *group = (struct dss_group){group, parent->owners, part};
    *(struct dss_group **)new_comm = group;
    return group ? OK : FAILED;
}

static int release(void *comm)
{
    struct dss_group *group = *(struct dss_group **)comm;
    if (group && group->comm != MPI_COMM_NULL)
        MPI_Comm_free(&group->comm);
    free(group);
    return OK;
}

static int host_send(const void *data, int count, cudaDataType type, int to, int tag, void *comm,
                     cudaStream_t stream)
{
    (void)stream;
    return MPI_Send(data, count, mpi_type(type), to, tag, group_of(comm)->comm);
}

static int host_receive(void *data, int count, cudaDataType type, int from, int tag, void *comm,
                        cudaStream_t stream)
{
    (void)stream;
    return MPI_Recv(data, count, mpi_type(type), from, tag, group_of(comm)->comm,
                    MPI_STATUS_IGNORE);
}

static int host_broadcast(void *data, int count, cudaDataType type, int root, void *comm,
                          cudaStream_t stream)
{
    (void)stream;
    return MPI_Bcast(data, count, mpi_type(type), root, group_of(comm)->comm);
}

static int host_reduce(const void *data, void *result, int count, cudaDataType type, int op,
                       int root, void *comm, cudaStream_t stream)
{
    int rank;
    (void)stream;
    get_rank(comm, &rank);
    return MPI_Reduce(data == result && rank == root ? MPI_IN_PLACE : data,
                      rank == root ? result : NULL, count, mpi_type(type), mpi_op(op), root,
                      group_of(comm)->comm);
}

static int host_all_reduce(const void *data, void *result, int count, cudaDataType type, int op,
                           void *comm, cudaStream_t stream)
{
    (void)stream;
    return MPI_Allreduce(data == result ? MPI_IN_PLACE : data, result, count, mpi_type(type),
                         mpi_op(op), group_of(comm)->comm);
}

static int host_scatter(const void *data, const int *counts, const int *starts, cudaDataType type,
                        void *part, int count, cudaDataType part_type, int root, void *comm,
                        cudaStream_t stream)
{
    (void)stream;
    return MPI_Scatterv(data, counts, starts, mpi_type(type), part, count, mpi_type(part_type),
                        root, group_of(comm)->comm);
}

/* Moves device memory to or from `peer` of the group, once the stream's work is done. */
static int transfer(void *comm, bool out, int peer, const void *data, int64_t bytes,
                    cudaStream_t stream)
{
    const struct dss_group *group = group_of(comm);
    MPI_Group members, all;
    int owner;
    MPI_Comm_group(group->comm, &members);
    MPI_Comm_group(group->owners->comm, &all);
    MPI_Group_translate_ranks(members, 1, &peer, all, &owner);
    MPI_Group_free(&members);
    MPI_Group_free(&all);
    cudaStreamSynchronize(stream);
    group->owners->transfer(group->owners->self, out, owner, drop_const(data), bytes);
    return OK;
}

static int device_send(const void *data, int count, cudaDataType type, int to, int tag, void *comm,
                       cudaStream_t stream)
{
    (void)tag;
    return transfer(comm, true, to, data, bytes_of(count, type), stream);
}

static int device_receive(void *data, int count, cudaDataType type, int from, int tag, void *comm,
                          cudaStream_t stream)
{
    (void)tag;
    return transfer(comm, false, from, data, bytes_of(count, type), stream);
}

static int device_broadcast(void *data, int count, cudaDataType type, int root, void *comm,
                            cudaStream_t stream)
{
    int rank, size;
    get_rank(comm, &rank);
    get_size(comm, &size);
    const int own = (rank - root + size) % size;
    for (int have = 1; have < size; have *= 2) {
        const int peer = own < have ? own + have : own - have;
        if (own < 2 * have && peer < size)
            transfer(comm, own < have, (peer + root) % size, data, bytes_of(count, type), stream);
    }
    return OK;
}

static void copy(void *to, const void *from, int64_t bytes, cudaStream_t stream)
{
    cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, stream);
    cudaStreamSynchronize(stream);
}

/* In pieces that fit the stack, so it cannot fail on one owner alone. A `root` below 0 means
 * all. */
static int device_reduce(const void *data, void *result, int count, cudaDataType type, int op,
                         int root, void *comm, cudaStream_t stream)
{
    enum { PIECE = 8192 };
    struct number piece[PIECE];
    const int64_t size = bytes_of(1, type), most = (int64_t)sizeof piece / size;
    int rank;
    get_rank(comm, &rank);
    for (int64_t done = 0; done < count; done += most) {
        const int part = (int)smaller(most, count - done);
        copy(piece, advance_const(data, done * size), part * size, stream);
        if (root < 0)
            host_all_reduce(piece, piece, part, type, op, comm, stream);
        else
            host_reduce(piece, piece, part, type, op, root, comm, stream);
        if (root < 0 || root == rank)
            copy(advance(result, done * size), piece, part * size, stream);
    }
    return OK;
}

static int device_all_reduce(const void *data, void *result, int count, cudaDataType type, int op,
                             void *comm, cudaStream_t stream)
{
    return device_reduce(data, result, count, type, op, -1, comm, stream);
}

static int device_scatter(const void *data, const int *counts, const int *starts, cudaDataType type,
                          void *part, int count, cudaDataType part_type, int root, void *comm,
                          cudaStream_t stream)
{
    int rank, size;
    get_rank(comm, &rank);
    get_size(comm, &size);
    if (rank != root)
        return transfer(comm, false, root, part, bytes_of(count, part_type), stream);
    for (int peer = 0; peer < size; peer++) {
        const void *from = advance_const(data, bytes_of(starts[peer], type));
        if (peer == root)
            copy(part, from, bytes_of(counts[peer], type), stream);
        else
            transfer(comm, true, peer, from, bytes_of(counts[peer], type), stream);
    }
    return OK;
}

static int get_version(libraryPropertyType part, int *value)
{
    *value = part == MAJOR_VERSION ? DSS_VERSION_MAJOR : 0;
    return OK;
}

bool dss_open_layer(char *path, struct fault *fault)
{
    static const struct dss_layer layer = {
        {get_rank, get_size, device_send, device_receive, device_broadcast, device_reduce,
         device_all_reduce, device_scatter, split, release},
        {get_rank, get_size, host_send, host_receive, host_broadcast, host_reduce, host_all_reduce,
         host_scatter, split, release},
        get_version};
    module_path("hoist_cudss_layer", path);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    struct dss_layer *table = module ? dlsym(module, "cudssDistributedInterface") : NULL;
    if (table)
        *table = layer;
    else
        fault_set(fault, HOIST_ERROR_UNSUPPORTED, "Hoist is not installed whole: %s", dlerror());
    return table != NULL;
}

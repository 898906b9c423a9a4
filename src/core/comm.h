/* MPI's collectives, on communicators that may be COMM_ALONE: this process by itself, for which MPI
 * is never called. So a serial context works whether MPI runs, has ended or is another library. */
#ifndef HOIST_CORE_COMM_H
#define HOIST_CORE_COMM_H

#include <mpi.h>
#include <stddef.h>
#include <string.h>

#define COMM_ALONE MPI_COMM_NULL

static inline int comm_rank(MPI_Comm comm)
{
    int rank = 0;
    if (comm != COMM_ALONE)
        MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int comm_size(MPI_Comm comm)
{
    int size = 1;
    if (comm != COMM_ALONE)
        MPI_Comm_size(comm, &size);
    return size;
}

/* Ranks of one color, in the order of their keys. */
static inline MPI_Comm comm_split(MPI_Comm comm, int color, int key)
{
    MPI_Comm part = COMM_ALONE;
    if (comm != COMM_ALONE)
        MPI_Comm_split(comm, color, key, &part);
    return part;
}

/* The ranks that share this one's memory. */
static inline MPI_Comm comm_split_by_node(MPI_Comm comm)
{
    MPI_Comm node = COMM_ALONE;
    if (comm != COMM_ALONE)
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    return node;
}

static inline void comm_free(MPI_Comm *comm)
{
    if (*comm != COMM_ALONE)
        MPI_Comm_free(comm);
}

static inline void comm_barrier(MPI_Comm comm)
{
    if (comm != COMM_ALONE)
        MPI_Barrier(comm);
}

/* In place. */
static inline void comm_allreduce(MPI_Comm comm, void *data, int count, MPI_Datatype type,
                                  MPI_Op op)
{
    if (comm != COMM_ALONE)
        MPI_Allreduce(MPI_IN_PLACE, data, count, type, op, comm);
}

/* Rank 0 is the root of the next three. `bytes` is the size of one rank's part. */
static inline void comm_broadcast(MPI_Comm comm, void *data, size_t bytes)
{
    if (comm != COMM_ALONE)
        MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, comm);
}

static inline void comm_gather(MPI_Comm comm, const void *own, size_t bytes, void *all)
{
    if (comm != COMM_ALONE)
        MPI_Gather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, comm);
    else if (all)
        memcpy(all, own, bytes);
}

static inline void comm_scatter(MPI_Comm comm, const void *all, size_t bytes, void *own)
{
    if (comm != COMM_ALONE)
        MPI_Scatter(all, (int)bytes, MPI_BYTE, own, (int)bytes, MPI_BYTE, 0, comm);
    else if (all)
        memcpy(own, all, bytes);
}

static inline void comm_allgather(MPI_Comm comm, const void *own, size_t bytes, void *all)
{
    if (comm != COMM_ALONE)
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm);
    else if (all)
        memcpy(all, own, bytes);
}

#endif

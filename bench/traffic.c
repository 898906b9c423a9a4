#include "traffic.h"

#include "core/scalar.h"

#include <string.h>
#include <time.h>

/* Peers are told apart by their rank in the communicator, up to this many. */
enum { MOST_PEERS = 4096 };
enum direction { SENT, RECEIVED };

static struct {
    int64_t messages[2], bytes[2], peers, collectives, collective_bytes;
    bool met[MOST_PEERS];
} tally;

void traffic_reset(void)
{
    memset(&tally, 0, sizeof tally);
}

struct traffic traffic_most(MPI_Comm comm)
{
    struct traffic most = {tally.peers, larger(tally.messages[SENT], tally.messages[RECEIVED]),
                           larger(tally.bytes[SENT], tally.bytes[RECEIVED]), tally.collectives,
                           tally.collective_bytes};
    PMPI_Allreduce(MPI_IN_PLACE, &most, sizeof most / sizeof(int64_t), MPI_INT64_T, MPI_MAX, comm);
    traffic_reset();
    return most;
}

void on_first_ranks(int ranks, void (*job)(MPI_Comm comm, void *user), void *user)
{
    int rank;
    MPI_Comm comm;
    MPI_Request barrier;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    if (rank < ranks) {
        job(comm, user);
        MPI_Comm_free(&comm);
    }
    PMPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int over = 0; !over; MPI_Test(&barrier, &over, MPI_STATUS_IGNORE))
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static int64_t bytes_of(int count, MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return (int64_t)count * size;
}

static int64_t bytes_from_all(int count, MPI_Datatype type, MPI_Comm comm)
{
    int ranks;
    MPI_Comm_size(comm, &ranks);
    return ranks * bytes_of(count, type);
}

static int64_t bytes_with_root(int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank == root ? bytes_from_all(count, type, comm) : bytes_of(count, type);
}

static void count_message(enum direction direction, int peer, int64_t bytes)
{
    tally.messages[direction]++;
    tally.bytes[direction] += bytes;
    if (peer >= 0 && peer < MOST_PEERS && !tally.met[peer]) {
        tally.met[peer] = true;
        tally.peers++;
    }
}

/* A collective of one rank moves nothing. */
static void count_collective(MPI_Comm comm, int64_t bytes)
{
    int ranks;
    MPI_Comm_size(comm, &ranks);
    tally.collectives += ranks > 1;
    tally.collective_bytes += ranks > 1 ? bytes : 0;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_message(SENT, dest, bytes_of(count, datatype));
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    count_message(SENT, dest, bytes_of(count, datatype));
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_message(RECEIVED, source, bytes_of(count, datatype));
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    count_message(RECEIVED, source, bytes_of(count, datatype));
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Barrier(MPI_Comm comm)
{
    count_collective(comm, 0);
    return PMPI_Barrier(comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    count_collective(comm, 0);
    return PMPI_Ibarrier(comm, request);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    count_collective(comm, bytes_of(count, datatype));
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    count_collective(comm, bytes_of(count, datatype));
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
             MPI_Comm comm)
{
    count_collective(comm, bytes_of(count, datatype));
    return PMPI_Scan(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    count_collective(comm, bytes_from_all(recvcount, recvtype, comm));
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    count_collective(comm, bytes_with_root(sendcount, sendtype, root, comm));
    return PMPI_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    count_collective(comm, bytes_with_root(recvcount, recvtype, root, comm));
    return PMPI_Scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    count_collective(comm, 0);
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    count_collective(comm, 0);
    return PMPI_Comm_split(comm, color, key, newcomm);
}

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    count_collective(comm, 0);
    return PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win)
{
    count_collective(comm, 0);
    return PMPI_Win_allocate_shared(size, disp_unit, info, comm, baseptr, win);
}

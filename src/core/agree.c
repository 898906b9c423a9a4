/* Agreement costs one MPI_Allreduce, and one MPI_Bcast of the message if any rank has a fault. */
#include "core/agree.h"

void fault_disagreement(struct fault *fault, struct consensus consensus)
{
    fault_set_verbatim(fault, HOIST_ERROR_ARGUMENT, "the ranks disagree on %s",
                       consensus.what ? consensus.what : "which call they are in");
}

bool agree(MPI_Comm comm, struct fault *fault, int rank, struct consensus consensus)
{
    const int own = comm_rank(comm), size = comm_size(comm);
    if (rank >= 0)
        fault_place(fault, rank);
    if (size == 1)
        return !faulted(fault);
    const int64_t hash = (int64_t)(consensus.hash >> 1);
    int64_t lowest[3] = {(int64_t)fault_grade(fault) * size + own, hash, -hash};
    MPI_Allreduce(MPI_IN_PLACE, lowest, 3, MPI_INT64_T, MPI_MIN, comm);
    if (lowest[0] / size != GRADE_NONE)
        MPI_Bcast(fault, sizeof *fault, MPI_BYTE, (int)(lowest[0] % size), comm);
    else if (lowest[1] != -lowest[2])
        fault_disagreement(fault, consensus);
    return !faulted(fault);
}

bool agree_on(MPI_Comm comm, struct fault *fault, struct consensus consensus)
{
    return agree(comm, fault, comm_size(comm) > 1 ? comm_rank(comm) : -1, consensus);
}

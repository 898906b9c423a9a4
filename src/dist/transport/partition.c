/* A partition is the prefix sum of an all-gather of the owners' row counts. */
#include "dist/transport/partition.h"

struct partition *partition_create(struct owners *owners)
{
    struct scope scope = scope_open(&owners->gpu);
    struct partition *partition = scope_host(
        &scope, 1, (int64_t)(sizeof *partition + (size_t)(owners->size + 1) * sizeof(int64_t)));
    if (partition) {
        partition->scope = scope;
        partition->references = 1;
    }
    return partition;
}

void partition_gather(struct partition *partition, const struct owners *owners, int64_t rows)
{
    int64_t *starts = partition->starts;
    starts[1] = rows;
    owners_idle_barrier(owners);
    if (owners->size > 1)
        MPI_Allgather(&rows, 1, MPI_INT64_T, starts + 1, 1, MPI_INT64_T, owners->comm);
    for (int rank = 0; rank < owners->size; rank++)
        starts[rank + 1] += starts[rank];
}

struct partition *partition_retain(struct partition *partition)
{
    if (partition)
        partition->references++;
    return partition;
}

void partition_release(struct partition *partition)
{
    if (partition && --partition->references == 0)
        scope_close(&partition->scope);
}

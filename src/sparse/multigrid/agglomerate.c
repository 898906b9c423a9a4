/* Coarse-level agglomeration, like PCGAMG's process reduction. Active owners, those with rows,
 * merge in groups while they average fewer rows than coarse_size. They also merge when a level has
 * hardly shrunk, since coarseners stay within an owner. It takes one all-gather. */
#include "sparse/multigrid/agglomerate.h"

enum { GROUP = 4 };

static int count_active(const struct partition *partition, int size)
{
    int active = 0;
    for (int rank = 0; rank < size; rank++)
        active += partition->starts[rank + 1] > partition->starts[rank];
    return active;
}

/* Gives the rows of each GROUP successive active owners to the first of them. */
static void merge_groups(struct partition *partition, int size)
{
    int64_t end = partition->starts[size];
    for (int rank = size - 1, left = count_active(partition, size); rank >= 0; rank--) {
        const bool leads =
            partition->starts[rank + 1] > partition->starts[rank] && --left % GROUP == 0;
        partition->starts[rank + 1] = end;
        if (leads)
            end = partition->starts[rank];
    }
}

struct partition *partition_coarse_level(const struct sparse_matrix *fine, int64_t coarse_size,
                                         int64_t rows, int64_t *first_row)
{
    struct owners *owners = fine->op.range.owners;
    struct partition *partition = partition_create(owners);
    if (!owners_agree(owners)) {
        partition_release(partition);
        return NULL;
    }
    partition_gather(partition, owners, rows);
    *first_row = partition->starts[owners->rank];

    const int64_t total = partition->starts[owners->size];
    const bool stalled = 10 * total > 9 * sparse_global_rows(fine);
    int active = count_active(partition, owners->size);
    if (total == 0 || (stalled && active == 1)) {
        partition_release(partition);
        return NULL;
    }
    for (bool must = stalled; active > 1 && (must || total < active * coarse_size); must = false) {
        merge_groups(partition, owners->size);
        active = count_active(partition, owners->size);
    }
    return partition;
}

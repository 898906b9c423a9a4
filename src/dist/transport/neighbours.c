/* Sources come from a binary search in the partition. Readers come from the nonblocking consensus
 * algorithm (NBX) of Hoefler, Siebert and Lumsdaine, as in PetscCommBuildTwoSided: one message to
 * each source and one barrier. */
#include "dist/transport/neighbours.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT_TAG = 2 };

struct peer {
    int rank;
    int64_t items;
};

/* A growing list, which close_list sorts by rank and turns into struct peers. */
struct peer_list {
    struct scope scope;
    struct peer *list;
    int64_t count, capacity;
};

static struct peer_list open_list(const struct scope *scope)
{
    return (struct peer_list){.scope = {.fault = scope->fault}};
}

static void add_peer(struct peer_list *found, int rank, int64_t items)
{
    if (found->count == found->capacity) {
        const int64_t capacity = larger(2 * found->capacity, 2);
        struct peer *list = scope_host(&found->scope, capacity, sizeof *list);
        if (!list)
            return;
        if (found->list)
            memcpy(list, found->list, (size_t)found->count * sizeof *list);
        found->list = list;
        found->capacity = capacity;
    }
    found->list[found->count++] = (struct peer){rank, items};
}

static int by_rank(const void *a, const void *b)
{
    return ((const struct peer *)a)->rank - ((const struct peer *)b)->rank;
}

static struct peers close_list(struct peer_list *found, struct scope *scope)
{
    struct peers peers = {.ranks = scope_host(scope, found->count, sizeof *peers.ranks),
                          .starts = scope_host(scope, found->count + 1, sizeof *peers.starts)};
    if (found->list && peers.ranks && peers.starts) {
        peers.count = (int)found->count;
        qsort(found->list, (size_t)peers.count, sizeof *found->list, by_rank);
        for (int p = 0; p < peers.count; p++) {
            peers.ranks[p] = found->list[p].rank;
            peers.starts[p + 1] = peers.starts[p] + found->list[p].items;
        }
    }
    scope_close(&found->scope);
    return peers;
}

/* The rank that holds `id`: the last that starts at or before it, which skips empty ranks. */
static int rank_of(const int64_t *partition, int ranks, int64_t id)
{
    int low = 0;
    for (int high = ranks; high - low > 1;) {
        const int middle = low + (high - low) / 2;
        if (partition[middle] <= id)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct peers find_sources(struct scope *scope, const int64_t *partition, int ranks,
                          const int64_t *ids, int64_t count)
{
    struct peer_list found = open_list(scope);
    for (int64_t end = 0; end < count && !faulted(scope->fault);) {
        const int64_t begin = end++;
        const int rank = rank_of(partition, ranks, ids[begin]);
        while (end < count && ids[end] < partition[rank + 1])
            end++;
        add_peer(&found, rank, end - begin);
    }
    return close_list(&found, scope);
}

static void poll_for_request(struct peer_list *found, MPI_Comm comm)
{
    int arrived;
    int64_t items;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, COUNT_TAG, comm, &arrived, &status);
    if (!arrived)
        return;
    MPI_Recv(&items, 1, MPI_INT64_T, status.MPI_SOURCE, COUNT_TAG, comm, MPI_STATUS_IGNORE);
    add_peer(found, status.MPI_SOURCE, items);
}

/* Tells each source how many entries it must send. No rank knows how many requests it will get. So
 * it enters a nonblocking barrier once its own synchronous sends have been received, and polls for
 * requests until that barrier completes. */
static void exchange_requests(struct peer_list *found, MPI_Comm comm, const struct peers *sources)
{
    int64_t *asked = scope_host(&found->scope, sources->count, sizeof *asked);
    MPI_Request *requests = scope_host(&found->scope, sources->count, sizeof(MPI_Request));
    const int count = asked && requests ? sources->count : 0;
    for (int p = 0; p < count; p++) {
        asked[p] = sources->starts[p + 1] - sources->starts[p];
        MPI_Issend(&asked[p], 1, MPI_INT64_T, sources->ranks[p], COUNT_TAG, comm, &requests[p]);
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int sent = 0, over = 0; !over;) {
        poll_for_request(found, comm);
        if (sent) {
            MPI_Test(&barrier, &over, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Testall(count, requests, &sent, MPI_STATUSES_IGNORE);
        if (sent)
            MPI_Ibarrier(comm, &barrier);
    }
}

struct peers find_readers(struct scope *scope, MPI_Comm comm, int ranks,
                          const struct peers *sources)
{
    struct peer_list found = open_list(scope);
    if (ranks > 1)
        exchange_requests(&found, comm, sources);
    else if (sources->count > 0)
        add_peer(&found, 0, peers_total(sources));
    return close_list(&found, scope);
}

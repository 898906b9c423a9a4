#include "dist/transport/neighbours.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT_TAG = 2 };

struct demand {
    int rank;
    int64_t items;
};

struct demands {
    struct scope scope;
    struct demand *list;
    int64_t count, room;
};

static struct demands open_demands(const struct scope *scope)
{
    return (struct demands){.scope = {.fault = scope->fault}};
}

static void add_demand(struct demands *demands, int rank, int64_t items)
{
    if (demands->count == demands->room) {
        const int64_t room = larger(2 * demands->room, 2);
        struct demand *list = scope_host(&demands->scope, room, sizeof *list);
        if (!list)
            return;
        if (demands->list)
            memcpy(list, demands->list, (size_t)demands->count * sizeof *list);
        demands->list = list;
        demands->room = room;
    }
    demands->list[demands->count++] = (struct demand){rank, items};
}

static int by_rank(const void *a, const void *b)
{
    return ((const struct demand *)a)->rank - ((const struct demand *)b)->rank;
}

static struct peers close_demands(struct demands *demands, struct scope *scope)
{
    struct peers peers = {.ranks = scope_host(scope, demands->count, sizeof *peers.ranks),
                          .starts = scope_host(scope, demands->count + 1, sizeof *peers.starts)};
    if (demands->list && peers.ranks && peers.starts) {
        peers.count = (int)demands->count;
        qsort(demands->list, (size_t)peers.count, sizeof *demands->list, by_rank);
        for (int p = 0; p < peers.count; p++) {
            peers.ranks[p] = demands->list[p].rank;
            peers.starts[p + 1] = peers.starts[p] + demands->list[p].items;
        }
    }
    scope_close(&demands->scope);
    return peers;
}

/* The last rank that starts at or before `id`, which passes over the ranks that hold nothing. */
static int holder_of(const int64_t *partition, int ranks, int64_t id)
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
    struct demands demands = open_demands(scope);
    for (int64_t end = 0; end < count && !faulted(scope->fault);) {
        const int64_t begin = end++;
        const int rank = holder_of(partition, ranks, ids[begin]);
        while (end < count && ids[end] < partition[rank + 1])
            end++;
        add_demand(&demands, rank, end - begin);
    }
    return close_demands(&demands, scope);
}

static void hear_demand(struct demands *demands, MPI_Comm comm)
{
    int arrived;
    int64_t items;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, COUNT_TAG, comm, &arrived, &status);
    if (!arrived)
        return;
    MPI_Recv(&items, 1, MPI_INT64_T, status.MPI_SOURCE, COUNT_TAG, comm, MPI_STATUS_IGNORE);
    add_demand(demands, status.MPI_SOURCE, items);
}

/* Tells each source how many entries it must send. Nobody knows who will ask, so the round ends
 * with a barrier that a rank enters once its own synchronous messages have been received. */
static void exchange_demands(struct demands *demands, MPI_Comm comm, const struct peers *sources)
{
    int64_t *asked = scope_host(&demands->scope, sources->count, sizeof *asked);
    MPI_Request *requests = scope_host(&demands->scope, sources->count, sizeof(MPI_Request));
    const int count = asked && requests ? sources->count : 0;
    for (int p = 0; p < count; p++) {
        asked[p] = sources->starts[p + 1] - sources->starts[p];
        MPI_Issend(&asked[p], 1, MPI_INT64_T, sources->ranks[p], COUNT_TAG, comm, &requests[p]);
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int sent = 0, over = 0; !over;) {
        hear_demand(demands, comm);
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
    struct demands demands = open_demands(scope);
    if (ranks > 1)
        exchange_demands(&demands, comm, sources);
    else if (sources->count > 0)
        add_demand(&demands, 0, peers_total(sources));
    return close_demands(&demands, scope);
}

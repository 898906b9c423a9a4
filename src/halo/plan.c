/* Plans a halo on the host, much as PetscSFSetUp does. It gathers the ranks' offsets, sorts the
 * ghost indices, finds the neighbours, sends each its indices, and sorts the indices that arrive.
 * That takes one all-gather, whose table is freed at the end, and two rounds between neighbours. */
#include "halo/plan.h"

#include "batch/queue.h"
#include "core/agree.h"
#include "dist/transport/neighbours.h"

#include <stdlib.h>

bool agree_on_halo(MPI_Comm comm, struct fault *fault, uint64_t hash, const char *what)
{
    /* The comparison drops a hash's lowest bit. */
    return agree_on(comm, fault, (struct consensus){hash << 1, what});
}

/* Checks the layout, and packs what must be equal on all ranks into one number. */
static uint64_t check_layout(struct fault *fault, const hoist_halo_layout *layout)
{
    if (!check_struct(fault, "layout", layout, sizeof *layout))
        return 0;
    check_type(fault, "layout->type", layout->type);
    check_extent(fault, "layout->components", layout->components, 1, INT32_MAX);
    check_extent(fault, "layout->index_base", layout->index_base, 0, 1);
    const int64_t most = LONGEST_SPAN / larger(layout->components, 1);
    check_extent(fault, "layout->owned", layout->owned, 0, most);
    check_extent(fault, "layout->ghosts", layout->ghosts, 0, most);
    if (layout->ghosts > 0 && !layout->ghost_indices)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "layout->ghost_indices is NULL");
    return (uint64_t)layout->components << 3 | (uint64_t)layout->type << 1 |
           (uint64_t)layout->index_base;
}

static void gather_partition(int64_t *partition, MPI_Comm comm, int ranks, struct fault *fault,
                             int64_t owned)
{
    MPI_Allgather(&owned, 1, MPI_INT64_T, partition + 1, 1, MPI_INT64_T, comm);
    for (int rank = 0; rank < ranks; rank++)
        if (__builtin_add_overflow(partition[rank], partition[rank + 1], &partition[rank + 1]))
            fault_set_verbatim(fault, HOIST_ERROR_ARGUMENT,
                               "the ranks own more entries than 64-bit indices can number");
}

static void check_ghosts(struct fault *fault, const hoist_halo_layout *layout, int64_t total)
{
    for (int64_t i = 0; i < layout->ghosts && !faulted(fault); i++) {
        const int64_t index = layout->ghost_indices[i];
        if (index < layout->index_base || index - layout->index_base >= total)
            fault_set(fault, HOIST_ERROR_ARGUMENT,
                      "ghost %lld has the index %lld, but the ranks own %lld entries, counted "
                      "from %d",
                      (long long)i + layout->index_base, (long long)index, (long long)total,
                      layout->index_base);
    }
}

struct keyed {
    int64_t key, position;
};

static int by_key(const void *first, const void *second)
{
    const struct keyed *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* A row for each distinct key, ascending. Its target is the key less `base`, and its terms are the
 * key's positions, ascending. The targets belong to `target_scope`. Empty after a fault. */
static struct item_map group_by_key(struct scope *scope, struct scope *target_scope,
                                    const int64_t *keys, int64_t count, int64_t base)
{
    struct scope scratch = {.fault = scope->fault};
    struct keyed *sorted = scope_host(&scratch, count, sizeof *sorted);
    if (!sorted)
        return (struct item_map){0};
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (struct keyed){keys[i] - base, i};
    qsort(sorted, (size_t)count, sizeof *sorted, by_key);
    int64_t rows = 0;
    for (int64_t i = 0; i < count; i++)
        rows += i == 0 || sorted[i].key != sorted[i - 1].key;
    int64_t *targets = scope_host(target_scope, rows, sizeof *targets);
    int64_t *starts = scope_host(scope, rows + 1, sizeof *starts);
    int64_t *index = scope_host(scope, count, sizeof *index);
    for (int64_t i = 0, row = -1; index && i < count; i++) {
        if (i == 0 || sorted[i].key != sorted[i - 1].key)
            targets[++row] = sorted[i].key;
        starts[row + 1] = i + 1;
        index[i] = sorted[i].position;
    }
    scope_close(&scratch);
    return index ? (struct item_map){rows, count, targets, starts, index} : (struct item_map){0};
}

/* Builds the maps of the ghosts' side. Returns the distinct indices, from 0, in `scratch`. */
static const int64_t *map_ghosts(struct side_maps *maps, struct scope *scope, struct scope *scratch,
                                 const hoist_halo_layout *layout)
{
    const struct item_map groups =
        group_by_key(scope, scratch, layout->ghost_indices, layout->ghosts, layout->index_base);
    int64_t *item_of = scope_host(scope, groups.terms, sizeof *item_of);
    for (int64_t row = 0; item_of && row < groups.rows; row++)
        for (int64_t p = groups.starts[row]; p < groups.starts[row + 1]; p++)
            item_of[groups.index[p]] = row;
    maps->pack = groups;
    maps->pack.targets = NULL;
    maps->unpack = (struct item_map){.rows = groups.terms, .terms = groups.terms, .index = item_of};
    return groups.targets;
}

/* Builds the maps of the owned side from the global indices that the readers have asked for. */
static void map_owned(struct side_maps *maps, struct scope *scope, int64_t *asked, int64_t count,
                      int64_t first)
{
    for (int64_t i = 0; i < count; i++)
        asked[i] -= first;
    maps->pack = (struct item_map){.rows = count, .terms = count, .index = asked};
    maps->unpack = group_by_key(scope, scope, asked, count, 0);
}

static void find_self(struct side_plan *side, int rank)
{
    for (int p = 0; p < side->peers.count; p++) {
        if (side->peers.ranks[p] == rank) {
            side->self_start = side->peers.starts[p];
            side->self_items = side->peers.starts[p + 1] - side->self_start;
        }
    }
}

/* Sends each distinct ghost index to the rank that owns it. Returns the indices that this rank has
 * been asked for, grouped by reader, or NULL on all ranks if any has a fault. */
static int64_t *exchange_indices(const struct side_plan plan[SIDES], struct channel *channel,
                                 struct scope *scope, struct scope *scratch, const int64_t *ids)
{
    const struct side_plan *owned = &plan[OWNED], *ghosts = &plan[GHOSTS];
    int64_t *asked = scope_host(scope, peers_total(&owned->peers), sizeof *asked);
    struct transfer transfer = transfer_prepare(channel, scratch, sizeof *ids, drop_const(ids),
                                                &ghosts->peers, asked, &owned->peers);
    if (!agree_on_halo(channel->comm, scope->fault, 0, NULL) || !ids || !asked)
        return NULL;
    transfer_post(&transfer, HOIST_OK);
    for (int64_t i = 0; i < owned->self_items; i++)
        asked[owned->self_start + i] = ids[ghosts->self_start + i];
    transfer_wait(&transfer, scope->fault);
    return asked;
}

static bool connect_ranks(struct side_plan plan[SIDES], struct channel *channel, int ranks,
                          struct scope *scope, struct scope *scratch,
                          const hoist_halo_layout *layout, const int64_t *partition)
{
    struct side_plan *owned = &plan[OWNED], *ghosts = &plan[GHOSTS];
    const int64_t *ids = map_ghosts(&ghosts->maps, scope, scratch, layout);
    ghosts->peers = find_sources(scope, partition, ranks, ids, ghosts->maps.pack.rows);
    owned->peers = find_readers(scope, channel->comm, ranks, &ghosts->peers);
    find_self(owned, channel->rank);
    find_self(ghosts, channel->rank);
    int64_t *asked = exchange_indices(plan, channel, scope, scratch, ids);
    if (!asked)
        return false;
    map_owned(&owned->maps, scope, asked, peers_total(&owned->peers), partition[channel->rank]);
    return agree_on_halo(channel->comm, scope->fault, 0, NULL);
}

bool plan_halo(struct side_plan plan[SIDES], struct channel *channel, struct scope *scope,
               const hoist_halo_layout *layout)
{
    struct fault *fault = scope->fault;
    struct scope scratch = {.fault = fault};
    int ranks;
    MPI_Comm_size(channel->comm, &ranks);
    const uint64_t common = check_layout(fault, layout);
    int64_t *partition = scope_host(&scratch, ranks + 1, sizeof *partition);
    bool planned =
        agree_on_halo(channel->comm, fault, common, "the halo's type, components or index_base");
    if (planned && layout && partition) {
        plan[OWNED].entries = layout->owned;
        plan[GHOSTS].entries = layout->ghosts;
        gather_partition(partition, channel->comm, ranks, fault, layout->owned);
        check_ghosts(fault, layout, partition[ranks]);
        planned = connect_ranks(plan, channel, ranks, scope, &scratch, layout, partition);
    }
    scope_close(&scratch);
    return planned;
}

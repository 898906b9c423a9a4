#include "dist/context/layout.h"

#include "core/checks.h"
#include "core/hash.h"
#include "dist/transport/halo.h"

/* One member's rows, in the caller's numbering. */
struct holding {
    int64_t first, rows, rank;
};

static void place_members(struct layout *layout, const struct holding *members)
{
    const struct owners *owners = layout->context->owners;
    for (int m = 0; m < layout->context->team.size; m++) {
        layout->caller_starts[m] = members[m].first;
        layout->team_starts[m + 1] = layout->owned += members[m].rows;
    }
    partition_gather(layout->partition, owners, layout->owned);
}

/* Where every row keeps its number, there is one run. Otherwise each rank's rows are one. */
static void find_runs(struct layout *layout, struct scope *scope, const struct holding *members)
{
    const hoist_context *context = layout->context;
    struct owners *owners = context->owners;
    const int64_t first = layout->partition->starts[owners->rank];
    bool moved = false;
    for (int m = 0; m < context->team.size; m++)
        moved |= members[m].rows > 0 && members[m].first != first + layout->team_starts[m];
    layout->runs = owners_reduce(owners, moved, MPI_MAX) ? context->size : 1;
    int64_t *table = scope_host(scope, 2 * layout->runs, sizeof *table);
    if (!owners_agree(owners))
        return;
    layout->run_starts = table;
    layout->run_targets = table + layout->runs;
    if (layout->runs == 1)
        return;
    for (int m = 0; m < context->team.size; m++) {
        layout->run_starts[members[m].rank] = members[m].first;
        layout->run_targets[members[m].rank] = first + layout->team_starts[m];
    }
    MPI_Allreduce(MPI_IN_PLACE, table, 2 * context->size, MPI_INT64_T, MPI_SUM, owners->comm);
}

/* Sets the order and the hash, and returns this rank's holding. */
static struct holding count_rows(struct layout *layout)
{
    const hoist_context *context = layout->context;
    int64_t end;
    MPI_Scan(&layout->rows, &end, 1, MPI_INT64_T, MPI_SUM, context->comm);
    uint64_t sums[] = {(uint64_t)layout->rows,
                       HASH_OF(layout->rows, end, context->rank, layout->type)};
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_UINT64_T, MPI_SUM, context->comm);
    layout->order = (int64_t)sums[0];
    layout->hash = sums[1];
    return (struct holding){end - layout->rows, layout->rows, context->rank};
}

static void refuse_rows(struct fault *fault, const char *holder, int64_t rows)
{
    fault_set(fault, HOIST_ERROR_UNSUPPORTED,
              "%s holds %lld rows, past the limit of %lld per owner", holder, (long long)rows,
              (long long)LOCAL_LIMIT);
}

bool layout_create(struct layout *layout, hoist_context *context, struct scope *scope,
                   hoist_type type, int64_t rows)
{
    *layout = (struct layout){.context = context, .type = type, .rows = rows};
    check_type(&context->fault, "type", type);
    if (rows < 0)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "rows is %lld", (long long)rows);
    if (rows > LOCAL_LIMIT)
        refuse_rows(&context->fault, "this rank", rows);
    struct holding *members = NULL;
    if (context->owners) {
        members = scope_host(scope, context->team.size, sizeof *members);
        layout->partition = partition_create(context->owners);
        layout->team_starts = scope_host(scope, context->team.size + 1, sizeof(int64_t));
        layout->caller_starts = scope_host(scope, context->team.size, sizeof(int64_t));
    }
    if (!context_agree_on(context, (struct consensus){HASH_OF(type), "the scalar type"}))
        return false;

    const struct holding own = count_rows(layout);
    team_gather_messages(&context->team, &own, sizeof own, members);
    if (members) {
        place_members(layout, members);
        find_runs(layout, scope, members);
        scope_free(scope, members);
    }
    if (layout->owned > LOCAL_LIMIT)
        refuse_rows(&context->fault, "this rank's team", layout->owned);
    return context_agree(context);
}

int64_t layout_caller_row(const struct layout *layout, int64_t row)
{
    int member = 0;
    while (row >= layout->team_starts[member + 1])
        member++;
    return layout->caller_starts[member] + row - layout->team_starts[member];
}

void layout_check_vector(const struct layout *layout, const char *name, const void *array,
                         hoist_memory memory)
{
    team_check_array(&layout->context->team, name, array, layout->rows, memory);
}

static struct team *aim_team(const struct layout *layout, void *vector)
{
    struct team *team = &layout->context->team;
    const int64_t bytes = scalar_bytes(layout->type), *starts = layout->team_starts;
    for (int m = 0; team_is_owner(team) && m < team->size; m++)
        team->parts[m] = (struct team_part){advance(vector, starts[m] * bytes),
                                            (starts[m + 1] - starts[m]) * bytes};
    return team;
}

void layout_gather(const struct layout *layout, void *vector, const void *array,
                   hoist_memory memory)
{
    team_gather(aim_team(layout, vector), array, layout->rows * scalar_bytes(layout->type), memory);
}

void layout_scatter(const struct layout *layout, const void *vector, void *array,
                    hoist_memory memory)
{
    team_scatter(aim_team(layout, only_read(vector)), array,
                 layout->rows * scalar_bytes(layout->type), memory);
}

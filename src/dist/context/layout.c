/* Builds a layout from each rank's row count, by a scan over all ranks, a gather within each team
 * and an all-gather between the owners. Moves vectors between the two distributions. */
#include "dist/context/layout.h"

#include "core/checks.h"
#include "core/hash.h"
#include "dist/transport/halo.h"

/* One rank's rows, in the caller's numbering. */
struct rank_rows {
    int64_t first, rows, rank;
};

static void concatenate_team(struct layout *layout, const struct rank_rows *team_rows)
{
    const struct owners *owners = layout->context->owners;
    for (int r = 0; r < layout->context->team.size; r++) {
        layout->caller_starts[r] = team_rows[r].first;
        layout->team_starts[r + 1] = layout->owned += team_rows[r].rows;
    }
    partition_gather(layout->partition, owners, layout->owned);
}

/* Builds the map from the caller's row numbers to the owners', as runs of consecutive rows: one run
 * if no row changes its number, and else one for each rank. */
static void find_runs(struct layout *layout, struct scope *scope, const struct rank_rows *team_rows)
{
    const hoist_context *context = layout->context;
    struct owners *owners = context->owners;
    const int64_t first = layout->partition->starts[owners->rank];
    bool moved = false;
    for (int r = 0; r < context->team.size; r++)
        moved |= team_rows[r].rows > 0 && team_rows[r].first != first + layout->team_starts[r];
    layout->runs = owners_reduce(owners, moved, MPI_MAX) ? context->size : 1;
    int64_t *table = scope_host(scope, 2 * layout->runs, sizeof *table);
    if (!owners_agree(owners))
        return;
    layout->run_starts = table;
    layout->run_targets = table + layout->runs;
    if (layout->runs == 1)
        return;
    for (int r = 0; r < context->team.size; r++) {
        layout->run_starts[team_rows[r].rank] = team_rows[r].first;
        layout->run_targets[team_rows[r].rank] = first + layout->team_starts[r];
    }
    comm_allreduce(owners->comm, table, 2 * context->size, MPI_INT64_T, MPI_SUM);
}

/* Sets the order and the hash, and returns this rank's rows. */
static struct rank_rows count_rows(struct layout *layout)
{
    const hoist_context *context = layout->context;
    int64_t end = layout->rows;
    if (context->size > 1)
        MPI_Scan(&layout->rows, &end, 1, MPI_INT64_T, MPI_SUM, context->comm);
    uint64_t sums[] = {(uint64_t)layout->rows,
                       HASH_OF(layout->rows, end, context->rank, layout->type)};
    comm_allreduce(context->comm, sums, 2, MPI_UINT64_T, MPI_SUM);
    layout->order = (int64_t)sums[0];
    layout->hash = sums[1];
    return (struct rank_rows){end - layout->rows, layout->rows, context->rank};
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
    struct rank_rows *team_rows = NULL;
    if (context->owners) {
        team_rows = scope_host(scope, context->team.size, sizeof *team_rows);
        layout->partition = partition_create(context->owners);
        layout->team_starts = scope_host(scope, context->team.size + 1, sizeof(int64_t));
        layout->caller_starts = scope_host(scope, context->team.size, sizeof(int64_t));
    }
    if (!context_agree_on(context, (struct consensus){HASH_OF(type), "the scalar type"}))
        return false;

    const struct rank_rows own = count_rows(layout);
    team_gather_messages(&context->team, &own, sizeof own, team_rows);
    if (team_rows) {
        concatenate_team(layout, team_rows);
        find_runs(layout, scope, team_rows);
        scope_free(scope, team_rows);
    }
    if (layout->owned > LOCAL_LIMIT)
        refuse_rows(&context->fault, "this rank's team", layout->owned);
    return context_agree(context);
}

int64_t layout_caller_row(const struct layout *layout, int64_t row)
{
    int r = 0;
    while (row >= layout->team_starts[r + 1])
        r++;
    return layout->caller_starts[r] + row - layout->team_starts[r];
}

void layout_check_vector(const struct layout *layout, const char *name, const void *array,
                         hoist_memory memory)
{
    team_check_array(&layout->context->team, name, array, layout->rows, memory);
}

static struct team *set_team_parts(const struct layout *layout, void *vector)
{
    struct team *team = &layout->context->team;
    const int64_t bytes = scalar_bytes(layout->type), *starts = layout->team_starts;
    for (int r = 0; team_is_owner(team) && r < team->size; r++)
        team->parts[r] = (struct team_part){advance(vector, starts[r] * bytes),
                                            (starts[r + 1] - starts[r]) * bytes};
    return team;
}

void layout_gather(const struct layout *layout, void *vector, const void *array,
                   hoist_memory memory)
{
    team_gather(set_team_parts(layout, vector), array, layout->rows * scalar_bytes(layout->type),
                memory);
}

void layout_scatter(const struct layout *layout, const void *vector, void *array,
                    hoist_memory memory)
{
    team_scatter(set_team_parts(layout, drop_const(vector)), array,
                 layout->rows * scalar_bytes(layout->type), memory);
}

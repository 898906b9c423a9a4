/* Prints teams and preconditioners to an ASCII viewer. */
#include "common/view.h"

#include "common/contexts.h"

#include <inttypes.h>
#include <string.h>

/* Writes a team's ranks as runs, such as 0-3,8,10-11, and ends with "..." if they do not fit. */
static void list_ranks(const hoist_binding *bindings, int ranks, int team, char *text, size_t size)
{
    const size_t longest_run = sizeof ",2147483647-2147483647";
    size_t used = 0;
    for (int first = 0; first < ranks; first++) {
        if (bindings[first].team != team)
            continue;
        if (size - used < longest_run + sizeof ",...") {
            snprintf(text + used, size - used, ",...");
            return;
        }
        int last = first;
        while (last + 1 < ranks && bindings[last + 1].team == team)
            last++;
        used += (size_t)snprintf(text + used, size - used, "%s%d", used ? "," : "", first);
        if (last > first)
            used += (size_t)snprintf(text + used, size - used, "-%d", last);
        first = last;
    }
}

static PetscErrorCode view_bindings(const hoist_binding *bindings, int ranks, PetscViewer viewer)
{
    PetscFunctionBegin;
    for (int rank = 0; rank < ranks; rank++) {
        const hoist_binding *owner = &bindings[rank];
        char members[512] = "";
        if (owner->owner != rank)
            continue;
        list_ranks(bindings, ranks, owner->team, members, sizeof members);
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "  team %d: ranks %s, owner %d on %s, %s device %d (%s), transport %s\n",
            owner->team, members, rank, owner->host, owner->backend, owner->device,
            owner->device_name, owner->transport));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode view_traffic(MPI_Comm comm, const hoist_context *context, PetscViewer viewer)
{
    hoist_counters counters = {.size = sizeof counters};

    PetscFunctionBegin;
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_counters(context, &counters)));
    int64_t bytes[] = {counters.bytes_in + counters.bytes_out, counters.bytes_through_host};
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_INT64_T, MPI_SUM, comm));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  bytes to and from PETSc so far: %" PRId64 ", through the host: %" PRId64 "\n",
        bytes[0], bytes[1]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_teams(MPI_Comm comm, PetscViewer viewer)
{
    hoist_binding own = {.size = sizeof own}, *all = NULL;
    hoist_context *context;
    int rank, ranks;

    PetscFunctionBegin;
    PetscCall(context_of(comm, &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &own)));
    PetscCallMPI(MPI_Comm_rank(comm, &rank));
    PetscCallMPI(MPI_Comm_size(comm, &ranks));
    if (rank == 0)
        PetscCall(PetscMalloc1(ranks, &all));
    PetscCallMPI(MPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, comm));
    if (all)
        PetscCall(view_bindings(all, ranks, viewer));
    PetscCall(PetscFree(all));
    PetscCall(view_traffic(comm, context, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_preconditioner(const hoist_preconditioner *preconditioner,
                                   const char *last_used, PetscViewer viewer)
{
    hoist_preconditioner_info info = {.size = sizeof info};

    PetscFunctionBegin;
    PetscCall(check_status(PETSC_COMM_SELF, hoist_preconditioner_get_info(preconditioner, &info)));
    if (*last_used && strcmp(last_used, info.method) != 0) {
        PetscCall(PetscViewerASCIIPrintf(
            viewer,
            "  method: %s, which the last solve turned to when the first choice did badly\n",
            last_used));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  method: %s, levels: %d\n", info.method, info.levels));
    for (int level = 0; level < info.levels; level++)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "    level %d: rows %" PRId64 ", entries %" PRId64 ", owners %d\n", level,
            info.rows[level], info.entries[level], info.owners[level]));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Creates and destroys contexts, and answers queries about them. Creation discovers the devices,
 * splits the ranks into teams, opens each team's shared memory and its owner's device, and chooses
 * the transport. */
#include "dist/context/context.h"

#include "core/hash.h"
#include "dist/context/worker.h"
#include "dist/team/cores.h"
#include "dist/team/discovery.h"
#include "dist/transport/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Before teams exist, ranks agree through MPI. */
static bool agree_by_mpi(hoist_context *context)
{
    return agree_on(context->comm, &context->fault, (struct consensus){0});
}

/* Sizes the node's rings to its free shared memory. With too little for any, the result is 0. */
static int64_t size_rings(MPI_Comm node, int team_size)
{
    const int rank = comm_rank(node), ranks = comm_size(node);
    comm_allreduce(node, &team_size, 1, MPI_INT, MPI_MAX);
    const int64_t wanted = ring_slot_bytes(team_size, ranks, INT64_MAX);
    int64_t granted = wanted;
    struct statvfs space;
    if (rank == 0 && team_size > 1 && statvfs("/dev/shm", &space) == 0 && space.f_blocks > 0) {
        const int64_t available = (int64_t)(space.f_bavail * space.f_frsize);
        granted = ring_slot_bytes(team_size, ranks, available);
        if (granted < wanted)
            notify("/dev/shm has only %lld KiB free, so %s", (long long)available >> 10,
                   granted ? "guests hand over their data in smaller, slower pieces"
                           : "there are no teams, and every rank opens its GPU");
    }
    comm_broadcast(node, &granted, sizeof granted);
    return granted;
}

/* Places the rank and makes its team's communicator. If any node lacks shared memory for the rings,
 * it tries again with teams of one. Returns the slot size, or 0 after a fault. */
static int64_t form_team(hoist_context *context, MPI_Comm node, struct placement *placement,
                         MPI_Comm *team)
{
    struct options options = context->options;
    for (;; options.team_size = 1) {
        if (!discover_placement(context->comm, node, &options, placement, &context->fault))
            return 0;
        *team = comm_split(node, placement->assignment.team, 0);
        const int64_t slot_bytes = size_rings(node, comm_size(*team));
        int anywhere = slot_bytes == 0;
        comm_allreduce(context->comm, &anywhere, 1, MPI_INT, MPI_MAX);
        if (!anywhere)
            return slot_bytes;
        comm_free(team);
        if (options.team_size == 1) {
            fault_set_verbatim(&context->fault, HOIST_ERROR_MEMORY,
                               "a rank that sees no device must hand its data to another, and "
                               "/dev/shm has no room for that");
            return 0;
        }
    }
}

static void describe_binding(hoist_context *context, const struct placement *placement)
{
    const struct owners *owners = context->owners;
    const struct gpu_device *device = &placement->device;
    hoist_binding *binding = &context->binding;
    if (owners) {
        *binding = (hoist_binding){.team = owners->rank,
                                   .teams = owners->size,
                                   .owner = context->rank,
                                   .device = device->index,
                                   .device_memory = device->memory};
        gethostname(binding->host, sizeof binding->host - 1);
        snprintf(binding->backend, sizeof binding->backend, "%s", placement->backend->name);
        snprintf(binding->transport, sizeof binding->transport, "%s", transport_name(owners));
        snprintf(binding->device_name, sizeof binding->device_name, "%s", device->name);
        snprintf(binding->device_uuid, sizeof binding->device_uuid, "%s", device->uuid);
        snprintf(binding->device_pci, sizeof binding->device_pci, "%s", device->pci);
    }
    team_broadcast(&context->team, binding, sizeof *binding);
}

/* The other owners on the same card or, for the host back end, on the same node. */
static int count_sharers(MPI_Comm owners, const struct placement *placement)
{
    const char *name = placement->backend->is_host ? "" : placement->device.uuid;
    MPI_Comm node = comm_split_by_node(owners);
    MPI_Comm card = comm_split(node, (int)(hash_bytes(0, name, strlen(name)) >> 34), 0);
    const int sharing = comm_size(card);
    comm_free(&card);
    comm_free(&node);
    return sharing - 1;
}

/* Owners are ranked by their teams' first ranks, so that rows keep their order where they can. */
static void open_team(hoist_context *context, const struct placement *placement, bool is_owner,
                      MPI_Comm team, int64_t slot_bytes)
{
    int first = context->rank, owner = is_owner ? comm_rank(team) : 0;
    comm_allreduce(team, &owner, 1, MPI_INT, MPI_MAX);
    comm_broadcast(team, &first, sizeof first);
    MPI_Comm owners = comm_split(context->comm, is_owner ? 0 : MPI_UNDEFINED, first);

    struct gpu_queue pattern = {.backend = placement->backend,
                                .device = placement->device.index,
                                .checking = context->options.check,
                                .shared_limit = context->options.chip_limit,
                                .fault = &context->fault};
    struct gpu_selection selection = {0};
    if (is_owner) {
        selection = gpu_select(&pattern);
        context->owners = &context->as_owner;
        owners_open(context->owners, owners, context->size > 1 ? context->rank : -1, &pattern,
                    context->options.memory_limit);
        context->owners->gpu.memory.neighbours = count_sharers(owners, placement);
    }
    team_open(&context->team, team, owner, slot_bytes, &pattern, &context->as_owner.gpu);
    if (agree_by_mpi(context)) {
        if (is_owner)
            transport_choose(context->owners, (enum transport_choice)context->options.transport);
        describe_binding(context, placement);
        context_agree(context);
    }
    gpu_restore(selection);
}

static void bind_ranks(hoist_context *context,
                       const struct gpu_backend *(*substitute)(const struct gpu_backend *))
{
    MPI_Comm node = comm_split_by_node(context->comm), team;
    struct placement placement;
    const int64_t slot_bytes = form_team(context, node, &placement, &team);
    const bool is_owner = slot_bytes > 0 && placement.assignment.owner == comm_rank(node);
    context->spare_cores = owners_have_spare_cores(context->comm, node, is_owner);
    if (slot_bytes > 0) {
        if (substitute)
            placement.backend = substitute(placement.backend);
        open_team(context, &placement, is_owner, team, slot_bytes);
        context->team.cores = find_team_cores(team, node);
    }
    comm_free(&node);
}

struct gpu_selection context_select(hoist_context *context)
{
    return context->owners ? gpu_select(context->owners->queue) : (struct gpu_selection){0};
}

static void release(hoist_context *context)
{
    if (--context->references > 0)
        return;
    worker_stop(context);
    const struct gpu_selection selection = context_select(context);
    team_close(&context->team);
    owners_close(&context->as_owner);
    gpu_restore(selection);
    comm_free(&context->comm);
    free(context);
}

static bool check_communicator(MPI_Comm comm, struct fault *fault)
{
    int started, ended, joins_two = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "a context needs MPI, which is %s",
                  ended ? "already finalized" : "not initialized");
    else if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &joins_two) || joins_two)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "comm is %s",
                  joins_two ? "an intercommunicator" : "MPI_COMM_NULL");
    return !faulted(fault);
}

/* Takes over `comm`. */
static hoist_status
open_context(MPI_Comm comm, const char *options,
             const struct gpu_backend *(*substitute)(const struct gpu_backend *),
             hoist_context **result)
{
    hoist_context start = {
        .references = 1, .comm = comm, .rank = comm_rank(comm), .size = comm_size(comm)};
    options_read(&start.options, options, &start.fault);

    hoist_context *context = result ? malloc(sizeof *context) : NULL;
    if (!context)
        fault_set(&start.fault, result ? HOIST_ERROR_MEMORY : HOIST_ERROR_ARGUMENT,
                  result ? "no host memory for a context" : "context is NULL");
    const struct consensus consensus = {
        options_hash(&start.options, HOIST_SCOPE_CONTEXT),
        "the context's options, of which only devices and memory_limit may differ"};
    if (!agree_on(start.comm, &start.fault, consensus) || !context) {
        comm_free(&start.comm);
        free(context);
        return fault_report(&start.fault);
    }
    *context = start;
    int threads = MPI_THREAD_MULTIPLE;
    if (comm != COMM_ALONE)
        MPI_Query_thread(&threads);
    comm_allreduce(context->comm, &threads, 1, MPI_INT, MPI_MIN);
    context->mpi_takes_threads = threads == MPI_THREAD_MULTIPLE;
    bind_ranks(context, substitute);
    const hoist_status status = fault_report(&context->fault);
    if (status == HOIST_OK)
        *result = context;
    else
        release(context);
    return status;
}

hoist_status context_create(MPI_Comm comm, const char *options,
                            const struct gpu_backend *(*substitute)(const struct gpu_backend *),
                            hoist_context **result)
{
    struct fault fault = {0};
    MPI_Comm own;
    if (result)
        *result = NULL;
    if (!check_communicator(comm, &fault))
        return fault_report(&fault);
    MPI_Comm_dup(comm, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
    return open_context(own, options, substitute, result);
}

hoist_status hoist_context_create_serial(const char *options, hoist_context **context)
{
    if (context)
        *context = NULL;
    return open_context(COMM_ALONE, options, NULL, context);
}

hoist_status hoist_context_create(MPI_Comm comm, const char *options, hoist_context **context)
{
    return context_create(comm, options, NULL, context);
}

hoist_status hoist_context_destroy(hoist_context *context)
{
    if (context)
        release(context);
    return HOIST_OK;
}

hoist_status hoist_context_trim(hoist_context *context)
{
    if (!context)
        return report_null(__func__, "context");
    context_await_tasks(context);
    const struct gpu_selection selection = context_select(context);
    if (context->owners)
        pool_trim(&context->owners->gpu.memory);
    gpu_restore(selection);
    return fault_report(&context->fault);
}

hoist_status hoist_context_set_progress(hoist_context *context, hoist_progress_function progress,
                                        void *user)
{
    if (!context)
        return report_null(__func__, "context");
    context_await_tasks(context);
    context->progress = progress;
    context->progress_user = user;
    return HOIST_OK;
}

hoist_status hoist_context_get_binding(const hoist_context *context, hoist_binding *binding)
{
    if (!context)
        return report_null(__func__, "context");
    return report_struct("binding", binding, &context->binding, sizeof *binding);
}

hoist_status hoist_context_get_counters(const hoist_context *context, hoist_counters *counters)
{
    if (!context)
        return report_null(__func__, "context");
    context_await_tasks(context);
    const struct pool *pool = &context->as_owner.gpu.memory;
    const hoist_counters now = {.bytes_in = context->team.bytes_in,
                                .bytes_out = context->team.bytes_out,
                                .bytes_through_host = context->team.bytes_through_host,
                                .messages_sent = context->as_owner.channel.messages_sent,
                                .bytes_sent = context->as_owner.channel.bytes_sent,
                                .device_allocations = pool->allocations,
                                .device_bytes = pool->held,
                                .device_bytes_peak = pool->peak,
                                .device_bytes_used = pool->used};
    return report_struct("counters", counters, &now, sizeof now);
}

hoist_status hoist_context_measure_transports(hoist_context *context, hoist_transports *transports)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    struct owners *owners = context->owners;
    hoist_transports found = {0};
    check_struct(&context->fault, "transports", transports, sizeof *transports);
    if (context_agree(context) && owners && owners->size > 1)
        found = transports_measure(owners, (enum transport_choice)context->options.transport);
    if (context_agree(context))
        context_broadcast(context, &found, sizeof found);
    const hoist_status status = call_leave(call);
    return status == HOIST_OK ? report_struct("transports", transports, &found, sizeof found)
                              : status;
}

void *context_new_object(hoist_context *context, size_t size)
{
    void *object = calloc(1, size);
    if (object)
        context->references++;
    else
        fault_set(&context->fault, HOIST_ERROR_MEMORY, "no host memory for %zu more bytes", size);
    return object;
}

void context_free_object(hoist_context *context, void *object)
{
    if (!object)
        return;
    free(object);
    release(context);
}

struct scope context_scope(hoist_context *context)
{
    return (struct scope){context->owners ? &context->owners->gpu : NULL, &context->fault, NULL};
}

/* Device discovery. Initializing the CUDA driver is slow and guests should not need it. So among
 * the ranks of a node whose environments show the same devices, only the first, their prober, lists
 * them. The node's rank 0 gathers the lists, merges them by UUID, asks hwloc for locality if there
 * are several devices, runs bind_node, and scatters the result. */
#include "dist/team/discovery.h"

#include "core/agree.h"
#include "core/hash.h"
#include "dist/team/backend_choice.h"
#include "dist/team/locality.h"
#include "gpu/gpu.h"
#include "launcher/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* What each rank sends to the node's rank 0. */
struct report {
    int prober; /* the rank on the node whose device list holds for this one */
    struct launch launch;
    cpu_set_t cpus;
    int device_count;
    struct gpu_device devices[NODE_DEVICE_LIMIT];
};

struct search {
    MPI_Comm comm, node;
    int node_rank, node_size;
    const struct options *options;
    struct scope scope;
    struct report own;
};

/* A hash of everything that decides which devices this process may use. Slurm hides devices through
 * the task's control group. */
static uint64_t visibility(const struct options *options)
{
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
    uint64_t hash = hash_bytes(0, options->devices, strlen(options->devices));
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        hash = hash_bytes(hash + i, value, value ? strlen(value) + 1 : 0);
    }
    char groups[4096];
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file) {
        hash = hash_bytes(hash, groups, fread(groups, 1, sizeof groups, file));
        fclose(file);
    }
    return hash;
}

static bool search_agree(struct search *search)
{
    return agree_on(search->comm, search->scope.fault, (struct consensus){0});
}

static bool choose_prober(struct search *search)
{
    uint64_t *keys = scope_host(&search->scope, search->node_size, sizeof *keys);
    if (!search_agree(search))
        return false;
    const uint64_t key = visibility(search->options);
    comm_allgather(search->node, &key, sizeof key, keys);
    while (keys[search->own.prober] != key)
        search->own.prober++;
    return true;
}

/* Lists the back end's devices, and fails everywhere if some node has none. */
static bool probe(void *caller, const struct gpu_backend *backend, struct fault *fault)
{
    struct search *search = caller;
    struct report *own = &search->own;
    struct fault why = {0};
    if (own->prober == search->node_rank)
        own->device_count =
            backend_list(backend, search->options, own->devices, NODE_DEVICE_LIMIT, &why);
    int most = own->device_count;
    comm_allreduce(search->node, &most, 1, MPI_INT, MPI_MAX);
    if (most == 0 && search->node_rank == 0) {
        char host[64] = "";
        gethostname(host, sizeof host - 1);
        fault_set_verbatim(fault, HOIST_ERROR_DEVICE, "no usable GPU on %s (%s)", host,
                           why.message);
    }
    return agree(search->comm, fault, -1, (struct consensus){0});
}

bool device_has_name(const struct gpu_device *device, const char *word, size_t length)
{
    char index[16];
    snprintf(index, sizeof index, "%d", device->index);
    if (strspn(word, "0123456789") >= length)
        return length == strlen(index) && strncmp(word, index, length) == 0;
    return length > strlen("GPU-") && strncasecmp(word, device->uuid, length) == 0;
}

/* Keeps the devices that the option names. A name must fit a device on at least one node. */
static bool keep_named_devices(struct search *search)
{
    struct report *own = &search->own;
    const char *list = search->options->devices;
    const bool all = strcmp(list, "all") == 0;
    unsigned char found[sizeof(option_text)] = {0}; /* at each word's position in the list */
    int kept = 0;
    for (int d = 0; d < own->device_count; d++) {
        bool named = all;
        for (size_t at = 0; !all && at <= strlen(list); at += strcspn(list + at, ",") + 1)
            if (device_has_name(&own->devices[d], list + at, strcspn(list + at, ",")))
                named = (found[at] = 1);
        if (named)
            own->devices[kept++] = own->devices[d];
    }
    own->device_count = kept;
    MPI_Comm same_list =
        comm_split(search->comm, (int)(hash_bytes(0, list, strlen(list)) >> 34), 0);
    comm_allreduce(same_list, found, sizeof found, MPI_UNSIGNED_CHAR, MPI_MAX);
    comm_free(&same_list);
    for (size_t at = 0; !all && at <= strlen(list); at += strcspn(list + at, ",") + 1)
        if (!found[at])
            fault_set(search->scope.fault, HOIST_ERROR_OPTION,
                      "option devices names \"%.*s\", which is no device's index or UUID here; "
                      "`hoist devices` lists them",
                      (int)smaller((int64_t)strcspn(list + at, ","), 64), list + at);
    return search_agree(search);
}

/* Adds a report's devices to the node's, and returns which of the node's they are. */
static uint64_t merge_devices(const struct report *report, const struct gpu_device **devices,
                              int *count)
{
    uint64_t visible = 0;
    for (int i = 0; i < report->device_count; i++) {
        int d = 0;
        while (d < *count && strcmp(devices[d]->uuid, report->devices[i].uuid) != 0)
            d++;
        if (d == NODE_DEVICE_LIMIT)
            continue;
        if (d == *count)
            devices[(*count)++] = &report->devices[i];
        visible |= (uint64_t)1 << d;
    }
    return visible;
}

/* On the node's rank 0: computes every rank's placement from their reports. */
static void place_node(struct search *search, const struct gpu_backend *backend,
                       const struct report *reports, struct placement *placements)
{
    const int size = search->node_size;
    struct node_rank *ranks = scope_host(&search->scope, size, sizeof *ranks);
    const cpu_set_t **cpus = scope_host(&search->scope, size, sizeof(cpu_set_t *));
    struct assignment *assignments = scope_host(&search->scope, size, sizeof *assignments);
    if (!assignments)
        return;
    const struct gpu_device *devices[NODE_DEVICE_LIMIT];
    uint64_t device_numa_nodes[NODE_DEVICE_LIMIT] = {0};
    struct node node = {size,
                        ranks,
                        0,
                        device_numa_nodes,
                        reports[0].launch.size,
                        strcmp(search->options->devices, "all") != 0};
    for (int i = 0; i < size; i++) {
        ranks[i].visible = merge_devices(&reports[reports[i].prober], devices, &node.device_count);
        ranks[i].launcher_rank = reports[i].launch.rank;
        cpus[i] = &reports[i].cpus;
    }
    if (node.device_count > 1 && !backend->is_host)
        find_numa_nodes(cpus, ranks, size, devices, device_numa_nodes, node.device_count);

    const int team_size = (int)larger(search->options->team_size, backend->is_host);
    if (!bind_node(&node, team_size, assignments)) {
        fault_set(search->scope.fault, HOIST_ERROR_OPTION,
                  "option devices=%.200s leaves this rank's node without a device",
                  search->options->devices);
        return;
    }
    for (int i = 0; i < size; i++) {
        const struct gpu_device *device = reports[reports[assignments[i].owner].prober].devices;
        while (strcmp(device->uuid, devices[assignments[i].device]->uuid) != 0)
            device++;
        placements[i] = (struct placement){.assignment = assignments[i], .device = *device};
    }
}

static bool receive_placement(struct search *search, const struct gpu_backend *backend,
                              struct placement *placement)
{
    const int count = search->node_rank == 0 ? search->node_size : 0;
    struct report *reports = scope_host(&search->scope, count, sizeof *reports);
    struct placement *placements = scope_host(&search->scope, count, sizeof *placements);
    if (!search_agree(search))
        return false;
    comm_gather(search->node, &search->own, sizeof *reports, reports);
    if (search->node_rank == 0)
        place_node(search, backend, reports, placements);
    comm_scatter(search->node, placements, sizeof *placement, placement);
    placement->backend = backend;
    return search_agree(search);
}

bool discover_placement(MPI_Comm comm, MPI_Comm node, const struct options *options,
                        struct placement *placement, struct fault *fault)
{
    struct search search = {.comm = comm, .node = node, .options = options, .scope.fault = fault};
    const int size = comm_size(comm), rank = comm_rank(comm);
    search.node_rank = comm_rank(node);
    search.node_size = comm_size(node);
    search.own.launch = read_launcher();
    sched_getaffinity(0, sizeof search.own.cpus, &search.own.cpus);

    const bool notifies = size > 1 ? rank == 0 : search.own.launch.rank == 0;
    const struct gpu_backend *backend =
        choose_prober(&search) ? backend_choose(options, probe, &search, notifies, fault) : NULL;
    const bool placed =
        backend && keep_named_devices(&search) && receive_placement(&search, backend, placement);
    scope_close(&search.scope);
    return placed;
}

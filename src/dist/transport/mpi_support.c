/* Finds out whether the running MPI is CUDA-aware. MPIX_Query_cuda_support alone is not enough:
 * Open MPI 4 returns a constant of its build, and Open MPI 5 answers for its accelerator component,
 * while the pointer goes to whichever point-to-point layer (PML) was selected. Of those only UCX
 * can be queried. All symbols are looked up by name, because the MPI that runs may not be the one
 * that Hoist was built against. */
#include "dist/transport/mpi_support.h"

#include "dist/team/binding.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The start of Open MPI's mca_base_component_t, the same since its version 2. */
struct mca_component {
    int mca_version[3];
    char project[16];
    int project_version[3];
    char framework[32];
    int framework_version[3];
    char name[64];
};

/* The starts of ucp_params_t and ucp_context_attr_t. UCX touches only the fields of the mask. */
struct ucx_parameters {
    uint64_t field_mask, features, rest[30];
};

struct ucx_attributes {
    uint64_t field_mask;
    size_t request_size;
    int thread_mode;
    uint64_t memory_types;
};

enum { UCX_FEATURES = 1, UCX_TAG_MATCHING = 1, UCX_MEMORY_TYPES = 4, UCX_CUDA_MEMORY = 2 };

struct ucx {
    void (*get_version)(unsigned *major, unsigned *minor, unsigned *release);
    int8_t (*config_read)(const char *prefix, const char *file, void **config);
    void (*config_release)(void *config);
    int8_t (*init_version)(unsigned major, unsigned minor, const struct ucx_parameters *parameters,
                           const void *config, void **context);
    int8_t (*context_query)(void *context, struct ucx_attributes *attributes);
    void (*cleanup)(void *context);
};

#define FIND_UCX(name) (*(void **)&ucx.name = mpi->find("ucp_" #name))

/* Opens a context with the settings that Open MPI's has, and asks for its kinds of memory. Before
 * 1.13 UCX can take the memory of a statically linked CUDA runtime, as Hoist's is, for the host's.
 */
static enum support ucx_support(const struct mpi_library *mpi)
{
    struct ucx ucx;
    unsigned major, minor, release;
    void *config, *context;
    if (!FIND_UCX(get_version) || !FIND_UCX(config_read) || !FIND_UCX(config_release) ||
        !FIND_UCX(init_version) || !FIND_UCX(context_query) || !FIND_UCX(cleanup))
        return SUPPORT_NOT_THROUGH_UCX;
    ucx.get_version(&major, &minor, &release);
    if (major != 1 || minor < 13 || ucx.config_read("MPI", NULL, &config) != 0)
        return SUPPORT_NOT_THROUGH_UCX;
    const struct ucx_parameters parameters = {UCX_FEATURES, UCX_TAG_MATCHING, {0}};
    struct ucx_attributes attributes = {.field_mask = UCX_MEMORY_TYPES};
    enum support support = SUPPORT_NOT_THROUGH_UCX;
    if (ucx.init_version(major, minor, &parameters, config, &context) == 0) {
        if (ucx.context_query(context, &attributes) == 0)
            support =
                attributes.memory_types & UCX_CUDA_MEMORY ? SUPPORT_KNOWN : SUPPORT_NOT_IN_UCX;
        ucx.cleanup(context);
    }
    ucx.config_release(config);
    return support;
}

/* Open MPI 4's own transports copy with memcpy unless opal_cuda_support is on. Even then some do,
 * and its shared-memory transport aborts if CUDA's IPC fails. */
static enum support open_mpi_support(const struct mpi_library *mpi, const struct mca_component *pml)
{
    if (strcmp(pml->name, "ucx") == 0)
        return ucx_support(mpi);
    const bool *enabled = mpi->find("opal_cuda_support");
    return pml->project_version[0] < 5 && enabled && !*enabled ? SUPPORT_SWITCHED_OFF
                                                               : SUPPORT_NOT_THROUGH_UCX;
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *found = getenv(variable);
    return found && strcmp(found, value) == 0;
}

/* MPICH's answer follows its run-time setting, and Cray's does not start with that setting unless
 * its GPU library is linked. */
static enum support stated_support(const struct mpi_library *mpi, bool cray)
{
    int (*query)(void);
    *(void **)&query = mpi->find("MPIX_Query_cuda_support");
    if (query && !query())
        return SUPPORT_DENIED;
    if (cray)
        return is_set_to("MPICH_GPU_SUPPORT_ENABLED", "1") ? SUPPORT_KNOWN : SUPPORT_NOT_STATED;
    const struct mca_component *pml = mpi->find("mca_pml_base_selected_component");
    if (query && pml)
        return open_mpi_support(mpi, pml);
    return query && strncmp(mpi->version, "MPICH", strlen("MPICH")) == 0 ? SUPPORT_KNOWN
                                                                         : SUPPORT_NOT_STATED;
}

/* Within a node MPI maps the peer's memory by CUDA's IPC, and aborts if a control group keeps this
 * process from the peer's device. */
enum support library_support(const struct mpi_library *mpi, bool peers_visible)
{
    const bool cray = strstr(mpi->version, "CRAY MPICH") != NULL;
    const enum support stated = stated_support(mpi, cray);
    const bool reaches = peers_visible || (cray && is_set_to("MPICH_GPU_IPC_ENABLED", "0"));
    return stated == SUPPORT_KNOWN && !reaches ? SUPPORT_HIDDEN_DEVICES : stated;
}

/* Open MPI may have opened UCX privately. It keeps the library loaded. */
static void *find_loaded(const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    void *ucx = address ? NULL : dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (ucx) {
        address = dlsym(ucx, symbol);
        dlclose(ucx);
    }
    return address;
}

static bool sees_peers(const struct channel *channel)
{
    const struct gpu_queue *queue = &channel->gpu->queue;
    struct gpu_device devices[NODE_DEVICE_LIMIT], own = {0};
    struct fault ignored = {0};
    const int count =
        queue->backend->runtime->discover(queue->checking, devices, NODE_DEVICE_LIMIT, &ignored);
    for (int d = 0; d < count; d++)
        if (devices[d].index == queue->device)
            own = devices[d];
    MPI_Comm node;
    int peers, seen = 0;
    MPI_Comm_split_type(channel->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &peers);
    for (int peer = 0; peer < peers; peer++) {
        struct gpu_device theirs = own;
        MPI_Bcast(theirs.uuid, sizeof theirs.uuid, MPI_CHAR, peer, node);
        int d = 0;
        while (d < count && strcmp(devices[d].uuid, theirs.uuid) != 0)
            d++;
        seen += d < count;
    }
    MPI_Comm_free(&node);
    return seen == peers;
}

enum support channel_support(const struct channel *channel)
{
    const struct gpu_queue *queue = &channel->gpu->queue;
    if (queue->backend->is_host)
        return queue->checking ? SUPPORT_DENIED : SUPPORT_KNOWN;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    const struct mpi_library mpi = {version, find_loaded};
    int least = (int)library_support(&mpi, sees_peers(channel));
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT, MPI_MIN, channel->comm);
    return (enum support)least;
}

#define OVER_UCX                                                                                   \
    "--mca opal_cuda_support 1 --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"

const char *support_advice(enum support support)
{
    static const char *const advice[] = {
        [SUPPORT_DENIED] = "this MPI does not take device pointers; use one that is built with "
                           "CUDA. Open MPI 5 may need " OVER_UCX,
        [SUPPORT_NOT_IN_UCX] = "this MPI's UCX does not take device pointers; use one that is "
                               "built with CUDA, and keep cuda_copy in UCX_TLS",
        [SUPPORT_SWITCHED_OFF] = "this MPI does not take device pointers while opal_cuda_support "
                                 "is off; launch with " OVER_UCX,
        [SUPPORT_NOT_STATED] = "this MPI is not known to take device pointers; if it does, set "
                               "transport=direct. Cray MPICH needs MPICH_GPU_SUPPORT_ENABLED=1",
        [SUPPORT_NOT_THROUGH_UCX] =
            "Open MPI is known to take device pointers only through UCX "
            "1.13 or later; launch with " OVER_UCX ", or set transport=direct if yours works",
        [SUPPORT_HIDDEN_DEVICES] = "owners on one node do not see each other's GPUs, at which MPI "
                                   "may abort; let each task see all of them, as with Slurm's "
                                   "--gpus-per-node, or set transport=direct if yours works",
        [SUPPORT_KNOWN] = ""};
    return advice[support];
}

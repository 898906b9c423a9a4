/* No device pointer reaches an MPI that is not known to take it. The MPIs here are imitated. */
#include "spy.h"

#include "dist/transport/mpi_support.h"

/* What the imitated MPI says of itself. */
static struct imitation {
    const char *version;
    int query;       /* MPIX_Query_cuda_support's answer, or -1 if there is no such function */
    const char *pml; /* Open MPI's, or NULL */
    int major;
    bool cuda_support;
    unsigned ucx_minor;
    uint64_t memory_types;
} imitated;

static int ucx_objects;

#pragma GCC visibility push(default)
int MPIX_Query_cuda_support(void);
#pragma GCC visibility pop

int MPIX_Query_cuda_support(void)
{
    return imitated.query;
}

int MPI_Get_library_version(char *version, int *length)
{
    if (!imitated.version)
        return PMPI_Get_library_version(version, length);
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", imitated.version);
    return MPI_SUCCESS;
}

static void ucx_version(unsigned *major, unsigned *minor, unsigned *release)
{
    *major = 1;
    *minor = imitated.ucx_minor;
    *release = 0;
}

static int8_t ucx_read(const char *prefix, const char *file, void **config)
{
    CHECK(strcmp(prefix, "MPI") == 0 && !file);
    *config = &ucx_objects;
    ucx_objects++;
    return 0;
}

static int8_t ucx_init(unsigned major, unsigned minor, const void *parameters, const void *config,
                       void **context)
{
    CHECK(major == 1 && minor == imitated.ucx_minor && parameters && config == &ucx_objects);
    return ucx_read("MPI", NULL, context);
}

/* The kinds of memory are the fourth word of the attributes. */
static int8_t ucx_query(void *context, uint64_t *attributes)
{
    CHECK(context == &ucx_objects && attributes[0] == 4);
    attributes[3] = imitated.memory_types;
    return 0;
}

static void ucx_free(void *object)
{
    --*(int *)object;
}

static void *find_imitated(const char *symbol)
{
    enum { MAJOR_AT = 28, NAME_AT = 84 };
    static _Alignas(int) char component[256];
    const struct {
        const char *name;
        void (*function)(void);
        bool exists;
    } functions[] = {
        {"MPIX_Query_cuda_support", (void (*)(void))MPIX_Query_cuda_support, imitated.query >= 0},
        {"ucp_get_version", (void (*)(void))ucx_version, true},
        {"ucp_config_read", (void (*)(void))ucx_read, true},
        {"ucp_config_release", (void (*)(void))ucx_free, true},
        {"ucp_init_version", (void (*)(void))ucx_init, true},
        {"ucp_context_query", (void (*)(void))ucx_query, true},
        {"ucp_cleanup", (void (*)(void))ucx_free, imitated.ucx_minor > 0}};
    void *address = NULL;
    for (int i = 0; i < COUNT(functions); i++)
        if (functions[i].exists && strcmp(symbol, functions[i].name) == 0)
            memcpy(&address, &functions[i].function, sizeof address);
    if (imitated.pml && strcmp(symbol, "mca_pml_base_selected_component") == 0) {
        memcpy(component + MAJOR_AT, &imitated.major, sizeof imitated.major);
        snprintf(component + NAME_AT, sizeof component - NAME_AT, "%s", imitated.pml);
        return component;
    }
    return imitated.pml && strcmp(symbol, "opal_cuda_support") == 0 ? &imitated.cuda_support
                                                                    : address;
}

static const char cray[] = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)";

static enum support support_of(struct imitation imitation, bool peers_visible)
{
    imitated = imitation;
    const enum support support =
        library_support(&(struct mpi_library){imitation.version, find_imitated}, peers_visible);
    CHECK(ucx_objects == 0 && strlen(support_advice(support)) < sizeof(hoist_transports){0}.advice);
    return support;
}

static void each_mpi_is_judged_by_its_transport(hoist_context *job)
{
    enum { HOST = 1, HOST_AND_CUDA = 7 };
    static const struct {
        struct imitation mpi;
        enum support support;
    } cases[] = {{{"Open MPI", 0, "ucx", 5, true, 22, HOST_AND_CUDA}, SUPPORT_DENIED},
                 {{"Open MPI", 1, "ob1", 4, false, 22, HOST_AND_CUDA}, SUPPORT_SWITCHED_OFF},
                 {{"Open MPI", 1, "ob1", 4, true, 22, HOST_AND_CUDA}, SUPPORT_NOT_THROUGH_UCX},
                 {{"Open MPI", 1, "ob1", 5, false, 0, 0}, SUPPORT_NOT_THROUGH_UCX},
                 {{"Open MPI", 1, "cm", 5, true, 0, 0}, SUPPORT_NOT_THROUGH_UCX},
                 {{"Open MPI", 1, "ucx", 5, true, 22, HOST}, SUPPORT_NOT_IN_UCX},
                 {{"Open MPI", 1, "ucx", 5, true, 0, 0}, SUPPORT_NOT_THROUGH_UCX},
                 {{"Open MPI", 1, "ucx", 4, true, 10, HOST_AND_CUDA}, SUPPORT_NOT_THROUGH_UCX},
                 {{"Open MPI", 1, "ucx", 4, true, 14, HOST_AND_CUDA}, SUPPORT_KNOWN},
                 {{"Open MPI", 1, "ucx", 5, true, 22, HOST_AND_CUDA}, SUPPORT_KNOWN},
                 {{"MPICH Version:\t4.2.0", .query = 0}, SUPPORT_DENIED},
                 {{"MPICH Version:\t4.2.0", .query = 1}, SUPPORT_KNOWN},
                 {{"Another MPI", .query = 1}, SUPPORT_NOT_STATED},
                 {{"Another MPI", .query = -1}, SUPPORT_NOT_STATED},
                 {{cray, .query = -1}, SUPPORT_KNOWN}};
    (void)job;
    setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1);
    unsetenv("MPICH_GPU_IPC_ENABLED");
    for (int i = 0; i < COUNT(cases); i++) {
        const enum support wanted = cases[i].support;
        describe("case %d", i);
        CHECK(support_of(cases[i].mpi, true) == wanted);
        CHECK(support_of(cases[i].mpi, false) ==
              (wanted == SUPPORT_KNOWN ? SUPPORT_HIDDEN_DEVICES : wanted));
    }
    setenv("MPICH_GPU_IPC_ENABLED", "0", 1);
    CHECK(support_of((struct imitation){cray, .query = -1}, false) == SUPPORT_KNOWN);
    unsetenv("MPICH_GPU_IPC_ENABLED");
    unsetenv("MPICH_GPU_SUPPORT_ENABLED");
    CHECK(support_of((struct imitation){cray, .query = -1}, true) == SUPPORT_NOT_STATED);
}

static int only_visible = -1;

static int discover_visible(bool checking, struct gpu_device *devices, int capacity,
                            struct fault *why)
{
    const int count = spy.real->discover(checking, devices, capacity, why);
    if (only_visible >= 0)
        devices[0] = devices[only_visible];
    return only_visible >= 0 ? 1 : count;
}

/* The host back end as a card. In checking mode the real MPI crashes on its addresses. */
static const struct gpu_backend *as_card(const struct gpu_backend *backend)
{
    spy_on(backend);
    spy.backend.is_host = false;
    spy.runtime.discover = discover_visible;
    return &spy.backend;
}

/* Opens a context, solves, and times the transports. */
static hoist_transports open_and_solve(const hoist_context *job, const char *options)
{
    hoist_context *context;
    hoist_transports transports = {.size = sizeof transports};
    OK(context_create(job->comm, context_options(options), as_card, &context));
    struct fixture f = {context, model_grid((struct grid){6, .wall = 1}), .type = HOIST_F64};
    fixture_open(&f);
    AT_MOST(fixture_solve(&f, random_vector(f.model.n, f.type), "rtol=1e-9").residual, 1e-8);
    fixture_close(&f);
    OK(hoist_context_measure_transports(context, &transports));
    OK(hoist_context_destroy(context));
    CHECK(transports.staged > 0);
    return transports;
}

static void a_bare_yes_is_not_believed(hoist_context *job)
{
    imitated = (struct imitation){"Another MPI", .query = 1};
    const hoist_transports transports = open_and_solve(job, "check=1");
    CHECK(transports.direct == 0 && strstr(transports.advice, "take device pointers"));
}

static void hidden_devices_mean_staging(hoist_context *job)
{
    imitated = (struct imitation){cray, .query = 1};
    setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1);
    only_visible = job->rank == job->size - 1 ? job->rank : -1;
    const hoist_transports transports = open_and_solve(job, "check=1 devices=all");
    CHECK(transports.direct == 0 && strstr(transports.advice, "each other's GPUs"));
    only_visible = -1;
}

static void one_doubtful_rank_decides(hoist_context *job)
{
    imitated = (struct imitation){cray, .query = 1};
    setenv("MPICH_GPU_SUPPORT_ENABLED", job->rank == 1 ? "0" : "1", 1);
    CHECK(open_and_solve(job, "check=1").direct == 0);
}

/* Out of checking mode the addresses are real, so the MPI does take them. */
static void a_known_mpi_gets_device_pointers(hoist_context *job)
{
    imitated = (struct imitation){cray, .query = 1};
    setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1);
    CHECK(open_and_solve(job, "check=0").direct > 0);
    unsetenv("MPICH_GPU_SUPPORT_ENABLED");
    CHECK(open_and_solve(job, "check=0 transport=direct").direct > 0);
}

static const struct test tests[] = {
    TEST(each_mpi_is_judged_by_its_transport), TEST(a_bare_yes_is_not_believed),
    TEST(hidden_devices_mean_staging),         TEST(one_doubtful_rank_decides),
    TEST(a_known_mpi_gets_device_pointers),    {0}};
const struct suite suites[] = {{"transport", tests}, {0}};

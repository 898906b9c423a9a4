/* Sparse factorizations by cuDSS, in Hoist's order and with memory from Hoist's pool.
 *
 * cuDSS pivots only within a supernode. A factor beyond the device uses its hybrid mode, which
 * keeps the factor in host memory and brings a part at a time. */
#include "gpu/cuda/cudss_api.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Positions in the array of CUDSS_DATA_MEMORY_ESTIMATES. */
enum { PEAK_DEVICE = 1, HYBRID_LEAST_DEVICE = 4, HYBRID_HOST = 5, ESTIMATES = 16 };

struct library_factor {
    const struct dss_api *api;
    struct gpu *gpu;
    struct scope scope; /* all that cuDSS has on the device */
    struct factor_problem problem;
    struct dss_group group;
    void *handle, *config, *data, *matrix;
    bool hybrid;
    bool overflowed; /* an allocation went to host memory */
    int status;      /* cuDSS's first error */
    const char *failed_call;
};

static const cudaDataType data_types[SCALAR_TYPES] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                                      CUDA_C_64F};

/* Calls cudssName unless an earlier call has failed. */
#define CALL(f, name, ...)                                                                         \
    ((f)->status ? 0                                                                               \
                 : ((f)->failed_call = "cudss" #name, (f)->status = (f)->api->name(__VA_ARGS__)))

static cudaStream_t stream_of(const struct library_factor *f)
{
    return cuda_state(&f->gpu->queue)->stream;
}

/* An owner whose allocation failed would leave the others waiting in cuDSS. So what the estimates
 * missed and the pool refuses goes to host memory, which kernels reach over the link. */
static int allocate(void *self, void **memory, size_t bytes, cudaStream_t stream)
{
    struct library_factor *f = self;
    const struct fault before = *f->scope.fault;
    /* cuDSS expects NULL for no bytes, as from cudaMalloc. */
    *memory = NULL;
    if (bytes == 0)
        return 0;
    if (stream != stream_of(f))
        cudaStreamSynchronize(stream_of(f));
    *memory = scope_device(&f->scope, (int64_t)bytes, 1);
    if (*memory)
        return 0;
    *f->scope.fault = before;
    f->overflowed = true;
    return cudaHostAlloc(memory, bytes, cudaHostAllocMapped) != cudaSuccess;
}

static int release(void *self, void *memory, size_t bytes, cudaStream_t stream)
{
    struct library_factor *f = self;
    (void)bytes;
    if (stream != stream_of(f))
        cudaStreamSynchronize(stream);
    if (!memory || scope_free(&f->scope, memory))
        return 0;
    cudaStreamSynchronize(stream);
    return cudaFreeHost(memory) != cudaSuccess;
}

static int64_t most_of(const struct library_factor *f, int64_t value)
{
    if (f->problem.owners)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, f->group.comm);
    return value;
}

/* Whether no owner has met an error. */
static bool all_well(struct library_factor *f)
{
    const int status = (int)most_of(f, f->status);
    f->status = f->status ? f->status : status;
    return status == DSS_STATUS_SUCCESS;
}

static void configure(struct library_factor *f, int parameter, int value)
{
    CALL(f, ConfigSet, f->config, parameter, &value, sizeof value);
}

static void get(struct library_factor *f, int parameter, void *value, size_t bytes)
{
    size_t written;
    CALL(f, DataGet, f->handle, f->data, parameter, value, bytes, &written);
}

static void execute(struct library_factor *f, int phase, int64_t count, void *b, void *x)
{
    const int64_t n = f->problem.n;
    const cudaDataType type = data_types[f->problem.type];
    void *rhs = NULL, *solution = NULL;
    CALL(f, MatrixCreateDn, &rhs, n, count, n, b, type, DSS_LAYOUT_COL_MAJOR);
    CALL(f, MatrixCreateDn, &solution, n, count, n, x, type, DSS_LAYOUT_COL_MAJOR);
    if (all_well(f))
        CALL(f, Execute, f->handle, phase, f->config, f->data, f->matrix, solution, rhs);
    if (rhs)
        f->api->MatrixDestroy(rhs);
    if (solution)
        f->api->MatrixDestroy(solution);
}

static void close_session(struct library_factor *f)
{
    cudaStreamSynchronize(stream_of(f));
    if (f->matrix)
        f->api->MatrixDestroy(f->matrix);
    if (f->data)
        f->api->DataDestroy(f->handle, f->data);
    if (f->config)
        f->api->ConfigDestroy(f->config);
    if (f->handle)
        f->api->Destroy(f->handle);
    scope_close(&f->scope);
    f->handle = f->config = f->data = f->matrix = NULL;
    f->overflowed = false;
}

static void join_owners(struct library_factor *f)
{
    char layer[PATH_MAX];
    if (!dss_open_layer(layer, f->scope.fault))
        f->status = DSS_STATUS_EXECUTION_FAILED;
    CALL(f, SetCommLayer, f->handle, layer);
}

static void describe_matrix(struct library_factor *f)
{
    const struct factor_problem *p = &f->problem;
    static const int types[FACTOR_FORMS][2] = {
        [SPARSE_LU] = {DSS_MTYPE_GENERAL, DSS_MTYPE_GENERAL},
        [SPARSE_LDL] = {DSS_MTYPE_SYMMETRIC, DSS_MTYPE_HERMITIAN},
        [SPARSE_CHOLESKY] = {DSS_MTYPE_SPD, DSS_MTYPE_HPD}};
    const size_t index = sizeof(int32_t);
    CALL(f, MatrixCreateCsr, &f->matrix, p->n, p->n, p->entries, p->starts, NULL, p->columns,
         p->values, CUDA_R_64I, CUDA_R_32I, data_types[p->type],
         types[p->form][scalar_is_complex(p->type)],
         p->form == SPARSE_LU ? DSS_MVIEW_FULL : DSS_MVIEW_UPPER, DSS_BASE_ZERO);
    configure(f, DSS_CONFIG_ND_NLEVELS, p->levels);
    CALL(f, DataSet, f->handle, f->data, DSS_DATA_USER_PERM, p->order, (size_t)p->n * index);
    CALL(f, DataSet, f->handle, f->data, DSS_DATA_USER_ND_PARTITION_TREE, p->tree,
         (((size_t)1 << p->levels) - 1) * index);
}

/* Each factor has a handle of its own, since one handle serves only one scalar type. */
static bool open_session(struct library_factor *f, int64_t estimates[ESTIMATES])
{
    const struct dss_allocator allocator = {f, allocate, release, "hoist"};
    if (f->hybrid && f->problem.repeatable)
        return false;
    CALL(f, Create, &f->handle);
    CALL(f, SetStream, f->handle, stream_of(f));
    CALL(f, SetDeviceMemHandler, f->handle, &allocator);
    if (f->problem.owners)
        join_owners(f);
    CALL(f, ConfigCreate, &f->config);
    CALL(f, DataCreate, f->handle, &f->data);
    for (int i = 0; f->problem.owners && i < 2; i++)
        CALL(f, DataSet, f->handle, f->data, i ? DSS_DATA_COMM_HOST : DSS_DATA_COMM_DEVICE,
             &f->group, sizeof(void *));
    configure(f, DSS_CONFIG_MATCHING_ALG, DSS_MATCHING_ALG_NONE);
    configure(f, DSS_CONFIG_HYBRID_MEMORY_MODE, f->hybrid);
    configure(f, DSS_CONFIG_DETERMINISTIC_MODE, f->problem.repeatable);
    if (f->problem.form == SPARSE_LDL)
        configure(f, DSS_CONFIG_PIVOT_TYPE, DSS_PIVOT_DIAGONAL);
    describe_matrix(f);
    execute(f, DSS_PHASE_ANALYSIS, 1, NULL, NULL);
    if (all_well(f))
        get(f, DSS_DATA_MEMORY_ESTIMATES, estimates, ESTIMATES * sizeof *estimates);
    return all_well(f);
}

static void destroy(struct library_factor *f)
{
    close_session(f);
    if (f->problem.owners)
        MPI_Comm_free(&f->group.comm);
    free(f);
}

/* A CUDA error is a fault. Any other failure leaves the next library to try. */
static void explain_failure(struct library_factor *f, struct fault *refusal)
{
    cudaGetLastError();
    if (!cuda_check(&f->gpu->queue, cudaStreamSynchronize(stream_of(f)), "cuDSS"))
        return;
    fault_set(refusal,
              f->status == DSS_STATUS_ALLOC_FAILED ? HOIST_ERROR_MEMORY : HOIST_ERROR_DEVICE,
              "%s failed with status %d", f->failed_call, f->status);
}

/* Gives the hybrid mode its share of the device, and returns whether both memories suffice. */
static bool limit_hybrid(struct library_factor *f, const int64_t estimates[ESTIMATES],
                         int64_t available, struct fault *refusal)
{
    const int64_t least = estimates[HYBRID_LEAST_DEVICE], limit = (least + available) / 2;
    const int64_t host = gpu_host_backend.runtime->free_bytes(&f->gpu->queue);
    if (!most_of(f, least > available || estimates[HYBRID_HOST] > host)) {
        CALL(f, ConfigSet, f->config, DSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, &limit, sizeof limit);
        return true;
    }
    fault_set(refusal, HOIST_ERROR_MEMORY,
              "the factor needs %lld bytes on the device, or %lld there and %lld of host memory; "
              "%lld and %lld are available",
              (long long)estimates[PEAK_DEVICE], (long long)least,
              (long long)estimates[HYBRID_HOST], (long long)available, (long long)host);
    return false;
}

static struct library_factor *analyse(struct gpu *gpu, const struct factor_problem *problem,
                                      struct fault *refusal)
{
    struct library_factor own = {dss_open(refusal), gpu, scope_open(gpu), .problem = *problem};
    struct library_factor *f = malloc(sizeof *f);
    const int64_t available = larger(pool_available(&gpu->memory) - problem->spare_bytes, 0);
    int64_t estimates[ESTIMATES] = {0};
    if (problem->owners)
        MPI_Comm_dup(problem->owners->comm, &own.group.comm);
    if (most_of(&own, !f) || !f) {
        fault_set(own.scope.fault, HOIST_ERROR_MEMORY, "no host memory for a factor's handle");
        if (problem->owners)
            MPI_Comm_free(&own.group.comm);
        free(f);
        return NULL;
    }
    *f = own;
    f->group = (struct dss_group){&f->group, problem->owners, own.group.comm};
    f->hybrid = most_of(f, problem->factor_bytes / (problem->owners ? problem->owners->size : 1) >
                               available);
    bool ready = open_session(f, estimates);
    if (ready && !f->hybrid && most_of(f, estimates[PEAK_DEVICE] > available)) {
        close_session(f);
        f->hybrid = true;
        ready = open_session(f, estimates);
    }
    if (f->hybrid && problem->repeatable)
        fault_set(refusal, HOIST_ERROR_MEMORY,
                  "with repeatable=1 the factor must fit the device, which has %lld bytes free",
                  (long long)available);
    if (!ready)
        explain_failure(f, refusal);
    if (ready && (!f->hybrid || limit_hybrid(f, estimates, available, refusal)))
        return f;
    destroy(f);
    return NULL;
}

static struct factor_outcome factor(struct library_factor *f, struct factor_pivots pivots)
{
    int32_t info = 0, small = 0, inertia[2] = {0};
    f->status = DSS_STATUS_SUCCESS;
    CALL(f, ConfigSet, f->config, DSS_CONFIG_PIVOT_EPSILON, &pivots.threshold, sizeof(double));
    CALL(f, DataSet, f->handle, f->data, DSS_DATA_INFO, &info, sizeof info);
    execute(f, DSS_PHASE_FACTORIZATION, 1, NULL, NULL);
    if (all_well(f)) {
        get(f, DSS_DATA_INFO, &info, sizeof info);
        get(f, DSS_DATA_NPIVOTS, &small, sizeof small);
        if (f->problem.form == SPARSE_LDL)
            get(f, DSS_DATA_INERTIA, inertia, sizeof inertia);
    }
    if (!all_well(f))
        explain_failure(f, &(struct fault){0});
    return (struct factor_outcome){.done = !f->status && info == 0,
                                   .in_host_memory = most_of(f, f->hybrid || f->overflowed),
                                   .negative = inertia[1],
                                   .small = small,
                                   .small_row = -1};
}

/* The deterministic mode takes one column at a time. */
static void solve(struct library_factor *f, bool transposed, int64_t count, void *b, void *x)
{
    const int64_t step = f->problem.repeatable ? 1 : count;
    const int64_t column = f->problem.n * scalar_bytes(f->problem.type);
    configure(f, DSS_CONFIG_SOLVE_MODE,
              transposed ? DSS_SOLVE_MODE_TRANSPOSE : DSS_SOLVE_MODE_NORMAL);
    for (int64_t done = 0; done < count; done += step)
        execute(f, DSS_PHASE_SOLVE, step, advance(b, done * column), advance(x, done * column));
    configure(f, DSS_CONFIG_SOLVE_MODE, DSS_SOLVE_MODE_NORMAL);
    if (f->status)
        explain_failure(f, f->scope.fault);
}

/* CUDA loads cuDSS's kernels at their first use, which takes a fifth of a second in all. Solving
 * with a small identity, stored in full, has it do that. */
static void solve_identity(struct gpu *gpu, hoist_type type, enum factor_form form)
{
    enum { ORDER = 48 };
    struct scope scope = scope_open(gpu);
    const int64_t size = scalar_bytes(type);
    int64_t starts[ORDER + 1] = {0};
    int32_t columns[ORDER * ORDER], order[ORDER];
    char *values = scope_host(&scope, (int64_t)ORDER * ORDER, size);
    for (int32_t i = 0; values && i < ORDER; i++) {
        int64_t at = starts[i];
        for (int32_t j = form == SPARSE_LU ? 0 : i; j < ORDER; j++, at++) {
            columns[at] = j;
            if (scalar_is_single(type))
                *(float *)(values + at * size) = (float)(i == j);
            else
                *(double *)(values + at * size) = i == j;
        }
        starts[i + 1] = at;
        order[i] = i;
    }
    struct factor_problem problem = {type,           form,
                                     .n = ORDER,     .entries = starts[ORDER],
                                     .order = order, .tree = (const int32_t[]){0, 0, ORDER},
                                     .levels = 2};
    problem.starts = scope_upload(&scope, starts, ORDER + 1, sizeof *starts);
    problem.columns = scope_upload(&scope, columns, problem.entries, sizeof *columns);
    problem.values = scope_upload(&scope, values, problem.entries, size);
    void *vectors = scope_zeros(&scope, (int64_t)2 * ORDER, size);
    struct library_factor *f = vectors ? analyse(gpu, &problem, &(struct fault){0}) : NULL;
    if (f && factor(f, (struct factor_pivots){.threshold = DBL_EPSILON}).done)
        solve(f, false, 1, vectors, advance(vectors, ORDER * size));
    if (f)
        destroy(f);
    scope_close(&scope);
}

static void warm_up(struct gpu *gpu, hoist_type type, enum factor_form form)
{
    static atomic_bool warm[SCALAR_TYPES][FACTOR_FORMS];
    if (!atomic_exchange(&warm[type][form], true) && dss_open(&(struct fault){0}))
        solve_identity(gpu, type, form);
}

static bool load(struct fault *why)
{
    return dss_open(why) != NULL;
}

const struct factorizer cudss_factorizer = {"cudss", .spreads = true, load,  warm_up,
                                            analyse, factor,          solve, destroy};

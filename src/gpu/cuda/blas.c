/* cuBLAS and cuSOLVER. They take long to load, so each is opened at its first use: guests, and
 * programs that solve only sparse systems, never pay for them. */
#include "gpu/blas.h"
#include "gpu/cuda/cuda.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// clang-format off
#define BLAS_ROUTINES(X) X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasSetStream_v2)
#define SOLVER_ROUTINES(X) \
    X(cusolverGetProperty) X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) \
    X(cusolverDnCreateParams) X(cusolverDnDestroyParams) \
    X(cusolverDnXgetrf_bufferSize) X(cusolverDnXgetrf) \
    X(cusolverDnXpotrf_bufferSize) X(cusolverDnXpotrf) \
    X(cusolverDnXgeqrf_bufferSize) X(cusolverDnXgeqrf) \
    X(cusolverDnXsyevd_bufferSize) X(cusolverDnXsyevd)
// clang-format on

/* The four typed forms of each differ only in what their pointers point to. */
typedef cublasStatus_t gemm_routine(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t,
                                    int64_t, int64_t, const void *, const void *, int64_t,
                                    const void *, int64_t, const void *, void *, int64_t);
typedef cublasStatus_t strided_routine(cublasHandle_t, cublasOperation_t, cublasOperation_t,
                                       int64_t, int64_t, int64_t, const void *, const void *,
                                       int64_t, long long, const void *, int64_t, long long,
                                       const void *, void *, int64_t, long long, int64_t);
typedef cublasStatus_t listed_routine(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t,
                                      int64_t, int64_t, const void *, const void *, int64_t,
                                      const void *, int64_t, const void *, void *, int64_t,
                                      int64_t);
typedef cublasStatus_t herk_routine(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int64_t,
                                    int64_t, const void *, const void *, int64_t, const void *,
                                    void *, int64_t);
typedef cublasStatus_t trsm_routine(cublasHandle_t, cublasSideMode_t, cublasFillMode_t,
                                    cublasOperation_t, cublasDiagType_t, int64_t, int64_t,
                                    const void *, const void *, int64_t, void *, int64_t);

#define SLOT(name) __typeof__(name) *(name);
static struct {
    BLAS_ROUTINES(SLOT)
    SOLVER_ROUTINES(SLOT)
    gemm_routine *gemm[SCALAR_TYPES];
    strided_routine *strided[SCALAR_TYPES];
    listed_routine *listed[SCALAR_TYPES];
    herk_routine *herk[SCALAR_TYPES];
    trsm_routine *trsm[SCALAR_TYPES];
} api;
static struct fault loading_blas, loading_solver;
static pthread_once_t blas_loaded = PTHREAD_ONCE_INIT, solver_loaded = PTHREAD_ONCE_INIT;

struct cuda_libraries {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    void *host_space;
    size_t host_bytes;
};

static const cudaDataType data_types[SCALAR_TYPES] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                                      CUDA_C_64F};
static const cublasOperation_t operations[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};

void *cuda_open_library(const char *name, int version, const char *folder)
{
    const char *const folders[] = {"", folder, HOIST_CUDA_LIBRARIES};
    void *library = NULL;
    for (int i = 0; i < 3 && !library; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%slib%s.so.%d", folders[i], *folders[i] ? "/" : "", name,
                 version);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

static void *open_library(const char *name, int version, struct fault *loading)
{
    void *library = cuda_open_library(name, version, "");
    if (!library)
        fault_set(loading, HOIST_ERROR_DEVICE,
                  "dense routines need the CUDA Toolkit's libraries: %s", dlerror());
    return library;
}

static void find(void *library, const char *name, void *slot, struct fault *loading)
{
    if (library && !(*(void **)slot = dlsym(library, name)))
        fault_set(loading, HOIST_ERROR_DEVICE, "%s", dlerror());
}

static void load_blas(void)
{
    struct fault *loading = &loading_blas;
    void *library = open_library("cublas", CUBLAS_VER_MAJOR, loading);
#define FIND(name) find(library, #name, &api.name, loading);
    BLAS_ROUTINES(FIND)
    for (int type = 0; type < SCALAR_TYPES; type++) {
        char name[48];
        snprintf(name, sizeof name, "cublas%cgemm_v2_64", "SDCZ"[type]);
        find(library, name, &api.gemm[type], loading);
        snprintf(name, sizeof name, "cublas%cgemmStridedBatched_64", "SDCZ"[type]);
        find(library, name, &api.strided[type], loading);
        snprintf(name, sizeof name, "cublas%cgemmBatched_64", "SDCZ"[type]);
        find(library, name, &api.listed[type], loading);
        snprintf(name, sizeof name, "cublas%c%srk_v2_64", "SDCZ"[type],
                 scalar_is_complex((hoist_type)type) ? "he" : "sy");
        find(library, name, &api.herk[type], loading);
        snprintf(name, sizeof name, "cublas%ctrsm_v2_64", "SDCZ"[type]);
        find(library, name, &api.trsm[type], loading);
    }
}

static void load_solver(void)
{
    struct fault *loading = &loading_solver;
    void *library = open_library("cusolver", CUSOLVER_VER_MAJOR, loading);
    SOLVER_ROUTINES(FIND)
}

/* Both libraries use 0 for success. */
static bool check(struct gpu_queue *queue, unsigned status, const char *routine)
{
    if (status != 0)
        fault_set(queue->fault, HOIST_ERROR_DEVICE, "%s failed on device %d with status %u",
                  routine, queue->device, status);
    return status == 0;
}

/* Returns NULL with the fault set. */
static struct cuda_libraries *libraries_of(struct gpu_queue *queue, bool with_solver)
{
    struct cuda_queue *state = cuda_state(queue);
    pthread_once(&blas_loaded, load_blas);
    if (with_solver)
        pthread_once(&solver_loaded, load_solver);
    const struct fault *loading =
        with_solver && !faulted(&loading_blas) ? &loading_solver : &loading_blas;
    if (faulted(loading))
        fault_set(queue->fault, loading->status, "%s", loading->message);
    else if (!state->libraries && !(state->libraries = calloc(1, sizeof *state->libraries)))
        fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for cuBLAS's handles");
    struct cuda_libraries *own = faulted(queue->fault) ? NULL : state->libraries;
    if (own && !with_solver && !own->blas &&
        check(queue, api.cublasCreate_v2(&own->blas), "cublasCreate"))
        check(queue, api.cublasSetStream_v2(own->blas, state->stream), "cublasSetStream");
    if (own && with_solver && !own->solver &&
        check(queue, api.cusolverDnCreate(&own->solver), "cusolverDnCreate"))
        check(queue, api.cusolverDnSetStream(own->solver, state->stream), "cusolverDnSetStream");
    if (own && with_solver && !own->parameters)
        check(queue, api.cusolverDnCreateParams(&own->parameters), "cusolverDnCreateParams");
    return faulted(queue->fault) ? NULL : own;
}

void cuda_close_libraries(struct gpu_queue *queue)
{
    struct cuda_libraries *own = cuda_state(queue)->libraries;
    if (!own)
        return;
    if (own->parameters)
        api.cusolverDnDestroyParams(own->parameters);
    if (own->solver)
        api.cusolverDnDestroy(own->solver);
    if (own->blas)
        api.cublasDestroy_v2(own->blas);
    free(own->host_space);
    free(own);
}

static void multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                     struct block b, struct number beta, struct block c)
{
    const union scalar_value of_product = scalar_value(type, alpha),
                             of_c = scalar_value(type, beta);
    const struct cuda_libraries *own = libraries_of(queue, false);
    if (own)
        check(queue,
              api.gemm[type](own->blas, operations[a.op], operations[b.op], c.rows, c.columns,
                             a.columns, &of_product, a.data, a.leading, b.data, b.leading, &of_c,
                             c.data, c.leading),
              "cuBLAS's gemm");
}

static void multiply_strided(struct gpu_queue *queue, hoist_type type, struct number alpha,
                             const struct block blocks[3], struct number beta,
                             const int64_t strides[3], int64_t count)
{
    const union scalar_value of_product = scalar_value(type, alpha),
                             of_c = scalar_value(type, beta);
    const struct block a = blocks[0], b = blocks[1], c = blocks[2];
    const struct cuda_libraries *own = libraries_of(queue, false);
    if (own && !strides)
        check(queue,
              api.listed[type](own->blas, operations[a.op], operations[b.op], c.rows, c.columns,
                               a.columns, &of_product, a.data, a.leading, b.data, b.leading, &of_c,
                               c.data, c.leading, count),
              "cuBLAS's batched gemm");
    else if (own)
        check(queue,
              api.strided[type](own->blas, operations[a.op], operations[b.op], c.rows, c.columns,
                                a.columns, &of_product, a.data, a.leading, strides[0], b.data,
                                b.leading, strides[1], &of_c, c.data, c.leading, strides[2], count),
              "cuBLAS's batched gemm");
}

static void rank_update(struct gpu_queue *queue, hoist_type type, double alpha, struct block a,
                        double beta, struct block c, bool lower)
{
    const union scalar_value of_product = scalar_value(type, (struct number){alpha, 0}),
                             of_c = scalar_value(type, (struct number){beta, 0});
    const cublasOperation_t adjoint = scalar_is_complex(type) ? CUBLAS_OP_C : CUBLAS_OP_T;
    const struct cuda_libraries *own = libraries_of(queue, false);
    if (own)
        check(queue,
              api.herk[type](own->blas, lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                             a.op ? adjoint : CUBLAS_OP_N, c.rows, a.columns, &of_product, a.data,
                             a.leading, &of_c, c.data, c.leading),
              "cuBLAS's syrk or herk");
}

static void solve(struct gpu_queue *queue, hoist_type type, bool from_right,
                  struct triangle triangle, struct block a, struct block b)
{
    if (cuda_substitute(queue, type, from_right, triangle, a, b))
        return;
    const union scalar_value one = scalar_value(type, (struct number){1, 0});
    const bool stored_lower = triangle.lower == (a.op == HOIST_NO_TRANSPOSE);
    const struct cuda_libraries *own = libraries_of(queue, false);
    if (own)
        check(queue,
              api.trsm[type](own->blas, from_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                             stored_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                             operations[a.op],
                             triangle.unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, b.rows,
                             b.columns, &one, a.data, a.leading, b.data, b.leading),
              "cuBLAS's trsm");
}

static cusolverEigMode_t eigen_mode(enum factorization kind)
{
    return kind == FACTOR_EIGENVECTORS ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/* Returns the bytes needed on the device, and makes the room that is needed on the host. */
static int64_t factor_bytes(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                            struct block a)
{
    struct cuda_libraries *own = libraries_of(queue, true);
    const cudaDataType t = data_types[type];
    size_t bytes = 0, host_bytes = 0;
    if (!own)
        return 0;
    cusolverStatus_t status;
    if (kind == FACTOR_LU)
        status = api.cusolverDnXgetrf_bufferSize(own->solver, own->parameters, a.rows, a.columns, t,
                                                 a.data, a.leading, t, &bytes, &host_bytes);
    else if (kind == FACTOR_QR)
        status =
            api.cusolverDnXgeqrf_bufferSize(own->solver, own->parameters, a.rows, a.columns, t,
                                            a.data, a.leading, t, NULL, t, &bytes, &host_bytes);
    else if (kind >= FACTOR_EIGENVALUES)
        status = api.cusolverDnXsyevd_bufferSize(
            own->solver, own->parameters, eigen_mode(kind), CUBLAS_FILL_MODE_LOWER, a.rows, t,
            a.data, a.leading, data_types[scalar_real(type)], NULL, t, &bytes, &host_bytes);
    else
        status =
            api.cusolverDnXpotrf_bufferSize(own->solver, own->parameters, CUBLAS_FILL_MODE_LOWER,
                                            a.rows, t, a.data, a.leading, t, &bytes, &host_bytes);
    if (check(queue, status, "cuSOLVER's workspace query") && host_bytes > own->host_bytes) {
        cuda_check(queue, cudaStreamSynchronize(cuda_state(queue)->stream), "earlier work");
        free(own->host_space);
        own->host_space = malloc(host_bytes);
        own->host_bytes = own->host_space ? host_bytes : 0;
        if (!own->host_space)
            fault_set(queue->fault, HOIST_ERROR_MEMORY, "no host memory for cuSOLVER's %zu bytes",
                      host_bytes);
    }
    return (int64_t)bytes;
}

static void factor(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space)
{
    const int64_t needed = factor_bytes(queue, type, kind, a);
    if (needed > space.workspace_bytes)
        fault_set(queue->fault, HOIST_ERROR_MEMORY,
                  "cuSOLVER wants %lld bytes for a %lld by %lld panel, after asking %lld for a "
                  "larger one",
                  (long long)needed, (long long)a.rows, (long long)a.columns,
                  (long long)space.workspace_bytes);
    if (faulted(queue->fault))
        return;
    const struct cuda_libraries *own = cuda_state(queue)->libraries;
    const cudaDataType t = data_types[type];
    const size_t bytes = (size_t)space.workspace_bytes;
    if (kind == FACTOR_LU)
        check(queue,
              api.cusolverDnXgetrf(own->solver, own->parameters, a.rows, a.columns, t, a.data,
                                   a.leading, space.list, t, space.workspace, bytes,
                                   own->host_space, own->host_bytes, space.info),
              "cusolverDnXgetrf");
    else if (kind == FACTOR_QR)
        check(queue,
              api.cusolverDnXgeqrf(own->solver, own->parameters, a.rows, a.columns, t, a.data,
                                   a.leading, t, space.list, t, space.workspace, bytes,
                                   own->host_space, own->host_bytes, space.info),
              "cusolverDnXgeqrf");
    else if (kind >= FACTOR_EIGENVALUES)
        check(queue,
              api.cusolverDnXsyevd(own->solver, own->parameters, eigen_mode(kind),
                                   CUBLAS_FILL_MODE_LOWER, a.rows, t, a.data, a.leading,
                                   data_types[scalar_real(type)], space.list, t, space.workspace,
                                   bytes, own->host_space, own->host_bytes, space.info),
              "cusolverDnXsyevd");
    else
        check(queue,
              api.cusolverDnXpotrf(own->solver, own->parameters, CUBLAS_FILL_MODE_LOWER, a.rows, t,
                                   a.data, a.leading, t, space.workspace, bytes, own->host_space,
                                   own->host_bytes, space.info),
              "cusolverDnXpotrf");
}

/* A library that cannot be loaded is reported by the first routine that needs it. */
static bool is_newer_release(void)
{
    int major = 0, minor = 0;
    pthread_once(&solver_loaded, load_solver);
    if (!faulted(&loading_solver)) {
        api.cusolverGetProperty(MAJOR_VERSION, &major);
        api.cusolverGetProperty(MINOR_VERSION, &minor);
    }
    return major > 12 || (major == 12 && minor >= 4);
}

const struct gpu_blas cuda_blas = {multiply,
                                   multiply_strided,
                                   rank_update,
                                   solve,
                                   factor,
                                   factor_bytes,
                                   .is_newer_release = is_newer_release};

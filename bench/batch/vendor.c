/* The baselines from cuSOLVER and cuBLAS, on the stream of the batches' queue. Handles, workspace
 * and arrays of pointers are made before the timing. */
#include "bench.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <limits.h>

/* Each of the three libraries has 0 for success. */
#define CUDA(call) demand((call) == 0, #call " failed")

/* Calls the routine for the row's type. Its arrays are void pointers, which suit all four. */
#define TYPED(v, s, d, c, z, ...)                                                                  \
    ((v)->type == CUDA_R_32F   ? (int)s(__VA_ARGS__)                                               \
     : (v)->type == CUDA_R_64F ? (int)d(__VA_ARGS__)                                               \
     : (v)->type == CUDA_C_32F ? (int)c(__VA_ARGS__)                                               \
                               : (int)z(__VA_ARGS__))
#define BLAS(v, name, ...)                                                                         \
    TYPED(v, cublasS##name, cublasD##name, cublasC##name, cublasZ##name, (v)->blas, __VA_ARGS__)
#define SOLVER_PAIR(v, for_real, for_complex, ...)                                                 \
    TYPED(v, cusolverDnS##for_real, cusolverDnD##for_real, cusolverDnC##for_complex,               \
          cusolverDnZ##for_complex, (v)->solver, __VA_ARGS__)
#define SOLVER(v, name, ...) SOLVER_PAIR(v, name, name, __VA_ARGS__)

struct vendor {
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    syevjInfo_t jacobi;
    cublasHandle_t blas;
    int m, n, sides, count;
    cudaDataType type, real_type;
    const void *one, *zero;
    void *a, *pointers[3], *tau_pointers;
    void *work, *host_work;
    size_t bytes, host_bytes;
    int length;               /* of Jacobi's workspace, in entries */
    int status, bad_argument; /* of the latest call */
};

static const cusolverEigMode_t vectors = CUSOLVER_EIG_MODE_VECTOR;
static const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
static const cublasOperation_t plain = CUBLAS_OP_N;
static const double zero = 0, one = 1;

static void size_jacobi(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = SOLVER_PAIR(v, syevjBatched_bufferSize, heevjBatched_bufferSize, vectors, lower,
                            v->n, v->a, v->n, b->list, &v->length, v->jacobi, v->count);
    v->bytes = (size_t)v->length * (size_t)scalar_bytes(b->row.type);
}

static void run_jacobi(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = SOLVER_PAIR(v, syevjBatched, heevjBatched, vectors, lower, v->n, v->a, v->n,
                            b->list, v->work, v->length, b->info, v->jacobi, v->count);
}

static void size_syev(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = (int)cusolverDnXsyevBatched_bufferSize(
        v->solver, v->parameters, vectors, lower, v->n, v->type, v->a, v->n, v->real_type, b->list,
        v->type, &v->bytes, &v->host_bytes, v->count);
}

static void run_syev(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = (int)cusolverDnXsyevBatched(
        v->solver, v->parameters, vectors, lower, v->n, v->type, v->a, v->n, v->real_type, b->list,
        v->type, v->work, v->bytes, v->host_work, v->host_bytes, b->info, v->count);
}

static void point_to_members(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    const int64_t size = scalar_bytes(b->row.type);
    for (int operand = 0; operand < b->operands; operand++)
        v->pointers[operand] = pointer_array(b->queue, b->operand[operand].entries,
                                             size * v->m * (operand ? v->sides : v->n), v->count);
    if (b->row.task == QR_FACTORS)
        v->tau_pointers = pointer_array(b->queue, b->list, size * v->n, v->count);
}

static void run_getrf(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = BLAS(v, getrfBatched, v->n, v->pointers[0], v->n, b->list, b->info, v->count);
}

static void run_potrf(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = SOLVER(v, potrfBatched, lower, v->n, v->pointers[0], v->n, b->info, v->count);
}

static void make_factors(const struct batches *const b, void *const state)
{
    point_to_members(b, state);
    batches_reset(b, 0);
    (b->row.task == LU_SOLVES ? run_getrf : run_potrf)(b, state);
}

static void run_getrs(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = BLAS(v, getrsBatched, plain, v->n, v->sides, v->pointers[0], v->n, b->list,
                     v->pointers[1], v->n, &v->bad_argument, v->count);
}

static void run_potrs(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = SOLVER(v, potrsBatched, lower, v->n, v->sides, v->pointers[0], v->n, v->pointers[1],
                       v->n, b->info, v->count);
}

static void run_trsm_twice(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    (void)b;
    for (int pass = 0; pass < 2 && v->status == 0; pass++)
        v->status = BLAS(v, trsmBatched, CUBLAS_SIDE_LEFT, lower, pass ? CUBLAS_OP_C : plain,
                         CUBLAS_DIAG_NON_UNIT, v->n, v->sides, v->one, v->pointers[0], v->n,
                         v->pointers[1], v->n, v->count);
}

static void run_gels(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status = BLAS(v, gelsBatched, plain, v->m, v->n, v->sides, v->pointers[0], v->m,
                     v->pointers[1], v->m, &v->bad_argument, b->info, v->count);
}

static void run_geqrf_batched(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    (void)b;
    v->status = BLAS(v, geqrfBatched, v->m, v->n, v->pointers[0], v->m, v->tau_pointers,
                     &v->bad_argument, v->count);
}

static void size_geqrf(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    v->status =
        (int)cusolverDnXgeqrf_bufferSize(v->solver, v->parameters, v->m, v->n, v->type, v->a, v->m,
                                         v->type, b->list, v->type, &v->bytes, &v->host_bytes);
}

static void run_geqrf_loop(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    const int64_t size = scalar_bytes(b->row.type);
    for (int64_t k = 0; k < v->count && v->status == 0; k++)
        v->status = (int)cusolverDnXgeqrf(
            v->solver, v->parameters, v->m, v->n, v->type, advance(v->a, k * v->m * v->n * size),
            v->m, v->type, advance(b->list, k * v->n * size), v->type, v->work, v->bytes,
            v->host_work, v->host_bytes, (int *)b->info + k);
}

static void run_gemm(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    (void)b;
    v->status = BLAS(v, gemmBatched, plain, plain, v->m, v->sides, v->n, v->one, v->pointers[0],
                     v->m, v->pointers[1], v->n, v->zero, v->pointers[2], v->m, v->count);
}

static void run_gemm_strided(const struct batches *const b, void *const state)
{
    struct vendor *const v = state;
    const struct operand *const o = b->operand;
    v->status = b->kind != HOIST_STRIDED
                    ? CUBLAS_STATUS_NOT_SUPPORTED
                    : BLAS(v, gemmStridedBatched, plain, plain, v->m, v->sides, v->n, v->one, v->a,
                           v->m, o[0].batch.stride, o[1].entries, v->n, o[1].batch.stride, v->zero,
                           o[2].entries, v->m, o[2].batch.stride, v->count);
}

/* A routine runs only at the orders at which it can be the fastest. */
static const struct baseline {
    const char *name;
    enum task task;
    batch_call *prepare, *run;
    int from_order, to_order;
} baselines[] = {{"getrfBatched", LU_FACTORS, point_to_members, run_getrf, 0, INT_MAX},
                 {"getrsBatched", LU_SOLVES, make_factors, run_getrs, 0, INT_MAX},
                 {"potrfBatched", CHOLESKY_FACTORS, point_to_members, run_potrf, 0, INT_MAX},
                 {"potrsBatched", CHOLESKY_SOLVES, make_factors, run_potrs, 0, INT_MAX},
                 {"trsmBatched", CHOLESKY_SOLVES, make_factors, run_trsm_twice, 0, INT_MAX},
                 {"syevjBatched", EIGENPAIRS, size_jacobi, run_jacobi, 0, 32},
                 {"XsyevBatched", EIGENPAIRS, size_syev, run_syev, 0, INT_MAX},
                 {"gelsBatched", FITS, point_to_members, run_gels, 0, INT_MAX},
                 {"gelsBatched, padded", MIXED_FITS, point_to_members, run_gels, 0, INT_MAX},
                 {"geqrfBatched", QR_FACTORS, point_to_members, run_geqrf_batched, 0, INT_MAX},
                 {"Xgeqrf in a loop", QR_FACTORS, size_geqrf, run_geqrf_loop, 513, INT_MAX},
                 {"gemmBatched", PRODUCTS, point_to_members, run_gemm, 0, INT_MAX},
                 {"gemmStridedBatched", PRODUCTS, NULL, run_gemm_strided, 0, INT_MAX}};

/* A routine that refuses the batch, or asks for more memory than there is, gets no time. */
static struct score time_baseline(const struct baseline *const baseline,
                                  const struct batches *const b, struct vendor v)
{
    const bool prints = !b->settings->brief;
    struct score score = {.name = baseline->name};
    if (baseline->prepare)
        baseline->prepare(b, &v);
    if (v.status == 0 && v.bytes > 0 && cudaMalloc(&v.work, v.bytes) != cudaSuccess) {
        (void)cudaGetLastError();
        if (prints)
            printf("  %-26s not run: it asks for %.1f GB\n", score.name, 1e-9 * (double)v.bytes);
        return score;
    }
    v.host_work = host_zeros((int64_t)v.host_bytes, 1);
    if (v.status == 0)
        score = time_call(baseline->name, b, baseline->run, &v);
    score.workspace = (int64_t)v.bytes;
    v.status = v.status ? v.status : v.bad_argument;
    if (v.status != 0)
        (void)cudaGetLastError();
    if (prints && v.status != 0)
        printf("  %-26s not run: status %d\n", score.name, v.status);
    else if (prints)
        print_score(score);
    if (v.status != 0 || !(score.residual <= RATIO_LIMIT))
        score.seconds = 0;
    CUDA(cudaFree(v.work));
    free(v.host_work);
    return score;
}

static cublasHandle_t blas_on(const hoist_queue *const queue)
{
    cublasHandle_t handle;
    CUDA(cublasCreate(&handle));
    CUDA(cublasSetStream(handle, state_of(queue).stream));
    return handle;
}

/* The handles are made once, since they take longer than most points of the sweep. */
static struct vendor vendor_on(const hoist_queue *const queue)
{
    static struct vendor v;
    if (!v.solver) {
        v.blas = blas_on(queue);
        CUDA(cusolverDnCreate(&v.solver));
        CUDA(cusolverDnCreateParams(&v.parameters));
        CUDA(cusolverDnCreateSyevjInfo(&v.jacobi));
    }
    CUDA(cublasSetStream(v.blas, state_of(queue).stream));
    CUDA(cusolverDnSetStream(v.solver, state_of(queue).stream));
    return v;
}

struct score time_vendor(const struct batches *const b)
{
    static const cudaDataType types[] = {[HOIST_F32] = CUDA_R_32F,
                                         [HOIST_F64] = CUDA_R_64F,
                                         [HOIST_C32] = CUDA_C_32F,
                                         [HOIST_C64] = CUDA_C_64F};
    const struct row *const row = &b->row;
    _Alignas(16) const union scalar_value unit = scalar_value(row->type, (struct number){1, 0}),
                                          nothing = scalar_value(row->type, (struct number){0, 0});
    struct vendor v = vendor_on(b->queue);
    v.m = (int)row->m;
    v.n = (int)row->n;
    v.sides = (int)row->sides;
    v.count = (int)row->count;
    v.type = types[row->type];
    v.real_type = types[scalar_real(row->type)];
    v.one = &unit;
    v.zero = &nothing;
    v.a = b->operand[0].entries;
    struct score best = {0};
    for (size_t i = 0; i < sizeof baselines / sizeof *baselines; i++)
        if (baselines[i].task == row->task && v.n >= baselines[i].from_order &&
            v.n <= baselines[i].to_order)
            best = faster(best, time_baseline(&baselines[i], b, v));
    /* The handles outlive the queue's stream. */
    CUDA(cublasSetStream(v.blas, NULL));
    CUDA(cusolverDnSetStream(v.solver, NULL));
    return best;
}

void print_vendor_versions(void)
{
    int runtime, blas[3], solver[3];
    CUDA(cudaRuntimeGetVersion(&runtime));
    for (libraryPropertyType part = MAJOR_VERSION; part <= PATCH_LEVEL; part++) {
        CUDA(cublasGetProperty(part, &blas[part]));
        CUDA(cusolverGetProperty(part, &solver[part]));
    }
    printf("CUDA %d.%d, cuBLAS %d.%d.%d, cuSOLVER %d.%d.%d\n", runtime / 1000, runtime % 1000 / 10,
           blas[0], blas[1], blas[2], solver[0], solver[1], solver[2]);
}

double time_on_stream(const struct batches *const b, batch_call *const call, void *const state)
{
    cudaStream_t stream = state_of(b->queue).stream;
    cudaEvent_t start, end;
    float milliseconds;
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&end));
    CUDA(cudaEventRecord(start, stream));
    call(b, state);
    CUDA(cudaEventRecord(end, stream));
    CUDA(cudaEventSynchronize(end));
    CUDA(cudaEventElapsedTime(&milliseconds, start, end));
    CUDA(cudaEventDestroy(start));
    CUDA(cudaEventDestroy(end));
    return 1e-3 * milliseconds;
}

static void cublas_multiply(void *const handle, const int n, const double *const a,
                            const double *const b, double *const c)
{
    CUDA(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
}

static void cublas_add(void *const handle, const int n, const double alpha, const double *const a,
                       double *const b)
{
    CUDA(cublasDgeam(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, &alpha, a, n, &one, b, n, b, n));
}

static void cublas_axpy(void *const handle, const int n, const double alpha, const double *const x,
                        double *const y)
{
    CUDA(cublasDaxpy(handle, n * n, &alpha, x, 1, y, 1));
}

struct arithmetic cublas_open(hoist_queue *const queue)
{
    return (struct arithmetic){blas_on(queue), cublas_multiply, cublas_add, cublas_axpy};
}

void cublas_close(const struct arithmetic arithmetic)
{
    CUDA(cublasDestroy(arithmetic.state));
}

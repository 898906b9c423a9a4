/* The baselines: cuSOLVER and cuBLAS, called directly on the owner's matrices. Workspace is
 * allocated before the clock starts, and pivots, tau and eigenvalues stay on the device until it
 * has stopped. */
#include "sweep.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

struct vendor_call {
    const struct point *point;
    struct scope scope;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    cudaDataType type;
    struct block a, b, c;
    void *pivots, *tau, *values;
    int *info;
    /* Each routine runs twice. Without `work` it only raises these sizes to what it needs. */
    void *work, *host_work;
    size_t bytes, host_bytes;
};

static const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

/* Calls the form of a routine for the point's type. */
#define TYPED(v, prefix, real, hermitian, ...)                                                     \
    ((v)->point->type == HOIST_F32   ? prefix##S##real(__VA_ARGS__)                                \
     : (v)->point->type == HOIST_F64 ? prefix##D##real(__VA_ARGS__)                                \
     : (v)->point->type == HOIST_C32 ? prefix##C##hermitian(__VA_ARGS__)                           \
                                     : prefix##Z##hermitian(__VA_ARGS__))

/* Runs a routine of cuSOLVER's 64-bit interface, or asks for its workspace. */
#define WITH_WORKSPACE(v, name, ...)                                                               \
    ((v)->work ? name((v)->solver, (v)->parameters, __VA_ARGS__, (v)->work, (v)->bytes,            \
                      (v)->host_work, (v)->host_bytes, (v)->info)                                  \
               : name##_bufferSize((v)->solver, (v)->parameters, __VA_ARGS__, &(v)->bytes,         \
                                   &(v)->host_bytes))

/* These return whether the library took the call. Both libraries use 0 for success. */

static bool lu(struct vendor_call *v)
{
    const struct block a = v->a;
    if (!v->work)
        return !cusolverDnXgetrf_bufferSize(v->solver, v->parameters, a.rows, a.columns, v->type,
                                            a.data, a.leading, v->type, &v->bytes, &v->host_bytes);
    return !cusolverDnXgetrf(v->solver, v->parameters, a.rows, a.columns, v->type, a.data,
                             a.leading, v->pivots, v->type, v->work, v->bytes, v->host_work,
                             v->host_bytes, v->info);
}

static bool cholesky(struct vendor_call *v)
{
    return !WITH_WORKSPACE(v, cusolverDnXpotrf, lower, v->a.rows, v->type, v->a.data, v->a.leading,
                           v->type);
}

static bool qr(struct vendor_call *v)
{
    return !WITH_WORKSPACE(v, cusolverDnXgeqrf, v->a.rows, v->a.columns, v->type, v->a.data,
                           v->a.leading, v->type, v->tau, v->type);
}

static bool lu_solve(struct vendor_call *v)
{
    return !v->work || !cusolverDnXgetrs(v->solver, v->parameters, CUBLAS_OP_N, v->a.rows,
                                         v->b.columns, v->type, v->a.data, v->a.leading, v->pivots,
                                         v->type, v->b.data, v->b.leading, v->info);
}

static bool cholesky_solve(struct vendor_call *v)
{
    return !v->work ||
           !cusolverDnXpotrs(v->solver, v->parameters, lower, v->a.rows, v->b.columns, v->type,
                             v->a.data, v->a.leading, v->type, v->b.data, v->b.leading, v->info);
}

static bool qr_apply(struct vendor_call *v)
{
    const hoist_type type = v->point->type;
    const cublasOperation_t op = scalar_is_complex(type) ? CUBLAS_OP_C : CUBLAS_OP_T;
    const int m = (int)v->b.rows, n = (int)v->b.columns, k = (int)v->a.columns,
              lda = (int)v->a.leading, ldb = (int)v->b.leading;
    int length = 0;
    if (v->work)
        return !TYPED(v, cusolverDn, ormqr, unmqr, v->solver, CUBLAS_SIDE_LEFT, op, m, n, k,
                      v->a.data, lda, v->tau, v->b.data, ldb, v->work,
                      (int)((int64_t)v->bytes / scalar_bytes(type)), v->info);
    const bool taken =
        !TYPED(v, cusolverDn, ormqr_bufferSize, unmqr_bufferSize, v->solver, CUBLAS_SIDE_LEFT, op,
               m, n, k, v->a.data, lda, v->tau, v->b.data, ldb, &length);
    v->bytes = (size_t)larger((int64_t)v->bytes, length * scalar_bytes(type));
    return taken;
}

static bool solve_with_triangle(struct vendor_call *v, cublasFillMode_t triangle)
{
    const union scalar_value value = scalar_value(v->point->type, NUMBER(1));
    const void *one = &value;
    return !v->work || !TYPED(v, cublas, trsm_v2_64, trsm_v2_64, v->blas, CUBLAS_SIDE_LEFT,
                              triangle, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, v->a.columns,
                              v->b.columns, one, v->a.data, v->a.leading, v->b.data, v->b.leading);
}

static bool triangular_solve(struct vendor_call *v)
{
    return solve_with_triangle(v, lower);
}

static bool least_squares(struct vendor_call *v)
{
    return qr(v) && qr_apply(v) && solve_with_triangle(v, CUBLAS_FILL_MODE_UPPER);
}

static bool product(struct vendor_call *v)
{
    const union scalar_value values[] = {scalar_value(v->point->type, NUMBER(1)),
                                         scalar_value(v->point->type, NUMBER(0))};
    const void *one = values, *zero = values + 1;
    return !v->work || !TYPED(v, cublas, gemm_v2_64, gemm_v2_64, v->blas, CUBLAS_OP_N, CUBLAS_OP_N,
                              v->c.rows, v->c.columns, v->a.columns, one, v->a.data, v->a.leading,
                              v->b.data, v->b.leading, zero, v->c.data, v->c.leading);
}

static bool rank_update(struct vendor_call *v)
{
    const union scalar_value values[] = {scalar_value(v->point->type, NUMBER(1)),
                                         scalar_value(v->point->type, NUMBER(0))};
    const void *one = values, *zero = values + 1;
    return !v->work ||
           !TYPED(v, cublas, syrk_v2_64, herk_v2_64, v->blas, lower, CUBLAS_OP_N, v->c.rows,
                  v->a.columns, one, v->a.data, v->a.leading, zero, v->c.data, v->c.leading);
}

/* It leaves V, not V^H, in B. */
static bool svd(struct vendor_call *v)
{
    const cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    const cudaDataType real = scalar_is_single(v->point->type) ? CUDA_R_32F : CUDA_R_64F;
    const struct block a = v->a;
    double perturbation;
    if (!v->work)
        return !cusolverDnXgesvdp_bufferSize(v->solver, v->parameters, mode, 1, a.rows, a.columns,
                                             v->type, a.data, a.leading, real, v->values, v->type,
                                             v->c.data, a.leading, v->type, v->b.data, a.leading,
                                             v->type, &v->bytes, &v->host_bytes);
    return !cusolverDnXgesvdp(v->solver, v->parameters, mode, 1, a.rows, a.columns, v->type, a.data,
                              a.leading, real, v->values, v->type, v->c.data, a.leading, v->type,
                              v->b.data, a.leading, v->type, v->work, v->bytes, v->host_work,
                              v->host_bytes, v->info, &perturbation);
}

static bool eigen(struct vendor_call *v)
{
    return !WITH_WORKSPACE(
        v, cusolverDnXsyevd, v->c.data ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
        lower, v->a.rows, v->type, v->a.data, v->a.leading,
        scalar_is_single(v->point->type) ? CUDA_R_32F : CUDA_R_64F, v->values, v->type);
}

static bool generalized(struct vendor_call *v)
{
    const int64_t size = scalar_bytes(v->point->type);
    const int n = (int)v->a.rows, lda = (int)v->a.leading, ldb = (int)v->b.leading;
    int length = 0;
    if (v->work)
        return !TYPED(v, cusolverDn, sygvd, hegvd, v->solver, CUSOLVER_EIG_TYPE_1,
                      CUSOLVER_EIG_MODE_VECTOR, lower, n, v->a.data, lda, v->b.data, ldb, v->values,
                      v->work, (int)((int64_t)v->bytes / size), v->info);
    /* This routine counts its workspace, of some n^2 words, in an int. */
    const bool taken =
        n < 32768 && !TYPED(v, cusolverDn, sygvd_bufferSize, hegvd_bufferSize, v->solver,
                            CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR, lower, n, v->a.data, lda,
                            v->b.data, ldb, v->values, &length);
    v->bytes = (size_t)(length * size);
    return taken;
}

static const struct baseline {
    bool (*run)(struct vendor_call *v);
    const char *names[2]; /* real and complex */
} baselines[ROUTINES] = {
    [LU] = {lu, {"getrf", "getrf"}},
    [CHOLESKY] = {cholesky, {"potrf", "potrf"}},
    [QR] = {qr, {"geqrf", "geqrf"}},
    [LU_SOLVE] = {lu_solve, {"getrs", "getrs"}},
    [CHOLESKY_SOLVE] = {cholesky_solve, {"potrs", "potrs"}},
    [QR_APPLY] = {qr_apply, {"ormqr", "unmqr"}},
    [LEAST_SQUARES] = {least_squares, {"geqrf+ormqr+trsm", "geqrf+unmqr+trsm"}},
    [PRODUCT] = {product, {"gemm", "gemm"}},
    [RANK_UPDATE] = {rank_update, {"syrk", "herk"}},
    [TRIANGULAR_SOLVE] = {triangular_solve, {"trsm", "trsm"}},
    [SVD] = {svd, {"gesvdp", "gesvdp"}},
    [SVD_GRADED] = {svd, {"gesvdp", "gesvdp"}},
    [EIGEN] = {eigen, {"syevd", "heevd"}},
    [EIGENVALUES] = {eigen, {"syevd", "heevd"}},
    [GENERALIZED] = {generalized, {"sygvd", "hegvd"}}};

const char *vendor_name(const struct point *p)
{
    return baselines[p->routine].names[scalar_is_complex(p->type)];
}

const char *vendor_versions(void)
{
    static char text[80];
    const libraryPropertyType parts[] = {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL};
    int solver[3] = {0}, blas[3] = {0};
    for (int i = 0; i < 3; i++) {
        cusolverGetProperty(parts[i], &solver[i]);
        cublasGetProperty(parts[i], &blas[i]);
    }
    snprintf(text, sizeof text, "cuSOLVER %d.%d.%d, cuBLAS %d.%d.%d", solver[0], solver[1],
             solver[2], blas[0], blas[1], blas[2]);
    return text;
}

static struct block local_block(struct matrix matrix)
{
    return matrix.dense ? tiles_local(&matrix.dense->tiles) : (struct block){0};
}

/* One set of handles serves the whole run, so what they set up at first use is not timed. */
static struct vendor_call open_call(const struct point *p)
{
    static const cudaDataType types[SCALAR_TYPES] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                                     CUDA_C_64F};
    static struct vendor_call handles;
    require(handles.blas || (!cublasCreate(&handles.blas) && !cusolverDnCreate(&handles.solver) &&
                             !cusolverDnCreateParams(&handles.parameters)),
            "cuBLAS or cuSOLVER did not start");
    struct vendor_call v = handles;
    v.point = p;
    v.scope = context_scope(p->context);
    v.type = types[p->type];
    v.a = local_block(p->a);
    v.b = local_block(p->b);
    v.c = local_block(p->c);
    v.pivots = scope_upload(&v.scope, p->pivots, p->n, sizeof *p->pivots);
    v.tau = scope_upload(&v.scope, p->tau, p->n, scalar_bytes(p->type));
    v.values = scope_zeros(&v.scope, p->n, sizeof *p->values);
    v.info = scope_zeros(&v.scope, 1, sizeof *v.info);
    return v;
}

static void fetch_results(struct point *p, struct vendor_call *v)
{
    struct gpu_queue *queue = &v->scope.gpu->queue;
    int info;
    void *values = scope_host(&v->scope, p->n, sizeof *p->values);
    require(values != NULL, v->scope.fault->message);
    gpu_download(queue, &info, v->info, sizeof info);
    require(info == 0, "the vendor's routine failed");
    gpu_download(queue, p->pivots, v->pivots, p->n * (int64_t)sizeof *p->pivots);
    gpu_download(queue, p->tau, v->tau, p->n * scalar_bytes(p->type));
    gpu_download(queue, values, v->values, p->n * (int64_t)sizeof *p->values);
    for (int64_t i = 0; i < p->n; i++)
        p->values[i] = scalar_is_single(p->type) ? ((float *)values)[i] : ((double *)values)[i];
    if (p->routine == EIGEN || p->routine == GENERALIZED)
        block_copy(queue, p->type, v->c, v->a);
    if (p->routine == SVD || p->routine == SVD_GRADED) {
        block_copy(queue, p->type, v->a, v->b);
        block_copy(queue, p->type, v->b, block_adjoint(v->a));
    }
    gpu_synchronize(queue);
}

static double time_on_owner(struct point *p)
{
    struct vendor_call v = open_call(p);
    struct gpu *gpu = v.scope.gpu;
    double seconds = -1;
    if (baselines[p->routine].run(&v) && (int64_t)v.bytes <= pool_available(&gpu->memory)) {
        v.work = scope_device(&v.scope, (int64_t)v.bytes + 1, 1);
        v.host_work = scope_host(&v.scope, (int64_t)v.host_bytes + 1, 1);
        gpu_synchronize(&gpu->queue);
        require(!faulted(v.scope.fault), v.scope.fault->message);
        const double start = MPI_Wtime();
        require(baselines[p->routine].run(&v) && cudaDeviceSynchronize() == cudaSuccess,
                "the vendor's routine failed");
        seconds = MPI_Wtime() - start;
        fetch_results(p, &v);
    }
    scope_close(&v.scope);
    return seconds;
}

double time_vendor(struct point *p)
{
    hoist_context *context = p->context;
    const struct call call = call_enter(context, __func__);
    double seconds = context->owners ? time_on_owner(p) : 0;
    context_broadcast(context, p->pivots, (size_t)p->n * sizeof *p->pivots);
    context_broadcast(context, p->tau, (size_t)(p->n * scalar_bytes(p->type)));
    context_broadcast(context, p->values, (size_t)p->n * sizeof *p->values);
    context_broadcast(context, &seconds, sizeof seconds);
    check(call_leave(call));
    return seconds;
}

/* BLAS and LAPACK on the host, from OpenBLAS.
 *
 * The library is opened at its first use, and its routines are taken from that handle. So a program
 * that solves only sparse systems never loads it, and the program's own BLAS, which may have 64-bit
 * integers, is neither displaced nor called. */
#include "gpu/host/gram.h"
#include "gpu/host/host.h"
#include "gpu/panel.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum routine { GEMM, SYRK, TRSM, GETRF, LASWP, POTRF, GEQRF, SYEVD, ROUTINES };
enum { QR_BLOCK = 64 };

/* The address space that OpenBLAS takes for its code, and for each thread's buffer and stack. */
enum { LIBRARY_BYTES = 64 << 20, THREAD_BYTES = 144 << 20 };
static const char library_name[] = "libopenblas.so.0";

/* Fortran passes the lengths of its strings last. */
typedef void gemm_routine(const char *, const char *, const int *, const int *, const int *,
                          const void *, const void *, const int *, const void *, const int *,
                          const void *, void *, const int *, size_t, size_t);
typedef void syrk_routine(const char *, const char *, const int *, const int *, const void *,
                          const void *, const int *, const void *, void *, const int *, size_t,
                          size_t);
typedef void trsm_routine(const char *, const char *, const char *, const char *, const int *,
                          const int *, const void *, const void *, const int *, void *, const int *,
                          size_t, size_t, size_t, size_t);
typedef void getrf_routine(const int *, const int *, void *, const int *, int *, int *);
typedef void laswp_routine(const int *, void *, const int *, const int *, const int *, const int *,
                           const int *);
typedef void potrf_routine(const char *, const int *, void *, const int *, int *, size_t);
typedef void geqrf_routine(const int *, const int *, void *, const int *, void *, void *,
                           const int *, int *);
typedef void syevd_routine(const char *, const char *, const int *, void *, const int *, void *,
                           void *, const int *, int *, const int *, int *, size_t, size_t);
typedef void heevd_routine(const char *, const char *, const int *, void *, const int *, void *,
                           void *, const int *, void *, const int *, int *, const int *, int *,
                           size_t, size_t);

union routine_address {
    void *symbol;
    gemm_routine *gemm;
    syrk_routine *syrk;
    trsm_routine *trsm;
    getrf_routine *getrf;
    laswp_routine *laswp;
    potrf_routine *potrf;
    geqrf_routine *geqrf;
    syevd_routine *syevd;
    heevd_routine *heevd;
};

static union routine_address routines[SCALAR_TYPES][ROUTINES];
static void *library;
static atomic_bool loaded;
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* The threads that OpenBLAS starts with. */
static int64_t thread_count(void)
{
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                            "OMP_NUM_THREADS"};
    cpu_set_t cpus;
    const int64_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value && strtol(value, NULL, 10) > 0)
            return smaller(strtol(value, NULL, 10), cores);
    }
    return cores;
}

/* OpenBLAS maps a buffer for each of its threads as it loads, and one for the caller at the first
 * call that needs it. If a mapping fails, it tries again for ever. */
static bool has_room(struct fault *fault)
{
    void *present = dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD);
    const int64_t needed = present ? THREAD_BYTES : LIBRARY_BYTES + thread_count() * THREAD_BYTES;
    const int64_t available = host_mappable_bytes();
    if (present)
        dlclose(present);
    if (available < needed)
        fault_set(fault, HOIST_ERROR_MEMORY,
                  "OpenBLAS needs %lld more bytes of memory and %lld are available; raise ulimit "
                  "-v and -d, or lower OPENBLAS_NUM_THREADS",
                  (long long)needed, (long long)available);
    return available >= needed;
}

/* A solve that is wide enough for all threads, so the buffers are mapped before a pool takes the
 * room. */
static void map_buffers(void)
{
    enum { ORDER = 2, COLUMNS = 1024 };
    const int order = ORDER, columns = COLUMNS;
    const float one = 1, a[ORDER * ORDER] = {0};
    float b[ORDER * COLUMNS] = {0};
    routines[HOIST_F32][TRSM].trsm("L", "L", "N", "U", &order, &columns, &one, a, &order, b, &order,
                                   1, 1, 1, 1);
}

static bool load(struct fault *fault)
{
    /* OpenBLAS's own getrf turns a subnormal pivot's column into infinities; LAPACK's getrf2 does
     * not. */
    static const char *const names[ROUTINES] = {"gemm",  "syrk",  "trsm",  "getrf2",
                                                "laswp", "potrf", "geqrf", "syevd"};
    static const char *const hermitian_names[ROUTINES] = {[SYRK] = "herk", [SYEVD] = "heevd"};
    library = dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
    bool found = library != NULL;
    for (int i = 0; found && i < SCALAR_TYPES * ROUTINES; i++) {
        char name[16];
        const bool hermitian = hermitian_names[i % ROUTINES] && scalar_is_complex(i / ROUTINES);
        snprintf(name, sizeof name, "%c%s_", "sdcz"[i / ROUTINES],
                 (hermitian ? hermitian_names : names)[i % ROUTINES]);
        found = (routines[i / ROUTINES][i % ROUTINES].symbol = dlsym(library, name)) != NULL;
    }
    if (found)
        map_buffers();
    else
        fault_set(fault, HOIST_ERROR_UNSUPPORTED,
                  "factorizations and dense routines on the host need OpenBLAS: %s", dlerror());
    return found;
}

void *host_open_blas(struct fault *fault)
{
    if (loaded)
        return library;
    pthread_mutex_lock(&loading);
    loaded = loaded || (has_room(fault) && load(fault));
    pthread_mutex_unlock(&loading);
    return loaded ? library : NULL;
}

static void prepare(struct gpu_queue *queue)
{
    host_open_blas(queue->fault);
}

/* A block as a 32-bit BLAS sees it. */
struct narrow {
    void *data;
    int rows, columns, leading;
    char op;
};

/* The one place where extents become int. Returns false with the fault set. */
static bool narrow(struct gpu_queue *queue, struct block block, struct narrow *result)
{
    prepare(queue);
    if (larger(block.leading, larger(block.rows, block.columns)) > INT32_MAX)
        fault_set(queue->fault, HOIST_ERROR_UNSUPPORTED,
                  "the host's BLAS takes no extent of 2^31 or more");
    *result = (struct narrow){block.data, (int)block.rows, (int)block.columns, (int)block.leading,
                              "NTC"[block.op]};
    return !faulted(queue->fault) && host_resolve(queue, "a BLAS call", &result->data, 1);
}

/* One call's arguments, while it waits on its queue. */
struct blas_call {
    union scalar_value alpha, beta;
    hoist_type type;
    struct narrow a, b, c;
    char side, triangle, diagonal;
    enum factorization kind;
    struct factor_space space;
    int first;     /* the first column of an inner panel */
    int64_t count; /* of products whose addresses are listed */
};

static void run_multiply(const void *arguments)
{
    const struct blas_call *x = arguments;
    routines[x->type][GEMM].gemm(&x->a.op, &x->b.op, &x->c.rows, &x->c.columns, &x->a.columns,
                                 &x->alpha, x->a.data, &x->a.leading, x->b.data, &x->b.leading,
                                 &x->beta, x->c.data, &x->c.leading, 1, 1);
}

static void multiply(struct gpu_queue *queue, hoist_type type, struct number alpha, struct block a,
                     struct block b, struct number beta, struct block c)
{
    struct blas_call x = {scalar_value(type, alpha), scalar_value(type, beta), .type = type};
    if (narrow(queue, a, &x.a) && narrow(queue, b, &x.b) && narrow(queue, c, &x.c))
        host_submit(queue, run_multiply, &x, sizeof x);
}

static void run_listed_products(const void *arguments)
{
    const struct blas_call *lists = arguments;
    struct blas_call x = *lists;
    for (int64_t k = 0; k < lists->count; k++) {
        x.a.data = ((void *const *)lists->a.data)[k];
        x.b.data = ((void *const *)lists->b.data)[k];
        x.c.data = ((void *const *)lists->c.data)[k];
        run_multiply(&x);
    }
}

static void multiply_strided(struct gpu_queue *queue, hoist_type type, struct number alpha,
                             const struct block blocks[3], struct number beta,
                             const int64_t strides[3], int64_t count)
{
    struct block next[3] = {blocks[0], blocks[1], blocks[2]};
    struct blas_call x = {scalar_value(type, alpha), scalar_value(type, beta), .type = type,
                          .count = count};
    if (!strides && narrow(queue, next[0], &x.a) && narrow(queue, next[1], &x.b) &&
        narrow(queue, next[2], &x.c))
        host_submit(queue, run_listed_products, &x, sizeof x);
    for (int64_t k = 0; strides && k < count && !faulted(queue->fault); k++) {
        multiply(queue, type, alpha, next[0], next[1], beta, next[2]);
        for (int i = 0; i < 3; i++)
            next[i].data = advance(next[i].data, strides[i] * scalar_bytes(type));
    }
}

static void run_rank_update(const void *arguments)
{
    const struct blas_call *x = arguments;
    routines[x->type][SYRK].syrk(&x->triangle, &x->a.op, &x->c.rows, &x->a.columns, &x->alpha,
                                 x->a.data, &x->a.leading, &x->beta, x->c.data, &x->c.leading, 1,
                                 1);
}

static void rank_update(struct gpu_queue *queue, hoist_type type, double alpha, struct block a,
                        double beta, struct block c, bool lower)
{
    struct blas_call x = {scalar_value(type, (struct number){alpha, 0}),
                          scalar_value(type, (struct number){beta, 0}), .type = type,
                          .triangle = lower ? 'L' : 'U'};
    if (narrow(queue, a, &x.a) && narrow(queue, c, &x.c))
        host_submit(queue, run_rank_update, &x, sizeof x);
}

static void run_solve(const void *arguments)
{
    const struct blas_call *x = arguments;
    routines[x->type][TRSM].trsm(&x->side, &x->triangle, &x->a.op, &x->diagonal, &x->b.rows,
                                 &x->b.columns, &x->alpha, x->a.data, &x->a.leading, x->b.data,
                                 &x->b.leading, 1, 1, 1, 1);
}

static void solve(struct gpu_queue *queue, hoist_type type, bool from_right,
                  struct triangle triangle, struct block a, struct block b)
{
    const bool stored_lower = triangle.lower == (a.op == HOIST_NO_TRANSPOSE);
    struct blas_call x = {scalar_value(type, (struct number){1, 0}), .type = type,
                          .side = from_right ? 'R' : 'L', .triangle = stored_lower ? 'L' : 'U',
                          .diagonal = triangle.unit ? 'U' : 'N'};
    if (narrow(queue, a, &x.a) && narrow(queue, b, &x.b))
        host_submit(queue, run_solve, &x, sizeof x);
}

/* The lengths of syevd's and heevd's arrays, which lie in the workspace in this order. */
struct eigen_lengths {
    int64_t scalars, reals, integers;
};

static struct eigen_lengths eigen_lengths(hoist_type type, enum factorization kind, int64_t n)
{
    const int64_t square = kind == FACTOR_EIGENVECTORS ? n * n : 0, panel = (QR_BLOCK + 6) * n + 1;
    if (scalar_is_complex(type))
        return (struct eigen_lengths){square + panel, 2 * square + 5 * n + 1, 5 * n + 3};
    return (struct eigen_lengths){2 * square + panel, 0, 5 * n + 3};
}

static void solve_eigenproblem(hoist_type type, enum factorization kind, struct narrow x,
                               struct factor_space space)
{
    const struct eigen_lengths wide = eigen_lengths(type, kind, x.rows);
    const int scalars = (int)wide.scalars, reals = (int)wide.reals, integers = (int)wide.integers;
    void *real_space = advance(space.workspace, wide.scalars * scalar_bytes(type));
    int *integer_space = advance(real_space, wide.reals * scalar_bytes(scalar_real(type)));
    const char *job = kind == FACTOR_EIGENVECTORS ? "V" : "N";
    if (scalar_is_complex(type))
        routines[type][SYEVD].heevd(job, "L", &x.rows, x.data, &x.leading, space.list,
                                    space.workspace, &scalars, real_space, &reals, integer_space,
                                    &integers, space.info, 1, 1);
    else
        routines[type][SYEVD].syevd(job, "L", &x.rows, x.data, &x.leading, space.list,
                                    space.workspace, &scalars, integer_space, &integers, space.info,
                                    1, 1);
}

static int64_t factor_bytes(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                            struct block a)
{
    (void)queue;
    if (kind >= FACTOR_EIGENVALUES) {
        const struct eigen_lengths lengths = eigen_lengths(type, kind, a.rows);
        return lengths.scalars * scalar_bytes(type) +
               lengths.reals * scalar_bytes(scalar_real(type)) +
               lengths.integers * (int64_t)sizeof(int);
    }
    return a.columns * (kind == FACTOR_QR ? QR_BLOCK * scalar_bytes(type) : (int64_t)sizeof(int));
}

static void run_factor(const void *arguments)
{
    const struct blas_call *call = arguments;
    const hoist_type type = call->type;
    const enum factorization kind = call->kind;
    const struct narrow x = call->a;
    const struct factor_space space = call->space;
    const int length = (int)smaller(space.workspace_bytes / scalar_bytes(type), INT32_MAX);
    if (kind >= FACTOR_EIGENVALUES)
        solve_eigenproblem(type, kind, x, space);
    else if (kind == FACTOR_CHOLESKY)
        routines[type][POTRF].potrf("L", &x.rows, x.data, &x.leading, space.info, 1);
    else if (kind == FACTOR_QR)
        routines[type][GEQRF].geqrf(&x.rows, &x.columns, x.data, &x.leading, space.list,
                                    space.workspace, &length, space.info);
    else
        routines[type][GETRF].getrf(&x.rows, &x.columns, x.data, &x.leading, space.workspace,
                                    space.info);
    for (int64_t i = 0; kind == FACTOR_LU && i < smaller(x.rows, x.columns); i++)
        ((int64_t *)space.list)[i] = ((const int *)space.workspace)[i];
}

static bool resolve_space(struct gpu_queue *queue, struct factor_space *space)
{
    return host_resolve(queue, "a factorization", space,
                        offsetof(struct factor_space, workspace_bytes) / sizeof(void *));
}

static void factor(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                   struct block a, struct factor_space space)
{
    const struct eigen_lengths lengths = eigen_lengths(type, kind, a.rows);
    struct blas_call x = {.type = type, .kind = kind, .space = space};
    if (kind >= FACTOR_EIGENVALUES && larger(lengths.scalars, lengths.reals) > INT32_MAX)
        fault_set(queue->fault, HOIST_ERROR_UNSUPPORTED,
                  "order %lld is too large for the host's LAPACK; use eigensolver=two-stage",
                  (long long)a.rows);
    if (narrow(queue, a, &x.a) && resolve_space(queue, &x.space))
        host_submit(queue, run_factor, &x, sizeof x);
}

const struct gpu_blas host_blas = {multiply, multiply_strided, rank_update,       solve,
                                   factor,   factor_bytes,     .prepare = prepare};

/* getrf or geqrf on the inner panel. LU then applies its row swaps to the columns on both sides. */
static void run_inner_panel(const void *arguments)
{
    const struct blas_call *call = arguments;
    const struct narrow a = call->a;
    const int64_t size = scalar_bytes(call->type), pitch = a.leading * size;
    const int first = call->first,
              width = (int)smaller(inner_panel_width(call->type, call->kind), a.columns - first);
    const bool lu = call->kind == FACTOR_LU;
    int32_t info;
    struct blas_call panel = *call;
    panel.a = (struct narrow){advance(a.data, first * (size + pitch)), a.rows - first, width,
                              .leading = a.leading};
    panel.space.list = (char *)call->space.list + first * (lu ? (int64_t)sizeof(int64_t) : size);
    panel.space.info = &info;
    run_factor(&panel);
    if (!lu)
        return;
    const int one = 1, starts[] = {0, first + width}, counts[] = {first, a.columns - starts[1]};
    for (int side = 0; side < 2; side++)
        if (counts[side] > 0)
            routines[call->type][LASWP].laswp(
                &counts[side], advance(a.data, first * size + starts[side] * pitch), &a.leading,
                &one, &width, call->space.workspace, &one);
    for (int i = 0; i < width; i++)
        ((int64_t *)panel.space.list)[i] += first;
    if (first == 0 || *call->space.info == 0)
        *call->space.info = info > 0 ? first + info : 0;
}

static void factor_inner_panel(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                               struct block a, int64_t first, struct factor_space space)
{
    struct blas_call x = {.type = type, .kind = kind, .space = space, .first = (int)first};
    if (narrow(queue, a, &x.a) && resolve_space(queue, &x.space))
        host_submit(queue, run_inner_panel, &x, sizeof x);
}

static int64_t most_rows(struct gpu_queue *queue, hoist_type type, enum factorization kind)
{
    (void)queue, (void)type, (void)kind;
    return INT32_MAX;
}

const struct gpu_panel_factorization host_panel_factorization = {
    most_rows, factor_inner_panel, host_reflect_from_gram, REAL_LU_WIDTH * sizeof(int)};

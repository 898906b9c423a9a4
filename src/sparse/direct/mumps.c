/* Copies the matrix and the vectors between the device and MUMPS, which works in double precision.
 *
 * MUMPS has no Hermitian form. So such a matrix becomes the real symmetric one of twice the order,
 * with [re -im; im re] for each entry. That acts on a complex vector's parts as they lie in memory,
 * costs what a complex LU would, and has each eigenvalue twice. */
#include "sparse/direct/mumps.h"

#include "core/module.h"
#include "gpu/host/host.h"
#include "modules/mumps.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Values of INFOG(1). */
enum { NO_INTEGERS = -8, NO_REALS = -9, SINGULAR = -10, NO_MEMORY = -13 };
enum { FIRST_SLACK = 30, MOST_SLACK = 100000 };

struct library_factor {
    struct scope scope;
    struct factor_problem problem;
    struct mumps_matrix matrix;
    struct mumps_solver *solver;
    int width; /* MUMPS's rows for one of the problem's */
    int slack;
    double *balance; /* MUMPS has D^-1 F D, with these powers of two in D; NULL if it has F */
    bool searches;
};

static const struct mumps_module *module;
static struct fault loading;

static void open_module(void)
{
    char path[PATH_MAX];
    module_path("hoist_mumps", path);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, "hoist_mumps_module") : NULL;
    if (!module)
        fault_set_verbatim(&loading, HOIST_ERROR_UNSUPPORTED,
                           "for a factorization on the host install sequential MUMPS, such as "
                           "Debian's libmumps-seq-dev, and build Hoist again (%s)",
                           dlerror());
}

static bool load(struct fault *why)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_module);
    if (!module && !faulted(why))
        *why = loading;
    return module != NULL;
}

static bool bind_blas(struct fault *fault)
{
    void *blas = host_open_blas(fault);
    const char *missing = blas ? module->bind(blas) : NULL;
    if (missing)
        fault_set(fault, HOIST_ERROR_UNSUPPORTED, "MUMPS needs %s, which OpenBLAS lacks", missing);
    return blas && !missing;
}

/* `count` real numbers of the problem's precision, from the device to doubles, and back. */
static void download_reals(struct library_factor *f, double *to, const void *from, int64_t count)
{
    const bool single = scalar_is_single(f->problem.type);
    gpu_download(&f->scope.gpu->queue, to, from, count * (single ? 4 : 8));
    for (int64_t i = count - 1; single && i >= 0 && !faulted(f->scope.fault); i--) {
        float value;
        memcpy(&value, (const char *)to + i * 4, sizeof value);
        to[i] = value;
    }
}

static void upload_reals(struct library_factor *f, void *to, double *from, int64_t count)
{
    const bool single = scalar_is_single(f->problem.type);
    for (int64_t i = 0; single && i < count && !faulted(f->scope.fault); i++) {
        const float value = (float)from[i];
        memcpy((char *)from + i * 4, &value, sizeof value);
    }
    gpu_upload(&f->scope.gpu->queue, to, from, count * (single ? 4 : 8));
}

static int64_t reals_in(const struct library_factor *f, int64_t scalars)
{
    return scalar_is_complex(f->problem.type) ? 2 * scalars : scalars;
}

/* A block on the diagonal lists its two corners off it as one zero each, which MUMPS adds up. */
static void list_positions(struct library_factor *f)
{
    const struct factor_problem *p = &f->problem;
    struct scope scratch = scope_open(f->scope.gpu);
    int64_t *starts = scope_host(&scratch, p->n + 1, sizeof *starts), at = 0;
    int32_t *columns = scope_host(&scratch, p->entries, sizeof *columns);
    const int32_t w = f->width;
    gpu_download(&scratch.gpu->queue, starts, p->starts, (p->n + 1) * (int64_t)sizeof *starts);
    gpu_download(&scratch.gpu->queue, columns, p->columns, p->entries * (int64_t)sizeof *columns);
    for (int32_t i = 0; i < p->n && !faulted(scratch.fault); i++) {
        for (int32_t part = 0; part < w; part++)
            f->matrix.positions[w * p->order[i] + part] = w * i + part + 1;
        for (int64_t k = starts[i]; k < starts[i + 1]; k++) {
            for (int32_t corner = 0; corner < w * w; corner++, at++) {
                f->matrix.rows[at] = w * i + corner / w + 1;
                f->matrix.columns[at] = w * columns[k] + corner % w + 1;
            }
        }
    }
    scope_close(&scratch);
}

static void fetch_values(struct library_factor *f)
{
    double *values = f->matrix.values;
    download_reals(f, values, f->problem.values, reals_in(f, f->problem.entries));
    for (int64_t k = f->problem.entries - 1; f->width == 2 && k >= 0; k--) {
        const double re = values[2 * k], im = values[2 * k + 1];
        memcpy(&values[4 * k], (double[]){re, -im, im, re}, 4 * sizeof *values);
    }
}

/* Sums the rows and the columns of D^-1 |F| D, and returns its largest entry. */
static double sum_balanced(const struct library_factor *f, double *rows, double *columns)
{
    const struct mumps_matrix *m = &f->matrix;
    const double *values = m->values;
    double largest = 0;
    for (int32_t i = 0; i < m->n; i++)
        rows[i] = columns[i] = 0;
    for (int64_t k = 0; k < m->entries; k++) {
        const int32_t i = m->rows[k] - 1, j = m->columns[k] - 1;
        const double size =
            (m->is_complex ? fabs(values[2 * k]) + fabs(values[2 * k + 1]) : fabs(values[k])) *
            (f->balance ? f->balance[j] / f->balance[i] : 1);
        rows[i] += size;
        columns[j] += size;
        largest = size > largest ? size : largest;
    }
    return largest;
}

/* Unknowns in very different units leave F with a diagonal of ones among huge entries. The search
 * would take those for pivots, and MUMPS's own scaling stops too early to prevent it. So F is
 * balanced (Osborne), by half steps, since all rows move at once. */
static void balance(struct library_factor *f)
{
    enum { HUGE_ENTRY = 1 << 12, MOST_SWEEPS = 50 };
    const struct mumps_matrix *m = &f->matrix;
    struct scope scratch = scope_open(f->scope.gpu);
    double *rows = scope_host(&scratch, m->n, sizeof *rows);
    double *columns = scope_host(&scratch, m->n, sizeof *columns), *values = m->values;
    scope_free(&f->scope, f->balance);
    f->balance = NULL;
    if (!faulted(scratch.fault) && sum_balanced(f, rows, columns) > HUGE_ENTRY)
        f->balance = scope_host(&f->scope, m->n, sizeof *f->balance);
    for (int32_t i = 0; f->balance && i < m->n; i++)
        f->balance[i] = 1;
    bool moved = f->balance != NULL;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (int32_t i = 0; i < m->n; i++) {
            const double ratio = rows[i] / columns[i];
            const int step = isnormal(ratio) ? (int)lround(log2(ratio) / 4) : 0;
            f->balance[i] = ldexp(f->balance[i], step);
            moved |= step != 0;
        }
        sum_balanced(f, rows, columns);
    }
    for (int64_t k = 0; f->balance && k < reals_in(f, m->entries); k++) {
        const int64_t entry = m->is_complex ? k / 2 : k;
        values[k] *= f->balance[m->columns[entry] - 1] / f->balance[m->rows[entry] - 1];
    }
    scope_close(&scratch);
}

/* Multiplies `reals` numbers, which are whole columns, by D or by its inverse. */
static void apply_balance(const struct library_factor *f, bool inverse, double *x, int64_t reals)
{
    for (int64_t k = 0; f->balance && !faulted(f->scope.fault) && k < reals; k++) {
        const double scale = f->balance[(f->matrix.is_complex ? k / 2 : k) % f->matrix.n];
        x[k] = inverse ? x[k] / scale : x[k] * scale;
    }
}

static void destroy(struct library_factor *f)
{
    if (f->solver)
        module->destroy(f->solver);
    scope_close(&f->scope);
}

static void report_error(struct fault *fault, struct mumps_result result)
{
    enum { NO_MEMORY_IN_ANALYSIS = -5, NO_INTEGERS_IN_ANALYSIS = -7 };
    const int error = result.error;
    if (error == NO_MEMORY || error == NO_MEMORY_IN_ANALYSIS || error == NO_INTEGERS_IN_ANALYSIS ||
        error == NO_INTEGERS || error == NO_REALS)
        fault_set(fault, HOIST_ERROR_MEMORY,
                  "MUMPS is out of host memory; it estimates that the factor needs %lld bytes",
                  (long long)result.bytes);
    else if (error < 0)
        fault_set(fault, HOIST_ERROR_DEVICE, "MUMPS failed with INFOG(1) = %d and INFOG(2) = %d",
                  error, result.detail);
}

static bool run_analysis(struct library_factor *f, struct fault *refusal)
{
    struct mumps_result result = {.error = NO_MEMORY};
    list_positions(f);
    if (faulted(f->scope.fault) || !bind_blas(refusal))
        return false;
    f->solver = module->analyse(&f->matrix, f->searches, &result);
    report_error(refusal, result);
    const int64_t available = host_free_bytes(&f->scope.gpu->queue);
    if (result.bytes > available)
        fault_set(refusal, HOIST_ERROR_MEMORY,
                  "the factor needs %lld bytes of host memory, and %lld are available",
                  (long long)result.bytes, (long long)available);
    return !faulted(refusal);
}

static struct library_factor *analyse(struct gpu *gpu, const struct factor_problem *problem,
                                      bool searches, struct fault *refusal)
{
    const int width = problem->form != SPARSE_LU && scalar_is_complex(problem->type) ? 2 : 1;
    const bool is_complex = scalar_is_complex(problem->type) && width == 1;
    const int64_t n = width * problem->n, entries = (int64_t)width * width * problem->entries;
    struct scope scope = scope_open(gpu);
    if (n > INT32_MAX) {
        fault_set(refusal, HOIST_ERROR_UNSUPPORTED, "MUMPS takes fewer than 2^30 complex rows");
        return NULL;
    }
    struct library_factor *f = scope_host(&scope, 1, sizeof *f);
    if (!f)
        return NULL;
    *f = (struct library_factor){
        scope,
        *problem,
        {is_complex, problem->form != SPARSE_LU, (int32_t)n, .entries = entries},
        .width = width,
        .slack = FIRST_SLACK,
        .searches = searches};
    f->matrix.rows = scope_host(&f->scope, entries, sizeof(int32_t));
    f->matrix.columns = scope_host(&f->scope, entries, sizeof(int32_t));
    f->matrix.values =
        scope_host(&f->scope, entries, scalar_bytes(is_complex ? HOIST_C64 : HOIST_F64));
    f->matrix.positions = scope_host(&f->scope, n, sizeof(int32_t));
    if (run_analysis(f, refusal))
        return f;
    destroy(f);
    return NULL;
}

static struct library_factor *
analyse_searching(struct gpu *gpu, const struct factor_problem *problem, struct fault *refusal)
{
    return analyse(gpu, problem, true, refusal);
}

static struct library_factor *analyse_static(struct gpu *gpu, const struct factor_problem *problem,
                                             struct fault *refusal)
{
    return analyse(gpu, problem, false, refusal);
}

/* Delayed pivots add fill that the analysis cannot foresee, so the room for it grows as needed. */
static struct factor_outcome factor(struct library_factor *f, struct factor_pivots pivots)
{
    struct mumps_result result = {0};
    fetch_values(f);
    if (f->searches && !f->matrix.symmetric)
        balance(f);
    for (; !faulted(f->scope.fault); f->slack *= 3) {
        result = module->factor(
            f->solver, (struct mumps_controls){f->searches, pivots.threshold,
                                               pivots.fixes ? 1 : pivots.threshold, f->slack});
        if ((result.error != NO_INTEGERS && result.error != NO_REALS) || f->slack > MOST_SLACK)
            break;
    }
    if (result.error != SINGULAR)
        report_error(f->scope.fault, result);
    const bool indefinite =
        f->problem.form == SPARSE_CHOLESKY && result.negative + result.small > 0;
    return (struct factor_outcome){
        .done = result.error >= 0 && !indefinite && !faulted(f->scope.fault),
        .in_host_memory = true,
        .negative = result.negative / f->width,
        .small = ceil_div(result.small, f->width),
        .small_row = result.small_row < 0 ? -1 : result.small_row / f->width};
}

static void solve(struct library_factor *f, bool transposed, int64_t count, void *b, void *x)
{
    const int64_t reals = reals_in(f, count * f->problem.n);
    double *columns = scope_host(&f->scope, reals, sizeof *columns);
    download_reals(f, columns, b, reals);
    apply_balance(f, !transposed, columns, reals);
    if (!faulted(f->scope.fault))
        report_error(f->scope.fault, module->solve(f->solver, transposed, (int)count, columns));
    apply_balance(f, transposed, columns, reals);
    upload_reals(f, x, columns, reals);
    scope_free(&f->scope, columns);
}

const struct factorizer mumps_factorizer = {
    "mumps", .searches = true, .load = load, .analyse = analyse_searching, factor, solve, destroy};
const struct factorizer static_mumps_factorizer = {
    "mumps-static", .load = load, .analyse = analyse_static, factor, solve, destroy};

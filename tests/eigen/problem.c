#include "problem.h"

#include "gpu/kernels/eigen/table.h"

#include <stdarg.h>

static const char *const method_names[] = {"two-stage", "vendor", "auto"};

struct path open_path(MPI_Comm comm, enum method method, const char *format, ...)
{
    struct path path = {.method = method, .comm = comm};
    char options[256];
    const int used = snprintf(options, sizeof options, "eigensolver=%s ", method_names[method]);
    va_list values;
    va_start(values, format);
    vsnprintf(options + used, sizeof options - (size_t)used, format, values);
    va_end(values);
    OK(hoist_context_create(comm, context_options(options), &path.context));
    return path;
}

void close_path(struct path path)
{
    CHECK(counters_of(path.context).device_bytes_used == 0);
    OK(hoist_context_destroy(path.context));
}

int64_t job_block(const hoist_context *job)
{
    return job->options.block ? job->options.block : 8;
}

static bool has_one_stage(const hoist_context *job)
{
    int ranks;
    MPI_Comm_size(job->comm, &ranks);
    return ranks == 1 && job->owners->gpu.queue.backend->eigen[HOIST_F64]->tridiagonalize.launch;
}

bool next_path(struct path *path, const hoist_context *job)
{
    const enum method method = path->context ? (enum method)(path->method + 1) : TWO_STAGE;
    if (path->context) {
        const enum method last = job->binding.teams > 1 ? TWO_STAGE
                                 : has_one_stage(job)   ? AUTOMATIC
                                                        : VENDOR;
        close_path(*path);
        if (path->method == last)
            return false;
    }
    *path = open_path(job->comm, method, "block=%lld", (long long)job_block(job));
    for (int type = 0; method == AUTOMATIC && type < SCALAR_TYPES; type++) {
        path->context->owners->gpu.tuning.eigen.own_order[type] = 0;
        path->context->owners->gpu.tuning.eigen.one_stage_order[type] = INT32_MAX;
    }
    return true;
}

struct problem problem_of(struct path path, hoist_type type, struct whole a)
{
    struct problem p = {path,           type,          a, .request = {.size = sizeof p.request},
                        .columns = a.n, .condition = 1};
    p.request.triangle = (hoist_triangle)draw(2);
    for (int i = 0; i < OPERANDS; i++)
        p.storages[i] = (enum storage)draw(STORAGES + 1);
    return p;
}

void add_pencil(struct problem *p, hoist_pencil pencil)
{
    p->b = whole_definite(p->a.n, p->type);
    p->request.pencil = pencil;
    p->condition = 4;
}

void store_all(struct problem *p, enum storage storage)
{
    for (int i = 0; i < OPERANDS; i++)
        p->storages[i] = storage;
}

const double *spectrum_of(struct problem *p)
{
    if (!p->spectrum)
        p->spectrum = lapack_spectrum(p->path.comm, p->a, p->b, p->request.pencil);
    return p->spectrum;
}

double value_tolerance(struct problem *p)
{
    const int64_t n = p->a.n;
    const double *spectrum = spectrum_of(p), largest = n ? fmax(-spectrum[0], spectrum[n - 1]) : 0;
    return (double)larger(n, 50) * scalar_epsilon(p->type) * p->condition * largest;
}

bool is_wanted(struct problem *p, int64_t i)
{
    const hoist_eigen_request *request = &p->request;
    if (request->subset == HOIST_BY_INDEX)
        return i >= request->first && i < request->first + request->count;
    if (request->subset == HOIST_BY_VALUE)
        return request->low <= spectrum_of(p)[i] && spectrum_of(p)[i] <= request->high;
    return request->subset == HOIST_ALL_PAIRS || p->marks[i];
}

/* A point in the first gap, from the one below eigenvalue i on, that rounding cannot bridge. */
static double point_in_gap(struct problem *p, int64_t i)
{
    const double *spectrum = spectrum_of(p), tolerance = value_tolerance(p);
    if (i == 0)
        return -INFINITY;
    for (; i < p->a.n; i++)
        if (spectrum[i] - spectrum[i - 1] > 4 * tolerance)
            return (spectrum[i] + spectrum[i - 1]) / 2;
    return INFINITY;
}

void draw_subset(struct problem *p, hoist_subset subset)
{
    const int64_t n = p->a.n, first = draw(4) ? draw(n) : 0,
                  count = draw(4) ? smaller(1 + draw(n - first), n - first) : n - first;
    p->request.subset = subset;
    if (subset == HOIST_BY_INDEX) {
        p->request.first = first;
        p->request.count = count;
    } else if (subset == HOIST_BY_VALUE) {
        p->request.low = point_in_gap(p, first);
        p->request.high = point_in_gap(p, first + count);
    } else if (subset == HOIST_BY_CHOICE) {
        unsigned char *marks = scratch(n, 1);
        for (int64_t i = 0; i < n; i++)
            marks[i] = draw(n) < count;
        p->marks = marks;
    }
    p->columns = draw(2) ? 0 : 1 + draw(5);
    for (int64_t i = 0; i < n; i++)
        p->columns += is_wanted(p, i);
}

static struct held hold_plain(const struct problem *p, struct whole w)
{
    hoist_context *context = p->path.context;
    struct held h = {context, p->type, ALLOCATED, .layout = {.rows = w.m, .columns = w.n}};
    const hoist_dense_shape shape = {sizeof shape, w.m, w.n, .grid_rows = p->grid_rows,
                                     .grid_columns =
                                         p->grid_rows ? context->binding.teams / p->grid_rows : 0};
    OK(hoist_dense_create(context, p->type, &shape, &h.dense));
    OK(hoist_dense_set(h.dense, (hoist_range){0, 0, w.m, w.n}, 0, HOIST_HOST,
                       to_type(p->type, w.at, context->rank ? 0 : w.m * w.n), w.m));
    return h;
}

static void release(struct held *h)
{
    if (h->dense && h->storage != ALLOCATED)
        let_go(h);
    else
        OK(hoist_dense_destroy(h->dense));
    h->dense = NULL;
}

void run_replace(struct run *r, enum operand operand, struct whole w)
{
    const struct problem *p = r->problem;
    struct held *h = &r->held[operand];
    release(h);
    r->given[operand] = w;
    if (p->layout) {
        *h = (struct held){p->path.context, p->type, HOST_CYCLIC, .layout = *p->layout};
        h->layout.rows = w.m;
        h->layout.columns = w.n;
        wrap_whole(h, w);
    } else if (p->storages[operand] == PLAIN) {
        *h = hold_plain(p, w);
    } else {
        *h = hold(p->path.context, p->type, w, p->storages[operand]);
    }
}

struct run run_begin(struct problem *p)
{
    const hoist_triangle triangle = p->request.triangle;
    const value unread = scalar_is_complex(p->type) ? NAN * (1 + I) : NAN;
    struct run r = {p, .values = scratch(p->a.n + 1, sizeof *r.values)};
    run_replace(&r, A, whole_triangle(scaled(p->a, p->exponents[A]), triangle, false, unread));
    /* NaN shows a read, and a number shows an update. */
    if (p->b.at)
        run_replace(
            &r, B,
            whole_triangle(scaled(p->b, p->exponents[B]), triangle, false, draw(2) ? unread : 7));
    if (p->columns != NO_VECTORS) {
        const struct whole z = whole_random(p->a.n, p->columns, p->type);
        for (int64_t k = draw(2) ? 0 : z.m * z.n; k < z.m * z.n; k++)
            z.at[k] = unread;
        run_replace(&r, Z, z);
    }
    return r;
}

static void choose_marked(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    struct run *r = user;
    struct problem *p = r->problem;
    const double tolerance = value_tolerance(p);
    r->choices++;
    CHECK(n == p->a.n);
    MPI_Barrier(p->path.comm);
    for (int64_t i = 0; i < n; i++) {
        CHECK(wanted[i] == 0 && (i == 0 || values[i - 1] <= values[i]));
        AT_MOST(fabs(values[i] - p->spectrum[i]), tolerance);
        wanted[i] = p->marks[i];
    }
}

hoist_status run_call(struct run *r)
{
    hoist_eigen_request request = r->problem->request;
    if (request.subset == HOIST_BY_CHOICE && r->problem->marks) {
        spectrum_of(r->problem);
        request.choose = choose_marked;
        request.user = r;
    }
    for (int64_t i = 0; i <= r->problem->a.n; i++)
        r->values[i] = NAN;
    r->choices = 0;
    memset(&r->result, 0xff, sizeof r->result);
    r->result.size = sizeof r->result;
    return hoist_eigh(r->held[A].dense, r->held[B].dense, &request, r->values, r->held[Z].dense,
                      &r->result);
}

bool is_unchanged(const struct run *r, enum operand operand)
{
    return !r->given[operand].at || same_bits(look(&r->held[operand]), r->given[operand]);
}

bool all_unchanged(const struct run *r)
{
    return is_unchanged(r, A) && is_unchanged(r, B) && is_unchanged(r, Z);
}

void run_end(struct run *r)
{
    for (int i = 0; i < OPERANDS; i++)
        release(&r->held[i]);
}

struct run solve(struct problem *p)
{
    struct run r = run_begin(p);
    OK(run_call(&r));
    run_judge(&r);
    run_end(&r);
    return r;
}

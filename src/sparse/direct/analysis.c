/* The device makes the pattern symmetric, by sorting its positions, and compresses its graph
 * (Ashcraft): unknowns with the same neighbours, such as those of a mesh node, become one weighted
 * vertex. Only that graph goes to the host, where the team's cores dissect it. */
#include "sparse/direct/analysis.h"

#include "gpu/kernels/sparse/table.h"
#include "sparse/ordering/dissection.h"
#include "sparse/ordering/matching.h"

struct direct_analysis *analysis_create(struct sparse_matrix *pattern,
                                        const struct team_cores *cores)
{
    struct owners *owners = pattern->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    struct direct_analysis *analysis = scope_host(&scope, 1, sizeof *analysis);
    if (!owners_agree(owners) || !analysis) {
        scope_close(&scope);
        return NULL;
    }
    *analysis = (struct direct_analysis){scope, 1, sparse_retain(pattern), .cores = *cores};
    return analysis;
}

struct direct_analysis *analysis_retain(struct direct_analysis *analysis)
{
    if (analysis)
        analysis->references++;
    return analysis;
}

void analysis_release(struct direct_analysis *analysis)
{
    if (!analysis || --analysis->references > 0)
        return;
    sparse_release(analysis->pattern);
    scope_close(&analysis->elimination.scope);
    scope_close(&analysis->scope);
}

int64_t symmetric_pattern(const struct sparse_matrix *a, const int32_t *targets, bool upper,
                          struct scope *scope, struct csr *pattern)
{
    struct gpu *gpu = scope->gpu;
    struct scope scratch = scope_open(gpu);
    const int64_t n = a->op.range.n, listed = n + (upper ? 1 : 2) * a->entries;
    int64_t *keys = scope_device(&scratch, listed, sizeof *keys);
    GPU_RUN_UNTYPED(&gpu->queue, pattern_keys, a->csr, targets, keys, .n = n,
                    .lanes = sparse_lanes(a, 2), .upper = upper);
    keys = gpu_sort(&scratch, keys, listed, 0, n * n);

    int64_t *places = scope_device(&scratch, listed + 1, sizeof *places);
    GPU_RUN_UNTYPED(&gpu->queue, list_distinct, keys, places, .n = listed);
    const int64_t count = gpu_scan(gpu, places, listed);
    pattern->starts = scope_device(scope, n + 1, sizeof *pattern->starts);
    pattern->columns = scope_device(scope, count, sizeof *pattern->columns);
    GPU_RUN_UNTYPED(&gpu->queue, pattern_starts, *pattern, .keys = keys, places, n + 1, n, listed);
    GPU_RUN_UNTYPED(&gpu->queue, pattern_columns, *pattern, .keys = keys, places, listed, n,
                    listed);
    scope_close(&scratch);
    return count;
}

static void *download(struct scope *scope, const void *array, int64_t count, int64_t size)
{
    void *copy = scope_host(scope, count, size);
    gpu_download(&scope->gpu->queue, copy, array, count * size);
    return copy;
}

/* The compressed graph, and each unknown's vertex in it. */
struct compression {
    struct graph graph;
    int32_t *vertices;
};

/* Numbers the leaders in their order. A leader comes before the rows that follow it. */
static struct compression number_leaders(int64_t n, int32_t *leaders, struct csr lists,
                                         int32_t *weights)
{
    const int64_t edges = lists.starts[n];
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++) {
        if (leaders[i] == i)
            lists.starts[count] = lists.starts[i];
        leaders[i] = leaders[i] == i ? count++ : leaders[leaders[i]];
        weights[leaders[i]]++;
    }
    lists.starts[count] = edges;
    for (int64_t k = 0; count < n && k < edges; k++)
        lists.columns[k] = leaders[lists.columns[k]];
    return (struct compression){{count, lists.starts, lists.columns, weights}, leaders};
}

static struct compression compress(const struct sparse_matrix *a, const int32_t *targets,
                                   struct scope *scope)
{
    struct gpu *gpu = scope->gpu;
    struct scope scratch = scope_open(gpu);
    const int64_t n = a->op.range.n;
    const struct gpu_sparse_kernels *kernels = gpu->queue.backend->sparse[HOIST_F64];
    struct compression_args args = {.n = n};
    symmetric_pattern(a, targets, false, &scratch, &args.m);
    args.hashes = scope_device(&scratch, n, sizeof *args.hashes);
    args.leaders = scope_device(&scratch, n, sizeof *args.leaders);
    args.to.starts = scope_device(&scratch, n + 1, sizeof *args.to.starts);
    gpu_launch(&gpu->queue, kernels->hash_rows, &args);
    gpu_launch(&gpu->queue, kernels->find_leaders, &args);
    gpu_launch(&gpu->queue, kernels->list_leaders, &args);
    const int64_t edges = gpu_scan(gpu, args.to.starts, n);
    args.to.columns = scope_device(&scratch, edges, sizeof *args.to.columns);
    gpu_launch(&gpu->queue, kernels->list_leaders, &args);

    struct csr lists = {.starts = download(scope, args.to.starts, n + 1, sizeof(int64_t))};
    lists.columns = download(scope, args.to.columns, edges, sizeof(int32_t));
    int32_t *leaders = download(scope, args.leaders, n, sizeof *leaders);
    int32_t *weights = scope_host(scope, n, sizeof *weights);
    scope_close(&scratch);
    return faulted(scope->fault) ? (struct compression){0}
                                 : number_leaders(n, leaders, lists, weights);
}

/* cuDSS is fastest with leaves of a hundred unknowns or so; beyond twelve levels it gains no
 * more. */
static int choose_levels(int64_t n)
{
    enum { LEAF = 48, MOST_LEVELS = 12 };
    int levels = 2;
    while (levels < MOST_LEVELS && (int64_t)LEAF << levels <= n)
        levels++;
    return levels;
}

/* A dissection on a thread of its own, and so with a fault and a scope of its own. */
struct dissection_job {
    const struct graph *graph;
    int levels;
    const struct team_cores *cores;
    struct fault fault;
    struct scope scope;
    struct dissection result;
};

static void *run_dissection(void *argument)
{
    struct dissection_job *job = argument;
    job->result = dissect(job->graph, job->levels, job->cores, &job->scope);
    return NULL;
}

/* Each vertex's unknowns follow one another. */
static void expand(const struct compression *c, const struct dissection *d, int64_t n,
                   struct elimination *e, struct scope *scratch)
{
    int32_t *next = scope_host(scratch, c->graph.n, sizeof *next);
    if (!next || !c->vertices || !d->sizes)
        return;
    for (int32_t k = 0, position = 0; k < c->graph.n; position += c->graph.weights[d->order[k++]])
        next[d->order[k]] = position;
    for (int32_t i = 0; i < n; i++)
        e->order[next[c->vertices[i]]++] = i;
    memcpy(e->tree, d->sizes, (((size_t)1 << e->levels) - 1) * sizeof *e->tree);
    e->entries = d->entries;
    e->flops = d->flops;
}

static void order_unknowns(const struct sparse_matrix *a, const int32_t *targets,
                           const struct team_cores *cores, struct meanwhile meanwhile,
                           struct elimination *e)
{
    struct scope scratch = scope_open(e->scope.gpu);
    const struct compression c = compress(a, targets, &scratch);
    struct dissection_job job = {&c.graph, e->levels, .cores = cores, .scope.fault = &job.fault};
    pthread_t thread;
    if (!faulted(scratch.fault)) {
        const bool apart = cores_start_thread(&cores->allowed, &thread, run_dissection, &job);
        meanwhile.run(meanwhile.self);
        if (apart)
            pthread_join(thread, NULL);
        else
            run_dissection(&job);
    }
    if (faulted(&job.fault) && !faulted(scratch.fault))
        *scratch.fault = job.fault;
    expand(&c, &job.result, a->op.range.n, e, &scratch);
    scope_close(&job.scope);
    scope_close(&scratch);
}

struct elimination elimination_find(const struct sparse_matrix *a, const int32_t *targets,
                                    const struct team_cores *cores, struct meanwhile meanwhile)
{
    struct owners *owners = a->op.range.owners;
    const int64_t n = sparse_global_rows(a), index = sizeof(int32_t);
    struct elimination e = {scope_open(&owners->gpu), .levels = choose_levels(n)};
    const int64_t nodes = ((int64_t)1 << e.levels) - 1;
    e.order = scope_host(&e.scope, n, index);
    e.tree = scope_host(&e.scope, nodes, index);
    if (owners->rank == 0)
        order_unknowns(a, targets, cores, meanwhile, &e);
    else
        meanwhile.run(meanwhile.self);
    if (!owners_agree(owners)) {
        scope_close(&e.scope);
        return (struct elimination){0};
    }
    owners_broadcast(owners, 0, e.order, n * index);
    owners_broadcast(owners, 0, e.tree, nodes * index);
    owners_broadcast(owners, 0, &e.entries, sizeof e.entries);
    owners_broadcast(owners, 0, &e.flops, sizeof e.flops);
    return e;
}

int32_t *find_matching(const struct sparse_matrix *a, struct scope *scope, int64_t *unmatched)
{
    struct owners *owners = a->op.range.owners;
    struct scope scratch = scope_open(scope->gpu);
    const int64_t n = a->op.range.n;
    float *logarithms = scope_device(&scratch, a->entries, sizeof *logarithms);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, entry_logarithms, a->csr.values, logarithms,
                   a->entries);
    struct weighted_rows rows = {.n = (int32_t)n};
    rows.starts = download(&scratch, a->csr.starts, n + 1, sizeof *rows.starts);
    rows.columns = download(&scratch, a->csr.columns, a->entries, sizeof *rows.columns);
    rows.sizes = download(&scratch, logarithms, a->entries, sizeof *rows.sizes);
    int32_t *targets = scope_host(&scratch, n, sizeof *targets);
    const int32_t row = faulted(scope->fault) ? -1 : match_rows(&rows, targets, scope->fault);
    targets = scope_upload(scope, targets, n, sizeof *targets);
    scope_close(&scratch);
    *unmatched = owners_reduce(owners, row, MPI_MAX);
    return targets;
}

/* Drives a solver library: gives it the pattern and the order, keeps its symbolic factorization,
 * and moves vectors into its scaled system and back. */
#include "core/clock.h"
#include "sparse/direct/mumps.h"
#include "sparse/direct/state.h"

enum { TRANSFER_BYTES = 16 << 20 };

const struct factorizer *library_fast(const struct owners *owners, enum direct_solver_choice choice)
{
    const struct gpu_queue *queue = owners->queue;
    if (choice == DIRECT_SOLVER_AUTO && queue->backend->is_host &&
        owners->gpu.tuning.direct.imitates_static_pivots)
        return &static_mumps_factorizer;
    return choice == DIRECT_SOLVER_MUMPS ? NULL : queue->backend->factorizer;
}

/* Cholesky takes a quarter less time, but another form needs another symbolic factorization. So it
 * is not tried for shift-and-invert, whose next shift is likely to lie inside the spectrum. */
static enum factor_form form_for(const struct direct *d, const struct factorizer *factorizer)
{
    if (!d->values.properties.hermitian)
        return SPARSE_LU;
    const bool definite = d->values.seems_definite && !d->indefinite && !factorizer->searches &&
                          d->singular != SINGULAR_INVERT;
    return definite ? SPARSE_CHOLESKY : SPARSE_LDL;
}

static void warm_up(void *self)
{
    struct direct *d = self;
    const struct factorizer *fast = library_fast(d->owners, d->choice);
    if (fast && fast->warm_up)
        fast->warm_up(&d->owners->gpu, d->space.type, form_for(d, fast));
}

const struct elimination *library_elimination(struct direct *d)
{
    struct elimination *e =
        d->matching.targets ? &d->matching.elimination : &d->analysis->elimination;
    if (e->order)
        return e;
    const double start = clock_seconds();
    struct sparse_matrix *pattern = gather_pattern(&d->gather, d->analysis->pattern);
    if (pattern)
        *e = elimination_find(pattern, d->matching.targets, &d->analysis->cores,
                              (struct meanwhile){warm_up, d});
    sparse_release(pattern);
    d->report.analysis_seconds += clock_seconds() - start;
    return e->order ? e : NULL;
}

int64_t library_factor_bytes(const struct direct *d, const struct elimination *elimination)
{
    const double bytes = (double)elimination->entries * (double)scalar_bytes(d->space.type);
    return (int64_t)fmin(d->values.properties.hermitian ? bytes : 2 * bytes, 1e18);
}

void library_release(struct direct *d)
{
    struct library_state *library = &d->library;
    if (library->factor)
        library->factorizer->destroy(library->factor);
    scope_close(&library->scope);
    *library = (struct library_state){.scope = scope_open(&d->owners->gpu)};
    d->factored = false;
}

static void transfer(void *self, bool out, int peer, void *data, int64_t bytes)
{
    struct direct *d = self;
    for (int64_t at = 0; at < bytes; at += TRANSFER_BYTES) {
        transfer_one_way(&d->library.transfer, d->owners->queue, out, peer, advance(data, at),
                         smaller(TRANSFER_BYTES, bytes - at));
        gpu_synchronize(d->owners->queue);
    }
}

/* Each owner needs subtrees of its own. */
static bool should_spread(const struct direct *d, const struct factorizer *factorizer,
                          const struct elimination *e)
{
    const int64_t size = d->owners->size, n = sparse_global_rows(d->analysis->pattern);
    return factorizer->spreads && !d->repeatable && size > 1 &&
           2 * size <= (int64_t)1 << (e->levels - 1) &&
           n >= size * d->owners->gpu.tuning.direct.spread_rows;
}

/* New values arrive, are sorted into rows and are packed while the old ones are still there, and a
 * gathered copy follows. Solves need a few vectors. */
static int64_t spare_bytes(const struct direct *d)
{
    const struct sparse_matrix *own = d->analysis->pattern, *whole = d->values.oriented[0];
    const int64_t entry = scalar_bytes(d->space.type) + (int64_t)sizeof(int32_t);
    return 3 * entry * (own->entries + (d->owners->alone ? 0 : whole->entries)) +
           16 * vector_bytes(whole_space(d));
}

static struct factor_problem describe_problem(struct direct *d, const struct factorizer *factorizer,
                                              const struct elimination *e)
{
    struct owners *owners = d->owners;
    struct library_state *library = &d->library;
    const bool spread = should_spread(d, factorizer, e);
    struct sparse_matrix *pattern = gather_pattern(&d->gather, d->analysis->pattern);
    library->form = form_for(d, factorizer);
    if (pattern && owners->rank == 0) {
        library->entries =
            symmetric_pattern(pattern, d->matching.targets, library->form != SPARSE_LU,
                              &library->scope, &library->input);
        library->input.values =
            scope_zeros(&library->scope, library->entries, scalar_bytes(d->space.type));
    }
    sparse_release(pattern);
    library->entries = owners_reduce(owners, library->entries, MPI_MAX);
    library->owners =
        (struct factor_owners){owners->comm, owners->rank, spread ? owners->size : 1, transfer, d};
    if (spread)
        library->transfer =
            transfer_reserve(&owners->channel, &library->scope, TRANSFER_BYTES, TRANSFER_BYTES, 1);
    return (struct factor_problem){d->space.type,
                                   library->form,
                                   d->repeatable,
                                   sparse_global_rows(d->analysis->pattern),
                                   library->entries,
                                   library->input.starts,
                                   library->input.columns,
                                   library->input.values,
                                   e->order,
                                   e->tree,
                                   e->levels,
                                   library_factor_bytes(d, e),
                                   spare_bytes(d),
                                   spread ? &library->owners : NULL};
}

static bool takes_part(const struct direct *d)
{
    return d->owners->rank < d->library.owners.size;
}

/* Gives all owners the refusal that any has, and returns whether none has. */
static bool agree_on_refusal(struct owners *owners, struct fault *refusal)
{
    struct fault *fault = owners->fault;
    owners->fault = refusal;
    const bool none = owners_agree(owners);
    owners->fault = fault;
    return none;
}

/* The symbolic factorization of a factor far too large would itself take long, and much memory. */
static void check_room(const struct direct *d, const struct factor_problem *problem,
                       struct fault *refusal)
{
    struct gpu *gpu = &d->owners->gpu;
    const int64_t host = gpu_host_backend.runtime->free_bytes(&gpu->queue);
    const int64_t device = gpu->queue.backend->is_host ? 0 : pool_available(&gpu->memory);
    if (problem->factor_bytes / d->library.owners.size > larger(host, device))
        fault_set_verbatim(refusal, HOIST_ERROR_MEMORY,
                           "the factor needs at least %lld bytes, and an owner has %lld on its "
                           "device and %lld of host memory; use more GPUs, or an iterative solver",
                           (long long)problem->factor_bytes, (long long)device, (long long)host);
}

bool library_analyse(struct direct *d, const struct factorizer *factorizer, struct fault *refusal)
{
    struct library_state *library = &d->library;
    const enum factor_form form = form_for(d, factorizer);
    if (library->factorizer == factorizer &&
        (library->form == form || (library->form == SPARSE_LDL && form == SPARSE_CHOLESKY)))
        return true;
    library_release(d);
    const struct elimination *e = library_elimination(d);
    if (!e)
        return false;
    const double start = clock_seconds();
    const struct factor_problem problem = describe_problem(d, factorizer, e);
    if (takes_part(d) && factorizer->load(refusal))
        check_room(d, &problem, refusal);
    library->factorizer = factorizer;
    d->report.entries = form != SPARSE_LU ? e->entries : 2 * e->entries - problem.n;
    bool ready = owners_agree(d->owners) && agree_on_refusal(d->owners, refusal);
    if (ready && takes_part(d))
        library->factor = factorizer->analyse(&d->owners->gpu, &problem, refusal);
    ready = ready && owners_agree(d->owners) && agree_on_refusal(d->owners, refusal);
    if (!ready)
        library_release(d);
    d->report.analyses += ready;
    d->report.analysis_seconds += clock_seconds() - start;
    return ready;
}

bool library_factor(struct direct *d, struct factor_pivots pivots)
{
    const struct library_state *library = &d->library;
    d->outcome = (struct factor_outcome){0};
    input_fill(d);
    if (!owners_agree(d->owners))
        return false;
    if (takes_part(d))
        d->outcome = library->factorizer->factor(library->factor, pivots);
    const bool agreed = owners_agree(d->owners);
    owners_broadcast(d->owners, 0, &d->outcome, sizeof d->outcome);
    return agreed && d->outcome.done;
}

/* With F = R P A C: A^-1 = C F^-1 R P, and A^-T = P^T R F^-T C. A Hermitian matrix's transpose is
 * its conjugate. */
void library_apply(const struct direct *d, hoist_transpose op, int64_t count, const void *r,
                   void *z)
{
    const struct library_state *library = &d->library;
    const struct vector_space *space = whole_space(d);
    struct scope scratch = scope_open(&d->owners->gpu);
    const bool transposed = op == HOIST_TRANSPOSE && library->form == SPARSE_LU;
    void *in = scope_device(&scratch, count, vector_bytes(space));
    void *out = scope_device(&scratch, count, vector_bytes(space));
    struct scale_for_factor_args args = {in,
                                         r,
                                         d->matching.targets,
                                         d->values.pivots,
                                         count * space->n,
                                         space->n,
                                         .rows = !transposed,
                                         .conjugate = op == HOIST_TRANSPOSE && !transposed};
    gpu_launcher *scale = d->owners->queue->backend->sparse[space->type]->scale_for_factor;
    gpu_launch(d->owners->queue, scale, &args);
    if (owners_agree(d->owners) && takes_part(d))
        library->factorizer->solve(library->factor, transposed, count, space->n ? in : NULL,
                                   space->n ? out : NULL);
    args.y = z;
    args.x = out;
    args.rows = args.back = transposed;
    gpu_launch(d->owners->queue, scale, &args);
    scope_close(&scratch);
}

/* What the direct solver tries, until a factor passes its probe:
 *
 * 1. The back end's library, which pivots only within supernodes, on the scaled and shifted matrix:
 *    by Cholesky if that seems definite, and else or then by L D L^H, or by LU.
 *    Null vectors that show are pinned, a few at most.
 * 2. For a matrix that is not Hermitian, the same after a matching has permuted large entries onto
 *    the diagonal. This comes first if the diagonal is plainly of no use.
 * 3. MUMPS, with threshold pivoting, on the first owner's host. */
#include "core/clock.h"
#include "sparse/direct/mumps.h"
#include "sparse/direct/state.h"

#include <stdatomic.h>

/* Joins the reasons why the two libraries could not serve. A lack of memory is the greater one. */
static void give_up(struct fault *to, const struct fault *fast, const struct fault *last)
{
    const struct fault *first = last->status == HOIST_ERROR_MEMORY || !faulted(fast) ? last : fast;
    const struct fault *second = first == last ? fast : last;
    const bool both = faulted(second) && strcmp(first->message, second->message) != 0;
    fault_set_verbatim(to, first->status, "%s%s%s", first->message, both ? "; and " : "",
                       both ? second->message : "");
}

bool direct_is_available(struct owners *owners, const struct options *options, struct fault *why)
{
    const enum direct_solver_choice choice = (enum direct_solver_choice)options->direct_solver;
    const struct factorizer *fast = library_fast(owners, choice);
    struct fault missing[2] = {{0}};
    if (choice == DIRECT_SOLVER_CUDSS && !fast)
        fault_set_verbatim(&missing[0], HOIST_ERROR_UNSUPPORTED,
                           "direct_solver=cudss needs a GPU, but this is the host back end");
    /* MUMPS is the quicker to load. */
    const bool found = owners->rank > 0 ||
                       (choice != DIRECT_SOLVER_CUDSS && mumps_factorizer.load(&missing[1])) ||
                       (fast && fast->load(&missing[0]));
    if (owners_reduce(owners, found, MPI_MIN))
        return true;
    owners_broadcast(owners, 0, missing, sizeof missing);
    give_up(why, &missing[0], &missing[1]);
    return false;
}

struct direct *direct_create(struct direct_analysis *analysis, const struct options *options)
{
    if (!analysis)
        return NULL;
    struct owners *owners = analysis->pattern->op.range.owners;
    const struct scope empty = scope_open(&owners->gpu);
    struct scope scope = empty;
    if (sparse_global_rows(analysis->pattern) > LOCAL_LIMIT)
        fault_set_verbatim(owners->fault, HOIST_ERROR_UNSUPPORTED,
                           "a sparse factorization takes fewer than 2^31 rows, not %lld",
                           (long long)sparse_global_rows(analysis->pattern));
    struct direct *d = scope_host(&scope, 1, sizeof *d);
    if (!owners_agree(owners) || !d) {
        scope_close(&scope);
        return NULL;
    }
    *d = (struct direct){scope,
                         owners,
                         analysis_retain(analysis),
                         (enum direct_solver_choice)options->direct_solver,
                         options->repeatable,
                         .values.scope = empty,
                         .matching.scope = empty,
                         .pins = {empty, .capacitance_scope = empty},
                         .library.scope = empty,
                         .report = {"", .singular_row = -1}};
    return d;
}

static void drop_pins(struct direct *d)
{
    woodbury_forget(d);
    scope_close(&d->pins.scope);
    d->pins.count = 0;
}

static void drop_matching(struct direct *d)
{
    library_release(d);
    drop_pins(d);
    scope_close(&d->matching.elimination.scope);
    scope_close(&d->matching.scope);
    d->matching = (struct matching){.scope = d->matching.scope};
}

void direct_destroy(struct direct *d)
{
    if (!d)
        return;
    const struct gpu_selection selection = gpu_select(d->owners->queue);
    drop_matching(d);
    gpu_restore(selection);
    input_release(d);
    gather_release(&d->gather);
    analysis_release(d->analysis);
    scope_close(&d->scope);
}

static void match(struct direct *d)
{
    const double start = clock_seconds();
    int64_t unmatched;
    drop_matching(d);
    d->matching.targets =
        find_matching(d->values.oriented[HOIST_NO_TRANSPOSE], &d->matching.scope, &unmatched);
    d->matching.fresh = true;
    if (!owners_agree(d->owners))
        drop_matching(d);
    if (unmatched >= 0)
        note_singularity(d, SINGULARITY_STRUCTURAL, unmatched);
    input_estimate_pivots(d);
    d->report.analysis_seconds += clock_seconds() - start;
}

/* Whether to go on: there is no fault, and no cause of singularity that the caller refuses. */
static bool may_factor(struct direct *d)
{
    return owners_agree(d->owners) &&
           (d->singular != SINGULAR_AUTO || d->report.singularity == SINGULARITY_NONE ||
            d->report.singularity == SINGULARITY_DEPENDENT);
}

/* Everything before the ordering. */
static bool prepare(struct direct *d, struct sparse_matrix *matrix,
                    const struct matrix_properties *properties, enum singular_choice singular)
{
    const struct pivot_counts *counts = &d->values.counts;
    d->factored = d->matching.fresh = false;
    d->singular = singular;
    d->report = (struct direct_report){"",
                                       properties->hermitian,
                                       .entries = d->report.entries,
                                       .analyses = d->report.analyses,
                                       .negative = -1,
                                       .singular_row = -1};
    if (properties->hermitian && d->matching.targets)
        drop_matching(d);
    if (!input_take(d, matrix, properties))
        return false;
    input_estimate_pivots(d);
    if (counts->empty_row_mark)
        note_singularity(d, SINGULARITY_EMPTY_ROW, marked_row(counts->empty_row_mark));
    if (counts->empty_column_mark)
        note_singularity(d, SINGULARITY_EMPTY_COLUMN, marked_row(counts->empty_column_mark));
    if (may_factor(d) && !properties->hermitian &&
        100 * counts->unsupported > sparse_global_rows(matrix))
        match(d);
    return may_factor(d);
}

/* An earlier attempt on the same values leaves its pins in them. */
static void unpin(struct direct *d)
{
    if (d->values.pinned)
        input_estimate_pivots(d);
}

/* The last values' null vectors often stay, as a constant pressure does. */
static void restore_pins(struct direct *d)
{
    bool stay = d->singular != SINGULAR_INVERT;
    unpin(d);
    woodbury_forget(d);
    for (int i = 0; stay && i < d->pins.count; i++)
        stay = is_null_vector(d, d->pins.null_vectors[i]);
    if (!stay)
        drop_pins(d);
    for (int i = 0; i < d->pins.count; i++)
        input_pin(d, d->pins.rows[i]);
}

static bool add_pin(struct direct *d, void *null_vector)
{
    const int64_t row = d->pins.count < MOST_PINS ? choose_pin(d, null_vector) : -1;
    if (row < 0)
        return false;
    d->pins.rows[d->pins.count] = row;
    d->pins.positions[d->pins.count] = input_pin(d, row);
    d->pins.null_vectors[d->pins.count++] = null_vector;
    return true;
}

/* A pivot that vanishes by chance is better replaced by one near the root of epsilon. */
static enum verdict factor_with_pins(struct direct *d)
{
    const double epsilon = scalar_epsilon(d->space.type);
    struct factor_pivots pivots = {.threshold = 4 * epsilon};
    restore_pins(d);
    for (;;) {
        void *v = vector_new(whole_space(d), &d->pins.scope);
        const enum verdict verdict =
            library_factor(d, pivots) ? probe_factor(d, HOIST_NO_TRANSPOSE, v) : FACTOR_BAD;
        const bool singular = verdict == FACTOR_SINGULAR;
        if (singular && d->singular != SINGULAR_INVERT && add_pin(d, v))
            continue;
        scope_free(&d->pins.scope, v);
        d->report.nullity = d->pins.count + singular;
        if (singular && d->singular != SINGULAR_INVERT)
            return FACTOR_BAD;
        if (verdict != FACTOR_BAD || d->library.form == SPARSE_CHOLESKY || d->outcome.small == 0 ||
            pivots.threshold > 4 * epsilon)
            return verdict;
        pivots.threshold = sqrt(epsilon);
    }
}

/* Leaves no pins unless the factor is good. */
static bool try_pins(struct direct *d)
{
    if (factor_with_pins(d) == FACTOR_GOOD)
        return true;
    drop_pins(d);
    unpin(d);
    return false;
}

/* Rounding leaves a null pivot well above epsilon, and a regular matrix may have one as small. So
 * the threshold rises only once the matrix is known to be singular. Unless the caller has called it
 * so, a few null vectors get pins, which solves can take out again. */
static enum verdict factor_with_search(struct direct *d)
{
    const double epsilon = scalar_epsilon(d->space.type);
    const double raised[] = {pow(epsilon, 0.75), pow(epsilon, 0.55)};
    const bool fixes = d->singular != SINGULAR_INVERT, doubts = d->singular == SINGULAR_AUTO;
    struct scope scratch = scope_open(&d->owners->gpu);
    if (doubts && d->pins.count > 0 && try_pins(d))
        return FACTOR_GOOD;
    drop_pins(d);
    unpin(d);
    bool done = library_factor(d, (struct factor_pivots){fixes ? 1e-5 * epsilon : epsilon, fixes});
    const bool singular =
        done && (d->outcome.small > 0 ||
                 probe_factor(d, HOIST_NO_TRANSPOSE, vector_new(whole_space(d), &scratch)) ==
                     FACTOR_SINGULAR);
    scope_close(&scratch);
    if (singular && doubts && d->outcome.small <= MOST_PINS && try_pins(d))
        return FACTOR_GOOD;
    for (int i = 0; i < 2 && done && singular && fixes && (i == 0 || d->outcome.small == 0); i++)
        done = library_factor(d, (struct factor_pivots){raised[i], true});
    d->report.nullity = larger(d->outcome.small, singular);
    /* The raised threshold counts the null vectors, but also drops small pivots that are right to
     * a few digits. The solves keep those. */
    if (done && singular && doubts) {
        const struct factor_outcome counted = d->outcome;
        done = library_factor(d, (struct factor_pivots){epsilon, true});
        d->outcome = counted;
    }
    return done ? FACTOR_GOOD : FACTOR_BAD;
}

/* A pin turns a zero eigenvalue into one of its own sign. */
static int64_t count_negative_pins(const struct direct *d)
{
    int64_t negative = 0;
    for (int i = 0; i < d->pins.count; i++) {
        struct pivot pivot = {0};
        if (d->owners->rank == 0)
            gpu_download(d->owners->queue, &pivot, ELEMENT(d->values.pivots, d->pins.rows[i]),
                         sizeof pivot);
        negative += pivot.estimate.re < 0;
    }
    return owners_reduce(d->owners, negative, MPI_MAX);
}

static void describe_factor(struct direct *d)
{
    struct direct_report *report = &d->report;
    report->in_host_memory = d->outcome.in_host_memory;
    report->owners = d->library.owners.size;
    report->nullity += d->values.counts.isolated;
    report->negative =
        report->hermitian && !d->inexact ? d->outcome.negative - count_negative_pins(d) : -1;
    if (report->nullity > 0)
        note_singularity(d, SINGULARITY_DEPENDENT,
                         d->pins.count > 0 ? d->pins.rows[0]
                                           : input_row_at(d, d->outcome.small_row));
}

static bool try_library(struct direct *d, const struct factorizer *library, struct fault *refusal)
{
    *refusal = (struct fault){0};
    d->report.solver = library->name;
    if (!library_analyse(d, library, refusal))
        return false;
    const double start = clock_seconds();
    const enum verdict verdict = library->searches ? factor_with_search(d) : factor_with_pins(d);
    d->inexact = verdict == FACTOR_INEXACT;
    if (verdict != FACTOR_BAD)
        describe_factor(d);
    d->factored = owners_agree(d->owners) && verdict != FACTOR_BAD;
    d->report.factor_seconds += clock_seconds() - start;
    return d->factored;
}

/* Without this line the user would see only a slow solve. */
static void announce_last_resort(const struct direct *d, const struct fault *why)
{
    static atomic_flag announced = ATOMIC_FLAG_INIT;
    if (d->owners->rank == 0 && !d->owners->queue->backend->is_host &&
        !atomic_flag_test_and_set(&announced))
        notify("factoring on the host with MUMPS, which is slower: %s", why->message);
}

bool direct_factor_from(struct direct *d, enum step step)
{
    const struct factorizer *fast = library_fast(d->owners, d->choice);
    struct fault why = {0}, last = {0};
    d->factored = false;
    if (fast && step == STEP_STATIC && try_library(d, fast, &why))
        return true;
    if (fast && step <= STEP_MATCHED && d->library.form == SPARSE_CHOLESKY && may_factor(d)) {
        d->indefinite = true;
        if (try_library(d, fast, &why))
            return true;
    }
    if (fast && step <= STEP_MATCHED && !faulted(&why) && !d->values.properties.hermitian &&
        !d->matching.fresh && may_factor(d)) {
        match(d);
        if (may_factor(d) && try_library(d, fast, &why))
            return true;
    }
    if (!may_factor(d))
        return false;
    if (fast)
        fault_set_verbatim(&why, HOIST_ERROR_ZERO_PIVOT,
                           "the matrix needs more pivoting than %s does", fast->name);
    /* A factor too large for the device may take minutes, so its line comes first. */
    if (d->choice != DIRECT_SOLVER_CUDSS && why.status == HOIST_ERROR_MEMORY &&
        library_analyse(d, &mumps_factorizer, &last))
        announce_last_resort(d, &why);
    if (d->choice != DIRECT_SOLVER_CUDSS && try_library(d, &mumps_factorizer, &last)) {
        if (fast)
            announce_last_resort(d, &why);
        return true;
    }
    if (!faulted(&last) && d->choice != DIRECT_SOLVER_CUDSS)
        fault_set_verbatim(&last, HOIST_ERROR_ZERO_PIVOT,
                           "the matrix is singular: MUMPS broke down");
    if (owners_agree(d->owners))
        give_up(d->owners->fault, &why, &last);
    return false;
}

/* The fast library is tried again after 1, 2, 4, ... factorizations in the last resort. */
bool direct_factor(struct direct *d, struct sparse_matrix *matrix,
                   const struct matrix_properties *properties, enum singular_choice singular)
{
    if (!prepare(d, matrix, properties, singular))
        return false;
    if (sparse_global_rows(matrix) == 0)
        return d->factored = true;
    const bool retries = d->respite == 0;
    if (!direct_factor_from(d, retries ? STEP_STATIC : STEP_SEARCH))
        return false;
    d->falls = d->library.factorizer->searches ? smaller(d->falls + retries, 20) : 0;
    d->respite = !retries ? d->respite - 1 : d->falls > 0 ? (int64_t)1 << (d->falls - 1) : 0;
    return true;
}

bool direct_holds(const struct direct *d, const struct sparse_matrix *matrix)
{
    return d->factored && d->values.given == matrix;
}

bool direct_forecast(struct direct *d, struct sparse_matrix *matrix,
                     const struct matrix_properties *properties, struct direct_forecast *forecast)
{
    const struct elimination *e =
        prepare(d, matrix, properties, SINGULAR_SOLVE) ? library_elimination(d) : NULL;
    if (!e)
        return false;
    struct owners *owners = d->owners;
    const struct factorizer *fast = owners->queue->backend->factorizer;
    const bool on_device =
        fast && d->choice != DIRECT_SOLVER_MUMPS && fast->load(&(struct fault){0});
    const int64_t host = gpu_host_backend.runtime->free_bytes(owners->queue);
    /* Indices and work space about double what the entries take. */
    const int64_t bytes = 2 * library_factor_bytes(d, e) / (on_device ? owners->size : 1);
    const bool in_host_memory = !on_device || bytes > pool_available(&owners->gpu.memory);
    *forecast = (struct direct_forecast){
        .flops =
            e->flops * (properties->hermitian ? 1 : 2) * (scalar_is_complex(d->space.type) ? 4 : 1),
        .on_device = owners_reduce(owners, on_device, MPI_MIN),
        .in_host_memory = owners_reduce(owners, in_host_memory, MPI_MAX),
        .fits = owners_reduce(owners, !in_host_memory || bytes < host, MPI_MIN)};
    input_release(d);
    return owners_agree(owners);
}

const struct direct_report *direct_get_report(const struct direct *d)
{
    return &d->report;
}

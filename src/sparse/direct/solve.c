/* Solves with the factor, and its inertia. If the factor proves too inexact for either, a safer one
 * takes its place. */
#include "sparse/direct/state.h"

/* A pinned row takes up all that b has outside the range, which an error of the root of epsilon in
 * each row may sum to. The weights hide that in a row of large entries, so it is measured in the
 * scaled system too. */
static bool is_inconsistent(const struct direct *d, const struct residual_norms *norms)
{
    const double root = sqrt(scalar_epsilon(d->space.type));
    const double tolerance =
        fmin(root * sqrt((double)sparse_global_rows(d->analysis->pattern)), 0.01);
    if (d->report.nullity == 0 || d->singular == SINGULAR_INVERT)
        return backward_error(norms) > root;
    return fmax(norms->residual, norms->pinned) > tolerance * norms->rhs ||
           norms->unsolved > tolerance * norms->load;
}

/* Up to MOST_COLUMNS whole columns. */
static enum direct_outcome solve_columns(struct direct *d, hoist_transpose op, int64_t count,
                                         const void *b, void *x)
{
    for (;;) {
        struct residual_norms norms[MOST_COLUMNS];
        const int64_t steps = solve_and_refine(d, op, count, b, x, norms);
        double error = 0;
        bool finite = true, inconsistent = false;
        for (int64_t j = 0; j < count; j++) {
            error = fmax(error, backward_error(&norms[j]));
            finite &= norms[j].rhs < INFINITY;
            inconsistent |= is_inconsistent(d, &norms[j]);
        }
        if (!owners_agree(d->owners))
            return DIRECT_FAULT;
        if (finite && error > acceptable_error(d->space.type) && !d->library.factorizer->searches) {
            if (!direct_factor_from(d, STEP_MATCHED))
                return owners_agree(d->owners) ? DIRECT_INCONSISTENT : DIRECT_FAULT;
            continue;
        }
        d->report.refinements = larger(d->report.refinements, steps);
        d->report.backward_error = fmax(d->report.backward_error, error);
        if (error == INFINITY)
            return DIRECT_NOT_FINITE;
        if (inconsistent)
            note_singularity(d, SINGULARITY_DEPENDENT, -1);
        else if (d->singular == SINGULAR_AUTO && d->pins.count > 0)
            for (int64_t j = 0, at = 0; j < count; j++, at += vector_bytes(whole_space(d)))
                woodbury_correct(d, op, advance_const(b, at), advance(x, at), &norms[j]);
        return inconsistent ? DIRECT_INCONSISTENT : DIRECT_SOLVED;
    }
}

/* Five arrays of that many whole columns take at most half of the free memory. */
static int64_t columns_at_once(const struct direct *d, int64_t count)
{
    if (count == 1)
        return 1;
    const int64_t room =
        pool_available(&d->owners->gpu.memory) / larger(10 * vector_bytes(whole_space(d)), 1);
    return larger(owners_reduce(d->owners, smaller(smaller(count, MOST_COLUMNS), room), MPI_MIN),
                  1);
}

static bool check_factored(const struct direct *d)
{
    if (!d->factored)
        fault_set_verbatim(d->owners->fault, HOIST_ERROR_ARGUMENT,
                           "there is no factor: none was made, or the last attempt failed");
    return owners_agree(d->owners) && d->factored;
}

enum direct_outcome direct_solve(struct direct *d, hoist_transpose op, int64_t count, const void *b,
                                 void *x)
{
    if (!check_factored(d))
        return DIRECT_FAULT;
    d->report.refinements = 0;
    d->report.backward_error = 0;
    if (!d->library.factorizer || count == 0)
        return DIRECT_SOLVED;
    if (!input_orient(d, op))
        return DIRECT_FAULT;
    struct scope scratch = scope_open(&d->owners->gpu);
    const int64_t width = columns_at_once(d, count), bytes = vector_bytes(&d->space);
    void *whole_b = scope_device(&scratch, width, vector_bytes(whole_space(d)));
    void *whole_x = scope_device(&scratch, width, vector_bytes(whole_space(d)));
    enum direct_outcome worst = DIRECT_SOLVED;
    for (int64_t done = 0; done < count && d->factored && worst != DIRECT_FAULT; done += width) {
        const int64_t columns = smaller(width, count - done);
        gather_vectors(&d->gather, &d->space, columns, advance_const(b, done * bytes), whole_b);
        const enum direct_outcome outcome = solve_columns(d, op, columns, whole_b, whole_x);
        scatter_vectors(&d->gather, &d->space, columns, whole_x, advance(x, done * bytes));
        worst = outcome > worst ? outcome : worst;
    }
    scope_close(&scratch);
    return owners_agree(d->owners) ? worst : DIRECT_FAULT;
}

bool direct_inertia(struct direct *d, struct inertia *inertia)
{
    if (!check_factored(d))
        return false;
    if (!d->values.properties.hermitian) {
        fault_set_verbatim(d->owners->fault, HOIST_ERROR_UNSUPPORTED,
                           "only a symmetric or, if complex, Hermitian matrix has an inertia");
        return false;
    }
    if (d->inexact && !direct_factor_from(d, STEP_SEARCH))
        return false;
    inertia->zero = d->singular == SINGULAR_INVERT ? d->values.counts.isolated : d->report.nullity;
    inertia->negative = sparse_global_rows(d->analysis->pattern) > 0 ? d->report.negative : 0;
    inertia->positive =
        sparse_global_rows(d->analysis->pattern) - inertia->negative - inertia->zero;
    return owners_agree(d->owners);
}

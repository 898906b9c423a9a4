/* Columns in lockstep share one method and one preconditioner. So where a single solve would change
 * either, or turn to a factorization, the column drops out unsolved. All do if memory runs out. */
#include "sparse/solver/lockstep.h"

#include <math.h>

/* What a preconditioner may take from the pool for each column, in vectors of the finest level. */
enum { PRECONDITIONER_VECTORS = 6 };

struct lockstep {
    const struct solve_facts *facts;
    struct fallback fallback;
    int64_t reviewed; /* the fallback hears of each iteration from the first column to reach it */
};

struct column_policy {
    struct lockstep *shared;
    bool dropped;
};

static bool note_setback(void *self, enum setback setback, double rate,
                         struct krylov_strategy *strategy)
{
    struct column_policy *column = self;
    (void)rate;
    (void)strategy;
    column->dropped |= setback == SETBACK_INDEFINITE || column->shared->facts->may_replace;
    return false;
}

static bool abandons(void *self, int64_t iteration, double gap)
{
    struct column_policy *column = self;
    struct lockstep *shared = column->shared;
    if (iteration > shared->reviewed && !column->dropped) {
        shared->reviewed = iteration;
        fallback_review(&shared->fallback, iteration, gap,
                        shared->facts->preconditioner == &natural_ilu_preconditioner);
    }
    column->dropped |= shared->fallback.chosen;
    return column->dropped;
}

static bool failed_early(const struct krylov_outcome *outcome)
{
    return outcome->reason < 0 && outcome->reason != HOIST_DIVERGED_ITERATIONS &&
           isfinite(outcome->rhs_norm);
}

static void solve_together(const struct solve_facts *facts, const struct krylov_solver *model,
                           struct right_side *const *sides, int count, bool guessed)
{
    struct lockstep shared = {facts, .fallback = policy_fallback(facts, model->monitor)};
    const bool may_factor = shared.fallback.analysis;
    const bool revises = facts->options->krylov == KRYLOV_AUTO;
    struct column_policy policies[COLUMNS_AT_ONCE];
    struct krylov_solver solvers[COLUMNS_AT_ONCE];
    struct krylov_outcome outcomes[COLUMNS_AT_ONCE];
    struct multivector b = {0}, x = {0};
    for (int j = 0; j < count; j++) {
        policies[j] = (struct column_policy){.shared = &shared};
        solvers[j] = *model;
        solvers[j].system.units = sides[j]->units;
        solvers[j].policy =
            (struct krylov_policy){revises ? note_setback : NULL, abandons, &policies[j]};
        multivector_append(&b, sides[j]->b);
        multivector_append(&x, sides[j]->x);
    }
    krylov_solve_many(solvers, &b, &x, guessed, outcomes);
    fallback_give_up(&shared.fallback);
    if (!owners_agree(model->system.matrix->range.owners))
        return;
    for (int j = 0; j < count; j++) {
        sides[j]->outcome = outcomes[j];
        sides[j]->solved = !policies[j].dropped && !(may_factor && failed_early(&outcomes[j]));
    }
}

/* As many as take three quarters of the free memory. */
static int columns_that_fit(const struct krylov_solver *solver)
{
    const struct vector_space *space = &solver->system.matrix->range;
    const int64_t each = (krylov_work_vectors(&solver->parameters) + PRECONDITIONER_VECTORS) *
                         pool_block_bytes(vector_bytes(space));
    const int64_t room = pool_available(&space->owners->gpu.memory) / 4 * 3;
    return (int)owners_reduce(space->owners, smaller(room / each, COLUMNS_AT_ONCE), MPI_MIN);
}

/* The size of a side's entries can call for a method of its own. */
static bool takes_method(const struct solve_facts *facts, struct krylov_solver solver,
                         const struct right_side *side, enum krylov_choice method)
{
    struct solve_facts own = *facts;
    own.gap = side->gap;
    policy_configure(&own, &solver);
    return solver.parameters.method == method;
}

void lockstep_solve(const struct solve_facts *facts, struct krylov_solver solver,
                    struct right_side *const *sides, int count, bool guessed)
{
    struct owners *owners = solver.system.matrix->range.owners;
    struct solve_facts first = *facts;
    struct krylov_solver model = solver;
    struct right_side *alike[COLUMNS_AT_ONCE];
    int total = 0;
    first.gap = sides[0]->gap;
    policy_configure(&first, &model);
    for (int j = 0; j < count; j++)
        if (takes_method(facts, solver, sides[j], model.parameters.method))
            alike[total++] = sides[j];
    const int width = columns_that_fit(&model);
    for (int done = 0; width > 1 && total - done > 1; done += width) {
        solve_together(facts, &model, &alike[done], (int)smaller(width, total - done), guessed);
        if (!owners_agree(owners)) {
            fallback_forgive(owners);
            return;
        }
    }
}

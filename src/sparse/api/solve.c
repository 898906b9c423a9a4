/* One hoist_solve: gathers b and x, finds the null spaces, runs the Krylov solve, and scatters x.
 * The owners solve for b and x scaled by powers of two, which keeps both far from the ends of the
 * type's range and changes no digit. */
#include "sparse/api/solve.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/row_weights.h"
#include "sparse/solver/policy.h"

#include <math.h>
#include <string.h>

/* The null space of the matrix that is solved with, and its left null space, as new references. A
 * null space of the transpose gives the latter exactly; otherwise the former stands in for it. With
 * no space attached, a matrix whose rows sum to zero has the constant as a null vector. */
static void find_null_spaces(const struct solve *solve, struct linear_system *system,
                             struct subspace *spaces[2])
{
    const hoist_matrix *matrix = solve->matrix;
    const hoist_transpose op = solve->caller.op;
    struct subspace *given[2] = {subspace_retain(matrix->spaces[HOIST_NULL_SPACE]),
                                 subspace_retain(matrix->spaces[HOIST_TRANSPOSE_NULL_SPACE])};
    system->spaces_attached = given[0] || given[1];
    if (!system->spaces_attached && matrix->values.properties.zero_row_sums)
        given[0] = subspace_of_constant(&matrix->values.matrix->op.range);
    system->null_space = spaces[0] = subspace_retain(given[op]);
    system->left_null_space = spaces[1] =
        given[!op] ? subspace_conjugate(given[!op]) : subspace_retain(spaces[0]);
    subspace_release(given[0]);
    subspace_release(given[1]);
}

static void refuse_inconsistent_rows(const struct solve *solve, const struct sparse_matrix *a,
                                     const void *b)
{
    struct owners *owners = a->op.range.owners;
    struct scope scope = scope_open(&owners->gpu);
    int64_t *mark = scope_zeros(&scope, 1, sizeof *mark);
    GPU_RUN_SPARSE(owners->queue, a->op.range.type, mark_inconsistent_rows, .m = a->csr, .b = b,
                   .mark = mark, .n = a->op.range.n);
    const int64_t row = marked_row(gpu_read_integer(owners->queue, mark));
    scope_close(&scope);
    if (row >= 0)
        fault_set_verbatim(
            owners->fault, HOIST_ERROR_ZERO_PIVOT,
            "%s %lld of the matrix is empty, but the right-hand side is not zero there",
            solve->caller.op ? "column" : "row", matrix_row_name(solve->matrix, row));
}

static int exponent_of(const struct vector_space *space, const void *x)
{
    const int shifted = vector_exponent(space, x);
    return shifted == 0 || shifted == EXPONENT_NOT_FINITE ? 0 : shifted - EXPONENT_SHIFT;
}

/* The exponent of D^-1 b, which is about the size of x, less that of b. */
static int measure_gap(const struct linear_system *system, const void *b, int exponent)
{
    const struct vector_space *space = &system->matrix->range;
    struct scope scope = scope_open(&space->owners->gpu);
    void *scaled = vector_new(space, &scope);
    vector_rescale(space, scaled, b, -exponent);
    vector_weigh(space, scaled, system->row_scales, 1, scaled);
    const int gap = exponent_of(space, scaled);
    scope_close(&scope);
    return gap;
}

static hoist_reason call_monitor(void *self, const struct krylov *krylov, int64_t iteration,
                                 double norm)
{
    struct solve *solve = self;
    solve->monitored = krylov;
    const hoist_reason reason = caller_monitor(&solve->caller, iteration, norm);
    solve->monitored = NULL;
    return reason;
}

static void describe_outcome(const struct solve *solve, enum preconditioner_choice replaced_by,
                             const struct krylov_outcome *outcome, hoist_result *result)
{
    const hoist_preconditioner_info *info = &solve->preconditioner->info;
    result->reason = outcome->reason;
    result->iterations = outcome->iterations;
    result->residual_norm = outcome->residual_norm;
    result->rhs_norm = outcome->rhs_norm;
    result->inconsistency = outcome->inconsistency;
    options_choice_name("krylov", outcome->method, result->krylov, sizeof result->krylov);
    result->levels = replaced_by ? 1 : info->levels;
    memcpy(result->preconditioner, info->method, sizeof result->preconditioner);
    if (replaced_by)
        options_choice_name("preconditioner", replaced_by, result->preconditioner,
                            sizeof result->preconditioner);
}

/* Scales b, solves, and scales x back. */
static void solve_scaled(struct solve *solve, struct krylov_solver *solver,
                         struct solve_facts *facts, void *b, void *x, hoist_result *result)
{
    struct linear_system *system = &solver->system;
    const struct vector_space *space = &system->matrix->range;
    const struct scaling scaling = solve->matrix->values.scaling;
    const bool guessed = solve->options->guess == GUESS_GIVEN;
    int exponent = exponent_of(space, b);
    if (system->row_scales && scaling.spread >= WIDE_GAP)
        facts->gap = measure_gap(system, b, exponent);
    /* b and x share the range. x gets the nearer place, since the tests compare with it. */
    exponent += 2 * facts->gap / 3;
    solve->x_exponent = exponent - scaling.exponent;
    system->units = (struct units){ldexp(1, exponent), ldexp(1, solve->x_exponent),
                                   ldexp(1, -solve->preconditioner->exponent)};
    vector_rescale(space, b, b, -exponent);
    if (guessed)
        vector_rescale(space, x, x, -solve->x_exponent);

    const struct solve_outcome solved = policy_solve(facts, *solver, b, x, guessed);
    struct krylov_outcome outcome = solved.krylov;
    if (solved.direct)
        preconditioner_adopt(solve->preconditioner, facts->untransposed, solved.direct,
                             solve->caller.op, solved.direct_operator);

    outcome.rhs_norm = ldexp(outcome.rhs_norm, exponent);
    vector_rescale(space, x, x, solve->x_exponent);
    if (vector_exponent(space, x) == EXPONENT_NOT_FINITE)
        outcome.reason = HOIST_DIVERGED_NOT_FINITE;
    if (outcome.reason == HOIST_DIVERGED_NOT_FINITE)
        vector_fill(space, x, NAN, 0);
    describe_outcome(solve, solved.replaced_by, &outcome, result);
}

static void solve_on_owners(struct solve *solve, void *b, void *x, hoist_result *result)
{
    struct caller *caller = &solve->caller;
    struct owners *owners = caller->layout->context->owners;
    hoist_preconditioner *p = solve->preconditioner;
    const struct values *values = &solve->matrix->values;
    const enum norm_choice norm = (enum norm_choice)solve->options->norm;
    struct scope scope = scope_open(&owners->gpu);
    /* A callback may change the matrix, so the solve holds on to what it began with. */
    struct sparse_matrix *a = sparse_retain(matrix_oriented(solve->matrix, caller->op));
    struct krylov_solver solver = {
        .system = {.matrix = a ? &a->op : caller_operator(caller, CALLBACK_MATRIX),
                   .preconditioner = preconditioner_operator(p, caller),
                   .uneven_rows = values->scaling.spread >= UNEVEN_SPREAD ||
                                  (caller->op && !values->properties.hermitian),
                   .approximates_inverse = a && p->input.matrix == values->matrix},
        .monitor = {caller->monitor.call ? call_monitor : NULL, solve, caller->monitor.decides}};
    struct linear_system *system = &solver.system;
    struct solve_facts facts = {.options = solve->options,
                                .matrix = a,
                                .properties = values->properties,
                                .preconditioner = precond_type_named(p->choice),
                                .preconditioner_sign = p->input.properties.sign,
                                .variable =
                                    system->preconditioner && system->preconditioner->variable,
                                .may_replace = p->chosen,
                                .untransposed = sparse_retain(values->matrix),
                                .levels = p->info.levels};
    if (p->matrix == solve->matrix && !(p->direct && system->approximates_inverse))
        facts.analysis = solve->matrix->analysis;
    struct subspace *spaces[2];
    if (a && krylov_uses_default_test(norm, solver.monitor))
        system->row_scales = row_weights(a, &scope, WEIGHT_L1_PLAIN);
    find_null_spaces(solve, system, spaces);
    if (a && values->properties.zero_diagonal && !system->spaces_attached && norm == NORM_AUTO)
        refuse_inconsistent_rows(solve, a, b);
    if (owners_agree(owners))
        solve_scaled(solve, &solver, &facts, b, x, result);
    subspace_release(spaces[0]);
    subspace_release(spaces[1]);
    sparse_release(a);
    sparse_release(facts.untransposed);
    scope_close(&scope);
}

void solve_run(struct solve *solve, hoist_memory memory, const void *b, void *x,
               hoist_result *result)
{
    const struct layout *layout = solve->caller.layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    void *owners_b = layout_new_vector(layout, &scope),
         *owners_x = layout_new_vector(layout, &scope);
    layout_gather(layout, owners_b, b, memory);
    if (solve->options->guess == GUESS_GIVEN)
        layout_gather(layout, owners_x, x, memory);
    if (context->owners)
        solve_on_owners(solve, owners_b, owners_x, result);
    caller_serve(&solve->caller);
    if (context_agree(context))
        layout_scatter(layout, owners_x, x, memory);
    scope_close(&scope);
}

void solve_get_iterate(struct solve *solve, hoist_memory memory, void *x)
{
    const struct layout *layout = solve->caller.layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    void *iterate = layout_new_vector(layout, &scope);
    if (context->owners) {
        const struct vector_space space = layout_vector_space(layout);
        krylov_copy_iterate(solve->monitored, iterate);
        vector_rescale(&space, iterate, iterate, solve->x_exponent);
    }
    caller_serve(&solve->caller);
    if (context_agree(context))
        layout_scatter(layout, iterate, x, memory);
    scope_close(&scope);
}

/* One turn of a solve: gathers some columns of b and x, finds the null spaces, runs the Krylov
 * solves, and scatters x. The owners solve for each column of b and x scaled by powers of two,
 * which keeps both far from the ends of the type's range and changes no digit. */
#include "sparse/api/solve.h"

#include "gpu/kernels/common/table.h"
#include "gpu/kernels/sparse/table.h"
#include "sparse/matrix/row_weights.h"
#include "sparse/solver/lockstep.h"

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

/* The columns of one turn on the owners, and what they share. A callback may change the matrix, so
 * the turn holds on to what it began with. */
struct turn {
    struct solve *solve;
    struct scope scope;
    struct krylov_solver solver;
    struct solve_facts facts;
    struct scaling scaling;
    struct subspace *spaces[2];
    bool guessed;
    int count;
    struct column {
        struct right_side side;
        int exponent; /* the caller's b is 2^exponent times this one */
        void *guess;  /* a copy, for a column that drops out of lockstep; or NULL */
        hoist_result *result;
    } columns[COLUMNS_AT_ONCE];
};

/* It changes if a column turns to a factorization. */
static void read_preconditioner(struct turn *turn)
{
    struct solve *solve = turn->solve;
    hoist_preconditioner *p = solve->preconditioner;
    struct linear_system *system = &turn->solver.system;
    struct solve_facts *facts = &turn->facts;
    system->preconditioner = preconditioner_operator(p, &solve->caller);
    system->approximates_inverse = facts->matrix && p->input.matrix == facts->untransposed;
    facts->preconditioner = precond_type_named(p->choice);
    facts->preconditioner_sign = p->input.properties.sign;
    facts->variable = system->preconditioner && system->preconditioner->variable;
    facts->may_replace = p->chosen;
    facts->levels = p->info.levels;
    facts->cycle =
        system->preconditioner ? system->preconditioner->cost : (struct operator_cost){0};
    const bool can_factor =
        p->matrix == solve->matrix && !(p->direct && system->approximates_inverse);
    facts->analysis = can_factor ? solve->matrix->analysis : NULL;
}

static void open_turn(struct turn *turn, struct solve *solve)
{
    struct caller *caller = &solve->caller;
    const struct values *values = &solve->matrix->values;
    struct sparse_matrix *a = sparse_retain(matrix_oriented(solve->matrix, caller->op));
    *turn =
        (struct turn){solve, scope_open(&caller->layout->context->owners->gpu),
                      .scaling = values->scaling, .guessed = solve->options->guess == GUESS_GIVEN};
    turn->solver = (struct krylov_solver){
        .system = {.matrix = a ? &a->op : caller_operator(caller, CALLBACK_MATRIX),
                   .uneven_rows = values->scaling.spread >= UNEVEN_SPREAD ||
                                  (caller->op && !values->properties.hermitian)},
        .monitor = {caller->monitor.call ? call_monitor : NULL, solve, caller->monitor.decides}};
    turn->facts = (struct solve_facts){.options = solve->options,
                                       .matrix = a,
                                       .properties = values->properties,
                                       .untransposed = sparse_retain(values->matrix),
                                       .columns = (int)smaller(solve->count, COLUMNS_AT_ONCE)};
    read_preconditioner(turn);
    if (a && krylov_uses_default_test((enum norm_choice)solve->options->norm, turn->solver.monitor))
        turn->solver.system.row_scales = row_weights(a, &turn->scope, WEIGHT_L1_PLAIN);
    find_null_spaces(solve, &turn->solver.system, turn->spaces);
}

static void close_turn(struct turn *turn)
{
    subspace_release(turn->spaces[0]);
    subspace_release(turn->spaces[1]);
    sparse_release(turn->facts.matrix);
    sparse_release(turn->facts.untransposed);
    scope_close(&turn->scope);
}

static void scale_column(struct turn *turn, struct column *column)
{
    const struct linear_system *system = &turn->solver.system;
    const struct vector_space *space = &system->matrix->range;
    struct right_side *side = &column->side;
    column->exponent = exponent_of(space, side->b);
    if (system->row_scales && turn->scaling.spread >= WIDE_GAP)
        side->gap = measure_gap(system, side->b, column->exponent);
    /* b and x share the range. x gets the nearer place, since the tests compare with it. */
    column->exponent += 2 * side->gap / 3;
    vector_rescale(space, side->b, side->b, -column->exponent);
    if (turn->guessed)
        vector_rescale(space, side->x, side->x, turn->scaling.exponent - column->exponent);
    if (turn->guessed && turn->count > 1) {
        column->guess = vector_new(space, &turn->scope);
        vector_copy(space, column->guess, side->x);
    }
}

/* Makes a column ready for an attempt with the present preconditioner. */
static void start_column(const struct turn *turn, struct column *column)
{
    column->side.units = (struct units){ldexp(1, column->exponent),
                                        ldexp(1, column->exponent - turn->scaling.exponent),
                                        ldexp(1, -turn->solve->preconditioner->exponent)};
    if (column->guess)
        vector_copy(&turn->solver.system.matrix->range, column->side.x, column->guess);
}

/* Scales x back, and writes the result. */
static void finish_column(const struct turn *turn, const struct column *column,
                          enum preconditioner_choice replaced_by)
{
    const struct vector_space *space = &turn->solver.system.matrix->range;
    struct krylov_outcome outcome = column->side.outcome;
    void *x = column->side.x;
    outcome.rhs_norm = ldexp(outcome.rhs_norm, column->exponent);
    vector_rescale(space, x, x, column->exponent - turn->scaling.exponent);
    if (vector_exponent(space, x) == EXPONENT_NOT_FINITE)
        outcome.reason = HOIST_DIVERGED_NOT_FINITE;
    if (outcome.reason == HOIST_DIVERGED_NOT_FINITE)
        vector_fill(space, x, NAN, 0);
    describe_outcome(turn->solve, replaced_by, &outcome, column->result);
}

/* Returns whether the solve has turned to a factorization. */
static bool solve_alone(struct turn *turn, struct column *column)
{
    struct solve *solve = turn->solve;
    struct right_side *side = &column->side;
    struct solve_facts facts = turn->facts;
    struct krylov_solver solver = turn->solver;
    start_column(turn, column);
    facts.gap = side->gap;
    solver.system.units = side->units;
    solve->x_exponent = column->exponent - turn->scaling.exponent;
    const struct solve_outcome solved =
        policy_solve(&facts, solver, side->b, side->x, turn->guessed);
    if (solved.direct)
        preconditioner_adopt(solve->preconditioner, facts.untransposed, solved.direct,
                             solve->caller.op, solved.direct_operator);
    side->outcome = solved.krylov;
    side->solved = true;
    finish_column(turn, column, solved.replaced_by);
    return solved.direct;
}

/* Tries the columns that are left, if there are several. */
static void solve_in_lockstep(struct turn *turn)
{
    struct column *left[COLUMNS_AT_ONCE];
    struct right_side *sides[COLUMNS_AT_ONCE];
    int count = 0, solved = 0;
    for (int j = 0; j < turn->count; j++)
        if (!turn->columns[j].side.solved)
            left[count++] = &turn->columns[j];
    if (count < 2 || turn->solve->hard)
        return;
    for (int j = 0; j < count; j++) {
        start_column(turn, left[j]);
        sides[j] = &left[j]->side;
    }
    lockstep_solve(&turn->facts, turn->solver, sides, count, turn->guessed);
    for (int j = 0; j < count; j++) {
        if (sides[j]->solved)
            finish_column(turn, left[j], PRECONDITIONER_AUTO);
        solved += sides[j]->solved;
    }
    turn->solve->hard = 2 * solved < count;
}

static void solve_columns(struct turn *turn)
{
    struct owners *owners = turn->solver.system.matrix->range.owners;
    for (int j = 0; j < turn->count; j++)
        scale_column(turn, &turn->columns[j]);
    if (!owners_agree(owners))
        return;
    solve_in_lockstep(turn);
    for (int j = 0; j < turn->count; j++) {
        if (turn->columns[j].side.solved || !owners_agree(owners) ||
            !solve_alone(turn, &turn->columns[j]))
            continue;
        turn->solve->hard = false;
        if (j + 1 < turn->count) {
            read_preconditioner(turn);
            solve_in_lockstep(turn);
        }
    }
}

static void solve_on_owners(struct solve *solve, const struct multivector *b,
                            const struct multivector *x, hoist_result *results)
{
    struct turn turn;
    open_turn(&turn, solve);
    const bool checks_rows = turn.facts.matrix && turn.facts.properties.zero_diagonal &&
                             !turn.solver.system.spaces_attached &&
                             solve->options->norm == NORM_AUTO;
    turn.count = b->count;
    for (int j = 0; j < turn.count; j++) {
        turn.columns[j] =
            (struct column){{.b = b->column[j], .x = x->column[j]}, .result = &results[j]};
        if (checks_rows)
            refuse_inconsistent_rows(solve, turn.facts.matrix, b->column[j]);
    }
    if (owners_agree(solve->caller.layout->context->owners))
        solve_columns(&turn);
    close_turn(&turn);
}

int64_t solve_columns_at_once(const struct solve *solve)
{
    /* b, x and a guess take an eighth of the free memory. */
    enum { VECTORS_EACH = 24 };
    const struct caller *caller = &solve->caller;
    if (caller->monitor.call || caller->callbacks[CALLBACK_MATRIX].apply ||
        caller->callbacks[CALLBACK_PRECONDITIONER].apply)
        return 1;
    return layout_columns_at_once(caller->layout, smaller(solve->count, COLUMNS_AT_ONCE),
                                  VECTORS_EACH);
}

bool solve_run(struct solve *solve, struct caller_columns columns, hoist_result *results)
{
    const struct layout *layout = solve->caller.layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    const struct multivector b = layout_new_columns(layout, columns.count, &scope);
    const struct multivector x = layout_new_columns(layout, columns.count, &scope);
    for (int j = 0; j < b.count; j++) {
        const struct caller_columns column = caller_some_columns(columns, j, 1);
        layout_gather(layout, b.column[j], column.in, column.memory);
        if (solve->options->guess == GUESS_GIVEN)
            layout_gather(layout, x.column[j], column.out, column.memory);
    }
    if (context->owners)
        solve_on_owners(solve, &b, &x, results);
    caller_serve(&solve->caller);
    const bool well = context_agree(context);
    for (int j = 0; well && j < x.count; j++)
        layout_scatter(layout, x.column[j], caller_some_columns(columns, j, 1).out, columns.memory);
    scope_close(&scope);
    return well;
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

/* The default preconditioner and Krylov method follow from the matrix's properties.
 *
 * A matrix that may be a saddle point goes to the block preconditioner first, which looks closer
 * and may decline.
 *
 * GMRES can do badly with the default preconditioner, as with multigrid far from a definite matrix.
 * A Hermitian matrix then goes to MINRES with a positive scaling, which is sure to converge. For
 * others the restart length doubles twice, unless multigrid has gained next to nothing. Then ILU in
 * natural order is tried, which is what a CPU's default solver would use, or a scaling if the
 * diagonal has zeros. If that is slow too, the faster of the two goes on, with ever longer
 * restarts.
 *
 * At any point fallback.c may find a factorization the quicker way, and it follows a failure too.
 * The solve then starts again from zero, with the factor as its preconditioner. */
#include "sparse/solver/policy.h"

#include "sparse/block/saddle.h"
#include "sparse/multigrid/amg.h"

#include <math.h>

enum { DOUBLINGS_BEFORE_ILU = 2, LONGEST_RESTART = 500 };

/* A cycle of GMRES that divides the residual by less has got nowhere. */
static const double LEAST_GAIN = 1.02;

/* What the set-up of blocks and of auxiliary spaces costs, in their iterations. */
enum { SADDLE_SETUP_ITERATIONS = 50, AMS_SETUP_ITERATIONS = 15 };

/* The policy's state during one solve. */
struct solve_policy {
    struct solve_facts facts;
    enum preconditioner_choice replaced_by; /* in use in place of the first; auto if none is */
    bool tried_replacement;
    struct linear_operator *replacement;
    struct krylov_strategy first; /* at the time of the replacement, */
    double first_rate;            /* and the logarithm of its gain in an iteration */
    struct fallback *fallback;
};

const struct precond_type *precond_type_named(enum preconditioner_choice choice)
{
#define ADDRESS_OF(CHOICE, name, word) [PRECONDITIONER_##CHOICE] = &name##_preconditioner,
    static const struct precond_type *const types[] = {PRECONDITIONER_TABLE(ADDRESS_OF)};
#undef ADDRESS_OF
    return types[choice];
}

/* `factors` is false once ILU has met a zero pivot. */
static enum preconditioner_choice choose_preconditioner(const struct precond_input *input,
                                                        const struct options *options, bool factors)
{
    const struct matrix_properties *properties = &input->properties;
    if (!input->matrix)
        return PRECONDITIONER_NONE;
    if (input->direct)
        return PRECONDITIONER_DIRECT;
    const bool is_complex = scalar_is_complex(input->matrix->op.range.type);
    /* MINRES needs a definite preconditioner for an indefinite matrix. */
    if (options->krylov == KRYLOV_MINRES && properties->sign == 0)
        return PRECONDITIONER_L1_JACOBI;
    if (sparse_global_rows(input->matrix) <= options->coarse_size)
        return PRECONDITIONER_INVERSE;
    if (input->edge_spaces && !properties->nonempty_zero_diagonal)
        return PRECONDITIONER_AMS;
    if (is_complex ? properties->zero_diagonal : properties->nonempty_zero_diagonal)
        return PRECONDITIONER_L1_JACOBI;
    /* Multigrid does little for a beam or for transport along a line, whose band is factored
     * exactly. A closed flow is singular, and its last pivot would be rounding. */
    const bool open_flow =
        properties->transported && !properties->zero_row_sums && !input->null_space;
    if (properties->narrow_band && (!properties->dominant || open_flow) &&
        !properties->zero_diagonal && factors)
        return PRECONDITIONER_NATURAL_ILU;
    if (is_complex && !amg_finds_elliptic(input))
        return factors ? PRECONDITIONER_ILU : PRECONDITIONER_L1_JACOBI;
    return PRECONDITIONER_AMG;
}

static struct linear_operator *create_named(const struct precond_input *input,
                                            const struct options *options,
                                            enum preconditioner_choice choice,
                                            struct precond_report *report)
{
    const struct precond_config config = {precond_type_named(choice), .options = options};
    report->zero_row = -1;
    if (!input->matrix || choice == PRECONDITIONER_NONE)
        return NULL;
    return precond_create(input, &config, report);
}

static bool allows_fallback(const struct options *options)
{
    return options->fallback == FALLBACK_AUTO && options->krylov == KRYLOV_AUTO &&
           options->norm != NORM_NATURAL && options->norm != NORM_NONE;
}

bool policy_starts_direct(const struct options *options, bool needed)
{
    return options->preconditioner == PRECONDITIONER_DIRECT ||
           (options->preconditioner == PRECONDITIONER_AUTO && needed && allows_fallback(options));
}

static bool needs_definite(enum krylov_choice method)
{
    return method == KRYLOV_MINRES || method == KRYLOV_CG || method == KRYLOV_FCG;
}

/* Blocks take the place of these. Only a Hermitian matrix gives them a definite form. */
static bool may_use_blocks(const struct precond_input *input, const struct options *options,
                           enum preconditioner_choice choice)
{
    return (choice == PRECONDITIONER_L1_JACOBI || choice == PRECONDITIONER_ILU ||
            choice == PRECONDITIONER_AMG) &&
           sparse_global_rows(input->matrix) > options->coarse_size &&
           (input->properties.hermitian || !needs_definite((enum krylov_choice)options->krylov));
}

struct linear_operator *policy_create_preconditioner(const struct precond_input *input,
                                                     const struct options *options,
                                                     enum preconditioner_choice *choice,
                                                     struct precond_report *report)
{
    const bool chooses = options->preconditioner == PRECONDITIONER_AUTO;
    *choice = chooses ? choose_preconditioner(input, options, true)
                      : (enum preconditioner_choice)options->preconditioner;
    if (chooses && may_use_blocks(input, options, *choice)) {
        report->zero_row = -1;
        struct linear_operator *blocks = saddle_try(input, options, report);
        if (blocks)
            *choice = PRECONDITIONER_SADDLE;
        if (blocks || !fallback_forgive(input->matrix->op.range.owners))
            return blocks;
    }
    struct linear_operator *op = create_named(input, options, *choice, report);
    if (op || !chooses || !input->matrix)
        return op;
    struct owners *owners = input->matrix->op.range.owners;
    if (input->direct ? !fallback_forgive(owners)
                      : owners_reduce(owners, report->zero_row, MPI_MAX) < 0)
        return NULL;
    struct precond_input second = *input;
    second.direct = NULL;
    *choice = choose_preconditioner(&second, options, false);
    return create_named(&second, options, *choice, report);
}

static enum krylov_choice choose_method(const struct solve_facts *facts,
                                        const struct linear_operator *m)
{
    const bool definite = facts->preconditioner && facts->preconditioner->definite;
    if (facts->options->krylov != KRYLOV_AUTO)
        return (enum krylov_choice)facts->options->krylov;
    if (facts->options->norm == NORM_NATURAL)
        return KRYLOV_FCG;
    if (facts->variable)
        return KRYLOV_FGMRES;
    if (facts->preconditioner == &saddle_preconditioner)
        return facts->properties.hermitian && m && m->prefers_definite_form ? KRYLOV_MINRES
                                                                            : KRYLOV_GMRES;
    if (facts->properties.sign != 0 && (definite || facts->preconditioner_sign != 0))
        return KRYLOV_FCG;
    return facts->properties.hermitian && definite ? KRYLOV_MINRES : KRYLOV_GMRES;
}

/* Doubles the restart length, if the basis would take at most half of the free memory. */
static bool lengthen_restart(const struct solve_policy *policy, struct krylov_strategy *strategy)
{
    const struct vector_space *space = &policy->facts.matrix->op.range;
    const int64_t restart = 2 * strategy->restart, bytes = restart * vector_bytes(space);
    if (restart > LONGEST_RESTART ||
        !owners_reduce(space->owners, 2 * bytes <= pool_available(&space->owners->gpu.memory),
                       MPI_MIN))
        return false;
    strategy->restart = restart;
    return true;
}

/* There is one replacement in a solve. It returns whether it could be made. */
static bool replace_preconditioner(struct solve_policy *policy, double rate,
                                   struct krylov_strategy *strategy)
{
    const struct solve_facts *facts = &policy->facts;
    if (policy->tried_replacement)
        return false;
    const bool hermitian = facts->properties.hermitian;
    const enum preconditioner_choice choice = hermitian || facts->properties.nonempty_zero_diagonal
                                                  ? PRECONDITIONER_L1_JACOBI
                                                  : PRECONDITIONER_NATURAL_ILU;
    const struct precond_input input = {facts->matrix, facts->matrix, facts->properties,
                                        .block_size = 1};
    hoist_preconditioner_info levels = {0};
    struct precond_report report = {.info = &levels};
    if (choice == PRECONDITIONER_NATURAL_ILU && fallback_beats_host(policy->fallback))
        return false;
    policy->tried_replacement = true;
    policy->first = *strategy;
    policy->first_rate = rate;
    policy->replacement = create_named(&input, facts->options, choice, &report);
    if (!policy->replacement)
        return false;
    policy->replaced_by = choice;
    policy->fallback->cycle = policy->replacement->cost;
    *strategy = (struct krylov_strategy){hermitian ? KRYLOV_MINRES : KRYLOV_GMRES,
                                         facts->options->restart, policy->replacement};
    return true;
}

static bool speed_up_gmres(struct solve_policy *policy, double rate,
                           struct krylov_strategy *strategy)
{
    /* Blocks leave a few outlying eigenvalues, which a longer restart takes care of. */
    if (policy->facts.properties.hermitian &&
        policy->facts.preconditioner != &saddle_preconditioner)
        return replace_preconditioner(policy, rate, strategy);
    const bool hopeless = policy->facts.preconditioner == &amg_preconditioner &&
                          rate * (double)strategy->restart < log(LEAST_GAIN);
    if (strategy->restart < policy->facts.options->restart << DOUBLINGS_BEFORE_ILU && !hopeless &&
        !policy->tried_replacement && lengthen_restart(policy, strategy))
        return true;
    if (replace_preconditioner(policy, rate, strategy))
        return true;
    if (policy->replaced_by && rate < policy->first_rate) {
        strategy->preconditioner = policy->first.preconditioner;
        strategy->restart = policy->first.restart;
        policy->replaced_by = PRECONDITIONER_AUTO;
        policy->fallback->cycle = policy->facts.cycle;
    }
    return lengthen_restart(policy, strategy);
}

static bool revise(void *self, enum setback setback, double rate, struct krylov_strategy *strategy)
{
    struct solve_policy *policy = self;
    const struct solve_facts *facts = &policy->facts;
    if (setback == SETBACK_INDEFINITE) {
        /* The matrix was taken for definite by its diagonal. Only CG and MINRES have a natural
         * norm. */
        if (policy->replaced_by || facts->options->norm == NORM_NATURAL)
            return false;
        strategy->method = KRYLOV_GMRES;
        return true;
    }
    if (!facts->may_replace || !facts->matrix || facts->preconditioner == &l1_jacobi_preconditioner)
        return false;
    if (setback == SETBACK_INFLATED)
        return replace_preconditioner(policy, rate, strategy);
    return strategy->method == KRYLOV_GMRES && speed_up_gmres(policy, rate, strategy);
}

void policy_check_options(const struct options *options, struct fault *fault)
{
    const option_choice method = options->krylov;
    if (options->norm == NORM_NATURAL &&
        (method == KRYLOV_GMRES || method == KRYLOV_FGMRES || method == KRYLOV_BICGSTAB))
        fault_set_verbatim(fault, HOIST_ERROR_UNSUPPORTED,
                           "norm=natural needs krylov=cg, fcg or minres");
}

static bool abandons(void *self, int64_t iteration, double gap)
{
    const struct solve_policy *policy = self;
    const bool on_host = policy->replaced_by
                             ? policy->replaced_by == PRECONDITIONER_NATURAL_ILU
                             : policy->facts.preconditioner == &natural_ilu_preconditioner;
    return fallback_review(policy->fallback, iteration, gap, on_host);
}

/* Where only Dirichlet rows may keep a matrix from CG, GMRES should restart as rarely. Each restart
 * forgets the few vectors that multigrid misses, such as a solid's rotations. */
static int64_t choose_restart(const struct solve_policy *policy, enum krylov_choice method)
{
    const struct solve_facts *facts = &policy->facts;
    struct krylov_strategy strategy = {method, facts->options->restart, NULL};
    const bool stands_in_for_cg = facts->options->krylov == KRYLOV_AUTO && method == KRYLOV_GMRES &&
                                  facts->matrix && facts->preconditioner == &amg_preconditioner &&
                                  facts->properties.diagonal_rows && !facts->properties.convective;
    for (int i = 0; stands_in_for_cg && i < DOUBLINGS_BEFORE_ILU; i++)
        lengthen_restart(policy, &strategy);
    return strategy.restart;
}

/* Fills in how a solve begins, and returns the state for the caller to give its policy. */
static struct solve_policy configure(const struct solve_facts *facts, struct fallback *fallback,
                                     struct krylov_solver *solver, int64_t first_iteration)
{
    const struct options *options = facts->options;
    const bool chooses = options->krylov == KRYLOV_AUTO;
    const struct linear_operator *m = solver->system.preconditioner;
    enum krylov_choice method = choose_method(facts, m);
    struct solve_policy policy = {.facts = *facts, .fallback = fallback};
    /* b lies in rows so large that their rounding outweighs the others' part of CG's energy. */
    if (chooses && method == KRYLOV_FCG && facts->gap <= -WIDE_GAP) {
        method = KRYLOV_GMRES;
        policy.facts.properties.hermitian = false;
    }
    if (m && m->definite_form && needs_definite(method))
        solver->system.preconditioner = m->definite_form;
    solver->policy = (struct krylov_policy){chooses ? revise : NULL, abandons, NULL};
    solver->parameters = (struct krylov_parameters){.method = method,
                                                    .norm = (enum norm_choice)options->norm,
                                                    .restart = choose_restart(&policy, method),
                                                    .max_iterations = options->max_iterations,
                                                    .patience = options->patience,
                                                    .rtol = options->rtol,
                                                    .atol = options->atol,
                                                    .dtol = options->dtol,
                                                    .first_iteration = first_iteration};
    return policy;
}

/* One Krylov solve, which counts on from `first_iteration`. */
static struct solve_outcome iterate(const struct solve_facts *facts, struct fallback *fallback,
                                    struct krylov_solver *solver, const void *b, void *x,
                                    bool guessed, int64_t first_iteration)
{
    struct solve_policy policy = configure(facts, fallback, solver, first_iteration);
    solver->policy.self = &policy;
    const struct krylov_outcome outcome = krylov_solve(solver, b, x, guessed);
    operator_release(policy.replacement);
    solver->policy = (struct krylov_policy){0};
    return (struct solve_outcome){outcome, .replaced_by = policy.replaced_by};
}

/* No factor solves an inconsistent system, and at the iteration limit there is no room for one. */
static bool factor_might_help(const struct solve_facts *facts, const struct krylov_outcome *outcome,
                              bool abandoned)
{
    return outcome->reason < 0 && outcome->reason != HOIST_DIVERGED_MONITOR &&
           outcome->iterations < facts->options->max_iterations &&
           (abandoned || outcome->inconsistency == 0) && isfinite(outcome->rhs_norm);
}

/* Writes x only if the factorization solves the system. */
static struct solve_outcome solve_by_factor(const struct solve_facts *facts,
                                            struct fallback *fallback, struct krylov_solver solver,
                                            const void *b, void *x, int64_t iterations)
{
    const struct vector_space *space = &facts->matrix->op.range;
    const struct precond_input input = {facts->untransposed, facts->matrix, facts->properties,
                                        .direct = fallback->direct};
    struct precond_report report = {0};
    struct solve_outcome outcome = {.krylov.iterations = iterations};
    struct linear_operator *op =
        create_named(&input, facts->options, PRECONDITIONER_DIRECT, &report);
    if (!op) {
        fallback_forgive(space->owners);
        return outcome;
    }
    struct scope scratch = scope_open(&space->owners->gpu);
    void *y = vector_new(space, &scratch);
    const struct solve_facts exact = {facts->options, facts->matrix, facts->properties,
                                      &direct_preconditioner, .variable = true};
    solver.system.preconditioner = op;
    solver.system.approximates_inverse = true;
    solver.system.units.preconditioner = solver.system.units.solution / solver.system.units.rhs;
    outcome = iterate(&exact, &(struct fallback){0}, &solver, b, y, false, iterations);
    if (outcome.krylov.reason > 0) {
        vector_copy(space, x, y);
        outcome = (struct solve_outcome){outcome.krylov, PRECONDITIONER_DIRECT, fallback->direct,
                                         operator_retain(op)};
        fallback->direct = NULL;
    }
    operator_release(op);
    scope_close(&scratch);
    return outcome;
}

struct fallback policy_fallback(const struct solve_facts *facts, struct krylov_monitor monitor)
{
    if (!facts->analysis || !facts->may_replace || !allows_fallback(facts->options) ||
        monitor.decides)
        return (struct fallback){0};
    struct fallback fallback = {facts->analysis, facts->untransposed, &facts->properties,
                                .options = facts->options};
    fallback.levels = facts->levels;
    fallback.cycle = facts->cycle;
    fallback.columns = facts->columns;
    if (facts->preconditioner == &saddle_preconditioner)
        fallback.head_start = SADDLE_SETUP_ITERATIONS;
    if (facts->preconditioner == &ams_preconditioner)
        fallback.head_start = AMS_SETUP_ITERATIONS;
    return fallback;
}

void policy_configure(const struct solve_facts *facts, struct krylov_solver *solver)
{
    configure(facts, NULL, solver, 0);
    solver->policy = (struct krylov_policy){0};
}

struct solve_outcome policy_solve(const struct solve_facts *facts, struct krylov_solver solver,
                                  const void *b, void *x, bool guessed)
{
    struct fallback fallback = policy_fallback(facts, solver.monitor);
    struct solve_outcome outcome = iterate(facts, &fallback, &solver, b, x, guessed, 0);
    const bool abandoned = fallback.chosen;
    if (fallback.analysis && owners_agree(solver.system.matrix->range.owners) &&
        factor_might_help(facts, &outcome.krylov, abandoned) && fallback_after_failure(&fallback)) {
        const struct solve_outcome second =
            solve_by_factor(facts, &fallback, solver, b, x, outcome.krylov.iterations);
        fallback_give_up(&fallback);
        outcome.krylov.iterations = second.krylov.iterations;
        if (second.direct)
            outcome = second;
        else if (second.krylov.reason == HOIST_DIVERGED_MONITOR)
            outcome.krylov.reason = HOIST_DIVERGED_MONITOR;
        else if (abandoned)
            outcome = iterate(facts, &fallback, &solver, b, x, true, second.krylov.iterations);
    }
    fallback_give_up(&fallback);
    return outcome;
}

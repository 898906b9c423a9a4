/* A Krylov solve with parameters of its own, inside another preconditioner. */
#include "support.h"

#include "sparse/api/matrix_api.h"
#include "sparse/block/field_split.h"
#include "sparse/multigrid/amg.h"
#include "sparse/precond/jacobi.h"
#include "sparse/solver/nested.h"

/* A preconditioner of the test's own: Jacobi, counting how often each one that is made is applied.
 */
static struct usage {
    int made;
    int64_t orders[HOIST_MAX_LEVELS], applications[HOIST_MAX_LEVELS];
} usage;

struct counting {
    struct linear_operator op;
    struct linear_operator *jacobi;
    int number;
};

static void apply_counting(const struct linear_operator *self, const void *x, void *y)
{
    const struct counting *c = (const struct counting *)self;
    usage.applications[c->number]++;
    operator_apply(c->jacobi, x, y);
}

static void release_counting(struct linear_operator *self)
{
    operator_release(((struct counting *)self)->jacobi);
}

static struct linear_operator *create_counting(const struct precond_input *input,
                                               const struct precond_config *config,
                                               struct precond_report *report)
{
    (void)config;
    (void)report;
    struct counting *c = operator_begin(
        sizeof *c, (struct linear_operator){input->matrix->op.range, .apply = apply_counting,
                                            .release = release_counting});
    CHECK(c && usage.made < HOIST_MAX_LEVELS);
    c->jacobi = jacobi_create(input->matrix, WEIGHT_DIAGONAL);
    c->number = usage.made++;
    usage.orders[c->number] = sparse_global_rows(input->matrix);
    return &c->op;
}

static const struct precond_type counting_type = {precond_check_diagonal,
                                                  .create = create_counting};

static struct precond_config configure(const struct precond_type *type, const char *words,
                                       const struct precond_config *inner, int count)
{
    struct options *options = scratch(1, sizeof *options);
    struct fault fault = {0};
    options_read(options, words, &fault);
    CHECK(!faulted(&fault));
    return (struct precond_config){type, options, inner, count};
}

/* A Krylov solve that is preconditioned by the counting Jacobi. */
static struct precond_config counted_krylov(const char *words)
{
    static const struct precond_config counting = {.type = &counting_type};
    return configure(&krylov_preconditioner, words, &counting, 1);
}

/* Builds the configured operator for the fixture's matrix, and applies it once to b. */
static hoist_status try_once(const struct fixture *f, const struct precond_config *config,
                             const value *b, value **x)
{
    const struct call call = call_enter(f->context, __func__);
    const struct values *values = &f->matrix->values;
    const struct precond_input input = {values->matrix, values->matrix, values->properties,
                                        .block_size = f->block ? f->block : 1};
    hoist_preconditioner_info info = {0};
    struct precond_report report = {.info = &info};
    usage = (struct usage){0};
    struct linear_operator *op =
        f->context->owners ? precond_create(&input, config, &report) : NULL;
    void *y = fixture_part(f, b);
    struct caller caller = {.layout = &f->matrix->layout};
    if (context_agree(f->context))
        caller_apply_to_arrays(&caller, op, -values->scaling.exponent, HOIST_HOST, y, y);
    operator_release(op);
    const hoist_status status = call_leave(call);
    context_broadcast(f->context, &usage, sizeof usage);
    *x = fixture_whole(f, y);
    return status;
}

static value *apply_once(const struct fixture *f, const struct precond_config *config,
                         const value *b)
{
    value *x;
    OK(try_once(f, config, b, &x));
    return x;
}

/* An outer solve, whose method the policy picks, finds a known solution within its iterations. */
static void check_outer_solve(const struct fixture *f, const struct precond_config *preconditioner,
                              const char *words)
{
    const int64_t n = f->model.n;
    const value *exact = random_vector(n, f->type);
    const struct precond_config outer = configure(&krylov_preconditioner, words, preconditioner, 1);
    const value *x = apply_once(f, &outer, model_apply(&f->model, HOIST_NO_TRANSPOSE, exact));
    AT_MOST(distance(x, exact, n), 1e-7 * norm(exact, n));
}

static void a_krylov_solve_can_smooth(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){12, .wall = 1}), .type = HOIST_F64};
    const struct precond_config inner[] = {
        [AMG_SMOOTHER] = counted_krylov("krylov=cg norm=none max_iterations=3")};
    const struct precond_config amg = configure(&amg_preconditioner, "coarse_size=30", inner, 1);
    fixture_open(&f);
    apply_once(&f, &amg, random_vector(f.model.n, f.type));
    CHECK(usage.made >= 2 && usage.orders[0] == f.model.n && usage.orders[1] < f.model.n);
    /* Three iterations before each coarse correction, and three after it. */
    for (int level = 0; level < usage.made; level++)
        CHECK(usage.applications[level] == 6);
    check_outer_solve(&f, &amg, "rtol=1e-9 max_iterations=14");
    fixture_close(&f);
}

static void a_krylov_solve_can_solve_the_coarsest_level(hoist_context *context)
{
    static const char levels[] = "coarse_size=400 cycle_precision=full";
    struct fixture f = {context, model_grid((struct grid){12, .wall = 1, .wind = 0.5}),
                        .type = HOIST_F64};
    struct precond_config inner[] = {[AMG_COARSE_SOLVER] =
                                         counted_krylov("krylov=bicgstab rtol=1e-12")};
    const struct precond_config nested = configure(&amg_preconditioner, levels, inner, 2);
    const struct precond_config direct = configure(&amg_preconditioner, levels, NULL, 0);
    fixture_open(&f);
    const int64_t n = f.model.n;
    const value *b = random_vector(n, f.type), *wanted = apply_once(&f, &direct, b);

    AT_MOST(distance(apply_once(&f, &nested, b), wanted, n), 1e-9 * norm(wanted, n));
    CHECK(usage.made == 1 && usage.orders[0] <= 400 && usage.applications[0] > 10);

    inner[AMG_COARSE_SOLVER] = counted_krylov("krylov=fgmres norm=none max_iterations=4");
    AT_MOST(1e-4 * norm(wanted, n), distance(apply_once(&f, &nested, b), wanted, n));
    CHECK(usage.applications[0] == 4);
    check_outer_solve(&f, &nested, "rtol=1e-9 max_iterations=30");
    fixture_close(&f);
}

/* The inner multigrid starts from a level that the outer one has rounded to floats. */
static void multigrid_can_precondition_the_coarse_solver(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){12, .wall = 1}), .type = HOIST_F64};
    const struct precond_config lower = configure(&amg_preconditioner, "coarse_size=20", NULL, 0);
    const struct precond_config inner[] = {
        [AMG_COARSE_SOLVER] = configure(&krylov_preconditioner, "rtol=1e-3", &lower, 1)};
    const struct precond_config upper = configure(&amg_preconditioner, "coarse_size=400", inner, 2);
    fixture_open(&f);
    check_outer_solve(&f, &upper, "rtol=1e-9 max_iterations=16");
    fixture_close(&f);
}

/* Diffusion in field 0 and flow in field 1, interleaved, each adding `coupling` times the other. */
static struct model two_fields(int64_t side, double coupling)
{
    const struct model fields[] = {model_grid((struct grid){side, .wall = 1}),
                                   model_grid((struct grid){side, .wall = 1, .wind = 2})};
    struct model m = model_new(2 * fields[0].n, 16 * fields[0].n);
    for (int64_t row = 0; row < m.n; row++) {
        const struct model *field = &fields[row % 2];
        for (int64_t k = field->starts[row / 2]; k < field->starts[row / 2 + 1]; k++)
            model_add(&m, 2 * field->columns[k] + row % 2, field->values[k]);
        model_add(&m, row ^ 1, coupling);
        model_end_row(&m);
    }
    return m;
}

static void a_krylov_solve_can_solve_a_block(hoist_context *context)
{
    struct precond_config inner[] = {counted_krylov("krylov=cg rtol=1e-12"),
                                     counted_krylov("krylov=gmres rtol=1e-12")};
    const struct precond_config split = configure(&field_split_preconditioner, "", inner, 2);
    for (int i = 0; i < 2; i++) {
        struct fixture f = {context, two_fields(6, 0.2), i ? HOIST_C64 : HOIST_F64,
                            i ? MIDDLE_EMPTY : EVEN, .block = 2};
        fixture_open(&f);
        /* Exact blocks invert the matrix without its coupling. */
        const struct model blocks = two_fields(6, 0);
        const value *exact = random_vector(f.model.n, f.type);
        const value *x = apply_once(&f, &split, model_apply(&blocks, HOIST_NO_TRANSPOSE, exact));
        AT_MOST(distance(x, exact, f.model.n), 1e-9 * norm(exact, f.model.n));
        fixture_close(&f);
    }

    struct fixture f = {context, two_fields(6, 0.2), HOIST_F64, .block = 2};
    inner[0] = counted_krylov("krylov=cg norm=none max_iterations=5");
    inner[1] = counted_krylov("krylov=fgmres norm=none max_iterations=7");
    fixture_open(&f);
    apply_once(&f, &split, random_vector(f.model.n, f.type));
    CHECK(usage.orders[0] == f.model.n / 2 && usage.orders[1] == f.model.n / 2);
    CHECK(usage.applications[0] == 5 && usage.applications[1] == 7);
    check_outer_solve(&f, &split, "rtol=1e-9 max_iterations=25");
    fixture_close(&f);
}

static void an_inner_failure_reaches_every_rank(hoist_context *context)
{
    const struct precond_config inner[] = {counted_krylov(""), counted_krylov("")};
    const struct precond_config split = configure(&field_split_preconditioner, "", inner, 2);
    const struct precond_config too_few = configure(&field_split_preconditioner, "", inner, 1);
    struct fixture f = {context, two_fields(4, 1), HOIST_F64, .block = 2};
    const int64_t last = f.model.n - 1;
    for (int64_t k = f.model.starts[last]; k < f.model.starts[last + 1]; k++)
        f.model.values[k] *= f.model.columns[k] != last;
    fixture_open(&f);
    value *b = random_vector(f.model.n, f.type), *x;
    FAILS(try_once(&f, &split, b, &x), HOIST_ERROR_ZERO_PIVOT, "row 63 of its matrix of order 64");
    FAILS(try_once(&f, &too_few, b, &x), HOIST_ERROR_ARGUMENT, "1 solvers for a block size of 2");
    fixture_close(&f);
}

const struct test nesting_tests[] = {TEST(a_krylov_solve_can_smooth),
                                     TEST(a_krylov_solve_can_solve_the_coarsest_level),
                                     TEST(multigrid_can_precondition_the_coarse_solver),
                                     TEST(a_krylov_solve_can_solve_a_block),
                                     TEST(an_inner_failure_reaches_every_rank),
                                     {0}};

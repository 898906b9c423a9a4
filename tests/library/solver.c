/* Every method with every preconditioner, and the options that stop them. */
#include "support.h"

static const char *const methods[] = {"cg", "fcg", "minres", "gmres", "fgmres", "bicgstab"};
static const char *const preconditioners[] = {"none", "jacobi",  "l1-jacobi",   "chebyshev",
                                              "ilu",  "inverse", "natural-ilu", "amg"};
enum { HERMITIAN_METHODS = 3 };

static struct fixture open_grid(hoist_context *context, hoist_type type, double wind)
{
    const struct grid grid = {6, 1, wind, .twist = scalar_is_complex(type) ? 0.4 : 0};
    struct fixture f = {context, model_grid(grid), .type = type};
    fixture_open(&f);
    return f;
}

static void all_pairs_converge(hoist_context *context)
{
    for (int i = 0; i < SCALAR_TYPES * COUNT(methods); i++) {
        const int method = i % COUNT(methods);
        struct fixture f = open_grid(context, i / COUNT(methods), method >= HERMITIAN_METHODS);
        const double rtol = scalar_is_single(f.type) ? 1e-4 : 1e-10;
        const value *b = random_vector(f.model.n, f.type);
        int64_t plain = 0;
        for (int p = 0; p < COUNT(preconditioners) - scalar_is_complex(f.type); p++) {
            const struct outcome o = fixture_solve(
                &f, b, "krylov=%s preconditioner=%s rtol=%g restart=12 coarse_size=30",
                methods[method], preconditioners[p], rtol);
            CHECK(o.result.reason == HOIST_CONVERGED_RTOL);
            CHECK(!strcmp(o.result.krylov, methods[method]) &&
                  !strcmp(o.result.preconditioner, preconditioners[p]));
            AT_MOST(o.residual, 1.01 * rtol);
            AT_MOST(fabs(o.result.residual_norm / o.result.rhs_norm - o.residual), rtol / 50);
            /* The last five must beat no preconditioner, and the inverse must be exact. */
            plain = p == 0 ? o.result.iterations : plain;
            AT_MOST(o.result.iterations, p == 5 ? 1 : (p > 2 ? plain - 1 : 70));
        }
        fixture_close(&f);
    }
}

/* With five distinct eigenvalues, exact arithmetic needs five iterations and no fewer. */
static void methods_end_with_the_spectrum(hoist_context *context)
{
    struct fixture f = {context, model_new(200, 200), .type = HOIST_C64};
    for (int64_t row = 0; row < 200; row++) {
        model_add(&f.model, row, (double)(1 + row % 5));
        model_end_row(&f.model);
    }
    fixture_open(&f);
    for (int m = 0; m < COUNT(methods); m++)
        CHECK(fixture_solve(&f, random_vector(200, f.type), "krylov=%s preconditioner=none",
                            methods[m])
                  .result.iterations == 5);
    fixture_close(&f);
}

static value *precondition(const struct fixture *f, hoist_preconditioner *p,
                           hoist_transpose transpose, const value *x)
{
    void *y = fixture_part(f, x);
    OK(hoist_preconditioner_apply(p, transpose, HOIST_HOST, y, y));
    return fixture_whole(f, y);
}

static value bilinear(const value *x, const value *y, int64_t n, bool conjugate)
{
    value sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += (conjugate ? conj(x[i]) : x[i]) * y[i];
    return sum;
}

static void transposes_are_exact(hoist_context *context)
{
    for (int i = 0; i < 4 * COUNT(preconditioners); i++) {
        const char *name = preconditioners[i / 4];
        const bool hermitian = i % 2;
        if (i % 4 >= 2 && !strcmp(name, "amg"))
            continue;
        struct fixture f = open_grid(context, i % 4 < 2 ? HOIST_F64 : HOIST_C64, hermitian ? 0 : 3);
        const int64_t n = f.model.n;
        char options[64];
        snprintf(options, sizeof options, "preconditioner=%s coarse_size=10", name);
        describe("%s type=%d hermitian=%d", options, f.type, hermitian);
        hoist_preconditioner *p;
        hoist_solver *solver;
        OK(hoist_preconditioner_create(f.matrix, options, &p));
        const value *x = random_vector(n, f.type), *y = random_vector(n, f.type);
        const value *mx = precondition(&f, p, HOIST_NO_TRANSPOSE, x);
        const value *other =
            precondition(&f, p, hermitian ? HOIST_NO_TRANSPOSE : HOIST_TRANSPOSE, y);
        AT_MOST(cabs(bilinear(y, mx, n, hermitian) - bilinear(other, x, n, hermitian)),
                1e-13 * norm(mx, n) * norm(y, n));

        OK(hoist_solver_create(f.matrix, NULL, &solver));
        OK(hoist_solver_set_preconditioner(solver, p));
        OK(hoist_preconditioner_destroy(p));
        AT_MOST(fixture_run(&f, solver, HOIST_TRANSPOSE, x, NULL).residual, 1e-8);
        OK(hoist_solver_destroy(solver));
        fixture_close(&f);
    }
}

/* ILU(0) of a full matrix drops nothing, and needs more colours than one word has bits. */
static void ilu_is_exact_without_fill(hoist_context *context)
{
    const int64_t n = 70;
    struct fixture f = {context, model_new(n, n * n), HOIST_C64, .distribution = ALL_BUT_ONE_EMPTY};
    const value *entries = random_vector(n * n, f.type);
    for (int64_t k = 0; k < n * n; k++) {
        model_add(&f.model, k % n, entries[k] + (k % n == k / n ? 20 : 0));
        if (k % n == n - 1)
            model_end_row(&f.model);
    }
    fixture_open(&f);
    const struct outcome o = fixture_solve(&f, entries, "preconditioner=ilu rtol=1e-13");
    CHECK(o.result.iterations == 1);
    AT_MOST(o.residual, 1e-13);
    fixture_close(&f);
}

/* Each norm, as reported after a few iterations, against one computed from x. */
static void norms_are_what_they_say(hoist_context *context)
{
    static const char *const norms[] = {"unpreconditioned", "preconditioned", "natural"};
    struct fixture f = {context, model_problem("bubbles", 8), .type = HOIST_F64};
    const int64_t n = f.model.n;
    model_scale(&f.model, 3e7);
    fixture_open(&f);
    hoist_preconditioner *p;
    OK(hoist_preconditioner_create(f.matrix, "preconditioner=jacobi", &p));
    const value *b = random_vector(n, f.type);
    for (int m = 0; m < COUNT(methods); m++) {
        for (int kind = 0; kind < (m < HERMITIAN_METHODS ? 3 : 2); kind++) {
            const struct outcome o = fixture_solve(
                &f, b, "krylov=%s norm=%s preconditioner=jacobi max_iterations=7 restart=4",
                methods[m], norms[kind]);
            CHECK(o.result.reason == HOIST_DIVERGED_ITERATIONS && o.result.iterations == 7);
            value *r = model_apply(&f.model, HOIST_NO_TRANSPOSE, o.x);
            for (int64_t i = 0; i < n; i++)
                r[i] = b[i] - r[i];
            const value *z = precondition(&f, p, HOIST_NO_TRANSPOSE, r);
            const double wanted =
                sqrt(creal(bilinear(kind == 1 ? z : r, kind == 0 ? r : z, n, true)));
            AT_MOST(fabs(o.result.residual_norm - wanted), 1e-9 * wanted);
        }
        const struct outcome o = fixture_solve(
            &f, b, "krylov=%s norm=none rtol=0.9 max_iterations=3 coarse_size=20", methods[m]);
        CHECK(o.result.reason == HOIST_CONVERGED_ITERATIONS && o.result.iterations == 3);
    }
    OK(hoist_preconditioner_destroy(p));
    fixture_close(&f);
}

static void guesses_and_tolerances_count(hoist_context *context)
{
    struct fixture f = open_grid(context, HOIST_F64, 0);
    const value *b = random_vector(f.model.n, f.type), *zero = scratch(f.model.n, sizeof *zero);
    const struct outcome full = fixture_solve(&f, b, "preconditioner=jacobi");
    const struct outcome loose = fixture_solve(&f, b, "preconditioner=jacobi atol=1e-3");
    CHECK(loose.result.reason == HOIST_CONVERGED_ATOL &&
          loose.result.iterations < full.result.iterations);
    AT_MOST(loose.residual * norm(b, f.model.n), 1e-3);
    struct outcome o = fixture_solve(&f, zero, " ");
    CHECK(o.result.reason > 0 && o.result.iterations == 0 && norm(o.x, f.model.n) == 0);
    CHECK(fixture_solve(&f, b, "max_iterations=0").result.reason == HOIST_DIVERGED_ITERATIONS);
    CHECK(fixture_solve(&f, b, "preconditioner=none dtol=0.01").result.reason ==
          HOIST_DIVERGED_DTOL);

    hoist_solver *solver;
    OK(hoist_solver_create(f.matrix, "preconditioner=jacobi guess=given", &solver));
    o = fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, full.x);
    CHECK(o.result.iterations == 0 && distance(o.x, full.x, f.model.n) == 0);
    o = fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, loose.x);
    CHECK(o.result.iterations < full.result.iterations && o.residual <= 1e-8);
    o = fixture_run(&f, solver, HOIST_NO_TRANSPOSE, zero, full.x);
    CHECK(o.result.reason > 0);
    AT_MOST(norm(o.x, f.model.n), 1e-7 * norm(full.x, f.model.n));
    FAILS(hoist_solver_set_options(solver, "guess=zero krylov=lsqr"), HOIST_ERROR_OPTION,
          "bicgstab");
    CHECK(fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, full.x).result.iterations == 0);
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
}

static void defaults_follow_the_matrix(hoist_context *context)
{
    static const struct {
        struct grid grid;
        hoist_type type;
        const char *krylov, *preconditioner;
    } cases[] = {{{10, .wall = 1}, HOIST_F32, "fcg", "amg"},
                 {{10, 1, .wind = 2}, HOIST_F64, "gmres", "amg"},
                 {{10, 1, .twist = 1}, HOIST_C64, "fcg", "amg"},
                 {{10, 1, .twist = 1, .shift = 1}, HOIST_C64, "fcg", "ilu"},
                 {{5, 1, .wind = 2}, HOIST_C32, "gmres", "inverse"},
                 {{10, 1, .shift = -0.3}, HOIST_F64, "gmres", "amg"},
                 {{10, 1, .shift = -3}, HOIST_F64, "minres", "l1-jacobi"},
                 {{10, 1, .shift = -6}, HOIST_F64, "minres", "l1-jacobi"}};
    for (int i = 0; i < COUNT(cases); i++) {
        struct fixture f = {context, model_grid(cases[i].grid), .type = cases[i].type};
        fixture_open(&f);
        const struct outcome o = fixture_solve(&f, random_vector(f.model.n, f.type), "rtol=1e-4");
        CHECK(!strcmp(o.result.krylov, cases[i].krylov) &&
              !strcmp(o.result.preconditioner, cases[i].preconditioner));
        AT_MOST(o.residual, 1.01e-4);
        fixture_close(&f);
    }
}

static void solvers_follow_new_values(hoist_context *context)
{
    struct fixture f = open_grid(context, HOIST_F64, 0);
    const value *b = random_vector(f.model.n, f.type);
    hoist_solver *solver, *lagging;
    hoist_preconditioner *old;
    OK(hoist_solver_create(f.matrix, NULL, &solver));
    OK(hoist_solver_create(f.matrix, NULL, &lagging));
    OK(hoist_preconditioner_create(f.matrix, NULL, &old));
    OK(hoist_solver_set_preconditioner(lagging, old));
    CHECK(fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, NULL).result.setup_seconds > 0);
    const int64_t before = counters_of(context).bytes_in;
    CHECK(fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, NULL).result.setup_seconds == 0);
    CHECK(sum_over_ranks(context, counters_of(context).bytes_in - before) == 8 * f.model.n);

    f.model = model_grid((struct grid){6, 1, .wind = 100});
    const hoist_csr csr = fixture_csr(&f);
    OK(hoist_matrix_set_values(f.matrix, &csr));
    fixture_close(&f);
    const struct outcome fresh = fixture_run(&f, solver, HOIST_NO_TRANSPOSE, b, NULL);
    const struct outcome stale = fixture_run(&f, lagging, HOIST_TRANSPOSE, b, NULL);
    CHECK(fresh.result.iterations == 1 && stale.result.iterations > 1);
    AT_MOST(fmax(fresh.residual, stale.residual), 1e-8);
    OK(hoist_preconditioner_destroy(old));
    OK(hoist_solver_destroy(solver));
    OK(hoist_solver_destroy(lagging));
}

const struct test solver_tests[] = {TEST(all_pairs_converge),
                                    TEST(methods_end_with_the_spectrum),
                                    TEST(transposes_are_exact),
                                    TEST(ilu_is_exact_without_fill),
                                    TEST(norms_are_what_they_say),
                                    TEST(guesses_and_tolerances_count),
                                    TEST(defaults_follow_the_matrix),
                                    TEST(solvers_follow_new_values),
                                    {0}};

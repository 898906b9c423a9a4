/* Misuse, and where the factor lies: over several owners, in host memory, or nowhere. */
#include "systems.h"

static int never_called(void *user, hoist_transpose op, const void *x, void *y)
{
    (void)user, (void)op, (void)x, (void)y;
    return 1;
}

static void misuse_is_refused_on_all_ranks(hoist_context *context)
{
    struct fixture f = {context, model_grid((struct grid){4, .wall = 1}), .type = HOIST_F64};
    const bool last = context->rank == context->size - 1;
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, ""), *other;
    hoist_matrix *callback;
    double *x = scratch(2 * f.rows, sizeof *x);
    int64_t count;
    OK(hoist_matrix_create_callback(context, f.type, f.rows, never_called, NULL, &callback));
    FAILS(hoist_direct_create(callback, NULL, &other), HOIST_ERROR_UNSUPPORTED, "callback");
    FAILS(hoist_direct_create(f.matrix, "singular=no", &other), HOIST_ERROR_OPTION, "invert");
    FAILS(hoist_direct_get_inertia(direct, &count, &count, &count), HOIST_ERROR_ARGUMENT,
          "no factor");
    OK(hoist_direct_factor(direct));
    FAILS(hoist_direct_solve(direct, 0, HOIST_HOST, 2, x, f.rows - last, x, f.rows),
          HOIST_ERROR_ARGUMENT, "ldb");
    FAILS(hoist_direct_solve(direct, 0, HOIST_HOST, -1, x, 0, x, 0), HOIST_ERROR_ARGUMENT, "count");
    FAILS(hoist_direct_solve(direct, 0, HOIST_HOST, 1, x, 0, last ? NULL : x, 0),
          HOIST_ERROR_ARGUMENT, "x");
    OK(hoist_direct_solve(direct, 0, HOIST_HOST, 0, NULL, 0, NULL, 0));
    x[f.rows] = last ? NAN : 1;
    FAILS(hoist_direct_solve(direct, 0, HOIST_HOST, 2, x, f.rows, x, f.rows),
          HOIST_ERROR_NOT_FINITE, "right-hand side");
    AT_MOST(direct_error(&f, direct), 1e-14);
    OK(hoist_direct_destroy(direct));
    OK(hoist_matrix_destroy(callback));
    fixture_close(&f);
}

static bool used_cudss(const hoist_direct *direct)
{
    return strcmp(direct_info(direct).solver, "cudss") == 0;
}

static void the_factor_is_spread_over_the_owners(hoist_context *context)
{
    for (int i = 0; i < 4; i++) {
        const struct grid grid = {18, 1, i % 2 ? 2 : 0, .shift = i % 2 ? 0 : -1.01};
        struct fixture f = {context, model_grid(grid), .type = i < 2 ? HOIST_F64 : HOIST_C64};
        describe("kind %d", i);
        fixture_open(&f);
        hoist_direct *direct = direct_open(&f, "");
        OK(hoist_direct_factor(direct));
        for (int step = 0; step < 2 && (i == 0 || used_cudss(direct)); step++) {
            const int64_t negative = grid_negative_eigenvalues(grid);
            OK(hoist_direct_factor(direct));
            AT_MOST(direct_error(&f, direct), 1e-11);
            if (grid.wind == 0)
                check_inertia(direct, negative, 0, f.model.n - negative);
        }
        check_stayed_static(&f, direct);
        const bool spread = used_cudss(direct);
        CHECK(direct_info(direct).owners == (spread ? context->binding.teams : 1));
        OK(hoist_direct_destroy(direct));
        fixture_close(&f);
        if (!spread)
            break;
    }
}

/* Several GPUs hold this factor between them, so there it takes one owner. */
static void a_factor_beyond_the_device_lies_in_host_memory(hoist_context *job)
{
    const bool on_host = strcmp(job->binding.backend, "host") == 0;
    const int64_t side = on_host ? 24 : 64, limit = (on_host ? 12 : 1700) * (int64_t)1000000;
    if (!on_host && job->binding.teams > 1)
        return;
    char option[48];
    hoist_context *context;
    snprintf(option, sizeof option, "memory_limit=%lld", (long long)limit);
    OK(hoist_context_create(job->comm, context_options(option), &context));
    struct fixture f = {context, model_grid((struct grid){side, 1, .wind = 1}), .type = HOIST_F64};
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    OK(hoist_direct_factor(direct));
    CHECK(direct_info(direct).in_host_memory && 8 * direct_info(direct).entries > limit);
    check_stayed_static(&f, direct);
    set_values(&f);
    OK(hoist_direct_factor(direct));
    AT_MOST(direct_error(&f, direct), 1e-12);
    AT_MOST(counters_of(context).device_bytes_peak, limit);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
    OK(hoist_context_destroy(context));
}

/* A random graph has no small separator, so its factor is dense: terabytes at this order. */
static void a_factor_beyond_all_memory_is_refused(hoist_context *context)
{
    const int64_t n = 1200000;
    struct fixture f = {context, model_new(n, 5 * n), .type = HOIST_F64};
    for (int64_t i = 0; i < n; i++) {
        model_add(&f.model, i, 5);
        for (int more = 0; more < 4; more++)
            model_add(&f.model, draw(n), -1);
        model_end_row(&f.model);
    }
    fixture_open(&f);
    hoist_direct *direct = direct_open(&f, "");
    FAILS(hoist_direct_factor(direct), HOIST_ERROR_MEMORY, "the factor needs at least");
    CHECK(direct_info(direct).entries > 100000 * n);
    OK(hoist_direct_destroy(direct));
    fixture_close(&f);
}

const struct test resource_tests[] = {TEST(misuse_is_refused_on_all_ranks),
                                      TEST(the_factor_is_spread_over_the_owners),
                                      TEST(a_factor_beyond_the_device_lies_in_host_memory),
                                      {0}};
const struct test large_tests[] = {TEST(a_factor_beyond_all_memory_is_refused), {0}};

/* Contexts: running out of things, giving them back, and living side by side. */
#include "spy.h"

/* Creates, solves and destroys, and returns the first failure. */
static hoist_status round_trip(hoist_context *context, struct grid grid, const char *options)
{
    struct fixture f = {context, model_grid(grid), .type = HOIST_F64};
    fixture_distribute(&f);
    const hoist_csr csr = fixture_csr(&f);
    const value *b = model_apply(&f.model, HOIST_NO_TRANSPOSE, random_vector(f.model.n, f.type));
    void *x = fixture_part(&f, b);
    hoist_solver *solver = NULL;
    hoist_result result = {.size = sizeof result};
    hoist_status status = hoist_matrix_create(context, f.type, &csr, &f.matrix);
    status = status ? status : hoist_solver_create(f.matrix, options, &solver);
    status = status ? status : hoist_solve(solver, HOIST_NO_TRANSPOSE, HOIST_HOST, x, x, &result);
    const value *whole = fixture_whole(&f, x);
    if (status == HOIST_OK)
        AT_MOST(distance(model_apply(&f.model, HOIST_NO_TRANSPOSE, whole), b, f.model.n),
                1e-8 * norm(b, f.model.n));
    else
        CHECK(distance(whole, b, f.model.n) == 0);
    CHECK(sum_over_ranks(context, status) == context->size * (int64_t)status);
    OK(hoist_solver_destroy(solver));
    fixture_close(&f);
    free_scratch();
    return status;
}

static void one_owner_runs_out_of_memory(hoist_context *job)
{
    hoist_context *context;
    const bool limited = job->binding.team == job->binding.teams - 1;
    OK(hoist_context_create(job->comm, context_options(limited ? "memory_limit=600K" : ""),
                            &context));
    FAILS(round_trip(context, (struct grid){40, .wall = 1}, NULL), HOIST_ERROR_MEMORY,
          "bytes are needed and");
    CHECK(strstr(hoist_error_message(), "are available") &&
          strstr(hoist_error_message(), "memory_limit"));
    CHECK(counters_of(context).device_bytes_used == 0);
    OK(round_trip(context, (struct grid){4, .wall = 1}, "coarse_size=10"));
    CHECK(!limited || counters_of(context).device_bytes_peak <= 600 << 10);
    OK(hoist_context_destroy(context));
}

/* Fails one owner's allocations from ever later points on, through a singular solve with multigrid
 * and one with ILU. */
static void any_allocation_may_fail(hoist_context *job)
{
    hoist_context *context;
    OK(context_create(job->comm,
                      context_options(job->options.check ? "" : "check=1 transport=auto"), spy_on,
                      &context));
    for (int variant = 0; variant < 2; variant++) {
        hoist_status status = HOIST_ERROR_MEMORY;
        int allowed = 0;
        for (; status == HOIST_ERROR_MEMORY; allowed += job->size > 1 ? 3 : 1) {
            describe("variant %d, after %d allocations", variant, allowed);
            const struct call call = call_enter(context, __func__);
            if (context->owners)
                pool_trim(&context->owners->gpu.memory);
            OK(call_leave(call));
            spy.allocations_left = context->binding.team == 0 ? allowed : INT64_MAX;
            status = round_trip(context, (struct grid){5, variant, .wind = variant},
                                variant ? "preconditioner=ilu" : "coarse_size=20");
            CHECK(counters_of(context).device_bytes_used == 0);
        }
        CHECK(status == HOIST_OK && allowed > 20);
    }
    OK(hoist_context_destroy(context));
    CHECK(spy.live == 0);
}

static void repeated_solves_allocate_nothing(hoist_context *context)
{
    int64_t before = 0;
    for (int round = 0; round < 3; round++) {
        seed(1);
        OK(round_trip(context, (struct grid){12, 1, .wind = 1}, "coarse_size=30"));
        CHECK(round == 0 || counters_of(context).device_allocations == before);
        before = counters_of(context).device_allocations;
    }
}

/* A new context every fiftieth round. */
static void a_thousand_rounds_leave_nothing(hoist_context *job)
{
    int64_t blocks = 0;
    const MPI_Fint handle = next_communicator(job->comm);
    for (int round = 0; round < 1000;) {
        hoist_context *context;
        OK(context_create(job->comm, context_options(""), spy_on, &context));
        do
            OK(round_trip(context, (struct grid){3, .wall = 1},
                          round % 50 ? "preconditioner=jacobi rtol=1e-9" : "coarse_size=4"));
        while (++round % 50);
        OK(hoist_context_destroy(context));
        CHECK(spy.live == 0);
        CHECK(round == 50 || heap_blocks == blocks);
        blocks = heap_blocks;
    }
    CHECK(next_communicator(job->comm) == handle);
}

static void pinning_may_fail(hoist_context *job)
{
    hoist_context *context;
    spy.pinning_fails = true;
    OK(context_create(job->comm, context_options(""), spy_on, &context));
    CHECK(!context->team.pinned);
    OK(round_trip(context, (struct grid){12, .wall = 1}, NULL));
    OK(hoist_context_destroy(context));
    spy.pinning_fails = false;
    CHECK(spy.live == 0);
}

static void contexts_live_side_by_side(hoist_context *job)
{
    MPI_Comm half;
    hoist_context *contexts[3] = {job};
    MPI_Comm_split(job->comm, job->rank % 2, -job->rank, &half);
    OK(hoist_context_create(half, context_options(""), &contexts[1]));
    OK(hoist_context_create(MPI_COMM_SELF, context_options(""), &contexts[2]));
    MPI_Comm_free(&half);
    struct fixture f[3];
    hoist_solver *solvers[3];
    for (int i = 0; i < 3; i++) {
        f[i] = (struct fixture){contexts[i], model_grid((struct grid){8 + i, .wall = 1}),
                                .type = HOIST_F64};
        fixture_open(&f[i]);
        OK(hoist_solver_create(f[i].matrix, "coarse_size=30", &solvers[i]));
        OK(i ? hoist_context_destroy(contexts[i]) : HOIST_OK);
    }
    for (int i = 0; i < 6; i++) {
        const value *b = random_vector(f[i % 3].model.n, HOIST_F64);
        AT_MOST(fixture_run(&f[i % 3], solvers[i % 3], HOIST_NO_TRANSPOSE, b, NULL).residual, 1e-8);
    }
    for (int i = 0; i < 3; i++) {
        fixture_close(&f[i]);
        OK(hoist_solver_destroy(solvers[i]));
    }
}

static void contexts_refuse_what_cannot_work(hoist_context *job)
{
    hoist_context *context;
    FAILS(hoist_context_create(job->comm, context_options("devices=0,77"), &context),
          HOIST_ERROR_OPTION, "\"77\"");
    CHECK(!context);
    FAILS(hoist_context_create(MPI_COMM_NULL, NULL, &context), HOIST_ERROR_ARGUMENT,
          "MPI_COMM_NULL");
    if (job->options.backend == BACKEND_AUTO && job->team.array_queue.backend->is_host)
        FAILS(hoist_context_create(job->comm, "backend=cuda", &context), HOIST_ERROR_DEVICE,
              "no usable GPU");
    if (job->size == 1)
        return;
    FAILS(hoist_context_create(job->comm, job->rank ? "team_size=1" : "team_size=2", &context),
          HOIST_ERROR_ARGUMENT, "disagree");
    /* In checking mode MPI would crash on a device pointer, like one that is not CUDA-aware. */
    FAILS(hoist_context_create(job->comm, "backend=host check=1 team_size=1 transport=direct",
                               &context),
          HOIST_ERROR_UNSUPPORTED, "does not take device pointers");
}

const struct test resource_tests[] = {TEST(one_owner_runs_out_of_memory),
                                      TEST(any_allocation_may_fail),
                                      TEST(repeated_solves_allocate_nothing),
                                      TEST(a_thousand_rounds_leave_nothing),
                                      TEST(pinning_may_fail),
                                      TEST(contexts_live_side_by_side),
                                      TEST(contexts_refuse_what_cannot_work),
                                      {0}};

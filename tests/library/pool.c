/* What the pools hold and what they cost, as problems grow, repeat and pile up. */
#include "batch/queue.h"

#include "address_limit.h"
#include "support.h"

static hoist_context *open_context(const hoist_context *job, int checking)
{
    hoist_context *context;
    describe("check=%d", checking);
    OK(hoist_context_create(job->comm, context_options(checking ? "check=1" : "check=0"),
                            &context));
    return context;
}

struct live {
    struct fixture fixture;
    hoist_solver *solver;
};

/* Sets up multigrid and takes one step, which touches all the memory that a solve needs. */
static struct live begin_solve(hoist_context *context, struct grid grid)
{
    struct live live = {.fixture = {context, model_grid(grid), .type = HOIST_F64}};
    hoist_result result = {.size = sizeof result};
    fixture_open(&live.fixture);
    void *x = fixture_part(&live.fixture, random_vector(live.fixture.model.n, HOIST_F64));
    OK(hoist_solver_create(live.fixture.matrix, "coarse_size=30 max_iterations=1", &live.solver));
    OK(hoist_solve(live.solver, HOIST_NO_TRANSPOSE, HOIST_HOST, x, x, &result));
    CHECK(result.iterations > 0);
    return live;
}

static void end_solve(struct live live)
{
    OK(hoist_solver_destroy(live.solver));
    OK(hoist_matrix_destroy(live.fixture.matrix));
    free_scratch();
}

/* Returns how often the pools allocated. */
static int64_t solve_once(hoist_context *context, int64_t side)
{
    const struct gpu *gpu = &context->as_owner.gpu;
    const int64_t before = gpu->memory.allocations + gpu->pinned.allocations;
    end_solve(begin_solve(context, (struct grid){side, .wall = 1}));
    return gpu->memory.allocations + gpu->pinned.allocations - before;
}

static void grow_mesh(const hoist_context *job, int checking, int64_t first, int64_t last)
{
    hoist_context *fresh = open_context(job, checking), *grown = open_context(job, checking);
    struct live kept[2] = {0};
    for (int64_t side = first; side <= last; side++) {
        solve_once(grown, side);
        if (side == first + 2 || side == first + 6)
            kept[side > first + 2] = begin_solve(grown, (struct grid){side / 2, .wall = 1});
    }
    solve_once(fresh, last);
    const struct gpu *need = &fresh->as_owner.gpu, *gpu = &grown->as_owner.gpu;
    AT_MOST(gpu->memory.peak, 2 * (need->memory.held + gpu->memory.used));
    AT_MOST(gpu->pinned.peak, 2 * (need->pinned.held + gpu->pinned.used));
    CHECK(solve_once(grown, last) == 0);
    end_solve(kept[0]);
    end_solve(kept[1]);
    OK(hoist_context_destroy(fresh));
    OK(hoist_context_destroy(grown));
}

static void a_growing_mesh_holds_twice_its_need(hoist_context *job)
{
    grow_mesh(job, 1, 5, 14);
}

/* Out of checking mode only arrays of a megabyte have chunks of their own. */
static void so_does_a_large_one(hoist_context *job)
{
    grow_mesh(job, 0, 32, 48);
}

static void alternating_sizes_allocate_nothing(hoist_context *job)
{
    for (int checking = 0; checking < 2; checking++) {
        hoist_context *context = open_context(job, checking);
        for (int round = 0; round < 6; round++) {
            const int64_t allocations = solve_once(context, round % 2 ? 24 - 12 * checking : 9);
            CHECK(round < 2 || allocations == 0);
        }
        OK(hoist_context_destroy(context));
    }
}

/* The calls of one problem: a matrix, then levels and what their set-up takes meanwhile. Each
 * level's size is off by up to `jitter` of itself. */
static void imitate_solve(struct pool *pool, double bytes, double jitter)
{
    enum { LEVELS = 4 };
    static const char create[] = "create", solve[] = "solve";
    struct pool_block *blocks[1 + LEVELS];
    pool_begin_call(pool, create);
    blocks[LEVELS] = pool_take(pool, (int64_t)bytes);
    pool_begin_call(pool, solve);
    for (int level = 0; level < LEVELS; level++) {
        const double size = ldexp(bytes, -2 * level) * (1 + (level > 0) * jitter * uniform());
        struct pool_block *passing = pool_take(pool, (int64_t)(2 * size));
        blocks[level] = pool_take(pool, (int64_t)(size / 2));
        pool_give(pool, passing);
    }
    pool_begin_call(pool, solve);
    for (int i = 0; i <= LEVELS; i++)
        pool_give(pool, blocks[i]);
}

/* Its memory is never touched, so it may be large. */
static void open_gpu(struct gpu *gpu, struct fault *fault)
{
    *fault = (struct fault){0};
    gpu_start(gpu, &(struct gpu_queue){&gpu_host_backend, .fault = fault}, 0);
}

static void both_pools_follow_a_slow_growth(hoist_context *job)
{
    (void)job;
    for (int pinned = 0; pinned < 2; pinned++) {
        struct fault fault;
        struct gpu gpu;
        open_gpu(&gpu, &fault);
        struct pool *pool = pinned ? &gpu.pinned : &gpu.memory;
        for (int step = 0; step < 120; step++)
            imitate_solve(pool, 4e6 + 1e5 * step, 0);
        const int64_t peak = pool->peak;
        pool_trim(pool);
        imitate_solve(pool, 4e6 + 1e5 * 119, 0);
        AT_MOST(peak, 2 * pool->held);
        gpu_stop(&gpu);
        OK(fault_report(&fault));
    }
}

/* A call that is repeated with ever more right-hand sides destroys no object. */
static void growing_workspace_goes_back(hoist_context *job)
{
    (void)job;
    struct fault fault;
    struct gpu gpu;
    open_gpu(&gpu, &fault);
    for (int64_t sides = 1; sides <= 50; sides++) {
        pool_begin_call(&gpu.memory, __func__);
        pool_give(&gpu.memory, pool_take(&gpu.memory, sides << 20));
        AT_MOST(gpu.memory.peak, 2 * sides << 20);
    }
    gpu_stop(&gpu);
}

static void varying_levels_allocate_nothing(hoist_context *job)
{
    (void)job;
    struct fault fault;
    struct gpu gpu;
    open_gpu(&gpu, &fault);
    imitate_solve(&gpu.memory, 3e7, 0.02);
    const int64_t allocations = gpu.memory.allocations;
    for (int step = 0; step < 200; step++)
        imitate_solve(&gpu.memory, 3e7, 0.02);
    CHECK(gpu.memory.allocations == allocations);
    gpu_stop(&gpu);
}

static int64_t depth(const struct tree_node *tree)
{
    return tree ? 1 + larger(depth(tree->children[0]), depth(tree->children[1])) : 0;
}

/* Taking and giving walk only the tree of free blocks. A solver is imitated by ten blocks. */
static void live_blocks_are_not_searched(hoist_context *job)
{
    enum { SOLVERS = 10000, BLOCKS = 10 };
    (void)job;
    struct fault fault;
    struct gpu gpu;
    open_gpu(&gpu, &fault);
    struct scope *scopes = scratch(SOLVERS, sizeof *scopes);
    for (int i = 0; i < SOLVERS; i++) {
        scopes[i] = scope_open(&gpu);
        for (int block = 0; block < BLOCKS; block++)
            CHECK(scope_device(&scopes[i], 16 + 8 * block, sizeof(double)));
        AT_MOST(depth(gpu.memory.free_blocks[1]), 3);
    }
    for (int parity = 0; parity < 2; parity++) {
        for (int i = parity; i < SOLVERS; i += 2)
            scope_close(&scopes[i]);
        AT_MOST(depth(gpu.memory.free_blocks[1]), 4 * log2(SOLVERS));
    }
    gpu_stop(&gpu);
    CHECK(gpu.memory.held == 0);
}

static void a_queue_finds_its_arrays_in_a_tree(hoist_context *job)
{
    enum { ARRAYS = 5000 };
    hoist_queue *queue;
    void **arrays = scratch(ARRAYS, sizeof *arrays);
    OK(hoist_queue_create(0, context_options("backend=host"), &queue));
    for (int i = 0; i < ARRAYS; i++)
        OK(hoist_queue_allocate(queue, (i + job->rank) % 2 ? HOIST_HOST : HOIST_DEVICE, 64,
                                &arrays[i]));
    AT_MOST(depth(queue->arrays), 4 * log2(ARRAYS));
    for (int i = 0; i < ARRAYS; i += 3) {
        OK(hoist_queue_free(queue, arrays[i]));
        FAILS(hoist_queue_free(queue, arrays[i]), HOIST_ERROR_ARGUMENT, "freed already");
    }
    OK(hoist_queue_destroy(queue));
}

static hoist_status factor_identity(hoist_context *context)
{
    enum { N = 3 };
    double entries[N * N] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST, N, N, .leading = N};
    hoist_dense *a;
    int64_t info = 0;
    OK(hoist_dense_wrap(context, HOIST_F64, &layout, entries, &a));
    const hoist_status status = hoist_cholesky(HOIST_LOWER, a, &info);
    CHECK(info == 0 && entries[0] == 1);
    hoist_dense_destroy(a);
    return status;
}

/* No test before this one may load OpenBLAS, which would wait for ever for its buffer. */
static void a_limit_on_the_address_space_is_a_status(hoist_context *job)
{
    hoist_context *context;
    OK(hoist_context_create(job->comm, "backend=host team_size=1 check=0", &context));
    CHECK(job->rank < job->size - 1 || leave_address_space(100));
    CHECK(job->rank < job->size - 1 || pool_available(&context->owners->gpu.memory) < 100 << 20);
    CHECK(factor_identity(context) == HOIST_ERROR_MEMORY);
    CHECK(leave_address_space(0));
    OK(factor_identity(context));
    OK(hoist_context_destroy(context));
}

static const struct test solves[] = {TEST(a_growing_mesh_holds_twice_its_need),
                                     TEST(alternating_sizes_allocate_nothing),
                                     TEST(a_limit_on_the_address_space_is_a_status),
                                     {0}};
static const struct test traces[] = {
    TEST(both_pools_follow_a_slow_growth),    TEST(growing_workspace_goes_back),
    TEST(varying_levels_allocate_nothing),    TEST(live_blocks_are_not_searched),
    TEST(a_queue_finds_its_arrays_in_a_tree), {0}};
static const struct test large[] = {TEST(so_does_a_large_one), {0}};
const struct suite suites[] = {{"large", large}, {"solves", solves}, {"traces", traces}, {0}};

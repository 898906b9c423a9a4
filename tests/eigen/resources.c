/* Solves give back what they take, also when an allocation fails on one owner. */
#include "problem.h"
#include "spy.h"

#include "gpu/blas.h"

static struct path spied_path(const hoist_context *job, enum method method, const char *more)
{
    struct path path = {.method = method, .comm = job->comm};
    char options[128];
    snprintf(options, sizeof options, "eigensolver=%s %s",
             method == VENDOR ? "vendor" : "two-stage", more);
    OK(context_create(job->comm, context_options(options), spy_on, &path.context));
    return path;
}

static int methods_of(const hoist_context *job)
{
    return job->binding.teams == 1 ? 2 : 1;
}

/* The last team's device gives `allowed` more allocations during the call. */
static hoist_status solve_with_allocations(struct problem *p, int64_t allowed)
{
    hoist_context *context = p->path.context;
    struct run r = run_begin(p);
    const struct call call = call_enter(context, __func__);
    if (context->owners)
        pool_trim(&context->owners->gpu.memory);
    OK(call_leave(call));
    spy.allocations_left =
        context->binding.team == context->binding.teams - 1 ? allowed : INT64_MAX;
    const hoist_status status = run_call(&r);
    spy.allocations_left = INT64_MAX;
    FAILS(status, status ? HOIST_ERROR_MEMORY : HOIST_OK, status ? "bytes" : "");
    CHECK(sum_over_ranks(context, status) == context->size * (int64_t)status);
    if (status == HOIST_OK)
        run_judge(&r);
    run_end(&r);
    CHECK(counters_of(context).device_bytes_used == 0);
    return status;
}

/* A pencil from host arrays with a choice, and a larger problem in place. */
static void any_allocation_may_fail(hoist_context *job)
{
    for (int i = 0; i < 2 * methods_of(job); i++) {
        const struct path path =
            spied_path(job, (enum method)(i / 2), "block=16 check=1 transport=auto");
        hoist_status status = HOIST_ERROR_MEMORY;
        int64_t allowed = 0, refusals = -1;
        for (; status == HOIST_ERROR_MEMORY; allowed += job->size > 1 ? 3 : 1, refusals++) {
            const hoist_type type = i % 2 ? HOIST_F64 : HOIST_C32;
            describe("method=%d variant=%d after %lld allocations", path.method, i % 2,
                     (long long)allowed);
            seed(1);
            struct problem p = problem_of(path, type, random_hermitian(i % 2 ? 135 : 40, type));
            store_all(&p, i % 2 ? PLAIN : HOST_CYCLIC);
            if (i % 2 == 0) {
                add_pencil(&p, HOIST_AX_BX);
                draw_subset(&p, HOIST_BY_CHOICE);
            }
            status = solve_with_allocations(&p, allowed);
            free_scratch();
        }
        CHECK(refusals > 0);
        close_path(path);
        CHECK(spy.live == 0);
    }
}

static struct {
    struct gpu_blas blas;
    const struct gpu_blas *real;
    bool by_info;
} failing;

/* Spends A as the real routine does, and then reports failure or leaves NaN among the values. */
static void fail_to_converge(struct gpu_queue *queue, hoist_type type, enum factorization kind,
                             struct block a, struct factor_space space)
{
    failing.real->factor(queue, type, kind, a, space);
    if (kind >= FACTOR_EIGENVALUES && failing.by_info)
        gpu_fill(queue, space.info, 1, sizeof *space.info);
    else if (kind >= FACTOR_EIGENVALUES)
        gpu_fill(queue, space.list, 0xff, sizeof(double));
}

static void two_stages_take_over_from_the_vendor(hoist_context *job)
{
    for (int i = 0; job->binding.teams == 1 && i < 2 * SCALAR_TYPES; i++) {
        const struct path path = spied_path(job, VENDOR, "");
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        describe("case=%d", i);
        failing.real = spy.backend.blas;
        failing.blas = *failing.real;
        failing.blas.factor = fail_to_converge;
        failing.by_info = i < SCALAR_TYPES;
        spy.backend.blas = &failing.blas;
        struct problem p = problem_of(path, type, random_hermitian(70, type));
        p.defeats_vendor = true;
        if (i % 3 == 0)
            add_pencil(&p, HOIST_AX_BX);
        p.columns = i % 3 == 1 ? NO_VECTORS : p.columns;
        CHECK(solve(&p).result.two_stage);
        close_path(path);
        free_scratch();
    }
}

/* A card whose owners all hold as much as this one. */
static struct {
    int64_t bytes;
    const struct pool *pool;
    int owners;
} shared_card;

static int64_t shared_free_bytes(struct gpu_queue *queue)
{
    (void)queue;
    return shared_card.bytes - shared_card.owners * shared_card.pool->held;
}

/* A card with just the sum of the needs leaves no margin, though any one owner would fit. */
static void owners_of_one_card_plan_with_a_share(hoist_context *job)
{
    const struct path path = spied_path(job, TWO_STAGE, "backend=host team_size=1 block=8 check=1");
    hoist_context *context = path.context;
    const hoist_eigen_shape shape = {sizeof shape, HOIST_F64, 150, 150, .memory = HOIST_HOST};
    int64_t need;
    OK(hoist_eigh_memory(context, &shape, &need));
    shared_card.pool = &context->owners->gpu.memory;
    MPI_Comm host;
    MPI_Comm_split_type(job->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &shared_card.owners);
    spy.runtime.free_bytes = shared_free_bytes;
    shared_card.bytes = need * shared_card.owners;
    FAILS(hoist_eigh_check(context, &shape), HOIST_ERROR_MEMORY, "are available");
    shared_card.bytes *= 2;
    struct problem p = problem_of(path, HOIST_F64, random_hermitian(shape.order, HOIST_F64));
    store_all(&p, ROW_SLABS);
    solve(&p);
    int64_t peaks = counters_of(context).device_bytes_peak;
    MPI_Allreduce(MPI_IN_PLACE, &peaks, 1, MPI_INT64_T, MPI_SUM, host);
    CHECK(peaks <= shared_card.bytes);
    MPI_Comm_free(&host);
    close_path(path);
}

static void repeated_solves_allocate_nothing(hoist_context *job)
{
    for (struct path path = {0}; next_path(&path, job);) {
        int64_t before = 0;
        for (int round = 0; round < 3; round++) {
            seed(1);
            struct problem p = problem_of(path, HOIST_F64, random_hermitian(140, HOIST_F64));
            add_pencil(&p, HOIST_AX_BX);
            solve(&p);
            CHECK(round == 0 || counters_of(path.context).device_allocations == before);
            before = counters_of(path.context).device_allocations;
        }
    }
}

/* The same few problems come round again and again, on one context and then on the next. */
static void many_rounds_leave_nothing(hoist_context *job)
{
    enum { CONTEXTS = 4, CYCLE = 5 };
    const int rounds = (job->size == 1 ? 1000 : 100) / CONTEXTS;
    const MPI_Fint handle = next_communicator(job->comm);
    free_scratch();
    const int64_t blocks_outside = heap_blocks;
    for (int k = 0; k < CONTEXTS; k++) {
        const struct path path = spied_path(job, (enum method)(k % methods_of(job)), "block=2");
        int64_t blocks = 0, live = 0;
        for (int round = 1; round <= rounds; round++) {
            const int variant = round % CYCLE;
            const hoist_type type = (hoist_type)(variant % SCALAR_TYPES);
            describe("context=%d round=%d", k, round);
            seed((uint64_t)variant);
            struct problem p = problem_of(path, type, random_hermitian(7, type));
            store_all(&p, variant % 2 ? PLAIN : ROW_SLABS);
            if (variant > 2)
                add_pencil(&p, (hoist_pencil)(variant % 3));
            draw_subset(&p, (hoist_subset)(variant % 4));
            solve(&p);
            free_scratch();
            if (variant > 0)
                continue;
            CHECK(round <= 2 * CYCLE || (heap_blocks == blocks && spy.live == live));
            blocks = heap_blocks;
            live = spy.live;
        }
        close_path(path);
        CHECK(spy.live == 0 && heap_blocks == blocks_outside);
    }
    CHECK(next_communicator(job->comm) == handle);
}

const struct test resource_tests[] = {TEST(any_allocation_may_fail),
                                      TEST(two_stages_take_over_from_the_vendor),
                                      TEST(owners_of_one_card_plan_with_a_share),
                                      TEST(repeated_solves_allocate_nothing),
                                      TEST(many_rounds_leave_nothing),
                                      {0}};

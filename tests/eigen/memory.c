/* How much device memory a solve takes, what hoist_eigh_memory says, and refusals. */
#include "problem.h"

#include <ctype.h>

static hoist_eigen_shape shape_of(hoist_type type, int64_t n, int64_t vectors, bool generalized,
                                  hoist_memory memory)
{
    return (hoist_eigen_shape){sizeof(hoist_eigen_shape), type, n, vectors, generalized, memory};
}

static int64_t need_of(struct path path, hoist_eigen_shape shape)
{
    int64_t bytes = -1;
    OK(hoist_eigh_memory(path.context, &shape, &bytes));
    CHECK(bytes > 0 && sum_over_ranks(path.context, bytes) == bytes * path.context->size);
    return bytes;
}

static struct problem problem_like(struct path path, hoist_eigen_shape shape)
{
    static const enum storage on_host[] = {HOST_CYCLIC, ROW_SLABS, COLUMN_SLABS, ONE_RANK};
    struct problem p = problem_of(path, shape.type, random_hermitian(shape.order, shape.type));
    if (shape.generalized)
        add_pencil(&p, (hoist_pencil)draw(3));
    for (int i = 0; i < OPERANDS; i++)
        p.storages[i] = shape.memory == HOIST_DEVICE ? PLAIN : on_host[draw(COUNT(on_host))];
    p.columns = shape.vectors ? shape.vectors : NO_VECTORS;
    if (shape.vectors > 0 && shape.vectors < shape.order) {
        p.request.subset = HOIST_BY_INDEX;
        p.request.first = draw(shape.order - shape.vectors);
        p.request.count = shape.vectors;
    }
    return p;
}

/* Solves with memory_limit at hoist_eigh_memory's answer, and returns the highest owner's peak. */
static int64_t peak_within_need(struct path unlimited, hoist_eigen_shape shape,
                                hoist_triangle triangle)
{
    const long long block = unlimited.context->options.block, need = need_of(unlimited, shape);
    describe("method=%d block=%lld type=%d n=%lld vectors=%lld generalized=%d memory=%d "
             "triangle=%d need=%lld",
             unlimited.method, block, shape.type, (long long)shape.order, (long long)shape.vectors,
             shape.generalized, shape.memory, triangle, need);
    const struct path path =
        open_path(unlimited.comm, unlimited.method, "block=%lld check=%d memory_limit=%lld", block,
                  (int)unlimited.context->options.check, need);
    OK(hoist_eigh_check(path.context, &shape));
    struct problem p = problem_like(path, shape);
    p.request.triangle = triangle;
    solve(&p);
    int64_t peak = counters_of(path.context).device_bytes_peak;
    MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_INT64_T, MPI_MAX, path.comm);
    AT_MOST(peak, need);
    close_path(path);
    free_scratch();
    return peak;
}

/* With host arrays, this limit also makes the vectors pass in windows. */
static void the_stated_need_is_enough(hoist_context *job)
{
    for (struct path path = {0}; next_path(&path, job);) {
        for (int i = 0; i < 12; i++) {
            const int64_t n = i % 5 ? 90 + draw(80) : 1 + draw(30), vectors[] = {n, 0, 1 + n / 4};
            peak_within_need(path,
                             shape_of((hoist_type)((i + i / 4) % SCALAR_TYPES), n, vectors[i / 4],
                                      i / 2 % 2, (hoist_memory)(i % 2)),
                             (hoist_triangle)draw(2));
        }
    }
    for (int i = 0; i < 4; i++) {
        const struct path path = open_path(job->comm, i < 2 ? TWO_STAGE : AUTOMATIC, "block=0");
        peak_within_need(path, shape_of(HOIST_F64, 200, 200, i == 3, (hoist_memory)(i % 2)),
                         (hoist_triangle)draw(2));
        close_path(path);
    }
}

/* An upper B is factored in a transposed copy, and without vectors little else is as large. */
static void the_stated_need_covers_either_triangle(hoist_context *job)
{
    for (int i = 0; i < 4; i++) {
        const struct path path = open_path(job->comm, i < 2 ? TWO_STAGE : AUTOMATIC, "block=32");
        peak_within_need(path, shape_of(HOIST_F32, 143, 0, true, HOIST_DEVICE),
                         (hoist_triangle)(i % 2));
        close_path(path);
    }
}

/* Out of checking mode the pool keeps the buffers with which A was filled, and a narrow Z may be
 * cut from one. */
static void the_stated_need_survives_filling(hoist_context *job)
{
    const struct path path = open_path(job->comm, TWO_STAGE, "block=32 check=0");
    for (int64_t vectors = 10; vectors <= 50; vectors += 20)
        peak_within_need(path, shape_of(HOIST_C64, 118, vectors, false, HOIST_DEVICE), HOIST_LOWER);
    close_path(path);
}

/* The words beyond the quadratic bound, for each of the n rows. */
static double excess_per_row(struct path path, hoist_eigen_shape shape, int64_t bytes)
{
    const double n = (double)shape.order,
                 matrices = (shape.vectors ? 3.5 : 1.3) + shape.generalized;
    return (double)bytes / (double)scalar_bytes(shape.type) / n -
           matrices * n / path.context->binding.teams;
}

/* What exceeds the bound is linear in n if, for each row, it does not grow with n. */
static void peaks_keep_to_the_bound(hoist_context *job)
{
    const struct path path = open_path(job->comm, TWO_STAGE, "block=16");
    for (int vectors = 0; vectors < 2; vectors++) {
        double allowed = INFINITY;
        for (int64_t n = 160; n <= 640; n *= 2) {
            const hoist_eigen_shape shape =
                shape_of(HOIST_F64, n, vectors * n, false, HOIST_DEVICE);
            const int64_t peak = peak_within_need(path, shape, HOIST_LOWER);
            const double excess = excess_per_row(path, shape, peak);
            if (job->rank == 0)
                printf("%s n=%lld: peak %.2f n^2/p, the bound %+.0f n\n",
                       vectors ? "vectors" : "values ", (long long)n,
                       (double)peak / 8 / (double)(n * n) * job->binding.teams, excess);
            AT_MOST(excess, allowed);
            allowed = fmax(excess, 0);
        }
    }
    close_path(path);
}

/* The linear term may be what eight cards of 16 GB leave beside 3.5 n^2/p at order 50,000. At the
 * last order, that is under 4% of the matrix's share on eight owners. */
static void check_large_needs(struct path path)
{
    enum { WORDS_PER_ROW = 18125 };
    for (int i = 0; i < 3 * 2 * 2 * SCALAR_TYPES; i++) {
        const int64_t n = (int64_t[]){12500, 50000, 4000000}[i % 3];
        const hoist_eigen_shape shape =
            shape_of((hoist_type)(i / 12), n, i / 3 % 2 * n, i / 6 % 2, HOIST_DEVICE);
        describe("owners=%d type=%d n=%lld vectors=%lld generalized=%d",
                 path.context->binding.teams, shape.type, (long long)n, (long long)shape.vectors,
                 shape.generalized);
        const int64_t bytes = need_of(path, shape),
                      matrices = 1 + (shape.vectors > 0) + shape.generalized;
        AT_MOST(excess_per_row(path, shape, bytes), WORDS_PER_ROW);
        CHECK(bytes >= matrices * n * n * scalar_bytes(shape.type) / path.context->binding.teams);
    }
}

static void large_needs_keep_to_the_bound(hoist_context *job)
{
    const struct path path = open_path(job->comm, TWO_STAGE, "block=0");
    check_large_needs(path);
    const int64_t n = 50000, all = need_of(path, shape_of(HOIST_F64, n, n, false, HOIST_DEVICE));
    CHECK(need_of(path, shape_of(HOIST_F64, n, n / 10, false, HOIST_DEVICE)) < all);
    CHECK(need_of(path, shape_of(HOIST_F64, n, n, false, HOIST_HOST)) <= all);
    close_path(path);
}

/* The number before " GPUs" in the latest message, or 0. */
static int64_t gpus_named(void)
{
    const char *message = hoist_error_message();
    for (const char *at = message; (at = strstr(at, " GPUs")) != NULL; at++) {
        const char *digits = at;
        while (digits > message && isdigit((unsigned char)digits[-1]))
            digits--;
        if (digits < at)
            return strtoll(digits, NULL, 10);
    }
    return 0;
}

/* The last team has room for matrices on the device but not for their workspace, or not even for A
 * from the host. The vectors' linear term alone would exceed the smaller of these limits, and then
 * no number of GPUs would do. */
static void one_owner_is_short_of_memory(hoist_context *job)
{
    const int teams = job->binding.teams;
    /* cuSOLVER takes some megabytes for a panel of any size. */
    const int64_t n = strcmp(job->binding.backend, "cuda") == 0 ? 2880 : 960,
                  share = 8 * n * n / teams;
    for (int i = 0; i < 2; i++) {
        const hoist_memory memory = (hoist_memory)i;
        const bool vectors = memory == HOIST_DEVICE && teams <= 2;
        const int64_t limit =
            memory == HOIST_DEVICE ? (2 + vectors) * share + share / 16 : share - share / 8;
        const struct path path = open_path(job->comm, AUTOMATIC, "block=4 memory_limit=%lld",
                                           job->binding.team == teams - 1 ? (long long)limit : 0);
        describe("memory=%d", memory);
        const hoist_eigen_shape shape =
            shape_of(HOIST_F64, n, vectors * n, memory == HOIST_DEVICE, memory);
        FAILS(hoist_eigh_check(path.context, &shape), HOIST_ERROR_MEMORY, "bytes");
        CHECK(gpus_named() > teams);
        struct problem p = problem_like(path, shape);
        struct run r = run_begin(&p);
        FAILS(run_call(&r), HOIST_ERROR_MEMORY, "bytes");
        describe("memory=%d: %s", memory, hoist_error_message());
        CHECK(gpus_named() > teams);
        CHECK(all_unchanged(&r));
        run_end(&r);
        p = problem_like(path, shape_of(HOIST_F64, 20, 20, false, memory));
        solve(&p);
        close_path(path);
        free_scratch();
    }
}

const struct test memory_tests[] = {TEST(the_stated_need_is_enough),
                                    TEST(the_stated_need_covers_either_triangle),
                                    TEST(the_stated_need_survives_filling),
                                    TEST(peaks_keep_to_the_bound),
                                    TEST(large_needs_keep_to_the_bound),
                                    TEST(one_owner_is_short_of_memory),
                                    {0}};

/* hoist_eigh_memory's answer on the job's first ranks, as owners, given to all. */
static int64_t need_on(const hoist_context *job, int owners, hoist_eigen_shape shape,
                       bool sweep_too)
{
    MPI_Comm comm;
    int64_t bytes = 0;
    MPI_Comm_split(job->comm, job->rank < owners ? 0 : MPI_UNDEFINED, 0, &comm);
    if (job->rank < owners) {
        const struct path path = open_path(comm, AUTOMATIC, "block=0 team_size=1");
        bytes = need_of(path, shape);
        if (sweep_too && owners > 1)
            check_large_needs(path);
        close_path(path);
        MPI_Comm_free(&comm);
    }
    MPI_Bcast(&bytes, 1, MPI_INT64_T, 0, job->comm);
    return bytes;
}

static void order_50000_fits_the_cards(hoist_context *job)
{
    const int64_t n = 50000;
    double allowed = 80e9;
    for (int owners = 1; owners <= job->size; owners++) {
        const int64_t bytes =
            need_on(job, owners, shape_of(HOIST_F64, n, n, false, HOIST_DEVICE), true);
        if (job->rank == 0)
            printf("order 50000 on %d owners: %.2f GB each\n", owners, (double)bytes / 1e9);
        describe("owners=%d", owners);
        AT_MOST(bytes, owners == 8 ? fmin(allowed, 16e9) : allowed);
        allowed = (double)bytes - 1;
    }
}

/* One owner has the memory with which all the job's ranks, as owners, would just solve. */
static void the_gpus_named_would_do(hoist_context *job)
{
    const int64_t n = 6144;
    const hoist_eigen_shape shape = shape_of(HOIST_F32, n, 0, false, HOIST_HOST);
    const int64_t limit = need_on(job, job->size, shape, false) - (job->size == 1);
    int64_t named = 0;
    if (job->rank == 0) {
        const struct path path =
            open_path(MPI_COMM_SELF, AUTOMATIC, "block=0 memory_limit=%lld", (long long)limit);
        const hoist_layout layout = {sizeof layout, HOIST_ONE_RANK, HOIST_HOST, n, n, .leading = n};
        hoist_eigen_result result = {.size = sizeof result};
        hoist_dense *a;
        OK(hoist_dense_wrap(path.context, shape.type, &layout, scratch(n * n, sizeof(float)), &a));
        FAILS(hoist_eigh(a, NULL, NULL, scratch(n, sizeof(double)), NULL, &result),
              HOIST_ERROR_MEMORY, "GPUs");
        named = gpus_named();
        OK(hoist_dense_destroy(a));
        close_path(path);
    }
    MPI_Bcast(&named, 1, MPI_INT64_T, 0, job->comm);
    CHECK(named >= 2 && named <= larger(job->size, 2));
    if (named <= job->size)
        AT_MOST(need_on(job, (int)named, shape, false), limit);
}

const struct test capacity_tests[] = {
    TEST(order_50000_fits_the_cards), TEST(the_gpus_named_would_do), {0}};

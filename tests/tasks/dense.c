/* Dense solves and eigenproblems as tasks. */
#include "held.h"
#include "watch.h"

enum { ORDER = 37, SIDES = 3 };
enum method { LU, CHOLESKY, LEAST_SQUARES, METHODS };

struct dense_flight {
    struct whole a, b;
    struct held held[2];
    int64_t info, pivots[ORDER];
    hoist_task *task;
};

static void begin(enum method method, struct dense_flight *f)
{
    hoist_dense *a = f->held[0].dense, *b = f->held[1].dense;
    if (method == LU)
        OK(hoist_lu_begin(a, f->pivots, b, &f->info, &f->task));
    else if (method == CHOLESKY)
        OK(hoist_cholesky_begin(HOIST_UPPER, a, b, &f->info, &f->task));
    else
        OK(hoist_least_squares_begin(HOIST_NO_TRANSPOSE, a, b, &f->info, &f->task));
}

static void count_reports(void *user, double done)
{
    *(int *)user += done > 0;
}

/* The last round's matrices are singular, and must leave B alone. */
static void every_method_is_in_flight(hoist_context *job)
{
    for (int round = 0; round <= SCALAR_TYPES; round++) {
        hoist_context *context = open_watched(job);
        const hoist_type type = (hoist_type)(round % SCALAR_TYPES);
        const bool singular = round == SCALAR_TYPES;
        struct dense_flight flights[METHODS];
        int reports = 0;
        OK(hoist_context_set_progress(context, count_reports, &reports));
        for (struct dense_flight *f = flights; f < flights + METHODS; f++) {
            f->a = singular ? whole_zero(ORDER, ORDER) : whole_definite(ORDER, type);
            f->b = whole_random(ORDER, SIDES, type);
            f->held[0] = hold(context, type, f->a, (enum storage)draw(STORAGES));
            f->held[1] = hold(context, type, f->b, (enum storage)draw(STORAGES));
        }
        watch.closed = true;
        for (int method = 0; method < METHODS; method++) {
            begin((enum method)method, &flights[method]);
            CHECK(is_done(flights[method].task) == !can_overlap(context));
        }
        MPI_Barrier(job->comm);
        watch.closed = false;
        await_calls(context, singular ? 3 : 5);
        for (struct dense_flight *f = flights; f < flights + METHODS; f++) {
            describe("round=%d method=%d", round, (int)(f - flights));
            OK(hoist_task_end(f->task));
            let_go(&f->held[0]);
            const struct whole x = let_go(&f->held[1]);
            CHECK(f->info == singular && same_bits(x, f->b) == singular);
            if (!singular)
                AT_MOST(error_ratio(type, whole_product(f->a, x), f->b, sqrt(ORDER),
                                    one_norm(f->a) * one_norm(x)),
                        RATIO_LIMIT);
        }
        CHECK((reports == 0) == can_overlap(context));
        close_watched(context);
    }
}

static void ranks_must_begin_the_same_task(hoist_context *job)
{
    hoist_context *context = open_watched(job);
    struct held a = hold(context, HOIST_F64, whole_definite(ORDER, HOIST_F64), ALLOCATED),
                b = hold(context, HOIST_F64, whole_random(ORDER, 1, HOIST_F64), ALLOCATED);
    int64_t info;
    hoist_task *task;
    FAILS(hoist_cholesky_begin(HOIST_LOWER, NULL, NULL, &info, &task), HOIST_ERROR_ARGUMENT,
          "a is NULL");
    if (job->size > 1) {
        FAILS(hoist_cholesky_begin(HOIST_LOWER, a.dense, job->rank ? b.dense : NULL, &info, &task),
              HOIST_ERROR_ARGUMENT, "disagree");
        FAILS(job->rank
                  ? hoist_cholesky_begin(HOIST_LOWER, a.dense, b.dense, &info, &task)
                  : hoist_least_squares_begin(HOIST_NO_TRANSPOSE, a.dense, b.dense, &info, &task),
              HOIST_ERROR_ARGUMENT, "disagree");
    }
    OK(hoist_cholesky_begin(HOIST_LOWER, a.dense, b.dense, job->rank ? &info : NULL, &task));
    FAILS(hoist_task_end(task), HOIST_ERROR_ARGUMENT, "info is NULL");
    let_go(&a);
    let_go(&b);
    close_watched(context);
}

static void eigenproblems_are_in_flight(hoist_context *job)
{
    enum { WANTED = 9 };
    for (int type = 0; type < SCALAR_TYPES; type++) {
        hoist_context *context = open_watched(job);
        const struct whole a = whole_definite(ORDER, (hoist_type)type);
        struct held held = hold(context, (hoist_type)type, a, (enum storage)draw(STORAGES)),
                    vectors = hold(context, (hoist_type)type, whole_zero(ORDER, WANTED),
                                   (enum storage)draw(STORAGES));
        hoist_eigen_request request = {sizeof request, .subset = HOIST_BY_INDEX, .count = WANTED};
        hoist_eigen_result result = {.size = sizeof result};
        double values[ORDER];
        hoist_task *task;
        watch.closed = true;
        OK(hoist_eigh_begin(held.dense, NULL, &request, values, vectors.dense, &result, &task));
        request.count = -1;
        CHECK(is_done(task) == !can_overlap(context));
        MPI_Barrier(job->comm);
        watch.closed = false;
        await_calls(context, 1);
        OK(hoist_task_end(task));
        let_go(&held);
        const struct whole z = let_go(&vectors), lambda = whole_zero(WANTED, WANTED);
        for (int i = 0; i < WANTED; i++)
            AT(lambda, i, i) = values[i];
        CHECK(result.count == WANTED && one_norm(z) >= 1);
        AT_MOST(error_ratio((hoist_type)type, whole_product(a, z), whole_product(z, lambda), ORDER,
                            one_norm(a)),
                RATIO_LIMIT);
        close_watched(context);
    }
}

/* The refusal plans for more owners than there are, which must not bring in MPI. */
static void eigenproblem_is_refused_in_flight(hoist_context *job)
{
    hoist_context *context = open_watched(job);
    struct held held =
        hold(context, HOIST_F64, whole_definite(ORDER, HOIST_F64), (enum storage)draw(STORAGES));
    hoist_eigen_result result = {.size = sizeof result};
    double values[ORDER];
    hoist_task *task;
    context->as_owner.gpu.memory.limit = context->as_owner.gpu.memory.used + 1;
    OK(hoist_eigh_begin(held.dense, NULL, NULL, values, NULL, &result, &task));
    FAILS(hoist_task_end(task), HOIST_ERROR_MEMORY, "GPUs");
    context->as_owner.gpu.memory.limit = 0;
    let_go(&held);
    close_watched(context);
}

static void reason_for_refusal_ends_with_its_call(hoist_context *job)
{
    struct held held =
        hold(job, HOIST_F64, whole_definite(ORDER, HOIST_F64), (enum storage)draw(STORAGES));
    hoist_task *task;
    int64_t info;
    OK(hoist_explain_refusal("stale"));
    OK(hoist_cholesky_begin(HOIST_LOWER, held.dense, NULL, &info, &task));
    FAILS(hoist_task_test(task, NULL), HOIST_ERROR_ARGUMENT, "done is NULL");
    OK(hoist_task_end(task));
    let_go(&held);
}

static const struct test dense_task_tests[] = {TEST(every_method_is_in_flight),
                                               TEST(ranks_must_begin_the_same_task),
                                               TEST(eigenproblems_are_in_flight),
                                               TEST(eigenproblem_is_refused_in_flight),
                                               TEST(reason_for_refusal_ends_with_its_call),
                                               {0}};
extern const struct test sparse_task_tests[];
const struct suite suites[] = {{"sparse", sparse_task_tests}, {"dense", dense_task_tests}, {0}};

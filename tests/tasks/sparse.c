/* Sparse solves as tasks. */
#include "watch.h"

#include <unistd.h>

enum { COMPONENTS = 3 };

struct flight {
    value *b;
    void *rhs, *x;
    hoist_result result;
    hoist_task *task;
};

struct system {
    struct fixture f;
    hoist_solver *solver;
};

static struct system open_system(const hoist_context *job, hoist_type type, enum distribution how,
                                 const char *options)
{
    struct system s = {{open_watched(job), model_grid((struct grid){.side = 11, .wall = 1}), type,
                        .distribution = how},
                       NULL};
    fixture_open(&s.f);
    OK(hoist_solver_create(s.f.matrix, options, &s.solver));
    return s;
}

static void close_system(struct system *s)
{
    OK(hoist_solver_destroy(s->solver));
    fixture_close(&s->f);
    close_watched(s->f.context);
}

static size_t part_bytes(const struct system *s)
{
    return (size_t)(s->f.rows * scalar_bytes(s->f.type));
}

static void prepare(const struct system *s, struct flight *flight)
{
    *flight = (struct flight){random_vector(s->f.model.n, s->f.type),
                              .result = {.size = sizeof flight->result}};
    flight->rhs = fixture_part(&s->f, flight->b);
    flight->x = scratch(s->f.rows, (size_t)scalar_bytes(s->f.type));
}

static hoist_status begin(const struct system *s, struct flight *flight)
{
    return hoist_solve_begin(s->solver, HOIST_NO_TRANSPOSE, HOIST_HOST, flight->rhs, flight->x,
                             &flight->result, &flight->task);
}

static void check_solution(const struct system *s, const struct flight *flight)
{
    const int64_t n = s->f.model.n;
    const value *ax = model_apply(&s->f.model, HOIST_NO_TRANSPOSE, fixture_whole(&s->f, flight->x));
    CHECK(flight->result.reason > 0);
    AT_MOST(distance(ax, flight->b, n) / norm(flight->b, n), 1.1e-4);
}

static bool is_blank(const struct system *s, const void *x)
{
    return memcmp(x, scratch((int64_t)part_bytes(s), 1), part_bytes(s)) == 0;
}

/* The owners' threads are held up, so whatever the ranks do meanwhile does not wait for them. */
static void three_solves_are_in_flight(hoist_context *job)
{
    for (int type = 0; type < SCALAR_TYPES; type++) {
        struct system s = open_system(job, (hoist_type)type, (enum distribution)type, "rtol=1e-4");
        const bool overlaps = can_overlap(s.f.context);
        struct flight flights[COMPONENTS];
        watch.closed = true;
        begin_listening();
        for (int k = 0; k < COMPONENTS; k++) {
            prepare(&s, &flights[k]);
            OK(begin(&s, &flights[k]));
            memset(flights[k].rhs, 0xff, part_bytes(&s));
        }
        CHECK(end_listening(job, "MPI_THREAD_MULTIPLE") == !overlaps);
        for (int k = 0; k < COMPONENTS; k++)
            CHECK(is_done(flights[k].task) == !overlaps);
        MPI_Barrier(job->comm);
        watch.closed = false;
        await_calls(s.f.context, COMPONENTS);
        for (int k = 0; k < COMPONENTS; k++) {
            struct flight *flight = &flights[(k + job->rank) % COMPONENTS];
            CHECK(is_blank(&s, flight->x) && flight->result.iterations == 0);
            OK(hoist_task_end(flight->task));
        }
        for (int k = 0; k < COMPONENTS; k++)
            check_solution(&s, &flights[k]);
        const struct outcome blocking =
            fixture_run(&s.f, s.solver, HOIST_NO_TRANSPOSE, flights[0].b, NULL);
        CHECK(distance(blocking.x, fixture_whole(&s.f, flights[0].x), s.f.model.n) == 0);
        close_system(&s);
    }
}

static void guesses_and_device_vectors_are_copied(hoist_context *job)
{
    struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4 guess=given");
    const int64_t rows = s.f.rows;
    struct flight flight;
    hoist_queue *queue;
    void *b, *x;
    prepare(&s, &flight);
    OK(hoist_context_create_queue(s.f.context, &queue));
    OK(hoist_queue_allocate(queue, HOIST_DEVICE, 8 * rows, &b));
    OK(hoist_queue_allocate(queue, HOIST_DEVICE, 8 * rows, &x));
    for (int round = 0; round < 2; round++) {
        OK(hoist_queue_copy(queue, HOIST_F64, rows, 1, HOIST_HOST, flight.rhs, rows, HOIST_DEVICE,
                            b, rows));
        OK(hoist_queue_copy(queue, HOIST_F64, rows, 1, HOIST_HOST, flight.x, rows, HOIST_DEVICE, x,
                            rows));
        OK(hoist_queue_wait(queue));
        watch.closed = true;
        OK(hoist_solve_begin(s.solver, HOIST_NO_TRANSPOSE, HOIST_DEVICE, b, x, &flight.result,
                             &flight.task));
        OK(hoist_queue_axpy(queue, HOIST_F64, rows, &(const double){7}, b, 1, x, 1));
        OK(hoist_queue_axpy(queue, HOIST_F64, rows, &(const double){7}, x, 1, b, 1));
        OK(hoist_queue_wait(queue));
        watch.closed = false;
        OK(hoist_task_end(flight.task));
        OK(hoist_queue_copy(queue, HOIST_F64, rows, 1, HOIST_DEVICE, x, rows, HOIST_HOST, flight.x,
                            rows));
        OK(hoist_queue_wait(queue));
        check_solution(&s, &flight);
        CHECK((flight.result.iterations == 0) == (round == 1));
    }
    OK(hoist_queue_destroy(queue));
    close_system(&s);
}

/* The task outlives its solver, its matrix and the handle of its context. */
static void other_calls_wait_their_turn(hoist_context *job)
{
    for (int destroys = 0; destroys < 2; destroys++) {
        struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4");
        struct flight flight;
        prepare(&s, &flight);
        OK(begin(&s, &flight));
        if (!destroys)
            OK(hoist_solver_set_options(s.solver, "max_iterations=1"));
        else
            close_system(&s);
        CHECK(is_done(flight.task));
        OK(hoist_task_end(flight.task));
        if (!destroys)
            close_system(&s);
        s.f.context = job;
        check_solution(&s, &flight);
    }
}

static int count_iterations(void *user, int64_t iteration, double size, hoist_reason *reason)
{
    (void)size;
    *reason = HOIST_ITERATING;
    *(int64_t *)user = iteration;
    return 0;
}

static void callbacks_stay_on_the_calling_thread(hoist_context *job)
{
    struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4");
    struct flight flights[2];
    int64_t seen = -1;
    OK(hoist_solver_set_monitor(s.solver, count_iterations, &seen, 0));
    begin_listening();
    for (int k = 0; k < 2; k++) {
        prepare(&s, &flights[k]);
        OK(begin(&s, &flights[k]));
        CHECK(is_done(flights[k].task) && watch.calls_run == 0);
        OK(hoist_task_end(flights[k].task));
        CHECK(seen == flights[k].result.iterations);
    }
    CHECK(end_listening(job, "does not overlap") == 1);
    check_solution(&s, &flights[1]);
    close_system(&s);
}

static void failures_reach_every_rank(hoist_context *job)
{
    struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4");
    const bool odd = job->rank == job->size - 1;
    struct flight bad, good;
    prepare(&s, &bad);
    prepare(&s, &good);
    bad.task = (hoist_task *)&bad;
    FAILS(hoist_solve_begin(s.solver, HOIST_NO_TRANSPOSE, HOIST_HOST, odd ? NULL : bad.rhs, bad.x,
                            &bad.result, &bad.task),
          HOIST_ERROR_ARGUMENT, "b is NULL");
    CHECK(!bad.task);
    FAILS(hoist_solve_begin(s.solver, HOIST_NO_TRANSPOSE, HOIST_HOST, bad.rhs, bad.x, &bad.result,
                            odd ? NULL : &bad.task),
          HOIST_ERROR_ARGUMENT, "task is NULL");
    FAILS(hoist_solve_begin(s.solver, HOIST_NO_TRANSPOSE, HOIST_HOST, bad.rhs, bad.x,
                            odd ? NULL : &bad.result, &bad.task),
          HOIST_ERROR_ARGUMENT, "result is NULL");
    FAILS(hoist_solve_begin(NULL, HOIST_NO_TRANSPOSE, HOIST_HOST, bad.rhs, bad.x, &bad.result,
                            &bad.task),
          HOIST_ERROR_ARGUMENT, "solver is NULL");
    OK(hoist_solve_begin(s.solver, odd ? (hoist_transpose)9 : HOIST_NO_TRANSPOSE, HOIST_HOST,
                         bad.rhs, bad.x, &bad.result, &bad.task));
    OK(begin(&s, &good));
    FAILS(hoist_task_test(good.task, NULL), HOIST_ERROR_ARGUMENT, "done is NULL");
    OK(hoist_task_end(good.task));
    FAILS(hoist_task_end(bad.task), HOIST_ERROR_ARGUMENT, "op is 9");
    OK(hoist_task_end(NULL));
    CHECK(is_blank(&s, bad.x));
    check_solution(&s, &good);
    close_system(&s);
}

/* Guests nap for 5 ms at a time, and must not look into MPI from the background. */
static void long_waits_make_no_mpi_call(hoist_context *job)
{
    struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4");
    struct flight flight;
    prepare(&s, &flight);
    watch.closed = true;
    OK(begin(&s, &flight));
    usleep(30000);
    watch.closed = false;
    OK(hoist_task_end(flight.task));
    CHECK(s.f.context->owners || watch.mpi_calls == 0);
    check_solution(&s, &flight);
    close_system(&s);
}

static void new_values_precede_their_solve(hoist_context *job)
{
    struct system s = open_system(job, HOIST_F64, EVEN, "rtol=1e-4");
    struct flight flight;
    hoist_task *sending;
    model_scale(&s.f.model, 3);
    hoist_csr csr = fixture_csr(&s.f);
    prepare(&s, &flight);
    watch.closed = true;
    OK(hoist_matrix_set_values_begin(s.f.matrix, &csr, &sending));
    csr.entries++;
    OK(begin(&s, &flight));
    CHECK(is_done(sending) == !can_overlap(s.f.context));
    watch.closed = false;
    OK(hoist_task_end(flight.task));
    OK(hoist_task_end(sending));
    check_solution(&s, &flight);

    OK(hoist_matrix_set_values_begin(s.f.matrix, &csr, &sending));
    FAILS(hoist_task_end(sending), HOIST_ERROR_ARGUMENT, "a new pattern");
    FAILS(hoist_matrix_set_values_begin(s.f.matrix, job->rank ? &csr : NULL, &sending),
          HOIST_ERROR_ARGUMENT, "csr");
    CHECK(!sending);
    close_system(&s);
}

const struct test sparse_task_tests[] = {
    TEST(three_solves_are_in_flight),     TEST(guesses_and_device_vectors_are_copied),
    TEST(other_calls_wait_their_turn),    TEST(callbacks_stay_on_the_calling_thread),
    TEST(failures_reach_every_rank),      TEST(long_waits_make_no_mpi_call),
    TEST(new_values_precede_their_solve), {0}};

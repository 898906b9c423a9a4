/* Making queues, allocating through them, and ordering them. */
#include "suites.h"

enum { LENGTH = 100, BYTES = LENGTH * sizeof(double) };

static int device_count(const char *more)
{
    int count = 0;
    OK(hoist_device_count(queue_options(more), &count));
    return count;
}

static void devices_and_states(hoist_queue *queue)
{
    const int count = device_count("");
    CHECK(count >= 1);
    CHECK(device_count("backend=host check=0") == 1 && device_count("backend=host check=1") == 4);
    const hoist_queue_state first = state_of(queue);
    for (int device = 0; device < count; device++) {
        hoist_queue *other;
        OK(hoist_queue_create(device, queue_options(""), &other));
        const hoist_queue_state state = state_of(other);
        CHECK(state.size == sizeof state && state.device == device);
        CHECK(strcmp(state.backend, state.stream ? "cuda" : "host") == 0);
        CHECK(state.device_name[0] && state.device_uuid[0]);
        CHECK((strcmp(state.device_uuid, first.device_uuid) == 0) == (device == 0));
        CHECK(state.waits == 0 && state.device_allocations == 0 && state.device_bytes_peak == 0);
        OK(hoist_queue_wait(other));
        CHECK(state_of(other).waits == 1);
        OK(hoist_queue_destroy(other));
    }
}

static void bad_queue_arguments(hoist_queue *queue)
{
    hoist_queue *made = queue;
    int count;
    void *array = &count;
    FAILS(hoist_queue_create(-1, queue_options(""), &made), HOIST_ERROR_ARGUMENT, "device");
    CHECK(made == NULL);
    count = device_count("");
    FAILS(hoist_queue_create(count, queue_options(""), &made), HOIST_ERROR_ARGUMENT, "device");
    FAILS(hoist_queue_create(0, "memory_limt=1G", &made), HOIST_ERROR_OPTION, "memory_limit");
    FAILS(hoist_queue_create(0, NULL, NULL), HOIST_ERROR_ARGUMENT, "queue");
    made = queue;
    FAILS(hoist_queue_wrap(0, NULL, "backend=host", &made), HOIST_ERROR_UNSUPPORTED, "");
    CHECK(made == NULL);
    FAILS(hoist_device_count(NULL, NULL), HOIST_ERROR_ARGUMENT, "count");
    FAILS(hoist_device_count("backend=abacus", &count), HOIST_ERROR_OPTION, "backend");
    FAILS(hoist_queue_get_state(queue, NULL), HOIST_ERROR_ARGUMENT, "state");
    FAILS(hoist_queue_get_state(queue, &(hoist_queue_state){0}), HOIST_ERROR_ARGUMENT, "size");
    FAILS(hoist_queue_wait(NULL), HOIST_ERROR_ARGUMENT, "queue");
    FAILS(hoist_queue_follow(NULL, queue), HOIST_ERROR_ARGUMENT, "queue");
    FAILS(hoist_queue_follow(queue, NULL), HOIST_ERROR_ARGUMENT, "leader");
    FAILS(hoist_queue_allocate(queue, HOIST_DEVICE, -1, &array), HOIST_ERROR_ARGUMENT, "bytes");
    CHECK(array == NULL);
    FAILS(hoist_queue_allocate(queue, 2, 8, &array), HOIST_ERROR_ARGUMENT, "memory");
    FAILS(hoist_queue_allocate(queue, HOIST_DEVICE, 8, NULL), HOIST_ERROR_ARGUMENT, "array");
    for (hoist_memory memory = HOIST_HOST; memory <= HOIST_DEVICE; memory++) {
        FAILS(hoist_queue_allocate(queue, memory, (int64_t)1 << 60, &array), HOIST_ERROR_MEMORY,
              "");
        FAILS(hoist_queue_allocate(queue, memory, INT64_MAX, &array), HOIST_ERROR_MEMORY, "");
    }
    FAILS(hoist_queue_free(queue, &count), HOIST_ERROR_ARGUMENT, "");
    OK(hoist_queue_free(queue, NULL));
    OK(hoist_queue_destroy(NULL));
    OK(hoist_queue_wait(queue));
}

static void allocations(hoist_queue *queue)
{
    static const int64_t sizes[] = {0, 1, 255, 257, 5000, 3 << 20};
    void *arrays[2][COUNT(sizes)];
    int64_t total = 0;
    for (int i = 0; i < COUNT(sizes); i++) {
        for (hoist_memory memory = HOIST_HOST; memory <= HOIST_DEVICE; memory++) {
            OK(hoist_queue_allocate(queue, memory, sizes[i], &arrays[memory][i]));
            CHECK((uintptr_t)arrays[memory][i] % 256 == 0 && (arrays[memory][i] || sizes[i] == 0));
        }
        if (sizes[i] > 0)
            memset(arrays[HOIST_HOST][i], 1, (size_t)sizes[i]);
        total += sizes[i];
    }
    const hoist_queue_state full = state_of(queue);
    CHECK(full.device_bytes >= total && full.device_bytes_peak >= full.device_bytes);
    CHECK(full.device_allocations > 0);
    for (int i = 0; i < 2 * COUNT(sizes); i++)
        OK(hoist_queue_free(queue, arrays[i % 2][i / 2]));
    FAILS(hoist_queue_free(queue, arrays[HOIST_DEVICE][1]), HOIST_ERROR_ARGUMENT, "");
    AT_MOST(state_of(queue).device_bytes, full.device_bytes - (3 << 20));
    CHECK(state_of(queue).device_bytes_peak == full.device_bytes_peak);
}

static double *allocate(hoist_queue *queue, hoist_memory memory)
{
    void *array;
    OK(hoist_queue_allocate(queue, memory, BYTES, &array));
    return array;
}

static double *pinned_with(hoist_queue *queue, double x)
{
    double *array = allocate(queue, HOIST_HOST);
    for (int i = 0; i < LENGTH; i++)
        array[i] = x;
    return array;
}

static void upload(hoist_queue *queue, const double *from, double *to)
{
    OK(hoist_queue_copy(queue, HOIST_F64, LENGTH, 1, HOIST_HOST, from, LENGTH, HOIST_DEVICE, to,
                        LENGTH));
}

static void download(hoist_queue *queue, const double *from, double *to)
{
    OK(hoist_queue_copy(queue, HOIST_F64, LENGTH, 1, HOIST_DEVICE, from, LENGTH, HOIST_HOST, to,
                        LENGTH));
}

/* Exact steps that do not commute. Returns what the step makes of `expected`. */
static double step(hoist_queue *queue, int number, double *x, const double *ones, double expected)
{
    const double factor = number % 2 ? -0.5 : 2, term = number;
    OK(hoist_queue_add(queue, HOIST_F64, HOIST_NO_TRANSPOSE, HOIST_NO_TRANSPOSE, LENGTH, 1, &factor,
                       x, LENGTH, &term, ones, LENGTH, x, LENGTH));
    return factor * expected + term;
}

static void check_all(const double *array, double expected)
{
    for (int i = 0; i < LENGTH; i++)
        CHECK(array[i] == expected);
}

static void queues_take_turns(hoist_queue *queue)
{
    enum { QUEUES = 3 };
    hoist_queue *const queues[QUEUES] = {queue, open_queue(""), open_queue("")};
    double *host = pinned_with(queue, 1), *x = allocate(queue, HOIST_DEVICE),
           *ones = allocate(queues[1], HOIST_DEVICE), expected = 1;
    OK(hoist_queue_follow(queue, queues[1]));
    upload(queue, host, x);
    upload(queue, host, ones);
    hoist_queue *last = queue;
    for (int i = 0; i < 300; i++) {
        /* A queue may also follow itself. */
        hoist_queue *next = queues[draw(QUEUES)];
        OK(hoist_queue_follow(next, last));
        expected = step(next, i, x, ones, expected);
        last = next;
    }
    download(last, x, host);
    for (int i = 0; i < QUEUES; i++)
        CHECK(state_of(queues[i]).waits == 0);
    OK(hoist_queue_wait(last));
    check_all(host, expected);
    OK(hoist_queue_destroy(queues[1]));
    OK(hoist_queue_destroy(queues[2]));
}

/* The vector passes from device to device through pinned memory. */
static void devices_take_turns(hoist_queue *queue)
{
    enum { QUEUES = 4 };
    hoist_queue *queues[QUEUES];
    double *x[QUEUES], *ones[QUEUES], *host = pinned_with(queue, 1), expected = 1;
    for (int i = 0; i < QUEUES; i++) {
        OK(hoist_queue_create(i % device_count(""), queue_options(""), &queues[i]));
        x[i] = allocate(queues[i], HOIST_DEVICE);
        ones[i] = allocate(queues[i], HOIST_DEVICE);
        upload(queues[i], host, ones[i]);
        OK(hoist_queue_wait(queues[i]));
    }
    for (int i = 0; i < 25 * QUEUES; i++) {
        const int now = i % QUEUES;
        OK(hoist_queue_follow(queues[now], queues[(i + QUEUES - 1) % QUEUES]));
        upload(queues[now], host, x[now]);
        expected = step(queues[now], i, x[now], ones[now], expected);
        download(queues[now], x[now], host);
    }
    OK(hoist_queue_wait(queues[QUEUES - 1]));
    check_all(host, expected);
    for (int i = 0; i < QUEUES; i++)
        OK(hoist_queue_destroy(queues[i]));
}

static void destroying_and_freeing_wait(hoist_queue *queue)
{
    for (int i = 0; i < 20; i++) {
        hoist_queue *brief = open_queue("");
        double *from = pinned_with(queue, i), *to = pinned_with(queue, -1),
               *x = allocate(brief, HOIST_DEVICE);
        upload(brief, from, x);
        download(brief, x, to);
        if (i % 2) {
            OK(hoist_queue_free(brief, x));
            check_all(to, i);
        }
        /* The follower outlives its leader. */
        OK(hoist_queue_follow(queue, brief));
        OK(hoist_queue_destroy(brief));
        check_all(to, i);
        OK(hoist_queue_wait(queue));
    }
}

static void batches_on_every_device(hoist_queue *queue)
{
    (void)queue;
    for (int device = 0; device < device_count(""); device++) {
        hoist_queue *own;
        OK(hoist_queue_create(device, queue_options(""), &own));
        for (int i = 0; i < 2 * ROUTINES; i++) {
            const struct problem p = problem_random(i / 2, HOIST_C64, i % 2 ? 4 : 12, 3);
            solve(own, &p, placed_anyhow());
        }
        OK(hoist_queue_destroy(own));
    }
}

/* All calls share the queue's workspace, which grows while earlier ones are pending. */
static void many_batches_in_flight(hoist_queue *queue)
{
    enum { CALLS = 4 * ROUTINES };
    struct problem problems[CALLS];
    struct laid *laid[CALLS];
    for (int i = 0; i < CALLS; i++) {
        problems[i] = problem_random(i % ROUTINES, (hoist_type)draw(SCALAR_TYPES), 2 + 2 * i, 2);
        laid[i] = lay(queue, &problems[i], placed(ON_DEVICE, (hoist_batch_kind)draw(KINDS)));
    }
    for (int i = 0; i < CALLS; i++) {
        /* The descriptions are read at once. */
        struct arguments arguments = laid[i]->arguments;
        hoist_batch copies[OPERANDS];
        for (int j = 0; j < operand_count(problems[i].routine); j++) {
            copies[j] = *arguments.batches[j];
            arguments.batches[j] = &copies[j];
        }
        OK(issue(queue, &problems[i], &arguments));
        explicit_bzero(copies, sizeof copies);
    }
    for (int i = 0; i < CALLS; i++)
        judge(&problems[i], collect(laid[i]));
}

const struct queue_test queue_tests[] = {
    ONCE(devices_and_states),      ONCE(bad_queue_arguments),    ONCE(allocations),
    ONCE(queues_take_turns),       ONCE(devices_take_turns),     ONCE(destroying_and_freeing_wait),
    ONCE(batches_on_every_device), ONCE(many_batches_in_flight), {0}};

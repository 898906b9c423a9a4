/* Memory, clocks and the printing of results. */
#include "bench.h"

#include <time.h>

void demand(const bool condition, const char *const message)
{
    if (condition)
        return;
    fprintf(stderr, "bench_batch: %s\n", message);
    exit(1);
}

void succeed(const hoist_status status)
{
    if (status != HOIST_OK)
        demand(false, hoist_error_message());
}

void *host_zeros(const int64_t count, const size_t size)
{
    void *const array = calloc((size_t)larger(count, 1), size);
    demand(array != NULL, "out of host memory");
    return array;
}

void *device_array(hoist_queue *const queue, const int64_t bytes)
{
    void *array;
    succeed(hoist_queue_allocate(queue, HOIST_DEVICE, bytes, &array));
    return array;
}

void copy_bytes(hoist_queue *const queue, const hoist_memory from_memory, const void *const from,
                const hoist_memory to_memory, void *const to, const int64_t bytes)
{
    const int64_t words = bytes / (int64_t)sizeof(float);
    succeed(hoist_queue_copy(queue, HOIST_F32, words, 1, from_memory, from, words, to_memory, to,
                             words));
    succeed(hoist_queue_wait(queue));
}

int64_t number_within(const char *const text, const int64_t least, const int64_t most)
{
    char *end;
    const int64_t number = strtoll(text, &end, 10);
    if (end == text || *end || number < least || number > most) {
        fprintf(stderr, "bench_batch: '%s' is no number from %lld to %lld\n", text,
                (long long)least, (long long)most);
        exit(2);
    }
    return number;
}

hoist_queue_state state_of(const hoist_queue *const queue)
{
    hoist_queue_state state = {.size = sizeof state};
    succeed(hoist_queue_get_state(queue, &state));
    return state;
}

double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *const x, const void *const y)
{
    const double first = *(const double *)x, second = *(const double *)y;
    return (first > second) - (first < second);
}

double median(double *const samples, const int count)
{
    qsort(samples, (size_t)count, sizeof *samples, ascending);
    return (samples[count / 2] + samples[(count - 1) / 2]) / 2;
}

double worse(const double x, const double y)
{
    return x > y || isnan(x) ? x : y;
}

void print_score(const struct score score)
{
    printf("  %-26s %10.4f ms   residual %7.3g", score.name, 1e3 * score.seconds, score.residual);
    if (score.orthogonality != 0)
        printf("   orthogonality %5.3g", score.orthogonality);
    printf("   workspace %.1f MB\n", 1e-6 * (double)score.workspace);
    fflush(stdout);
}

static bool is_within(const double ratio, const double baseline)
{
    return ratio <= RATIO_LIMIT && !(ratio > 10 * worse(0.1, baseline));
}

bool is_accurate(const struct score hoist, const struct score baseline)
{
    const bool compared = baseline.seconds > 0;
    return is_within(hoist.residual, compared ? baseline.residual : RATIO_LIMIT) &&
           is_within(hoist.orthogonality, compared ? baseline.orthogonality : RATIO_LIMIT);
}

bool print_verdict(const struct score hoist, const struct score baseline)
{
    const bool compared = baseline.seconds > 0, accurate = is_accurate(hoist, baseline);
    printf("  => %s: ", hoist.name);
    if (compared)
        printf("%.2fx %s, ", baseline.seconds / hoist.seconds, baseline.name);
    printf("accuracy %s\n", accurate ? "passed" : "FAILED");
    fflush(stdout);
    return accurate;
}

struct score faster(const struct score x, const struct score y)
{
    return x.seconds > 0 && (y.seconds == 0 || x.seconds <= y.seconds) ? x : y;
}

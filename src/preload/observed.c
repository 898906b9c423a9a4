/* Sizes are read as 32 bits, which gives the lower half of a wider integer. */
#include "observed.h"

/* An error handler that jumps out leaves this set, which costs only later records. */
static _Thread_local bool is_inside;

static void call(any_function function, void *const words[OBSERVED_WORDS])
{
#define TYPE(i) void *
#define VALUE(i) words[i]
    ((void (*)(OBSERVED_ARGUMENTS(TYPE)))function)(OBSERVED_ARGUMENTS(VALUE));
}

static int integer_at(void *const words[OBSERVED_WORDS], int position, int otherwise)
{
    return position == NO_ARGUMENT ? otherwise : *(const int *)words[position];
}

/* To tell a large call from a small one, each is taken for a product of its dimensions. */
static struct offload_cost estimate(const struct observed_routine *routine,
                                    void *const words[OBSERVED_WORDS])
{
    const int n = integer_at(words, routine->n, 0), m = integer_at(words, routine->m, n);
    const int least = m < n ? m : n, k = integer_at(words, routine->k, least);
    return (struct offload_cost){.order = k < least ? k : least, .flops = 2.0 * m * n * k};
}

void observe(const struct observed_routine *routine, any_function function,
             void *const words[OBSERVED_WORDS], int64_t offload_min, bool records_small)
{
    const struct offload_cost cost = estimate(routine, words);
    struct run_call record = {routine->name, .reason = "Hoist does not have this routine",
                              .large = offload_is_large(offload_min, &cost)};
    if (!(record.large || records_small) || is_inside || *offload_depth() > 0 || cost.order <= 0 ||
        integer_at(words, routine->lwork, 0) == -1) {
        call(function, words);
        return;
    }
    const int positions[] = {routine->m, routine->n, routine->k};
    for (int i = 0, used = 0; i < 3; i++)
        if (positions[i] != NO_ARGUMENT)
            record.size[used++] = integer_at(words, positions[i], 0);
    const double begun = offload_clock();
    is_inside = true;
    call(function, words);
    is_inside = false;
    record.seconds = offload_clock() - begun;
    offload_record(&record);
}

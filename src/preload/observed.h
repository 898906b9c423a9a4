/* Wrappers for costly routines that Hoist does not serve, so that the report at exit can name them.
 *
 * They know no types. Every argument is a pointer or a hidden length, so passing on 24 words serves
 * them all, and the spare ones are never looked at. */
#ifndef HOIST_PRELOAD_OBSERVED_H
#define HOIST_PRELOAD_OBSERVED_H

#include "offload.h"
#include "symbols.h"

enum { OBSERVED_WORDS = 24, NO_ARGUMENT = -1 };

struct observed_routine {
    const char *name;
    int m, n, k, lwork; /* positions among the arguments, from 0, or NO_ARGUMENT */
};

// clang-format off
#define OBSERVED_ARGUMENTS(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), \
    X(11), X(12), X(13), X(14), X(15), X(16), X(17), X(18), X(19), X(20), X(21), X(22), X(23)
#define OBSERVED_PARAMETER(i) void *word##i // NOLINT(bugprone-macro-parentheses)
#define OBSERVED_WORD(i) word##i
// clang-format on

/* Exports NAME_, which calls `forward(routine, &cache, caller, words)`. The cache is the routine's
 * own, and starts as zeros. The last arguments are the positions. */
#define OBSERVED_ENTRY(NAME, forward, cache_type, ...)                                             \
    PRELOAD_API void NAME##_(OBSERVED_ARGUMENTS(OBSERVED_PARAMETER));                              \
    void NAME##_(OBSERVED_ARGUMENTS(OBSERVED_PARAMETER))                                           \
    {                                                                                              \
        static const struct observed_routine routine = {#NAME, __VA_ARGS__};                       \
        static cache_type cache;                                                                   \
        forward(&routine, &cache, __builtin_return_address(0),                                     \
                (void *const[]){OBSERVED_ARGUMENTS(OBSERVED_WORD)});                               \
    }

/* Makes the call on `function`, and records it if it is the program's own. A small call is recorded
 * only if `records_small`. The calls that it makes in turn may still be served. */
void observe(const struct observed_routine *routine, any_function function,
             void *const words[OBSERVED_WORDS], int64_t offload_min, bool records_small);

#endif

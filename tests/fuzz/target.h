/* What libFuzzer calls, and replay.c in its place. A target aborts if a promise is broken. */
#ifndef HOIST_TESTS_FUZZ_TARGET_H
#define HOIST_TESTS_FUZZ_TARGET_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define PROMISE(condition)                                                                         \
    ((condition) ? (void)0 : (fputs("broken: " #condition "\n", stderr), abort()))

/* A copy with a zero after it, to be freed. */
static inline char *copy_of(const uint8_t *data, size_t size)
{
    char *const copy = calloc(size + 1, 1);
    PROMISE(copy);
    return memcpy(copy, data, size);
}

#endif

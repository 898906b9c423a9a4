/* Hashes of the arrays that one rank's rows have on the host. */
#ifndef HOIST_PETSC_PLUGIN_MAT_HASHING_H
#define HOIST_PETSC_PLUGIN_MAT_HASHING_H

#include "mat/rows.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

struct hashes {
    uint64_t pattern, values;
};

/* Of the pattern, and of its sizes alone. */
uint64_t rows_hash_pattern(const struct rows *rows);
uint64_t rows_hash_sizes(const struct rows *rows);

enum { HASHED_ARRAYS = 8 };

/* Hashes that are being taken. It cannot be copied. */
struct hashing {
    struct hashed_array {
        const char *start;
        size_t bytes;
    } arrays[HASHED_ARRAYS];
    _Atomic size_t next_chunk;
    bool threaded;
    pthread_t thread;
    struct timespec start; /* the thread sleeps until then, */
    sem_t awaited;         /* or until this is posted */
    struct hashes of_thread;
};

/* Given a `delay` in nanoseconds that is not negative, a thread begins the work after that time.
 * The second call does what is left, and the arrays must stay as they are until then. */
void hashing_begin(const struct rows *rows, int64_t delay, struct hashing *hashing);
struct hashes hashing_end(struct hashing *hashing);

#endif

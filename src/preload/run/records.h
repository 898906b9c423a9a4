/* What this process has been told of its calls, by routine and by what became of them. */
#ifndef HOIST_PRELOAD_RECORDS_H
#define HOIST_PRELOAD_RECORDS_H

#include "../preload.h"

enum { MOST_RECORDS = 128, ROUTINE_BYTES = 96, REASON_BYTES = 160 };

/* Without --report, the counts cover only large calls. */
struct record {
    char routine[ROUTINE_BYTES], reason[REASON_BYTES];
    bool served;
    int64_t calls, large_calls;
    int64_t size[3]; /* of the largest call */
    double seconds;
};

struct records {
    const struct record *rows; /* in the order of their first calls */
    int count;
    bool overflowed;
};

struct records read_records(void);

bool report_is_requested(void);

#endif

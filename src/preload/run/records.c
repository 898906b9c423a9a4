/* Keeps the records. Rows are only ever appended, so they can be searched without the lock, and a
 * small call that nobody will ask about writes nothing. */
#include "records.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct record rows[MOST_RECORDS];
static atomic_int count;
static atomic_bool has_served, overflowed;
static bool counts_all;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The thread that held the lock is not in the child. */
static void unlock_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void start_records(void)
{
    counts_all = getenv(RUN_REPORT_VARIABLE) != NULL;
    pthread_atfork(NULL, NULL, unlock_in_child);
}

static struct record *find_row(const struct run_call *call)
{
    for (struct record *row = rows, *end = rows + count; row < end; row++)
        if (row->served == call->served &&
            strncmp(row->routine, call->routine, ROUTINE_BYTES - 1) == 0 &&
            strncmp(row->reason, call->reason ? call->reason : "", REASON_BYTES - 1) == 0)
            return row;
    return NULL;
}

static struct record *add_row(const struct run_call *call)
{
    if (count == MOST_RECORDS) {
        overflowed = true;
        return NULL;
    }
    struct record *const row = &rows[count];
    snprintf(row->routine, sizeof row->routine, "%s", call->routine);
    snprintf(row->reason, sizeof row->reason, "%s", call->reason ? call->reason : "");
    row->served = call->served;
    count++;
    return row;
}

static double volume(const int64_t size[3])
{
    double product = (double)size[0];
    for (int i = 1; i < 3; i++)
        product *= size[i] > 0 ? (double)size[i] : 1;
    return product;
}

static void add_call(struct record *row, const struct run_call *call)
{
    row->calls++;
    row->large_calls += call->large;
    row->seconds += call->seconds;
    if (volume(call->size) > volume(row->size))
        memcpy(row->size, call->size, sizeof row->size);
}

void hoist_run_record(const struct run_call *call)
{
    if (call->served && !has_served)
        has_served = true;
    const bool counts = counts_all || (call->large && !call->served);
    if (!counts && (has_served || overflowed || find_row(call)))
        return;
    pthread_mutex_lock(&lock);
    struct record *row = find_row(call);
    row = row ? row : add_row(call);
    if (row && counts)
        add_call(row, call);
    pthread_mutex_unlock(&lock);
}

int *hoist_run_depth(void)
{
    static _Thread_local int depth;
    return &depth;
}

bool hoist_run_has_served(void)
{
    return has_served;
}

struct records read_records(void)
{
    return (struct records){rows, count, overflowed};
}

bool report_is_requested(void)
{
    return counts_all;
}

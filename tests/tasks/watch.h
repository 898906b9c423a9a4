/* Watches and holds up what Hoist does on threads other than the test's. */
#ifndef HOIST_TESTS_WATCH_H
#define HOIST_TESTS_WATCH_H

#include "support.h"

extern struct watch {
    _Atomic bool closed;   /* an owner's background calls wait at their start */
    _Atomic int calls_run; /* on this owner, in the background */
    _Atomic int mpi_calls; /* in the background */
} watch;

/* A context with the job's options, whose back end is watched. Resets the counts. */
hoist_context *open_watched(const hoist_context *job);
/* Also checks that it used MPI in the background only if it had to. */
void close_watched(hoist_context *context);

/* Whether tasks without callbacks should run in the background. */
bool can_overlap(const hoist_context *context);
bool is_done(hoist_task *task);

/* Sleeps, without calling Hoist, until this owner has run so many calls. */
void await_calls(const hoist_context *context, int count);

/* Diverts standard error. The second returns how many lines had these words, over all ranks. */
void begin_listening(void);
int64_t end_listening(const hoist_context *context, const char *words);

#endif

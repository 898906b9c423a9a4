/* A fault is the first failure of a call, kept until the call returns.
 *
 * Once it is set, queues drop their work and scopes return NULL, so an algorithm can run straight
 * on and look only where it would read host memory, loop on a result, or communicate. */
#ifndef HOIST_CORE_FAULT_H
#define HOIST_CORE_FAULT_H

#include <hoist/base.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct fault {
    hoist_status status;
    bool placed; /* the message says where it happened, so it needs no rank in front */
    char message[504];
};

static inline bool faulted(const struct fault *fault)
{
    return fault->status != HOIST_OK;
}

/* Among the faults of several ranks, the lowest grade is reported. A rank that has lost its memory
 * or device goes on sending, so what the others then find wrong with the numbers is only an effect.
 */
enum fault_grade { GRADE_CAUSE, GRADE_OTHER, GRADE_NONE };

static inline enum fault_grade fault_grade(const struct fault *fault)
{
    if (fault->status == HOIST_ERROR_MEMORY || fault->status == HOIST_ERROR_DEVICE)
        return GRADE_CAUSE;
    return faulted(fault) ? GRADE_OTHER : GRADE_NONE;
}

/* Records a failure of this rank, unless there is one already. */
PRINTF_LIKE(3) void fault_set(struct fault *fault, hoist_status status, const char *format, ...);

/* The same for a message that names its own place, or that holds for all ranks. */
PRINTF_LIKE(3)
void fault_set_verbatim(struct fault *fault, hoist_status status, const char *format, ...);

/* Puts the rank in front of a message that is not placed yet. */
void fault_place(struct fault *fault, int rank);

/* Hands the fault to hoist_error_message, clears it, and returns its status. */
hoist_status fault_report(struct fault *fault);

/* Reports at once that an argument is NULL. */
hoist_status report_null(const char *function, const char *argument);

/* Whether `given` points to a growable struct of `size` bytes; sets the fault if not. */
bool check_struct(struct fault *fault, const char *name, const void *given, size_t size);

/* Checks the caller's growable struct and copies `filled` into it, apart from its size. */
hoist_status report_struct(const char *name, void *given, const void *filled, size_t size);

/* Prints "hoist: ", the text and a newline on standard error, in one write. */
PRINTF_LIKE(1) void notify(const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif

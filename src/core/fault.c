/* Formats faults, and keeps each thread's last message for hoist_error_message. */
#include "core/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct fault latest, explanation;

__attribute__((format(printf, 4, 0))) static void
record(struct fault *fault, hoist_status status, bool placed, const char *format, va_list values)
{
    if (faulted(fault))
        return;
    fault->status = status;
    fault->placed = placed;
    vsnprintf(fault->message, sizeof fault->message, format, values);
    if (status == HOIST_ERROR_ARGUMENT && faulted(&explanation)) {
        *fault = explanation;
        explanation.status = HOIST_OK;
    }
}

void fault_set(struct fault *fault, hoist_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    record(fault, status, false, format, values);
    va_end(values);
}

void fault_set_verbatim(struct fault *fault, hoist_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    record(fault, status, true, format, values);
    va_end(values);
}

void fault_place(struct fault *fault, int rank)
{
    if (!faulted(fault) || fault->placed)
        return;
    struct fault placed = {0};
    fault_set_verbatim(&placed, fault->status, "rank %d: %s", rank, fault->message);
    *fault = placed;
}

hoist_status fault_report(struct fault *fault)
{
    const hoist_status status = fault->status;
    explanation.status = HOIST_OK;
    if (status != HOIST_OK) {
        latest = *fault;
        *fault = (struct fault){0};
    }
    return status;
}

hoist_status report_null(const char *function, const char *argument)
{
    struct fault fault = {0};
    fault_set(&fault, HOIST_ERROR_ARGUMENT, "%s: %s is NULL", function, argument);
    return fault_report(&fault);
}

bool check_struct(struct fault *fault, const char *name, const void *given, size_t size)
{
    const size_t *given_size = given;
    if (!given)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s is NULL", name);
    else if (*given_size != size)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "%s->size is %zu; set it to sizeof *%s%s", name,
                  *given_size, name,
                  *given_size > size ? ", and use a library no older than the headers" : "");
    return given && *given_size == size;
}

hoist_status report_struct(const char *name, void *given, const void *filled, size_t size)
{
    struct fault fault = {0};
    if (check_struct(&fault, name, given, size))
        memcpy((size_t *)given + 1, (const size_t *)filled + 1, size - sizeof(size_t));
    return fault_report(&fault);
}

void notify(const char *format, ...)
{
    struct fault line = {0};
    va_list values;
    va_start(values, format);
    record(&line, HOIST_OK, true, format, values);
    va_end(values);
    fprintf(stderr, "hoist: %s\n", line.message);
}

const char *hoist_error_message(void)
{
    return latest.message;
}

hoist_status hoist_explain_refusal(const char *reason)
{
    explanation.status = reason && *reason ? HOIST_ERROR_ARGUMENT : HOIST_OK;
    snprintf(explanation.message, sizeof explanation.message, "%s", reason ? reason : "");
    return HOIST_OK;
}

const char *hoist_status_string(hoist_status status)
{
#define DESCRIPTION(name, description) [name] = (description),
    static const char *const descriptions[] = {HOIST_STATUSES(DESCRIPTION)};
    const size_t count = sizeof descriptions / sizeof *descriptions;
    return (size_t)status < count ? descriptions[status] : "unknown status";
}

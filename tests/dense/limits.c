/* Runs calls with barely enough device memory. */
#include "held.h"

int64_t slack;
static int refusals;

void allow_device_bytes(hoist_context *context, int64_t bytes)
{
    const struct call call = call_enter(context, __func__);
    struct pool *pool = &context->as_owner.gpu.memory;
    if (context->owners) {
        pool_trim(pool);
        pool->limit = bytes ? pool->held + bytes : 0;
    }
    OK(call_leave(call));
}

void squeeze(hoist_context *context)
{
    refusals = 0;
    if (slack)
        allow_device_bytes(context, 64);
}

bool must_retry(hoist_context *context, hoist_status status)
{
    const char *need =
        status == HOIST_ERROR_MEMORY ? strstr(hoist_error_message(), "at least ") : NULL;
    if (slack && need && ++refusals <= 3) {
        allow_device_bytes(context, strtoll(need + strlen("at least "), NULL, 10) + slack);
        return true;
    }
    OK(status);
    if (slack) {
        /* Out of checking mode the unused part of a chunk may have been enough. */
        CHECK(refusals > 0 || !context->options.check);
        allow_device_bytes(context, 0);
    }
    return false;
}

#include "sparse/api/caller.h"

#include "core/hash.h"

enum callback_kind { APPLY_MATRIX = 1, APPLY_PRECONDITIONER, MONITOR };

/* The owner's side of a callback. */
struct owners_part {
    const void *x;
    void *y;
    hoist_reason reason;
};

struct callback callback_create(const struct layout *layout, struct scope *scope,
                                hoist_apply_function apply, void *user)
{
    if (!apply)
        fault_set(scope->fault, HOIST_ERROR_ARGUMENT, "apply is NULL");
    struct callback callback = {.apply = apply, .user = user};
    callback.x = scope_host(scope, layout->rows, scalar_bytes(layout->type));
    callback.y = scope_host(scope, layout->rows, scalar_bytes(layout->type));
    return callback;
}

static void check_return(hoist_context *context, const char *callback, int code)
{
    if (code != 0)
        fault_set(&context->fault, HOIST_ERROR_CALLBACK, "the %s callback returned %d", callback,
                  code);
}

static void run_monitor(struct caller *caller, struct callback_request asked, hoist_reason *reason)
{
    hoist_context *context = caller->layout->context;
    caller->monitoring = true;
    check_return(context, "monitor",
                 caller->monitor.call(caller->monitor.user, asked.count, asked.value, reason));
    caller->monitoring = false;
    if (*reason != HOIST_ITERATING)
        *reason = *reason > 0 ? HOIST_CONVERGED_MONITOR : HOIST_DIVERGED_MONITOR;
    context_agree_on(context,
                     (struct consensus){HASH_OF(*reason), "whether the monitor stops the solve"});
}

static void run_callback(void *self, struct callback_request asked, void *local)
{
    struct caller *caller = self;
    hoist_context *context = caller->layout->context;
    struct owners_part none = {0}, *part = local ? local : &none;
    if (asked.kind == MONITOR) {
        run_monitor(caller, asked, &part->reason);
        return;
    }
    const bool is_matrix = asked.kind == APPLY_MATRIX;
    const struct callback *callback = is_matrix ? &caller->matrix : &caller->preconditioner;
    layout_scatter(caller->layout, part->x, callback->x, HOIST_HOST);
    check_return(context, is_matrix ? "matrix" : "preconditioner",
                 callback->apply(callback->user, caller->op, callback->x, callback->y));
    call_resume(context);
    layout_gather(caller->layout, part->y, callback->y, HOIST_HOST);
}

static struct callback_service service_of(struct caller *caller)
{
    return (struct callback_service){caller->layout->context, run_callback, caller};
}

static hoist_reason request(struct caller *caller, struct callback_request asked,
                            struct owners_part part)
{
    const struct callback_service service = service_of(caller);
    return callbacks_invoke(&service, asked, &part) ? part.reason : HOIST_DIVERGED_MONITOR;
}

void caller_apply_matrix(void *caller, const void *x, void *y)
{
    request(caller, (struct callback_request){.kind = APPLY_MATRIX},
            (struct owners_part){.x = x, .y = y});
}

void caller_apply_preconditioner(void *caller, const void *x, void *y)
{
    request(caller, (struct callback_request){.kind = APPLY_PRECONDITIONER},
            (struct owners_part){.x = x, .y = y});
}

hoist_reason caller_monitor(struct caller *caller, int64_t iteration, double norm)
{
    if (!caller->monitor.call)
        return HOIST_ITERATING;
    return request(caller, (struct callback_request){MONITOR, iteration, norm},
                   (struct owners_part){0});
}

void caller_attend(struct caller *caller)
{
    const struct callback_service service = service_of(caller);
    callbacks_serve(&service);
}

struct vectors layout_vectors(const struct layout *layout)
{
    struct owners *owners = layout->context->owners;
    return (struct vectors){owners, layout->type, layout->owned,
                            layout->partition->starts[owners->rank]};
}

void caller_map_arrays(struct caller *caller, struct linear_map map, int exponent,
                       hoist_memory memory, const void *x, void *y)
{
    const struct layout *layout = caller->layout;
    hoist_context *context = layout->context;
    const struct vectors space = context->owners ? layout_vectors(layout) : (struct vectors){0};
    struct scope scope = context_scope(context);
    void *in = context->owners ? vector_new(&space, &scope) : NULL;
    void *out = context->owners ? vector_new(&space, &scope) : NULL;
    layout_gather(layout, in, x, memory);
    if (context->owners && owners_agree(context->owners)) {
        if (map.apply)
            map.apply(map.self, in, out);
        vector_rescale(&space, out, map.apply ? out : in, exponent);
    }
    caller_attend(caller);
    if (context_agree(context))
        layout_scatter(layout, out, y, memory);
    scope_close(&scope);
}

void check_transpose(struct fault *fault, hoist_transpose op)
{
    if (op != HOIST_NO_TRANSPOSE && op != HOIST_TRANSPOSE)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "op is %d, not HOIST_NO_TRANSPOSE or HOIST_TRANSPOSE", (int)op);
}

/* A callback's vectors are scattered to the ranks' host memory before it, and gathered after it. */
#include "sparse/api/caller.h"

#include "core/hash.h"

/* The kinds of request, which count from 1. The first two follow enum callback_role. */
enum { APPLY_MATRIX = 1, APPLY_PRECONDITIONER, MONITOR };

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
    const struct callback *callback = &caller->callbacks[asked.kind - APPLY_MATRIX];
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

static void apply_callback(const struct linear_operator *self, const void *x, void *y)
{
    const struct callback_operator *op = (const struct callback_operator *)self;
    request(op->caller, (struct callback_request){.kind = APPLY_MATRIX + (int)op->role},
            (struct owners_part){.x = x, .y = y});
}

const struct linear_operator *caller_operator(struct caller *caller, enum callback_role role)
{
    if (!caller->layout->context->owners)
        return NULL;
    const struct vector_space space = layout_vector_space(caller->layout);
    caller->operators[role] = (struct callback_operator){
        {space, space, apply_callback, .variable = role == CALLBACK_PRECONDITIONER}, caller, role};
    return &caller->operators[role].op;
}

hoist_reason caller_monitor(struct caller *caller, int64_t iteration, double norm)
{
    return request(caller, (struct callback_request){MONITOR, iteration, norm},
                   (struct owners_part){0});
}

void caller_serve(struct caller *caller)
{
    const struct callback_service service = service_of(caller);
    callbacks_serve(&service);
}

struct vector_space layout_vector_space(const struct layout *layout)
{
    struct owners *owners = layout->context->owners;
    return (struct vector_space){owners, layout->type, layout->owned,
                                 layout->partition->starts[owners->rank]};
}

void *layout_new_vector(const struct layout *layout, struct scope *scope)
{
    return layout->context->owners ? scope_device(scope, layout->owned, scalar_bytes(layout->type))
                                   : NULL;
}

void caller_apply_to_arrays(struct caller *caller, const struct linear_operator *op, int exponent,
                            hoist_memory memory, const void *x, void *y)
{
    const struct layout *layout = caller->layout,
                        *domain = caller->domain ? caller->domain : layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    void *in = layout_new_vector(domain, &scope), *out = layout_new_vector(layout, &scope);
    layout_gather(domain, in, x, memory);
    if (context->owners && owners_agree(context->owners)) {
        const struct vector_space space = layout_vector_space(layout);
        if (op)
            operator_apply(op, in, out);
        vector_rescale(&space, out, op ? out : in, exponent);
    }
    caller_serve(caller);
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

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

struct multivector layout_new_columns(const struct layout *layout, int64_t count,
                                      struct scope *scope)
{
    struct multivector columns = {0};
    while (columns.count < count)
        multivector_append(&columns, layout_new_vector(layout, scope));
    return columns;
}

/* Returns the pitch. */
static int64_t check_array(const struct layout *layout, hoist_memory memory, int64_t count,
                           const char *name, const void *array, int64_t leading)
{
    const int64_t size = scalar_bytes(layout->type);
    const bool fits =
        count <= 1 || (leading >= layout->rows && leading <= INT64_MAX / size / count);
    if (!fits)
        fault_set(&layout->context->fault, HOIST_ERROR_ARGUMENT,
                  "ld%s is %lld, for %lld columns of this rank's %lld rows", name,
                  (long long)leading, (long long)count, (long long)layout->rows);
    if (count > 0)
        layout_check_vector(layout, name, array, memory);
    return count > 1 && fits ? leading * size : 0;
}

struct caller_columns caller_check_columns(const struct layout *layout, hoist_memory memory,
                                           int64_t count, const char *in_name, const void *in,
                                           int64_t in_leading, const char *out_name, void *out,
                                           int64_t out_leading)
{
    if (count < 0)
        fault_set(&layout->context->fault, HOIST_ERROR_ARGUMENT, "count is %lld", (long long)count);
    const int64_t in_pitch = check_array(layout, memory, count, in_name, in, in_leading);
    const int64_t out_pitch = check_array(layout, memory, count, out_name, out, out_leading);
    return (struct caller_columns){memory, count, in, out, in_pitch, out_pitch};
}

struct caller_columns caller_some_columns(struct caller_columns all, int64_t first, int64_t most)
{
    all.count = smaller(all.count - first, most);
    all.in = advance_const(all.in, first * all.in_pitch);
    all.out = advance(all.out, first * all.out_pitch);
    return all;
}

int64_t layout_columns_at_once(const struct layout *layout, int64_t count, int64_t vectors)
{
    struct owners *owners = layout->context->owners;
    if (count <= 1)
        return 1;
    if (owners) {
        const int64_t each = vectors * larger(layout->owned, 1) * scalar_bytes(layout->type);
        count = owners_reduce(owners, smaller(count, pool_available(&owners->gpu.memory) / each),
                              MPI_MIN);
    }
    context_broadcast(layout->context, &count, sizeof count);
    return larger(count, 1);
}

/* Returns whether it went well, on all ranks. */
static bool apply_in_one_pass(struct caller *caller, const struct linear_operator *op, int exponent,
                              struct caller_columns columns)
{
    const struct layout *layout = caller->layout,
                        *domain = caller->domain ? caller->domain : layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    const struct multivector in = layout_new_columns(domain, columns.count, &scope);
    const struct multivector out = layout_new_columns(layout, columns.count, &scope);
    for (int j = 0; j < in.count; j++)
        layout_gather(domain, in.column[j], advance_const(columns.in, j * columns.in_pitch),
                      columns.memory);
    if (context->owners && owners_agree(context->owners)) {
        const struct vector_space space = layout_vector_space(layout);
        if (op)
            operator_apply_many(op, &in, &out);
        for (int j = 0; j < out.count; j++)
            vector_rescale(&space, out.column[j], (op ? &out : &in)->column[j], exponent);
    }
    caller_serve(caller);
    const bool well = context_agree(context);
    for (int j = 0; well && j < out.count; j++)
        layout_scatter(layout, out.column[j], advance(columns.out, j * columns.out_pitch),
                       columns.memory);
    scope_close(&scope);
    return well;
}

void caller_apply_to_columns(struct caller *caller, const struct linear_operator *op, int exponent,
                             struct caller_columns columns)
{
    /* Twice the input, the output and a preconditioner's work space. */
    enum { VECTORS_EACH = 16 };
    const int64_t width = layout_columns_at_once(
        caller->layout, smaller(columns.count, COLUMNS_AT_ONCE), VECTORS_EACH);
    for (int64_t done = 0; done < columns.count; done += width)
        if (!apply_in_one_pass(caller, op, exponent, caller_some_columns(columns, done, width)))
            return;
}

void caller_apply_to_arrays(struct caller *caller, const struct linear_operator *op, int exponent,
                            hoist_memory memory, const void *x, void *y)
{
    apply_in_one_pass(caller, op, exponent, (struct caller_columns){memory, 1, x, .out = y});
}

void check_transpose(struct fault *fault, hoist_transpose op)
{
    if (op != HOIST_NO_TRANSPOSE && op != HOIST_TRANSPOSE)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "op is %d, not HOIST_NO_TRANSPOSE or HOIST_TRANSPOSE", (int)op);
}

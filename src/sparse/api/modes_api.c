/* The handle of a sparse eigenproblem's answer. The owners hold A and B scaled by powers of two, so
 * the request is scaled on its way in, and the pairs on their way out. */
#include "core/checks.h"
#include "core/clock.h"
#include "core/hash.h"
#include "gpu/kernels/common/encodings.h"
#include "sparse/api/matrix_api.h"
#include "sparse/modes/modes.h"
#include "sparse/modes/rows.h"

#include <math.h>

struct hoist_modes {
    hoist_matrix *a; /* for its layout */
    struct scope scope;
    hoist_modes_info info;
    double *values;
    /* The rest is the owner's. The answer's modes come first. */
    struct locked locked;
    int mass_exponent;
};

/* Below this order, or above these shares of the entries or the pairs, dense solvers are as
 * fast. */
enum { LEAST_ORDER = 1000, ENTRY_SHARE = 10, PAIR_SHARE = 20 };

hoist_status hoist_modes_advise(hoist_context *context, int64_t order, int64_t entries,
                                int64_t *most)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    const int64_t choice = context->options.eigensolver;
    struct options options;
    int64_t pairs = 0;
    options_read(&options, NULL, &context->fault);
    check_extent(&context->fault, "order", order, 0, INT64_MAX);
    check_extent(&context->fault, "entries", entries, 0, INT64_MAX);
    check_pointer(&context->fault, "most", most);
    const struct consensus consensus = {HASH_OF(order, entries, options.direct_solver),
                                        "order, entries or the direct solver"};
    if (context_agree_on(context, consensus) && context->owners) {
        struct fault why = {0};
        if (choice == EIGENSOLVER_SPARSE)
            pairs = order;
        else if (choice == EIGENSOLVER_AUTO && order >= LEAST_ORDER &&
                 entries / order <= order / ENTRY_SHARE &&
                 direct_is_available(context->owners, &options, &why))
            pairs = order / PAIR_SHARE;
    }
    if (context_agree(context) && most) {
        context_broadcast(context, &pairs, sizeof pairs);
        *most = pairs;
    }
    return call_leave(call);
}

hoist_status hoist_modes_destroy(hoist_modes *modes)
{
    if (!modes)
        return HOIST_OK;
    hoist_matrix *a = modes->a;
    context_await_tasks(a->layout.context);
    scope_close(&modes->locked.scope);
    scope_close(&modes->scope);
    context_free_object(a->layout.context, modes);
    return hoist_matrix_destroy(a);
}

static void check_matrices(const hoist_matrix *a, const hoist_matrix *b)
{
    struct fault *fault = &a->layout.context->fault;
    matrix_check_square(a, "an eigenproblem");
    if (b && b->layout.context == a->layout.context)
        matrix_check_square(b, "an eigenproblem");
    if (a->callback.apply || (b && b->callback.apply))
        fault_set_verbatim(fault, HOIST_ERROR_UNSUPPORTED,
                           "shift-and-invert needs the entries of A and B, but one is a callback");
    if (b && (b->layout.context != a->layout.context || b->layout.hash != a->layout.hash))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "B's context, type or rows differ from A's");
}

/* Checks the caller's array of `count` columns. */
static void check_columns(const struct layout *layout, const char *name, const void *array,
                          int64_t count, int64_t leading, hoist_memory memory)
{
    struct fault *fault = &layout->context->fault;
    if (count > 1)
        check_extent(fault, "the leading dimension", leading, layout->rows, INT64_MAX / 16 / count);
    for (int64_t j = 0; j < count && !faulted(fault); j++)
        layout_check_vector(layout, name,
                            advance_const(array, j * leading * scalar_bytes(layout->type)), memory);
}

static bool has_limits(const hoist_modes_request *request)
{
    return request->choice == HOIST_MODES_BY_VALUE ||
           (request->bounded && request->choice != HOIST_MODES_BY_INDEX);
}

/* Returns a hash of what all ranks must share. */
static uint64_t check_request(const struct layout *layout, const hoist_modes_request *request)
{
    struct fault *fault = &layout->context->fault;
    if (!check_struct(fault, "request", request, sizeof *request))
        return 0;
    const bool by_index = request->choice == HOIST_MODES_BY_INDEX;
    const int64_t first = by_index ? request->first : 0;
    const double target = request->choice == HOIST_MODES_NEAREST ? request->target : 0;
    const double low = has_limits(request) ? request->low : 0,
                 high = has_limits(request) ? request->high : 0;
    check_choice(fault, "choice", (int)request->choice, HOIST_MODES_LARGEST);
    check_extent(fault, "first", first, 0, layout->order);
    if (!faulted(fault))
        check_extent(fault, "count", request->count, 0, layout->order - first);
    if (isnan(target))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "target is NaN");
    if (!(low <= high))
        fault_set(fault, HOIST_ERROR_ARGUMENT, "low is %g and high is %g, which is no interval",
                  low, high);
    check_extent(fault, "constraint_count", request->constraint_count, 0, layout->order);
    check_columns(layout, "constraints", request->constraints, request->constraint_count,
                  request->constraint_leading, request->constraint_memory);
    return HASH_OF(request->choice, first, request->count, bits_of(target), bits_of(low),
                   bits_of(high), has_limits(request), !request->any_b, request->constraint_count);
}

/* On owners the constraints, each scaled to entries near 1. */
static struct columns gather_constraints(const struct layout *layout,
                                         const hoist_modes_request *request, struct scope *scope)
{
    const int64_t count = request->constraint_count, bytes = scalar_bytes(layout->type);
    const bool is_owner = layout->context->owners;
    void *all = is_owner && count > 0 ? scope_device(scope, count * layout->owned, bytes) : NULL;
    for (int64_t j = 0; j < count; j++) {
        void *column = advance(all, j * layout->owned * bytes);
        layout_gather(layout, column,
                      advance_const(request->constraints, j * request->constraint_leading * bytes),
                      request->constraint_memory);
    }
    for (int64_t j = 0; j < count && is_owner; j++) {
        const struct vector_space space = layout_vector_space(layout);
        void *column = advance(all, j * layout->owned * bytes);
        const int exponent = vector_exponent(&space, column);
        if (exponent == 0 || exponent == EXPONENT_NOT_FINITE)
            fault_set_verbatim(
                scope->fault, exponent ? HOIST_ERROR_NOT_FINITE : HOIST_ERROR_ARGUMENT,
                "constraint %lld %s", (long long)j, exponent ? "holds NaN or infinity" : "is zero");
        vector_rescale(&space, column, column, EXPONENT_SHIFT - exponent);
    }
    return (struct columns){all, count};
}

/* On owners: the matrix, or its Hermitian part if that differs by rounding. If it differs by more,
 * NULL, with the outcome set. */
static struct sparse_matrix *hermitian_of(const hoist_matrix *matrix, hoist_modes_info *info)
{
    if (matrix->values.properties.hermitian)
        return sparse_retain(matrix->values.matrix);
    int64_t row;
    struct sparse_matrix *part = rows_hermitian_part(matrix->values.matrix, &row);
    if (row >= 0) {
        const struct vector_space space = layout_vector_space(&matrix->layout);
        const bool own = row >= space.first && row < space.first + space.n;
        info->outcome = HOIST_MODES_NOT_HERMITIAN;
        info->asymmetric_row = owners_reduce(
            space.owners, own ? layout_caller_row(&matrix->layout, row - space.first) : -1,
            MPI_MAX);
    }
    return part;
}

/* The request as the owners' matrices need it, whose eigenvalues are 2^-exponent the caller's. */
static hoist_modes_request scale_request(hoist_modes_request request, int exponent)
{
    request.target = ldexp(request.target, -exponent);
    request.low = has_limits(&request) ? ldexp(request.low, -exponent) : -INFINITY;
    request.high = has_limits(&request) ? ldexp(request.high, -exponent) : INFINITY;
    return request;
}

static void solve_on_owners(hoist_modes *modes, const hoist_matrix *b, struct modes_problem problem)
{
    problem.a = hermitian_of(modes->a, &modes->info);
    if (problem.a && b) {
        problem.b = hermitian_of(b, &modes->info);
        modes->info.asymmetric_b = modes->info.outcome == HOIST_MODES_NOT_HERMITIAN;
    }
    if (problem.a && (problem.b || !b))
        find_modes(&problem, &modes->locked, &modes->info);
    sparse_release(problem.b);
    sparse_release(problem.a);
    if (modes->info.outcome != HOIST_MODES_COMPLETE) {
        scope_close(&modes->locked.scope);
        return;
    }
    for (int64_t i = 0; i < modes->locked.vectors.count; i++)
        if (modes->locked.modes[i].wanted)
            modes->locked.modes[modes->info.count++] = modes->locked.modes[i];
}

/* Leaves the information and the values on all ranks. */
static void share(hoist_modes *modes, const hoist_modes_request *request, int exponent)
{
    hoist_context *context = modes->a->layout.context;
    context_broadcast(context, &modes->info, sizeof modes->info);
    const int64_t count = modes->info.outcome == HOIST_MODES_COMPLETE ? modes->info.count : 0;
    modes->values = scope_host(&modes->scope, count, sizeof *modes->values);
    if (!context_agree(context))
        return;
    for (int64_t i = 0; context->owners && i < count; i++) {
        const double value = ldexp(modes->locked.modes[i].value, exponent);
        modes->values[i] =
            has_limits(request) ? fmin(fmax(value, request->low), request->high) : value;
    }
    if (count > 0)
        context_broadcast(context, modes->values, (size_t)count * sizeof *modes->values);
}

static void solve(hoist_modes *modes, const hoist_matrix *b, const hoist_modes_request *request,
                  const struct options *options)
{
    const struct layout *layout = &modes->a->layout;
    hoist_context *context = layout->context;
    const double start = clock_seconds();
    struct scope scratch = context_scope(context);
    modes->mass_exponent = b ? b->values.scaling.exponent : 0;
    const int exponent = modes->a->values.scaling.exponent - modes->mass_exponent;
    const struct modes_problem problem = {.constraints =
                                              gather_constraints(layout, request, &scratch),
                                          .request = scale_request(*request, exponent),
                                          .options = options,
                                          .cores = &context->team.cores};
    const bool wants_any = request->count > 0 || request->choice == HOIST_MODES_BY_VALUE;
    if (context->owners && owners_agree(context->owners) &&
        direct_is_available(context->owners, options, &context->fault) && wants_any &&
        request->constraint_count < layout->order)
        solve_on_owners(modes, b, problem);
    scope_close(&scratch);
    if (!context_agree(context))
        return;
    share(modes, request, exponent);
    if (context->options.log && context->rank == 0)
        notify("modes n=%lld backend=%s owners=%d pairs=%lld factorizations=%lld solves=%lld "
               "time=%.4fs",
               (long long)layout->order, context->binding.backend, context->binding.teams,
               (long long)modes->info.count, (long long)modes->info.factorizations,
               (long long)modes->info.solves, clock_seconds() - start);
}

hoist_status hoist_modes_find(hoist_matrix *a, hoist_matrix *b, const hoist_modes_request *request,
                              const char *options, hoist_modes **modes)
{
    if (!a)
        return report_null(__func__, "a");
    hoist_context *context = a->layout.context;
    const struct call call = call_enter(context, __func__);
    struct options parsed;
    options_read(&parsed, options, &context->fault);
    check_pointer(&context->fault, "modes", modes);
    check_matrices(a, b);
    const uint64_t hash = check_request(&a->layout, request);
    hoist_modes *made = context_new_object(context, sizeof *made);
    if (made)
        *made = (hoist_modes){.a = matrix_retain(a),
                              .scope = context_scope(context),
                              .info = {.first = -1, .asymmetric_row = -1},
                              .locked.scope = context_scope(context)};
    const struct consensus consensus = {
        HASH_OF((int64_t)hash, !b, parsed.direct_solver, parsed.repeatable),
        "the request, the options, or whether there is a B"};
    if (context_agree_on(context, consensus) && made && request)
        solve(made, b, request, &parsed);
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_modes_destroy(made);
    if (modes)
        *modes = status == HOIST_OK ? made : NULL;
    return status;
}

hoist_status hoist_modes_get_info(const hoist_modes *modes, hoist_modes_info *info)
{
    if (!modes)
        return report_null(__func__, "modes");
    return report_struct("info", info, &modes->info, sizeof *info);
}

static void check_range(const hoist_modes *modes, struct fault *fault, int64_t first, int64_t count)
{
    const int64_t found = modes->info.outcome == HOIST_MODES_COMPLETE ? modes->info.count : 0;
    check_extent(fault, "first", first, 0, found);
    if (!faulted(fault))
        check_extent(fault, "count", count, 0, found - first);
}

hoist_status hoist_modes_get_values(const hoist_modes *modes, int64_t first, int64_t count,
                                    double *values)
{
    if (!modes)
        return report_null(__func__, "modes");
    struct fault fault = {0};
    check_range(modes, &fault, first, count);
    if (count > 0)
        check_pointer(&fault, "values", values);
    for (int64_t i = 0; i < count && values && !faulted(&fault); i++)
        values[i] = modes->values[first + i];
    return fault_report(&fault);
}

/* On owners: x = the mode's vector, with |x^H B x| = 1 for the caller's B. */
static void normalize(const hoist_modes *modes, const struct mode *mode, void *x)
{
    const struct vector_space space = layout_vector_space(&modes->a->layout);
    const int half = modes->mass_exponent / 2;
    vector_weigh(&space, x, NULL, 1 / sqrt(ldexp(mode->mass, modes->mass_exponent - 2 * half)),
                 advance(modes->locked.vectors.data, mode->column * vector_bytes(&space)));
    vector_rescale(&space, x, x, -half);
}

hoist_status hoist_modes_get_vectors(const hoist_modes *modes, int64_t first, int64_t count,
                                     hoist_memory memory, void *z, int64_t ldz)
{
    if (!modes)
        return report_null(__func__, "modes");
    const struct layout *layout = &modes->a->layout;
    hoist_context *context = layout->context;
    const struct call call = call_enter(context, __func__);
    struct scope scratch = context_scope(context);
    check_range(modes, &context->fault, first, count);
    check_columns(layout, "z", z, count, ldz, memory);
    void *x = layout_new_vector(layout, &scratch);
    const bool ready =
        context_agree_on(context, (struct consensus){HASH_OF(first, count), "first or count"});
    for (int64_t j = 0; ready && j < count; j++) {
        if (context->owners)
            normalize(modes, &modes->locked.modes[first + j], x);
        layout_scatter(layout, x, advance(z, j * ldz * scalar_bytes(layout->type)), memory);
    }
    scope_close(&scratch);
    return call_leave(call);
}

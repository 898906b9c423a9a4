/* The public eigensolver: its arguments, the choice of pairs, and its result. */
#include "eigen/api/eigen_api.h"

#include "core/clock.h"
#include "core/hash.h"
#include "eigen/driver/driver.h"

static void check_order(hoist_context *context, int64_t order)
{
    if (order > LARGEST_EIGENPROBLEM)
        fault_set_verbatim(&context->fault, HOIST_ERROR_UNSUPPORTED,
                           "the order is %lld, and the eigensolver takes at most %lld",
                           (long long)order, (long long)LARGEST_EIGENPROBLEM);
    if (context->options.eigensolver == EIGENSOLVER_VENDOR && context->binding.teams > 1)
        fault_set_verbatim(&context->fault, HOIST_ERROR_UNSUPPORTED,
                           "eigensolver=vendor needs one owner, and the context has %d; use "
                           "eigensolver=auto, or fewer devices",
                           context->binding.teams);
}

/* Returns the most pairs that the request can give. */
static int64_t check_subset(struct dense_call *d, const hoist_eigen_request *r, int64_t n)
{
    dense_check_choice(d, "subset", (int)r->subset, HOIST_BY_CHOICE);
    if (r->subset == HOIST_BY_INDEX) {
        if (r->first < 0 || r->count < 0 || r->first > n || r->count > n - r->first)
            fault_set(
                d->fault, HOIST_ERROR_ARGUMENT,
                "%lld pairs from number %lld on are wanted, but there are %lld, counted from 0",
                (long long)r->count, (long long)r->first, (long long)n);
        d->hash = HASH_OF((int64_t)d->hash, r->first, r->count);
        return r->count;
    }
    if (r->subset == HOIST_BY_VALUE) {
        if (!(r->low <= r->high))
            fault_set(d->fault, HOIST_ERROR_ARGUMENT,
                      "low is %g and high is %g, which is no interval", r->low, r->high);
        /* Adding zero makes the two zeros one. */
        d->hash = HASH_OF((int64_t)d->hash, bits_of(r->low + 0.0), bits_of(r->high + 0.0));
    }
    if (r->subset == HOIST_BY_CHOICE && !r->choose)
        fault_set(d->fault, HOIST_ERROR_ARGUMENT, "subset is HOIST_BY_CHOICE, but choose is NULL");
    return n;
}

static struct eigenproblem check_problem(struct dense_call *d, const hoist_eigen_request *r,
                                         bool has_b, bool has_z)
{
    const struct tiles *tiles = d->operands.tiles, *z = &tiles[d->operands.count - 1];
    const int64_t n = tiles_rows(&tiles[0]);
    dense_check_choice(d, "triangle", (int)r->triangle, HOIST_UPPER);
    dense_check_choice(d, "pencil", (int)r->pencil, HOIST_BAX);
    dense_check_length(d, "a's columns", tiles_columns(&tiles[0]), n);
    check_order(d->call.context, n);
    d->hash = HASH_OF((int64_t)d->hash, has_b, has_z, has_b && r->b_is_factor);
    const int64_t most = check_subset(d, r, n);
    if (has_b) {
        dense_check_length(d, "b's rows", tiles_rows(&tiles[1]), n);
        dense_check_length(d, "b's columns", tiles_columns(&tiles[1]), n);
    }
    if (has_z)
        dense_check_length(d, "z's rows", tiles_rows(z), n);
    if (has_z && r->subset <= HOIST_BY_INDEX && tiles_columns(z) < most)
        fault_set_verbatim(d->fault, HOIST_ERROR_ARGUMENT,
                           "z has %lld columns, but %lld vectors are wanted",
                           (long long)tiles_columns(z), (long long)most);
    const int64_t vectors = has_z && !faulted(d->fault) ? smaller(most, tiles_columns(z)) : 0;
    return (struct eigenproblem){&d->operands, tiles[0], as_lower(tiles[has_b], r->triangle),
                                 tiles_part(*z, 0, tiles_rows(z), 0, vectors), has_b};
}

bool enter_eigenproblem(struct dense_call *d, const char *function, struct eigen_arguments given,
                        const hoist_eigen_request **request, struct eigenproblem *problem)
{
    static const hoist_eigen_request everything = {.size = sizeof everything};
    const hoist_dense *a = given.a, *b = given.b, *z = given.z;
    if (!dense_enter(d, function, b ? (z ? "abz" : "ab") : (z ? "az" : "a"),
                     (const hoist_dense *const[]){a, b ? b : z, z}))
        return false;
    if (!*request || !check_struct(d->fault, "request", *request, sizeof **request))
        *request = &everything;
    check_struct(d->fault, "result", given.result, sizeof *given.result);
    if (a && a == b)
        fault_set(d->fault, HOIST_ERROR_ARGUMENT, "a and b are the same matrix");
    *problem = check_problem(d, *request, b, z);
    if (tiles_rows(&problem->a) > 0)
        check_pointer(d->fault, "values", given.values);
    return true;
}

/* All n eigenvalues, and the numbers of those that are wanted. */
struct spectrum {
    int64_t order, count;
    double *values;
    int64_t *numbers;
    unsigned char *marks;
};

static void choose_pairs(hoist_context *context, const hoist_eigen_request *r, struct spectrum *s)
{
    if (r->subset == HOIST_BY_CHOICE) {
        r->choose(r->user, s->order, s->values, s->marks);
        call_resume(context);
    }
    for (int64_t i = 0; i < s->order; i++) {
        const bool in_range =
            r->subset == HOIST_BY_INDEX && i >= r->first && i - r->first < r->count;
        const bool in_interval =
            r->subset == HOIST_BY_VALUE && s->values[i] >= r->low && s->values[i] <= r->high;
        if (r->subset == HOIST_ALL_PAIRS || in_range || in_interval || s->marks[i])
            s->numbers[s->count++] = i;
    }
}

static int64_t first_number(const hoist_eigen_request *r, const struct spectrum *s)
{
    if (s->count > 0)
        return s->numbers[0];
    int64_t below = r->subset == HOIST_BY_INDEX ? r->first : 0;
    while (r->subset == HOIST_BY_VALUE && below < s->order && s->values[below] < r->low)
        below++;
    return below;
}

/* Returns whether the values are there to be delivered. */
static bool solve(struct dense_call *d, struct eigensolver *solver, struct spectrum *s)
{
    hoist_context *context = d->call.context;
    if (dense_start(d) && s->order > 0)
        eigensolver_find_values(solver, s->values);
    if (!dense_finish(d))
        return false;
    team_broadcast(&context->team, &solver->info, sizeof solver->info);
    if (solver->info != 0)
        return true;
    team_broadcast(&context->team, s->values, (size_t)s->order * sizeof *s->values);
    choose_pairs(context, solver->request, s);
    if (!context_agree_on(context, (struct consensus){hash_words(s->numbers, (size_t)s->count),
                                                      "the pairs that were chosen"}))
        return false;
    const bool wanted = s->count > 0 && s->count <= tiles_columns(&solver->problem.z);
    if (context->owners && wanted)
        eigensolver_find_vectors(solver, s->numbers, s->count);
    d->operands.progress[1] = 1;
    if (context->owners && !faulted(d->fault))
        operands_report(&d->operands, 1);
    return dense_finish(d);
}

static hoist_eigen_result summarize(hoist_context *context, const struct eigensolver *solver,
                                    const struct spectrum *s)
{
    const double *seconds = solver->seconds;
    hoist_eigen_result result = {.count = s->count,
                                 .first = solver->info ? 0 : first_number(solver->request, s),
                                 .info = solver->info,
                                 .two_stage = solver->plan.two_stage,
                                 .pencil_seconds = seconds[STAGE_FACTOR] + seconds[STAGE_PENCIL] +
                                                   seconds[STAGE_PENCIL_BACK],
                                 .band_seconds = seconds[STAGE_BAND],
                                 .chase_seconds = seconds[STAGE_CHASE],
                                 .tridiagonal_seconds =
                                     seconds[STAGE_VALUES] + seconds[STAGE_VECTORS],
                                 .chase_back_seconds = seconds[STAGE_CHASE_BACK],
                                 .band_back_seconds = seconds[STAGE_BAND_BACK]};
    context_broadcast(context, &result, sizeof result);
    return result;
}

hoist_status hoist_eigh(hoist_dense *a, hoist_dense *b, const hoist_eigen_request *request,
                        double *values, hoist_dense *z, hoist_eigen_result *result)
{
    const double start = clock_seconds();
    struct dense_call d;
    struct eigensolver solver = {.request = request};
    if (!enter_eigenproblem(&d, __func__, (struct eigen_arguments){a, b, z, values, result},
                            &solver.request, &solver.problem))
        return HOIST_ERROR_ARGUMENT;
    hoist_context *context = d.call.context;
    struct spectrum s = {.order = tiles_rows(&solver.problem.a)};
    struct scope scope = context_scope(context);
    s.values = scope_host(&scope, s.order, sizeof *s.values);
    s.numbers = scope_host(&scope, s.order, sizeof *s.numbers);
    s.marks = scope_host(&scope, s.order, sizeof *s.marks);

    if (solve(&d, &solver, &s)) {
        const hoist_eigen_result summary = summarize(context, &solver, &s);
        report_struct("result", result, &summary, sizeof summary);
        for (int64_t i = 0; values && i < s.count; i++)
            values[i] = s.values[s.numbers[i]];
        if (z && s.count > tiles_columns(&solver.problem.z))
            fault_set_verbatim(d.fault, HOIST_ERROR_ARGUMENT,
                               "z has %lld columns, but %lld pairs were found",
                               (long long)tiles_columns(&z->tiles), (long long)s.count);
        if (context->options.log && context->rank == 0)
            notify("eigh n=%lld backend=%s owners=%d path=%s pairs=%lld vectors=%s info=%lld "
                   "time=%.4fs",
                   (long long)s.order, context->binding.backend, context->binding.teams,
                   summary.two_stage ? "two-stage" : "vendor", (long long)s.count, z ? "yes" : "no",
                   (long long)summary.info, clock_seconds() - start);
    }
    eigensolver_close(&solver);
    scope_close(&scope);
    return call_leave(d.call);
}

static uint64_t check_shape(hoist_context *context, const hoist_eigen_shape *shape)
{
    struct fault *fault = &context->fault;
    if (!check_struct(fault, "shape", shape, sizeof *shape))
        return 0;
    if ((unsigned)shape->type >= SCALAR_TYPES || (unsigned)shape->memory > HOIST_DEVICE)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "type or memory is none of its enum's values");
    if (shape->order < 0 || shape->vectors < 0 || shape->vectors > shape->order)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "order is %lld and vectors is %lld, but 0 <= vectors <= order must hold",
                  (long long)shape->order, (long long)shape->vectors);
    check_order(context, shape->order);
    return HASH_OF(shape->type, shape->order, shape->vectors, !shape->generalized, shape->memory);
}

static hoist_status ask_about(const char *function, hoist_context *context,
                              const hoist_eigen_shape *shape, bool check, int64_t *bytes)
{
    if (!context)
        return report_null(function, "context");
    const struct call call = call_enter(context, function);
    int64_t need = 0;
    if (!bytes)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "bytes is NULL");
    if (context_agree_on(context, (struct consensus){check_shape(context, shape), "the shape"}) &&
        context->owners && shape)
        need = plan_shape(context, shape, check);
    if (context_agree(context) && bytes) {
        context_broadcast(context, &need, sizeof need);
        *bytes = need;
    }
    return call_leave(call);
}

hoist_status hoist_eigh_memory(hoist_context *context, const hoist_eigen_shape *shape,
                               int64_t *bytes)
{
    return ask_about(__func__, context, shape, false, bytes);
}

hoist_status hoist_eigh_check(hoist_context *context, const hoist_eigen_shape *shape)
{
    int64_t ignored;
    return ask_about(__func__, context, shape, true, &ignored);
}

/* The preconditioner's handle. It keeps the matrix as it was, so that it can build its transpose
 * later. */
#include "sparse/api/preconditioner_api.h"

#include "core/clock.h"
#include "core/hash.h"
#include "sparse/solver/policy.h"

#include <stdio.h>

hoist_preconditioner *preconditioner_retain(hoist_preconditioner *preconditioner)
{
    if (preconditioner)
        preconditioner->references++;
    return preconditioner;
}

/* All but the direct solver, whose analysis the next values can use. */
static void release_built(hoist_preconditioner *p)
{
    operator_release(p->built[HOIST_NO_TRANSPOSE]);
    operator_release(p->built[HOIST_TRANSPOSE]);
    subspace_release(p->near_null_space);
    subspace_release(p->input.null_space);
    coordinates_release(p->input.coordinates);
    fields_release(p->input.fields);
    edge_spaces_release(p->input.edge_spaces);
    sparse_release(p->input.matrix);
    p->built[HOIST_NO_TRANSPOSE] = p->built[HOIST_TRANSPOSE] = NULL;
    p->near_null_space = NULL;
    p->input = (struct precond_input){0};
}

static void set_direct(hoist_preconditioner *p, struct direct *direct)
{
    direct_destroy(p->direct);
    p->direct = p->input.direct = direct;
}

hoist_status hoist_preconditioner_destroy(hoist_preconditioner *preconditioner)
{
    if (preconditioner)
        context_await_tasks(preconditioner->matrix->layout.context);
    if (!preconditioner || --preconditioner->references > 0)
        return HOIST_OK;
    hoist_matrix *matrix = preconditioner->matrix;
    release_built(preconditioner);
    set_direct(preconditioner, NULL);
    scope_close(&preconditioner->scope);
    context_free_object(matrix->layout.context, preconditioner);
    return hoist_matrix_destroy(matrix);
}

static void refuse_zero(const hoist_preconditioner *p, const struct precond_report *report)
{
    if (report->zero_row >= 0)
        fault_set_verbatim(p->scope.fault, HOIST_ERROR_ZERO_PIVOT,
                           "preconditioner=%s met a zero %s in row %lld; preconditioner=auto does "
                           "without",
                           p->info.method, report->zero_is_pivot ? "pivot" : "diagonal entry",
                           matrix_row_name(p->matrix, report->zero_row));
}

/* Each vector, and the constant, takes a coarse unknown of every aggregate. */
static struct subspace *few_enough(struct subspace *space)
{
    enum { MOST_MODES = 64 + 1 };
    return space && space->count <= MOST_MODES ? space : NULL;
}

/* Multigrid must reproduce the near-null vectors. The constant alone needs no mention. */
static struct subspace *find_near_null_space(const hoist_matrix *matrix)
{
    struct subspace *near = few_enough(matrix->spaces[HOIST_NEAR_NULL_SPACE]);
    return near && (near->count > 1 || matrix->block_size > 1 || !subspace_has_constant(near))
               ? near
               : NULL;
}

static void build_on_owners(hoist_preconditioner *p)
{
    hoist_matrix *matrix = p->matrix;
    const struct options *options = &p->options;
    const struct values *values = &matrix->values;
    struct owners *owners = matrix->layout.context->owners;
    struct precond_report report = {.info = &p->info};
    p->chosen = options->preconditioner == PRECONDITIONER_AUTO;
    if (!p->direct && policy_starts_direct(options, matrix->needs_direct))
        p->direct = direct_create(matrix->analysis, options);
    p->near_null_space = subspace_retain(find_near_null_space(matrix));
    p->input = (struct precond_input){sparse_retain(values->matrix),
                                      values->matrix,
                                      values->properties,
                                      values->scaling.spread,
                                      matrix->block_size,
                                      p->near_null_space,
                                      p->direct,
                                      .coordinates = coordinates_retain(matrix->coordinates),
                                      .fields = fields_retain(matrix->fields)};
    p->input.null_space = subspace_retain(few_enough(matrix->spaces[HOIST_NULL_SPACE]));
    p->input.edge_spaces = edge_spaces_retain(matrix->edge_spaces);
    p->built[HOIST_NO_TRANSPOSE] =
        policy_create_preconditioner(&p->input, options, &p->choice, &report);
    if (p->direct && p->choice != PRECONDITIONER_DIRECT) {
        set_direct(p, NULL);
        matrix->needs_direct = false;
    }
    p->exponent = p->choice == PRECONDITIONER_NONE ? 0 : values->scaling.exponent;
    options_choice_name("preconditioner", p->choice, p->info.method, sizeof p->info.method);
    refuse_zero(p, &report);
    if (!values->matrix && p->choice != PRECONDITIONER_NONE)
        fault_set_verbatim(owners->fault, HOIST_ERROR_UNSUPPORTED,
                           "preconditioner=%s needs the matrix's entries, but it is a callback",
                           p->info.method);
    if (p->info.levels == 0 && values->matrix)
        precond_report_level(&report, values->matrix);
    gpu_synchronize(owners->queue);
}

/* With a fault, which the context agrees on, the result is NULL. */
static hoist_preconditioner *agree_or_destroy(hoist_context *context, hoist_preconditioner *p)
{
    if (context_agree(context))
        return p;
    hoist_preconditioner_destroy(p);
    return NULL;
}

static hoist_preconditioner *begin_preconditioner(hoist_matrix *matrix)
{
    hoist_context *context = matrix->layout.context;
    matrix_check_square(matrix, "a preconditioner");
    hoist_preconditioner *p = context_new_object(context, sizeof *p);
    if (p)
        *p = (hoist_preconditioner){.references = 1,
                                    .scope = context_scope(context),
                                    .matrix = matrix_retain(matrix),
                                    .info.rows = {matrix->layout.order}};
    return agree_or_destroy(context, p);
}

bool preconditioner_rebuild(hoist_preconditioner *p)
{
    hoist_context *context = p->matrix->layout.context;
    const double start = clock_seconds();
    release_built(p);
    p->info = (hoist_preconditioner_info){.rows = {p->matrix->layout.order}};
    p->logged = false;
    if (context->owners)
        build_on_owners(p);
    p->info.levels = (int)larger(p->info.levels, 1);
    p->info.setup_seconds = clock_seconds() - start;
    context_broadcast(context, &p->info, sizeof p->info);
    p->broken = !context_agree(context);
    return !p->broken;
}

hoist_preconditioner *preconditioner_build(hoist_matrix *matrix, const struct options *options)
{
    hoist_preconditioner *p = begin_preconditioner(matrix);
    if (!p)
        return NULL;
    p->options = *options;
    if (preconditioner_rebuild(p))
        return p;
    hoist_preconditioner_destroy(p);
    return NULL;
}

hoist_status hoist_preconditioner_update(hoist_preconditioner *preconditioner)
{
    if (!preconditioner)
        return report_null(__func__, "preconditioner");
    hoist_context *context = preconditioner->matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    if (preconditioner->solves > 0)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT,
                  "%s was called while a solve is using the preconditioner", __func__);
    if (context_agree(context) && !preconditioner->callback.apply)
        preconditioner_rebuild(preconditioner);
    return call_leave(call);
}

void preconditioner_check(const hoist_preconditioner *preconditioner)
{
    if (preconditioner && preconditioner->broken)
        fault_set_verbatim(preconditioner->scope.fault, HOIST_ERROR_ARGUMENT,
                           "the preconditioner's last update failed");
}

void preconditioner_adopt(hoist_preconditioner *p, struct sparse_matrix *matrix,
                          struct direct *direct, hoist_transpose op, struct linear_operator *built)
{
    const struct values *values = &p->matrix->values;
    p->matrix->needs_direct = true;
    if (p->solves > 1 || matrix != values->matrix) {
        operator_release(built);
        direct_destroy(direct);
        return;
    }
    release_built(p);
    set_direct(p, direct);
    p->input = (struct precond_input){sparse_retain(matrix),  matrix,          values->properties,
                                      values->scaling.spread, .block_size = 1, .direct = direct};
    p->built[op] = built;
    p->choice = PRECONDITIONER_DIRECT;
    p->exponent = values->scaling.exponent;
    p->info = (hoist_preconditioner_info){.setup_seconds = p->info.setup_seconds};
    options_choice_name("preconditioner", p->choice, p->info.method, sizeof p->info.method);
    precond_report_level(&(struct precond_report){.info = &p->info}, matrix);
}

static hoist_status deliver(struct call call, hoist_preconditioner *p,
                            hoist_preconditioner **result)
{
    if (!result)
        fault_set(&call.context->fault, HOIST_ERROR_ARGUMENT, "preconditioner is NULL");
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_preconditioner_destroy(p);
    if (result)
        *result = status == HOIST_OK ? p : NULL;
    return status;
}

hoist_status hoist_preconditioner_create(hoist_matrix *matrix, const char *options,
                                         hoist_preconditioner **preconditioner)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    struct options parsed;
    options_read(&parsed, options, &context->fault);
    const struct consensus consensus = {
        HASH_OF((int64_t)options_hash(&parsed, HOIST_SCOPE_PRECONDITIONER), parsed.krylov),
        "the preconditioner's options"};
    hoist_preconditioner *p =
        context_agree_on(context, consensus) ? preconditioner_build(matrix, &parsed) : NULL;
    return deliver(call, p, preconditioner);
}

hoist_status hoist_preconditioner_create_callback(hoist_matrix *matrix, hoist_apply_function apply,
                                                  void *user, hoist_preconditioner **preconditioner)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    const struct call call = call_enter(matrix->layout.context, __func__);
    hoist_preconditioner *p = begin_preconditioner(matrix);
    if (p) {
        p->callback = callback_create(&matrix->layout, &p->scope, apply, user);
        p->info.levels = 1;
        snprintf(p->info.method, sizeof p->info.method, "callback");
    }
    return deliver(call, p, preconditioner);
}

/* Builds the orientation that is missing. */
static void build_oriented(hoist_preconditioner *p, hoist_transpose op)
{
    const struct precond_config config = {precond_type_named(p->choice), .options = &p->options};
    hoist_preconditioner_info levels = {0};
    struct precond_report report = {&levels, .zero_row = -1};
    struct precond_input input = p->input;
    if (input.matrix == p->matrix->values.matrix)
        input.applied = sparse_retain(matrix_oriented(p->matrix, op));
    else
        input.applied =
            op ? sparse_pack(sparse_transpose(input.matrix)) : sparse_retain(input.matrix);
    if (input.applied)
        p->built[op] = precond_create(&input, &config, &report);
    refuse_zero(p, &report);
    sparse_release(input.applied);
}

const struct linear_operator *preconditioner_operator(hoist_preconditioner *preconditioner,
                                                      struct caller *caller)
{
    if (preconditioner->callback.apply)
        return caller_operator(caller, CALLBACK_PRECONDITIONER);
    if (preconditioner->built[!caller->op] && !preconditioner->built[caller->op])
        build_oriented(preconditioner, caller->op);
    return preconditioner->built[caller->op];
}

static hoist_status apply(const char *name, hoist_preconditioner *preconditioner,
                          hoist_transpose op, hoist_memory memory, int64_t count, const void *x,
                          int64_t ldx, void *y, int64_t ldy)
{
    if (!preconditioner)
        return report_null(name, "preconditioner");
    const struct layout *layout = &preconditioner->matrix->layout;
    hoist_context *context = layout->context;
    const struct call call = call_enter(context, name);
    check_transpose(&context->fault, op);
    preconditioner_check(preconditioner);
    const struct caller_columns columns =
        caller_check_columns(layout, memory, count, "x", x, ldx, "y", y, ldy);
    if (context_agree_on(context, (struct consensus){HASH_OF(op, count), "op or count"})) {
        struct caller caller = {layout, op,
                                .callbacks[CALLBACK_PRECONDITIONER] = preconditioner->callback};
        const struct linear_operator *m = preconditioner_operator(preconditioner, &caller);
        /* The caller's own method may be MINRES. */
        if (m && m->definite_form && preconditioner->chosen)
            m = m->definite_form;
        caller_apply_to_columns(&caller, m, -preconditioner->exponent, columns);
    }
    return call_leave(call);
}

hoist_status hoist_preconditioner_apply(hoist_preconditioner *preconditioner, hoist_transpose op,
                                        hoist_memory memory, const void *x, void *y)
{
    return apply(__func__, preconditioner, op, memory, 1, x, 0, y, 0);
}

hoist_status hoist_preconditioner_apply_many(hoist_preconditioner *preconditioner,
                                             hoist_transpose op, hoist_memory memory, int64_t count,
                                             const void *x, int64_t ldx, void *y, int64_t ldy)
{
    return apply(__func__, preconditioner, op, memory, count, x, ldx, y, ldy);
}

hoist_status hoist_preconditioner_get_info(const hoist_preconditioner *preconditioner,
                                           hoist_preconditioner_info *info)
{
    if (!preconditioner)
        return report_null(__func__, "preconditioner");
    context_await_tasks(preconditioner->matrix->layout.context);
    return report_struct("info", info, &preconditioner->info, sizeof *info);
}

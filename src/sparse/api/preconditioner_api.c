#include "sparse/api/preconditioner_api.h"

#include "core/clock.h"
#include "core/hash.h"
#include "sparse/multigrid/amg.h"

#include <stdio.h>

hoist_preconditioner *preconditioner_retain(hoist_preconditioner *preconditioner)
{
    if (preconditioner)
        preconditioner->references++;
    return preconditioner;
}

hoist_status hoist_preconditioner_destroy(hoist_preconditioner *preconditioner)
{
    if (preconditioner)
        context_await_tasks(preconditioner->matrix->layout.context);
    if (!preconditioner || --preconditioner->references > 0)
        return HOIST_OK;
    hoist_matrix *matrix = preconditioner->matrix;
    precond_destroy(preconditioner->built[HOIST_NO_TRANSPOSE]);
    precond_destroy(preconditioner->built[HOIST_TRANSPOSE]);
    subspace_release(preconditioner->modes);
    sparse_release(preconditioner->values.matrix);
    scope_close(&preconditioner->scope);
    context_free_object(matrix->layout.context, preconditioner);
    return hoist_matrix_destroy(matrix);
}

/* `factors` is false once ILU has met a zero pivot. */
static enum preconditioner_choice choose_method(const hoist_matrix *matrix,
                                                const struct options *options, bool factors)
{
    const struct matrix_properties *properties = &matrix->values.properties;
    const bool complex = scalar_is_complex(matrix->layout.type);
    if (matrix->callback.apply)
        return PRECONDITIONER_NONE;
    /* MINRES needs a definite preconditioner for an indefinite matrix. */
    if (options->krylov == KRYLOV_MINRES && properties->sign == 0)
        return PRECONDITIONER_L1_JACOBI;
    if (matrix->layout.order <= options->coarse_size)
        return PRECONDITIONER_INVERSE;
    if (complex ? properties->any_zero : properties->zero_in_use)
        return PRECONDITIONER_L1_JACOBI;
    /* Multigrid does little for a beam, and its band is factored exactly. */
    if (properties->chain && !properties->dominant && !properties->any_zero && factors)
        return PRECONDITIONER_NATURAL_ILU;
    if (complex)
        return factors ? PRECONDITIONER_ILU : PRECONDITIONER_L1_JACOBI;
    return PRECONDITIONER_AMG;
}

static void refuse_row(const hoist_preconditioner *p, const char *what, int64_t row)
{
    if (row >= 0)
        fault_set_placed(p->scope.fault, HOIST_ERROR_ZERO_PIVOT,
                         "preconditioner=%s met a zero %s in row %lld; preconditioner=auto does "
                         "without",
                         p->info.method, what, matrix_row_name(p->matrix, row));
}

static void check_method(const hoist_preconditioner *p)
{
    const option_choice method = p->options.preconditioner;
    const struct layout *layout = &p->matrix->layout;
    struct fault *fault = p->scope.fault;
    if (!p->values.matrix && method != PRECONDITIONER_NONE)
        fault_set_placed(fault, HOIST_ERROR_UNSUPPORTED,
                         "preconditioner=%s needs the matrix's entries, but it is a callback",
                         p->info.method);
    else if (method == PRECONDITIONER_AMG && scalar_is_complex(layout->type))
        fault_set_placed(fault, HOIST_ERROR_UNSUPPORTED,
                         "preconditioner=amg takes real matrices only; use ilu or chebyshev");
    else if (method == PRECONDITIONER_INVERSE && layout->order > INVERSE_LIMIT)
        fault_set_placed(fault, HOIST_ERROR_UNSUPPORTED,
                         "preconditioner=inverse takes orders up to %d, not %lld", INVERSE_LIMIT,
                         (long long)layout->order);
    else if (method == PRECONDITIONER_AMG)
        refuse_row(p, "diagonal entry", p->values.properties.zero_in_use_row);
    else if (method == PRECONDITIONER_JACOBI || method == PRECONDITIONER_CHEBYSHEV ||
             method == PRECONDITIONER_ILU)
        refuse_row(p, "diagonal entry", p->values.properties.zero_row);
}

/* Builds the method for `applied`: the matrix, or its transpose. After a zero pivot of ILU the
 * result is NULL on all owners with no fault, and *bad_row is set on some. */
static struct precond *build_method(hoist_preconditioner *p, struct sparse_matrix *applied,
                                    hoist_preconditioner_info *info, int64_t *bad_row)
{
    struct sparse_matrix *matrix = p->values.matrix;
    const struct amg_problem problem = {matrix,
                                        applied == matrix ? NULL : applied,
                                        p->values.properties,
                                        p->values.scaling.spread,
                                        p->block_size,
                                        p->modes};
    switch (p->options.preconditioner) {
    case PRECONDITIONER_JACOBI:
        return jacobi_create(matrix, WEIGHT_DIAGONAL);
    case PRECONDITIONER_L1_JACOBI:
        return jacobi_create(matrix, WEIGHT_L1_PLAIN);
    case PRECONDITIONER_CHEBYSHEV:
        return chebyshev_create(matrix, applied, p->options.degree ? (int)p->options.degree : 4);
    case PRECONDITIONER_ILU:
        return ilu_create(applied, bad_row);
    case PRECONDITIONER_NATURAL_ILU:
        return natural_ilu_create(applied, bad_row);
    case PRECONDITIONER_INVERSE:
        return inverse_create(applied, p->values.properties.sign, NULL);
    case PRECONDITIONER_AMG:
        return amg_create(&problem, &p->options, info);
    default:
        return NULL;
    }
}

static void settle_method(hoist_preconditioner *p, option_choice method)
{
    p->options.preconditioner = method;
    p->exponent = method == PRECONDITIONER_NONE ? 0 : p->values.scaling.exponent;
    options_choice_name("preconditioner", method, p->info.method, sizeof p->info.method);
}

/* Each vector, and the constant, takes a coarse unknown of every aggregate. */
static struct subspace *few_enough(struct subspace *space)
{
    enum { MOST_MODES = 64 + 1 };
    return space && space->count <= MOST_MODES ? space : NULL;
}

/* Multigrid must reproduce the near-null vectors or, failing those, null vectors that go beyond a
 * block's translations. The constant alone needs no mention. */
static struct subspace *choose_modes(const hoist_matrix *matrix)
{
    struct subspace *near = few_enough(matrix->spaces[HOIST_NEAR_NULL_SPACE]);
    struct subspace *null = few_enough(matrix->spaces[HOIST_NULL_SPACE]);
    if (near && (near->count > 1 || matrix->block_size > 1 || !subspace_has_constant(near)))
        return near;
    return null && matrix->block_size > 1 && null->count > matrix->block_size ? null : NULL;
}

static void build_on_owners(hoist_preconditioner *p, const struct options *options)
{
    const hoist_matrix *matrix = p->matrix;
    struct owners *owners = matrix->layout.context->owners;
    p->chosen = options->preconditioner == PRECONDITIONER_AUTO;
    p->options = *options;
    p->values = matrix->values;
    sparse_retain(p->values.matrix);
    p->block_size = matrix->block_size;
    p->modes = subspace_retain(choose_modes(matrix));
    settle_method(p, p->chosen ? choose_method(matrix, options, true) : options->preconditioner);
    check_method(p);
    if (!owners_agree(owners))
        return;
    int64_t bad_row = -1;
    p->built[0] = build_method(p, p->values.matrix, &p->info, &bad_row);
    if (p->chosen && !p->built[0] && owners_reduce(owners, bad_row, MPI_MAX) >= 0) {
        settle_method(p, choose_method(matrix, options, false));
        p->built[0] = build_method(p, p->values.matrix, &p->info, &bad_row);
    } else {
        refuse_row(p, "pivot", bad_row);
    }
    if (p->info.levels == 0 && p->values.matrix)
        describe_level(&p->info, p->values.matrix);
    gpu_synchronize(owners->queue);
}

/* With a fault, which the context agrees on, the result is NULL. */
static hoist_preconditioner *settle(hoist_context *context, hoist_preconditioner *p)
{
    if (context_agree(context))
        return p;
    hoist_preconditioner_destroy(p);
    return NULL;
}

static hoist_preconditioner *begin_preconditioner(hoist_matrix *matrix)
{
    hoist_context *context = matrix->layout.context;
    hoist_preconditioner *p = context_new_object(context, sizeof *p);
    if (p)
        *p = (hoist_preconditioner){.references = 1,
                                    .scope = context_scope(context),
                                    .matrix = matrix_retain(matrix),
                                    .info.rows = {matrix->layout.order}};
    return settle(context, p);
}

hoist_preconditioner *preconditioner_build(hoist_matrix *matrix, const struct options *options)
{
    hoist_context *context = matrix->layout.context;
    const double start = clock_seconds();
    hoist_preconditioner *p = begin_preconditioner(matrix);
    if (!p)
        return NULL;
    if (context->owners)
        build_on_owners(p, options);
    p->info.levels = (int)larger(p->info.levels, 1);
    p->info.setup_seconds = clock_seconds() - start;
    context_broadcast(context, &p->info, sizeof p->info);
    return settle(context, p);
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

static void build_transpose(hoist_preconditioner *p)
{
    hoist_preconditioner_info ignored = {0};
    int64_t bad_row = -1;
    const bool current = p->values.matrix == p->matrix->values.matrix;
    struct sparse_matrix *applied = current
                                        ? sparse_retain(matrix_oriented(p->matrix, HOIST_TRANSPOSE))
                                        : sparse_pack(sparse_transpose(p->values.matrix));
    if (applied)
        p->built[HOIST_TRANSPOSE] = build_method(p, applied, &ignored, &bad_row);
    refuse_row(p, "pivot", bad_row);
    sparse_release(applied);
}

struct linear_map preconditioner_map(hoist_preconditioner *preconditioner, struct caller *caller)
{
    if (preconditioner->callback.apply)
        return (struct linear_map){caller_apply_preconditioner, caller};
    if (preconditioner->built[0] && !preconditioner->built[caller->op])
        build_transpose(preconditioner);
    struct precond *built = preconditioner->built[caller->op];
    return (struct linear_map){built ? built->apply : NULL, built};
}

hoist_status hoist_preconditioner_apply(hoist_preconditioner *preconditioner, hoist_transpose op,
                                        hoist_memory memory, const void *x, void *y)
{
    if (!preconditioner)
        return report_null(__func__, "preconditioner");
    const struct layout *layout = &preconditioner->matrix->layout;
    hoist_context *context = layout->context;
    const struct call call = call_enter(context, __func__);
    check_transpose(&context->fault, op);
    layout_check_vector(layout, "x", x, memory);
    layout_check_vector(layout, "y", y, memory);
    if (context_agree_on(context, (struct consensus){HASH_OF(op), "op"})) {
        struct caller caller = {layout, op, .preconditioner = preconditioner->callback};
        caller_map_arrays(&caller, preconditioner_map(preconditioner, &caller),
                          -preconditioner->exponent, memory, x, y);
    }
    return call_leave(call);
}

hoist_status hoist_preconditioner_get_info(const hoist_preconditioner *preconditioner,
                                           hoist_preconditioner_info *info)
{
    if (!preconditioner)
        return report_null(__func__, "preconditioner");
    context_await_tasks(preconditioner->matrix->layout.context);
    return report_struct("info", info, &preconditioner->info, sizeof *info);
}

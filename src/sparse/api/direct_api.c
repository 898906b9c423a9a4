/* The direct solver's handle. The owners solve for each column of B scaled by a power of two, which
 * keeps it and its residuals far from the ends of the type's range. */
#include "core/hash.h"
#include "gpu/kernels/common/encodings.h"
#include "sparse/api/matrix_api.h"

#include <hoist/direct.h>
#include <stdio.h>

struct hoist_direct {
    hoist_matrix *matrix;
    struct options options;
    hoist_direct_info info;
    /* The rest is the owner's, and is of the matrix as it was factored. */
    struct direct *direct;
    int exponent;
    struct subspace *null_spaces[2]; /* by hoist_transpose; NULL where none is attached */
};

static hoist_context *context_of(const hoist_direct *direct)
{
    return direct->matrix->layout.context;
}

static void set_null_spaces(hoist_direct *direct, struct subspace *of_matrix,
                            struct subspace *of_transpose)
{
    subspace_release(direct->null_spaces[HOIST_NO_TRANSPOSE]);
    subspace_release(direct->null_spaces[HOIST_TRANSPOSE]);
    direct->null_spaces[HOIST_NO_TRANSPOSE] = subspace_retain(of_matrix);
    direct->null_spaces[HOIST_TRANSPOSE] = subspace_retain(of_transpose);
}

hoist_status hoist_direct_destroy(hoist_direct *direct)
{
    if (!direct)
        return HOIST_OK;
    hoist_matrix *matrix = direct->matrix;
    hoist_context *context = context_of(direct);
    context_await_tasks(context);
    direct_destroy(direct->direct);
    set_null_spaces(direct, NULL, NULL);
    context_free_object(context, direct);
    return hoist_matrix_destroy(matrix);
}

hoist_status hoist_direct_create(hoist_matrix *matrix, const char *options, hoist_direct **direct)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    struct fault *fault = &context->fault;
    const struct call call = call_enter(context, __func__);
    struct options parsed;
    options_read(&parsed, options, fault);
    if (!direct)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "direct is NULL");
    matrix_check_square(matrix, "a factorization");
    if (matrix->callback.apply)
        fault_set_verbatim(fault, HOIST_ERROR_UNSUPPORTED,
                           "a factorization needs the matrix's entries, but it is a callback");
    hoist_direct *made = context_new_object(context, sizeof *made);
    if (made)
        *made = (hoist_direct){matrix_retain(matrix), parsed,
                               .info = {.singular_row = -1, .negative_eigenvalues = -1}};
    const struct consensus consensus = {
        HASH_OF(parsed.direct_solver, parsed.singular, parsed.repeatable),
        "the direct solver's options"};
    if (context_agree_on(context, consensus) && made && context->owners &&
        direct_is_available(context->owners, &parsed, fault))
        made->direct = direct_create(matrix->analysis, &parsed);
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_direct_destroy(made);
    if (direct)
        *direct = status == HOIST_OK ? made : NULL;
    return status;
}

/* The caller's number, from 0, for a row in the owners' numbering. Collective on the owners. */
static int64_t caller_row(const struct layout *layout, int64_t row)
{
    const struct vector_space space = layout_vector_space(layout);
    const bool own = row >= space.first && row < space.first + space.n;
    return owners_reduce(space.owners, own ? layout_caller_row(layout, row - space.first) : -1,
                         MPI_MAX);
}

static void describe_singularity(const hoist_matrix *matrix, const struct direct_report *report,
                                 hoist_direct_info *info)
{
    char *text = info->singularity;
    const size_t size = sizeof info->singularity;
    info->singular_row = caller_row(&matrix->layout, report->singular_row);
    const long long row = info->singular_row + matrix->pattern.index_base;
    if (report->singularity == SINGULARITY_EMPTY_ROW)
        snprintf(text, size, "row %lld has no nonzero entry", row);
    else if (report->singularity == SINGULARITY_EMPTY_COLUMN)
        snprintf(text, size, "column %lld has no nonzero entry", row);
    else if (report->singularity == SINGULARITY_STRUCTURAL)
        snprintf(text, size, "some rows, row %lld among them, have fewer unknowns than equations",
                 row);
    else if (report->singularity == SINGULARITY_DEPENDENT && info->singular_row >= 0)
        snprintf(text, size,
                 "row %lld depends on other rows, to working precision; is a boundary condition or "
                 "a constraint missing?",
                 row);
    else if (report->singularity == SINGULARITY_DEPENDENT)
        snprintf(text, size, "its rows are dependent, to working precision");
}

/* On owners. */
static void update_info(hoist_direct *direct)
{
    const struct direct_report *report = direct_get_report(direct->direct);
    hoist_direct_info *info = &direct->info;
    *info = (hoist_direct_info){.hermitian = report->hermitian,
                                .owners = report->owners,
                                .in_host_memory = report->in_host_memory,
                                .entries = report->entries,
                                .analyses = report->analyses,
                                .nullity = report->nullity,
                                .singular_row = -1,
                                .refinements = report->refinements,
                                .backward_error = report->backward_error,
                                .analysis_seconds = report->analysis_seconds,
                                .factor_seconds = report->factor_seconds,
                                .negative_eigenvalues = report->negative};
    snprintf(info->solver, sizeof info->solver, "%s", report->solver);
    if (report->singularity != SINGULARITY_NONE)
        describe_singularity(direct->matrix, report, info);
}

/* Ends a call, and leaves all ranks the same information. */
static hoist_status leave(hoist_direct *direct, struct call call)
{
    context_broadcast(call.context, &direct->info, sizeof direct->info);
    return call_leave(call);
}

static bool accepts_singular(const hoist_direct *direct)
{
    return direct->options.singular != SINGULAR_AUTO || direct->null_spaces[HOIST_NO_TRANSPOSE] ||
           direct->null_spaces[HOIST_TRANSPOSE];
}

static void factor_on_owners(hoist_direct *direct)
{
    const hoist_matrix *matrix = direct->matrix;
    const struct values *values = &matrix->values;
    enum singular_choice singular = (enum singular_choice)direct->options.singular;
    set_null_spaces(direct, matrix->spaces[HOIST_NULL_SPACE],
                    matrix->spaces[HOIST_TRANSPOSE_NULL_SPACE]);
    if (singular == SINGULAR_AUTO && accepts_singular(direct))
        singular = SINGULAR_SOLVE;
    direct->exponent = values->scaling.exponent;
    const bool factored =
        direct_factor(direct->direct, values->matrix, &values->properties, singular);
    update_info(direct);
    if (!factored)
        fault_set_verbatim(&context_of(direct)->fault, HOIST_ERROR_ZERO_PIVOT,
                           "the matrix is singular: %s", direct->info.singularity);
}

hoist_status hoist_direct_factor(hoist_direct *direct)
{
    if (!direct)
        return report_null(__func__, "direct");
    hoist_context *context = context_of(direct);
    const hoist_direct_info *info = &direct->info;
    const struct call call = call_enter(context, __func__);
    if (context->owners)
        factor_on_owners(direct);
    const hoist_status status = leave(direct, call);
    if (status == HOIST_OK && context->options.log && context->rank == 0)
        notify("factor n=%lld backend=%s owners=%d solver=%s form=%s entries=%lld nullity=%lld "
               "analysis=%.4fs factor=%.4fs%s",
               (long long)direct->matrix->layout.order, context->binding.backend, info->owners,
               info->solver, info->hermitian ? "ldl" : "lu", (long long)info->entries,
               (long long)info->nullity, info->analysis_seconds, info->factor_seconds,
               info->in_host_memory ? ": in host memory" : "");
    return status;
}

/* Columns of the owners' rows, one after another, with the exponent that each was divided by. */
struct columns {
    struct vector_space space;
    int64_t count;
    void *values;
    int *exponents;
};

static void *column_at(const struct columns *columns, int64_t j)
{
    return advance(columns->values, j * vector_bytes(&columns->space));
}

/* As in hoist_solve, b loses its part in the left null space, if that is known: a null space of the
 * transpose gives it, and a Hermitian matrix's own does. */
static void prepare_right_sides(const hoist_direct *direct, hoist_transpose op,
                                const struct columns *columns)
{
    struct subspace *left = subspace_conjugate(direct->null_spaces[!op]);
    if (!left && direct->info.hermitian)
        left = subspace_retain(direct->null_spaces[op]);
    for (int64_t j = 0; j < columns->count; j++) {
        const int shifted = vector_exponent(&columns->space, column_at(columns, j));
        if (shifted == EXPONENT_NOT_FINITE)
            fault_set_verbatim(columns->space.owners->fault, HOIST_ERROR_NOT_FINITE,
                               "the right-hand side holds NaN or infinity");
        columns->exponents[j] = shifted > 0 ? shifted - EXPONENT_SHIFT : 0;
        vector_rescale(&columns->space, column_at(columns, j), column_at(columns, j),
                       -columns->exponents[j]);
        subspace_project(left, column_at(columns, j));
    }
    subspace_release(left);
}

static void solve_on_owners(hoist_direct *direct, hoist_transpose op, const struct columns *columns)
{
    struct fault *fault = columns->space.owners->fault;
    prepare_right_sides(direct, op, columns);
    const enum direct_outcome outcome =
        direct_solve(direct->direct, op, columns->count, columns->values, columns->values);
    const bool inconsistent = direct->info.inconsistent || outcome == DIRECT_INCONSISTENT;
    bool finite = outcome != DIRECT_NOT_FINITE;
    update_info(direct);
    direct->info.inconsistent = inconsistent;
    for (int64_t j = 0; j < columns->count; j++) {
        void *x = column_at(columns, j);
        subspace_project(direct->null_spaces[op], x);
        vector_rescale(&columns->space, x, x, columns->exponents[j] - direct->exponent);
        finite &= vector_exponent(&columns->space, x) != EXPONENT_NOT_FINITE;
    }
    if (!finite)
        fault_set_verbatim(fault, HOIST_ERROR_NOT_FINITE,
                           "the solution is beyond the range of its type");
    if (outcome == DIRECT_INCONSISTENT && !accepts_singular(direct))
        fault_set_verbatim(fault, HOIST_ERROR_ZERO_PIVOT,
                           "the system has no solution, since the matrix is singular: %s",
                           direct->info.singularity);
}

/* Each turn's columns take at most a quarter of the free device memory. */
static void solve_in_turns(hoist_direct *direct, hoist_transpose op, struct caller_columns arrays)
{
    const struct layout *layout = &direct->matrix->layout;
    hoist_context *context = layout->context;
    struct scope scope = context_scope(context);
    const int64_t count = arrays.count, width = layout_columns_at_once(layout, count, 4);
    struct columns columns = {0};
    if (context->owners) {
        columns.space = layout_vector_space(layout);
        columns.values = scope_device(&scope, width, vector_bytes(&columns.space));
        columns.exponents = scope_host(&scope, width, sizeof *columns.exponents);
    }
    direct->info.inconsistent = false;
    bool well = context_agree(context);
    for (int64_t done = 0; well && done < count; done += width) {
        columns.count = smaller(width, count - done);
        for (int64_t j = 0; j < columns.count; j++)
            layout_gather(layout, column_at(&columns, j),
                          advance_const(arrays.in, (done + j) * arrays.in_pitch), arrays.memory);
        if (columns.exponents)
            solve_on_owners(direct, op, &columns);
        well = context_agree(context);
        for (int64_t j = 0; well && j < columns.count; j++)
            layout_scatter(layout, column_at(&columns, j),
                           advance(arrays.out, (done + j) * arrays.out_pitch), arrays.memory);
    }
    scope_close(&scope);
}

hoist_status hoist_direct_solve(hoist_direct *direct, hoist_transpose op, hoist_memory memory,
                                int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    if (!direct)
        return report_null(__func__, "direct");
    const struct layout *layout = &direct->matrix->layout;
    hoist_context *context = layout->context;
    const struct call call = call_enter(context, __func__);
    check_transpose(&context->fault, op);
    const struct caller_columns arrays =
        caller_check_columns(layout, memory, count, "b", b, ldb, "x", x, ldx);
    if (context_agree_on(context, (struct consensus){HASH_OF(op, count), "op or count"}))
        solve_in_turns(direct, op, arrays);
    return leave(direct, call);
}

hoist_status hoist_direct_get_inertia(hoist_direct *direct, int64_t *negative, int64_t *zero,
                                      int64_t *positive)
{
    if (!direct)
        return report_null(__func__, "direct");
    hoist_context *context = context_of(direct);
    const struct call call = call_enter(context, __func__);
    struct inertia inertia = {0};
    if (!negative || !zero || !positive)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "negative, zero or positive is NULL");
    if (context_agree(context) && context->owners) {
        direct_inertia(direct->direct, &inertia);
        update_info(direct);
    }
    context_broadcast(context, &inertia, sizeof inertia);
    const hoist_status status = leave(direct, call);
    if (status == HOIST_OK && negative && zero && positive) {
        *negative = inertia.negative;
        *zero = inertia.zero;
        *positive = inertia.positive;
    }
    return status;
}

hoist_status hoist_direct_get_info(const hoist_direct *direct, hoist_direct_info *info)
{
    if (!direct)
        return report_null(__func__, "direct");
    context_await_tasks(context_of(direct));
    return report_struct("info", info, &direct->info, sizeof *info);
}

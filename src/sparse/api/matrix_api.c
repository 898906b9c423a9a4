/* The sparse matrix's handle: its pattern, its present values, and the spaces attached to it. */
#include "sparse/api/matrix_api.h"

#include "core/checks.h"
#include "core/hash.h"

/* A space may be given by more vectors than the matrix has rows, up to this many. */
enum { SPARE_VECTORS = 64 };

hoist_matrix *matrix_retain(hoist_matrix *matrix)
{
    matrix->references++;
    return matrix;
}

hoist_status hoist_matrix_destroy(hoist_matrix *matrix)
{
    if (matrix)
        context_await_tasks(matrix->layout.context);
    if (!matrix || --matrix->references > 0)
        return HOIST_OK;
    for (int i = 0; i <= HOIST_NEAR_NULL_SPACE; i++)
        subspace_release(matrix->spaces[i]);
    coordinates_release(matrix->coordinates);
    fields_release(matrix->fields);
    edge_spaces_release(matrix->edge_spaces);
    analysis_release(matrix->analysis);
    sparse_release(matrix->transpose);
    sparse_release(matrix->values.matrix);
    sparse_release(matrix->pattern.sorted);
    partition_release(matrix->layout.partition);
    partition_release(matrix->columns.partition);
    scope_close(&matrix->scope);
    context_free_object(matrix->layout.context, matrix);
    return HOIST_OK;
}

static bool is_square(const hoist_matrix *matrix)
{
    return matrix->columns.hash == matrix->layout.hash;
}

void matrix_check_square(const hoist_matrix *matrix, const char *use)
{
    if (!is_square(matrix))
        fault_set_verbatim(
            &matrix->layout.context->fault, HOIST_ERROR_ARGUMENT,
            "%s needs a square matrix with rows and columns distributed alike, but this one "
            "is %lld by %lld%s",
            use, (long long)matrix->layout.order, (long long)matrix->columns.order,
            matrix->layout.order == matrix->columns.order ? " with two distributions" : "");
}

/* Makes a handle with its layouts; `columns` is NULL if they are as the rows. The context agrees on
 * the fault; with one, the result may be NULL or not. */
static hoist_matrix *begin_matrix(hoist_context *context, hoist_type type, int64_t rows,
                                  const int64_t *columns, hoist_matrix **result)
{
    if (!result)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT, "matrix is NULL");
    hoist_matrix *matrix = context_new_object(context, sizeof *matrix);
    if (matrix)
        *matrix = (hoist_matrix){.references = 1,
                                 .scope = context_scope(context),
                                 .layout.context = context,
                                 .block_size = 1};
    if (!context_agree(context) || !matrix ||
        !layout_create(&matrix->layout, context, &matrix->scope, type, rows))
        return matrix;
    if (columns) {
        layout_create(&matrix->columns, context, &matrix->scope, type, *columns);
    } else {
        matrix->columns = matrix->layout;
        partition_retain(matrix->columns.partition);
    }
    return matrix;
}

static hoist_status end_matrix(struct call call, hoist_matrix *matrix, hoist_matrix **result)
{
    const hoist_status status = call_leave(call);
    if (status != HOIST_OK)
        hoist_matrix_destroy(matrix);
    if (result)
        *result = status == HOIST_OK ? matrix : NULL;
    return status;
}

static void take_values(hoist_matrix *matrix, const hoist_csr *csr)
{
    struct values values = {.scaling = matrix->values.scaling};
    values.matrix = import_values(&matrix->pattern, &matrix->layout, csr, matrix->values.matrix,
                                  &values.scaling);
    if (values.matrix && is_square(matrix))
        values.properties = sparse_find_properties(values.matrix);
    if (!context_agree(matrix->layout.context)) {
        sparse_release(values.matrix);
        return;
    }
    sparse_release(matrix->values.matrix);
    sparse_release(matrix->transpose);
    matrix->values = values;
    matrix->transpose = NULL;
    matrix->version++;
}

static hoist_status create_from_rows(struct call call, hoist_type type, const hoist_csr *csr,
                                     const int64_t *columns, hoist_matrix **matrix)
{
    hoist_context *context = call.context;
    import_check(context, csr, NULL);
    hoist_matrix *made =
        begin_matrix(context, type, faulted(&context->fault) ? 0 : csr->rows, columns, matrix);
    if (!faulted(&context->fault) &&
        import_pattern(&made->pattern, &made->layout, &made->columns, &made->scope, csr)) {
        if (context->owners && is_square(made))
            made->analysis = analysis_create(made->pattern.sorted, &context->team.cores);
        take_values(made, csr);
    }
    return end_matrix(call, made, matrix);
}

hoist_status hoist_matrix_create(hoist_context *context, hoist_type type, const hoist_csr *csr,
                                 hoist_matrix **matrix)
{
    if (!context)
        return report_null(__func__, "context");
    return create_from_rows(call_enter(context, __func__), type, csr, NULL, matrix);
}

hoist_status hoist_matrix_create_rectangular(hoist_context *context, hoist_type type,
                                             const hoist_csr *csr, int64_t local_columns,
                                             hoist_matrix **matrix)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    check_extent(&context->fault, "local_columns", local_columns, 0, LOCAL_LIMIT);
    return create_from_rows(call, type, csr, &local_columns, matrix);
}

hoist_status hoist_matrix_create_callback(hoist_context *context, hoist_type type, int64_t rows,
                                          hoist_apply_function apply, void *user,
                                          hoist_matrix **matrix)
{
    if (!context)
        return report_null(__func__, "context");
    const struct call call = call_enter(context, __func__);
    hoist_matrix *made = begin_matrix(context, type, rows, NULL, matrix);
    if (!faulted(&context->fault))
        made->callback = callback_create(&made->layout, &made->scope, apply, user);
    return end_matrix(call, made, matrix);
}

hoist_status hoist_matrix_set_values(hoist_matrix *matrix, const hoist_csr *csr)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    if (matrix->callback.apply)
        fault_set_verbatim(&context->fault, HOIST_ERROR_ARGUMENT,
                           "a callback matrix has no values");
    import_check(context, csr, &matrix->pattern);
    if (context_agree(context))
        take_values(matrix, csr);
    return call_leave(call);
}

hoist_status hoist_matrix_set_block_size(hoist_matrix *matrix, int block_size)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    matrix_check_square(matrix, "a block size");
    if (block_size < 1 || matrix->layout.rows % block_size != 0)
        fault_set(&context->fault, HOIST_ERROR_ARGUMENT,
                  "block_size is %d, which does not divide this rank's %lld rows", block_size,
                  (long long)matrix->layout.rows);
    if (context_agree_on(context, (struct consensus){HASH_OF(block_size), "block_size"})) {
        matrix->version += block_size != matrix->block_size;
        matrix->block_size = block_size;
    }
    return call_leave(call);
}

/* On owners, returns the subspace that the vectors span, or NULL if that is nothing. */
static struct subspace *import_space(const struct layout *layout, bool constant, int count,
                                     hoist_memory memory, const void *const *vectors)
{
    const struct vector_space space =
        layout->context->owners ? layout_vector_space(layout) : (struct vector_space){0};
    struct subspace *subspace = space.owners ? subspace_create(&space, count + constant) : NULL;
    for (int i = -constant; i < count; i++) {
        if (i >= 0)
            layout_gather(layout, subspace_next(subspace), vectors[i], memory);
        else if (subspace)
            vector_fill(&space, subspace_next(subspace), 1, 0);
        if (subspace)
            subspace_accept(subspace);
    }
    if (subspace && subspace->count > 0)
        return subspace;
    subspace_release(subspace);
    return NULL;
}

hoist_status hoist_matrix_set_space(hoist_matrix *matrix, hoist_space space, int constant,
                                    int count, hoist_memory memory, const void *const *vectors)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    struct fault *fault = &context->fault;
    const struct call call = call_enter(context, __func__);
    matrix_check_square(matrix, "a null or near-null space");
    if ((unsigned)space > HOIST_NEAR_NULL_SPACE)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "space is %d, which is no hoist_space", (int)space);
    if (count < 0 || count > matrix->layout.order + SPARE_VECTORS)
        fault_set(fault, HOIST_ERROR_ARGUMENT,
                  "count is %d, which is negative or far above the matrix's order", count);
    if (count > 0 && !vectors)
        fault_set(fault, HOIST_ERROR_ARGUMENT, "vectors is NULL");
    for (int i = 0; vectors && i < count && !faulted(fault); i++)
        layout_check_vector(&matrix->layout, "a vector", vectors[i], memory);

    const struct consensus consensus = {HASH_OF(space, constant != 0, count),
                                        "space, constant or count"};
    if (context_agree_on(context, consensus)) {
        struct subspace *subspace =
            import_space(&matrix->layout, constant != 0, count, memory, vectors);
        if (context_agree(context)) {
            subspace_release(matrix->spaces[space]);
            matrix->spaces[space] = subspace_retain(subspace);
            matrix->version++;
        }
        subspace_release(subspace);
    }
    return call_leave(call);
}

struct sparse_matrix *matrix_oriented(hoist_matrix *matrix, hoist_transpose op)
{
    if (op == HOIST_NO_TRANSPOSE)
        return matrix->values.matrix;
    if (!matrix->transpose)
        matrix->transpose = sparse_pack(sparse_transpose(matrix->values.matrix));
    return matrix->transpose;
}

long long matrix_row_name(const hoist_matrix *matrix, int64_t row)
{
    return layout_caller_row(&matrix->layout, row) + matrix->pattern.index_base;
}

hoist_status hoist_matrix_multiply(hoist_matrix *matrix, hoist_transpose op, hoist_memory memory,
                                   const void *x, void *y)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    check_transpose(&context->fault, op);
    const struct layout *domain = op == HOIST_TRANSPOSE ? &matrix->layout : &matrix->columns;
    const struct layout *range = op == HOIST_TRANSPOSE ? &matrix->columns : &matrix->layout;
    layout_check_vector(domain, "x", x, memory);
    layout_check_vector(range, "y", y, memory);
    if (context_agree_on(context, (struct consensus){HASH_OF(op), "op"})) {
        struct caller caller = {range, op, .callbacks[CALLBACK_MATRIX] = matrix->callback,
                                .domain = domain};
        const struct linear_operator *a = matrix->callback.apply
                                              ? caller_operator(&caller, CALLBACK_MATRIX)
                                              : sparse_operator(matrix_oriented(matrix, op));
        caller_apply_to_arrays(&caller, a, matrix->values.scaling.exponent, memory, x, y);
    }
    return call_leave(call);
}

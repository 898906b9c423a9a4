/* Takes the fields of a matrix's rows from the ranks to their owners. */
#include "sparse/api/matrix_api.h"

#include <limits.h>

/* NULL on a guest. `numbers` has room for this rank's rows. */
static struct fields *import_fields(const struct layout *layout, const int *given, double *numbers)
{
    hoist_context *context = layout->context;
    int extremes[2] = {0, 0}; /* the highest number, and whether any is negative */
    for (int64_t row = 0; given && row < layout->rows; row++) {
        numbers[row] = given[row];
        extremes[0] = (int)larger(extremes[0], given[row]);
        extremes[1] |= given[row] < 0;
    }
    comm_allreduce(context->comm, extremes, 2, MPI_INT, MPI_MAX);
    if (extremes[0] == 0 && !extremes[1])
        return NULL;
    struct layout doubles = *layout;
    struct fields *fields = NULL;
    doubles.type = HOIST_F64;
    if (context->owners) {
        const struct vector_space rows = layout_vector_space(layout);
        fields = fields_create(&rows, extremes[0] + (extremes[0] < INT_MAX), extremes[1]);
    }
    layout_gather(&doubles, fields ? fields->numbers : NULL, numbers, HOIST_HOST);
    return fields;
}

hoist_status hoist_matrix_set_fields(hoist_matrix *matrix, const int *fields)
{
    if (!matrix)
        return report_null(__func__, "matrix");
    hoist_context *context = matrix->layout.context;
    const struct call call = call_enter(context, __func__);
    struct scope scratch = context_scope(context);
    double *numbers = scope_host(&scratch, matrix->layout.rows, sizeof *numbers);
    if (context_agree(context)) {
        struct fields *imported = import_fields(&matrix->layout, fields, numbers);
        if (context_agree(context)) {
            fields_release(matrix->fields);
            matrix->fields = fields_retain(imported);
            matrix->version++;
        }
        fields_release(imported);
    }
    scope_close(&scratch);
    return call_leave(call);
}

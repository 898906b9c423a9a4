/* Allocates each rank's rows, and wraps them as a hoist_dense. */
#include "dense/slab_matrix.h"

bool slab_matrix_create(struct slab_matrix *slab, struct slab_config config, int64_t rows,
                        int64_t columns, struct failure *failure)
{
    const struct matrix_input *const input = config.input;
    const struct row_split split = row_split_make(rows, input->rank, input->ranks);
    const hoist_layout layout = {.size = sizeof layout,
                                 .kind = HOIST_ROW_SLABS,
                                 .memory = HOIST_HOST,
                                 .rows = rows,
                                 .columns = columns,
                                 .leading = split.count > 0 ? split.count : 1,
                                 .slab = split.count};
    slab->matrix = NULL;
    const bool allocated = dense_rows_create(&slab->rows, split, columns, config.parts);
    return matrix_input_allocated(input, allocated, failure) &&
           succeeded(hoist_dense_wrap(config.context, slab_config_type(config), &layout,
                                      slab->rows.values, &slab->matrix),
                     input->path, failure);
}

bool slab_matrix_copy(hoist_transpose op, const struct slab_matrix *from, hoist_range range,
                      const struct slab_matrix *to, struct failure *failure)
{
    const bool transposed = op != HOIST_NO_TRANSPOSE;
    const hoist_range corner = {.rows = transposed ? range.columns : range.rows,
                                .columns = transposed ? range.rows : range.columns};
    hoist_dense *source = NULL, *target = NULL;
    const bool ok = succeeded(hoist_dense_view(from->matrix, range, &source), NULL, failure) &&
                    succeeded(hoist_dense_view(to->matrix, corner, &target), NULL, failure) &&
                    succeeded(hoist_dense_copy(op, source, target), NULL, failure);
    hoist_dense_destroy(source);
    hoist_dense_destroy(target);
    return ok;
}

void slab_matrix_free(struct slab_matrix *slab)
{
    hoist_dense_destroy(slab->matrix);
    slab->matrix = NULL;
    dense_rows_free(&slab->rows);
}

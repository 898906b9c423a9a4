/* Each rank fills its own blocks: an owner on its device, or every rank in its ordinary memory. */
#include "sweep.h"

#include <math.h>

enum { HOST_BLOCK = 128 };

/* Blocks of whole columns are dealt to the ranks in turn. */
static void wrap_host_array(const struct point *p, int64_t rows, int64_t columns,
                            struct matrix *matrix)
{
    const int size = p->context->size;
    const hoist_layout layout = {sizeof layout,
                                 HOIST_BLOCK_CYCLIC,
                                 HOIST_HOST,
                                 rows,
                                 columns,
                                 .leading = rows,
                                 .grid_rows = 1,
                                 .grid_columns = size,
                                 .grid_column = p->context->rank,
                                 .row_block = HOST_BLOCK,
                                 .column_block = HOST_BLOCK};
    const int64_t own =
        smaller(columns, ceil_div(columns, (int64_t)HOST_BLOCK * size) * HOST_BLOCK);
    matrix->array = malloc((size_t)(rows * own * scalar_bytes(p->type)));
    require(matrix->array != NULL, "out of host memory");
    check(hoist_dense_wrap(p->context, p->type, &layout, matrix->array, &matrix->dense));
}

struct matrix matrix_create(const struct point *p, int64_t rows, int64_t columns,
                            enum structure structure, int seed)
{
    struct matrix matrix = {.structure = structure, .seed = seed};
    const hoist_dense_shape shape = {sizeof shape, rows, .columns = columns};
    if (p->memory == HOIST_HOST)
        wrap_host_array(p, rows, columns, &matrix);
    else
        check(hoist_dense_create(p->context, p->type, &shape, &matrix.dense));
    generate(matrix);
    return matrix;
}

void matrix_destroy(struct matrix *matrix)
{
    hoist_dense_destroy(matrix->dense);
    free(matrix->array);
    *matrix = (struct matrix){0};
}

static void write_on_host(const struct entries *e)
{
    for (int64_t j = 0; j < e->columns; j++)
        for (int64_t i = 0; i < e->rows; i++)
            write_entry(e, i, j);
}

/* The host back end's memory is reached only by copies. */
static void write_on_device(struct gpu_queue *queue, struct entries e, int64_t entry_bytes)
{
#ifdef HOIST_HAVE_CUDA
    if (!queue->backend->is_host) {
        cuda_write_entries(&e, queue->backend->runtime->stream(queue));
        gpu_synchronize(queue);
        return;
    }
#endif
    void *const on_device = e.data;
    e.data = calloc((size_t)(e.leading * e.columns), (size_t)entry_bytes);
    require(e.data != NULL, "out of host memory");
    write_on_host(&e);
    gpu_upload(queue, on_device, e.data, e.leading * e.columns * entry_bytes);
    free(e.data);
}

void generate(struct matrix matrix)
{
    if (!matrix.dense)
        return;
    hoist_context *context = matrix.dense->context;
    const struct tiles *t = &matrix.dense->tiles;
    const struct call call = call_enter(context, __func__);
    const struct block local = tiles_local(t);
    if (local.rows > 0 && local.columns > 0) {
        const struct entries e = {local.data,
                                  local.rows,
                                  local.columns,
                                  local.leading,
                                  {tiles_index_map(t, 0), tiles_index_map(t, 1)},
                                  matrix.structure,
                                  matrix.seed,
                                  2 * sqrtf((float)tiles_rows(t)),
                                  scalar_is_single(t->type),
                                  scalar_is_complex(t->type),
                                  tiles_columns(t)};
        if (matrix.array)
            write_on_host(&e);
        else
            write_on_device(context->owners->queue, e, scalar_bytes(t->type));
    }
    check(call_leave(call));
}

/* A, B and Z lie in the ranks' memory, divided by rows. The library copies them to the devices. */
#include "eig/pencil.h"

#include "dense/hermitian.h"

#include <hoist/eigen.h>
#include <stdlib.h>

static const struct hermitian_requirement for_a = {.who = "eig", .advice = ""};
static const struct hermitian_requirement for_b = {.who = "eig", .advice = "", .definite = true};

static bool open_square(struct matrix_input *file, MPI_Comm comm, const char *path,
                        struct failure *failure)
{
    const struct matrix_header *const header = &file->header;
    return matrix_input_open(file, comm, path, failure) &&
           (header->rows == header->columns ||
            FAIL(failure, "%s: the matrix is %" PRId64 " x %" PRId64 ", but eig needs a square one",
                 file->place, header->rows, header->columns));
}

static bool open_b(struct pencil *pencil, const char *path, struct failure *failure)
{
    const struct matrix_header *const b = &pencil->b_file.header;
    if (!open_square(&pencil->b_file, pencil->a_file.comm, path, failure))
        return false;
    if (b->field == MATRIX_COMPLEX)
        pencil->parts = 2;
    return b->rows == pencil->order ||
           FAIL(failure, "%s: B is of order %" PRId64 ", but A is of order %" PRId64,
                pencil->b_file.place, b->rows, pencil->order);
}

bool pencil_open(struct pencil *pencil, MPI_Comm comm, const char *a_path, const char *b_path,
                 struct failure *failure)
{
    *pencil = (struct pencil){0};
    if (!open_square(&pencil->a_file, comm, a_path, failure))
        return false;
    pencil->order = pencil->a_file.header.rows;
    pencil->parts = matrix_parts(&pencil->a_file.header);
    return !b_path || open_b(pencil, b_path, failure);
}

static int64_t entries_of(const struct matrix_header *header)
{
    const bool mirrored = header->symmetry != MATRIX_GENERAL && header->stored < INT64_MAX / 2;
    return mirrored ? 2 * header->stored : header->stored;
}

int64_t pencil_most_entries(const struct pencil *pencil)
{
    const int64_t of_a = entries_of(&pencil->a_file.header),
                  of_b = entries_of(&pencil->b_file.header);
    return of_a > of_b ? of_a : of_b;
}

bool pencil_read_rows(struct pencil *pencil, struct failure *failure)
{
    /* About the fewest that the library needs. */
    enum { VECTORS = 80 };
    const double vectors = VECTORS * (double)pencil->order * pencil->parts * sizeof(double);
    const double rows =
        sparse_rows_bytes(&pencil->a_file.header) + sparse_rows_bytes(&pencil->b_file.header);
    return matrix_input_check_memory(&pencil->a_file, rows + vectors, failure) &&
           sparse_rows_read(&pencil->a_rows, &pencil->a_file, failure) &&
           (!pencil->b_file.path || sparse_rows_read(&pencil->b_rows, &pencil->b_file, failure));
}

static bool allocate_values(struct pencil *pencil, int64_t count)
{
    free(pencil->values);
    free(pencil->doubts);
    pencil->values = calloc((size_t)count + 1, sizeof *pencil->values);
    pencil->doubts = calloc((size_t)count + 1, sizeof *pencil->doubts);
    return pencil->values && pencil->doubts;
}

bool pencil_allocate_pairs(struct pencil *pencil, int64_t count, int64_t vectors,
                           struct failure *failure)
{
    slab_matrix_free(&pencil->z);
    return matrix_input_allocated(&pencil->a_file,
                                  allocate_values(pencil, count) &&
                                      dense_rows_create(&pencil->z.rows,
                                                        matrix_input_rows(&pencil->a_file), vectors,
                                                        pencil->parts),
                                  failure);
}

static struct slab_config config_of(const struct pencil *pencil, hoist_context *context)
{
    return (struct slab_config){
        .input = &pencil->a_file, .context = context, .parts = pencil->parts};
}

/* Host memory is checked first, so that an absurd order never reaches the library. */
bool pencil_check_memory(const struct pencil *pencil, hoist_context *context, int64_t vectors,
                         struct failure *failure)
{
    const struct slab_config config = config_of(pencil, context);
    const struct matrix_input *const file = config.input;
    const hoist_eigen_shape shape = {.size = sizeof shape,
                                     .type = slab_config_type(config),
                                     .order = pencil->order,
                                     .vectors = vectors,
                                     .generalized = pencil->b_file.path != NULL,
                                     .memory = HOIST_HOST};
    const double order = (double)shape.order;
    const double columns = (shape.generalized ? 2 : 1) * order + (double)vectors;
    const double arrays = order * columns * config.parts * sizeof(double);
    hoist_binding binding = {.size = sizeof binding};
    int64_t bytes = 0;
    if (!matrix_input_check_memory(file, arrays, failure) ||
        !succeeded(hoist_context_get_binding(config.context, &binding), NULL, failure) ||
        !succeeded(hoist_eigh_memory(config.context, &shape, &bytes), file->path, failure) ||
        !succeeded(hoist_eigh_check(config.context, &shape), file->path, failure))
        return false;
    return !devices_use_host_memory(&binding) ||
           matrix_input_check_memory(file, arrays + (double)bytes * binding.teams, failure);
}

static bool allocate(struct pencil *pencil, struct slab_config config, int64_t vectors,
                     struct failure *failure)
{
    const int64_t order = pencil->order;
    return matrix_input_allocated(config.input, allocate_values(pencil, order), failure) &&
           slab_matrix_create(&pencil->a, config, order, order, failure) &&
           (!pencil->b_file.path ||
            slab_matrix_create(&pencil->b, config, order, order, failure)) &&
           (vectors == 0 || slab_matrix_create(&pencil->z, config, order, vectors, failure));
}

static void add_rows(const struct dense_rows *dense, const struct sparse_rows *rows)
{
    for (int64_t row = 0; row < rows->split.count; row++)
        for (int64_t k = rows->row_starts[row] - 1; k < rows->row_starts[row + 1] - 1; k++)
            for (int part = 0; part < rows->parts; part++)
                dense_rows_column(dense, rows->columns[k] - 1)[row * dense->parts + part] +=
                    rows->values[k * rows->parts + part];
}

static bool read_hermitian(struct slab_matrix *matrix, struct matrix_input *file,
                           const struct sparse_rows *rows,
                           const struct hermitian_requirement *requirement, struct failure *failure)
{
    if (rows->row_starts)
        add_rows(&matrix->rows, rows);
    return (rows->row_starts || dense_rows_read(&matrix->rows, file, failure)) &&
           check_hermitian(file, matrix, requirement, failure);
}

bool pencil_read(struct pencil *pencil, hoist_context *context, int64_t vectors,
                 struct failure *failure)
{
    return pencil_check_memory(pencil, context, vectors, failure) &&
           allocate(pencil, config_of(pencil, context), vectors, failure) &&
           read_hermitian(&pencil->a, &pencil->a_file, &pencil->a_rows, &for_a, failure) &&
           (!pencil->b_file.path ||
            read_hermitian(&pencil->b, &pencil->b_file, &pencil->b_rows, &for_b, failure));
}

void pencil_free(struct pencil *pencil)
{
    sparse_rows_free(&pencil->a_rows);
    sparse_rows_free(&pencil->b_rows);
    slab_matrix_free(&pencil->a);
    slab_matrix_free(&pencil->b);
    slab_matrix_free(&pencil->z);
    free(pencil->values);
    free(pencil->doubts);
    matrix_input_close(&pencil->a_file);
    matrix_input_close(&pencil->b_file);
}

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

/* Host memory is checked first, so that an absurd order never reaches the library. */
static bool check_memory(const struct pencil *pencil, struct slab_config config, int64_t vectors,
                         struct failure *failure)
{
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
    pencil->values = calloc((size_t)order + 1, sizeof *pencil->values);
    pencil->doubts = calloc((size_t)order + 1, sizeof *pencil->doubts);
    return matrix_input_allocated(config.input, pencil->values && pencil->doubts, failure) &&
           slab_matrix_create(&pencil->a, config, order, order, failure) &&
           (!pencil->b_file.path ||
            slab_matrix_create(&pencil->b, config, order, order, failure)) &&
           (vectors == 0 || slab_matrix_create(&pencil->z, config, order, vectors, failure));
}

static bool read_hermitian(struct slab_matrix *matrix, struct matrix_input *file,
                           const struct hermitian_requirement *requirement, struct failure *failure)
{
    return dense_rows_read(&matrix->rows, file, failure) &&
           check_hermitian(file, matrix, requirement, failure);
}

bool pencil_read(struct pencil *pencil, hoist_context *context, int64_t vectors,
                 struct failure *failure)
{
    const struct slab_config config = {
        .input = &pencil->a_file, .context = context, .parts = pencil->parts};
    return check_memory(pencil, config, vectors, failure) &&
           allocate(pencil, config, vectors, failure) &&
           read_hermitian(&pencil->a, &pencil->a_file, &for_a, failure) &&
           (!pencil->b_file.path || read_hermitian(&pencil->b, &pencil->b_file, &for_b, failure));
}

void pencil_free(struct pencil *pencil)
{
    slab_matrix_free(&pencil->a);
    slab_matrix_free(&pencil->b);
    slab_matrix_free(&pencil->z);
    free(pencil->values);
    free(pencil->doubts);
    matrix_input_close(&pencil->a_file);
    matrix_input_close(&pencil->b_file);
}

/* A, B and Z lie in the ranks' memory, divided by rows. The library copies them to the devices. */
#include "pencil.h"

#include "hermitian.h"

#include <hoist/eigen.h>
#include <stdlib.h>

static const struct hermitian_need need_of_a = {.who = "eig", .advice = ""};
static const struct hermitian_need need_of_b = {.who = "eig", .advice = "", .definite = true};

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

/* The ranks' own arrays come first, which keeps absurd orders from the library. */
static bool check_room(const struct pencil *pencil, struct slab_family family, int64_t vectors,
                       struct failure *failure)
{
    const struct matrix_input *const file = family.input;
    const hoist_eigen_shape shape = {.size = sizeof shape,
                                     .type = family_type(family),
                                     .order = pencil->order,
                                     .vectors = vectors,
                                     .generalized = pencil->b_file.path != NULL,
                                     .memory = HOIST_HOST};
    const double order = (double)shape.order;
    const double columns = (shape.generalized ? 2 : 1) * order + (double)vectors;
    const double arrays = order * columns * family.parts * sizeof(double);
    hoist_binding binding = {.size = sizeof binding};
    int64_t bytes = 0;
    if (!matrix_input_check_room(file, arrays, failure) ||
        !succeeded(hoist_context_get_binding(family.context, &binding), NULL, failure) ||
        !succeeded(hoist_eigh_memory(family.context, &shape, &bytes), file->path, failure) ||
        !succeeded(hoist_eigh_check(family.context, &shape), file->path, failure))
        return false;
    return !devices_use_host_memory(&binding) ||
           matrix_input_check_room(file, arrays + (double)bytes * binding.teams, failure);
}

static bool allocate(struct pencil *pencil, struct slab_family family, int64_t vectors,
                     struct failure *failure)
{
    const int64_t order = pencil->order;
    pencil->values = calloc((size_t)order + 1, sizeof *pencil->values);
    pencil->doubts = calloc((size_t)order + 1, sizeof *pencil->doubts);
    return matrix_input_allocated(family.input, pencil->values && pencil->doubts, failure) &&
           slabs_create(&pencil->a, family, order, order, failure) &&
           (!pencil->b_file.path || slabs_create(&pencil->b, family, order, order, failure)) &&
           (vectors == 0 || slabs_create(&pencil->z, family, order, vectors, failure));
}

static bool read_hermitian(struct slabs *matrix, struct matrix_input *file,
                           const struct hermitian_need *need, struct failure *failure)
{
    return dense_rows_read(&matrix->rows, file, failure) &&
           check_hermitian(file, matrix, need, failure);
}

bool pencil_read(struct pencil *pencil, hoist_context *context, int64_t vectors,
                 struct failure *failure)
{
    const struct slab_family family = {
        .input = &pencil->a_file, .context = context, .parts = pencil->parts};
    return check_room(pencil, family, vectors, failure) &&
           allocate(pencil, family, vectors, failure) &&
           read_hermitian(&pencil->a, &pencil->a_file, &need_of_a, failure) &&
           (!pencil->b_file.path ||
            read_hermitian(&pencil->b, &pencil->b_file, &need_of_b, failure));
}

void pencil_free(struct pencil *pencil)
{
    slabs_free(&pencil->a);
    slabs_free(&pencil->b);
    slabs_free(&pencil->z);
    free(pencil->values);
    free(pencil->doubts);
    matrix_input_close(&pencil->a_file);
    matrix_input_close(&pencil->b_file);
}

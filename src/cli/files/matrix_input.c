/* Detects a file's format, and passes each call to that format's reader. */
#include "files/matrix_input.h"

#include "files/market_input.h"
#include "files/npy_input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The first byte tells the two kinds apart, whatever the file is called. */
static bool open_and_peek(struct matrix_input *input, struct failure *failure)
{
    input->file = fopen(input->path, "r");
    const int first = input->file ? getc(input->file) : EOF;
    if (!input->file || ferror(input->file))
        return FAIL(failure, "%s: %s", input->path, strerror(errno));
    ungetc(first, input->file);
    input->is_npy = first == NPY_FIRST_BYTE;
    return true;
}

bool matrix_input_open(struct matrix_input *input, MPI_Comm comm, const char *path,
                       struct failure *failure)
{
    *input = (struct matrix_input){.comm = comm, .path = path};
    MPI_Comm_rank(comm, &input->rank);
    MPI_Comm_size(comm, &input->ranks);
    if (!agree(comm, input->rank != 0 || open_and_peek(input, failure), failure))
        return false;
    MPI_Bcast(&input->is_npy, 1, MPI_INT, 0, comm);
    if (input->is_npy) {
        snprintf(input->place, sizeof input->place, "%s", path);
        return npy_input_open(input, failure);
    }
    const bool ok = market_input_open(input, failure);
    snprintf(input->place, sizeof input->place, "%s:%" PRId64, path, input->header.size_line);
    return ok;
}

void matrix_input_transpose(struct matrix_input *input, bool conjugate)
{
    const struct matrix_header stored = input->header;
    input->transposed = true;
    input->conjugated = conjugate;
    input->header.rows = stored.columns;
    input->header.columns = stored.rows;
    /* The rows of a .npy file are the columns of its transpose. */
    input->npy.rows = stored.columns;
    input->npy.columns = stored.rows;
    input->npy.by_columns = !input->npy.by_columns;
}

bool matrix_input_check_memory(const struct matrix_input *input, double bytes,
                               struct failure *failure)
{
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(input->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);

    const struct matrix_header *const header = &input->header;
    const double needed = bytes * neighbours / input->ranks;
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const bool ok =
        needed <= installed || FAIL(failure,
                                    "%s: a matrix of %" PRId64 " x %" PRId64 " with %" PRId64
                                    " entries needs %.3g GiB of memory on a node that has %.3g GiB",
                                    input->place, header->rows, header->columns, header->stored,
                                    needed / 0x1p30, installed / 0x1p30);
    return agree(input->comm, ok, failure);
}

bool matrix_input_distribute(struct matrix_input *input, const struct entry_sink *sink,
                             struct failure *failure)
{
    return input->is_npy ? npy_input_distribute(input, sink, failure)
                         : market_input_distribute(input, sink, failure);
}

void matrix_input_close(struct matrix_input *input)
{
    if (input->file)
        fclose(input->file);
    input->file = NULL;
}

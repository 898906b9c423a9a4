/* Rank 0 prints a Matrix Market array, column by column as the others send it. Into a .npy file
 * every rank writes its own rows, while the file still has its temporary name. */
#include "files/dense_output.h"

#include "files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The values in one message to the rank that prints. */
enum { PIECE_VALUES = 4096 };

static void print_values(FILE *file, const double *values, int64_t count, int parts)
{
    for (int64_t i = 0; i < count; i++) {
        if (parts == 1)
            fprintf(file, "%.17g\n", values[i]);
        else
            fprintf(file, "%.17g %.17g\n", values[2 * i], values[2 * i + 1]);
    }
}

static int piece_length(int64_t left)
{
    return left < PIECE_VALUES ? (int)left : PIECE_VALUES;
}

/* Synchronous sends keep the other ranks' values from piling up on rank 0. */
static void send_column(const struct dense_rows *rows, int64_t column, MPI_Comm comm)
{
    for (int64_t done = 0; done < rows->split.count; done += PIECE_VALUES)
        MPI_Ssend(dense_rows_column(rows, column) + done * rows->parts,
                  piece_length(rows->split.count - done) * rows->parts, MPI_DOUBLE, 0, 0, comm);
}

static void print_column(const struct dense_rows *rows, int64_t column, MPI_Comm comm, FILE *file)
{
    print_values(file, dense_rows_column(rows, column), rows->split.count, rows->parts);
    for (int rank = 1; rank < rows->split.ranks; rank++) {
        const int64_t count = row_split_make(rows->split.total, rank, rows->split.ranks).count;
        for (int64_t done = 0; done < count; done += PIECE_VALUES) {
            double piece[2 * PIECE_VALUES];
            const int length = piece_length(count - done);
            MPI_Recv(piece, length * rows->parts, MPI_DOUBLE, rank, 0, comm, MPI_STATUS_IGNORE);
            print_values(file, piece, length, rows->parts);
        }
    }
}

static void print_array(const struct dense_rows *rows, MPI_Comm comm, int rank, FILE *file)
{
    if (rank == 0)
        fprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                rows->parts == 1 ? "real" : "complex", rows->split.total, rows->columns);
    for (int64_t column = 0; column < rows->columns; column++) {
        if (rank == 0)
            print_column(rows, column, comm, file);
        else
            send_column(rows, column, comm);
    }
}

static bool names_npy(const char *path)
{
    const char *const ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".npy") == 0;
}

/* Returns 0 or an errno value. */
static int write_at(int descriptor, const void *bytes, int64_t count, int64_t offset)
{
    for (int64_t done = 0; done < count;) {
        const ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, (size_t)(count - done), offset + done);
        if (written < 0)
            return errno;
        done += written;
    }
    return 0;
}

static bool write_own_rows(const struct dense_rows *rows, const struct output_file *output,
                           const char *path, int rank, struct failure *failure)
{
    const int descriptor = open(output->temporary, O_WRONLY);
    if (descriptor < 0)
        return FAIL(failure,
                    "cannot write %s: rank %d: %s; every rank must see a .npy file's folder", path,
                    rank, strerror(errno));
    const int64_t each = rows->parts * (int64_t)sizeof(double);
    int error = 0;
    output_file_ignore_sigxfsz();
    for (int64_t column = 0; !error && column < rows->columns; column++)
        error =
            write_at(descriptor, dense_rows_column(rows, column), rows->split.count * each,
                     NPY_WRITTEN_HEADER + (column * rows->split.total + rows->split.first) * each);
    if (!error && fsync(descriptor) != 0)
        error = errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    return !error || FAIL(failure, "cannot write %s: %s", path, strerror(error));
}

/* Rank 0 has the output open, and discards it if this fails. */
static bool fill_npy(const struct dense_rows *rows, struct output_file *output, MPI_Comm comm,
                     const char *path, struct failure *failure)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Bcast(output->temporary, (int)sizeof output->temporary, MPI_CHAR, 0, comm);
    const bool ok = agree(comm, write_own_rows(rows, output, path, rank, failure), failure);
    if (!ok && rank == 0)
        output_file_discard(output);
    return ok;
}

static bool check_npy_target(const char *path, struct failure *failure)
{
    return !output_file_is_stream(path) ||
           FAIL(failure,
                "cannot write %s: a .npy file is written in parallel, so it cannot be a pipe or "
                "standard output",
                path);
}

static bool open_on_first(struct output_file *output, MPI_Comm comm, int rank, const char *path,
                          struct failure *failure)
{
    *output = (struct output_file){0};
    const bool ok = rank != 0 || ((!names_npy(path) || check_npy_target(path, failure)) &&
                                  output_file_open(output, path, failure));
    return agree(comm, ok, failure);
}

bool dense_output_check(MPI_Comm comm, const char *path, struct failure *failure)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (!names_npy(path))
        return agree(comm, rank != 0 || output_file_check(path, failure), failure);
    struct output_file trial;
    const bool ok = open_on_first(&trial, comm, rank, path, failure) &&
                    fill_npy(&(struct dense_rows){0}, &trial, comm, path, failure);
    if (ok && rank == 0)
        output_file_discard(&trial);
    return ok;
}

bool dense_output_write(const struct dense_rows *rows, bool as_vector, MPI_Comm comm,
                        const char *path, struct failure *failure)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    struct output_file output;
    if (!open_on_first(&output, comm, rank, path, failure))
        return false;
    if (!names_npy(path))
        print_array(rows, comm, rank, output.file);
    else if (!fill_npy(rows, &output, comm, path, failure))
        return false;
    else if (rank == 0)
        npy_write_header(output.file, rows->split.total, rows->columns, rows->parts, as_vector);
    return agree(comm, rank != 0 || output_file_close(&output, failure), failure);
}

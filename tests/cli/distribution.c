/* Files of several batches, scattered to the ranks and gathered again. */
#include "files/dense_output.h"
#include "files/sparse_rows.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { ORDER = 50002 };
static const char path[] = "distribution.mtx", binary_path[] = "distribution.npy";

/* Has rank 0 write the matrix with i at (i, i) and -i at (i, i - 1) and (i - 1, i), from its last
 * row up. `ending` is the line for (1, 1). */
static void write_tridiagonal(int rank, const char *ending)
{
    FILE *const file = rank == 0 ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", ORDER, ORDER,
            2 * ORDER - 1);
    for (int i = ORDER; i > 1; i--)
        fprintf(file, "%d %d %d\n%d %d %d\n", i, i, i, i, i - 1, -i);
    fputs(ending, file);
    fclose(file);
}

static bool read_sparse(struct sparse_rows *rows, struct failure *failure)
{
    struct matrix_input input;
    *rows = (struct sparse_rows){0};
    const bool ok = matrix_input_open(&input, MPI_COMM_WORLD, path, failure) &&
                    sparse_rows_read(rows, &input, failure);
    matrix_input_close(&input);
    return ok;
}

/* Whether local row `row` has its entries, in the file's order: right, diagonal, left. */
static bool row_is_right(const struct sparse_rows *rows, int64_t row)
{
    const int64_t i = rows->split.first + row + 1;
    int64_t place = rows->row_starts[row] - 1;
    for (int64_t j = i < ORDER ? i + 1 : i; j >= 1 && j >= i - 1; j--, place++) {
        const double value = (double)(j == i ? i : j > i ? -j : -i);
        if (rows->columns[place] != j || rows->values[place] != value)
            return false;
    }
    return place == rows->row_starts[row + 1] - 1;
}

static void check_sparse(int rank, int ranks)
{
    struct sparse_rows rows;
    struct failure failure = {""};
    write_tridiagonal(rank, "1 1 1\n");
    CHECK_WITH(read_sparse(&rows, &failure), failure.message);
    int64_t right = 0;
    for (int64_t row = 0; row < rows.split.count; row++)
        right += row_is_right(&rows, row);
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK_WITH(right == ORDER, "every row is right, and on one rank");
    CHECK_WITH(rows.entries <= (int64_t)3 * (ORDER / ranks + 1), "a rank holds only its share");
    sparse_rows_free(&rows);

    write_tridiagonal(rank, "1 1 1e999\n");
    CHECK_WITH(!read_sparse(&rows, &failure), "an overflow on the last line");
    CHECK_WITH(
        strstr(failure.message, "distribution.mtx:100005: the value in row 1, column 1 is not fin"),
        failure.message);
    sparse_rows_free(&rows);
}

/* Complex values that need all 17 digits come back bit for bit. */
static void check_round_trip(int rank, int ranks, int64_t order, const char *name)
{
    const struct row_split split = row_split_make(order, rank, ranks);
    const int64_t columns = 2, doubles = split.count * columns * 2;
    struct dense_rows written, read;
    if (!dense_rows_create(&written, split, columns, 2) ||
        !dense_rows_create(&read, split, columns, 2))
        abort();
    for (int64_t i = 0; i < doubles; i++)
        written.values[i] = (rank + 1) / (3.0 + (double)i);
    struct failure failure = {""};
    CHECK_WITH(dense_output_write(&written, false, MPI_COMM_WORLD, name, &failure),
               failure.message);

    struct matrix_input input;
    CHECK_WITH(matrix_input_open(&input, MPI_COMM_WORLD, name, &failure) &&
                   dense_rows_read(&read, &input, &failure),
               failure.message);
    CHECK_WITH(memcmp(read.values, written.values, (size_t)doubles * sizeof(double)) == 0, "bits");
    matrix_input_close(&input);
    dense_rows_free(&written);
    dense_rows_free(&read);
}

/* The last rank alone runs into a limit, and the earlier file stays as it was. */
static void check_failed_write(int rank, int ranks)
{
    struct dense_rows rows;
    struct rlimit usual;
    struct stat before, after;
    struct failure failure = {""};
    if (!dense_rows_create(&rows, row_split_make(ORDER, rank, ranks), 1, 1) ||
        getrlimit(RLIMIT_FSIZE, &usual) != 0 || stat(binary_path, &before) != 0)
        abort();
    if (rank == ranks - 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ORDER, usual.rlim_max});
    const bool written = dense_output_write(&rows, true, MPI_COMM_WORLD, binary_path, &failure);
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK_WITH(!written && strstr(failure.message, "distribution.npy: File too large"),
               failure.message);
    CHECK_WITH(stat(binary_path, &after) == 0 && after.st_ino == before.st_ino &&
                   after.st_size == before.st_size,
               "the earlier file");
    dense_rows_free(&rows);
}

int main(void)
{
    int rank = 0, ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check_sparse(rank, ranks);
    for (int i = 0; i < 4; i++)
        check_round_trip(rank, ranks, i % 2 ? 1 : ORDER, i < 2 ? path : binary_path);
    check_failed_write(rank, ranks);
    if (rank == 0) {
        remove(path);
        remove(binary_path);
    }
    MPI_Finalize();
    return 0;
}

/* .npy files of every type and order, read by all ranks, and malformed ones. */
#include "files/dense_rows.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DICTIONARY(type, shape) "{'descr': " type ", 'fortran_order': False, 'shape': " shape ", }"

static const char path[] = "npy_test.npy";
static int rank, ranks;

static void write_file(int version, const char *dictionary, const void *values, size_t bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *const file = rank == 0 ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    for (int i = 0; i < (version == 1 ? 2 : 4); i++)
        fputc((int)((strlen(dictionary) + 1) >> 8 * i & 0xff), file);
    fprintf(file, "%s\n", dictionary);
    fwrite(values, 1, bytes, file);
    fclose(file);
}

static bool read_file(struct dense_rows *rows, struct failure *failure)
{
    struct matrix_input input;
    *rows = (struct dense_rows){0};
    const bool ok = matrix_input_open(&input, MPI_COMM_WORLD, path, failure) &&
                    dense_rows_create(rows, matrix_input_rows(&input), input.header.columns, 2) &&
                    dense_rows_read(rows, &input, failure);
    matrix_input_close(&input);
    return ok;
}

static void check_values(void)
{
    static const struct {
        int version;
        const char *dictionary, *stored;
        size_t bytes;
        double real, imaginary;
    } cases[] = {
        {1, DICTIONARY("'<f8'", "(1, 1)"), "\0\0\0\0\0\0\xf8\x3f", 8, 1.5, 0},
        {2, DICTIONARY("'>f8'", "(1,)"), "\xbf\xf8\0\0\0\0\0\0", 8, -1.5, 0},
        {3, DICTIONARY("'<f4'", "(1L, 1L)"), "\0\0\xc0\x3f", 4, 1.5, 0},
        {1, DICTIONARY("'>c8'", "(1,1,)"), "\x3f\xc0\0\0\xc0\0\0\0", 8, 1.5, -2},
        {1, DICTIONARY("'<c16'", "( 1 , )"), "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x40", 16, 0, 2},
        {1, DICTIONARY("'|i1'", "(1,)"), "\x80", 1, -128, 0},
        {1, DICTIONARY("'|u1'", "(1,)"), "\x80", 1, 128, 0},
        {1, DICTIONARY("'|b1'", "(1,)"), "\x01", 1, 1, 0},
        {1, DICTIONARY("'>i2'", "(1,)"), "\xff\xfe", 2, -2, 0},
        {1, DICTIONARY("'<u4'", "(1,)"), "\xff\xff\xff\xff", 4, 0x1p32 - 1, 0},
        {1, DICTIONARY("'<i8'", "(1,)"), "\0\0\0\0\0\0\0\x80", 8, -0x1p63, 0},
        {1, "{\"shape\":(1,),\"fortran_order\":True,\"descr\":\"<i2\"}", "\x07\0", 2, 7, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct dense_rows rows;
        struct failure failure = {""};
        write_file(cases[i].version, cases[i].dictionary, cases[i].stored, cases[i].bytes);
        CHECK_WITH(read_file(&rows, &failure), failure.message);
        if (rank == 0)
            CHECK_WITH(rows.values[0] == cases[i].real && rows.values[1] == cases[i].imaginary,
                       cases[i].dictionary);
        dense_rows_free(&rows);
    }
}

/* Each value is its own position in the file. */
static void check_places(int m, int n, bool by_columns)
{
    char dictionary[100];
    const size_t count = (size_t)m * (size_t)n;
    int32_t *const values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = (int32_t)i;
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '=i4', 'fortran_order': %s, 'shape': (%d, %d)}",
             by_columns ? "True" : "False", m, n);
    write_file(1, dictionary, values, count * sizeof *values);
    free(values);

    struct dense_rows rows;
    struct failure failure = {""};
    int64_t right = 0;
    CHECK_WITH(read_file(&rows, &failure), failure.message);
    for (int64_t j = 0; j < rows.columns; j++)
        for (int64_t k = 0, i = rows.split.first; k < rows.split.count; k++, i++)
            right +=
                dense_rows_column(&rows, j)[2 * k] == (double)(by_columns ? i + j * m : j + i * n);
    CHECK_WITH(rows.split.count <= m / ranks + 1, "a rank holds only its share");
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK_WITH(right == (int64_t)count, dictionary);
    dense_rows_free(&rows);
}

static void check_refusals(void)
{
    static const float values[] = {1, 2, 3, 4, 5, __builtin_nanf("")};
    static const struct {
        int version;
        const char *dictionary, *cause;
    } cases[] = {
        {1, DICTIONARY("'=f4'", "(3, 2)"), "row 3, column 2, counting from 1, is not finite"},
        {1, DICTIONARY("'<f4'", "(7,)"), "take 28 bytes, but 24 follow it; the file is cut short"},
        {1, DICTIONARY("'<f4'", "(5,)"), "save one array to a file"},
        {1, DICTIONARY("'<f8'", "(1000000, 1000000)"), "cut short"},
        {1, DICTIONARY("'<f8'", "(4000000000, 4000000000)"), "too large"},
        {1, DICTIONARY("'<f8'", "(99999999999999999999, 0)"), "too large"},
        {1, DICTIONARY("'<f4'", "(1, 2, 3)"), "3 dimensions"},
        {1, DICTIONARY("'<f4'", "()"), "0 dimensions"},
        {1, DICTIONARY("'<f4'", "(-6,)"), "not a dictionary"},
        {1, DICTIONARY("'<f2'", "(12,)"), "'<f2' cannot be read; convert"},
        {1, DICTIONARY("'|O'", "()"), "scipy.io.mmwrite"},
        {1, DICTIONARY("[('x', '<f4')]", "(6,)"), "records"},
        {1, "{'descr': '<f4', 'shape': (6,)}", "not a dictionary"},
        {1, "{'descr': '<f4", "not a dictionary"},
        {4, DICTIONARY("'<f4'", "(6,)"), "version is 4"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct dense_rows rows;
        struct failure failure = {""};
        write_file(cases[i].version, cases[i].dictionary, values, sizeof values);
        CHECK_WITH(!read_file(&rows, &failure), cases[i].dictionary);
        CHECK_WITH(strstr(failure.message, path) && strstr(failure.message, cases[i].cause),
                   failure.message);
        dense_rows_free(&rows);
    }
}

static void check_shapes(void)
{
    /* The long ones take several tiles in each direction. */
    static const int shapes[][2] = {{0, 3}, {3, 0}, {2, 5}, {200000, 1}, {50, 4100}, {12400, 17}};
    for (int i = 0; i < 2 * COUNT(shapes); i++)
        check_places(shapes[i / 2][0], shapes[i / 2][1], i % 2);
}

static const struct plain_test tests[] = {
    TEST(check_values), TEST(check_shapes), TEST(check_refusals), {0}};
static const struct suite all[] = {{"npy", tests}, {0}};

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    run_plain_tests(all, read_selection(argc - 1, argv + 1));
    if (rank == 0)
        remove(path);
    MPI_Finalize();
    return 0;
}

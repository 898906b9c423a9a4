/* The Matrix Market reader, on files as people save them and on malformed ones. */
#include "files/matrix_market.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BANNER "%%MatrixMarket matrix "
#define SPARSE BANNER "coordinate real general\n"
#define ARRAY BANNER "array real general\n"
/* A 2 x 2 matrix, row by row. */
struct matrix {
    double real[4], imaginary[4];
};

/* Each of these is the matrix [1.5 0; -250 4]. */
static const char *const spellings[] = {
    SPARSE "2 2 3\n1 1 1.5\n2 1 -250\n2 2 4\n",
    SPARSE "2 2 3\n1 1 1.5\n2 1 -250\n2 2 4",
    SPARSE "2 2 5\n2 2 1\n1 2 0\n2 1 -250\n1 1 1.5\n2 2 3\n",
    SPARSE "\n% a comment\n \t\n2 2 3\n\n1 1 1.5 % why\n% more\n2 1 -250\n2 2 4%\n\n\n% end\n",
    SPARSE "\t2\t2\t3\t\n  +1   01\t+1.5 \n2 1 -.25E+3\n2 2 4.\n",
    SPARSE "2 2 3\n1 1 0.15D+01\n2 1 -2.5d2\n2 2 0.4+001\n",
    SPARSE "2 2 3\n1 1 1,5\n2 1 -2,500e+02\n2 2 4,0000\n",
    SPARSE "2 2 3\n1.0e+00 1.0e+00 1.5e+00\n2.0 1.0 -250.0\n2 2 4\n",
    SPARSE "% M\xFCller, M\xC3\xBCller, 100%s %n\n2 2 3\n1 1 1.5\n2 1 -250\n2 2 4\n",
    BANNER "coordinate real general\r\n\r\n2 2 3\r\n1 1 1.5\r\n2 1 -250\r\n2 2 4\r\n",
    BANNER "coordinate real general\r2 2 3\r1 1 1.5\r2 1 -250\r2 2 4\r",
    "\xEF\xBB\xBF" ARRAY "2 2\n1.5\n-250\n0\n4\n",
    "\xEF\xBB\xBF\n% a title\n " ARRAY "2 2\n1.5\n-250\n0\n4\n",
    BANNER "array real general % \xC2\xB5m\n2\xC2\xA0 2\n\xC2\xA0+1.5\n-250\n0\n4\n",
    "%%MATRIXMARKET Matrix ARRAY Double GENERAL\n2 2\n1.5\n-250\n0\n4\n",
    "%MatrixMarket\tmatrix\tarray\treal\tgeneral \n2 2\n1.5\n-250\n0\n4\n",
};

static const struct {
    const char *text;
    struct matrix matrix;
} kinds[] = {
    {BANNER "coordinate integer symmetric\n2 2 2\n1 1 3\n2 1 -7\n", {{3, -7, -7, 0}, {0}}},
    {BANNER "coordinate integer symmetric\n2 2 2\n1 1 3\n1 2 -7\n", {{3, -7, -7, 0}, {0}}},
    {BANNER "coordinate real skew-symmetric\n2 2 2\n1 2 5\n2 2 0\n", {{0, 5, -5, 0}, {0}}},
    {BANNER "coordinate real hermitian\n2 2 1\n2 1 5\n", {{0, 5, 5, 0}, {0}}},
    {BANNER "coordinate pattern general\n2 2 2\n1 2\n2 2\n", {{0, 1, 0, 1}, {0}}},
    {BANNER "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", {{1, 1, 1, 0}, {0}}},
    {BANNER "coordinate complex general\n2 2 1\n2 1 3 4\n", {{0, 0, 3, 0}, {0, 0, 4, 0}}},
    {BANNER "coordinate complex symmetric\n2 2 1\n2 1 3 4\n", {{0, 3, 3, 0}, {0, 4, 4, 0}}},
    {BANNER "coordinate complex hermitian\n2 2 1\n2 1 3 4\n", {{0, 3, 3, 0}, {0, -4, 4, 0}}},
    {BANNER "coordinate complex hermitian\n2 2 1\n1 2 3 4\n", {{0, 3, 3, 0}, {0, 4, -4, 0}}},
    {BANNER "coordinate complex hermitian\n2 2 1\n1 1 3 1e-17\n", {{3}, {1e-17}}},
    {BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 3 4\n", {{0, -3, 3, 0}, {0, -4, 4, 0}}},
    {BANNER "array unsigned-integer symmetric\n2 2\n1\n2\n3\n", {{1, 2, 2, 3}, {0}}},
    {BANNER "array real skew-symmetric\n2 2\n2\n", {{0, -2, 2, 0}, {0}}},
    {BANNER "array complex hermitian\n2 2\n1 0\n2 5\n3 0\n", {{1, 2, 2, 3}, {0, -5, 5, 0}}},
    {ARRAY "2 2\n0.5-300\n1.7976931348623157e308\n5e-324\n0,125\n",
     {{0.5e-300, 5e-324, 1.7976931348623157e308, 0.125}, {0}}},
    {SPARSE "2 2 0\n", {{0}, {0}}},
};

static const struct {
    const char *text, *message;
} malformed[] = {
    {"\n", "a.mtx:1: the file ends with no banner"},
    {"2 2 1\n1 1 1\n", "a.mtx:1: a Matrix Market file starts with a banner"},
    {"\x1F\x8B\x08", "a.mtx:1: byte 0x1f is not plain text"},
    {BANNER "coordinate real\n", "a.mtx:1: the banner needs five words"},
    {"%%MatrixMarket %s%n array real general\n", "a.mtx:1: the banner has '%s%n' where it needs"},
    {BANNER "array real skew symmetric\n", "real general', but has 6"},
    {BANNER "sparse real general\n", "'sparse' where it needs coordinate or array"},
    {BANNER "array float general\n", "'float' where it needs real, integer"},
    {BANNER "array real upper\n", "'upper' where it needs general, symmetric"},
    {BANNER "array pattern general\n", "a.mtx:1: a pattern has no values"},
    {BANNER "coordinate pattern skew-symmetric\n", "a.mtx:1: a pattern has no values"},
    {SPARSE "% only this\n", "a.mtx:2: the file ends before the line with its sizes"},
    {SPARSE "2 2\n", "a.mtx:2: expected the sizes, 'rows columns entries', but found 2 words"},
    {ARRAY "2 2 4\n", "a.mtx:2: expected the sizes, 'rows columns', but found 3 words"},
    {SPARSE "-2 2 1\n", "a.mtx:2: the number of rows '-2' is not a whole number"},
    {SPARSE "2 nan 1\n", "a.mtx:2: the number of columns 'nan' is not a whole number"},
    {SPARSE "2 2 99999999999999999999\n", "entries '99999999999999999999' is too large"},
    {ARRAY "4000000000 4000000000\n", "a.mtx:2: an array of 4000000000 x 4000000000 is too large"},
    {BANNER "array real symmetric\n2 3\n", "a.mtx:2: a matrix of 2 x 3 is not square"},
    {SPARSE "2 2 2\n1 1 1\n", "a.mtx:3: the file ends after 1 of the 2 entries that line 2"},
    {SPARSE "2 2 2\n1 1 1\n2 2", "a.mtx:4: expected one entry, 'row column value', but found 2"},
    {SPARSE "2 2 1\n1 1 1\n\n2 2 1\n", "a.mtx:5: the file goes on after the 1 entries"},
    {SPARSE "2 2 1\n1 1 1 2 3 4 5 6 7\n", "a.mtx:3: expected one entry, 'row column value', but"},
    {SPARSE "2 2 1\n1,1,1\n", "a.mtx:3: expected one entry, 'row column value', but found 1 word"},
    {ARRAY "2 2\n1 2\n3 4\n", "a.mtx:3: expected one entry, 'value', but found 2 words"},
    {SPARSE "2 2 1\n0 1 1\n", "a.mtx:3: row 0 is not between 1 and 2; Matrix Market counts from 1"},
    {SPARSE "2 2 1\r\n\r\n1 3 1\r\n", "a.mtx:4: column 3 is not between 1 and 2"},
    {SPARSE "2 2 1\r\r\n1.5 1 1\r\r\n", "a.mtx:3: the row '1.5' is not a whole number"},
    {SPARSE "2 2 1\n1 1 one\n", "a.mtx:3: 'one' is not a number"},
    {SPARSE "2 2 1\n1 1 1.5e\n", "a.mtx:3: '1.5e' is not a number"},
    {SPARSE "2 2 1\n1 1 1.5-2\n", "a.mtx:3: '1.5-2' is not a number"},
    {SPARSE "2 2 1\n1 1 1,234.5\n", "a.mtx:3: '1,234.5' is not a number"},
    {SPARSE "2 2 1\n1 1 -1,234\n", "a.mtx:3: the comma in '-1,234' may mark decimals or thousands"},
    {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
     "a.mtx:4: this entry is above the diagonal and that of line 3 is below it"},
    {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "a.mtx:3: a skew-symmetric matrix"},
    {BANNER "coordinate complex hermitian\n2 2 1\n1 1 1 1\n", "a.mtx:3: a Hermitian matrix has a"},
};

static bool read_file(FILE *file, struct matrix *matrix, struct failure *failure)
{
    struct market_reader reader;
    if (!market_begin(&reader, file, "a.mtx", failure))
        return false;
    if (reader.header.rows != 2 || reader.header.columns != 2)
        return FAIL(failure, "the sizes were misread");
    for (int count = 1; count > 0;) {
        struct entry entries[2];
        if (!market_next(&reader, entries, &count, failure))
            return false;
        for (int i = 0; i < count; i++) {
            matrix->real[2 * entries[i].row + entries[i].column] += entries[i].value[0];
            matrix->imaginary[2 * entries[i].row + entries[i].column] += entries[i].value[1];
        }
    }
    return true;
}

static bool read_text(const char *text, struct matrix *matrix, struct failure *failure)
{
    char *const copy = strdup(text);
    FILE *const file = copy ? fmemopen(copy, strlen(copy), "r") : NULL;
    if (!file)
        abort();
    *matrix = (struct matrix){0};
    const bool ok = read_file(file, matrix, failure);
    fclose(file);
    free(copy);
    return ok;
}

static void expect_matrix(const char *text, const struct matrix *expected)
{
    struct matrix matrix;
    struct failure failure = {""};
    CHECK_WITH(read_text(text, &matrix, &failure), failure.message);
    for (int i = 0; i < 4; i++)
        CHECK_WITH(matrix.real[i] == expected->real[i] &&
                       matrix.imaginary[i] == expected->imaginary[i],
                   text);
}

static void expect_refusal(const char *text, const char *message)
{
    struct matrix matrix;
    struct failure failure = {""};
    CHECK_WITH(!read_text(text, &matrix, &failure), text);
    CHECK_WITH(strstr(failure.message, message) != NULL, failure.message);
}

/* Comments and blanks may be of any length, and a word may not. */
static void check_long_lines(void)
{
    static char text[300000];
    snprintf(text, sizeof text, "%s%%%0100000d\n2 2 1\n1 1%100000d\n", SPARSE, 0, 7);
    expect_matrix(text, &(const struct matrix){{7}, {0}});
    snprintf(text, sizeof text, "%s2 2 1\n1 1 %0*d\n", SPARSE, MAX_WORD_LENGTH, 7);
    expect_matrix(text, &(const struct matrix){{7}, {0}});
    snprintf(text, sizeof text, "%s2 2 1\n1 1 %0*d\n", SPARSE, MAX_WORD_LENGTH + 1, 7);
    expect_refusal(text, "a.mtx:3: a word is longer than 1024 characters");
}

static void check_spellings(void)
{
    for (size_t i = 0; i < COUNT(spellings); i++)
        expect_matrix(spellings[i], &(const struct matrix){{1.5, 0, -250, 4}, {0}});
}

static void check_kinds(void)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        expect_matrix(kinds[i].text, &kinds[i].matrix);
}

static void check_malformed(void)
{
    for (size_t i = 0; i < COUNT(malformed); i++)
        expect_refusal(malformed[i].text, malformed[i].message);
}

static const struct plain_test tests[] = {
    TEST(check_spellings), TEST(check_kinds), TEST(check_malformed), TEST(check_long_lines), {0}};
static const struct suite all[] = {{"reader", tests}, {0}};

int main(int argc, char **argv)
{
    run_plain_tests(all, read_selection(argc - 1, argv + 1));
    return 0;
}

/* The Matrix Market parser: the banner, the size line, then one entry a line. */
#include "files/matrix_market.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A word that the banner may hold in one place. Each list ends with NULL. */
struct keyword {
    const char *word;
    int value;
};

static const struct keyword objects[] = {{"matrix", 0}, {NULL, 0}};
static const struct keyword formats[] = {
    {"coordinate", MATRIX_COORDINATE}, {"array", MATRIX_ARRAY}, {NULL, 0}};
static const struct keyword fields[] = {{"real", MATRIX_REAL},
                                        {"double", MATRIX_REAL},
                                        {"integer", MATRIX_REAL},
                                        {"unsigned-integer", MATRIX_REAL},
                                        {"complex", MATRIX_COMPLEX},
                                        {"pattern", MATRIX_PATTERN},
                                        {NULL, 0}};
static const struct keyword symmetries[] = {{"general", MATRIX_GENERAL},
                                            {"symmetric", MATRIX_SYMMETRIC},
                                            {"skew-symmetric", MATRIX_SKEW},
                                            {"hermitian", MATRIX_HERMITIAN},
                                            {NULL, 0}};

#define BANNER_EXAMPLE "'%%%%MatrixMarket matrix coordinate real general'"

static bool look_up(const struct text_reader *text, int index, const struct keyword *keywords,
                    const char *allowed, int *value, struct failure *failure)
{
    for (; keywords->word; keywords++) {
        if (strcasecmp(text->words[index], keywords->word) == 0) {
            *value = keywords->value;
            return true;
        }
    }
    return FAIL_AT(text, failure, "the banner has '%.60s' where it needs %s", text->words[index],
                   allowed);
}

/* Moves to the banner, past a byte-order mark and any comments that were put above it. */
static bool find_banner(struct text_reader *text, struct failure *failure)
{
    static const char mark[] = "\xEF\xBB\xBF";
    while (text_reader_next(text, EOF, failure)) {
        if (text->count == 0)
            return FAIL_AT(text, failure, "the file ends with no banner such as " BANNER_EXAMPLE);
        const char *word = text->words[0];
        if (strncmp(word, mark, strlen(mark)) == 0)
            word += strlen(mark);
        /* Programs that hand the banner to printf as its format write a single %. */
        const size_t percents = strspn(word, "%");
        if (percents > 0 && strcasecmp(word + percents, "MatrixMarket") == 0)
            return true;
        if (percents == 0 && *word)
            return FAIL_AT(text, failure,
                           "a Matrix Market file starts with a banner such as " BANNER_EXAMPLE);
    }
    return false;
}

static bool read_banner(struct text_reader *text, struct matrix_header *header,
                        struct failure *failure)
{
    if (!find_banner(text, failure))
        return false;
    const bool ends_in_comment = text->count > 5 && text->words[5][0] == '%';
    if (text->count != 5 && !ends_in_comment)
        return FAIL_AT(text, failure,
                       "the banner needs five words, as in " BANNER_EXAMPLE ", but has %" PRId64,
                       text->count);
    int object = 0, format = 0, field = 0, symmetry = 0;
    if (!look_up(text, 1, objects, "matrix", &object, failure) ||
        !look_up(text, 2, formats, "coordinate or array", &format, failure) ||
        !look_up(text, 3, fields, "real, integer, complex or pattern", &field, failure) ||
        !look_up(text, 4, symmetries, "general, symmetric, skew-symmetric or hermitian", &symmetry,
                 failure))
        return false;
    if (field == MATRIX_PATTERN && (format == MATRIX_ARRAY || symmetry == MATRIX_SKEW))
        return FAIL_AT(text, failure, "a pattern has no values, so it cannot be %s",
                       format == MATRIX_ARRAY ? "an array" : "skew-symmetric");
    header->format = (enum matrix_format)format;
    header->field = (enum matrix_field)field;
    header->symmetry = (enum matrix_symmetry)symmetry;
    return true;
}

/* The row of the first value that an array stores in a column. */
static int64_t top_row(const struct matrix_header *header, int64_t column)
{
    return header->symmetry == MATRIX_GENERAL ? 0 : column + (header->symmetry == MATRIX_SKEW);
}

static bool count_array_values(const struct text_reader *text, struct matrix_header *header,
                               struct failure *failure)
{
    if (__builtin_mul_overflow(header->rows, header->columns, &header->stored))
        return FAIL_AT(text, failure, "an array of %" PRId64 " x %" PRId64 " is too large",
                       header->rows, header->columns);
    if (header->symmetry != MATRIX_GENERAL) {
        const int64_t below = (header->stored - header->rows) / 2;
        header->stored = header->symmetry == MATRIX_SKEW ? below : below + header->rows;
    }
    return true;
}

static bool read_sizes(struct text_reader *text, struct matrix_header *header,
                       struct failure *failure)
{
    const bool array = header->format == MATRIX_ARRAY;
    if (!text_reader_next(text, '%', failure))
        return false;
    if (text->count == 0)
        return FAIL_AT(text, failure, "the file ends before the line with its sizes");
    if (text->count != (array ? 2 : 3))
        return FAIL_AT(text, failure, "expected the sizes, '%s', but found %" PRId64 " word%s",
                       array ? "rows columns" : "rows columns entries", text->count,
                       text->count == 1 ? "" : "s");
    header->size_line = text->line;
    if (!text_reader_natural(text, 0, "number of rows", &header->rows, failure) ||
        !text_reader_natural(text, 1, "number of columns", &header->columns, failure))
        return false;
    if (header->symmetry != MATRIX_GENERAL && header->rows != header->columns)
        return FAIL_AT(text, failure,
                       "a matrix of %" PRId64 " x %" PRId64
                       " is not square, so its banner must say 'general'",
                       header->rows, header->columns);
    return array ? count_array_values(text, header, failure)
                 : text_reader_natural(text, 2, "number of entries", &header->stored, failure);
}

bool market_begin(struct market_reader *reader, FILE *file, const char *name,
                  struct failure *failure)
{
    *reader = (struct market_reader){.text = {.file = file, .name = name}};
    if (!read_banner(&reader->text, &reader->header, failure) ||
        !read_sizes(&reader->text, &reader->header, failure))
        return false;
    reader->row = top_row(&reader->header, 0);
    return true;
}

static bool read_index(const struct text_reader *text, int word, const char *what, int64_t extent,
                       int64_t *index, struct failure *failure)
{
    if (!text_reader_natural(text, word, what, index, failure))
        return false;
    if (*index < 1 || *index > extent)
        return FAIL_AT(text, failure, "%s %" PRId64 " is not between 1 and %" PRId64 "%s", what,
                       *index, extent, *index == 0 ? "; Matrix Market counts from 1" : "");
    --*index;
    return true;
}

/* Finds where the present line's entry belongs. An array runs down its columns. */
static bool read_place(struct market_reader *reader, struct entry *entry, struct failure *failure)
{
    const struct matrix_header *const header = &reader->header;
    if (header->format == MATRIX_COORDINATE)
        return read_index(&reader->text, 0, "row", header->rows, &entry->row, failure) &&
               read_index(&reader->text, 1, "column", header->columns, &entry->column, failure);
    entry->row = reader->row;
    entry->column = reader->column;
    if (++reader->row == header->rows)
        reader->row = top_row(header, ++reader->column);
    return true;
}

static bool read_entry(struct market_reader *reader, struct entry *entry, struct failure *failure)
{
    static const char *const value_names[] = {
        [MATRIX_REAL] = "value", [MATRIX_COMPLEX] = "real imaginary", [MATRIX_PATTERN] = ""};
    static const int value_words[] = {
        [MATRIX_REAL] = 1, [MATRIX_COMPLEX] = 2, [MATRIX_PATTERN] = 0};
    const struct text_reader *const text = &reader->text;
    const enum matrix_field field = reader->header.field;
    const int indices = reader->header.format == MATRIX_COORDINATE ? 2 : 0;
    const int values = value_words[field];
    if (text->count != indices + values)
        return FAIL_AT(text, failure, "expected one entry, '%s%s%s', but found %" PRId64 " word%s",
                       indices ? "row column" : "", indices && values ? " " : "",
                       value_names[field], text->count, text->count == 1 ? "" : "s");
    *entry = (struct entry){.value = {1, 0}};
    bool ok = read_place(reader, entry, failure);
    for (int part = 0; ok && part < values; part++)
        ok = text_reader_real(text, indices + part, &entry->value[part], failure);
    return ok;
}

static bool check_diagonal(const struct market_reader *reader, const struct entry *entry,
                           struct failure *failure)
{
    const double real = entry->value[0], imaginary = entry->value[1];
    if (reader->header.symmetry == MATRIX_SKEW && (real != 0 || imaginary != 0))
        return FAIL_AT(&reader->text, failure, "a skew-symmetric matrix has a zero diagonal");
    /* A computed diagonal often keeps an imaginary part of the size of rounding errors. */
    if (reader->header.symmetry == MATRIX_HERMITIAN && fabs(imaginary) > 1e-12 * fabs(real))
        return FAIL_AT(&reader->text, failure, "a Hermitian matrix has a real diagonal");
    return true;
}

/* Either triangle may be given. With both, an entry and its mirror image could be meant as one
 * value or as two that add up. */
static bool check_triangle(struct market_reader *reader, const struct entry *entry,
                           struct failure *failure)
{
    const bool above = entry->row < entry->column;
    reader->triangle_line[above] = reader->text.line;
    if (reader->triangle_line[!above] == 0)
        return true;
    return FAIL_AT(&reader->text, failure,
                   "this entry is %s the diagonal and that of line %" PRId64
                   " is %s it; list one triangle, or both with 'general' in the banner",
                   above ? "above" : "below", reader->triangle_line[!above],
                   above ? "below" : "above");
}

static struct entry mirror(const struct entry *entry, enum matrix_symmetry symmetry)
{
    const double real = entry->value[0], imaginary = entry->value[1];
    return (struct entry){.row = entry->column,
                          .column = entry->row,
                          .value = {symmetry == MATRIX_SKEW ? -real : real,
                                    symmetry == MATRIX_SYMMETRIC ? imaginary : -imaginary}};
}

bool market_next(struct market_reader *reader, struct entry entries[2], int *count,
                 struct failure *failure)
{
    const struct matrix_header *const header = &reader->header;
    struct text_reader *const text = &reader->text;
    *count = 0;
    if (!text_reader_next(text, '%', failure))
        return false;
    if (reader->taken == header->stored)
        return text->count == 0 || FAIL_AT(text, failure,
                                           "the file goes on after the %" PRId64
                                           " entries that line %" PRId64 " announces",
                                           header->stored, header->size_line);
    if (text->count == 0)
        return FAIL_AT(text, failure,
                       "the file ends after %" PRId64 " of the %" PRId64
                       " entries that line %" PRId64 " announces",
                       reader->taken, header->stored, header->size_line);
    if (!read_entry(reader, &entries[0], failure))
        return false;
    reader->taken++;
    *count = 1;
    if (header->symmetry == MATRIX_GENERAL)
        return true;
    if (entries[0].row == entries[0].column)
        return check_diagonal(reader, &entries[0], failure);
    entries[(*count)++] = mirror(&entries[0], header->symmetry);
    return check_triangle(reader, &entries[0], failure);
}

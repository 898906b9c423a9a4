/* Parses and writes the header of a .npy file, and decodes its values. */
#include "files/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

/* A matrix's dictionary takes about a hundred bytes. */
enum { MAGIC_BYTES = 6, LONGEST_DICTIONARY = 10000, LONGEST_STRING = 31 };

/* Moves past white space and then, if it comes next, past the word. */
static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static bool take_string(const char **at, char text[LONGEST_STRING + 1])
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    const char *const end = strchr(*at, (*at)[-1]);
    if (!end || end - *at > LONGEST_STRING)
        return false;
    for (; *at < end; ++*at)
        *text++ = (char)(isprint((unsigned char)**at) ? **at : '?');
    *text = '\0';
    ++*at;
    return true;
}

/* Python 2 put an L after a long integer. */
static bool take_shape(const char **at, struct npy_header *header)
{
    if (!take(at, "("))
        return false;
    header->rows = header->columns = 1;
    for (header->dimensions = 0; !take(at, ")"); header->dimensions++) {
        char *end = NULL;
        if (!isdigit((unsigned char)**at))
            return false;
        *(header->dimensions == 0 ? &header->rows : &header->columns) = strtoll(*at, &end, 10);
        *at = end + (*end == 'L');
        if (!take(at, ",") && **at != ')')
            return false;
    }
    return true;
}

/* A list in place of the type's string describes records. */
static bool parse_dictionary(const char *at, struct npy_header *header,
                             char type[LONGEST_STRING + 1], bool *has_records)
{
    bool has_type = false, has_order = false, has_shape = false;
    if (!take(&at, "{"))
        return false;
    while (!take(&at, "}")) {
        char key[LONGEST_STRING + 1];
        bool ok = take_string(&at, key) && take(&at, ":");
        if (ok && strcmp(key, "descr") == 0) {
            *has_records = take(&at, "[");
            ok = has_type = !*has_records && take_string(&at, type);
        } else if (ok && strcmp(key, "fortran_order") == 0) {
            header->by_columns = take(&at, "True");
            ok = has_order = header->by_columns || take(&at, "False");
        } else {
            ok = has_shape = ok && strcmp(key, "shape") == 0 && take_shape(&at, header);
        }
        if (!ok || (!take(&at, ",") && *at != '}'))
            return false;
    }
    return has_type && has_order && has_shape;
}

static bool parse_type(const char *type, struct npy_header *header)
{
    static const char *const known[] = {"f4", "f8", "c8", "c16", "i1", "i2", "i4",
                                        "i8", "u1", "u2", "u4",  "u8", "b1"};
    header->big_endian = *type == '<' ? 0 : *type == '>' || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    type += *type && strchr("<>|=", *type);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(type, known[i]) == 0) {
            header->kind = (unsigned char)*type;
            header->bytes = (int)strtol(type + 1, NULL, 10);
            return true;
        }
    }
    return false;
}

static uint64_t load_bits(const unsigned char *stored, int bytes, bool big_endian)
{
    uint64_t bits = 0;
    for (int i = 0; i < bytes; i++)
        bits = bits << 8 | stored[big_endian ? i : bytes - 1 - i];
    return bits;
}

static bool read_bytes(FILE *file, void *bytes, size_t count, const char *name,
                       struct failure *failure)
{
    return fread(bytes, 1, count, file) == count ||
           FAIL(failure, "%s: %s", name,
                ferror(file) ? strerror(errno) : "the file ends inside its .npy header");
}

static bool read_dictionary(FILE *file, const char *name, char text[LONGEST_DICTIONARY + 1],
                            int64_t *offset, struct failure *failure)
{
    unsigned char start[MAGIC_BYTES + 2], size[4];
    if (!read_bytes(file, start, sizeof start, name, failure))
        return false;
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return FAIL(failure, "%s: this is neither a .npy file nor Matrix Market text", name);
    const int version = start[MAGIC_BYTES], size_bytes = version == 1 ? 2 : 4;
    if (version < 1 || version > 3)
        return FAIL(failure, "%s: the .npy format's version is %d, not 1, 2 or 3", name, version);
    if (!read_bytes(file, size, (size_t)size_bytes, name, failure))
        return false;
    const uint64_t length = load_bits(size, size_bytes, false);
    if (length > LONGEST_DICTIONARY)
        return FAIL(failure, "%s: a .npy header of %" PRIu64 " bytes is too long for a matrix's",
                    name, length);
    text[length] = '\0';
    *offset = (int64_t)(sizeof start + length) + size_bytes;
    return read_bytes(file, text, length, name, failure);
}

/* Bytes after the values are another array that was saved to the same open file, or damage. */
static bool check_length(const struct npy_header *header, int64_t length, const char *name,
                         struct failure *failure)
{
    const int64_t present = length - header->offset, largest = (int64_t)1 << 53;
    int64_t wanted = 0;
    if (header->rows >= largest || header->columns >= largest ||
        __builtin_mul_overflow(header->rows * header->bytes, header->columns, &wanted))
        return FAIL(failure, "%s: an array of %" PRId64 " x %" PRId64 " is too large", name,
                    header->rows, header->columns);
    return present == wanted ||
           FAIL(failure,
                "%s: the header's %" PRId64 " x %" PRId64 " values take %" PRId64
                " bytes, but %" PRId64 " follow it; %s",
                name, header->rows, header->columns, wanted, present,
                present < wanted ? "the file is cut short" : "save one array to a file");
}

bool npy_read_header(FILE *file, int64_t length, const char *name, struct npy_header *header,
                     struct failure *failure)
{
    char text[LONGEST_DICTIONARY + 1], type[LONGEST_STRING + 1] = "";
    bool has_records = false;
    *header = (struct npy_header){0};
    if (!read_dictionary(file, name, text, &header->offset, failure))
        return false;
    if (!parse_dictionary(text, header, type, &has_records))
        return FAIL(failure, "%s: %s", name,
                    has_records ? "the array holds records, not numbers"
                                : "the .npy header is not a dictionary of descr, fortran_order "
                                  "and shape");
    if (!parse_type(type, header))
        return FAIL(failure, "%s: values of the type '%s' cannot be read; %s", name, type,
                    strchr(type, 'O') ? "for a SciPy sparse matrix, use scipy.io.mmwrite"
                                      : "convert them to float64 or complex128");
    if (header->dimensions < 1 || header->dimensions > 2)
        return FAIL(failure, "%s: the array has %d dimensions, not 1 or 2", name,
                    header->dimensions);
    return check_length(header, length, name, failure);
}

struct matrix_header npy_as_matrix(const struct npy_header *header)
{
    return (struct matrix_header){.format = MATRIX_ARRAY,
                                  .field = header->kind == 'c' ? MATRIX_COMPLEX : MATRIX_REAL,
                                  .rows = header->rows,
                                  .columns = header->columns,
                                  .stored = header->rows * header->columns};
}

static double load_real(const unsigned char *stored, int bytes, bool big_endian)
{
    if (bytes == sizeof(float)) {
        const union {
            uint32_t bits;
            float real;
        } narrow = {(uint32_t)load_bits(stored, sizeof(float), big_endian)};
        return narrow.real;
    }
    const union {
        uint64_t bits;
        double real;
    } wide = {load_bits(stored, sizeof(double), big_endian)};
    return wide.real;
}

void npy_decode(const struct npy_header *header, const unsigned char *stored, double value[2])
{
    const int bytes = header->kind == 'c' ? header->bytes / 2 : header->bytes;
    value[1] = header->kind == 'c' ? load_real(stored + bytes, bytes, header->big_endian) : 0;
    if (header->kind == 'c' || header->kind == 'f') {
        value[0] = load_real(stored, bytes, header->big_endian);
        return;
    }
    const uint64_t bits = load_bits(stored, bytes, header->big_endian),
                   sign = (uint64_t)1 << (8 * bytes - 1);
    value[0] = header->kind == 'i' && bits & sign ? -(double)(sign - (bits - sign)) : (double)bits;
}

void npy_write_header(FILE *file, int64_t rows, int64_t columns, int parts, bool as_vector)
{
    enum { DICTIONARY = NPY_WRITTEN_HEADER - MAGIC_BYTES - 4 };
    char second[24] = "", dictionary[DICTIONARY];
    if (!as_vector)
        snprintf(second, sizeof second, " %" PRId64, columns);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%s', 'fortran_order': True, 'shape': (%" PRId64 ",%s), }",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', parts == 1 ? "f8" : "c16", rows,
             second);
    fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, DICTIONARY, 0, DICTIONARY - 1, dictionary);
}

/* Splits text into words and parses numbers as other programs print them. The command never calls
 * setlocale, so strtod and the character classes are those of "C". */
#include "files/text_reader.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

void text_reader_describe(const struct text_reader *reader, struct failure *failure,
                          const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(failure->message, sizeof failure->message, "%s:%" PRId64 ": %s", reader->name,
             reader->line > 0 ? reader->line : 1, cause);
}

/* The next character, with every kind of line end as '\n', and the no-break space of text that was
 * pasted from a web page as ' '. */
static int next_character(FILE *file)
{
    int c = getc_unlocked(file);
    if (c == 0xC2) {
        const int second = getc_unlocked(file);
        if (second == 0xA0)
            return ' ';
        ungetc(second, file);
    }
    if (c != '\r')
        return c;
    /* CRLF that was written in text mode again has become CR CR LF. */
    while (c == '\r')
        c = getc_unlocked(file);
    if (c != '\n')
        ungetc(c, file);
    return '\n';
}

/* Splits the line that starts with the character c. */
static bool split_line(struct text_reader *reader, int c, int comment, struct failure *failure)
{
    bool in_comment = false;
    size_t length = 0;
    for (; c != '\n' && c != EOF; c = next_character(reader->file)) {
        if (c < ' ' && !isspace(c))
            return FAIL_AT(reader, failure,
                           "byte 0x%02x is not plain text; unpack a compressed file, and save "
                           "UTF-16 as UTF-8",
                           (unsigned)c);
        in_comment = in_comment || c == comment;
        if (in_comment || c <= ' ') {
            length = 0;
            continue;
        }
        if (length == MAX_WORD_LENGTH)
            return FAIL_AT(reader, failure, "a word is longer than %d characters", MAX_WORD_LENGTH);
        reader->count += length == 0;
        if (reader->count <= MAX_WORDS) {
            char *const word = reader->words[reader->count - 1];
            word[length] = (char)c;
            word[length + 1] = '\0';
        }
        length++;
    }
    return true;
}

bool text_reader_next(struct text_reader *reader, int comment, struct failure *failure)
{
    reader->count = 0;
    while (reader->count == 0) {
        const int c = next_character(reader->file);
        if (c == EOF)
            break;
        reader->line++;
        if (!split_line(reader, c, comment, failure))
            return false;
    }
    return !ferror(reader->file) || FAIL(failure, "%s: %s", reader->name, strerror(errno));
}

/* Whether the word looks like 12,345, where the comma may also separate thousands. */
static bool may_group_thousands(const char *word)
{
    word += *word == '-' || *word == '+';
    const size_t before = strspn(word, digits);
    return before >= 1 && before <= 3 && word[0] != '0' && word[before] == ',' &&
           strspn(word + before + 1, digits) == 3 && word[before + 4] == '\0';
}

/* Rewrites for strtod a decimal comma, and Fortran's exponents 1.5D+03 and 1.5-300. */
static void respell(const char *word, char *spelled)
{
    for (const char *c = word; *c; c++) {
        const bool bare_exponent = (*c == '+' || *c == '-') && c > word &&
                                   isdigit((unsigned char)c[-1]) && strchr(word, '.') &&
                                   strspn(c + 1, digits) == 3 && c[4] == '\0';
        if (bare_exponent)
            *spelled++ = 'e';
        *spelled++ = (char)(*c == ',' ? '.' : *c == 'D' || *c == 'd' ? 'e' : *c);
    }
    *spelled = '\0';
}

static bool parse_real(const char *word, double *value)
{
    char *end = NULL;
    *value = strtod(word, &end);
    return *end == '\0';
}

bool text_reader_real(const struct text_reader *reader, int index, double *value,
                      struct failure *failure)
{
    const char *const word = reader->words[index];
    if (parse_real(word, value))
        return true;
    if (may_group_thousands(word))
        return FAIL_AT(reader, failure,
                       "the comma in '%s' may mark decimals or thousands; write numbers with a "
                       "decimal point and no grouping",
                       word);
    char spelled[MAX_WORD_LENGTH + 2];
    respell(word, spelled);
    return parse_real(spelled, value) || FAIL_AT(reader, failure, "'%.60s' is not a number", word);
}

bool text_reader_natural(const struct text_reader *reader, int index, const char *what,
                         int64_t *value, struct failure *failure)
{
    const char *const word = reader->words[index];
    char *end = NULL;
    double real = (double)strtoll(word, &end, 10);
    /* Tools that save a whole table in one format write 3 as 3.000e+00. */
    if ((*end && !parse_real(word, &real)) || !(real >= 0) || real != floor(real))
        return FAIL_AT(reader, failure, "the %s '%.60s' is not a whole number from 0 up", what,
                       word);
    if (real >= 0x1p53)
        return FAIL_AT(reader, failure, "the %s '%.60s' is too large", what, word);
    *value = (int64_t)real;
    return true;
}

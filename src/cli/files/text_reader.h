/* Reads a text file line by line as words, in constant memory, and words as numbers. */
#ifndef HOIST_CLI_FILES_TEXT_READER_H
#define HOIST_CLI_FILES_TEXT_READER_H

#include "common/failure.h"

#include <inttypes.h>

enum { MAX_WORDS = 6, MAX_WORD_LENGTH = 1024 };

struct text_reader {
    FILE *file;
    const char *name;
    int64_t line;  /* the number of the line last read, from 1 */
    int64_t count; /* the words on it, of which the first MAX_WORDS are kept; 0 at the end */
    char words[MAX_WORDS][MAX_WORD_LENGTH + 1];
};

/* FAIL, with the file's name and the line last read in front. */
#define FAIL_AT(reader, failure, ...) (text_reader_describe(reader, failure, __VA_ARGS__), false)

__attribute__((format(printf, 3, 4))) void text_reader_describe(const struct text_reader *reader,
                                                                struct failure *failure,
                                                                const char *format, ...);

/* Moves to the next line that has words. Lines end in LF, CRLF or CR. From the character `comment`
 * on, unless that is EOF, the rest of a line is passed over. */
bool text_reader_next(struct text_reader *reader, int comment, struct failure *failure);

/* Reads word `index` as C or Fortran prints a number, with a decimal point or comma. */
bool text_reader_real(const struct text_reader *reader, int index, double *value,
                      struct failure *failure);

/* Reads word `index` as a whole number that is not negative. `what` names it in a message. */
bool text_reader_natural(const struct text_reader *reader, int index, const char *what,
                         int64_t *value, struct failure *failure);

#endif

/* Reads a Matrix Market file as a stream of entries, whatever its format, field and symmetry. It
 * reads once from start to end in constant memory, so the file may be a pipe. Not collective. */
#ifndef HOIST_CLI_FILES_MATRIX_MARKET_H
#define HOIST_CLI_FILES_MATRIX_MARKET_H

#include "files/matrix_header.h"
#include "files/text_reader.h"

struct market_reader {
    struct text_reader text;
    struct matrix_header header;
    int64_t taken;            /* stored entries read so far */
    int64_t row, column;      /* the place of an array's next value */
    int64_t triangle_line[2]; /* the latest lines below and above the diagonal, or 0 */
};

/* Reads the header. The reader borrows `file`, and `name` for its messages. */
bool market_begin(struct market_reader *reader, FILE *file, const char *name,
                  struct failure *failure);

/* Reads one stored entry and sets *count: 1, or 2 with the mirror image that the symmetry implies,
 * or 0 once the file has ended where its header said. Zeros, repeats, NaN and infinity pass. */
bool market_next(struct market_reader *reader, struct entry entries[2], int *count,
                 struct failure *failure);

#endif

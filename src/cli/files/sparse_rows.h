/* One rank's rows of a sparse matrix, read from a file. */
#ifndef HOIST_CLI_FILES_SPARSE_ROWS_H
#define HOIST_CLI_FILES_SPARSE_ROWS_H

#include "files/matrix_input.h"

/* Compressed rows. Positions and columns count from 1, so that the library's messages count as the
 * file does. */
struct sparse_rows {
    struct row_split split;
    int parts; /* doubles in a value: 1, or 2 if the file is complex */
    int64_t entries;
    int64_t *row_starts;
    int64_t *columns;
    double *values;
};

/* The most memory that reading takes, in bytes over all ranks. */
double sparse_rows_bytes(const struct matrix_header *header);

/* Makes room for so many entries in rows whose `split` and `parts` are set. Not collective. Returns
 * false if out of memory. */
bool sparse_rows_allocate(struct sparse_rows *rows, int64_t capacity);

/* Collective. The rows are to be freed also if this fails. */
bool sparse_rows_read(struct sparse_rows *rows, struct matrix_input *input,
                      struct failure *failure);

void sparse_rows_free(struct sparse_rows *rows);

#endif

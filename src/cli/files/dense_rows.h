/* One rank's rows of a dense matrix, such as the right-hand sides. */
#ifndef HOIST_CLI_FILES_DENSE_ROWS_H
#define HOIST_CLI_FILES_DENSE_ROWS_H

#include "files/matrix_input.h"

struct dense_rows {
    struct row_split split;
    int64_t columns;
    int parts;      /* doubles in a value: 1, or 2 for complex */
    double *values; /* column after column */
};

static inline double *dense_rows_column(const struct dense_rows *rows, int64_t column)
{
    return rows->values + column * rows->split.count * rows->parts;
}

/* Makes a matrix of zeros. Not collective. Returns false if out of memory. */
bool dense_rows_create(struct dense_rows *rows, struct row_split split, int64_t columns, int parts);

/* Adds a file's entries to a matrix of the file's shape. Collective. */
bool dense_rows_read(struct dense_rows *rows, struct matrix_input *input, struct failure *failure);

void dense_rows_free(struct dense_rows *rows);

#endif

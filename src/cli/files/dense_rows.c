/* An entry sink that adds a file's entries into dense rows. */
#include "files/dense_rows.h"

#include <stdlib.h>

bool dense_rows_create(struct dense_rows *rows, struct row_split split, int64_t columns, int parts)
{
    *rows = (struct dense_rows){.split = split, .columns = columns, .parts = parts};
    size_t values = 0;
    if (!__builtin_mul_overflow(split.count, columns, &values))
        rows->values = calloc(values > 0 ? values : 1, (size_t)parts * sizeof(double));
    return rows->values != NULL;
}

static bool add_entries(void *self, const struct entry *entries, int count)
{
    const struct dense_rows *const rows = self;
    for (int i = 0; i < count; i++) {
        double *const value = dense_rows_column(rows, entries[i].column) +
                              (entries[i].row - rows->split.first) * rows->parts;
        for (int part = 0; part < rows->parts; part++)
            value[part] += entries[i].value[part];
    }
    return true;
}

bool dense_rows_read(struct dense_rows *rows, struct matrix_input *input, struct failure *failure)
{
    const struct entry_sink sink = {.self = rows, .take = add_entries};
    return matrix_input_distribute(input, &sink, failure);
}

void dense_rows_free(struct dense_rows *rows)
{
    free(rows->values);
    rows->values = NULL;
}

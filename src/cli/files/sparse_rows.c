/* An entry sink that collects a file's entries, and then sorts them into CSR form. */
#include "files/sparse_rows.h"

#include <stdlib.h>
#include <string.h>

/* A rank's entries in coordinate form, in the file's order. */
struct entry_list {
    struct entry *entries;
    size_t count, capacity;
};

static bool append_entries(void *self, const struct entry *entries, int count)
{
    struct entry_list *const list = self;
    const size_t needed = list->count + (size_t)count;
    if (needed > list->capacity) {
        const size_t capacity = needed + needed / 2;
        struct entry *const grown = reallocarray(list->entries, capacity, sizeof *grown);
        if (!grown)
            return false;
        list->entries = grown;
        list->capacity = capacity;
    }
    for (int i = 0; i < count; i++)
        list->entries[list->count++] = entries[i];
    return true;
}

/* A stable counting sort by row. */
static void compress(const struct entry_list *list, const struct sparse_rows *rows)
{
    const struct row_split split = rows->split;
    for (size_t i = 0; i < list->count; i++)
        rows->row_starts[list->entries[i].row - split.first]++;
    /* Each row's start first stands at its end, and moves back as the row fills. */
    for (int64_t row = 0, end = 1; row <= split.count; row++) {
        end += rows->row_starts[row];
        rows->row_starts[row] = end;
    }
    for (size_t i = list->count; i-- > 0;) {
        const struct entry *const entry = &list->entries[i];
        const int64_t place = --rows->row_starts[entry->row - split.first] - 1;
        rows->columns[place] = entry->column + 1;
        memcpy(&rows->values[place * rows->parts], entry->value,
               (size_t)rows->parts * sizeof(double));
    }
}

double sparse_rows_bytes(const struct matrix_header *header)
{
    const double entries = (double)header->stored * (header->symmetry == MATRIX_GENERAL ? 1 : 2);
    const size_t each =
        sizeof(struct entry) + sizeof(int64_t) + (size_t)matrix_parts(header) * sizeof(double);
    return entries * (double)each + (double)header->rows * sizeof(int64_t);
}

bool sparse_rows_allocate(struct sparse_rows *rows, int64_t capacity)
{
    rows->row_starts = calloc((size_t)rows->split.count + 1, sizeof(int64_t));
    rows->columns = calloc((size_t)capacity + 1, sizeof(int64_t));
    rows->values = calloc((size_t)capacity + 1, (size_t)rows->parts * sizeof(double));
    return rows->row_starts && rows->columns && rows->values;
}

bool sparse_rows_read(struct sparse_rows *rows, struct matrix_input *input, struct failure *failure)
{
    const struct row_split split = matrix_input_rows(input);
    *rows = (struct sparse_rows){.split = split, .parts = matrix_parts(&input->header)};
    struct entry_list list = {0};
    const struct entry_sink sink = {.self = &list, .take = append_entries};
    bool ok = matrix_input_distribute(input, &sink, failure);
    if (ok) {
        rows->entries = (int64_t)list.count;
        ok = matrix_input_allocated(input, sparse_rows_allocate(rows, rows->entries), failure);
    }
    if (ok)
        compress(&list, rows);
    free(list.entries);
    return ok;
}

void sparse_rows_free(struct sparse_rows *rows)
{
    free(rows->row_starts);
    free(rows->columns);
    free(rows->values);
    *rows = (struct sparse_rows){0};
}

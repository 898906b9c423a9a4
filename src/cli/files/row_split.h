/* A contiguous row partition in rank order. If the rows do not divide evenly, the first ranks take
 * one more. */
#ifndef HOIST_CLI_FILES_ROW_SPLIT_H
#define HOIST_CLI_FILES_ROW_SPLIT_H

#include <stdint.h>

struct row_split {
    int64_t total;
    int ranks;
    int64_t first; /* this rank's first row, from 0 */
    int64_t count; /* this rank's rows */
};

static inline struct row_split row_split_make(int64_t total, int rank, int ranks)
{
    const int64_t each = total / ranks, longer = total % ranks;
    return (struct row_split){.total = total,
                              .ranks = ranks,
                              .first = rank * each + (rank < longer ? rank : longer),
                              .count = each + (rank < longer)};
}

static inline int row_split_rank(const struct row_split *split, int64_t row)
{
    const int64_t each = split->total / split->ranks, longer = split->total % split->ranks;
    return (int)(each == 0 || row < longer * (each + 1) ? row / (each + 1) : (row - longer) / each);
}

#endif

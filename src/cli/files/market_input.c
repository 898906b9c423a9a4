/* Rank 0 parses a batch of entries, sorts it by the rank that holds each row and scatters it, until
 * the file ends. So the file is read once, only rank 0 needs to see it, and a rank holds its own
 * entries and one batch. */
#include "files/market_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_ENTRIES = 1 << 16 };

struct batch {
    struct entry *entries; /* on rank 0 as parsed, then on every rank its own */
    struct entry *sorted;  /* by rank */
    int *counts;           /* of each rank's entries in `sorted` */
    int *starts;
    MPI_Datatype entry_type;
};

/* Fills a batch. Only at the end of the file does it stay empty. */
static bool parse_batch(struct market_reader *reader, struct entry *entries, int *count,
                        struct failure *failure)
{
    int added = 1;
    while (added > 0 && *count + 2 <= BATCH_ENTRIES) {
        struct entry *const next = &entries[*count];
        if (!market_next(reader, next, &added, failure))
            return false;
        if (added == 0 || (next->value[0] == 0 && next->value[1] == 0))
            continue;
        if (!isfinite(next->value[0]) || !isfinite(next->value[1]))
            return FAIL_AT(&reader->text, failure,
                           "the value in row %" PRId64 ", column %" PRId64
                           " is not finite in double precision",
                           next->row + 1, next->column + 1);
        *count += added;
    }
    return true;
}

static void transpose_batch(struct entry *entries, int count, bool conjugate)
{
    for (int i = 0; i < count; i++) {
        const struct entry e = entries[i];
        entries[i] =
            (struct entry){e.column, e.row, {e.value[0], conjugate ? -e.value[1] : e.value[1]}};
    }
}

/* A stable counting sort, so that repeated entries add up in one order on any number of ranks. */
static void sort_by_rank(const struct batch *batch, int count, struct row_split split)
{
    const int ranks = split.ranks;
    memset(batch->counts, 0, (size_t)ranks * sizeof *batch->counts);
    for (int i = 0; i < count; i++)
        batch->counts[row_split_rank(&split, batch->entries[i].row)]++;
    for (int rank = 0, end = 0; rank < ranks; rank++) {
        end += batch->counts[rank];
        batch->starts[rank] = end;
    }
    for (int i = count - 1; i >= 0; i--) {
        const int rank = row_split_rank(&split, batch->entries[i].row);
        batch->sorted[--batch->starts[rank]] = batch->entries[i];
    }
}

static bool scatter_batches(struct matrix_input *input, const struct batch *batch,
                            const struct entry_sink *sink, struct failure *failure)
{
    for (;;) {
        int count = 0;
        const bool ok =
            input->rank != 0 || parse_batch(&input->reader, batch->entries, &count, failure);
        if (!agree(input->comm, ok, failure))
            return false;
        if (input->transposed)
            transpose_batch(batch->entries, count, input->conjugated);
        if (input->rank == 0)
            sort_by_rank(batch, count, matrix_input_rows(input));
        MPI_Bcast(&count, 1, MPI_INT, 0, input->comm);
        if (count == 0)
            return true;
        int mine = 0;
        MPI_Scatter(batch->counts, 1, MPI_INT, &mine, 1, MPI_INT, 0, input->comm);
        MPI_Scatterv(batch->sorted, batch->counts, batch->starts, batch->entry_type, batch->entries,
                     mine, batch->entry_type, 0, input->comm);
        if (!matrix_input_allocated(input, sink->take(sink->self, batch->entries, mine), failure))
            return false;
    }
}

bool market_input_open(struct matrix_input *input, struct failure *failure)
{
    const bool ok =
        input->rank != 0 || market_begin(&input->reader, input->file, input->path, failure);
    input->header = input->reader.header;
    MPI_Bcast(&input->header, (int)sizeof input->header, MPI_BYTE, 0, input->comm);
    return agree(input->comm, ok, failure);
}

bool market_input_distribute(struct matrix_input *input, const struct entry_sink *sink,
                             struct failure *failure)
{
    struct batch batch = {.entries = calloc(BATCH_ENTRIES, sizeof(struct entry)),
                          .sorted = calloc(BATCH_ENTRIES, sizeof(struct entry)),
                          .counts = calloc((size_t)input->ranks, sizeof(int)),
                          .starts = calloc((size_t)input->ranks, sizeof(int))};
    MPI_Type_contiguous((int)sizeof(struct entry), MPI_BYTE, &batch.entry_type);
    MPI_Type_commit(&batch.entry_type);
    const bool allocated = batch.entries && batch.sorted && batch.counts && batch.starts;
    const bool ok = matrix_input_allocated(input, allocated, failure) &&
                    scatter_batches(input, &batch, sink, failure);
    MPI_Type_free(&batch.entry_type);
    free(batch.entries);
    free(batch.sorted);
    free(batch.counts);
    free(batch.starts);
    return ok;
}

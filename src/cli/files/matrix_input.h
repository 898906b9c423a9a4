/* A Matrix Market or .npy file whose rows are divided among the ranks. Calls are collective unless
 * they say otherwise. */
#ifndef HOIST_CLI_FILES_MATRIX_INPUT_H
#define HOIST_CLI_FILES_MATRIX_INPUT_H

#include "files/matrix_market.h"
#include "files/npy.h"
#include "files/row_split.h"

struct matrix_input {
    MPI_Comm comm;
    int rank, ranks;
    const char *path;
    struct matrix_header header;
    char
        place[PATH_MAX + 24]; /* of the sizes, for messages: the path, and the line if it has one */
    bool transposed, conjugated; /* on reading; the header describes the result */
    int is_npy;
    struct npy_header npy;
    FILE *file;                  /* on rank 0 or, if it is .npy, on all */
    struct market_reader reader; /* on rank 0 */
};

/* This rank's rows. Not collective. */
static inline struct row_split matrix_input_rows(const struct matrix_input *input)
{
    return row_split_make(input->header.rows, input->rank, input->ranks);
}

/* Where entries go. */
struct entry_sink {
    void *self;
    /* Takes some entries of this rank's rows, repeats in the file's order. Returns false if out of
     * memory. */
    bool (*take)(void *self, const struct entry *entries, int count);
};

/* Opens the file and reads its header. The input borrows `path`, and is closed also if this
 * fails. */
bool matrix_input_open(struct matrix_input *input, MPI_Comm comm, const char *path,
                       struct failure *failure);

/* Makes the input that of the transpose, or of the conjugate transpose. Not collective. */
void matrix_input_transpose(struct matrix_input *input, bool conjugate);

/* Fails unless the nodes have the memory for `bytes`, spread evenly over the ranks. */
bool matrix_input_check_memory(const struct matrix_input *input, double bytes,
                               struct failure *failure);

/* Sets the message for a failed allocation, and returns false. Not collective. */
static inline bool matrix_input_no_memory(const struct matrix_input *input, struct failure *failure)
{
    return FAIL(failure, "%s: rank %d has no memory for its part; use more nodes", input->path,
                input->rank);
}

/* Agrees on whether every rank got the memory that it asked for. */
static inline bool matrix_input_allocated(const struct matrix_input *input, bool ok,
                                          struct failure *failure)
{
    return agree(input->comm, ok || matrix_input_no_memory(input, failure), failure);
}

/* Hands every nonzero entry, mirror images included, to its row's rank. Fails on a NaN or
 * infinity. */
bool matrix_input_distribute(struct matrix_input *input, const struct entry_sink *sink,
                             struct failure *failure);

/* Does nothing to an input that is all zeros. */
void matrix_input_close(struct matrix_input *input);

#endif

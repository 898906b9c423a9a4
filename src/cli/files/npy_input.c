/* A rank's rows are a rectangle of the file's lines, which are rows or columns. It is read in tiles
 * that stay in the cache while they are turned into entries. */
#include "files/npy_input.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TILE_VALUES = 1 << 16, WIDEST_TILE = 1 << 12 };

static bool read_own_header(struct matrix_input *input, struct failure *failure)
{
    struct stat status;
    if (!input->file)
        input->file = fopen(input->path, "r");
    if (!input->file || fstat(fileno(input->file), &status) != 0)
        return FAIL(failure, "%s: rank %d: %s; every rank must see a .npy file", input->path,
                    input->rank, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(failure, "%s: a .npy file is read in parallel, so it cannot be a pipe",
                    input->path);
    return npy_read_header(input->file, status.st_size, input->path, &input->npy, failure);
}

/* Rank 0 checks the file before the others open it, since opening a named pipe again could block
 * for ever. */
bool npy_input_open(struct matrix_input *input, struct failure *failure)
{
    if (!agree(input->comm, input->rank != 0 || read_own_header(input, failure), failure))
        return false;
    struct npy_header first = input->npy;
    MPI_Bcast(&first, (int)sizeof first, MPI_BYTE, 0, input->comm);
    input->header = npy_as_matrix(&first);
    const bool ok =
        input->rank == 0 || (read_own_header(input, failure) &&
                             (memcmp(&first, &input->npy, sizeof first) == 0 ||
                              FAIL(failure, "%s: ranks 0 and %d see different files of this name",
                                   input->path, input->rank)));
    return agree(input->comm, ok, failure);
}

static int64_t smaller(int64_t x, int64_t y)
{
    return x < y ? x : y;
}

/* The same stretch of several lines. */
struct tile {
    int64_t first_line, lines, start, width;
};

static bool read_at(const struct matrix_input *input, unsigned char *bytes, int64_t count,
                    int64_t offset, struct failure *failure)
{
    for (int64_t done = 0; done < count;) {
        const ssize_t got =
            pread(fileno(input->file), bytes + done, (size_t)(count - done), offset + done);
        if (got <= 0)
            return FAIL(failure, "%s: %s", input->path,
                        got < 0 ? strerror(errno) : "the file shrank while it was read");
        done += got;
    }
    return true;
}

static bool read_tile(const struct matrix_input *input, struct tile tile, unsigned char *bytes,
                      struct failure *failure)
{
    const struct npy_header *const npy = &input->npy;
    const int64_t line = npy->by_columns ? npy->rows : npy->columns;
    const int64_t together = tile.width == line ? tile.lines : 1;
    bool ok = true;
    for (int64_t i = 0; ok && i < tile.lines; i += together)
        ok = read_at(input, bytes + i * tile.width * npy->bytes, together * tile.width * npy->bytes,
                     npy->offset + ((tile.first_line + i) * line + tile.start) * npy->bytes,
                     failure);
    return ok;
}

/* Entries go column by column, as dense matrices store them. */
static bool deliver_tile(const struct matrix_input *input, struct tile tile,
                         const unsigned char *bytes, struct entry *entries,
                         const struct entry_sink *sink, struct failure *failure)
{
    const struct npy_header *const npy = &input->npy;
    const bool down = npy->by_columns;
    const int64_t rows = down ? tile.width : tile.lines, columns = down ? tile.lines : tile.width;
    int count = 0;
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t i = 0; i < rows; i++) {
            struct entry *const entry = &entries[count];
            entry->row = i + (down ? tile.start : tile.first_line);
            entry->column = j + (down ? tile.first_line : tile.start);
            npy_decode(npy, bytes + (down ? i + j * rows : j + i * columns) * npy->bytes,
                       entry->value);
            if (!isfinite(entry->value[0]) || !isfinite(entry->value[1]))
                return FAIL(failure,
                            "%s: the value in row %" PRId64 ", column %" PRId64
                            ", counting from 1, is not finite",
                            input->path, (input->transposed ? entry->column : entry->row) + 1,
                            (input->transposed ? entry->row : entry->column) + 1);
            if (input->conjugated)
                entry->value[1] = -entry->value[1];
            count += entry->value[0] != 0 || entry->value[1] != 0;
        }
    }
    return sink->take(sink->self, entries, count) || matrix_input_no_memory(input, failure);
}

static bool read_rectangle(const struct matrix_input *input, struct tile all, unsigned char *bytes,
                           struct entry *entries, const struct entry_sink *sink,
                           struct failure *failure)
{
    if (all.width == 0)
        return true;
    const int64_t width = smaller(all.width, WIDEST_TILE), lines = TILE_VALUES / width;
    for (int64_t line = 0; line < all.lines; line += lines) {
        for (int64_t start = 0; start < all.width; start += width) {
            const struct tile tile = {all.first_line + line, smaller(lines, all.lines - line),
                                      all.start + start, smaller(width, all.width - start)};
            if (!read_tile(input, tile, bytes, failure) ||
                !deliver_tile(input, tile, bytes, entries, sink, failure))
                return false;
        }
    }
    return true;
}

bool npy_input_distribute(const struct matrix_input *input, const struct entry_sink *sink,
                          struct failure *failure)
{
    const struct row_split own = matrix_input_rows(input);
    const struct tile all = input->npy.by_columns
                                ? (struct tile){0, input->npy.columns, own.first, own.count}
                                : (struct tile){own.first, own.count, 0, input->npy.columns};
    unsigned char *const bytes = calloc(TILE_VALUES, NPY_LARGEST_VALUE);
    struct entry *const entries = calloc(TILE_VALUES, sizeof *entries);
    const bool ok = bytes && entries ? read_rectangle(input, all, bytes, entries, sink, failure)
                                     : matrix_input_no_memory(input, failure);
    free(bytes);
    free(entries);
    return agree(input->comm, ok, failure);
}

/* Broadcasts a driver's results to every rank that passed arrays for them. Rank 0 packs a matrix
 * into chunks of CHUNK_BYTES, so ranks may have any leading dimension, or no array. */
#include "drivers/problem.h"

#include <string.h>

struct region {
    struct operand array;
    int64_t rows, columns, entry_bytes;
    bool triangular;
    hoist_triangle triangle;
};

/* The next byte of a region: its column, and the bytes of that column that are done. */
struct cursor {
    int64_t column, done;
};

/* Packs the next chunk from the array, or unpacks it; with no array it only moves the cursor.
 * Returns the chunk's bytes. */
static int copy_chunk(const struct region *r, struct cursor *at, char *chunk, bool pack)
{
    int64_t filled = 0;
    while (filled < CHUNK_BYTES && at->column < r->columns) {
        const int64_t top = r->triangular && r->triangle == HOIST_LOWER ? at->column : 0;
        const int64_t end = r->triangular && r->triangle == HOIST_UPPER ? at->column + 1 : r->rows;
        const int64_t left = (end - top) * r->entry_bytes - at->done;
        const int64_t bytes = smaller(left, CHUNK_BYTES - filled);
        if (r->array.data) {
            char *part = (char *)r->array.data + at->done +
                         (at->column * r->array.leading + top) * r->entry_bytes;
            memcpy(pack ? chunk + filled : part, pack ? part : chunk + filled, (size_t)bytes);
        }
        filled += bytes;
        *at = bytes == left ? (struct cursor){at->column + 1, 0}
                            : (struct cursor){at->column, at->done + bytes};
    }
    return (int)filled;
}

static void broadcast(struct session *session, struct region region)
{
    const bool sends = session->rank == 0;
    int wanted = !sends && region.array.data && region.rows > 0;
    MPI_Allreduce(MPI_IN_PLACE, &wanted, 1, MPI_INT, MPI_MAX, session->comm);
    struct region source = region;
    source.array.data = sends ? region.array.data : NULL;
    for (struct cursor at = {0}; wanted && at.column < region.columns;) {
        struct cursor start = at;
        const int bytes = copy_chunk(&source, &at, session->chunk, true);
        MPI_Bcast(session->chunk, bytes, MPI_BYTE, 0, session->comm);
        if (!sends)
            copy_chunk(&region, &start, session->chunk, false);
    }
}

static void broadcast_matrices(struct session *session, const struct problem *p, bool solved)
{
    const struct params *params = &p->params;
    const int64_t bytes = scalar_bytes(params->type);
    const bool a_written = params->routine >= HEEV
                               ? solved && params->job == HOIST_VALUES_AND_VECTORS
                               : params->routine != GETRS && params->routine != POTRS;
    if (a_written)
        broadcast(session, (struct region){p->a, params->m, params->n, bytes,
                                           params->routine == POTRF || params->routine == POSV,
                                           params->triangle});
    if (params->b_columns > 0 && (solved || params->routine == HEGV))
        broadcast(session, (struct region){p->b, b_rows(params), params->b_columns, bytes,
                                           params->routine == HEGV, params->triangle});
}

void broadcast_results(struct session *session, const struct problem *problem,
                       const struct outcome *outcome)
{
    const struct params *params = &problem->params;
    if (session->size > 1)
        broadcast_matrices(session, problem, outcome->info == 0);
    for (int64_t i = 0; problem->pivots && params->routine != GETRS && i < pivot_count(params); i++)
        problem->pivots[i] = (int32_t)outcome->pivots[i];
    for (int64_t i = 0; problem->values && outcome->info == 0 && i < value_count(params); i++) {
        if (scalar_is_single(params->type))
            ((float *)problem->values)[i] = (float)outcome->values[i];
        else
            ((double *)problem->values)[i] = outcome->values[i];
    }
    *problem->info = outcome->info;
}

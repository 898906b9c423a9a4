/* Hands a driver's results to every rank that passed arrays for them. A matrix goes out from rank 0
 * in parcels, so ranks may have any leading dimension, or no array. */
#include "drivers/problem.h"

#include <string.h>

struct region {
    struct operand array;
    int64_t rows, columns, entry_bytes;
    bool triangular;
    hoist_triangle triangle;
};

/* The next byte of a region: its column, and how much of that column's part has gone. */
struct cursor {
    int64_t column, done;
};

/* Copies the next parcel out of or into the array, if there is one. Returns the parcel's bytes. */
static int move_parcel(const struct region *r, struct cursor *at, char *parcel, bool pack)
{
    int64_t filled = 0;
    while (filled < PARCEL_BYTES && at->column < r->columns) {
        const int64_t top = r->triangular && r->triangle == HOIST_LOWER ? at->column : 0;
        const int64_t end = r->triangular && r->triangle == HOIST_UPPER ? at->column + 1 : r->rows;
        const int64_t left = (end - top) * r->entry_bytes - at->done;
        const int64_t bytes = smaller(left, PARCEL_BYTES - filled);
        if (r->array.data) {
            char *part = (char *)r->array.data + at->done +
                         (at->column * r->array.leading + top) * r->entry_bytes;
            memcpy(pack ? parcel + filled : part, pack ? part : parcel + filled, (size_t)bytes);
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
        const int bytes = move_parcel(&source, &at, session->parcel, true);
        MPI_Bcast(session->parcel, bytes, MPI_BYTE, 0, session->comm);
        if (!sends)
            move_parcel(&region, &start, session->parcel, false);
    }
}

static void deliver_matrices(struct session *session, const struct problem *p, bool solved)
{
    const struct terms *t = &p->terms;
    const int64_t bytes = scalar_bytes(t->type);
    const bool a_written = t->routine >= HEEV ? solved && t->job == HOIST_VALUES_AND_VECTORS
                                              : t->routine != GETRS && t->routine != POTRS;
    if (a_written)
        broadcast(session, (struct region){p->a, t->m, t->n, bytes,
                                           t->routine == POTRF || t->routine == POSV, t->triangle});
    if (t->b_columns > 0 && (solved || t->routine == HEGV))
        broadcast(session, (struct region){p->b, b_rows(t), t->b_columns, bytes, t->routine == HEGV,
                                           t->triangle});
}

void deliver_results(struct session *session, const struct problem *problem,
                     const struct outcome *outcome)
{
    const struct terms *t = &problem->terms;
    if (session->size > 1)
        deliver_matrices(session, problem, outcome->info == 0);
    for (int64_t i = 0; problem->pivots && t->routine != GETRS && i < pivot_count(t); i++)
        problem->pivots[i] = (int32_t)outcome->pivots[i];
    for (int64_t i = 0; problem->values && outcome->info == 0 && i < value_count(t); i++) {
        if (scalar_is_single(t->type))
            ((float *)problem->values)[i] = (float)outcome->values[i];
        else
            ((double *)problem->values)[i] = outcome->values[i];
    }
    *problem->info = outcome->info;
}

/* C = A B by Gustavson's row-wise method, in two sweeps: the symbolic one counts
 * each row's entries, and the numeric one computes them.
 *
 * An owner first fetches the rows of B for A's ghost columns, so the product itself needs no
 * communication. Each sweep tries all rows with a hash table sized for a typical one, and then the
 * rows that did not fit with ever larger ones. Long rows would keep a card waiting for the few
 * lanes that they have there, so they go to thread blocks with a bitmap of the columns. */
#include "sparse/matrix/remote_rows.h"

#include "gpu/kernels/sparse/table.h"

#include <math.h>

enum { FEWEST_SLOTS = 8, MOST_BITMAPS = 256, BITMAP_WORDS = 1 << 22 };

/* A row is long with more entries in A than this, and four times the mean. All are long if they
 * have MANY_TERMS on average. */
enum { LONG_ROW = 64, MANY_TERMS = 250 };

static int64_t power_of_two_above(double x)
{
    int64_t power = 1;
    while ((double)power < x)
        power *= 2;
    return power;
}

static double mean_length(const struct sparse_matrix *m)
{
    return (double)m->entries / (double)larger(m->op.range.n, 1);
}

/* Lanes share a row of B, and idle if it is short; but with too many slots for each, too few
 * threads fit on a multiprocessor. A table without values is smaller. */
static int choose_lanes(const struct gpu *gpu, const struct spgemm_args *args, double b_length)
{
    const int64_t slots_each = args->c.columns ? 16 : 32;
    const int64_t lanes =
        args->n < gpu->tuning.sparse.spgemm_few_rows
            ? SLICE
            : larger(power_of_two_above(0.3 * b_length), args->slots / slots_each);
    return (int)smaller(smaller(larger(lanes, FEWEST_LANES), SLICE), args->slots);
}

/* Runs a kernel on the rows of `args`, and leaves there those that were too much for it. */
static void take_rows(gpu_launcher *kernel, struct spgemm_args *args, struct scope *scratch)
{
    struct gpu_queue *queue = &scratch->gpu->queue;
    args->overflow = scope_device(scratch, args->n, sizeof *args->overflow);
    gpu_fill(queue, args->overflow_count, 0, sizeof(int64_t));
    gpu_launch(queue, kernel, args);
    args->n = gpu_read_integer(queue, args->overflow_count);
    args->list = args->overflow;
    args->overflow = NULL;
}

/* Small thread blocks first, unless the rows are so few that all can have large ones. */
static void take_long_rows(gpu_launcher *kernel, struct spgemm_args args, bool shared_bitmap,
                           struct scope *scratch)
{
    if (!shared_bitmap) {
        args.bitmap_count =
            smaller(smaller(args.n, MOST_BITMAPS), ceil_div(BITMAP_WORDS, args.words));
        args.bitmaps = scope_device(scratch, 2 * args.words * args.bitmap_count, sizeof(int32_t));
    }
    if (args.n > MOST_BITMAPS)
        take_rows(kernel, &args, scratch);
    if (args.n > 0)
        gpu_launch(&scratch->gpu->queue, kernel, &args);
}

/* The lengths are means over the rows. */
static void sweep(const struct vector_space *space, struct spgemm_args args, double typical_length,
                  double a_length, double b_length)
{
    struct gpu *gpu = &space->owners->gpu;
    const struct gpu_sparse_kernels *kernels = gpu->queue.backend->sparse[space->type];
    const int64_t few = gpu->tuning.sparse.spgemm_few_rows;
    const bool shared_bitmap = 32 * args.words <= smaller(SHARED_COLUMNS, 4 * few);
    struct scope scratch = scope_open(gpu);
    args.n = space->n;
    args.slots = larger(FEWEST_SLOTS, power_of_two_above(fmin(typical_length, SHARED_SLOTS)));
    args.longest = shared_bitmap ? larger(LONG_ROW, (int64_t)(4 * a_length)) : INT64_MAX;
    args.overflow_count = scope_device(&scratch, 1, sizeof(int64_t));
    for (; args.n > 0 && args.slots <= SHARED_SLOTS; args.slots *= 4) {
        /* A thread block for each row pays while the rows are few, for the work that they are. */
        if (shared_bitmap &&
            (args.list ? args.n < few / 4 : args.n < few && a_length * b_length >= MANY_TERMS))
            break;
        args.lanes = choose_lanes(gpu, &args, b_length);
        take_rows(kernels->spgemm, &args, &scratch);
    }
    if (args.n > 0)
        take_long_rows(kernels->spgemm_long_rows, args, shared_bitmap, &scratch);
    scope_close(&scratch);
}

/* Makes C's halo from B's ghosts and the fetched rows, and renumbers both parts of B for it.
 * An owner with no rows of C takes no ghosts: it would keep them on every coarser level of a
 * multigrid, whose last owner would then send to all the others. */
static void join_columns(const struct sparse_matrix *b, struct remote_rows remote,
                         struct sparse_matrix *c, struct spgemm_args *args, struct scope *scratch)
{
    struct owners *owners = b->op.range.owners;
    const int64_t old = c->op.range.n > 0 ? b->halo->ghosts : 0;
    const int64_t count = old + remote.entries, word = sizeof(int64_t);
    int64_t *global = scope_device(scratch, count, word);
    int32_t *local = scope_device(scratch, count, sizeof *local);
    gpu_copy(owners->queue, global, b->halo->ghost_ids, old * word, GPU_WITHIN);
    gpu_copy(owners->queue, ELEMENT(global, old), remote.csr.columns, remote.entries * word,
             GPU_WITHIN);
    c->halo = halo_create(owners, b->op.range.type, b->halo->partition, global, count, local);
    args->words = c->halo ? (c->halo->owned + c->halo->ghosts) / 32 + 1 : 1;
    args->b = b->csr;
    args->b_tail = (struct csr){remote.csr.starts, ELEMENT(local, old), remote.csr.values};
    if (!c->halo || old == 0 || c->halo->ghosts == old)
        return;
    args->b.columns = scope_device(scratch, b->entries, sizeof(int32_t));
    GPU_RUN_UNTYPED(owners->queue, renumber, .from = b->csr.columns, .map = local,
                    .to = args->b.columns, .n = b->entries, .kept = b->halo->owned);
}

struct sparse_matrix *sparse_multiply_within(const struct sparse_matrix *a,
                                             const struct sparse_matrix *b, bool sorted,
                                             int64_t most)
{
    struct sparse_matrix *c =
        a && b ? sparse_begin(a->op.range.owners, a->op.range.type, a->partition) : NULL;
    if (!c)
        return NULL;
    struct scope scratch = scope_open(a->op.scope.gpu);
    struct spgemm_args args = {.a = a->csr, .c = c->csr, .split = b->op.range.n, .sorted = sorted};
    join_columns(b, fetch_ghost_rows(a->halo, b, &scratch), c, &args, &scratch);

    /* The longer a row's sum, the more of its terms share a column. */
    const double b_length = mean_length(b), terms = mean_length(a) * b_length;
    sweep(&c->op.range, args, fmin(terms, 5 * sqrt(terms)), mean_length(a), b_length);
    sparse_count_entries(c);
    if (most < INT64_MAX && sparse_global_entries(c) > most) {
        scope_close(&scratch);
        sparse_release(c);
        return NULL;
    }
    sparse_reserve_entries(c);
    args.c = c->csr;
    sweep(&c->op.range, args, 2.5 * mean_length(c), mean_length(a), b_length);
    scope_close(&scratch);
    return sparse_finish(c);
}

struct sparse_matrix *sparse_multiply(const struct sparse_matrix *a, const struct sparse_matrix *b,
                                      bool sorted)
{
    return sparse_multiply_within(a, b, sorted, INT64_MAX);
}

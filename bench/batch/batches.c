/* Random batches. The first members are made on the host, and the device repeats them. */
#include "bench.h"
#include "problems.h"

enum { MIXED_PERIOD = 1000 };

struct extent {
    int64_t m, n;
};

static int64_t draw_below(const int64_t bound, const int64_t number)
{
    return (int64_t)((problem_rhs(-2 - number) + 0.5) * (double)bound);
}

/* The members that differ. A sample of mixed sizes must be large to have their mean. */
static int64_t period_of(const struct batches *const b)
{
    const int64_t entries = b->settings->brief ? 1 << 16 : 1 << 21;
    if (b->kind == HOIST_INTERLEAVED)
        return b->row.count;
    return smaller(b->row.count, b->row.task == MIXED_FITS
                                     ? MIXED_PERIOD
                                     : larger(entries / (b->row.m * b->row.n), 1));
}

/* A mixed member has at most m - n more rows than columns, so that unit columns can pad it. */
static struct extent own_extent(const struct row *const row, const int operand, const int64_t k)
{
    struct extent e = {row->m, row->n};
    if (row->task == MIXED_FITS) {
        e.n = 1 + draw_below(row->n, 2 * (k % MIXED_PERIOD));
        e.m = e.n + draw_below(row->m - row->n + 1, 2 * (k % MIXED_PERIOD) + 1);
    }
    if (operand > 0 && row->task != PENCILS)
        e.n = row->sides;
    return e;
}

static struct extent stored_extent(const struct batches *const b, const int operand,
                                   const int64_t k)
{
    const hoist_batch *const batch = &b->operand[operand].batch;
    return b->kind == HOIST_POINTERS ? own_extent(&b->row, operand, k)
                                     : (struct extent){batch->rows, batch->columns};
}

/* Exact in single precision. A matrix that must be definite has a dominant diagonal. */
static double complex entry(const struct row *const row, const int operand, const int64_t k,
                            const int64_t i, const int64_t j)
{
    const bool definite = operand == 0
                              ? row->task == CHOLESKY_FACTORS || row->task == CHOLESKY_SOLVES
                              : row->task == PENCILS;
    const bool hermitian = definite || row->task == EIGENPAIRS || row->task == PENCILS;
    const bool mirror = hermitian && i < j;
    const int64_t number =
        ((3 * k + operand) * larger(row->n, row->sides) + (mirror ? i : j)) * row->m +
        (mirror ? j : i);
    const double re = (float)problem_rhs(2 * number);
    if (hermitian && i == j)
        return definite ? re + (double)row->n : re;
    if (!scalar_is_complex(row->type))
        return re;
    const double im = (float)problem_rhs(2 * number + 1);
    return re + I * (mirror ? -im : im);
}

static void store(const hoist_type type, void *const array, const int64_t at,
                  const double complex x)
{
    const double parts[] = {creal(x), cimag(x)};
    const int64_t count = scalar_is_complex(type) ? 2 : 1;
    for (int64_t part = 0; part < count; part++) {
        if (scalar_is_single(type))
            ((float *)array)[at * count + part] = (float)parts[part];
        else
            ((double *)array)[at * count + part] = parts[part];
    }
}

static double complex load(const hoist_type type, const void *const array, const int64_t at)
{
    switch (type) {
    case HOIST_F32:
        return ((const float *)array)[at];
    case HOIST_F64:
        return ((const double *)array)[at];
    case HOIST_C32:
        return ((const float complex *)array)[at];
    default:
        return ((const double complex *)array)[at];
    }
}

/* From one entry of a member to the next. */
static int64_t step_of(const struct batches *const b)
{
    return b->kind == HOIST_INTERLEAVED ? b->row.count : 1;
}

static void *uploaded(hoist_queue *const queue, void *const host, const int64_t bytes)
{
    void *const device = device_array(queue, bytes);
    copy_bytes(queue, HOIST_HOST, host, HOIST_DEVICE, device, bytes);
    free(host);
    return device;
}

static void copy_on_device(hoist_queue *const queue, const void *const from, void *const to,
                           const int64_t bytes)
{
    const int64_t words = bytes / (int64_t)sizeof(float);
    succeed(hoist_queue_copy(queue, HOIST_F32, words, 1, HOIST_DEVICE, from, words, HOIST_DEVICE,
                             to, words));
}

/* An array of `total` bytes that repeats those of the host's, which it frees. */
static void *repeated(hoist_queue *const queue, void *const host, const int64_t bytes,
                      const int64_t total)
{
    void *const device = device_array(queue, total);
    copy_bytes(queue, HOIST_HOST, host, HOIST_DEVICE, device, bytes);
    free(host);
    for (int64_t done = bytes; done < total; done *= 2)
        copy_on_device(queue, device, advance(device, done), smaller(done, total - done));
    return device;
}

static int64_t start_of(const struct batches *const b, const int operand, const int64_t k)
{
    const struct operand *const o = &b->operand[operand];
    const int64_t period = period_of(b);
    return k / period * o->period_entries + o->starts[k % period];
}

void *pointer_array(hoist_queue *const queue, void *const first, const int64_t bytes,
                    const int64_t count)
{
    void **const pointers = host_zeros(count, sizeof *pointers);
    for (int64_t k = 0; k < count; k++)
        pointers[k] = advance(first, k * bytes);
    return uploaded(queue, pointers, count * (int64_t)sizeof *pointers);
}

static void describe_members(struct batches *const b, const int operand)
{
    struct operand *const o = &b->operand[operand];
    const int64_t count = b->row.count, bytes = count * (int64_t)sizeof(int64_t);
    void **const pointers = host_zeros(count, sizeof *pointers);
    int64_t *const rows = host_zeros(count, sizeof *rows);
    int64_t *const columns = host_zeros(count, sizeof *columns);
    for (int64_t k = 0; k < count; k++) {
        const struct extent e = stored_extent(b, operand, k);
        pointers[k] = advance(o->entries, start_of(b, operand, k) * scalar_bytes(b->row.type));
        rows[k] = e.m;
        columns[k] = e.n;
    }
    o->batch.pointers = uploaded(b->queue, pointers, bytes);
    o->batch.member_rows = o->batch.member_leading = uploaded(b->queue, rows, bytes);
    o->batch.member_columns = uploaded(b->queue, columns, bytes);
    if (b->row.task != MIXED_FITS)
        o->batch.member_rows = o->batch.member_columns = o->batch.member_leading = NULL;
}

static void write_member(const struct batches *const b, const int operand, const int64_t k,
                         void *const image)
{
    const struct extent own = own_extent(&b->row, operand, k),
                        stored = stored_extent(b, operand, k);
    const int64_t start = b->operand[operand].starts[k], step = step_of(b);
    for (int64_t j = 0; j < own.n; j++)
        for (int64_t i = 0; i < own.m; i++)
            store(b->row.type, image, start + (i + j * stored.m) * step,
                  entry(&b->row, operand, k, i, j));
    for (int64_t j = own.n; j < stored.n; j++)
        store(b->row.type, image, start + (own.m + j - own.n + j * stored.m) * step, 1);
}

static void create_operand(struct batches *const b, const int operand)
{
    struct operand *const o = &b->operand[operand];
    const struct row *const row = &b->row;
    const int64_t columns = operand > 0 && row->task != PENCILS ? row->sides : row->n;
    o->batch = (hoist_batch){.size = sizeof o->batch,
                             .kind = b->kind,
                             .type = row->type,
                             .memory = HOIST_DEVICE,
                             .count = row->count,
                             .rows = row->m,
                             .columns = columns,
                             .leading = row->m,
                             .stride = b->kind == HOIST_STRIDED ? row->m * columns : row->count};
    const int64_t period = period_of(b), size = scalar_bytes(row->type);
    int64_t length = 0;
    o->starts = host_zeros(period, sizeof *o->starts);
    for (int64_t k = 0; k < period; k++) {
        const struct extent e = stored_extent(b, operand, k);
        o->starts[k] = b->kind == HOIST_INTERLEAVED ? k : length;
        length += e.m * e.n;
    }
    o->period_entries = length;
    o->bytes = ceil_div(row->count, period) * length * size;
    void *const image = host_zeros(length, (size_t)size);
    for (int64_t k = 0; k < period; k++)
        write_member(b, operand, k, image);
    o->pristine = repeated(b->queue, image, length * size, o->bytes);
    o->entries = device_array(b->queue, o->bytes);
    if (b->kind == HOIST_POINTERS)
        describe_members(b, operand);
    else
        o->batch.data = o->entries;
}

struct batches batches_create(const struct settings *const settings, const struct row row,
                              const hoist_batch_kind kind)
{
    const int64_t word = sizeof(int64_t);
    struct batches b = {.settings = settings, .row = row, .kind = kind};
    b.operands = row.task == PRODUCTS ? 3 : (row.task == PENCILS || row.sides > 0 ? 2 : 1);
    succeed(hoist_queue_create(0, settings->options, &b.queue));
    for (int operand = 0; operand < b.operands; operand++)
        create_operand(&b, operand);
    b.list = device_array(b.queue, row.count * row.n * larger(scalar_bytes(row.type), word));
    b.info = device_array(b.queue, row.count * word);
    const int64_t some = smaller(row.count, 1 << 14);
    b.zeros = repeated(b.queue, host_zeros(some, sizeof(int64_t)), some * word, row.count * word);
    return b;
}

void batches_destroy(struct batches *const b)
{
    succeed(hoist_queue_destroy(b->queue));
    for (int operand = 0; operand < b->operands; operand++)
        free(b->operand[operand].starts);
}

void batches_reset(const struct batches *const b, const int first)
{
    copy_on_device(b->queue, b->zeros, b->info, b->row.count * (int64_t)sizeof(int64_t));
    for (const struct operand *o = b->operand + first; o < b->operand + b->operands; o++)
        copy_on_device(b->queue, o->pristine, o->entries, o->bytes);
    succeed(hoist_queue_wait(b->queue));
}

struct matrix matrix_zeros(const int64_t m, const int64_t n)
{
    return (struct matrix){m, n, host_zeros(m * n, sizeof(double complex))};
}

static struct matrix download(const struct batches *const b, const hoist_type type,
                              void *const array, const int64_t start, const int64_t leading,
                              const struct extent e)
{
    const int64_t length = leading * e.n, step = step_of(b), size = scalar_bytes(type);
    const int64_t run = step == 1 ? length : 1;
    void *const host = host_zeros(length, (size_t)size);
    succeed(hoist_queue_copy(b->queue, type, run, length / run, HOIST_DEVICE,
                             advance(array, start * size), run * step, HOIST_HOST, host, run));
    succeed(hoist_queue_wait(b->queue));
    const struct matrix a = matrix_zeros(e.m, e.n);
    for (int64_t j = 0; j < e.n; j++)
        for (int64_t i = 0; i < e.m; i++)
            AT(a, i, j) = load(type, host, i + j * leading);
    free(host);
    return a;
}

struct matrix member_input(const struct batches *const b, const int operand, const int64_t k)
{
    return download(b, b->row.type, b->operand[operand].pristine, start_of(b, operand, k),
                    stored_extent(b, operand, k).m, own_extent(&b->row, operand, k));
}

struct matrix member_output(const struct batches *const b, const int operand, const int64_t k)
{
    return download(b, b->row.type, b->operand[operand].entries, start_of(b, operand, k),
                    stored_extent(b, operand, k).m, own_extent(&b->row, operand, k));
}

int64_t *member_pivots(const struct batches *const b, const int64_t k, const bool narrow)
{
    const int64_t n = b->row.n, size = narrow ? sizeof(int32_t) : sizeof(int64_t);
    int64_t *const pivots = host_zeros(n, sizeof *pivots);
    void *const given = host_zeros(n, (size_t)size);
    copy_bytes(b->queue, HOIST_DEVICE, advance(b->list, k * n * size), HOIST_HOST, given, n * size);
    for (int64_t i = 0; i < n; i++)
        pivots[i] = (narrow ? ((int32_t *)given)[i] : ((int64_t *)given)[i]) - 1;
    free(given);
    return pivots;
}

struct matrix member_list(const struct batches *const b, const int64_t k)
{
    const int64_t n = b->row.n;
    return download(b, b->row.task == QR_FACTORS ? b->row.type : scalar_real(b->row.type), b->list,
                    b->kind == HOIST_INTERLEAVED ? k : k * n, n, (struct extent){n, 1});
}

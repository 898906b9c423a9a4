/* hoist_dense_asymmetry: the largest |a_ij - conj(a_ji)| / sqrt(s_i s_j), which is the max norm of
 * A - A^H after symmetric equilibration by the rows' scales s.
 *
 * One pass finds the scales and a second compares. A pass visits the square tiles of the lower
 * triangle. Each owner takes a block of a tile's columns, and the matching rows of its mirror
 * image; a single owner reads a matrix on its device in place. So a pass moves each entry about
 * once, and ends with one reduction of n words. The scales of a definite matrix need only the
 * diagonal tiles. Only maxima are taken, so the result does not depend on the layout. */
#include "core/hash.h"
#include "dense/api/call.h"
#include "dense/layout/grid.h"
#include "dense/layout/redistribute.h"
#include "gpu/kernels/dense/table.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Diagonal tiles are moved twice, so they should be a small part of the matrix. */
enum { TILES_ACROSS = 8 };

enum pass { DIAGONAL_MAGNITUDES, ROW_MAGNITUDES, ROW_ASYMMETRIES };

struct asymmetry {
    double value;
    int64_t row, column;
};

struct comparison {
    const struct operands *operands;
    struct owners *owners;
    struct scope scope;
    int64_t order;
    bool in_place;
    int64_t tile_order, owner_columns; /* of a tile, and of one owner's block of it */
    int64_t chunk;                     /* the redistributor's capacity */
    struct redistributor redistributor;
    struct tiles buffers[2];         /* a tile, divided by columns, and its mirror image, by rows */
    double *roots, *device_roots;    /* sqrt(s_i) */
    int64_t *maxima, *device_maxima; /* a pass's result for each row */
    double negligible;               /* a difference up to this counts as none */
};

static double double_of(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int64_t device_bytes(const struct comparison *c)
{
    const int64_t vectors = 2 * pool_block_bytes(c->order * (int64_t)sizeof(double));
    const int64_t buffer =
        c->tile_order * c->owner_columns * scalar_bytes(c->operands->tiles[0].type);
    return c->in_place ? vectors
                       : vectors + 2 * pool_block_bytes(buffer) +
                             redistributor_bytes(c->operands, c->chunk);
}

/* Shrinks the tiles until all takes at most half of `available`, if that can be done. */
static void choose_tiles(struct comparison *c, int64_t available)
{
    const int64_t block = default_block(c->operands->context);
    c->chunk = redistributor_capacity(c->operands, available);
    c->tile_order = smaller(c->order, larger(block, ceil_div(c->order, TILES_ACROSS)));
    for (;; c->tile_order = ceil_div(c->tile_order, 2)) {
        c->owner_columns = ceil_div(c->tile_order, c->owners->size);
        if (c->in_place || c->tile_order == 1 || device_bytes(c) <= available / 2)
            return;
    }
}

/* A tile that the owners divide along the dimension `divided`. */
static struct tiles create_buffer(struct comparison *c, const struct holder *holders, int divided)
{
    struct tiles t = {.type = c->operands->tiles[0].type,
                      .holders = holders,
                      .most_per_team = 1,
                      .resident = true,
                      .leading = divided == 0 ? c->owner_columns : c->tile_order,
                      .memory = HOIST_DEVICE};
    t.axes[!divided] = (struct axis){.length = c->tile_order, .block = c->tile_order, .count = 1};
    t.axes[divided] =
        (struct axis){.length = c->tile_order, .block = c->owner_columns, .count = c->owners->size};
    t.own[divided] = c->owners->rank;
    t.data = scope_device(&c->scope, c->tile_order * c->owner_columns, scalar_bytes(t.type));
    return t;
}

/* Returns false, on all owners, after a fault. */
static bool allocate(struct comparison *c)
{
    const int64_t available =
        owners_reduce(c->owners, pool_available(&c->owners->gpu.memory), MPI_MIN);
    choose_tiles(c, available);
    if (device_bytes(c) > available)
        fault_set_verbatim(c->owners->fault, HOIST_ERROR_MEMORY,
                           "the devices are out of memory for a %lld by %lld matrix: at least %lld "
                           "bytes are needed on each and %lld are available; raise memory_limit",
                           (long long)c->order, (long long)c->order, (long long)device_bytes(c),
                           (long long)larger(available, 0));
    c->roots = scope_host(&c->scope, c->order, sizeof *c->roots);
    c->maxima = scope_host(&c->scope, c->order, sizeof *c->maxima);
    c->device_roots = scope_device(&c->scope, c->order, sizeof *c->roots);
    c->device_maxima = scope_device(&c->scope, c->order, sizeof *c->maxima);
    if (!c->in_place) {
        struct holder *holders = scope_host(&c->scope, c->owners->size, sizeof *holders);
        for (int team = 0; holders && team < c->owners->size; team++)
            holders[team] = (struct holder){team, 0};
        c->buffers[0] = create_buffer(c, holders, 1);
        c->buffers[1] = create_buffer(c, holders, 0);
        c->redistributor = redistributor_create(c->operands, &c->scope, c->owners->queue, c->chunk);
    }
    return owners_agree(c->owners);
}

/* This owner's block of a part of A, on its device. */
static struct block fetch(struct comparison *c, struct tiles part, struct tiles buffer)
{
    if (c->in_place)
        return tiles_local(&part);
    const struct tiles copy = tiles_part(buffer, 0, tiles_rows(&part), 0, tiles_columns(&part));
    redistribute(&c->redistributor, &copy, &part);
    return tiles_local(&copy);
}

static void visit_tile(struct comparison *c, enum pass pass, int64_t top, int64_t left)
{
    const struct tiles a = c->operands->tiles[0];
    struct gpu_queue *queue = c->owners->queue;
    const int64_t bottom = smaller(top + c->tile_order, c->order),
                  right = smaller(left + c->tile_order, c->order);
    const struct block block = fetch(c, tiles_part(a, top, bottom, left, right), c->buffers[0]);
    const struct block mirror =
        pass == DIAGONAL_MAGNITUDES
            ? block
            : fetch(c, tiles_part(a, left, right, top, bottom), c->buffers[1]);
    const int64_t padded = ceil_div(block.rows, PATCH_ROWS) * PATCH_ROWS *
                           ceil_div(block.columns, PATCH_COLUMNS) * PATCH_COLUMNS;
    const struct mirrored_args args = {.block = block.data,
                                       .mirror = mirror.data,
                                       .roots = c->device_roots,
                                       .maxima = c->device_maxima,
                                       .n = pass == DIAGONAL_MAGNITUDES ? block.columns : padded,
                                       .rows = block.rows,
                                       .columns = block.columns,
                                       .first_row = top,
                                       .first_column = left + c->owners->rank * c->owner_columns,
                                       .leading = block.leading,
                                       .mirror_leading = mirror.leading,
                                       .negligible = c->negligible};
    const struct gpu_dense_kernels *kernels = queue->backend->dense[a.type];
    gpu_launcher *const launchers[] = {[DIAGONAL_MAGNITUDES] = kernels->diagonal_magnitudes,
                                       [ROW_MAGNITUDES] = kernels->row_magnitudes,
                                       [ROW_ASYMMETRIES] = kernels->row_asymmetries};
    gpu_launch(queue, launchers[pass], &args);
}

/* Leaves the same `maxima` on all owners. */
static void run_pass(struct comparison *c, enum pass pass)
{
    const int64_t bytes = c->order * (int64_t)sizeof *c->maxima;
    gpu_fill(c->owners->queue, c->device_maxima, 0, bytes);
    for (int64_t left = 0; left < c->order; left += c->tile_order) {
        const int64_t end = pass == DIAGONAL_MAGNITUDES ? left + 1 : c->order;
        for (int64_t top = left; top < end; top += c->tile_order)
            visit_tile(c, pass, top, left);
    }
    gpu_download(c->owners->queue, c->maxima, c->device_maxima, bytes);
    /* The order of a square matrix that fits in memory fits an int. */
    if (c->owners->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, c->maxima, (int)c->order, MPI_INT64_T, MPI_MAX,
                      c->owners->comm);
}

/* Gives a scale to the rows that have none yet, and returns whether all have one now. */
static bool fill_scales(struct comparison *c, enum pass pass, double noise)
{
    bool complete = true;
    run_pass(c, pass);
    for (int64_t i = 0; i < c->order; i++) {
        if (c->roots[i] > 0)
            continue;
        /* The magnitude of a finite complex number may overflow. */
        const double scale = fmin(double_of(c->maxima[i]), DBL_MAX);
        c->roots[i] = sqrt(scale);
        c->negligible = fmax(c->negligible, noise * scale);
        complete &= scale > 0;
    }
    return complete;
}

static struct asymmetry compare(struct comparison *c, bool definite, double noise)
{
    /* s_i = |a_ii| or max_j |a_ij| */
    if (!definite || !fill_scales(c, DIAGONAL_MAGNITUDES, noise))
        fill_scales(c, ROW_MAGNITUDES, noise);
    gpu_upload(c->owners->queue, c->device_roots, c->roots, c->order * (int64_t)sizeof *c->roots);

    /* max_i max_j |a_ij - conj(a_ji)| / sqrt(s_i s_j) */
    run_pass(c, ROW_ASYMMETRIES);
    int64_t row = 0;
    for (int64_t i = 1; i < c->order; i++)
        if (c->maxima[i] > c->maxima[row])
            row = i;
    const int64_t key = c->maxima[row];
    if (key <= KEY_COLUMN_BITS)
        return (struct asymmetry){0};
    return (struct asymmetry){double_of(key & ~KEY_COLUMN_BITS), row, ~key & KEY_COLUMN_BITS};
}

static struct asymmetry measure_on_owners(const struct operands *operands, bool definite,
                                          double noise)
{
    struct owners *owners = operands->context->owners;
    struct comparison c = {.operands = operands,
                           .owners = owners,
                           .scope = scope_open(&owners->gpu),
                           .order = tiles_rows(&operands->tiles[0]),
                           .in_place = owners->size == 1 && operands->tiles[0].resident};
    struct asymmetry worst = {0};
    if (c.order > 0 && allocate(&c))
        worst = compare(&c, definite, noise);
    scope_close(&c.scope);
    return worst;
}

hoist_status hoist_dense_asymmetry(const hoist_dense *a, int definite, double noise, double *value,
                                   int64_t *row, int64_t *column)
{
    struct dense_call d;
    if (!dense_enter(&d, __func__, "a", &a))
        return HOIST_ERROR_ARGUMENT;
    dense_check_length(&d, "a's columns", tiles_columns(&a->tiles), tiles_rows(&a->tiles));
    if (!(noise >= 0 && noise < 1))
        fault_set(d.fault, HOIST_ERROR_ARGUMENT, "noise is %g; it must be at least 0 and below 1",
                  noise);
    check_pointer(d.fault, "value", value);
    d.hash = HASH_OF((int64_t)d.hash, definite != 0, bits_of(noise));
    struct asymmetry worst = {0};
    if (dense_start(&d))
        worst = measure_on_owners(&d.operands, definite != 0, noise);
    if (dense_finish(&d) && value) {
        context_broadcast(d.call.context, &worst, sizeof worst);
        *value = worst.value;
        if (row)
            *row = worst.row;
        if (column)
            *column = worst.column;
    }
    return call_leave(d.call);
}

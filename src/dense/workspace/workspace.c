#include "dense/workspace/workspace.h"

#include "local/recursive.h"

/* Device data is copied if its blocks are so small that updates would starve the card, or too wide
 * for panels. */
enum { GOOD_BLOCK = 256, WIDEST_BLOCK = 8192 };

/* A multiple of this is a round block. Whole columns are dealt this many at a time, which shares
 * even a few of them evenly. */
enum { NARROW_BLOCK = 32 };

/* Cholesky's updates of a smaller order are too short to hide their panels. */
enum { CHOLESKY_TAIL = 12288 };

void choose_grid(int owners, int64_t rows, int64_t columns, int grid[2])
{
    const bool one_row = owners <= 4 && rows <= 2 * columns;
    grid[0] = 1;
    for (int p = 2; p <= owners && !one_row; p++) {
        const double best = (double)rows / grid[0] + (double)columns * grid[0] / owners;
        if (owners % p == 0 && (double)rows / p + (double)columns * p / owners < 0.999 * best)
            grid[0] = p;
    }
    grid[1] = owners / grid[0];
}

static bool is_good_layout(const struct engine *e)
{
    const struct tiles *t = &e->target;
    const struct axis *rows = &t->axes[0], *columns = &t->axes[1];
    if (!t->resident || t->transposed || t->conjugated ||
        rows->count * columns->count != e->owners->size)
        return false;
    if (e->owners->size == 1)
        return true;
    if (e->needs & NEED_WHOLE_COLUMNS && rows->count > 1)
        return false;
    if (e->needs & NEED_ONE_SLAB && rows->block % NARROW_BLOCK != 0 && rows->block != e->block)
        return false;
    const bool aligned = rows->first % rows->block == 0 && columns->first % columns->block == 0;
    return !rows->starts && !columns->starts && rows->block == columns->block &&
           smaller(rows->block, e->longest) <= WIDEST_BLOCK &&
           rows->block >= smaller(GOOD_BLOCK, e->block) && (aligned || !(e->needs & NEED_ALIGNED));
}

/* Describes the work matrix for the present block size. */
static void shape_work(struct engine *e, struct holder *holders)
{
    const int rank = e->owners->rank;
    int grid[2];
    if (e->in_place && e->owners->size > 1) {
        e->work = e->target;
        e->block = smaller(e->work.axes[0].block, e->longest);
        return;
    }
    const bool whole_columns = e->needs & NEED_WHOLE_COLUMNS;
    choose_grid(e->owners->size, whole_columns ? 0 : tiles_rows(&e->target),
                tiles_columns(&e->target), grid);
    for (int i = 0; holders && i < e->owners->size; i++)
        holders[i] = (struct holder){i, 0};
    e->work = (struct tiles){.type = e->type,
                             .holders = holders,
                             .most_per_team = 1,
                             .resident = true,
                             .own = {rank % grid[0], rank / grid[0]},
                             .memory = HOIST_DEVICE};
    for (int side = 0; side < 2; side++)
        e->work.axes[side] = (struct axis){
            .length = tiles_axis(&e->target, side)->length, .block = e->block, .count = grid[side]};
    if (whole_columns)
        e->work.axes[1].block = smaller(e->block, NARROW_BLOCK);
    e->work.data = e->in_place ? e->target.data : NULL;
    e->work.leading = e->in_place
                          ? e->target.leading
                          : aligned_leading(axis_most(&e->work.axes[0], tiles_rows(&e->work)));
}

static void *take(struct ledger *ledger, bool needed, int64_t count, int64_t size)
{
    return needed ? ledger_take(ledger, count, size) : NULL;
}

static int64_t factor_workspace(const struct engine *e, int64_t rows, int64_t width)
{
    if (!(e->needs & (NEED_LU | NEED_CHOLESKY | NEED_QR)))
        return 0;
    const enum factorization kind =
        e->needs & NEED_LU ? FACTOR_LU : (e->needs & NEED_QR ? FACTOR_QR : FACTOR_CHOLESKY);
    const int64_t height = kind == FACTOR_CHOLESKY ? width : larger(rows, width);
    int64_t most = 0;
    /* The vendor's need does not always grow with the size, so ask about smaller panels too. */
    for (int64_t h = height; h > 0 && !faulted(e->owners->fault); h /= 2)
        most = larger(most, block_factor_bytes(
                                e, kind, (struct block){NULL, h, smaller(width, h), .leading = h}));
    return owners_reduce(e->owners, most, MPI_MAX);
}

/* Sizes are bounds over all owners, so every owner counts the same bytes. */
static int64_t reserve(struct engine *e, struct scope *scope)
{
    const unsigned needs = e->needs;
    const int64_t size = scalar_bytes(e->type), nb = e->block, all_rows = tiles_rows(&e->work);
    const int64_t rows = axis_most(&e->work.axes[0], all_rows),
                  columns = axis_most(&e->work.axes[1], e->slab);
    const int64_t grid_rows = e->work.axes[0].count, word = sizeof(int64_t);
    const bool several = grid_rows > 1, reflects = needs & NEED_REFLECTORS;
    /* A single owner reads the panels of its own factors where they lie. */
    const bool direct = e->owners->size == 1 && needs & (NEED_LU | NEED_CHOLESKY) &&
                        e->slab >= tiles_columns(&e->work);
    struct ledger ledger = {scope, redistributor_bytes(e->operands, e->chunk)};
    if (!e->in_place)
        e->work.data = take(&ledger, true, e->work.leading * columns, size);
    for (int i = 0; i < 2; i++) {
        e->buffers[i].column = take(&ledger, !direct, rows * nb, size);
        e->buffers[i].row = take(&ledger, !direct && needs & NEED_ROW_PANELS, nb * columns, size);
        e->buffers[i].square =
            take(&ledger, reflects || (several && needs & NEED_CHOLESKY), nb * nb, size);
        e->buffers[i].tau = take(&ledger, reflects, nb, size);
        e->partial[i] = take(&ledger, reflects && several, nb * (i ? nb : columns), size);
    }
    e->square = take(&ledger, needs & NEED_SQUARE, nb * nb, size);
    e->swap_capacity = larger(2 * nb * columns, rows);
    e->swapped[0] = take(&ledger, needs & NEED_SWAPS, e->swap_capacity, size);
    e->swapped[1] = take(&ledger, needs & NEED_SWAPS && several, e->swap_capacity, size);
    e->swap_lists = take(&ledger, needs & NEED_SWAPS, 2 * rows, word);
    const int64_t panel = needs & NEED_ONE_SLAB ? smaller(nb, NARROW_PANEL) : nb;
    const int64_t stack = larger(rows, panel) + grid_rows * panel;
    e->gathered = take(&ledger, several && needs & (NEED_LU | NEED_QR),
                       panel * (needs & NEED_LU ? all_rows : 2 * stack + 2 * panel + 2), size);
    e->line_sums = take(&ledger, needs & NEED_LINE_SUMS, nb * LINE_PARTS, sizeof(double));
    e->word = take(&ledger, true, 1, word);
    e->factor.info = take(&ledger, true, 1, word);
    e->factor.list = take(&ledger, true, nb, larger(size, word));
    const bool tapers =
        direct && e->in_place && needs & NEED_CHOLESKY && e->type == HOIST_F64 && nb >= 1024;
    e->last_panel = tapers ? smaller(CHOLESKY_TAIL, all_rows) : 0;
    e->factor.workspace_bytes =
        factor_workspace(e, needs & NEED_LU ? all_rows : stack, larger(panel, e->last_panel));
    if (needs & NEED_QR && grid_rows == GATHERED_GRID_ROWS)
        e->factor.workspace_bytes = larger(
            e->factor.workspace_bytes, factor_workspace(e, all_rows, smaller(panel, NARROW_PANEL)));
    e->factor.workspace = take(&ledger, true, e->factor.workspace_bytes, 1);
    if (!scope)
        return ledger.bytes;
    e->redistributor = redistributor_create(e->operands, scope, e->panel_queue, e->chunk);
    e->swap_plan =
        scope_host(scope, needs & NEED_SWAPS ? 2 * (all_rows + rows + grid_rows + 2) : 0, word);
    const int64_t message = size * larger(nb * larger(nb, larger(rows, columns)),
                                          needs & NEED_SWAPS ? e->swap_capacity : 0);
    if (e->owners->size > 1)
        e->transfer = transfer_reserve(e->owners, scope, message, message, grid_rows);
    return ledger.bytes;
}

/* One owner sends nothing, so it gains from wider panels: fewer passes of row swaps, and products
 * of higher rank. The figures were measured on an H100. */
static int64_t choose_block(const struct engine *e)
{
    const hoist_context *context = e->operands->context;
    if (context->options.block > 0 || e->owners->size > 1)
        return default_block(context);
    if (e->needs & (NEED_LU | NEED_CHOLESKY) && !(e->needs & NEED_LEAN))
        return tiles_columns(&e->target) > 20000 ? 2048 : 1024;
    return e->needs & NEED_REFLECTORS ? USUAL_BLOCK : 1024;
}

/* Below these orders the vendor's routine is the faster on one card, so the matrix is a single
 * panel. */
static bool fits_as_one_panel(struct engine *e, struct holder *holders, int64_t available)
{
    const int64_t rows = tiles_rows(&e->target), columns = tiles_columns(&e->target);
    const int64_t for_lu = scalar_is_complex(e->type) ? 20000 : 2048;
    const int64_t for_cholesky = e->type == HOIST_F64 ? 20000 : 40000;
    const int64_t break_even =
        e->needs & NEED_LU ? for_lu : (e->needs & NEED_CHOLESKY ? for_cholesky : 0);
    if (e->operands->context->options.block > 0 || e->owners->size > 1 ||
        columns > smaller(rows, break_even) || columns == 0)
        return false;
    struct engine whole = *e;
    whole.needs &= ~(unsigned)(NEED_SWAPS | NEED_SQUARE);
    whole.block = whole.slab = columns;
    shape_work(&whole, holders);
    if (reserve(&whole, NULL) > available)
        return false;
    *e = whole;
    return true;
}

/* Finds the widest slab that fits, with narrower blocks if not even one does. Returns the bytes
 * that this takes, which exceed `available` if nothing fits. */
static int64_t fit(struct engine *e, struct holder *holders, int64_t available)
{
    const int64_t columns = larger(tiles_columns(&e->target), 1);
    const int64_t usual = e->block, smallest_chunk = redistributor_capacity(e->operands, 0);
    for (;;) {
        shape_work(e, holders);
        e->slab = columns;
        int64_t bytes = reserve(e, NULL);
        if (bytes > available && !e->in_place && !(e->needs & NEED_ONE_SLAB)) {
            const int64_t unit = e->block * e->work.axes[1].count;
            int64_t low = 1, high = ceil_div(columns, unit);
            while (low < high) {
                e->slab = unit * ceil_div(low + high, 2);
                if (reserve(e, NULL) <= available)
                    low = e->slab / unit;
                else
                    high = e->slab / unit - 1;
            }
            /* Slabs of equal width, so that the last is no sliver. */
            e->slab = smaller(
                columns, unit * ceil_div(ceil_div(columns, unit), ceil_div(columns, unit * low)));
            bytes = reserve(e, NULL);
        }
        /* Wide panels are not worth narrow slabs, each of which reads all the earlier factors
         * again. */
        const bool too_wide = e->block > USUAL_BLOCK && e->slab < smaller(columns, 8 * e->block);
        if (bytes <= available && !too_wide)
            return bytes;
        if (e->in_place && e->owners->size > 1) {
            /* The caller's blocks are too wide for the memory; a copy can have narrower ones. */
            e->in_place = false;
            e->block = usual;
        } else if (e->block > 1) {
            e->block = ceil_div(e->block, 2);
        } else if (e->chunk > smallest_chunk) {
            e->chunk = larger(e->chunk / 2, smallest_chunk);
        } else {
            return bytes;
        }
    }
}

static int64_t choose_chunk(const struct engine *e, int64_t available)
{
    const int64_t chunk = redistributor_capacity(e->operands, available);
    if (!(e->needs & NEED_LEAN))
        return chunk;
    return larger(smaller(chunk, e->longest * e->block / 4),
                  redistributor_capacity(e->operands, 0));
}

/* Plans for the memory that every owner has, and allocates it. */
static bool allocate(struct engine *e, struct holder *holders, struct scope *scope,
                     int64_t own_available)
{
    const int64_t available = owners_reduce(e->owners, own_available, MPI_MIN);
    if (!owners_agree(e->owners))
        return false;
    e->chunk = choose_chunk(e, available);
    const int64_t bytes = fits_as_one_panel(e, holders, available) ? 0 : fit(e, holders, available);
    if (bytes > available)
        fault_set_placed(
            e->owners->fault, HOIST_ERROR_MEMORY,
            "the devices are out of memory for a %lld by %lld matrix: at least %lld bytes are "
            "needed on each and %lld are available; raise memory_limit or use more GPUs",
            (long long)tiles_rows(&e->target), (long long)tiles_columns(&e->target),
            (long long)bytes, (long long)larger(available, 0));
    reserve(e, scope);
    return owners_agree(e->owners);
}

static void describe(struct engine *e, const struct operands *operands, struct tiles target,
                     unsigned needs)
{
    struct owners *owners = operands->context->owners;
    int64_t longest = 1;
    for (int i = 0; i < operands->count; i++)
        longest = larger(
            longest, larger(tiles_rows(&operands->tiles[i]), tiles_columns(&operands->tiles[i])));
    if (needs & (NEED_LU | NEED_QR))
        longest = larger(1, smaller(tiles_rows(&target), tiles_columns(&target)));
    *e = (struct engine){.operands = operands,
                         .owners = owners,
                         .main = owners->queue,
                         .panel_queue = &owners->gpu.panel_queue,
                         .scope = scope_open(&owners->gpu),
                         .type = target.type,
                         .needs = needs,
                         .target = target,
                         .longest = longest,
                         .loaded = -1};
}

static void choose_layout(struct engine *e)
{
    e->block = smaller(choose_block(e), e->longest);
    e->in_place = is_good_layout(e);
}

int64_t engine_plan(struct engine *e, const struct operands *operands, struct tiles target,
                    unsigned needs, int64_t blocks)
{
    describe(e, operands, target, needs);
    choose_layout(e);
    e->chunk = choose_chunk(e, INT64_MAX);
    shape_work(e, NULL);
    const int64_t columns = larger(tiles_columns(&target), 1);
    e->slab = e->in_place ? columns : smaller(columns, blocks * e->block * e->work.axes[1].count);
    return reserve(e, NULL);
}

bool engine_open(struct engine *e, const struct operands *operands, struct tiles target,
                 unsigned needs)
{
    struct owners *owners = operands->context->owners;
    struct pool *pool = &owners->gpu.memory;
    describe(e, operands, target, needs);
    for (int i = 0; i < 2; i++)
        e->used[i] = gpu_event_create(e->main);
    e->handed = gpu_event_create(e->main);
    if (e->main->backend->blas->prepare)
        e->main->backend->blas->prepare(e->main);
    if (!owners_agree(owners))
        return false;
    /* The second try does not count on the unused parts of the pool's chunks. */
    for (int try = 0; try < 2; try++) {
        struct holder *holders = scope_host(&e->scope, owners->size, sizeof *holders);
        e->needs = needs;
        choose_layout(e);
        if (allocate(e, holders, &e->scope,
                     pool_available(pool) - try * (pool->held - pool->used))) {
            engine_order(e, e->main, e->panel_queue);
            return true;
        }
        if (try == 1 || owners->fault->status != HOIST_ERROR_MEMORY)
            break;
        *owners->fault = (struct fault){0};
        scope_close(&e->scope);
        pool_trim(pool);
    }
    return false;
}

void engine_close(struct engine *e)
{
    gpu_synchronize(e->panel_queue);
    gpu_synchronize(e->main);
    for (int i = 0; i < 2; i++)
        gpu_event_destroy(e->main, e->used[i]);
    gpu_event_destroy(e->main, e->handed);
    scope_close(&e->scope);
}

static struct tiles slab_at(const struct engine *e, int64_t left)
{
    const int64_t first = e->in_place ? left : 0;
    return tiles_part(e->work, 0, tiles_rows(&e->work), first, first + slab_end(e, left) - left);
}

/* Moves a slab's columns from `begin` up to `end` or its last, on the urgent queue. */
static void move_columns(struct engine *e, int64_t left, int64_t top, int64_t begin, int64_t end,
                         bool load)
{
    const int64_t rows = tiles_rows(&e->work);
    end = smaller(end, slab_end(e, left) - left);
    if (begin >= end)
        return;
    const struct tiles slab = tiles_part(slab_at(e, left), top, rows, begin, end);
    const struct tiles part = tiles_part(e->target, top, rows, left + begin, left + end);
    redistribute(&e->redistributor, load ? &slab : &part, load ? &part : &slab);
}

static void move_rest(struct engine *e, int64_t left, int64_t top, bool load)
{
    engine_order(e, e->main, e->panel_queue);
    move_columns(e, left, top, e->retired, e->slab, load);
    engine_ready(e);
}

struct tiles engine_load(struct engine *e, int64_t left, int64_t top)
{
    if (!e->in_place && e->loaded != left) {
        move_rest(e, left, top, true);
        e->loaded = top == 0 ? left : -1;
    }
    e->retired = 0;
    return slab_at(e, left);
}

void engine_store(struct engine *e, int64_t left, int64_t top)
{
    if (!e->in_place)
        move_rest(e, left, top, false);
    e->loaded = -1;
}

void engine_retire(struct engine *e, int64_t left, int64_t top, int64_t next_top, int64_t done)
{
    /* A block for each grid column, so that all owners copy at once. */
    done -= done % (e->block * e->work.axes[1].count);
    if (e->in_place || done <= e->retired)
        return;
    move_columns(e, left, top, e->retired, done, false);
    move_columns(e, left + e->slab, next_top, e->retired, done, true);
    e->retired = done;
}

void engine_order(struct engine *e, struct gpu_queue *earlier, struct gpu_queue *later)
{
    gpu_event_record(earlier, e->handed);
    gpu_event_follow(later, e->handed);
}

struct panel_buffers *engine_turn(struct engine *e)
{
    gpu_event_record(e->main, e->used[e->turn]);
    e->turn = !e->turn;
    gpu_event_follow(e->panel_queue, e->used[e->turn]);
    return &e->buffers[e->turn];
}

void report_columns(const struct engine *e, int64_t done)
{
    const double share = (double)done / (double)larger(1, smaller(tiles_rows(&e->target),
                                                                  tiles_columns(&e->target)));
    /* With one slab the early columns carry most of the work; with several, the later ones. */
    const double left = 1 - share;
    operands_report(e->operands, e->slab < tiles_columns(&e->target)
                                     ? share * share * (3 - share) / 2
                                     : 1 - left * left * left);
}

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

static bool is_good_layout(const struct dense_workspace *ws)
{
    const struct tiles *t = &ws->target;
    const struct axis *rows = &t->axes[0], *columns = &t->axes[1];
    if (!t->resident || t->transposed || t->conjugated ||
        rows->count * columns->count != ws->owners->size)
        return false;
    if (ws->owners->size == 1)
        return true;
    if (ws->needs & NEED_WHOLE_COLUMNS && rows->count > 1)
        return false;
    if (ws->needs & NEED_ONE_WINDOW && rows->block % NARROW_BLOCK != 0 && rows->block != ws->block)
        return false;
    const bool aligned = rows->first % rows->block == 0 && columns->first % columns->block == 0;
    return !rows->starts && !columns->starts && rows->block == columns->block &&
           smaller(rows->block, ws->longest) <= WIDEST_BLOCK &&
           rows->block >= smaller(GOOD_BLOCK, ws->block) &&
           (aligned || !(ws->needs & NEED_ALIGNED));
}

/* Describes the work matrix for the present block size. */
static void shape_work(struct dense_workspace *ws, struct holder *holders)
{
    const int rank = ws->owners->rank;
    int grid[2];
    if (ws->in_place && ws->owners->size > 1) {
        ws->work = ws->target;
        ws->block = smaller(ws->work.axes[0].block, ws->longest);
        return;
    }
    const bool whole_columns = ws->needs & NEED_WHOLE_COLUMNS;
    choose_grid(ws->owners->size, whole_columns ? 0 : tiles_rows(&ws->target),
                tiles_columns(&ws->target), grid);
    for (int i = 0; holders && i < ws->owners->size; i++)
        holders[i] = (struct holder){i, 0};
    ws->work = (struct tiles){.type = ws->type,
                              .holders = holders,
                              .most_per_team = 1,
                              .resident = true,
                              .own = {rank % grid[0], rank / grid[0]},
                              .memory = HOIST_DEVICE};
    for (int dim = 0; dim < 2; dim++)
        ws->work.axes[dim] = (struct axis){
            .length = tiles_axis(&ws->target, dim)->length, .block = ws->block, .count = grid[dim]};
    if (whole_columns)
        ws->work.axes[1].block = smaller(ws->block, NARROW_BLOCK);
    ws->work.data = ws->in_place ? ws->target.data : NULL;
    ws->work.leading = ws->in_place
                           ? ws->target.leading
                           : aligned_leading(axis_most(&ws->work.axes[0], tiles_rows(&ws->work)));
}

static void *take(struct workspace_plan *plan, bool needed, int64_t count, int64_t size)
{
    return needed ? plan_reserve(plan, count, size) : NULL;
}

static int64_t factor_workspace(const struct dense_workspace *ws, int64_t rows, int64_t width)
{
    if (!(ws->needs & (NEED_LU | NEED_CHOLESKY | NEED_QR)))
        return 0;
    const enum factorization kind =
        ws->needs & NEED_LU ? FACTOR_LU : (ws->needs & NEED_QR ? FACTOR_QR : FACTOR_CHOLESKY);
    const int64_t height = kind == FACTOR_CHOLESKY ? width : larger(rows, width);
    int64_t most = 0;
    /* The vendor's need does not always grow with the size, so ask about smaller panels too. */
    for (int64_t h = height; h > 0 && !faulted(ws->owners->fault); h /= 2)
        most = larger(
            most,
            block_factor_bytes(ws, kind, (struct block){NULL, h, smaller(width, h), .leading = h}));
    return owners_reduce(ws->owners, most, MPI_MAX);
}

/* Sizes are bounds over all owners, so every owner counts the same bytes. */
static int64_t reserve(struct dense_workspace *ws, struct scope *scope)
{
    const unsigned needs = ws->needs;
    const int64_t size = scalar_bytes(ws->type), nb = ws->block, all_rows = tiles_rows(&ws->work);
    const int64_t rows = axis_most(&ws->work.axes[0], all_rows),
                  columns = axis_most(&ws->work.axes[1], ws->window);
    const int64_t grid_rows = ws->work.axes[0].count, word = sizeof(int64_t);
    const bool several = grid_rows > 1, reflects = needs & NEED_REFLECTORS;
    /* A single owner reads the panels of its own factors where they lie. */
    const bool direct = ws->owners->size == 1 && needs & (NEED_LU | NEED_CHOLESKY) &&
                        ws->window >= tiles_columns(&ws->work);
    struct workspace_plan plan = {scope, redistributor_bytes(ws->operands, ws->chunk)};
    if (!ws->in_place)
        ws->work.data = take(&plan, true, ws->work.leading * columns, size);
    for (int i = 0; i < 2; i++) {
        ws->buffers[i].column = take(&plan, !direct, rows * nb, size);
        ws->buffers[i].row = take(&plan, !direct && needs & NEED_ROW_PANELS, nb * columns, size);
        ws->buffers[i].square =
            take(&plan, reflects || (several && needs & NEED_CHOLESKY), nb * nb, size);
        ws->buffers[i].tau = take(&plan, reflects, nb, size);
        ws->partial[i] = take(&plan, reflects && several, nb * (i ? nb : columns), size);
    }
    ws->square = take(&plan, needs & NEED_SQUARE, nb * nb, size);
    ws->swap_capacity = larger(2 * nb * columns, rows);
    ws->swapped[0] = take(&plan, needs & NEED_SWAPS, ws->swap_capacity, size);
    ws->swapped[1] = take(&plan, needs & NEED_SWAPS && several, ws->swap_capacity, size);
    ws->swap_lists = take(&plan, needs & NEED_SWAPS, 2 * rows, word);
    const int64_t panel = needs & NEED_ONE_WINDOW ? smaller(nb, NARROW_PANEL) : nb;
    const int64_t stack = larger(rows, panel) + grid_rows * panel;
    ws->gathered = take(&plan, several && needs & (NEED_LU | NEED_QR),
                        panel * (needs & NEED_LU ? all_rows : 2 * stack + 2 * panel + 2), size);
    ws->line_sums = take(&plan, needs & NEED_LINE_SUMS, nb * LINE_PARTS, sizeof(double));
    ws->word = take(&plan, true, 1, word);
    ws->factor.info = take(&plan, true, 1, word);
    ws->factor.list = take(&plan, true, nb, larger(size, word));
    const bool tapers =
        direct && ws->in_place && needs & NEED_CHOLESKY && ws->type == HOIST_F64 && nb >= 1024;
    ws->last_panel = tapers ? smaller(CHOLESKY_TAIL, all_rows) : 0;
    ws->factor.workspace_bytes =
        factor_workspace(ws, needs & NEED_LU ? all_rows : stack, larger(panel, ws->last_panel));
    if (needs & NEED_QR && grid_rows == GATHERED_GRID_ROWS)
        ws->factor.workspace_bytes =
            larger(ws->factor.workspace_bytes,
                   factor_workspace(ws, all_rows, smaller(panel, NARROW_PANEL)));
    ws->factor.workspace = take(&plan, true, ws->factor.workspace_bytes, 1);
    if (!scope)
        return plan.bytes;
    ws->redistributor = redistributor_create(ws->operands, scope, ws->panel_queue, ws->chunk);
    ws->swap_plan =
        scope_host(scope, needs & NEED_SWAPS ? 2 * (all_rows + rows + grid_rows + 2) : 0, word);
    const int64_t message = size * larger(nb * larger(nb, larger(rows, columns)),
                                          needs & NEED_SWAPS ? ws->swap_capacity : 0);
    if (ws->owners->size > 1)
        ws->transfer = transfer_reserve(&ws->owners->channel, scope, message, message, grid_rows);
    return plan.bytes;
}

/* One owner sends nothing, so it gains from wider panels: fewer passes of row swaps, and products
 * of higher rank. The figures were measured on an H100. */
static int64_t choose_block(const struct dense_workspace *ws)
{
    const hoist_context *context = ws->operands->context;
    if (context->options.block > 0 || ws->owners->size > 1)
        return default_block(context);
    if (ws->needs & (NEED_LU | NEED_CHOLESKY) && !(ws->needs & NEED_LEAN))
        return tiles_columns(&ws->target) > 20000 ? 2048 : 1024;
    return ws->needs & NEED_REFLECTORS ? USUAL_BLOCK : 1024;
}

/* Below these orders the vendor's routine is the faster on one card, so the matrix is a single
 * panel. */
static bool fits_as_one_panel(struct dense_workspace *ws, struct holder *holders, int64_t available)
{
    const int64_t rows = tiles_rows(&ws->target), columns = tiles_columns(&ws->target);
    const int64_t for_lu = scalar_is_complex(ws->type) ? 20000 : 2048;
    const int64_t for_cholesky = ws->type == HOIST_F64 ? 20000 : 40000;
    const int64_t break_even =
        ws->needs & NEED_LU ? for_lu : (ws->needs & NEED_CHOLESKY ? for_cholesky : 0);
    if (ws->operands->context->options.block > 0 || ws->owners->size > 1 ||
        columns > smaller(rows, break_even) || columns == 0)
        return false;
    struct dense_workspace whole = *ws;
    whole.needs &= ~(unsigned)(NEED_SWAPS | NEED_SQUARE);
    whole.block = whole.window = columns;
    shape_work(&whole, holders);
    if (reserve(&whole, NULL) > available)
        return false;
    *ws = whole;
    return true;
}

/* Finds the widest window that fits, with narrower blocks if not even one does. Returns the bytes
 * that this takes, which exceed `available` if nothing fits. */
static int64_t fit(struct dense_workspace *ws, struct holder *holders, int64_t available)
{
    const int64_t columns = larger(tiles_columns(&ws->target), 1);
    const int64_t usual = ws->block, smallest_chunk = redistributor_capacity(ws->operands, 0);
    for (;;) {
        shape_work(ws, holders);
        ws->window = columns;
        int64_t bytes = reserve(ws, NULL);
        if (bytes > available && !ws->in_place && !(ws->needs & NEED_ONE_WINDOW)) {
            const int64_t unit = ws->block * ws->work.axes[1].count;
            int64_t low = 1, high = ceil_div(columns, unit);
            while (low < high) {
                ws->window = unit * ceil_div(low + high, 2);
                if (reserve(ws, NULL) <= available)
                    low = ws->window / unit;
                else
                    high = ws->window / unit - 1;
            }
            /* Windows of equal width, so that the last is no sliver. */
            ws->window = smaller(
                columns, unit * ceil_div(ceil_div(columns, unit), ceil_div(columns, unit * low)));
            bytes = reserve(ws, NULL);
        }
        /* Wide panels are not worth narrow windows, each of which reads all the earlier factors
         * again. */
        const bool too_wide =
            ws->block > USUAL_BLOCK && ws->window < smaller(columns, 8 * ws->block);
        if (bytes <= available && !too_wide)
            return bytes;
        if (ws->in_place && ws->owners->size > 1) {
            /* The caller's blocks are too wide for the memory; a copy can have narrower ones. */
            ws->in_place = false;
            ws->block = usual;
        } else if (ws->block > 1) {
            ws->block = ceil_div(ws->block, 2);
        } else if (ws->chunk > smallest_chunk) {
            ws->chunk = larger(ws->chunk / 2, smallest_chunk);
        } else {
            return bytes;
        }
    }
}

static int64_t choose_chunk(const struct dense_workspace *ws, int64_t available)
{
    const int64_t chunk = redistributor_capacity(ws->operands, available);
    if (!(ws->needs & NEED_LEAN))
        return chunk;
    return larger(smaller(chunk, ws->longest * ws->block / 4),
                  redistributor_capacity(ws->operands, 0));
}

/* Plans for the memory that every owner has, and allocates it. */
static bool allocate(struct dense_workspace *ws, struct holder *holders, struct scope *scope,
                     int64_t own_available)
{
    const int64_t available = owners_reduce(ws->owners, own_available, MPI_MIN);
    if (!owners_agree(ws->owners))
        return false;
    ws->chunk = choose_chunk(ws, available);
    const int64_t bytes =
        fits_as_one_panel(ws, holders, available) ? 0 : fit(ws, holders, available);
    if (bytes > available)
        fault_set_placed(
            ws->owners->fault, HOIST_ERROR_MEMORY,
            "the devices are out of memory for a %lld by %lld matrix: at least %lld bytes are "
            "needed on each and %lld are available; raise memory_limit or use more GPUs",
            (long long)tiles_rows(&ws->target), (long long)tiles_columns(&ws->target),
            (long long)bytes, (long long)larger(available, 0));
    reserve(ws, scope);
    return owners_agree(ws->owners);
}

static void describe(struct dense_workspace *ws, const struct operands *operands,
                     struct tiles target, unsigned needs)
{
    struct owners *owners = operands->context->owners;
    int64_t longest = 1;
    for (int i = 0; i < operands->count; i++)
        longest = larger(
            longest, larger(tiles_rows(&operands->tiles[i]), tiles_columns(&operands->tiles[i])));
    if (needs & (NEED_LU | NEED_QR))
        longest = larger(1, smaller(tiles_rows(&target), tiles_columns(&target)));
    *ws = (struct dense_workspace){.operands = operands,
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

static void choose_layout(struct dense_workspace *ws)
{
    ws->block = smaller(choose_block(ws), ws->longest);
    ws->in_place = is_good_layout(ws);
}

int64_t workspace_bytes(struct dense_workspace *ws, const struct operands *operands,
                        struct tiles target, unsigned needs, int64_t blocks)
{
    describe(ws, operands, target, needs);
    choose_layout(ws);
    ws->chunk = choose_chunk(ws, INT64_MAX);
    shape_work(ws, NULL);
    const int64_t columns = larger(tiles_columns(&target), 1);
    ws->window =
        ws->in_place ? columns : smaller(columns, blocks * ws->block * ws->work.axes[1].count);
    return reserve(ws, NULL);
}

bool workspace_open(struct dense_workspace *ws, const struct operands *operands,
                    struct tiles target, unsigned needs)
{
    struct owners *owners = operands->context->owners;
    struct pool *pool = &owners->gpu.memory;
    describe(ws, operands, target, needs);
    for (int i = 0; i < 2; i++)
        ws->used[i] = gpu_event_create(ws->main);
    ws->handed = gpu_event_create(ws->main);
    if (ws->main->backend->blas->prepare)
        ws->main->backend->blas->prepare(ws->main);
    if (!owners_agree(owners))
        return false;
    /* The second try does not count on the unused parts of the pool's chunks. */
    for (int try = 0; try < 2; try++) {
        struct holder *holders = scope_host(&ws->scope, owners->size, sizeof *holders);
        ws->needs = needs;
        choose_layout(ws);
        if (allocate(ws, holders, &ws->scope,
                     pool_available(pool) - try * (pool->held - pool->used))) {
            order_queues(ws, ws->main, ws->panel_queue);
            return true;
        }
        if (try == 1 || owners->fault->status != HOIST_ERROR_MEMORY)
            break;
        *owners->fault = (struct fault){0};
        scope_close(&ws->scope);
        pool_trim(pool);
    }
    return false;
}

void workspace_close(struct dense_workspace *ws)
{
    gpu_synchronize(ws->panel_queue);
    gpu_synchronize(ws->main);
    for (int i = 0; i < 2; i++)
        gpu_event_destroy(ws->main, ws->used[i]);
    gpu_event_destroy(ws->main, ws->handed);
    scope_close(&ws->scope);
}

static struct tiles window_at(const struct dense_workspace *ws, int64_t left)
{
    const int64_t first = ws->in_place ? left : 0;
    return tiles_part(ws->work, 0, tiles_rows(&ws->work), first,
                      first + window_end(ws, left) - left);
}

/* Moves a window's columns from `begin` up to `end` or its last, on the panel queue. */
static void move_columns(struct dense_workspace *ws, int64_t left, int64_t top, int64_t begin,
                         int64_t end, bool load)
{
    const int64_t rows = tiles_rows(&ws->work);
    end = smaller(end, window_end(ws, left) - left);
    if (begin >= end)
        return;
    const struct tiles window = tiles_part(window_at(ws, left), top, rows, begin, end);
    const struct tiles part = tiles_part(ws->target, top, rows, left + begin, left + end);
    redistribute(&ws->redistributor, load ? &window : &part, load ? &part : &window);
}

static void move_rest(struct dense_workspace *ws, int64_t left, int64_t top, bool load)
{
    order_queues(ws, ws->main, ws->panel_queue);
    move_columns(ws, left, top, ws->retired, ws->window, load);
    wait_for_panel(ws);
}

struct tiles window_load(struct dense_workspace *ws, int64_t left, int64_t top)
{
    if (!ws->in_place && ws->loaded != left) {
        move_rest(ws, left, top, true);
        ws->loaded = top == 0 ? left : -1;
    }
    ws->retired = 0;
    return window_at(ws, left);
}

void window_store(struct dense_workspace *ws, int64_t left, int64_t top)
{
    if (!ws->in_place)
        move_rest(ws, left, top, false);
    ws->loaded = -1;
}

void window_retire(struct dense_workspace *ws, int64_t left, int64_t top, int64_t next_top,
                   int64_t done)
{
    /* A block for each grid column, so that all owners copy at once. */
    done -= done % (ws->block * ws->work.axes[1].count);
    if (ws->in_place || done <= ws->retired)
        return;
    move_columns(ws, left, top, ws->retired, done, false);
    move_columns(ws, left + ws->window, next_top, ws->retired, done, true);
    ws->retired = done;
}

void order_queues(struct dense_workspace *ws, struct gpu_queue *earlier, struct gpu_queue *later)
{
    gpu_event_record(earlier, ws->handed);
    gpu_event_follow(later, ws->handed);
}

struct panel_buffers *next_panel_buffers(struct dense_workspace *ws)
{
    gpu_event_record(ws->main, ws->used[ws->turn]);
    ws->turn = !ws->turn;
    gpu_event_follow(ws->panel_queue, ws->used[ws->turn]);
    return &ws->buffers[ws->turn];
}

void report_columns(const struct dense_workspace *ws, int64_t done)
{
    const double share = (double)done / (double)larger(1, smaller(tiles_rows(&ws->target),
                                                                  tiles_columns(&ws->target)));
    /* With one window the early columns carry most of the work; with several, the later ones. */
    const double left = 1 - share;
    operands_report(ws->operands, ws->window < tiles_columns(&ws->target)
                                      ? share * share * (3 - share) / 2
                                      : 1 - left * left * left);
}

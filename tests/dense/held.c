/* Distributes whole matrices to the ranks by plain enumeration, which shares no code with Hoist's
 * layouts. */
#include "held.h"

struct device_array {
    struct fault fault;
    struct gpu gpu;
    struct scope scope;
    void *data;
};

static int draw_divisor(int count)
{
    int divisor = 1 + (int)draw(count);
    while (count % divisor != 0)
        divisor++;
    return divisor;
}

static void draw_cyclic(struct held *h)
{
    const hoist_context *context = h->context;
    hoist_layout *l = &h->layout;
    const bool good = h->storage == OWNERS_CYCLIC;
    const int ranks = good ? context->binding.teams : context->size - (int)draw(context->size) / 2;
    /* The grid takes the last ranks, or the owners, in reverse order and by rows. */
    const int place = good ? (context->owners ? ranks - 1 - context->binding.team : ranks)
                           : context->size - 1 - context->rank;
    l->grid_rows = draw_divisor(ranks);
    l->grid_columns = ranks / l->grid_rows;
    l->grid_row = place < ranks ? place / l->grid_columns : -1;
    l->grid_column = place < ranks ? place % l->grid_columns : -1;
    l->source_row = (int)draw(l->grid_rows);
    l->source_column = (int)draw(l->grid_columns);
    l->row_block = good ? larger(context->options.block, 1) + draw(3) : 1 + draw(20);
    l->column_block = good ? l->row_block : 1 + draw(20);
    const bool aligned = good && draw(3) > 0;
    l->first_row = aligned ? draw(3) * l->row_block : draw(15);
    l->first_column = aligned ? draw(3) * l->row_block : draw(15);
}

/* Lists the matrix's index for each local one along a side, and returns how many there are. */
static int64_t list_places(struct held *h, int side)
{
    hoist_layout *l = &h->layout;
    const int64_t length = side ? l->columns : l->rows,
                  first = side ? l->first_column : l->first_row;
    const int rank = h->context->rank, size = h->context->size;
    const bool sliced = h->storage == (side ? COLUMN_SLABS : ROW_SLABS);
    int64_t count = 0, *places = h->places[side] = scratch(first + length + 8, sizeof *places);
    for (int64_t at = 0, holder = 0; at < first + length + 2; at++) {
        bool own = l->kind != HOIST_ONE_RANK || rank == l->root;
        if (sliced) {
            holder = smaller(holder + (draw(length + 1) < size ? 1 + draw(2) : 0), size - 1);
            own = holder == rank && at < length;
        } else if (l->kind == HOIST_BLOCK_CYCLIC) {
            CHECK(l->row_block > 0 && l->column_block > 0 && l->grid_rows > 0 &&
                  l->grid_columns > 0);
            own =
                side ? (at / l->column_block + l->source_column) % l->grid_columns == l->grid_column
                     : (at / l->row_block + l->source_row) % l->grid_rows == l->grid_row;
        }
        if (own)
            places[count++] = at >= first && at < first + length ? at - first : -1;
    }
    l->slab = sliced ? count : l->slab;
    return count;
}

static int64_t array_bytes(const struct held *h)
{
    return h->layout.leading * h->columns * scalar_bytes(h->type);
}

static void put_on_device(struct held *h)
{
    struct device_array *d = h->device = scratch(1, sizeof *d);
    struct gpu_queue pattern = {h->context->team.array_queue.backend, h->context->binding.device,
                                h->context->options.check, .fault = &d->fault};
    const struct gpu_selection selection = gpu_select(&pattern);
    gpu_start(&d->gpu, &pattern, 0);
    d->scope = scope_open(&d->gpu);
    d->data = scope_upload(&d->scope, h->array, array_bytes(h), 1);
    gpu_restore(selection);
    OK(fault_report(&d->fault));
}

static void allocate(struct held *h, struct whole w)
{
    hoist_dense_shape shape = {sizeof shape, w.m, w.n,
                               .block = draw(2) ? 0 : h->context->options.block + draw(4)};
    if (draw(4) > 0) {
        shape.grid_rows = draw_divisor(h->context->binding.teams);
        shape.grid_columns = h->context->binding.teams / shape.grid_rows;
    }
    OK(hoist_dense_create(h->context, h->type, &shape, &h->dense));
    /* Two blocks, from different ranks. */
    const int64_t cut = draw(w.m + 1);
    const char *array = to_type(h->type, w.at, w.m * w.n);
    OK(hoist_dense_set(h->dense, (hoist_range){0, 0, cut, w.n}, 0, HOIST_HOST, array, w.m));
    OK(hoist_dense_set(h->dense, (hoist_range){cut, 0, w.m - cut, w.n}, h->context->size - 1,
                       HOIST_HOST, array + (w.n ? cut * scalar_bytes(h->type) : 0), w.m));
}

void wrap_whole(struct held *h, struct whole w)
{
    const int64_t rows = list_places(h, 0);
    h->columns = list_places(h, 1);
    h->layout.leading = rows + draw(3);
    for (int64_t i = rows; i < h->layout.leading; i++)
        h->places[0][i] = -1;
    const struct whole local = whole_zero(h->layout.leading, h->columns);
    for (int64_t k = 0; k < local.m * local.n; k++) {
        const int64_t i = h->places[0][k % local.m], j = h->places[1][k / local.m];
        local.at[k] = i < 0 || j < 0 ? NAN : AT(w, i, j);
    }
    h->array = to_type(h->type, local.at, local.m * local.n);
    if (h->layout.memory == HOIST_DEVICE && array_bytes(h) > 0)
        put_on_device(h);
    OK(hoist_dense_wrap(h->context, h->type, &h->layout, h->device ? h->device->data : h->array,
                        &h->dense));
}

struct held hold(hoist_context *context, hoist_type type, struct whole w, enum storage storage)
{
    static const hoist_layout_kind kinds[STORAGES] = {[ROW_SLABS] = HOIST_ROW_SLABS,
                                                      [COLUMN_SLABS] = HOIST_COLUMN_SLABS,
                                                      [ONE_RANK] = HOIST_ONE_RANK};
    const bool on_device = storage == OWNERS_CYCLIC || storage == DEVICE_CYCLIC;
    struct held h = {context, type, storage,
                     .layout = {sizeof h.layout, kinds[storage],
                                on_device ? HOIST_DEVICE : HOIST_HOST, w.m, .columns = w.n}};
    if (storage == ALLOCATED) {
        allocate(&h, w);
        return h;
    }
    h.layout.root = (int)draw(context->size);
    if (h.layout.kind == HOIST_BLOCK_CYCLIC)
        draw_cyclic(&h);
    wrap_whole(&h, w);
    return h;
}

struct whole look(const struct held *h)
{
    const struct whole w = whole_zero(h->layout.rows, h->layout.columns),
                       local = whole_zero(h->layout.leading, h->columns);
    if (h->storage == ALLOCATED) {
        void *array = scratch(w.m * w.n, sizeof(value));
        OK(hoist_dense_get(h->dense, (hoist_range){0, 0, w.m, w.n}, h->context->size / 2,
                           HOIST_HOST, array, w.m));
        from_type(h->type, array, w.at, w.m * w.n);
    }
    if (h->device) {
        const struct gpu_selection selection = gpu_select(&h->device->gpu.queue);
        gpu_download(&h->device->gpu.queue, h->array, h->device->data, array_bytes(h));
        gpu_restore(selection);
        OK(fault_report(&h->device->fault));
    }
    from_type(h->type, h->array, local.at, local.m * local.n);
    for (int64_t k = 0; k < local.m * local.n; k++) {
        const int64_t i = h->places[0][k % local.m], j = h->places[1][k / local.m];
        if (i < 0 || j < 0)
            CHECK(isnan(creal(local.at[k])));
        else
            AT(w, i, j) = local.at[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, w.at, 2 * (int)(w.m * w.n), MPI_DOUBLE, MPI_SUM, h->context->comm);
    return w;
}

struct whole let_go(struct held *h)
{
    const struct whole w = look(h);
    OK(hoist_dense_destroy(h->dense));
    if (h->device) {
        const struct gpu_selection selection = gpu_select(&h->device->gpu.queue);
        scope_close(&h->device->scope);
        gpu_stop(&h->device->gpu);
        gpu_restore(selection);
    }
    return w;
}

int64_t other_size(int64_t size)
{
    const int64_t sizes[] = {size, size, 1 + draw(3), size + 1 + draw(9), draw(size + 1)};
    return sizes[draw(COUNT(sizes))];
}

void sweep(hoist_context *context, trial *run)
{
    const int64_t nb = context->options.block,
                  sizes[] = {0, 1, 2, nb - 1, nb, nb + 1, 2 * nb - 1, 4 * nb + 3, 7 * nb};
    for (int i = 0; i < COUNT(sizes) * STORAGES; i++) {
        const hoist_type type = (hoist_type)(i % SCALAR_TYPES);
        describe("size=%lld type=%d storage=%d", (long long)sizes[i / STORAGES], type,
                 i % STORAGES);
        run(context, type, sizes[i / STORAGES], (enum storage)(i % STORAGES));
        free_scratch();
    }
}

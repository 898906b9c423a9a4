/* Products go tile by tile through the BLAS. One gemm would leave most of a GPU idle on an inner
 * product, so that is a batch over chunks of rows, whose results are then added. The owners' parts
 * are added on the first owner and sent back, so that all have the same bits. */
#include "sparse/modes/columns.h"

#include "gpu/blas.h"

enum { TILE = TILE_ROWS * TILE_COLUMNS, MOST_CHUNKS = 256 };

struct column_space column_space_create(struct vector_space vectors, struct scope *scope)
{
    struct column_space space = {.vectors = vectors};
    space.tile = scope_device(scope, TILE, scalar_bytes(vectors.type));
    space.host_tile = scope_pinned(scope, TILE, scalar_bytes(vectors.type));
    space.sums = scope_host(scope, TILE, sizeof *space.sums);
    space.chunks =
        smaller(vectors.n / vectors.owners->gpu.tuning.sparse.inner_product_rows, MOST_CHUNKS);
    if (space.chunks > 1) {
        const struct vector_space chunks = {vectors.owners, vectors.type, space.chunks, 0};
        space.partial_tiles = scope_device(scope, TILE * space.chunks, scalar_bytes(vectors.type));
        space.ones = vector_new(&chunks, scope);
        vector_fill(&chunks, space.ones, 1, 0);
    }
    return space;
}

void columns_copy(const struct column_space *space, struct columns y, struct columns x)
{
    gpu_copy(space->vectors.owners->queue, y.data, x.data, x.count * vector_bytes(&space->vectors),
             GPU_WITHIN);
}

void columns_multiply(const struct column_space *space, struct columns y, double factor,
                      const struct sparse_matrix *m, struct columns x)
{
    for (int64_t j = 0; j < x.count; j++)
        sparse_spmv(m, (struct spmv_args){.y = column_at(space, y, j),
                                          .x = column_at(space, x, j),
                                          .of_product = factor});
}

static coefficient widen(hoist_type type, const void *scalars, int64_t index)
{
    const int64_t at = scalar_is_complex(type) ? 2 * index : index;
    const float *single = scalars;
    const double *wide = scalars;
    if (scalar_is_single(type))
        return CMPLX(single[at], scalar_is_complex(type) ? single[at + 1] : 0);
    return CMPLX(wide[at], scalar_is_complex(type) ? wide[at + 1] : 0);
}

static void narrow(hoist_type type, void *scalars, int64_t index, coefficient value)
{
    const int64_t parts = scalar_is_complex(type) ? 2 : 1;
    for (int64_t part = 0; part < parts; part++) {
        const double x = part ? cimag(value) : creal(value);
        if (scalar_is_single(type))
            ((float *)scalars)[parts * index + part] = (float)x;
        else
            ((double *)scalars)[parts * index + part] = x;
    }
}

static struct block as_block(const struct column_space *space, struct columns x)
{
    return (struct block){x.data, space->vectors.n, x.count, space->vectors.n, HOIST_NO_TRANSPOSE};
}

static struct block tile_block(const struct column_space *space, int64_t rows, int64_t columns)
{
    return (struct block){space->tile, rows, columns, rows, HOIST_NO_TRANSPOSE};
}

static void gemm(const struct column_space *space, double alpha, struct block a, struct block b,
                 double beta, struct block c)
{
    struct gpu_queue *queue = space->vectors.owners->queue;
    if (space->vectors.n > 0 && !faulted(queue->fault))
        queue->backend->blas->multiply(queue, space->vectors.type, (struct number){alpha, 0}, a, b,
                                       (struct number){beta, 0}, c);
}

/* The rows from `top` up to `bottom` of X, or their adjoint. */
static struct block rows_of(const struct column_space *space, struct columns x, int64_t top,
                            int64_t bottom, bool adjoint)
{
    void *data = advance(x.data, top * scalar_bytes(space->vectors.type));
    if (adjoint)
        return (struct block){data, x.count, bottom - top, space->vectors.n,
                              HOIST_CONJUGATE_TRANSPOSE};
    return (struct block){data, bottom - top, x.count, space->vectors.n, HOIST_NO_TRANSPOSE};
}

/* Leaves this owner's part of X^H Y in space->tile. */
static void local_inner(const struct column_space *space, struct columns x, struct columns y)
{
    struct gpu_queue *queue = space->vectors.owners->queue;
    const int64_t n = space->vectors.n, count = x.count * y.count, chunks = space->chunks;
    const int64_t each = chunks > 1 ? n / chunks : 0, done = each * chunks;
    if (done > 0 && !faulted(queue->fault)) {
        const struct block blocks[] = {
            rows_of(space, x, 0, each, true),
            rows_of(space, y, 0, each, false),
            {space->partial_tiles, x.count, y.count, x.count, HOIST_NO_TRANSPOSE}};
        queue->backend->blas->multiply_strided(queue, space->vectors.type, (struct number){1, 0},
                                               blocks, (struct number){0, 0},
                                               (const int64_t[]){each, each, count}, chunks);
        gemm(space, 1,
             (struct block){space->partial_tiles, count, chunks, count, HOIST_NO_TRANSPOSE},
             (struct block){space->ones, chunks, 1, chunks, HOIST_NO_TRANSPOSE}, 0,
             tile_block(space, count, 1));
    }
    if (done < n)
        gemm(space, 1, rows_of(space, x, done, n, true), rows_of(space, y, done, n, false),
             done > 0, tile_block(space, x.count, y.count));
}

/* Leaves X^H Y in space->sums. */
static bool inner_tile(const struct column_space *space, struct columns x, struct columns y)
{
    struct owners *owners = space->vectors.owners;
    const hoist_type type = space->vectors.type;
    const int64_t count = x.count * y.count, n = space->vectors.n;
    local_inner(space, x, y);
    gpu_download(owners->queue, space->host_tile, space->tile, count * scalar_bytes(type));
    const bool agreed = owners_agree(owners);
    for (int64_t i = 0; i < count; i++)
        space->sums[i] = agreed && n > 0 ? widen(type, space->host_tile, i) : 0;
    if (agreed && !owners->alone) {
        MPI_Reduce(owners->rank == 0 ? MPI_IN_PLACE : space->sums, space->sums, (int)(2 * count),
                   MPI_DOUBLE, MPI_SUM, 0, owners->comm);
        owners_broadcast(owners, 0, space->sums, count * (int64_t)sizeof *space->sums);
    }
    return agreed;
}

bool columns_inner(const struct column_space *space, coefficient *c, struct columns x,
                   struct columns y)
{
    bool agreed = true;
    for (int64_t left = 0; left < y.count; left += TILE_COLUMNS) {
        for (int64_t top = 0; top < x.count; top += TILE_ROWS) {
            const int64_t rows = smaller(TILE_ROWS, x.count - top),
                          columns = smaller(TILE_COLUMNS, y.count - left);
            agreed = inner_tile(space, columns_part(space, x, top, rows),
                                columns_part(space, y, left, columns));
            for (int64_t i = 0; i < rows * columns; i++)
                c[top + i % rows + (left + i / rows) * x.count] = space->sums[i];
        }
    }
    return agreed;
}

void columns_combine(const struct column_space *space, double of_y, struct columns y,
                     double of_product, struct columns x, const coefficient *c)
{
    const hoist_type type = space->vectors.type;
    for (int64_t left = 0; left < y.count; left += TILE_COLUMNS) {
        for (int64_t top = 0; top < x.count; top += TILE_ROWS) {
            const int64_t rows = smaller(TILE_ROWS, x.count - top),
                          columns = smaller(TILE_COLUMNS, y.count - left);
            for (int64_t i = 0; i < rows * columns; i++)
                narrow(type, space->host_tile, i, c[top + i % rows + (left + i / rows) * x.count]);
            gpu_upload(space->vectors.owners->queue, space->tile, space->host_tile,
                       rows * columns * scalar_bytes(type));
            gemm(space, of_product, as_block(space, columns_part(space, x, top, rows)),
                 tile_block(space, rows, columns), top == 0 ? of_y : 1,
                 as_block(space, columns_part(space, y, left, columns)));
        }
    }
}

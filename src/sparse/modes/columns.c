/* Each tile of a small matrix takes one gemm. An inner product adds the owners' parts on the first
 * owner and sends the sum back, so that all have the same bits. */
#include "sparse/modes/columns.h"

#include "gpu/blas.h"

enum { TILE = TILE_ROWS * TILE_COLUMNS };

struct column_space column_space_create(struct vector_space vectors, struct scope *scope)
{
    struct column_space space = {.vectors = vectors};
    space.tile = scope_device(scope, TILE, scalar_bytes(vectors.type));
    space.host_tile = scope_pinned(scope, TILE, scalar_bytes(vectors.type));
    space.sums = scope_host(scope, TILE, sizeof *space.sums);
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

/* Leaves X^H Y in space->sums. */
static bool inner_tile(const struct column_space *space, struct columns x, struct columns y)
{
    struct owners *owners = space->vectors.owners;
    const hoist_type type = space->vectors.type;
    const int64_t count = x.count * y.count, n = space->vectors.n;
    gemm(space, 1, (struct block){x.data, x.count, n, n, HOIST_CONJUGATE_TRANSPOSE},
         as_block(space, y), 0, tile_block(space, x.count, y.count));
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

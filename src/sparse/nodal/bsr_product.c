/* Products and transposes of block sparse matrices. The pattern comes from the same operation on
 * the graphs, which hashes or sorts one entry for a whole block. The blocks of a product are then
 * summed row by row on that pattern, and those of a transpose looked up.
 *
 * Beside the graphs' communication, each takes one exchange of ghost rows with their blocks. */
#include "sparse/nodal/bsr.h"

#include "gpu/kernels/nodal/table.h"
#include "sparse/matrix/remote_rows.h"

/* The rows of m, and those that stand for the ghosts of `halo`. */
static struct bsr_rows rows_for(const struct halo *halo, const struct bsr_matrix *m,
                                struct scope *scope)
{
    const struct remote_rows fetched = fetch_ghost_blocks(
        halo, m->graph, (struct block_values){m->csr.values, m->type, m->height * m->width}, scope);
    return (struct bsr_rows){m->csr, fetched.csr, m->graph->halo->ghost_ids};
}

/* As many whole blocks as a warp has room for, or fewer if a card would lack windows. */
static int choose_window(const struct bsr_matrix *c)
{
    const int64_t warps = c->owners->gpu.tuning.sparse.resident_threads / SLICE;
    const int64_t room = PRODUCT_SUMS / smaller(c->height, PRODUCT_ROWS);
    const int64_t window =
        smaller(room, larger(c->graph->entries * c->width / larger(warps, 1), SLICE));
    return (int)(window < c->width ? window : window - window % c->width);
}

static void multiply_into(const struct bsr_matrix *a, const struct bsr_matrix *b,
                          const struct bsr_matrix *c, const struct bsr_matrix *wanted)
{
    struct scope scratch = scope_open(&a->owners->gpu);
    const struct bsr_rows right = rows_for(a->graph->halo, b, &scratch);
    GPU_RUN_NODAL(a->owners->queue, a->type, bsr_product, .a = a->csr, .c = c->csr, .b = right,
                  .c_rows = c->entry_rows, .c_ghost_ids = c->graph->halo->ghost_ids,
                  .wanted = wanted ? wanted->csr.starts : NULL, .n = c->graph->entries * c->width,
                  .split = b->nodes, .c_columns = numbering_of(c->graph->halo), .height = a->height,
                  .inner = a->width, .width = b->width, .window = choose_window(c));
    scope_close(&scratch);
}

struct bsr_matrix *bsr_multiply(const struct bsr_matrix *a, const struct bsr_matrix *b,
                                const struct bsr_matrix *wanted, int64_t most)
{
    if (!a || !b)
        return NULL;
    struct bsr_matrix *c = bsr_create(sparse_multiply_within(a->graph, b->graph, true, most),
                                      a->type, a->height, b->width);
    if (c)
        multiply_into(a, b, c, wanted);
    return c;
}

void bsr_multiply_on_pattern(const struct bsr_matrix *a, const struct bsr_matrix *b, void *values)
{
    struct bsr_matrix c = *b;
    c.csr.values = values;
    multiply_into(a, b, &c, NULL);
}

struct bsr_matrix *bsr_transpose(const struct bsr_matrix *a, bool conjugates)
{
    struct bsr_matrix *t =
        a ? bsr_create(sparse_transpose(a->graph), a->type, a->width, a->height) : NULL;
    if (!t)
        return NULL;
    struct scope scratch = scope_open(&a->owners->gpu);
    const struct bsr_rows from = rows_for(t->graph->halo, a, &scratch);
    GPU_RUN_NODAL(a->owners->queue, a->type, bsr_transpose, .to = t->csr, .from = from,
                  .to_rows = t->entry_rows, .n = t->graph->entries * t->height * t->width,
                  .split = a->nodes, .first_row = t->graph->op.range.first, .height = t->height,
                  .width = t->width, .conjugates = conjugates);
    scope_close(&scratch);
    return t;
}

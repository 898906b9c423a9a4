/* Each row of a sum is a merge of two sorted rows, in two sweeps: one counts and one fills. Ghosts
 * are numbered in global order, so renumbering them for the sum's halo keeps the rows sorted. Only
 * a union communicates, to make that halo. */
#include "sparse/modes/sum.h"

#include "gpu/kernels/sparse/table.h"

/* The local numbers that the ghosts of `part` have in `whole`. */
static int32_t *map_ghosts(const struct halo *part, const struct halo *whole, struct scope *scope)
{
    int32_t *local = scope_device(scope, part->ghosts, sizeof *local);
    GPU_RUN_UNTYPED(whole->owners->queue, localize, .global = part->ghost_ids,
                    .ghost_ids = whole->ghost_ids, .local = local, .n = part->ghosts,
                    .first = whole->first, .owned = whole->owned, .ghosts = whole->ghosts);
    return local;
}

static struct halo *join_halos(const struct halo *a, const struct halo *b)
{
    struct owners *owners = a->owners;
    struct scope scratch = scope_open(&owners->gpu);
    const int64_t count = a->ghosts + b->ghosts, word = sizeof(int64_t);
    int64_t *global = scope_device(&scratch, count, word);
    int32_t *local = scope_device(&scratch, count, sizeof *local);
    gpu_copy(owners->queue, global, a->ghost_ids, a->ghosts * word, GPU_WITHIN);
    gpu_copy(owners->queue, ELEMENT(global, a->ghosts), b->ghost_ids, b->ghosts * word, GPU_WITHIN);
    struct halo *halo = halo_create(owners, a->type, a->partition, global, count, local);
    scope_close(&scratch);
    return halo;
}

static struct sparse_matrix *merge(double of_a, const struct sparse_matrix *a, double of_b,
                                   const struct sparse_matrix *b, struct sparse_matrix *pattern)
{
    struct owners *owners = a->op.range.owners;
    struct sparse_matrix *c = sparse_begin(owners, a->op.range.type, a->partition);
    if (!c)
        return NULL;
    c->halo = pattern ? halo_retain(pattern->halo) : join_halos(a->halo, b->halo);
    if (!c->halo)
        return sparse_finish(c);
    struct scope scratch = scope_open(&owners->gpu);
    gpu_launcher *const add_rows = owners->queue->backend->sparse[a->op.range.type]->add_rows;
    struct add_rows_args args = {.a = a->csr,
                                 .b = b->csr,
                                 .c = c->csr,
                                 .a_ghosts = map_ghosts(a->halo, c->halo, &scratch),
                                 .b_ghosts = map_ghosts(b->halo, c->halo, &scratch),
                                 .n = a->op.range.n,
                                 .of_a = of_a,
                                 .of_b = of_b,
                                 .keeps_zeros = !pattern};
    gpu_launch(owners->queue, add_rows, &args);
    if (pattern) {
        sparse_reserve_within(c, pattern);
        c->csr.values = scope_device(&c->csr_scope, c->entries, scalar_bytes(a->op.range.type));
    } else {
        sparse_reserve(c);
    }
    args.c = c->csr;
    if (c->parent)
        args.c.columns = NULL;
    gpu_launch(owners->queue, add_rows, &args);
    scope_close(&scratch);
    return sparse_finish(c);
}

struct sparse_matrix *sparse_union(const struct sparse_matrix *a, const struct sparse_matrix *b)
{
    return a && b ? merge(1, a, 0, b, NULL) : NULL;
}

struct sparse_matrix *sparse_add(double of_a, const struct sparse_matrix *a, double of_b,
                                 const struct sparse_matrix *b, struct sparse_matrix *pattern)
{
    return a && b && pattern ? merge(of_a, a, of_b, b, pattern) : NULL;
}

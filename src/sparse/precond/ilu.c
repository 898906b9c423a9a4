/* Multicolour ILU(0), with a Jones-Plassmann colouring, stored as one CSR matrix. Rows of one
 * colour are not coupled, so after ordering by colour the factorization and both sweeps take one
 * kernel per colour. Couplings between owners are left out, so nothing is communicated. */
#include "sparse/precond/precond.h"

#include "gpu/kernels/sparse/table.h"

struct ilu {
    struct linear_operator op;
    struct ilu_args args;
    int64_t colours, *colour_starts;
};

/* Returns each row's colour, and counts the colours. */
static int32_t *colour_graph(const struct sparse_matrix *m, struct scope *scratch, int64_t *count)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    struct scope graph = scope_open(scratch->gpu);
    int32_t *colours = scope_device(scratch, m->op.range.n, sizeof *colours);
    int64_t *progress = scope_zeros(&graph, 2, sizeof *progress);
    const struct csr transpose = sparse_transpose_local(m, &graph);
    gpu_fill(queue, colours, 0xff, m->op.range.n * (int64_t)sizeof *colours);
    do {
        gpu_fill(queue, progress, 0, sizeof *progress);
        GPU_RUN_UNTYPED(queue, colour_rows, .m = m->csr, .transpose = transpose, .colours = colours,
                        .progress = progress, .n = m->op.range.n);
    } while (gpu_read_integer(queue, progress));
    *count = gpu_read_integer(queue, ELEMENT(progress, 1));
    scope_close(&graph);
    return colours;
}

/* Fills the colour ranges, the order, and the reordered matrix. */
static void reorder(struct ilu *ilu, const struct sparse_matrix *m)
{
    struct gpu_queue *queue = m->op.range.owners->queue;
    struct scope *scope = &ilu->op.scope, scratch = scope_open(scope->gpu);
    const int64_t n = m->op.range.n;
    const int32_t *colours = colour_graph(m, &scratch, &ilu->colours);
    int64_t *keys = scope_device(&scratch, n, sizeof *keys);
    GPU_RUN_UNTYPED(queue, colour_keys, .colours = colours, .keys = keys, .n = n);
    keys = gpu_sort(&scratch, keys, n, 32, ilu->colours);

    int64_t *starts = scope_device(&scratch, ilu->colours + 1, sizeof *starts);
    ilu->colour_starts = scope_host(scope, ilu->colours + 1, sizeof *starts);
    GPU_RUN_UNTYPED(queue, key_starts, .keys = keys, .starts = starts, .n = ilu->colours + 1,
                    .count = n);
    gpu_download(queue, ilu->colour_starts, starts, (ilu->colours + 1) * (int64_t)sizeof *starts);
    int32_t *order = scope_device(scope, n, sizeof *order);
    int32_t *position = scope_device(&scratch, n, sizeof *position);
    GPU_RUN_UNTYPED(queue, colour_order, .keys = keys, .order = order, .position = position,
                    .n = n);

    struct csr to = {.starts = scope_device(scope, n + 1, sizeof(int64_t))};
    GPU_RUN_UNTYPED(queue, permuted_lengths, .from = m->csr, .to = to, .order = order, .n = n);
    const int64_t entries = gpu_scan(scope->gpu, to.starts, n);
    to.columns = scope_device(scope, entries, sizeof *to.columns);
    to.values = scope_device(scope, entries, scalar_bytes(m->op.range.type));
    GPU_RUN_SPARSE(queue, m->op.range.type, permuted_rows, .from = m->csr, .to = to, .order = order,
                   .position = position, .n = n);
    GPU_RUN_SPARSE(queue, m->op.range.type, sort_rows, .m = to, .n = n);
    ilu->args = (struct ilu_args){.m = to, .order = order};
    scope_close(&scratch);
}

static void run_colours(const struct ilu *ilu, gpu_launcher *kernel, struct ilu_args args,
                        bool upward)
{
    struct gpu_queue *queue = ilu->op.range.owners->queue;
    for (int64_t step = 0; step < ilu->colours && !faulted(queue->fault); step++) {
        const int64_t colour = upward ? step : ilu->colours - 1 - step;
        args.first = ilu->colour_starts[colour];
        args.n = ilu->colour_starts[colour + 1] - args.first;
        gpu_launch(queue, kernel, &args);
    }
}

static const struct gpu_sparse_kernels *kernels_of(const struct ilu *ilu)
{
    return ilu->op.range.owners->queue->backend->sparse[ilu->op.range.type];
}

/* y = P^T U^-1 L^-1 P x */
static void apply(const struct linear_operator *self, const void *x, void *y)
{
    const struct ilu *ilu = (const struct ilu *)self;
    struct ilu_args args = ilu->args;
    args.x = x;
    args.y = y;
    run_colours(ilu, kernels_of(ilu)->ilu_forward, args, true);
    run_colours(ilu, kernels_of(ilu)->ilu_backward, args, false);
}

static struct linear_operator *create(const struct precond_input *input,
                                      const struct precond_config *config,
                                      struct precond_report *report)
{
    (void)config;
    const struct sparse_matrix *matrix = input->applied;
    const struct vector_space *space = &matrix->op.range;
    struct ilu *ilu = operator_begin(sizeof *ilu, (struct linear_operator){*space, .apply = apply});
    if (!ilu)
        return NULL;
    struct scope *scope = &ilu->op.scope;
    reorder(ilu, matrix);
    ilu->args.diagonals = scope_device(scope, space->n, sizeof(int64_t));
    ilu->args.mark = scope_zeros(scope, 1, sizeof(int64_t));
    ilu->args.work = vector_new(space, scope);
    /* P A P^T = L U on the pattern of A */
    run_colours(ilu, kernels_of(ilu)->ilu_factor, ilu->args, true);
    const int64_t zero_row = marked_row(gpu_read_integer(space->owners->queue, ilu->args.mark));
    return precond_finish_factors(&ilu->op, zero_row, report);
}

const struct precond_type ilu_preconditioner = {precond_check_diagonal, .create = create};

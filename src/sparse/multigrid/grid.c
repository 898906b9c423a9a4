/* Cell-centred multigrid for five-point and seven-point stencils: which levels it takes.
 *
 * A level halves the axes along which nearly all cells are strongly coupled, which is
 * semi-coarsening where one is weak. Its aggregates then follow the grid and not the coefficients,
 * so they are tested: each cell must be tied to its aggregate about as strongly as to anything
 * else, or an error that differs across the aggregate would be neither smoothed nor corrected. The
 * first level that fails, or is small, goes to algebraic multigrid as a sparse matrix.
 *
 * A level's two tests take one pass over its stencil and one reduction each. */
#include "sparse/multigrid/grid.h"

#include "sparse/grid/stencil_cycle.h"
#include "sparse/multigrid/amg.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_GRID_LEVELS = HOIST_MAX_LEVELS / 2, LEAST_HALVED_EXTENT = 6, MOST_COUNTS = 3 };
_Static_assert((int)AXES <= MOST_COUNTS && (int)TIE_LIMITS <= MOST_COUNTS,
               "each test's counts fit");

/* A flow takes a far heavier cycle than algebraic levels need, so only the set-up is saved. That
 * pays from FLOW_ROWS times the usual size on. */
enum { FLOW_DEGREE = 5, FLOW_W_LEVELS = 2, FLOW_ROWS = 16 };

static bool fetch_counts(struct owners *owners, struct number *sums, int count, double *counts)
{
    struct number found[MOST_COUNTS];
    owners_sum(owners, sums, count);
    const bool fetched = owners_fetch(owners, found, sums, count * (int64_t)sizeof *found);
    for (int k = 0; k < count; k++)
        counts[k] = found[k].re;
    return fetched;
}

/* The share of the diagonal that diffusion must have along an axis. Aggregates smear a flow across
 * its streamlines, which algebraic ones do far less in a plane. Each halving doubles the cell's
 * Peclet number. */
static float least_diffusion(const struct stencil *s)
{
    const int64_t deepest = larger(s->halvings[0], larger(s->halvings[1], s->halvings[2]));
    return ldexpf(s->shortest[1] > 1 ? 1.F / 32 : 1.F / 6, -(int)deepest);
}

/* Halving an axis divides its share of the couplings by four, so a limit of 0.4 leaves the shares
 * nearest to even. Returns whether any axis is halved. */
static bool choose_halving(const struct stencil *s, struct number *sums, struct halving *halving)
{
    const struct stencil_items cells = stencil_cells(s);
    double weak[AXES];
    bool any = false;
    GPU_RUN_GRID(s->space.owners->queue, s->space.type, count_weak_axes, .m = s->view, .sums = sums,
                 .n = cells.n, .span = cells.span, .share = 0.4F, .flow_share = least_diffusion(s),
                 .sum_count = AXES, .symmetric = s->symmetric);
    if (!fetch_counts(s->space.owners, sums, AXES, weak))
        return false;
    for (int axis = 0; axis < AXES; axis++) {
        halving->halved[axis] =
            s->shortest[axis] >= LEAST_HALVED_EXTENT && 10 * weak[axis] <= (double)s->global_rows;
        any |= halving->halved[axis];
    }
    return any;
}

/* Many slightly loose aggregates cost an iteration or two. But a single one that joins two well
 * conducting bodies loses the mode in which they differ, which costs several. */
static bool aggregates_hold(const struct stencil *s, struct number *sums, struct halving halving)
{
    const int *halved = halving.halved;
    const struct stencil_items items =
        stencil_items(s, (const int[]){1 + halved[0], 1 + halved[1], 1 + halved[2]});
    const double aggregates = ldexp((double)s->global_rows, -(halved[0] + halved[1] + halved[2]));
    double loose[TIE_LIMITS];
    GPU_RUN_GRID(s->space.owners->queue, s->space.type, count_loose_aggregates, .m = s->view,
                 .sums = sums, .n = items.n, .span = items.span, .halving = halving,
                 .limits = {3, 9, 30}, .sum_count = TIE_LIMITS, .symmetric = s->symmetric);
    return fetch_counts(s->space.owners, sums, TIE_LIMITS, loose) && 10 * loose[0] <= aggregates &&
           200 * loose[1] <= aggregates && loose[2] == 0;
}

/* That a level must have to be coarsened by its grid. */
static int64_t least_rows(const struct owners *owners, const struct options *options)
{
    return larger(owners->gpu.tuning.sparse.grid_rows * owners->size, options->coarse_size + 1);
}

/* Adds levels below the first, and returns their number. */
static int coarsen_levels(struct stencil *levels, const struct boxes *boxes,
                          const struct options *options, struct scope *scratch)
{
    struct number *sums = scope_device(scratch, MOST_COUNTS, sizeof *sums);
    struct halving halving;
    int count = 0;
    while (count < MOST_GRID_LEVELS &&
           levels[count].global_rows >= least_rows(boxes->owners, options) &&
           choose_halving(&levels[count], sums, &halving) &&
           aggregates_hold(&levels[count], sums, halving) &&
           stencil_coarsen(&levels[count], boxes, halving, &levels[count + 1]))
        count++;
    return count;
}

static void report_level(struct precond_report *report, const struct stencil *s)
{
    hoist_preconditioner_info *info = report->info;
    info->rows[info->levels] = s->global_rows;
    info->entries[info->levels] = owners_reduce(s->space.owners, s->entries, MPI_SUM);
    info->owners[info->levels] = (int)owners_reduce(s->space.owners, s->space.n > 0, MPI_SUM);
    info->levels++;
}

/* The last level is of the same kind as the first, except that its diagonal is positive. */
static struct linear_operator *create_below(const struct precond_input *input,
                                            const struct stencil *last,
                                            const struct precond_config *config,
                                            struct precond_report *report,
                                            precond_constructor *create)
{
    struct precond_input coarse = {.matrix = sparse_pack(stencil_to_matrix(last)),
                                   .properties = input->properties,
                                   .spread = input->spread,
                                   .block_size = 1};
    coarse.properties.sign = abs(coarse.properties.sign);
    coarse.applied = input->applied != input->matrix ? sparse_pack(sparse_transpose(coarse.matrix))
                                                     : sparse_retain(coarse.matrix);
    struct linear_operator *solver = coarse.applied ? create(&coarse, config, report) : NULL;
    sparse_release(coarse.applied);
    sparse_release(coarse.matrix);
    return solver;
}

static struct stencil_cycle_shape choose_shape(const struct precond_input *input,
                                               const struct options *options)
{
    const bool flow = input->properties.convective;
    const int degree = options->degree ? (int)options->degree : flow ? FLOW_DEGREE : 2;
    return (struct stencil_cycle_shape){degree, flow ? FLOW_W_LEVELS : 0};
}

/* Options that ask for more than stencils can do are left to the algebraic levels. */
static bool may_be_stencil(const struct precond_input *input, const struct precond_config *config)
{
    const struct options *options = config->options;
    const int64_t least = least_rows(input->matrix->op.range.owners, options);
    const int64_t rows = sparse_global_rows(input->matrix);
    return rows >= (input->properties.convective ? FLOW_ROWS : 1) * least &&
           input->properties.all_dominant && input->spread <= WIDEST_ROUNDED_SPREAD &&
           options->cycle_precision == CYCLE_PRECISION_AUTO && isnan(options->strength) &&
           options->degree <= MOST_STENCIL_DEGREE && !precond_inner(config, AMG_SMOOTHER);
}

bool grid_create_hierarchy(const struct precond_input *input, const struct precond_config *config,
                           struct precond_report *report, precond_constructor *create_coarse,
                           struct linear_operator **cycle)
{
    struct owners *owners = input->matrix->op.range.owners;
    struct scope scratch = scope_open(&owners->gpu);
    struct stencil levels[MOST_GRID_LEVELS + 1];
    struct boxes boxes;
    int count = -1;
    if (may_be_stencil(input, config) && boxes_find(input->matrix, &scratch, &boxes) &&
        stencil_read(input->matrix, input->properties.hermitian, &boxes, &levels[0]))
        count = coarsen_levels(levels, &boxes, config->options, &scratch);
    scope_close(&scratch);
    /* One halving would save too little to pay for a level. */
    if (count < 1 || 3 * levels[count].global_rows > levels[0].global_rows) {
        for (int depth = 0; depth <= count; depth++)
            stencil_close(&levels[depth]);
        *cycle = NULL;
        return !owners_agree(owners);
    }
    precond_report_level(report, input->matrix);
    for (int depth = 1; depth < count; depth++)
        report_level(report, &levels[depth]);
    struct linear_operator *below =
        create_below(input, &levels[count], config, report, create_coarse);
    if (input->applied != input->matrix && !input->properties.hermitian)
        for (int depth = 0; depth < count; depth++)
            stencil_transpose(&levels[depth]);
    *cycle = stencil_cycle_create(levels, count, choose_shape(input, config->options), below);
    operator_release(below);
    return true;
}

/* The set-up of algebraic multigrid: coarsens level by level, gives each level its smoother, and
 * hands them to the cycle. A level's matrices keep only their sliced ELL form. */
#include "sparse/multigrid/amg.h"

#include "sparse/multigrid/coarsener.h"
#include "sparse/multigrid/cycle.h"
#include "sparse/multigrid/grid.h"
#include "sparse/multigrid/nodal.h"
#include "sparse/precond/inverse.h"
#include "sparse/precond/polynomial.h"

#include <math.h>

enum { UPWIND_DEGREE = 3, FLOW_DEGREE = 4, FLOW_W_LEVELS = 2 };

struct hierarchy {
    const struct precond_input *input;
    const struct precond_config *config;
    bool transposed; /* the cycle is the transpose of the matrix's */
    bool single;     /* its matrices are rounded to floats */
    bool flow;       /* it has the heavier cycle; see suits_flow_cycle */
    int count;
    struct multigrid_level levels[HOIST_MAX_LEVELS];
};

/* With l1 weights no eigenvalue exceeds one. For a diagonally dominant matrix that bound is close.
 * For others it would damp too much, so they use the diagonal and an estimate, unless the estimate
 * shows that some diagonal entry is far too small. */
static struct polynomial choose_polynomial(const struct hierarchy *h, const struct sparse_matrix *a)
{
    const double largest_sound_radius = 30;
    const struct matrix_properties *properties = &h->input->properties;
    const int degree = (int)h->config->options->degree;
    const int usual = properties->convective && properties->all_dominant ? UPWIND_DEGREE : 2;
    struct polynomial p = {scope_open(a->op.scope.gpu), .degree = degree ? degree : usual,
                           .chebyshev = properties->sign != 0};
    if (p.chebyshev && !properties->dominant) {
        p.weights = row_weights(a, &p.scope, WEIGHT_DIAGONAL);
        p.radius = 1.1 * estimate_radius(a, p.weights);
        if (p.radius > 0 && p.radius <= largest_sound_radius)
            return p;
        scope_free(&p.scope, p.weights);
    }
    p.weights = row_weights(a, &p.scope, WEIGHT_L1);
    p.radius = 1;
    return p;
}

/* A step of Jacobi carries an error only one cell downstream, and aggregates smear it across the
 * stream. More steps and a W-cycle make up for both, at about twice the cost of an iteration. That
 * does not pay for a dominant matrix with a large second level, unless diffusion is all but absent.
 * Nor does it where the steps diverge, as without stabilization on a coarse mesh. */
static bool suits_flow_cycle(const struct fine_level *fine,
                             const struct matrix_properties *properties,
                             const struct sparse_matrix *coarse)
{
    if (!properties->convective)
        return false;
    if (!properties->all_dominant)
        return estimate_jacobi_factor(fine->matrix, fine->weights, 1.6, 8) < 1;
    return properties->transported || (double)sparse_global_entries(coarse) <
                                          0.42 * (double)sparse_global_entries(fine->matrix);
}

/* Upwind differences and coarse levels have eigenvalues all round the disc that bounds them, and
 * need more damping. */
static void adapt_to_flow(const struct hierarchy *h, struct polynomial *p)
{
    if (h->config->options->degree == 0)
        p->degree = FLOW_DEGREE;
    if (h->count > 0 || h->input->properties.dominant)
        p->radius *= 1.15;
}

/* The cycle's time goes into reading its matrices, so they are rounded to floats where the smooth
 * vectors can bear it. The vectors and the coarsest inverse stay doubles, which keeps the cycle a
 * fixed linear operator. */
static bool can_round(const struct precond_input *input, const struct options *options)
{
    return options->cycle_precision == CYCLE_PRECISION_AUTO &&
           input->matrix->op.range.type == HOIST_F64 && input->properties.nearly_dominant &&
           input->spread <= WIDEST_ROUNDED_SPREAD;
}

static struct sparse_matrix *pack(const struct hierarchy *h, struct sparse_matrix *m)
{
    return h->single ? sparse_pack_single(m) : sparse_pack(m);
}

/* Takes over a matrix, and returns it or, for a transposed cycle, its transpose. */
static struct sparse_matrix *orient(const struct hierarchy *h, struct sparse_matrix *m)
{
    if (!h->transposed)
        return m;
    struct sparse_matrix *transpose = sparse_transpose(m);
    sparse_release(m);
    return transpose;
}

static struct linear_operator *finish_transfer(const struct hierarchy *h, struct sparse_matrix *m)
{
    m = pack(h, orient(h, m));
    sparse_drop_csr(m);
    return sparse_operator(m);
}

/* Takes over the matrix, the polynomial and the transfers. The transposed cycle has A^T, with P^T
 * for R and R^T for P. */
static void add_level(struct hierarchy *h, struct sparse_matrix *a, struct polynomial polynomial,
                      struct transfers transfers)
{
    const struct precond_config *smoother = precond_inner(h->config, AMG_SMOOTHER);
    struct multigrid_level *level = &h->levels[h->count];
    level->corrects_twice = h->flow && h->count < FLOW_W_LEVELS;
    level->restriction =
        finish_transfer(h, h->transposed ? transfers.prolongation : transfers.restriction);
    level->prolongation =
        finish_transfer(h, h->transposed ? transfers.restriction : transfers.prolongation);
    if (h->count++ == 0) {
        sparse_release(a);
        a = h->single ? sparse_single_copy(h->input->applied) : sparse_retain(h->input->applied);
    } else {
        a = pack(h, orient(h, a));
    }
    level->matrix = sparse_operator(a);
    if (smoother) {
        scope_close(&polynomial.scope);
        level->smoother = precond_create_inner(h->input, a, smoother);
    } else {
        sparse_drop_csr(a);
        level->smoother = polynomial_create(a, polynomial);
    }
}

/* Takes over the matrix. */
static struct linear_operator *create_coarse_solver(const struct hierarchy *h,
                                                    struct sparse_matrix *a, const void *sizes)
{
    const struct precond_config *config = precond_inner(h->config, AMG_COARSE_SOLVER);
    struct linear_operator *solver = NULL;
    a = orient(h, a);
    if (a)
        solver = config ? precond_create_inner(h->input, a, config)
                        : inverse_create(a, h->input->properties.sign, sizes);
    sparse_release(a);
    return solver;
}

/* A threshold that is given holds for every row. The levels of a diagonally dominant matrix have
 * nothing to cancel, nor do the signs in an edge element's rows mean anything. High-order elements
 * have some positive entries in any shape of cell. */
static struct strength_measure choose_strength(const struct precond_input *input,
                                               const struct options *options)
{
    const struct matrix_properties *properties = &input->properties;
    const bool given = !isnan(options->strength);
    const bool cancels = !given && !properties->all_dominant && properties->balanced;
    const bool complex_symmetric = properties->symmetric && !properties->hermitian;
    return (struct strength_measure){.threshold = given ? options->strength : 0.25,
                                     .usual_positive =
                                         cancels && has_long_rows(input->matrix) ? 0.35 : 0,
                                     .cancels = cancels,
                                     .symmetric = properties->sign != 0 || complex_symmetric,
                                     .magnetic_sign = properties->symmetric ? 0 : properties->sign};
}

/* How many times the matrix's entries the second level may have. On a partitioned mesh it comes
 * nowhere near 2. Where most neighbours are on other owners, aggregates are small and it needs
 * more. */
static int64_t allowed_growth(const struct sparse_matrix *a)
{
    const int64_t ghosts = owners_reduce(a->op.range.owners, a->halo->ghosts, MPI_SUM);
    return 2 * ghosts > sparse_global_rows(a) ? 8 : 2;
}

/* The entries that the next level may have, which bounds the whole hierarchy by a multiple of the
 * matrix. The last level is dense in any case. */
static int64_t entry_budget(int64_t growth, const hoist_preconditioner_info *info,
                            const struct options *options)
{
    return larger(growth * info->entries[0] / info->levels,
                  options->coarse_size * options->coarse_size);
}

static struct linear_operator *create_by_rows(const struct precond_input *input,
                                              const struct precond_config *config,
                                              struct precond_report *report)
{
    const struct options *options = config->options;
    struct owners *owners = input->matrix->op.range.owners;
    struct hierarchy h = {input, config, .transposed = input->applied != input->matrix,
                          .single = can_round(input, options)};
    struct scope scratch = scope_open(&owners->gpu);
    const struct strength_measure strength = choose_strength(input, options);
    struct fine_level fine = {.symmetric = strength.symmetric,
                              .has_energy =
                                  input->properties.sign != 0 && input->properties.symmetric,
                              .strength = strength,
                              .coarse_size = options->coarse_size};
    const int64_t growth = allowed_growth(input->matrix);
    struct linear_operator *coarse_solver = NULL;
    for (struct sparse_matrix *a = sparse_retain(input->matrix); a;) {
        precond_report_level(report, a);
        if (sparse_global_rows(a) <= options->coarse_size) {
            coarse_solver = create_coarse_solver(&h, a, fine.sizes);
            break;
        }
        struct polynomial polynomial = choose_polynomial(&h, a);
        struct coarse_level coarse = {0};
        fine.matrix = a;
        fine.weights = polynomial.weights;
        fine.radius = polynomial.radius;
        fine.most_entries = entry_budget(growth, report->info, options);
        /* A_next = R A P */
        if (report->info->levels < HOIST_MAX_LEVELS)
            coarse = coarsen(&fine, &scratch);
        fine.oblique = coarse.transfers.oblique;
        fine.strength.usual_positive = 0;
        fine.sizes = coarse.sizes;
        if (h.count == 0 && coarse.matrix)
            h.flow = suits_flow_cycle(&fine, &input->properties, coarse.matrix);
        if (h.flow)
            adapt_to_flow(&h, &polynomial);
        add_level(&h, a, polynomial, coarse.transfers);
        a = pack(&h, coarse.matrix);
    }
    scope_close(&scratch);

    struct linear_operator *cycle =
        owners_agree(owners) ? v_cycle_create(h.levels, h.count, coarse_solver) : NULL;
    for (int depth = 0; depth < h.count; depth++)
        multigrid_level_release(&h.levels[depth]);
    operator_release(coarse_solver);
    return cycle;
}

struct linear_operator *amg_create_hierarchy(const struct precond_input *input,
                                             const struct precond_config *config,
                                             struct precond_report *report)
{
    struct linear_operator *cycle = NULL;
    if (nodal_create_hierarchy(input, config, report, &cycle) ||
        grid_create_hierarchy(input, config, report, create_by_rows, &cycle))
        return cycle;
    return create_by_rows(input, config, report);
}

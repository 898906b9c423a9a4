/* The public call: its arguments, the order in which formulations are tried, and its result. */
#include "eigen/accurate/job.h"

#include "core/hash.h"
#include "eigen/api/eigen_api.h"

static void check_accuracy(struct dense_call *d, struct job *job)
{
    const hoist_eigen_request *r = job->request;
    const hoist_dense *constraints = job->accuracy->constraints;
    if (r->triangle != HOIST_LOWER || r->pencil != HOIST_AX_BX || r->b_is_factor)
        fault_set(d->fault, HOIST_ERROR_ARGUMENT,
                  "the request's triangle, pencil and b_is_factor must be 0");
    if (job->order > 0)
        check_pointer(d->fault, "doubts", job->accuracy->doubts);
    d->hash = HASH_OF((int64_t)d->hash, !job->accuracy->any_b,
                      constraints ? (int64_t)constraints->hash : 0);
    if (!constraints)
        return;
    job->constraints = tiles_columns(&constraints->tiles);
    dense_check_length(d, "the constraints' rows", tiles_rows(&constraints->tiles), job->order);
    check_extent(d->fault, "the number of constraints", job->constraints, 0, job->order);
}

static void allocate(struct job *job, struct scope *scope)
{
    const int64_t n = faulted(scope->fault) ? 0 : job->order + job->constraints;
    long double **const wide[] = {&job->a_scales.of_row, &job->b_scales.of_row,
                                  &job->form.quotients, &job->weights, &job->factors};
    double **const plain[] = {&job->values, &job->reciprocals, &job->largest, &job->sums};
    for (size_t i = 0; i < sizeof wide / sizeof wide[0]; i++)
        *wide[i] = scope_host(scope, n, sizeof(long double));
    for (size_t i = 0; i < sizeof plain / sizeof plain[0]; i++)
        *plain[i] = scope_host(scope, n, sizeof(double));
    job->thetas = scope_host(scope, n, sizeof *job->thetas);
    job->lambdas = scope_host(scope, n, sizeof *job->lambdas);
    job->found = scope_host(scope, n, sizeof *job->found);
    job->pivots = scope_host(scope, n, sizeof *job->pivots);
    job->marks = scope_host(scope, n, sizeof *job->marks);
    job->scalars = scope_host(scope, n * PROBES, sizeof(struct number));
}

static enum outcome solve_formulation(struct job *job)
{
    const enum outcome outcome = solve_directly(job);
    return outcome == SWAMPED ? solve_in_slices(job) : outcome;
}

/* Looks for a shift that makes A - shift B definite. The first suits semidefinite A and B, the
 * second an indefinite B with a definite A, and the others a semidefinite B with an indefinite A.
 */
static enum outcome solve_swapped(struct job *job)
{
    const long double near = job->a_scales.scaled_norm * job->form.least;
    const long double far = job->a_scales.scaled_norm * job->form.greatest;
    const long double shifts[] = {-near, 0, -100 * near, -2 * far, -100 * far};
    for (size_t i = 0; i < sizeof shifts / sizeof shifts[0]; i++) {
        for (int sign = 1; sign >= -1 && job->status == HOIST_OK; sign -= 2) {
            set_formulation(job, sign, sign * shifts[i]);
            if (job->form.massless == 0 && solve_formulation(job) == SOLVED) {
                job->accuracy->shifts++;
                return SOLVED;
            }
        }
    }
    return NOT_DEFINITE;
}

/* The order of B's first leading minor with a row of zeros, or else of B. */
static int64_t first_singular_minor(const struct job *job)
{
    int64_t order = 1;
    while (order < job->order && job->b_scales.of_row[order - 1] > 0)
        order++;
    return order;
}

/* Slices take massless rows as they are, but one swapped solve is cheaper if it is accurate. */
static enum outcome solve_pencil(struct job *job)
{
    const bool any_b = job->accuracy->any_b && job->b, massless = any_b && job->form.massless > 0;
    const bool graded = job->form.greatest > job->row_loss * job->form.least;
    enum outcome outcome = NOT_DEFINITE;
    if (!massless || graded)
        outcome = massless ? solve_in_slices(job) : solve_formulation(job);
    if (outcome == NOT_DEFINITE && any_b)
        outcome = solve_swapped(job);
    if (outcome == NOT_DEFINITE && massless && !graded) {
        set_formulation(job, 0, 0);
        outcome = solve_in_slices(job);
    }
    return outcome;
}

static void solve(struct job *job)
{
    job->epsilon = scalar_is_single(job->a->tiles.type) ? FLT_EPSILON : DBL_EPSILON;
    job->value_loss = powl(job->epsilon, -0.3L);
    job->row_loss = powl(job->epsilon, -0.2L);
    find_row_scales(job, job->a, "A", &job->a_scales);
    find_row_scales(job, job->b, "B", &job->b_scales);
    if (job->status != HOIST_OK)
        return;
    set_formulation(job, 0, 0);
    job->least = job->form.least;
    if (solve_pencil(job) == SOLVED) {
        job->result.info = 0;
        return;
    }
    job->chosen = job->first = 0;
    job->result.info = job->result.info ? job->result.info : first_singular_minor(job);
}

static hoist_status deliver(struct job *job, double *values, hoist_eigen_result *result)
{
    struct fault fault = {0};
    job->result.count = job->chosen;
    job->result.first = job->first;
    report_struct("result", result, &job->result, sizeof job->result);
    for (int64_t i = 0; i < job->chosen; i++) {
        values[i] = (double)job->lambdas[i].value;
        if (job->lambdas[i].asymmetry > 0)
            fault_set_verbatim(&fault, HOIST_ERROR_ARGUMENT,
                               "the matrices must be symmetric or, if complex, Hermitian, and %s "
                               "differs from that by about %.1e of the scale of its smaller rows",
                               job->b ? "A or B" : "A", job->lambdas[i].asymmetry);
    }
    if (job->z && job->chosen > job->columns)
        fault_set_verbatim(&fault, HOIST_ERROR_ARGUMENT,
                           "z has %lld columns, but %lld pairs were found",
                           (long long)tiles_columns(&job->z->tiles), (long long)job->chosen);
    return fault_report(&fault);
}

hoist_status hoist_eigh_accurate(hoist_dense *a, hoist_dense *b, const hoist_eigen_request *request,
                                 double *values, hoist_dense *z, hoist_eigen_result *result,
                                 hoist_eigen_accuracy *accuracy)
{
    struct dense_call d;
    struct job job = {.a = a, .b = b, .z = z, .request = request, .accuracy = accuracy};
    struct eigenproblem problem;
    if (!enter_eigenproblem(&d, __func__, (struct eigen_arguments){a, b, z, values, result},
                            &job.request, &problem))
        return HOIST_ERROR_ARGUMENT;
    job.context = d.call.context;
    job.order = tiles_rows(&problem.a);
    job.columns = tiles_columns(&problem.z);
    if (check_struct(d.fault, "accuracy", accuracy, sizeof *accuracy)) {
        accuracy->shifts = 0;
        check_accuracy(&d, &job);
    }
    struct scope scope = context_scope(job.context);
    allocate(&job, &scope);
    dense_start(&d);
    job.status = dense_leave(&d);
    if (job.status == HOIST_OK && job.order > job.constraints)
        solve(&job);
    STEP(&job, deliver(&job, values, result));
    scope_close(&scope);
    return job.status;
}

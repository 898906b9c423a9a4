/* The scales of a pencil's rows, by Ruiz's equilibration, and the combinations of its matrices. */
#include "eigen/accurate/job.h"

#include <stdlib.h>

/* Each sweep halves the exponent of what is left to balance. */
enum { MOST_SWEEPS = 16 };

hoist_dense *job_matrix(struct job *job, int64_t rows, int64_t columns)
{
    const hoist_dense_shape shape = {.size = sizeof shape, .rows = rows, .columns = columns};
    hoist_dense *matrix = NULL;
    STEP(job, hoist_dense_create(job->context, job->a->tiles.type, &shape, &matrix));
    return matrix;
}

hoist_dense *job_view(struct job *job, hoist_dense *matrix, hoist_range range)
{
    hoist_dense *view = NULL;
    STEP(job, hoist_dense_view(matrix, range, &view));
    return view;
}

static hoist_status refuse_not_finite(const char *name)
{
    struct fault fault = {0};
    fault_set_verbatim(&fault, HOIST_ERROR_NOT_FINITE, "%s holds NaN or infinity", name);
    return fault_report(&fault);
}

/* d_j = sqrt(d_j max_i |a(i, j)| / d_i), from the measures of A / d; the scales are the d_j^2.
 * Returns whether the equilibrated matrix now has an entry of 1 / 2 or more in every row. */
static bool rebalance(struct job *job, int64_t n, bool first, struct row_scales *scales)
{
    long double least = INFINITY, greatest = 0;
    scales->scaled_norm = 1;
    for (int64_t j = 0; j < n; j++) {
        const long double peak = (long double)job->largest[j] * job->reciprocals[j];
        if (peak > 0 || first)
            scales->of_row[j] *= peak;
        if (peak == 0)
            continue;
        least = fminl(least, peak);
        greatest = fmaxl(greatest, peak);
        scales->scaled_norm =
            fmax(scales->scaled_norm, fmin(job->sums[j] / job->largest[j], (double)n));
        job->reciprocals[j] = (double)fminl(1 / sqrtl(scales->of_row[j]), DBL_MAX);
    }
    return greatest <= 4 * least && (first || least >= 0.25L);
}

void find_row_scales(struct job *job, const hoist_dense *matrix, const char *name,
                     struct row_scales *scales)
{
    const int64_t n = matrix ? tiles_rows(&matrix->tiles) : job->order;
    for (int64_t j = 0; j < n; j++)
        scales->of_row[j] = job->reciprocals[j] = 1;
    scales->scaled_norm = 1;
    for (int sweep = 0; matrix && sweep < MOST_SWEEPS; sweep++) {
        STEP(job, measure_matrix(matrix, job->reciprocals, job->largest, job->sums));
        for (int64_t j = 0; j < n; j++)
            if (!isfinite(job->largest[j]))
                STEP(job, refuse_not_finite(name));
        if (job->status != HOIST_OK || rebalance(job, n, sweep == 0, scales))
            return;
    }
}

long double combined_scale(const struct job *job, struct combination c, int64_t row)
{
    return fmaxl(fabsl(c.a) * job->a_scales.of_row[row], fabsl(c.b) * job->b_scales.of_row[row]);
}

static int compare_numbers(const void *first, const void *second)
{
    const long double one = *(const long double *)first, other = *(const long double *)second;
    return (one > other) - (one < other);
}

void set_formulation(struct job *job, int sign, long double shift)
{
    struct formulation *form = &job->form;
    int64_t count = 0, zeros = 0;
    form->sign = sign;
    form->shift = shift;
    form->p = sign ? (struct combination){0, -sign} : (struct combination){1, 0};
    form->q = sign ? (struct combination){sign, -sign * shift} : (struct combination){0, 1};
    for (int64_t i = 0; i < job->order; i++) {
        const long double p = combined_scale(job, form->p, i), q = combined_scale(job, form->q, i);
        if (q > 0)
            form->quotients[count++] = p / q;
        zeros += q > 0 && p == 0;
    }
    qsort(form->quotients, (size_t)count, sizeof *form->quotients, compare_numbers);
    form->massless = job->order - count;
    form->least = zeros < count ? form->quotients[zeros] : 1;
    form->greatest = zeros < count ? form->quotients[count - 1] : 1;
    form->ceiling = form->greatest / noise_floor(job);
    job->known = job->chosen = job->first = 0;
}

static void load_term(struct job *job, const hoist_dense *source, long double factor,
                      const long double *weights, hoist_dense *target)
{
    if (!source)
        STEP(job, scale_matrix(target, (struct scaling){.factor = 0, .vacant = 1}));
    else if (source != target)
        STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, source, target));
    if (weights || factor != 1)
        STEP(job, scale_matrix(target, (struct scaling){factor, weights, weights, .vacant = 1}));
}

void load_combination(struct job *job, struct combination c, const long double *weights,
                      hoist_dense *target, hoist_dense *spare)
{
    if (c.a != 0)
        load_term(job, job->a, c.a, weights, target);
    if (c.b != 0)
        load_term(job, job->b, c.b, weights, c.a != 0 ? spare : target);
    if (c.a != 0 && c.b != 0)
        STEP(job, add_matrix(1, target, spare));
}

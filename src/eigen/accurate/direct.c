/* Solves the pencil without shift-and-invert, so every eigenvalue has an error of about epsilon
 * times the largest. It works on copies if A and B may be needed again and there is room for that.
 *
 * With constraints G = H R, the allowed vectors are the combinations of all but the first columns
 * of the unitary H, so the restriction of a matrix M is the trailing block of H^H M H. */
#include "eigen/accurate/job.h"

struct direct {
    struct job *job;
    hoist_dense *p, *q;      /* the caller's A and B, or matrices of its own */
    hoist_dense *reflectors; /* H, whose tau is in the job's scalars */
    /* W P W / unit and W Q W are solved, for the diagonal W of `weights`, which may be NULL. */
    const long double *weights;
    long double unit;
    bool has_room_to_invert;
    enum outcome outcome;
};

/* Then A's largest eigenvalue is so near every row's scale that an inverse would gain little. */
static bool cannot_be_swamped(const struct job *job)
{
    return !job->b && job->form.greatest <= sqrtl(job->row_loss) * job->form.least;
}

/* An inverse would be `gain` times as accurate for the smallest eigenvalues. A small gain is worth
 * it only for one that has lost many digits, and is not simply 0. */
static bool is_swamped(const struct direct *d, long double share_of_largest, long double gain)
{
    const struct job *job = d->job;
    if (gain > job->row_loss)
        return share_of_largest * job->value_loss < 1;
    return d->has_room_to_invert && gain > sqrtl(job->row_loss) &&
           share_of_largest * job->row_loss * job->row_loss < 1 &&
           share_of_largest > 32 * job->epsilon;
}

/* Gives each eigenvalue an error, and marks those that it leaves in doubt. */
static void estimate_errors(const struct direct *d, int64_t n, const double *values)
{
    struct job *job = d->job;
    const struct formulation *form = &job->form;
    const long double scaled_norm = (form->sign ? job->b_scales : job->a_scales).scaled_norm;
    long double largest = d->unit * fmax(fabs(values[0]), fabs(values[n - 1]));
    /* The rotation has rounded the whole pencil, whatever is left of it. */
    if (job->constraints > 0)
        largest = fmaxl(largest, form->greatest);
    const long double gain = cannot_be_swamped(job) ? 1 : largest / (scaled_norm * form->least);
    for (int64_t i = 0; i < n; i++) {
        const long double value = d->unit * values[i];
        const bool swamped = is_swamped(d, fabsl(value) / largest, gain);
        /* Only a nearly singular Q makes one this large, and Q's rounding then decides it. */
        const bool rounding =
            fabsl(value) * job->epsilon * job->row_loss > scaled_norm * form->greatest ||
            (job->b && fabsl(value) > form->ceiling);
        const long double share = rounding ? 1 : (swamped ? noise_floor(job) : job->epsilon);
        job->thetas[i] = (struct eigenvalue){value, share * largest, .position = i,
                                             .doubtful = swamped || rounding};
    }
    job->known = n;
    sort_by_magnitude(job->thetas, n);
}

static bool knows_all(const struct job *job)
{
    for (int64_t i = 0; i < job->known; i++)
        if (job->thetas[i].doubtful)
            return false;
    return true;
}

static void choose_if_accurate(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    struct direct *d = user;
    struct job *job = d->job;
    estimate_errors(d, n, values);
    d->outcome = SWAMPED;
    /* A swamped theta could stand for any large lambda, of either sign. */
    if (job->form.sign && !knows_all(job)) {
        d->outcome = fabsl(job->thetas[n - 1].value) > job->form.ceiling ? NOT_DEFINITE : SWAMPED;
        return;
    }
    select_pairs(job);
    for (int64_t i = 0; i < job->chosen; i++)
        if (job->accuracy->doubts[i] > 0 && !job->form.sign)
            return;
    d->outcome = SOLVED;
    mark_chosen(job, 0, wanted);
}

/* A graded Q is equilibrated, so that neither its factor nor a rotation loses its small rows. */
static void choose_weights(struct direct *d)
{
    struct job *job = d->job;
    long double least = INFINITY, greatest = 0;
    for (int64_t i = 0; i < job->order; i++) {
        const long double scale = combined_scale(job, job->form.q, i);
        least = fminl(least, scale);
        greatest = fmaxl(greatest, scale);
        job->weights[i] = balancing_weight(scale);
    }
    const bool extreme = job->form.greatest > DBL_MAX * job->epsilon;
    if (greatest > job->row_loss * least || extreme) {
        d->weights = job->weights;
        d->unit = ldexpl(1, ilogbl(job->form.greatest));
    }
}

/* Whether the devices can take one or two more matrices like A, and one with so many columns. */
static bool has_room(const struct job *job, bool two, int64_t columns)
{
    const hoist_eigen_shape shape = {sizeof shape, job->a->tiles.type, job->order, columns,
                                     two,          HOIST_DEVICE};
    return job->status == HOIST_OK && hoist_eigh_check(job->context, &shape) == HOIST_OK;
}

/* Returns whether A and B will outlast the solve. */
static bool load_pencil(struct direct *d)
{
    struct job *job = d->job;
    const struct formulation *form = &job->form;
    const struct tiles *a = &job->a->tiles;
    const bool drop_const =
        !a->resident && !a->any_on_device && !d->weights && !job->constraints && !form->sign;
    const bool safe = cannot_be_swamped(job);
    d->has_room_to_invert = !safe && has_room(job, true, job->order);
    const bool copied = form->sign || d->has_room_to_invert ||
                        (!safe && has_room(job, job->b != NULL, job->columns));
    d->p = copied && !drop_const ? job_matrix(job, job->order, job->order) : job->a;
    d->q = copied && job->b ? job_matrix(job, job->order, job->order) : job->b;
    if (job->b)
        load_combination(job, form->q, d->weights, d->q, d->p);
    load_combination(job, (struct combination){form->p.a / d->unit, form->p.b / d->unit},
                     d->weights, d->p, NULL);
    return copied || (drop_const && !job->b);
}

/* W G = H R */
static void factor_constraints(struct direct *d)
{
    struct job *job = d->job;
    d->reflectors = job_matrix(job, job->order, job->constraints);
    STEP(job, hoist_dense_copy(HOIST_NO_TRANSPOSE, job->accuracy->constraints, d->reflectors));
    if (d->weights)
        STEP(job, scale_matrix(d->reflectors, (struct scaling){1, .rows = d->weights}));
    STEP(job, hoist_qr(d->reflectors, job->scalars));
}

/* A view of the restriction of a matrix, which is rotated for it. */
static hoist_dense *restrict_matrix(const struct direct *d, hoist_dense *matrix)
{
    struct job *job = d->job;
    const int64_t first = job->constraints, rest = job->order - first;
    /* M = H^H M H */
    if (first > 0) {
        STEP(job, hoist_qr_apply(HOIST_LEFT, HOIST_CONJUGATE_TRANSPOSE, d->reflectors, job->scalars,
                                 matrix));
        STEP(job,
             hoist_qr_apply(HOIST_RIGHT, HOIST_NO_TRANSPOSE, d->reflectors, job->scalars, matrix));
    }
    return job_view(job, matrix, (hoist_range){first, first, rest, rest});
}

static void solve_restricted(struct direct *d, hoist_dense *y)
{
    struct job *job = d->job;
    const hoist_range free_rows = {job->constraints, 0, job->order - job->constraints,
                                   job->columns};
    if (job->constraints > 0)
        factor_constraints(d);
    hoist_dense *p = restrict_matrix(d, d->p), *q = job->b ? restrict_matrix(d, d->q) : NULL;
    hoist_dense *vectors = y ? job_view(job, y, free_rows) : NULL;
    const int64_t info = solve_by_choice(job, p, q, choose_if_accurate, d, vectors);
    if (!job->form.sign)
        job->result.info = info;
    hoist_dense_destroy(vectors);
    hoist_dense_destroy(p);
    hoist_dense_destroy(q);
}

/* x = W H [0; y] */
static void back_transform_vectors(const struct direct *d, hoist_dense *y)
{
    struct job *job = d->job;
    hoist_dense *x = job_view(job, y, (hoist_range){0, 0, job->order, job->chosen});
    if (job->constraints > 0) {
        hoist_dense *top = job_view(job, y, (hoist_range){0, 0, job->constraints, job->chosen});
        STEP(job, scale_matrix(top, (struct scaling){.factor = 0}));
        STEP(job, hoist_qr_apply(HOIST_LEFT, HOIST_NO_TRANSPOSE, d->reflectors, job->scalars, x));
        hoist_dense_destroy(top);
    }
    if (job->form.sign)
        place_vectors(job, (struct solved_vectors){.weights = d->weights, .y = y});
    else if (d->weights)
        STEP(job, scale_matrix(x, (struct scaling){1, .rows = d->weights}));
    hoist_dense_destroy(x);
}

static hoist_status refuse_for_room(const struct job *job, enum outcome outcome)
{
    struct fault fault = {0};
    fault_set_verbatim(
        &fault, HOIST_ERROR_MEMORY,
        "the devices are out of memory for an eigenproblem of order %lld: %s, and "
        "shift-and-invert needs room for three more matrices like A; use more GPUs, or "
        "a higher memory_limit",
        (long long)job->order,
        outcome == SWAMPED ? "its largest eigenvalues swamp the wanted ones"
                           : "B is not positive definite");
    return fault_report(&fault);
}

enum outcome solve_directly(struct job *job)
{
    struct direct d = {.job = job, .unit = 1, .outcome = NOT_DEFINITE};
    choose_weights(&d);
    const bool kept = load_pencil(&d);
    /* A swapped formulation gives its vectors in another order than Z's. */
    hoist_dense *y = job->columns > 0 ? job->z : NULL;
    if (y && job->form.sign)
        y = job_matrix(job, job->order, job->columns);
    solve_restricted(&d, y);
    hoist_dense_destroy(d.p != job->a ? d.p : NULL);
    hoist_dense_destroy(d.q != job->b ? d.q : NULL);
    if (d.outcome == SOLVED && job->chosen > 0 && job->chosen <= job->columns)
        back_transform_vectors(&d, y);
    hoist_dense_destroy(y != job->z ? y : NULL);
    hoist_dense_destroy(d.reflectors);
    if (!kept && (d.outcome == SWAMPED || (d.outcome == NOT_DEFINITE && job->accuracy->any_b)))
        STEP(job, refuse_for_room(job, d.outcome));
    return d.outcome;
}

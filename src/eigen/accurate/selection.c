/* Maps the computed eigenvalues back to the caller's pencil, selects the requested pairs, and
 * assigns their columns of Z. */
#include "eigen/accurate/job.h"

#include "core/hash.h"

#include <stdlib.h>
#include <string.h>

/* Equal keys keep the order of their solve, so that their vectors stay side by side. */
static int compare_keys(long double one, long double other, const struct eigenvalue *x,
                        const struct eigenvalue *y)
{
    if (one != other)
        return one < other ? -1 : 1;
    if (x->shift != y->shift)
        return x->shift < y->shift ? -1 : 1;
    return (x->position > y->position) - (x->position < y->position);
}

static int compare_values(const void *first, const void *second)
{
    const struct eigenvalue *x = first, *y = second;
    return compare_keys(x->value, y->value, x, y);
}

static int compare_magnitudes(const void *first, const void *second)
{
    const struct eigenvalue *x = first, *y = second;
    return compare_keys(fabsl(x->value), fabsl(y->value), x, y);
}

void sort_by_magnitude(struct eigenvalue *list, int64_t count)
{
    qsort(list, (size_t)count, sizeof *list, compare_magnitudes);
}

/* lambda = shift - 1 / theta. Returns false if that is infinite, for all that is known of theta. */
static bool swap_back(const struct job *job, struct eigenvalue *x)
{
    const long double theta = x->value, shift = job->form.shift;
    const long double margin = x->doubtful ? 2 : noise_floor(job) / job->epsilon;
    if (fabsl(theta) <= margin * x->error && x->asymmetry == 0)
        return false;
    x->value = shift - 1 / theta;
    x->error /= theta * theta;
    /* A far shift cancels the digits of lambda. */
    x->doubtful |= fabsl(shift) > job->value_loss * fmaxl(fabsl(x->value), job->least);
    return true;
}

/* The errors are estimates, and a doubt should rather be too large. */
static long double doubt_of(const struct eigenvalue *x)
{
    return x->doubtful ? 8 * x->error : 0;
}

/* An accurate eigenvalue has no certain index if a doubtful one may lie on its other side. */
static void spread_doubts(struct job *job, int64_t count)
{
    double *doubts = job->accuracy->doubts;
    for (int direction = 1; direction >= -1; direction -= 2) {
        long double reach = -INFINITY;
        for (int64_t i = direction > 0 ? 0 : count - 1; i >= 0 && i < count; i += direction) {
            const long double place = direction * job->lambdas[i].value;
            if (reach > place)
                doubts[i] = fmax(doubts[i], (double)(reach - place));
            reach = fmaxl(reach, place + doubt_of(&job->lambdas[i]));
        }
    }
}

/* Fills `lambdas`, `values` and the caller's doubts with the finite spectrum, and counts it. */
static int64_t list_spectrum(struct job *job)
{
    int64_t count = 0;
    for (int64_t i = 0; i < job->known; i++) {
        job->lambdas[count] = job->thetas[i];
        count += !job->form.sign || swap_back(job, &job->lambdas[count]);
    }
    qsort(job->lambdas, (size_t)count, sizeof *job->lambdas, compare_values);
    for (int64_t i = 0; i < count; i++) {
        const struct eigenvalue *x = &job->lambdas[i];
        job->values[i] = (double)x->value;
        job->accuracy->doubts[i] = x->doubtful ? fmax((double)doubt_of(x), DBL_MIN) : 0;
    }
    if (job->request->subset == HOIST_BY_INDEX)
        spread_doubts(job, count);
    return count;
}

static bool is_wanted(const struct job *job, int64_t i)
{
    const hoist_eigen_request *r = job->request;
    const double value = job->values[i], doubt = job->accuracy->doubts[i];
    switch (r->subset) {
    case HOIST_BY_INDEX:
        return i >= r->first && i - r->first < r->count;
    case HOIST_BY_VALUE:
        /* Infinity less infinity excludes nothing. */
        return !(value + doubt < r->low) && !(value - doubt > r->high);
    case HOIST_BY_CHOICE:
        return job->marks[i];
    default:
        return true;
    }
}

void select_pairs(struct job *job)
{
    const hoist_eigen_request *r = job->request;
    const int64_t count = list_spectrum(job);
    memset(job->marks, 0, (size_t)job->order);
    if (r->subset == HOIST_BY_CHOICE)
        r->choose(r->user, count, job->values, job->marks);
    job->chosen = 0;
    job->first = r->subset == HOIST_BY_INDEX ? r->first : 0;
    for (int64_t i = 0; i < count; i++) {
        if (!is_wanted(job, i)) {
            job->first += r->subset == HOIST_BY_VALUE && !job->chosen && job->values[i] < r->low;
            continue;
        }
        job->first = job->chosen ? job->first : i;
        job->accuracy->doubts[job->chosen] = job->accuracy->doubts[i];
        job->lambdas[job->chosen++] = job->lambdas[i];
    }
}

void mark_chosen(const struct job *job, long double shift, unsigned char *wanted)
{
    for (int64_t i = 0; i < job->chosen && job->chosen <= job->columns; i++)
        if (job->lambdas[i].shift == shift)
            wanted[job->lambdas[i].position] = 1;
}

int64_t count_marked(const struct job *job, long double shift)
{
    int64_t count = 0;
    for (int64_t i = 0; i < job->chosen && job->chosen <= job->columns; i++)
        count += job->lambdas[i].shift == shift;
    return count;
}

hoist_status compare_choices(struct job *job)
{
    const struct call call = call_enter(job->context, __func__);
    context_agree_on(job->context, (struct consensus){hash_bytes(0, job->marks, (size_t)job->order),
                                                      "the pairs that were chosen"});
    return call_leave(call);
}

int64_t solve_by_choice(struct job *job, hoist_dense *p, hoist_dense *q,
                        hoist_choose_function choose, void *user, hoist_dense *vectors)
{
    const hoist_eigen_request request = {
        .size = sizeof request, .subset = HOIST_BY_CHOICE, .choose = choose, .user = user};
    hoist_eigen_result one = {.size = sizeof one}, *all = &job->result;
    STEP(job, hoist_eigh(p, q, &request, job->values, vectors, &one));
    STEP(job, compare_choices(job));
    all->two_stage = one.two_stage;
    all->pencil_seconds += one.pencil_seconds;
    all->band_seconds += one.band_seconds;
    all->chase_seconds += one.chase_seconds;
    all->tridiagonal_seconds += one.tridiagonal_seconds;
    all->chase_back_seconds += one.chase_back_seconds;
    all->band_back_seconds += one.band_back_seconds;
    return one.info;
}

/* Lists the column that the solve gave each of its marked positions. */
static void number_columns(const struct job *job, long double shift, int64_t *columns)
{
    memset(columns, 0, (size_t)job->order * sizeof *columns);
    for (int64_t i = 0; i < job->chosen; i++)
        if (job->lambdas[i].shift == shift)
            columns[job->lambdas[i].position] = 1;
    for (int64_t i = 0, before = 0; i < job->order; i++) {
        const int64_t marked = columns[i];
        columns[i] = before;
        before += marked;
    }
}

/* An inverse has divided the vector by theta - shift. A swapped formulation has |x^H B x| =
 * |theta|. */
static long double normalizer(const struct job *job, const struct eigenvalue *x, bool purified)
{
    const long double theta = job->form.sign ? 1 / (job->form.shift - x->value) : x->value;
    long double factor = x->shift != 0 ? fabsl(theta - x->shift) : 1;
    if (purified)
        factor *= fabsl((theta - x->shift) / theta);
    if (job->form.sign)
        factor /= sqrtl(fabsl(theta));
    return isfinite(factor) ? factor : 0;
}

void place_vectors(struct job *job, struct solved_vectors vectors)
{
    const long double shift = vectors.shift;
    const struct eigenvalue *chosen = job->lambdas;
    int64_t *columns = job->pivots;
    number_columns(job, shift, columns);
    for (int64_t begin = 0, end; begin < job->chosen; begin = end) {
        end = begin + 1;
        if (chosen[begin].shift != shift)
            continue;
        const int64_t source = columns[chosen[begin].position];
        while (end < job->chosen && chosen[end].shift == shift &&
               columns[chosen[end].position] == source + end - begin)
            end++;
        for (int64_t j = begin; j < end; j++)
            job->factors[j - begin] = normalizer(job, &chosen[j], vectors.purified);
        hoist_dense *from =
            job_view(job, vectors.y, (hoist_range){0, source, job->order, end - begin});
        hoist_dense *to = job_view(job, job->z, (hoist_range){0, begin, job->order, end - begin});
        STEP(job, vectors.basis ? multiply_matrices(1, HOIST_NO_TRANSPOSE, vectors.basis, from, to)
                                : hoist_dense_copy(HOIST_NO_TRANSPOSE, from, to));
        STEP(job, scale_matrix(to, (struct scaling){1, vectors.weights, .columns = job->factors}));
        hoist_dense_destroy(from);
        hoist_dense_destroy(to);
    }
}

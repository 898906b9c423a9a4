/* Spectrum slicing by shift-and-invert: slices of rising magnitude, each from one shift.
 *
 * If the nearest eigenvalue is at the distance d from the shift, the inverse gives theta to within
 *
 *     epsilon (theta - shift)^2 / d + epsilon condition |theta - shift|.
 *
 * The first term is the dense solver's, and limits a slice to magnitudes within some orders of the
 * shift. The second is the factorization's, which no shift-and-invert escapes. Slices end at gaps
 * in the magnitudes, so counting from the smallest tells which eigenvalues of a solve are new. */
#include "eigen/accurate/inversion.h"

/* How many solves in a row may add no eigenvalue, and how many of those may be spent on moving a
 * shift away from one. */
enum { MOST_STALLS = 12, MOST_MOVES = 2 };

/* A shift is the scale that suggests it times this irrational number, since eigenvalues gather at
 * the scales themselves. */
#define SHIFT_FACTOR (-1.6180339887L)

struct slicer {
    struct job *job;
    struct inversion inverse;
    int64_t finite;        /* the formulation has at most so many finite eigenvalues */
    int64_t accepted;      /* how many of the job's thetas come from slices */
    long double low, high; /* bounds on the magnitude of the next one */
    long double first_shift, next_shift;
    int stalls, moves;
    bool chosen, singular_q;
};

/* Lists the solve's thetas by magnitude, and returns the distance d. */
static long double list_found(const struct slicer *s, const double *nu)
{
    struct job *job = s->job;
    const struct inversion *v = &s->inverse;
    /* A constraint may have cancelled a large nu, and left its rounding. */
    const long double largest =
        fmaxl(fmax(fabs(nu[0]), fabs(nu[job->order - 1])), v->unit / fabsl(v->shift));
    const long double distance = v->unit / largest;
    const bool hermitian = v->asymmetry <= 100 * sqrtl(job->epsilon);
    for (int64_t i = 0; i < job->order; i++) {
        const bool lost = fabs(nu[i]) <= noise_floor(job) * largest;
        const long double offset = lost ? INFINITY : -v->unit / nu[i], value = v->shift + offset;
        const long double share =
            hermitian ? job->epsilon * (fabsl(offset) / distance + v->condition) : 1;
        const long double error = share * fabsl(offset);
        const bool doubtful =
            !hermitian || error * job->row_loss > fmaxl(fabsl(value), fabsl(s->first_shift));
        job->found[i] =
            (struct eigenvalue){value, error, v->shift, i, doubtful, hermitian ? 0 : v->asymmetry};
    }
    sort_by_magnitude(job->found, job->order);
    return distance;
}

/* A shift of about this magnitude, as far from the found eigenvalues as a few trials get it. */
static long double place_shift(const struct job *job, long double magnitude, long double *distance)
{
    enum { TRIALS = 32 };
    long double best = 0, clearance = -1;
    for (int trial = 0; trial < TRIALS; trial++) {
        const long double shift =
            SHIFT_FACTOR * magnitude * (trial % 2 ? -1 : 1) * (1 + trial / 37.0L);
        long double nearest = fabsl(shift);
        for (int64_t i = 0; i < job->order; i++)
            nearest = fminl(nearest, fabsl(job->found[i].value - shift));
        if (nearest / fabsl(shift) > clearance) {
            clearance = nearest / fabsl(shift);
            best = shift;
            *distance = nearest;
        }
    }
    return best;
}

/* Places the shift at the next eigenvalue, and beyond it if the quotients predict more within
 * reach. */
static void choose_next_shift(struct slicer *s)
{
    const struct job *job = s->job;
    const long double *quotients = job->form.quotients;
    const int64_t count = job->order - job->form.massless;
    int64_t i = s->accepted;
    while (i < count && quotients[i] < s->low)
        i++;
    long double next = i < count ? quotients[i] : s->low, distance = 0;
    if (next > s->high)
        next = sqrtl(s->low) * sqrtl(s->high);
    long double magnitude = next;
    for (; i < count && quotients[i] <= next * job->row_loss / 8; i++)
        magnitude = fmaxl(magnitude, quotients[i]);
    s->next_shift = place_shift(job, magnitude, &distance);
}

/* Whether the shift lies so near an eigenvalue that a better one is worth another solve. */
static bool moves_shift(struct slicer *s, long double distance)
{
    const long double magnitude = fabsl(s->inverse.shift);
    long double better = 0;
    if (distance * s->job->row_loss >= 4 * magnitude || s->moves == MOST_MOVES)
        return false;
    s->next_shift = place_shift(s->job, magnitude / 2, &better);
    s->moves++;
    return better > 4 * distance;
}

/* Whether the next eigenvalue is too far below the shift. The first slice reaches down to 0. */
static bool overshoots(struct slicer *s, long double distance)
{
    const struct job *job = s->job;
    const long double shift = fabsl(s->inverse.shift), spread = shift * (shift / distance);
    const long double next = fabsl(job->found[s->accepted].value);
    if (s->low == 0 || next >= fminl(spread / job->value_loss, shift / 4))
        return false;
    s->high = fmaxl(next, noise_floor(job) * spread);
    s->low = next == s->high ? next : fminl(s->low, s->high);
    return true;
}

/* The number of eigenvalues up to the widest gap near the end of the slice's reach. */
static int64_t find_cut(const struct slicer *s, long double distance)
{
    const struct eigenvalue *found = s->job->found;
    const long double shift = fabsl(s->inverse.shift);
    const long double reach = fmaxl(s->job->value_loss * distance, 4 * shift);
    long double widest = 0;
    int64_t end = s->accepted;
    while (end < s->finite && fabsl(found[end].value) <= reach)
        end++;
    int64_t cut = end;
    for (int64_t i = end; end < s->finite && i >= s->accepted; i--) {
        if (fabsl(found[i].value) < fmaxl(reach / 16, 2 * shift))
            break;
        const long double gap =
            i > s->accepted ? fabsl(found[i].value) / fabsl(found[i - 1].value) : INFINITY;
        if (gap > widest) {
            widest = gap;
            cut = i;
        }
    }
    return cut;
}

static void accept_slice(struct slicer *s, long double distance)
{
    struct job *job = s->job;
    const int64_t cut = find_cut(s, distance);
    if (cut > s->accepted) {
        s->stalls = s->moves = 0;
        s->high = INFINITY;
    }
    for (; s->accepted < cut; s->accepted++)
        job->thetas[s->accepted] = job->found[s->accepted];
    if (cut < s->finite && isfinite(job->found[cut].value)) {
        s->low = s->high = fabsl(job->found[cut].value);
    } else if (cut < s->finite) {
        s->low = distance / noise_floor(job);
        s->high = s->high < s->low ? INFINITY : s->high;
    }
}

/* Eigenvalues above the ceiling are infinite. In a swapped formulation they would lie at its shift.
 */
static void apply_ceiling(struct slicer *s)
{
    const struct job *job = s->job;
    const int64_t finite = s->finite;
    if (!job->accuracy->any_b || !job->b)
        return;
    if (s->accepted < s->finite && s->low > job->form.ceiling)
        s->finite = s->accepted;
    while (s->accepted > 0 && fabsl(job->thetas[s->accepted - 1].value) > job->form.ceiling)
        s->finite = --s->accepted;
    s->singular_q = job->form.sign && s->finite < finite;
}

/* The choice is final once all is known, or if it lies in the slices and the direct solve is
 * accurate for the eigenvalues above them. */
static bool try_choice(const struct slicer *s)
{
    struct job *job = s->job;
    if (s->accepted == s->finite)
        job->known = s->finite;
    if (job->known != s->finite || s->singular_q)
        return false;
    for (int64_t i = s->accepted; i < s->finite; i++)
        if (job->thetas[i].doubtful)
            return false;
    select_pairs(job);
    for (int64_t i = 0; i < job->chosen; i++) {
        if (job->lambdas[i].shift == 0) {
            job->chosen = 0;
            return false;
        }
    }
    return true;
}

static void take_slice(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    struct slicer *s = user;
    const long double distance = list_found(s, values);
    (void)n;
    if (moves_shift(s, distance))
        return;
    if (!overshoots(s, distance))
        accept_slice(s, distance);
    apply_ceiling(s);
    s->chosen = try_choice(s);
    if (s->chosen)
        mark_chosen(s->job, s->inverse.shift, wanted);
    else if (s->accepted < s->finite)
        choose_next_shift(s);
}

static void mark_slice(void *user, int64_t n, const double *values, unsigned char *wanted)
{
    const struct inversion *v = user;
    (void)n, (void)values;
    mark_chosen(v->job, v->shift, wanted);
}

/* Rounding moves the next eigenvalue from solve to solve, so nothing is known of the rest. */
static void give_up(struct slicer *s)
{
    struct job *job = s->job;
    for (; s->accepted < s->finite; s->accepted++)
        job->thetas[s->accepted] = (struct eigenvalue){s->low, INFINITY, .doubtful = true};
    job->known = s->finite;
    select_pairs(job);
    STEP(job, compare_choices(job));
    s->inverse.shift = 0;
}

/* Returns false if the formulation cannot be solved. */
static bool find_values(struct slicer *s)
{
    struct job *job = s->job;
    long double growth = -SHIFT_FACTOR;
    while (!s->chosen && s->stalls < MOST_STALLS && job->status == HOIST_OK) {
        const enum inverted inverted = invert(&s->inverse, s->next_shift);
        s->stalls++;
        /* A shift that stays singular is lost in the rounding of P, by any number of orders. */
        growth = inverted == INVERTED ? -SHIFT_FACTOR : growth * growth;
        if (inverted == INVERTED)
            solve_inverse(&s->inverse, take_slice, s);
        else
            s->next_shift *= growth;
        if (inverted == Q_HAS_NO_FACTOR || s->singular_q)
            return false;
    }
    if (s->chosen || job->status != HOIST_OK)
        return true;
    /* A pencil with massless rows may be singular at every shift. */
    if (job->form.sign || (job->form.massless > 0 && s->accepted == 0))
        return false;
    give_up(s);
    return true;
}

/* The last solve has given its vectors. Each other slice with a chosen pair is solved again. */
static void find_vectors(struct slicer *s)
{
    struct job *job = s->job;
    const long double last = s->inverse.shift;
    for (int64_t i = 0; i < s->accepted; i++) {
        const long double shift = job->thetas[i].shift;
        if (shift == 0 || shift == last || (i > 0 && shift == job->thetas[i - 1].shift))
            continue;
        if (count_marked(job, shift) > 0 && invert(&s->inverse, shift) == INVERTED)
            solve_inverse(&s->inverse, mark_slice, &s->inverse);
    }
}

enum outcome solve_in_slices(struct job *job)
{
    const long double shift = SHIFT_FACTOR * job->form.least / 32;
    struct slicer s = {.job = job,
                       .finite = job->order - larger(job->constraints, job->form.massless),
                       .high = INFINITY,
                       .first_shift = shift,
                       .next_shift = shift};
    if (s.finite <= 0)
        return NOT_DEFINITE;
    job->chosen = 0;
    s.inverse = inversion_open(job);
    const bool solved = find_values(&s);
    if (solved)
        find_vectors(&s);
    inversion_close(&s.inverse);
    return solved ? SOLVED : NOT_DEFINITE;
}

/* Each factorization is a probe, whose inertia counts the eigenvalues below its shift. On each side
 * of the origin, the pairs are complete up to the farthest probe at which the counts match those
 * that have been found. That probe and the next enclose the front, and each step works there: it
 * runs Lanczos at a shift inside, or places a probe beside the last pair that is wanted.
 *
 * A few pairs at one end of the spectrum take two factorizations. A cut through an eigenvalue of
 * high multiplicity is closed by a probe just before it, so that its other copies need not be
 * found. Nothing here communicates by itself: all owners hold the same probes and values. */
#include "sparse/modes/slicing.h"

#include <math.h>

/* One call of slicer_find. */
struct search {
    struct slicer *slicer;
    struct slice_goal goal;
    struct probe origin;
    struct mode_range range; /* the best pairs so far */
    bool full;               /* they are as many as wanted */

    struct lanczos_outcome run; /* the latest */
    double run_shift;
    bool untried;  /* the present factor has had no run, and may be worth one */
    int setbacks;  /* steps since a run last found a pair that it was asked for */
    int idle_runs; /* the runs among them */
    int overshots; /* shifts in a row that were passed over */
    /* For each side: the last edges that got a probe beyond and before them, and the second
     * probe. */
    double counted_beyond[2], counted_before[2], before[2];
};

/* One side of the search. */
struct front {
    enum side side;
    double sign;
    double edge, margin; /* how far the pairs must be complete, and what rounding allows there */
    bool at_limit;       /* the edge is the goal's limit, not a matter of the pairs */
    struct probe near, far;
    bool bounded;    /* there is a far probe */
    int64_t missing; /* between the two, or INT64_MAX */
};

static bool is_beyond(const struct front *front, double x, double y)
{
    return front->sign * x > front->sign * y;
}

/* Sets the range, and returns the worst mode in it, or NULL. */
static const struct mode *select_modes(struct search *search)
{
    const struct slice_goal *goal = &search->goal;
    const struct locked *locked = search->slicer->locked;
    const struct mode *modes = locked->modes, *worst = NULL;
    const double slack = goal->by_counts ? 0 : 1;
    int64_t low = 0, high = locked->vectors.count;
    while (low < high && modes[low].value + slack * modes[low].rounding < goal->low)
        low++;
    while (high > low && modes[high - 1].value - slack * modes[high - 1].rounding > goal->high)
        high--;
    int64_t begin = larger(low, smaller(locked_below(locked, goal->target), high)), end = begin;
    while (end - begin < goal->count && end - begin < high - low) {
        const bool downwards =
            end == high || (begin > low && goal->target - modes[begin - 1].value <=
                                               modes[end].value - goal->target);
        worst = downwards ? &modes[--begin] : &modes[end++];
    }
    search->range = (struct mode_range){begin, end};
    search->full = end - begin == goal->count;
    return worst;
}

/* The eigenvalues between the origin and a probe that have not been found. */
static int64_t missing_up_to(const struct search *search, double sign, struct probe probe)
{
    const struct locked *locked = search->slicer->locked;
    const int64_t found =
        locked_below(locked, probe.shift) - locked_below(locked, search->origin.shift);
    return (int64_t)sign * (probe.count - search->origin.count - found);
}

static struct front find_front(const struct search *search, enum side side,
                               const struct mode *worst)
{
    const struct slicer *slicer = search->slicer;
    const struct slice_goal *goal = &search->goal;
    struct front front = {.side = side,
                          .sign = side_sign(side),
                          .edge = side == ABOVE ? goal->high : goal->low,
                          .at_limit = true,
                          .near = search->origin};
    if (search->full && worst) {
        const double edge = is_beyond(&front, goal->target, worst->value)
                                ? goal->target + (goal->target - worst->value)
                                : worst->value;
        if (!is_beyond(&front, edge, front.edge)) {
            front.edge = edge;
            front.margin = mode_margin(slicer->pencil, worst);
            front.at_limit = false;
        }
    }
    for (int64_t i = 0; i < slicer->probe_count; i++) {
        const struct probe probe = slicer->probes[side == ABOVE ? i : slicer->probe_count - 1 - i];
        if (!is_beyond(&front, probe.shift, search->origin.shift))
            continue;
        if (missing_up_to(search, front.sign, probe) == 0) {
            front.near = probe;
            front.bounded = false;
        } else if (!front.bounded) {
            front.far = probe;
            front.bounded = true;
        }
    }
    front.missing = front.bounded ? missing_up_to(search, front.sign, front.far) : INT64_MAX;
    return front;
}

static bool is_same_edge(const struct front *front, double earlier)
{
    return fabs(front->edge - earlier) <= front->margin;
}

static bool is_closed(const struct search *search, const struct front *front)
{
    const struct slicer *slicer = search->slicer;
    const enum side side = front->side;
    const double near = front->near.shift;
    if (slicer->knows_end[side] && front->near.count == slicer->ends[side])
        return true;
    if (is_same_edge(front, search->counted_before[side]) &&
        !is_beyond(front, search->before[side], near))
        return true;
    return !is_beyond(front, front->edge - front->sign * front->margin, near) ||
           !is_beyond(front, slicer_horizon(slicer, side), near);
}

/* Where the front ends: at the far probe, or else at the goal's limit. */
static double front_end(const struct search *search, const struct front *front)
{
    if (front->bounded)
        return front->far.shift;
    return front->side == ABOVE ? search->goal.high : search->goal.low;
}

static bool is_in_front(const struct search *search, const struct front *front, double x)
{
    return is_beyond(front, x, front->near.shift) && is_beyond(front, front_end(search, front), x);
}

/* The pairs that the next run should find. */
static int64_t pairs_to_find(const struct search *search, const struct front *front)
{
    const int64_t held = search->full ? 0 : search->range.end - search->range.begin;
    return smaller(search->goal.count - held, front->missing);
}

static bool run(struct search *search, const struct front *front)
{
    struct slicer *slicer = search->slicer;
    if (!slicer->lanczos.op &&
        !lanczos_create(&slicer->lanczos, &slicer->op, slicer->locked, &slicer->scope))
        return false;
    const double near = front->near.shift, end = front_end(search, front);
    struct lanczos_goal goal = {fmin(near, end), fmax(near, end),
                                smaller(pairs_to_find(search, front), slicer->lanczos.yield)};
    const bool on_both_sides = search->goal.low < search->goal.target &&
                               search->goal.target < search->goal.high && !search->full;
    if (on_both_sides && slicer->op.shift == search->origin.shift) {
        goal.low = search->goal.low;
        goal.high = search->goal.high;
    }
    search->run = lanczos_run(&slicer->lanczos, goal);
    search->run_shift = slicer->op.shift;
    search->untried = false;
    search->idle_runs++;
    if (search->run.found > 0)
        search->setbacks = search->idle_runs = 0;
    return owners_agree(slicer->pencil->space.vectors.owners);
}

/* A point past the edge, and short of the next eigenvalue that is known or has been seen. */
static double gap_beyond(const struct search *search, const struct front *front)
{
    const struct locked *locked = search->slicer->locked;
    const int64_t step = (int64_t)front->sign;
    double last = front->edge, next = search->run.next[front->side].value;
    if (front->at_limit)
        return last + front->sign * pencil_padding(search->slicer->pencil, last);
    for (int64_t i = locked_below(locked, last) - (step < 0); i >= 0 && i < locked->vectors.count;
         i += step) {
        const double value = locked->modes[i].value;
        if (fabs(value - last) > 64 * front->margin) {
            next = is_beyond(front, next, last) && is_beyond(front, value, next) ? next : value;
            break;
        }
        last = value;
    }
    double distance = fabs(last - search->origin.shift) / 64;
    if (is_beyond(front, next, last))
        distance = fmin(distance, fabs(next - last) / 4);
    return last + front->sign * fmax(distance, 32 * front->margin);
}

/* Whether the latest run has seen an eigenvalue that is missing before the edge. */
static bool sees_missing(const struct search *search, const struct front *front)
{
    const double short_of_edge = front->edge - 64 * front->sign * front->margin;
    for (enum side side = BELOW; side <= ABOVE; side++) {
        const double value = search->run.next[side].value;
        if (is_in_front(search, front, value) && is_beyond(front, short_of_edge, value))
            return true;
    }
    return false;
}

/* Counts beside the edge, if that is due. Sets *counted if it was. */
static bool count_at_edge(struct search *search, const struct front *front, bool *counted)
{
    struct slicer *slicer = search->slicer;
    const enum side side = front->side;
    const bool crowded = front->missing > slicer->lanczos.block;
    const bool inside = !front->bounded || is_beyond(front, front->far.shift, front->edge);
    struct probe probe;
    *counted = false;
    if (!inside || !crowded || !is_beyond(front, slicer_horizon(slicer, side), front->edge) ||
        (sees_missing(search, front) && (front->at_limit || search->idle_runs < 3)))
        return true;
    const double beyond = gap_beyond(search, front);
    if (!is_same_edge(front, search->counted_beyond[side]) &&
        !is_same_edge(front, search->run.repeated) &&
        (!front->bounded || is_beyond(front, front->far.shift, beyond))) {
        search->counted_beyond[side] = front->edge;
        search->untried = *counted = true;
        return slicer_probe(slicer, beyond, side, &probe);
    }
    if (front->at_limit || is_same_edge(front, search->counted_before[side]))
        return true;
    search->counted_before[side] = front->edge;
    search->untried = search->run.interrupted = false;
    *counted = true;
    if (!slicer_probe_beside(slicer, front->edge, -front->sign * front->margin, &probe))
        return false;
    search->before[side] = probe.shift;
    return true;
}

/* A shift in the widest part of the front that holds no pair. */
static double split_front(const struct search *search, const struct front *front)
{
    const struct slicer *slicer = search->slicer;
    const struct locked *locked = slicer->locked;
    const double near = front->near.shift;
    const bool cut = !front->at_limit && is_in_front(search, front, front->edge);
    const double end = cut && search->setbacks < 4 ? front->edge : front->far.shift;
    const double low = fmin(near, end), high = fmax(near, end);
    double from = low, to = low, previous = low;
    for (int64_t i = locked_below(locked, low), last = locked_below(locked, high); i <= last; i++) {
        const double next = i < last ? locked->modes[i].value : high;
        if (next - previous > to - from) {
            from = previous;
            to = next;
        }
        previous = next;
    }
    /* A run finds about as many pairs on each side of its shift. */
    const int64_t behind = smaller(pairs_to_find(search, front), larger(slicer->lanczos.yield, 32));
    const double even = 0.4 * (double)behind / (double)front->missing;
    const double share = search->setbacks < 3 ? fmin(fmax(even, 0.01), 0.47) : 0.47;
    const double far_share = behind == front->missing ? 0.47 : share;
    return front->side == ABOVE ? slicer_split(slicer, from, to, far_share)
                                : slicer_split(slicer, to, from, far_share);
}

/* A shift from what the latest run has seen in the front, or NaN. */
static double follow_estimate(const struct search *search, const struct front *front)
{
    const struct pencil *pencil = search->slicer->pencil;
    const struct lanczos_outcome *latest = &search->run;
    struct estimate next = latest->next[front->side];
    if (!is_in_front(search, front, next.value))
        next = latest->next[opposite(front->side)];
    if (!is_in_front(search, front, next.value) || (front->bounded && search->idle_runs % 4 == 3))
        return NAN;
    const double heading = next.value > search->run_shift ? 1 : -1;
    const double error = fabs(next.value - next.before);
    double shift = next.before - heading * pencil_clearance(pencil, next.value);
    if (latest->found > 0 && heading == front->sign) {
        /* Go on past the next eigenvalue, so that the run has pairs on both sides. */
        const double wanted = (double)smaller(pairs_to_find(search, front), latest->found);
        const double ahead =
            next.value + heading * 0.3 * latest->span * wanted / (double)latest->found;
        shift = ahead != next.value && is_in_front(search, front, ahead) ? ahead : shift;
    } else if (fabs(next.value) < 2 * error && error > 1e3 * pencil->scale) {
        /* The estimate says only that the eigenvalue is far smaller than the shift. */
        const double small = -heading * 4 * pencil->scale;
        shift = is_in_front(search, front, small) ? small : shift;
    }
    if (!is_in_front(search, front, shift))
        shift = heading == front->sign ? front->near.shift : front_end(search, front);
    return shift != search->run_shift && (front->bounded || heading == front->sign) ? shift : NAN;
}

/* A count that a found pair contradicts must have been taken within rounding of it. */
static bool drop_doubtful_probe(struct search *search, const struct front *front)
{
    struct slicer *slicer = search->slicer;
    const struct locked *locked = slicer->locked;
    bool doubtful = front->missing < 0;
    const int64_t above = front->bounded ? locked_below(locked, front->far.shift) : -1;
    for (int64_t i = larger(above - 1, 0); i <= above && i < locked->vectors.count; i++)
        doubtful |= search->setbacks > 4 &&
                    fabs(locked->modes[i].value - front->far.shift) < locked->modes[i].rounding;
    if (!doubtful)
        return false;
    int64_t kept = 0;
    for (int64_t i = 0; i < slicer->probe_count; i++)
        if (slicer->probes[i].shift != front->far.shift)
            slicer->probes[kept++] = slicer->probes[i];
    slicer->probe_count = kept;
    return true;
}

static bool move_and_run(struct search *search, const struct front *front)
{
    struct slicer *slicer = search->slicer;
    struct probe probe;
    double shift = follow_estimate(search, front);
    if (isnan(shift) && !front->bounded) {
        /* Nothing has been seen here, so count what there is at all. */
        const double limit = front_end(search, front);
        const double horizon = slicer_horizon(slicer, front->side);
        const double bound =
            front->sign * 64 *
            fmax(fmax(front->sign * slicer->pencil->bounds[front->side], fabs(front->near.shift)),
                 slicer->pencil->scale);
        shift = limit + front->sign * pencil_padding(slicer->pencil, limit);
        shift = is_beyond(front, shift, bound) && slicer->knows_end[front->side] ? bound : shift;
        search->untried = false;
        return slicer_probe(slicer, is_beyond(front, shift, horizon) ? horizon : shift, front->side,
                            &probe);
    }
    const bool guessed = isnan(shift);
    if (guessed)
        shift = split_front(search, front);
    if (!slicer_probe(slicer, shift, opposite(front->side), &probe))
        return false;
    /* Pairs at a shift that has passed many others may well not be wanted. */
    const int64_t passed = missing_up_to(search, front->sign, probe);
    if ((guessed || search->run.found > 0) && passed > 2 * larger(slicer->lanczos.yield, 32) &&
        search->overshots++ < 3) {
        search->run = (struct lanczos_outcome){.repeated = NAN, .next = {{NAN, NAN}, {NAN, NAN}}};
        return true;
    }
    search->overshots = 0;
    return run(search, front);
}

static bool advance_front(struct search *search, const struct front *front)
{
    const double shift = search->slicer->op.shift;
    const bool at_hand =
        shift == search->origin.shift || (!is_beyond(front, front->near.shift, shift) &&
                                          !is_beyond(front, shift, front_end(search, front)));
    const bool cuts_copies =
        search->full &&
        !is_beyond(front, front->edge - front->sign * 64 * front->margin, search->run.repeated) &&
        !isnan(search->run.repeated);
    bool counted;
    if (drop_doubtful_probe(search, front))
        return true;
    if (at_hand && search->run.interrupted && shift == search->run_shift && !cuts_copies &&
        (!search->full || front->bounded || !isnan(search->run.repeated)))
        return run(search, front);
    if (at_hand && search->untried &&
        (shift == search->origin.shift || front->missing <= search->slicer->lanczos.block))
        return run(search, front);
    if (!count_at_edge(search, front, &counted))
        return false;
    return counted || move_and_run(search, front);
}

bool slicer_find(struct slicer *slicer, struct slice_goal goal, struct probe origin,
                 struct mode_range *range)
{
    enum { MOST_SETBACKS = 100 };
    const bool at_end =
        (slicer->knows_end[BELOW] && origin.count == slicer->ends[BELOW]) || goal.count < INT64_MAX;
    struct search search = {.slicer = slicer,
                            .goal = goal,
                            .origin = origin,
                            .run = {.repeated = NAN, .next = {{NAN, NAN}, {NAN, NAN}}},
                            .untried = at_end && slicer->op.shift == origin.shift,
                            .counted_beyond = {NAN, NAN},
                            .counted_before = {NAN, NAN}};
    while (search.setbacks++ < MOST_SETBACKS) {
        const struct mode *worst = select_modes(&search);
        const struct front below = find_front(&search, BELOW, worst),
                           above = find_front(&search, ABOVE, worst);
        const bool open_below = !is_closed(&search, &below),
                   open_above = !is_closed(&search, &above);
        *range = search.range;
        if (!open_below && !open_above)
            return true;
        /* The side that is complete the shorter way comes first. */
        const bool upwards = open_above && (!open_below || above.near.shift - origin.shift <=
                                                               origin.shift - below.near.shift);
        if (!advance_front(&search, upwards ? &above : &below))
            return false;
    }
    return false;
}

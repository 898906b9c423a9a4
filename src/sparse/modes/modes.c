/* Turns each kind of request into searches of slicing.h, by finding the probe that each starts
 * from.
 */
#include "sparse/modes/modes.h"

#include "sparse/modes/slicing.h"

#include <math.h>

/* The usual first shift: nearly 0, but clear of a free body's zero modes. */
static double beside_zero(const struct pencil *pencil, enum side side)
{
    return side_sign(side) * pencil_clearance(pencil, 0);
}

/* A probe with no eigenvalue on its outer side, as near to the spectrum as is easily had. */
static bool find_end(struct slicer *slicer, enum side side, struct probe *probe)
{
    const struct pencil *pencil = slicer->pencil;
    const double sign = side_sign(side), bound = sign * pencil->bounds[side];
    const double horizon = sign * slicer_horizon(slicer, side);
    const bool is_bound = pencil->diagonal_mass && pencil->mass == MASS_DEFINITE;
    /* Multipliers add to every count, so the first probe could not tell that it is the end. */
    if ((pencil->constrained || pencil->mass == MASS_INDEFINITE || side == ABOVE) &&
        !slicer_count_end(slicer, side))
        return false;
    double outward = (is_bound ? bound : 4 * fmax(bound, 0)) + pencil_clearance(pencil, bound);
    bool tries_zero = !pencil->crosses_zero[side] && pencil->mass != MASS_INDEFINITE && outward > 0;
    for (double growth = 16;; tries_zero = false) {
        const double shift = tries_zero ? beside_zero(pencil, side) : sign * fmin(outward, horizon);
        if (!slicer_probe(slicer, shift, side, probe) || !slicer_count_end(slicer, side))
            return false;
        if (probe->count == slicer->ends[side] || sign * shift >= horizon)
            return true;
        if (!tries_zero) {
            outward = fmax(outward * growth, pencil->scale / 16);
            growth *= 16;
        }
    }
}

/* A probe just outside a limit or, if the spectrum ends before that, outside the spectrum. */
static bool find_limit(struct slicer *slicer, double limit, enum side side, struct probe *probe)
{
    const struct pencil *pencil = slicer->pencil;
    const double sign = side_sign(side), horizon = slicer_horizon(slicer, opposite(side));
    if (sign * limit > fmax(4 * sign * pencil->bounds[side], 0) + pencil->scale) {
        if (!find_end(slicer, side, probe))
            return false;
        if (sign * probe->shift <= sign * limit)
            return true;
    }
    const double shift = limit + sign * pencil_padding(pencil, limit);
    return slicer_probe(slicer, sign * shift > sign * horizon ? shift : horizon, side, probe);
}

static bool take(struct slicer *slicer, struct slice_goal goal, struct probe origin,
                 struct mode_range *range)
{
    if (!slicer_find(slicer, goal, origin, range))
        return false;
    for (int64_t i = range->begin; i < range->end; i++)
        slicer->locked->modes[i].wanted = true;
    return true;
}

static bool take_nearest(struct slicer *slicer, struct slice_goal goal, struct mode_range *range)
{
    struct probe origin;
    const double target = goal.target;
    const bool from_above = target >= goal.high || target >= slicer_horizon(slicer, ABOVE);
    const bool from_below = target <= goal.low || target <= slicer_horizon(slicer, BELOW);
    if (from_above || from_below) {
        const enum side side = from_below ? BELOW : ABOVE;
        goal.target = side_sign(side) * INFINITY;
        if (!find_limit(slicer, from_below ? goal.low : goal.high, side, &origin))
            return false;
    } else if (!slicer_probe(slicer, target - pencil_clearance(slicer->pencil, target), BELOW,
                             &origin)) {
        return false;
    }
    return take(slicer, goal, origin, range);
}

/* Takes one end of the spectrum, then what is larger at the other, and drops the smallest. */
static bool take_largest(struct slicer *slicer, struct slice_goal goal)
{
    const double *bounds = slicer->pencil->bounds;
    const double sign = bounds[ABOVE] >= -bounds[BELOW] ? 1 : -1;
    struct locked *locked = slicer->locked;
    struct mode_range range;
    goal.target = sign * INFINITY;
    if (!take_nearest(slicer, goal, &range))
        return false;
    if (range.end - range.begin < goal.count)
        return true;
    const double least = fabs(locked->modes[sign > 0 ? range.begin : range.end - 1].value);
    goal.target = -goal.target;
    goal.high = sign > 0 ? fmin(goal.high, -least) : goal.high;
    goal.low = sign < 0 ? fmax(goal.low, least) : goal.low;
    if (goal.low <= goal.high && !take_nearest(slicer, goal, &range))
        return false;
    int64_t kept = 0;
    for (int64_t low = 0, high = locked->vectors.count - 1; low <= high;) {
        struct mode *mode = -locked->modes[low].value > locked->modes[high].value
                                ? &locked->modes[low++]
                                : &locked->modes[high--];
        mode->wanted = mode->wanted && kept++ < goal.count;
    }
    return true;
}

/* The eigenvalues that lie below the first in a range, if that is known. */
static int64_t place_of(const struct slicer *slicer, struct probe origin, struct mode_range range)
{
    if (!slicer->knows_end[BELOW])
        return -1;
    return origin.count - slicer->ends[BELOW] + range.begin -
           locked_below(slicer->locked, origin.shift);
}

static bool take_interval(struct slicer *slicer, const hoist_modes_request *request,
                          hoist_modes_info *info)
{
    const struct slice_goal goal = {-INFINITY, request->low, request->high, INT64_MAX, false};
    struct probe origin, top;
    struct mode_range range;
    if (!find_limit(slicer, goal.high, ABOVE, &top) ||
        !find_limit(slicer, goal.low, BELOW, &origin))
        return false;
    if (request->count > 0 && top.count - origin.count > request->count) {
        info->outcome = HOIST_MODES_TOO_MANY;
        info->count = top.count - origin.count;
        return true;
    }
    if (!locked_reserve(slicer->locked, &slicer->pencil->space, top.count - origin.count) ||
        !take(slicer, goal, origin, &range))
        return false;
    info->first = place_of(slicer, origin, range);
    return true;
}

/* Two probes, and the count of an eigenvalue that lies between them. */
struct bracket {
    struct probe low, high;
    int64_t wanted;
    bool is_one_point; /* they enclose only copies of that eigenvalue */
};

static void narrow_to(struct bracket *bracket, struct probe probe)
{
    if (probe.shift > bracket->low.shift && probe.shift < bracket->high.shift)
        *(probe.count <= bracket->wanted ? &bracket->low : &bracket->high) = probe;
}

/* Probes on both sides of the bracket's first eigenvalue. */
static bool narrow_around_first(struct slicer *slicer, struct bracket *bracket)
{
    const struct slice_goal goal = {-INFINITY, bracket->low.shift, INFINITY, 1, true};
    struct mode_range range;
    struct probe below, above;
    if (!slicer_find(slicer, goal, bracket->low, &range) || range.begin == range.end)
        return false;
    const struct mode first = slicer->locked->modes[range.begin];
    const double margin = mode_margin(slicer->pencil, &first);
    if (!slicer_probe_beside(slicer, first.value, margin, &above) ||
        !slicer_probe_beside(slicer, first.value, -margin, &below))
        return false;
    narrow_to(bracket, above);
    narrow_to(bracket, below);
    bracket->is_one_point = below.count == bracket->low.count && above.count == bracket->high.count;
    return true;
}

/* Narrows the bracket, by interpolation and bisection in turn, until few others lie before the
 * wanted eigenvalue. If the counts stand still, there is a multiple one, which Lanczos finds
 * sooner.
 */
static bool narrow(struct slicer *slicer, struct bracket *bracket)
{
    enum { FEW = 24, MOST_STEPS = 200, PATIENCE = 4 };
    for (int step = 0, idle = 0; step < MOST_STEPS && idle <= PATIENCE; step++) {
        const int64_t before = bracket->wanted - bracket->low.count,
                      inside = bracket->high.count - bracket->low.count;
        if (before <= FEW || bracket->is_one_point)
            break;
        const double share = step % 2 ? 0.47 : ((double)before - FEW / 2.0) / (double)inside;
        const double low = bracket->low.shift, high = bracket->high.shift;
        /* Idle steps downwards suggest eigenvalues that are far smaller than the rows' scale. */
        const bool descends = idle > 0 && high > 1e3 * fabs(low) && low != 0;
        const double shift =
            descends ? sqrt(fabs(low)) * sqrt(high) : slicer_split(slicer, low, high, share);
        struct probe probe = bracket->low;
        if (idle == PATIENCE ? !narrow_around_first(slicer, bracket)
                             : !slicer_probe(slicer, shift, BELOW, &probe))
            return false;
        narrow_to(bracket, probe);
        const bool is_narrow =
            bracket->high.shift - bracket->low.shift < fmax(fabs(shift), slicer->pencil->scale);
        idle = is_narrow && bracket->high.count - bracket->low.count == inside ? idle + 1 : 0;
    }
    return true;
}

/* Marks `count` modes, after passing over `skipped`, from a probe upwards. */
static bool take_after(struct slicer *slicer, struct probe origin, int64_t skipped, int64_t count)
{
    const struct slice_goal goal = {-INFINITY, origin.shift, INFINITY, skipped + count, true};
    struct mode_range range;
    if (!slicer_find(slicer, goal, origin, &range))
        return false;
    for (int64_t i = range.begin + skipped; i < range.end; i++)
        slicer->locked->modes[i].wanted = true;
    return true;
}

static bool take_by_index(struct slicer *slicer, int64_t first, int64_t count)
{
    enum { NEAR_END = 64 };
    struct probe low, high;
    if (!find_end(slicer, BELOW, &low))
        return false;
    if (first <= NEAR_END)
        return take_after(slicer, low, first, count);
    const int64_t wanted = low.count + first;
    if (!find_end(slicer, ABOVE, &high))
        return false;
    if (wanted >= high.count)
        return true;
    struct bracket bracket = {low, high, wanted, false};
    if (!narrow(slicer, &bracket))
        return false;
    low = bracket.low;
    high = bracket.high;
    if (wanted - low.count <= NEAR_END || !bracket.is_one_point)
        return take_after(slicer, low, wanted - low.count, count);
    /* The probes enclose one multiple eigenvalue, and any of its copies will do. */
    const int64_t copies = smaller(count, high.count - wanted);
    return take_after(slicer, low, 0, copies) &&
           (copies == count || take_after(slicer, high, 0, count - copies));
}

static bool take_requested(struct slicer *slicer, const hoist_modes_request *request,
                           hoist_modes_info *info)
{
    const struct slice_goal goal = {request->target, request->low, request->high, request->count,
                                    false};
    struct mode_range range;
    switch (request->choice) {
    case HOIST_MODES_BY_INDEX:
        info->first = request->first;
        return take_by_index(slicer, request->first, request->count);
    case HOIST_MODES_BY_VALUE:
        return take_interval(slicer, request, info);
    case HOIST_MODES_NEAREST:
        return take_nearest(slicer, goal, &range);
    default:
        return take_largest(slicer, goal);
    }
}

/* Where large entries cancel, as in a very stiff spring, they have rounded away what decides the
 * small eigenvalues. The limit is that of the dense solver. */
static bool are_determined(const struct pencil *pencil, const struct locked *locked)
{
    const double limit = scalar_is_single(pencil->space.vectors.type) ? 4e-2 : 7e-4;
    for (int64_t i = 0; i < locked->vectors.count; i++) {
        const struct mode *mode = &locked->modes[i];
        if (mode->wanted && mode->rounding > limit * fmax(fabs(mode->value), pencil->scale / 20))
            return false;
    }
    return true;
}

static void search(const struct modes_problem *problem, struct pencil *pencil,
                   struct locked *locked, hoist_modes_info *info)
{
    struct slicer slicer;
    info->outcome = HOIST_MODES_COMPLETE;
    if (!slicer_open(&slicer, pencil, locked, problem->constraints) ||
        !take_requested(&slicer, &problem->request, info) || !are_determined(pencil, locked))
        info->outcome = HOIST_MODES_UNDETERMINED;
    info->solves = slicer.lanczos.solves;
    slicer_close(&slicer);
}

void find_modes(const struct modes_problem *problem, struct locked *locked, hoist_modes_info *info)
{
    struct pencil pencil;
    if (pencil_open(&pencil, problem->a, problem->b, problem->options, problem->cores)) {
        if (pencil.metric || (problem->request.any_b && pencil_find_metric(&pencil)))
            search(problem, &pencil, locked, info);
        else
            info->outcome = HOIST_MODES_INDEFINITE;
    }
    info->factorizations = pencil.factorizations;
    pencil_close(&pencil);
}

/* The list of probes, and the points that are worth probing when nothing is known. */
#include "sparse/modes/probes.h"

#include <math.h>
#include <string.h>

bool slicer_open(struct slicer *slicer, struct pencil *pencil, struct locked *locked,
                 struct columns constraints)
{
    struct owners *owners = pencil->space.vectors.owners;
    const bool definite = pencil->mass == MASS_DEFINITE;
    *slicer = (struct slicer){.pencil = pencil,
                              .locked = locked,
                              .scope = scope_open(&owners->gpu),
                              .ends = {0, pencil->order - constraints.count},
                              .knows_end = {definite, definite}};
    slicer->op = shift_invert_create(pencil, constraints, WIDEST_BLOCK, &slicer->scope);
    return owners_agree(owners);
}

void slicer_close(struct slicer *slicer)
{
    scope_close(&slicer->scope);
}

static bool record_probe(struct slicer *slicer, struct probe probe)
{
    const int64_t count = slicer->probe_count;
    if (count == slicer->probe_capacity) {
        struct probe *probes = scope_host(&slicer->scope, 2 * count + 8, sizeof *probes);
        if (!owners_agree(slicer->pencil->space.vectors.owners))
            return false;
        if (count > 0)
            memcpy(probes, slicer->probes, (size_t)count * sizeof *probes);
        slicer->probes = probes;
        slicer->probe_capacity = 2 * count + 8;
    }
    int64_t place = slicer->probe_count++;
    for (; place > 0 && slicer->probes[place - 1].shift > probe.shift; place--)
        slicer->probes[place] = slicer->probes[place - 1];
    slicer->probes[place] = probe;
    /* No count can pass these two. */
    for (enum side side = BELOW; side <= ABOVE; side++)
        slicer->knows_end[side] |=
            slicer->pencil->mass != MASS_INDEFINITE && probe.count == slicer->ends[side];
    return true;
}

static bool probe_at(struct slicer *slicer, double shift, double step, int retries,
                     struct probe *probe)
{
    if (!shift_invert_move(&slicer->op, shift, step, retries))
        return false;
    *probe = (struct probe){slicer->op.shift, slicer->op.count};
    return record_probe(slicer, *probe);
}

bool slicer_probe(struct slicer *slicer, double shift, enum side side, struct probe *probe)
{
    enum { RETRIES = 8 };
    const double step = 8 * side_sign(side) * pencil_clearance(slicer->pencil, shift);
    return probe_at(slicer, shift, step, RETRIES, probe);
}

bool slicer_probe_beside(struct slicer *slicer, double value, double offset, struct probe *probe)
{
    enum { RETRIES = 5 };
    return probe_at(slicer, value + offset, 4 * offset, RETRIES, probe);
}

double slicer_horizon(const struct slicer *slicer, enum side side)
{
    const struct pencil *pencil = slicer->pencil;
    const double both = fmax(fabs(pencil->bounds[BELOW]), fabs(pencil->bounds[ABOVE]));
    const double bound =
        pencil->mass == MASS_INDEFINITE ? both : side_sign(side) * pencil->bounds[side];
    /* Much farther out, the rounding of shift B would outweigh A where B is singular. */
    const double distance = pencil->mass == MASS_DEFINITE
                                ? INFINITY
                                : fmax(bound, pencil->scale) / sqrt(pencil->epsilon);
    return side_sign(side) * fmin(distance, pencil->largest);
}

bool slicer_count_end(struct slicer *slicer, enum side side)
{
    struct probe probe;
    if (slicer->knows_end[side])
        return true;
    if (!slicer_probe(slicer, slicer_horizon(slicer, side), side, &probe))
        return false;
    slicer->ends[side] = probe.count;
    return slicer->knows_end[side] = true;
}

double slicer_split(const struct slicer *slicer, double from, double to, double share)
{
    const double scale = slicer->pencil->scale;
    const double small = fmax(fmin(fabs(from), fabs(to)), scale),
                 large = fmax(fabs(from), fabs(to));
    if (large > 1e3 * small)
        return copysign(sqrt(small) * sqrt(large), fabs(from) > fabs(to) ? from : to);
    return (1 - share) * from + share * to;
}

/* Spectrum slicing: finds a run of consecutive eigenvalues, and proves by inertia that none is
 * missing. All calls are collective, and those that return false have had a fault, or have failed
 * to make the counts and the pairs agree. */
#ifndef HOIST_SPARSE_MODES_SLICING_H
#define HOIST_SPARSE_MODES_SLICING_H

#include "sparse/modes/lanczos.h"

/* A shift, with the count of struct shift_invert. */
struct probe {
    double shift;
    int64_t count;
};

struct slicer {
    struct pencil *pencil;
    struct locked *locked;
    struct scope scope;
    struct shift_invert op;
    struct lanczos lanczos; /* made at the first run, once a factor has taken its memory */
    struct probe *probes;   /* ascending */
    int64_t probe_count, probe_capacity;
    /* The count beyond each end of the spectrum. */
    int64_t ends[2];
    bool knows_end[2];
};

bool slicer_open(struct slicer *slicer, struct pencil *pencil, struct locked *locked,
                 struct columns constraints);
void slicer_close(struct slicer *slicer);

/* Factors at `shift` or, if that is an eigenvalue, a little towards `side`. */
bool slicer_probe(struct slicer *slicer, double shift, enum side side, struct probe *probe);

/* Beyond this an eigenvalue counts as infinite. */
double slicer_horizon(const struct slicer *slicer, enum side side);

/* Makes `ends[side]` known. */
bool slicer_count_end(struct slicer *slicer, enum side side);

/* A point between two shifts, at this share of the way unless their magnitudes are far apart. */
double slicer_split(const struct slicer *slicer, double from, double to, double share);

/* The `count` eigenvalues in [low, high] that are nearest to `target`, which may be infinite. */
struct slice_goal {
    double target, low, high;
    int64_t count;
    bool by_counts; /* the limits are probes; otherwise a value within rounding of one is inside */
};

/* The locked modes from `begin` up to `end`. */
struct mode_range {
    int64_t begin, end;
};

/* Works outwards from `origin`, a probe that lies at the target, or between it and all that is
 * wanted. The range is short if there are no more. */
bool slicer_find(struct slicer *slicer, struct slice_goal goal, struct probe origin,
                 struct mode_range *range);

#endif

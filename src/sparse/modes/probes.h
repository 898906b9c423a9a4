/* What is known of a spectrum: the pairs that have been found, and the counts of eigenvalues at
 * each shift so far. Calls that return false are collective, and have had a fault or found no shift
 * at which to count. */
#ifndef HOIST_SPARSE_MODES_PROBES_H
#define HOIST_SPARSE_MODES_PROBES_H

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

/* Factors at `offset` from an eigenvalue, or as little farther as the factor's rounding needs. */
bool slicer_probe_beside(struct slicer *slicer, double value, double offset, struct probe *probe);

/* Beyond this an eigenvalue counts as infinite. */
double slicer_horizon(const struct slicer *slicer, enum side side);

/* Makes `ends[side]` known. */
bool slicer_count_end(struct slicer *slicer, enum side side);

/* A point between two shifts, at this share of the way unless their magnitudes are far apart. */
double slicer_split(const struct slicer *slicer, double from, double to, double share);

#endif

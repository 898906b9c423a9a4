/* Tells from a matrix's data whether it has changed, since PETSc's object states miss many legal
 * ways to change one.
 *
 * The arrays of an AIJ matrix are hashed. Where they cannot be read in place, as on a device or in
 * another type, the product with a fixed random vector is compared with the last one. */
#ifndef HOIST_PETSC_PLUGIN_MAT_FINGERPRINT_H
#define HOIST_PETSC_PLUGIN_MAT_FINGERPRINT_H

#include "mat/hashing.h"

/* In rising order of the work that follows. */
enum change { UNCHANGED, NEW_VALUES, NEW_PATTERN };

struct probe {
    Vec input, product;
};

/* Of this rank's rows. Zero knows nothing. */
struct fingerprint {
    bool knows_pattern, knows_values;
    struct hashes known;
    struct probe probes[2]; /* of the whole, or of each block */
    /* Hashes that were taken beside a copy of the rows. The next comparison uses them if they are
     * `fresh`, which must be cleared once the program may have run. */
    struct hashes copied;
    bool fresh;
};

/* A comparison that may be running on a thread. It cannot be copied. */
struct comparison {
    struct rows rows;
    bool borrowed, hashes;
    struct hashing hashing;
    enum change probed;
};

/* The next comparison records what `change` has made new. Collective. */
PetscErrorCode fingerprint_forget(struct fingerprint *fingerprint, enum change change);

/* Hashes rows that lie in place, on a thread, while the caller sends them to the device. */
PetscErrorCode fingerprint_begin_copy(Mat matrix, const struct rows *rows, struct hashing *hashing);
void fingerprint_end_copy(struct fingerprint *fingerprint, struct hashing *hashing);

/* Compares the matrix with what the fingerprint knows, and records the rest. `in_background` lets
 * the hashing go on after the first call; the program must not run until the second. Both are
 * collective, and *change is this rank's. */
PetscErrorCode comparison_begin(Mat matrix, struct fingerprint *fingerprint, bool in_background,
                                struct comparison *comparison);
PetscErrorCode comparison_end(struct comparison *comparison, struct fingerprint *fingerprint,
                              enum change *change);

#endif

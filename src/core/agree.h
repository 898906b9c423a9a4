/* Makes the ranks of a communicator share one outcome. */
#ifndef HOIST_CORE_AGREE_H
#define HOIST_CORE_AGREE_H

#include "core/comm.h"
#include "core/fault.h"

/* What the ranks of a call must have in common, as a hash, and words for it. */
struct consensus {
    uint64_t hash;
    const char *what;
};

/* Gives every rank the fault of the lowest grade, from the lowest rank that has one, and returns
 * whether there was none. A rank of 0 or more goes in front of this rank's own message. Ranks whose
 * hashes differ get a fault too. Collective. */
bool agree(MPI_Comm comm, struct fault *fault, int rank, struct consensus consensus);

/* The same, with the rank of `comm` in front if it has several. */
bool agree_on(MPI_Comm comm, struct fault *fault, struct consensus consensus);

void fault_disagreement(struct fault *fault, struct consensus consensus);

#endif

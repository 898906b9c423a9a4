/* Decides, alike on all ranks of a grid, whether a call's arguments let Hoist serve it. */
#ifndef HOIST_SCALAPACK_ARGUMENTS_H
#define HOIST_SCALAPACK_ARGUMENTS_H

#include "job.h"

/* Why a call is passed on to ScaLAPACK. If ranks differ, the latest in this list wins. */
enum refusal {
    NO_REFUSAL,
    NO_HOST_MEMORY,
    SHORT_WORKSPACE,
    PBLAS_DESCRIPTOR,
    MISALIGNED,
    ILLEGAL_MATRIX,
    ILLEGAL_LETTER,
    ILLEGAL_PENCIL,
    RANKS_DIFFER
};

const char *refusal_text(enum refusal refusal);

/* Checks this rank's arguments. A routine with workspace has its other conditions checked by
 * ScaLAPACK's workspace query. */
enum refusal check_arguments(const struct job *job);

/* Collective. Also compares the arguments that all ranks must give alike. */
enum refusal agree_on_refusal(const struct job *job, enum refusal own);

#endif

#ifndef HOIST_SCALAPACK_ARGUMENTS_H
#define HOIST_SCALAPACK_ARGUMENTS_H

#include "job.h"

/* Of several objections, the ranks agree on the last. */
enum objection {
    NO_OBJECTION,
    NOT_OFFERED,
    NO_HOST_MEMORY,
    SHORT_WORKSPACE,
    PBLAS_DESCRIPTOR,
    MISALIGNED,
    ILLEGAL_MATRIX,
    ILLEGAL_LETTER,
    RANKS_DIFFER
};

const char *objection_text(enum objection objection);

/* This rank's view of the arguments. What else a routine with workspace demands is left to
 * ScaLAPACK's workspace query. */
enum objection check_arguments(const struct job *job);

/* Collective. Also compares the arguments that all ranks must give alike. */
enum objection agree_on_objection(const struct job *job, enum objection own);

#endif

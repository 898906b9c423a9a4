/* A block preconditioner over interleaved fields, each with a solver of its own. */
#ifndef HOIST_SPARSE_BLOCK_FIELD_SPLIT_H
#define HOIST_SPARSE_BLOCK_FIELD_SPLIT_H

#include "sparse/precond/precond.h"

/* Field f is row f of every block. The configuration has a child for each field. */
extern const struct precond_type field_split_preconditioner;

#endif

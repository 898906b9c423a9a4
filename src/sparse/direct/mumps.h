/* Sparse factorizations on the first owner's host, by MUMPS. */
#ifndef HOIST_SPARSE_DIRECT_MUMPS_H
#define HOIST_SPARSE_DIRECT_MUMPS_H

#include "gpu/factorizer.h"

extern const struct factorizer mumps_factorizer;

/* The same without a search for pivots. With it tests imitate cuDSS on the host. */
extern const struct factorizer static_mumps_factorizer;

#endif

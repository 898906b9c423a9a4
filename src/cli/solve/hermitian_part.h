/* Makes a sparse matrix that is Hermitian but for rounding exactly so. */
#ifndef HOIST_CLI_SOLVE_HERMITIAN_PART_H
#define HOIST_CLI_SOLVE_HERMITIAN_PART_H

#include "dense/hermitian.h"
#include "files/sparse_rows.h"

/* Replaces A, which was read from `input`, by (A + A^H) / 2. Fails, naming an entry, if a_ij and
 * conj(a_ji) differ by more than HERMITIAN_TOLERANCE sqrt(|a_ii a_jj|). Collective. */
bool take_hermitian_part(const struct matrix_input *input, struct sparse_rows *a,
                         const struct hermitian_requirement *requirement, struct failure *failure);

#endif

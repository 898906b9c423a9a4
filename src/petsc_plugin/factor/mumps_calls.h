/* MatMumpsSetIcntl, MatMumpsGetInfog and the like, on a matrix whose factor is or may become
 * Hoist's. Controls are recorded, and passed on if the matrix is MUMPS's. Hoist answers questions
 * while it has the factor; one that only MUMPS can answer hands the matrix over to it. */
#ifndef HOIST_PETSC_PLUGIN_FACTOR_MUMPS_CALLS_H
#define HOIST_PETSC_PLUGIN_FACTOR_MUMPS_CALLS_H

#include "common/plugin.h"

/* Neither communicates. Attaching again does nothing. */
PetscErrorCode mumps_calls_attach(Mat matrix);
PetscErrorCode mumps_calls_detach(Mat matrix);

/* Adds the -mat_mumps_ options with the matrix's prefix to the record. */
PetscErrorCode mumps_calls_read_options(Mat matrix, bool *detects_null_pivots);

/* Whether the matrix is MUMPS's, and its controls ask for more than solutions: an error analysis, a
 * null space's basis or the determinant. */
PetscErrorCode mumps_calls_ask_for_more(Mat matrix, bool *more);

#endif

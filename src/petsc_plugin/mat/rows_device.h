/* The arrays that must be made on the device, for rows whose values PETSc keeps there. */
#ifndef HOIST_PETSC_PLUGIN_MAT_ROWS_DEVICE_H
#define HOIST_PETSC_PLUGIN_MAT_ROWS_DEVICE_H

#include "mat/rows.h"

/* Copies a dense matrix's rows. Not collective. */
PetscErrorCode copy_within_device(Mat matrix, struct rows *rows, hoist_status *status);

/* Work on a queue may fail on one rank alone. Then all give their rows back, and raise an error. */
PetscErrorCode agree_on_device_work(Mat matrix, hoist_status status, struct rows *rows);

/* Describes a sparse matrix's pattern on the host, wherever its values lie. */
void rows_use_host_pattern(struct rows *rows);

/* Makes borrowed rows fit for hoist_matrix_create. Collective. */
PetscErrorCode rows_complete_pattern(Mat matrix, struct rows *rows) SHARED(rows_complete_pattern);

#endif

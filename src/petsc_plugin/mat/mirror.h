/* The copy of a Mat on the devices. It hangs on the Mat, so every KSP and PC shares it.
 *
 * PETSc's states tell of most changes, and mirror_update acts on those. An audit of the data finds
 * the rest. It can run beside the work that uses the copy, which is then done again if the copy
 * turns out to have been stale. */
#ifndef HOIST_PETSC_PLUGIN_MAT_MIRROR_H
#define HOIST_PETSC_PLUGIN_MAT_MIRROR_H

#include "mat/device_matrix.h"
#include "mat/fingerprint.h"

/* Sends what the states or an audit have shown to be new, and returns the copy; it belongs to the
 * Mat. An audit must follow before the program runs again. If the matrix has an entry that is not
 * finite, *copy is NULL and hoist_error_message() names the row. Collective. */
PetscErrorCode mirror_update(Mat matrix, struct device_matrix **copy);

/* The same for a solve in the background, except that it leaves new values in host memory unsent.
 * The next mirror_update sends them, unless mirror_begin_send has. */
PetscErrorCode mirror_update_lazily(Mat matrix, struct device_matrix **copy);

/* Begins a task that sends those values, if there are any, and the audit that goes with it. *values
 * is the serial number of what the copy then has. The second call ends both, and says whether the
 * copy got those values and the matrix still has them. Collective. */
PetscErrorCode mirror_begin_send(Mat matrix, uint64_t *values);
PetscErrorCode mirror_end_send(Mat matrix, uint64_t values, bool *arrived);

/* Whether the copy has this serial number and no new pattern is about to replace it. Collective. */
PetscErrorCode mirror_is_reusable(Mat matrix, uint64_t serial, bool *reusable);

/* It cannot be copied. Its flags are the same on all ranks. */
struct audit {
    bool running, stale;
    Mat matrix;
    struct mirror *mirror;
    struct comparison comparison;
};

/* Follows mirror_update. The audit is over when this returns unless it `may_overlap` the caller's
 * work, which must then neither fail with a PETSc error nor run the program's code. Collective. */
PetscErrorCode audit_begin(Mat matrix, bool may_overlap, struct audit *audit);

/* If the audit is `stale` afterwards, the next mirror_update sends the change. Collective. */
PetscErrorCode audit_end(struct audit *audit);

#endif

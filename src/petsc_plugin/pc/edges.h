/* What a program tells hypre's AMS about its edge elements. It is recorded on the PC and not in its
 * type, so it may come before or after the type is chosen. */
#ifndef HOIST_PETSC_PLUGIN_PC_EDGES_H
#define HOIST_PETSC_PLUGIN_PC_EDGES_H

#include "mat/device_matrix.h"

/* Has those calls recorded until the PC's type changes. The type's own methods still get them. */
PetscErrorCode edges_listen(PC pc);

/* Makes every PC of type hypre listen. */
PetscErrorCode register_edges(void);

/* Lets `to` see the record of `from`. */
PetscErrorCode edges_share(PC from, PC to);
PetscErrorCode edges_forget(PC pc);

/* Brings the copy of the PC's matrix up to date with the record. Collective. */
PetscErrorCode edges_send(PC pc, struct device_matrix *copy);

#endif

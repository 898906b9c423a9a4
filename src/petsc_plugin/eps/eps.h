/* The EPS type: SLEPc's Hermitian eigenproblems, solved by Hoist's sparse or dense eigensolver. */
#ifndef HOIST_PETSC_PLUGIN_EPS_EPS_H
#define HOIST_PETSC_PLUGIN_EPS_EPS_H

#include "eps/pencil.h"
#include "eps/sparse.h"

#include <slepc/private/epsimpl.h>

/* The latest solve, for -eps_view. */
struct report {
    bool solved, sparse;
    hoist_modes_info modes;
    hoist_eigen_result result;
    int shifts;
    PetscInt deflated;
};

/* The `data` of an EPS. A solve that raises an error may have done so on one rank alone, so it
 * leaves what it has made here, for the next solve or EPSReset to free collectively. */
struct eps_data {
    struct deflation deflation;
    struct pencil pencil;
    struct sparse_pencil sparse;
    struct choice choice;
    struct report report;
    /* What the set-up has changed in the EPS: */
    PetscInt columns; /* ncv, or 0 */
    bool set_max_it, disabled_purification;
};

PetscErrorCode eps_register(void);

PetscErrorCode eps_solve(EPS eps);

/* Frees all that a solve needs only while it runs, and the deflation space. */
PetscErrorCode eps_release(EPS eps);

#endif

/* What the plug-in's files share: errors, log events and the two constructors. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_PLUGIN_H
#define HOIST_PETSC_PLUGIN_COMMON_PLUGIN_H

#include "common/compat.h"

#include <stdbool.h>

/* The name of the KSP type, the PC type, the factor package, and the EPS and SVD types. */
#define TYPE_NAME "hoist"

#define comm_of(object) PetscObjectComm((PetscObject)(object))

/* Room for the words on why something failed. */
enum { CAUSE_SIZE = 512 };

/* Exports a declaration to the SLEPc plug-in, under a name that no program's symbol displaces. */
#define SHARED(name) __asm__("hoist_plugin_" #name) __attribute__((visibility("default")))

/* Defines a subroutine with the one argument ierr. */
#define FORTRAN_ENTRY(symbol, function)                                                            \
    __attribute__((visibility("default"))) void symbol(PetscErrorCode *error);                     \
    void symbol(PetscErrorCode *error)                                                             \
    {                                                                                              \
        *error = function();                                                                       \
    }

/* The rows of -log_view. */
extern struct events {
    PetscLogEvent context, matrix, values, pc_setup, pc_apply, solve, dense_fill, factor,
        factor_solve;
} events SHARED(events);

/* Called by the loader from each PetscInitialize, or by HoistRegister. */
__attribute__((visibility("default"))) PetscErrorCode hoist_plugin_register(void);
/* The SLEPc plug-in's, which is called after that. */
__attribute__((visibility("default"))) PetscErrorCode hoist_plugin_register_slepc(void);

PetscErrorCode create_ksp(KSP ksp);
PetscErrorCode create_pc(PC pc);

/* Turns a failed status, which every rank of `comm` has, into a PETSc error with Hoist's
 * message. */
PetscErrorCode check_status(MPI_Comm comm, hoist_status status) SHARED(check_status);

/* The same for a failure that has the plug-in's own words. */
PetscErrorCode raise_status(MPI_Comm comm, hoist_status status, const char *message);

/* For an error handler: what those two are raising at this moment; HOIST_OK if nothing. */
struct raised {
    hoist_status status;
    const char *message;
};
struct raised being_raised(void);

/* The options prefix of a PETSc object, which is empty if there is none. */
const char *prefix_of(const void *object);

/* Makes *holds false on every rank unless it is true on all. */
PetscErrorCode reduce_and(MPI_Comm comm, bool *holds);

/* Data that lives as long as a PETSc object. Where there is none, NULL is found. */
PetscErrorCode attach_data(PetscObject object, const char *key, void *data,
                           PetscErrorCode (*destroy)(container_argument));
PetscErrorCode find_attached(PetscObject object, const char *key, void **data);

PetscErrorCode is_dense(Mat matrix, bool *dense);

/* PETSc's mark on what a failed preconditioner should have produced. */
PetscErrorCode fill_with_infinity(Vec vector);

#endif

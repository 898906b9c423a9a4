/* The differences between the PETSc releases from 3.18 on, and between their configurations. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_COMPAT_H
#define HOIST_PETSC_PLUGIN_COMMON_COMPAT_H

#include <hoist/hoist.h>
#include <petscksp.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/* What SLEPc keeps in ncv, mpd and max_it until a solver has chosen them. */
#if PETSC_VERSION_LT(3, 22, 0)
#define SLEPC_UNSET PETSC_DEFAULT
#else
#define SLEPC_UNSET PETSC_DETERMINE
#endif

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *option_items;
#else
typedef PetscOptionItems option_items;
#endif

/* A container's destructor gets the pointer that it holds or, from 3.23, that pointer's address. */
#if PETSC_VERSION_LT(3, 23, 0)
#define container_set_destructor PetscContainerSetUserDestroy
#define container_contents(argument) (argument)
#else
#define container_set_destructor PetscContainerSetCtxDestroy
#define container_contents(argument) (*(void **)(argument))
#endif
#if PETSC_VERSION_GE(3, 23, 0) && PETSC_VERSION_LT(3, 25, 0)
typedef void **container_argument;
#else
typedef void *container_argument;
#endif

/* Before 3.19 a dense matrix is always read on the host, and these are never reached. */
#define LENDS_DENSE_DEVICE_ARRAYS PETSC_VERSION_GE(3, 19, 0)
#if !LENDS_DENSE_DEVICE_ARRAYS
#define MatDenseGetArrayAndMemType(matrix, values, type) PETSC_ERR_SUP
#define MatDenseGetArrayReadAndMemType(matrix, values, type) PETSC_ERR_SUP
#define MatDenseRestoreArrayAndMemType(matrix, values) PETSC_ERR_SUP
#define MatDenseRestoreArrayReadAndMemType(matrix, values) PETSC_ERR_SUP
#endif

/* The state of the matrix that a PC was set up for, and whether a KSP scales its system. */
#if PETSC_VERSION_LT(3, 26, 0)
#define pc_matrix_state(pc) ((pc)->matstate)
#define ksp_scales_system(ksp) ((ksp)->dscale)
#define ksp_set_scaling(ksp, scales) ((ksp)->dscale = (scales))
#else
#define pc_matrix_state(pc) ((pc)->matstate.state)
#define ksp_scales_system(ksp) false
#define ksp_set_scaling(ksp, scales) ((void)(scales))
#endif

/* Every release exports this, but only the later ones declare it. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
PETSC_EXTERN PetscErrorCode MatMPISELLGetSeqSELL(Mat, Mat *, Mat *, const PetscInt *[]);

#if defined(PETSC_USE_COMPLEX)
#define SCALAR_TYPE (sizeof(PetscReal) == sizeof(float) ? HOIST_C32 : HOIST_C64)
#else
#define SCALAR_TYPE (sizeof(PetscReal) == sizeof(float) ? HOIST_F32 : HOIST_F64)
#endif

#endif

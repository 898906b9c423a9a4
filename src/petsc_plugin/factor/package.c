/* The MatSolverType: a matrix that has nothing but Hoist's factor. */
#include "factor/package.h"

#include "factor/factor.h"
#include "factor/mumps_calls.h"

#include <petsc/private/matimpl.h>

static PetscErrorCode destroy(Mat matrix)
{
    PetscFunctionBegin;
    PetscCall(factor_detach(matrix));
    PetscCall(mumps_calls_detach(matrix));
    PetscCall(PetscObjectComposeFunction((PetscObject)matrix, "MatFactorGetSolverType_C", NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Under --take it may go by the name of a package that PETSc lacks. */
static PetscErrorCode get_solver_type(Mat matrix, MatSolverType *type)
{
    *type = matrix->solvertype;
    return PETSC_SUCCESS;
}

PetscErrorCode package_create_factor(Mat source, MatFactorType type, Mat *created)
{
    struct factor *factor;
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(MatCreate(comm_of(source), &matrix));
    PetscCall(
        MatSetSizes(matrix, source->rmap->n, source->cmap->n, source->rmap->N, source->cmap->N));
    PetscCall(PetscObjectChangeTypeName((PetscObject)matrix, TYPE_NAME));
    PetscCall(MatSetUp(matrix));
    matrix->factortype = type;
    matrix->ops->destroy = destroy;
    PetscCall(factor_attach(matrix, &factor));
    PetscCall(PetscFree(matrix->solvertype));
    PetscCall(PetscStrallocpy(TYPE_NAME, &matrix->solvertype));
    PetscCall(PetscObjectComposeFunction((PetscObject)matrix, "MatFactorGetSolverType_C",
                                         get_solver_type));
    *created = matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A name also covers the types whose names begin with it, such as CUDA's. */
PetscErrorCode register_factor_package(void)
{
    static const MatType types[] = {MATSEQDENSE, MATMPIDENSE, MATSEQAIJ,   MATMPIAIJ,
                                    MATSEQBAIJ,  MATMPIBAIJ,  MATSEQSBAIJ, MATMPISBAIJ,
                                    MATSEQSELL,  MATMPISELL,  MATNEST,     MATIS};

    PetscFunctionBegin;
    /* Left to MatSolverTypeRegister, this would lose PETSc's own packages. */
    PetscCall(MatInitializePackage());
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
        PetscCall(MatSolverTypeRegister(TYPE_NAME, types[i], MAT_FACTOR_LU, package_create_factor));
        PetscCall(
            MatSolverTypeRegister(TYPE_NAME, types[i], MAT_FACTOR_CHOLESKY, package_create_factor));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

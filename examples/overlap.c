/* A PETSc program that goes on working while Hoist solves.
 *
 *     mpirun -n 16 hoist run ./overlap -ksp_type hoist -pc_type hoist
 *
 * It needs <hoist/petsc.h> to compile, and nothing of Hoist to link. */
#include <hoist/petsc.h>

/* An implicit step of diffusion along a ring of cells. */
static PetscErrorCode assemble(PetscInt n, Mat *a)
{
    PetscInt begin, end;

    PetscFunctionBeginUser;
    PetscCall(
        MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, 3, NULL, 2, NULL, a));
    PetscCall(MatGetOwnershipRange(*a, &begin, &end));
    for (PetscInt i = begin; i < end; i++) {
        const PetscInt columns[] = {(i + n - 1) % n, i, (i + 1) % n};
        const PetscScalar values[] = {-10, 21, -10};
        PetscCall(MatSetValues(*a, 1, &i, 3, columns, values, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    PetscScalar before, after;
    Vec heat, next;
    KSP ksp;
    Mat a;

    /* With several GPUs, the thread that drives each one talks to the others through MPI. */
    PETSC_MPI_THREAD_REQUIRED = MPI_THREAD_MULTIPLE;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(assemble(10000, &a));
    PetscCall(MatCreateVecs(a, &next, &heat));
    PetscCall(VecSetRandom(heat, NULL));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(KSPSetFromOptions(ksp));

    PetscCall(HoistKSPSolveBegin(ksp, heat, next));
    PetscCall(VecSum(heat, &before)); /* any work that leaves the system unchanged, MPI included */
    PetscCall(HoistKSPSolveEnd(ksp, heat, next));

    PetscCall(VecSum(next, &after));
    PetscCheck(PetscAbsScalar(after / before - 1) < 1e-8, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
               "heat was lost");
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "heat is conserved\n"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&heat));
    PetscCall(VecDestroy(&next));
    PetscCall(MatDestroy(&a));
    return (int)PetscFinalize();
}

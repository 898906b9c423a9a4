#include <petscksp.h>

#include <hoist/petsc.h>

int main(int argc, char **argv)
{
    Mat a;
    Vec b, x;
    KSP ksp;
    PetscReal largest;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(HoistRegister());
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_WORLD, 5, 5, 1, NULL, &a));
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatShift(a, 0.5));
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetType(ksp, "hoist"));
#include "background_1.snippet"
    PetscCall(VecNorm(x, NORM_INFINITY, &largest));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(PetscFinalize());
    return !(PetscAbsReal(largest - 2) < 1e-6);
}

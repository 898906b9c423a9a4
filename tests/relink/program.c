/* A program that links the plug-in's archive, and so works with a static PETSc too. */
#include <hoist/petsc.h>

#ifdef WITH_SLEPC
#include <slepceps.h>
#endif

enum { ORDER = 40 };

/* The archive has these names too. */
int events, create_ksp, check_status;

static PetscErrorCode make_laplacian(Mat *a)
{
    PetscInt first, end;

    PetscFunctionBegin;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ORDER, ORDER, 3, NULL, 2,
                           NULL, a));
    PetscCall(MatGetOwnershipRange(*a, &first, &end));
    for (PetscInt i = first; i < end; i++)
        for (PetscInt j = PetscMax(i - 1, 0); j <= PetscMin(i + 1, ORDER - 1); j++)
            PetscCall(MatSetValue(*a, i, j, i == j ? 2 : -1, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(0);
}

/* With b = 1, the solution's entries are i (41 - i) / 2. */
static PetscErrorCode solve(Mat a)
{
    KSP ksp;
    Vec x, b;
    PetscReal largest;

    PetscFunctionBegin;
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(VecNorm(x, NORM_INFINITY, &largest));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "largest entry %.1f\n", (double)largest));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    PetscFunctionReturn(0);
}

#ifdef WITH_SLEPC
/* It is 2 + 2 cos(pi / 41). */
static PetscErrorCode find_eigenvalue(Mat a)
{
    EPS eps;
    PetscScalar largest;

    PetscFunctionBegin;
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
    PetscCall(EPSSetOperators(eps, a, NULL));
    PetscCall(EPSSetProblemType(eps, EPS_HEP));
    PetscCall(EPSSetFromOptions(eps));
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetEigenvalue(eps, 0, &largest, NULL));
    PetscCall(
        PetscPrintf(PETSC_COMM_WORLD, "largest eigenvalue %.4f\n", (double)PetscRealPart(largest)));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}
#endif

int main(int argc, char **argv)
{
    Mat a;

    if (getenv("REGISTER_EARLY"))
        return HoistRegister() != 0;
#ifdef WITH_SLEPC
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(HoistRegisterEPS());
    PetscCall(make_laplacian(&a));
    PetscCall(find_eigenvalue(a));
#else
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(HoistRegister());
    PetscCall(make_laplacian(&a));
#endif
    PetscCall(solve(a));
    PetscCall(MatDestroy(&a));
#ifdef WITH_SLEPC
    return SlepcFinalize();
#else
    return PetscFinalize();
#endif
}

/* An ordinary SLEPc program that knows nothing of Hoist. It times all eigenpairs of a random dense
 * symmetric matrix, from EPSSetFromOptions to the end of EPSSolve, and checks a sample of them.
 *
 * Usage: bench_slepc [-n 16384] [SLEPc's options] */
#include "problems.h"

#include <slepceps.h>

enum { SAMPLE = 8, RATIO_LIMIT = 30 };

static PetscErrorCode assemble(PetscInt n, Mat *a)
{
    PetscInt begin, end, leading;
    PetscScalar *entries;
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, NULL, a));
    PetscCall(MatGetOwnershipRange(*a, &begin, &end));
    PetscCall(MatDenseGetLDA(*a, &leading));
    PetscCall(MatDenseGetArray(*a, &entries));
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = begin; i < end; i++)
            entries[i - begin + j * leading] = problem_rhs(i < j ? i * n + j : j * n + i);
    PetscCall(MatDenseRestoreArray(*a, &entries));
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY);
}

/* The largest |A x - lambda x| / (n eps |lambda|max) in the sample. NaN wins. */
static PetscErrorCode worst_ratio(EPS eps, PetscInt n, PetscReal *worst)
{
    PetscScalar largest;
    PetscCall(EPSGetEigenvalue(eps, 0, &largest, NULL));
    *worst = 0;
    for (int64_t k = 0; k < SAMPLE; k++) {
        PetscReal ratio;
        PetscCall(EPSComputeError(eps, (PetscInt)(k * (n - 1) / (SAMPLE - 1)), EPS_ERROR_ABSOLUTE,
                                  &ratio));
        ratio /= (PetscReal)n * PETSC_MACHINE_EPSILON * PetscAbsScalar(largest);
        *worst = ratio > *worst || PetscIsNanReal(ratio) ? ratio : *worst;
    }
    return 0;
}

static PetscErrorCode run(PetscInt n)
{
    Mat a;
    EPS eps;
    PetscReal ratio;
    PetscCall(assemble(n, &a));
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
    PetscCall(EPSSetOperators(eps, a, NULL));
    PetscCall(EPSSetProblemType(eps, EPS_HEP));
    PetscCall(EPSSetDimensions(eps, n, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    const double start = MPI_Wtime();
    PetscCall(EPSSetFromOptions(eps));
    PetscCall(EPSSolve(eps));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    const double seconds = MPI_Wtime() - start;
    PetscCall(worst_ratio(eps, n, &ratio));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "all %" PetscInt_FMT " pairs: %.3f s, residual %.3g\n",
                          n, seconds, (double)ratio));
    PetscCheck(ratio <= RATIO_LIMIT, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
               "the ratio is above 30, so the time does not count");
    PetscCall(EPSDestroy(&eps));
    return MatDestroy(&a);
}

int main(int argc, char **argv)
{
    PetscInt n = 16384;
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
    PetscCheck(n > 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be positive");
    PetscCall(run(n));
    return (int)SlepcFinalize();
}

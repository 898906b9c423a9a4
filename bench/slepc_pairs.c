/* An ordinary SLEPc program that knows nothing of Hoist. It times eigenpairs of a random dense
 * symmetric matrix, from EPSSetFromOptions to the end of EPSSolve, and checks a sample of them.
 *
 * Usage: bench_slepc [-n 16384] [-penalty 0] [SLEPc's options]
 * It asks for all pairs unless -eps_nev is given. The penalty is added to every 16th diagonal
 * entry, as for a boundary condition. */
#include "problems.h"

#include <slepceps.h>

enum { SAMPLE = 8, RATIO_LIMIT = 30, PENALTY_STRIDE = 16 };

static PetscErrorCode assemble(PetscInt n, PetscReal penalty, Mat *a)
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
    for (int64_t i = begin; i < end; i++)
        entries[i - begin + i * leading] += i % PENALTY_STRIDE == 0 ? penalty : 0;
    PetscCall(MatDenseRestoreArray(*a, &entries));
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY);
}

/* |D^-1 (A x - lambda x)| / (n eps). D holds the largest of each row's diagonal entry, lambda, and
 * the norm sqrt(n / 3) of the random part, so that a penalty hides no error in the other rows. */
static PetscErrorCode pair_ratio(EPS eps, Mat a, PetscInt pair, PetscReal *ratio)
{
    Vec x, r, scales;
    PetscInt n;
    PetscScalar value;
    PetscCall(MatGetSize(a, &n, NULL));
    PetscCall(MatCreateVecs(a, &x, &r));
    PetscCall(VecDuplicate(x, &scales));
    PetscCall(EPSGetEigenpair(eps, pair, &value, NULL, x, NULL));
    PetscCall(MatMult(a, x, r));
    PetscCall(VecAXPY(r, -value, x));
    PetscCall(MatGetDiagonal(a, scales));
    PetscCall(VecSet(x, PetscMax(PetscAbsScalar(value), PetscSqrtReal((PetscReal)n / 3))));
    PetscCall(VecPointwiseMaxAbs(scales, scales, x));
    PetscCall(VecPointwiseDivide(r, r, scales));
    PetscCall(VecNorm(r, NORM_2, ratio));
    *ratio /= (PetscReal)n * PETSC_MACHINE_EPSILON;
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&r));
    return VecDestroy(&scales);
}

/* NaN wins. */
static PetscErrorCode worst_ratio(EPS eps, Mat a, PetscInt pairs, PetscReal *worst)
{
    *worst = 0;
    for (int64_t k = 0; k < SAMPLE; k++) {
        PetscReal ratio;
        PetscCall(pair_ratio(eps, a, (PetscInt)(k * (pairs - 1) / (SAMPLE - 1)), &ratio));
        *worst = ratio > *worst || PetscIsNanReal(ratio) ? ratio : *worst;
    }
    return 0;
}

static PetscErrorCode run(PetscInt n, PetscReal penalty)
{
    Mat a;
    EPS eps;
    PetscInt pairs;
    PetscReal ratio, tolerance;
    PetscCall(assemble(n, penalty, &a));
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
    PetscCall(EPSGetDimensions(eps, &pairs, NULL, NULL));
    PetscCall(worst_ratio(eps, a, pairs, &ratio));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " pairs: %.3f s, residual %.3g\n",
                          pairs, seconds, (double)ratio));
    /* An inversion is not backward stable in A, and is held to SLEPc's own tolerance. */
    PetscCall(EPSGetTolerances(eps, &tolerance, NULL));
    const PetscReal limit =
        penalty > 0 ? tolerance / ((PetscReal)n * PETSC_MACHINE_EPSILON) : RATIO_LIMIT;
    PetscCheck(ratio <= limit, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
               "the ratio is above %g, so the time does not count", (double)limit);
    PetscCall(EPSDestroy(&eps));
    return MatDestroy(&a);
}

int main(int argc, char **argv)
{
    PetscInt n = 16384;
    PetscReal penalty = 0;
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
    PetscCall(PetscOptionsGetReal(NULL, NULL, "-penalty", &penalty, NULL));
    PetscCheck(n > 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be positive");
    PetscCall(run(n, penalty));
    return (int)SlepcFinalize();
}

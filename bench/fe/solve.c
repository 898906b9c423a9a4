/* An ordinary PETSc and SLEPc program that knows nothing of Hoist, for the folders that
 * fe_problems.py, dolfinx_problems.py and hard_systems.py write.
 *
 * Usage: bench_fe -dir FOLDER [-steps 1] [PETSc's options]   solves to 1e-8; later steps scale A
 *        bench_fe -dir FOLDER -columns N [PETSc's options]   solves N random sides in two ways
 *        bench_fe -dir FOLDER -modes N [SLEPc's options]     finds pairs of A x = lambda M x
 *
 * -store_diagonal stores zeros where A has no diagonal entry.
 *
 * A time is all of KSPSolve or EPSSolve, set-up included. That of reading the options, in which
 * Hoist may open the GPU, is shown apart. Residuals are recomputed, and a solver that reports a
 * failure fails the program. */
#include <slepceps.h>

enum { RIGID_MOTIONS = 6, MOST_ITERATIONS = 3000 };

static char folder[PETSC_MAX_PATH_LEN] = ".";

static double now(void)
{
    MPI_Barrier(PETSC_COMM_WORLD);
    return MPI_Wtime();
}

/* Leaves *viewer NULL if there is no such file. */
static PetscErrorCode open_file(const char *stem, PetscViewer *viewer)
{
    char path[2 * PETSC_MAX_PATH_LEN];
    PetscBool exists;
    *viewer = NULL;
    PetscCall(PetscSNPrintf(path, sizeof path, "%s/%s.bin", folder, stem));
    PetscCall(PetscTestFile(path, 'r', &exists));
    return exists ? PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, viewer) : 0;
}

static PetscErrorCode load_matrix(const char *stem, Mat *a)
{
    PetscViewer viewer;
    *a = NULL;
    PetscCall(open_file(stem, &viewer));
    if (!viewer)
        return 0;
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatLoad(*a, viewer));
    return PetscViewerDestroy(&viewer);
}

static PetscErrorCode load_vectors(const char *stem, Mat a, int count, Vec *vectors)
{
    PetscViewer viewer;
    *vectors = NULL;
    PetscCall(open_file(stem, &viewer));
    for (int i = 0; viewer && i < count; i++) {
        PetscCall(MatCreateVecs(a, &vectors[i], NULL));
        PetscCall(VecLoad(vectors[i], viewer));
    }
    return PetscViewerDestroy(&viewer);
}

/* PETSc hands MUMPS's Cholesky the wrong triangle if a diagonal entry is not stored. */
static PetscErrorCode store_diagonal(Mat a)
{
    Mat zeros;
    PetscInt begin, end;
    PetscCall(MatGetOwnershipRange(a, &begin, &end));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, end - begin, end - begin, PETSC_DETERMINE,
                           PETSC_DETERMINE, 1, NULL, 0, NULL, &zeros));
    for (PetscInt i = begin; i < end; i++)
        PetscCall(MatSetValue(zeros, i, i, 0, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(zeros, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(zeros, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAXPY(a, 1, zeros, DIFFERENT_NONZERO_PATTERN));
    return MatDestroy(&zeros);
}

static PetscErrorCode give_rigid_motions(Mat a)
{
    Vec motions[RIGID_MOTIONS] = {NULL};
    MatNullSpace space;
    PetscCall(load_vectors("nullspace", a, RIGID_MOTIONS, motions));
    if (!motions[0])
        return 0;
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, RIGID_MOTIONS, motions, &space));
    PetscCall(MatSetNearNullSpace(a, space));
    for (int i = 0; i < RIGID_MOTIONS; i++)
        PetscCall(VecDestroy(&motions[i]));
    return MatNullSpaceDestroy(&space);
}

/* What a Maxwell code tells hypre's auxiliary-space solver. */
static PetscErrorCode give_gradient(KSP ksp)
{
    PC pc;
    Mat gradient;
    Vec coordinates;
    PetscViewer viewer;
    PetscScalar *values;
    PetscInt vertices;
    PetscCall(load_matrix("G", &gradient));
    if (!gradient)
        return 0;
    PetscCall(MatGetLocalSize(gradient, NULL, &vertices));
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, 3 * vertices, PETSC_DETERMINE, &coordinates));
    PetscCall(open_file("coordinates", &viewer));
    PetscCall(VecLoad(coordinates, viewer));
    PetscCall(VecGetArray(coordinates, &values));
    PetscCall(KSPGetPC(ksp, &pc));
#ifdef PETSC_HAVE_HYPRE
    PetscCall(PCHYPRESetDiscreteGradient(pc, gradient));
#endif
    PetscCall(PCSetCoordinates(pc, 3, vertices, (PetscReal *)values));
    PetscCall(VecRestoreArray(coordinates, &values));
    PetscCall(VecDestroy(&coordinates));
    PetscCall(MatDestroy(&gradient));
    return PetscViewerDestroy(&viewer);
}

static PetscErrorCode time_step(KSP ksp, Mat a, Vec b, Vec x, int step)
{
    Vec r;
    PetscInt iterations;
    PetscReal r_norm, b_norm;
    KSPConvergedReason reason;
    const double start = now();
    PetscCall(KSPSolve(ksp, b, x));
    const double seconds = now() - start;
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "step %d ended with %s", step,
               KSPConvergedReasons[reason]);
    PetscCall(VecDuplicate(b, &r));
    PetscCall(MatResidual(a, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &r_norm));
    PetscCall(VecNorm(b, NORM_2, &b_norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "step %d: %.4f s, %d iterations, %s, residual %.1e\n",
                          step, seconds, (int)iterations, KSPConvergedReasons[reason],
                          (double)(r_norm / b_norm)));
    return VecDestroy(&r);
}

static PetscErrorCode check_converged(KSP ksp)
{
    KSPConvergedReason reason;
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "a column ended with %s",
               KSPConvergedReasons[reason]);
    return 0;
}

static PetscErrorCode solve_together(KSP ksp, Mat b, Mat x)
{
    PetscCall(KSPMatSolve(ksp, b, x));
    return check_converged(ksp);
}

static PetscErrorCode solve_one_by_one(KSP ksp, Mat b, Mat x)
{
    PetscInt count;
    PetscCall(MatGetSize(b, NULL, &count));
    for (PetscInt j = 0; j < count; j++) {
        Vec side, solution;
        PetscCall(MatDenseGetColumnVecRead(b, j, &side));
        PetscCall(MatDenseGetColumnVec(x, j, &solution));
        PetscCall(KSPSolve(ksp, side, solution));
        PetscCall(check_converged(ksp));
        PetscCall(MatDenseRestoreColumnVec(x, j, &solution));
        PetscCall(MatDenseRestoreColumnVecRead(b, j, &side));
    }
    return 0;
}

/* The time is that of a second run, which has no set-up. `work` has three vectors. */
static PetscErrorCode time_columns(const char *name, PetscErrorCode (*run)(KSP, Mat, Mat), KSP ksp,
                                   Mat b, Mat x, Vec *work)
{
    Mat a;
    PetscInt count;
    PetscReal worst = 0;
    PetscCall(run(ksp, b, x));
    PetscCall(MatZeroEntries(x));
    const double start = now();
    PetscCall(run(ksp, b, x));
    const double seconds = now() - start;
    PetscCall(KSPGetOperators(ksp, &a, NULL));
    PetscCall(MatGetSize(b, NULL, &count));
    for (PetscInt j = 0; j < count; j++) {
        PetscReal r_norm, b_norm;
        PetscCall(MatGetColumnVector(b, work[0], j));
        PetscCall(MatGetColumnVector(x, work[1], j));
        PetscCall(MatResidual(a, work[0], work[1], work[2]));
        PetscCall(VecNorm(work[0], NORM_2, &b_norm));
        PetscCall(VecNorm(work[2], NORM_2, &r_norm));
        worst = r_norm / b_norm > worst || PetscIsNanReal(r_norm) ? r_norm / b_norm : worst;
    }
    return PetscPrintf(PETSC_COMM_WORLD, "%s: %.4f s, residual %.1e\n", name, seconds,
                       (double)worst);
}

static PetscErrorCode compare_columns(KSP ksp, Vec model, PetscInt count)
{
    Mat b, x;
    Vec *work;
    PetscInt rows;
    PetscRandom random;
    PetscCall(VecGetLocalSize(model, &rows));
    PetscCall(
        MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, count, NULL, &b));
    PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &random));
    PetscCall(PetscRandomSetInterval(random, -1, 1));
    PetscCall(MatSetRandom(b, random));
    PetscCall(MatDuplicate(b, MAT_DO_NOT_COPY_VALUES, &x));
    PetscCall(VecDuplicateVecs(model, 3, &work));
    PetscCall(time_columns("one by one", solve_one_by_one, ksp, b, x, work));
    PetscCall(time_columns("together", solve_together, ksp, b, x, work));
    PetscCall(VecDestroyVecs(3, &work));
    PetscCall(PetscRandomDestroy(&random));
    PetscCall(MatDestroy(&x));
    return MatDestroy(&b);
}

static PetscErrorCode solve(Mat a, PetscInt steps, PetscInt columns)
{
    Vec b, x;
    KSP ksp;
    PetscCall(load_vectors("b", a, 1, &b));
    PetscCheck(b, PETSC_COMM_WORLD, PETSC_ERR_FILE_OPEN, "%s has no b.bin", folder);
    PetscCall(MatCreateVecs(a, &x, NULL));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetTolerances(ksp, 1e-8, 0, PETSC_DEFAULT, MOST_ITERATIONS));
    const double start = now();
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "options: %.4f s\n", now() - start));
    PetscCall(give_gradient(ksp));
    if (columns > 0)
        PetscCall(compare_columns(ksp, b, columns));
    for (int step = 0; columns <= 0 && step < steps; step++) {
        if (step > 0)
            PetscCall(MatScale(a, 1.01));
        PetscCall(time_step(ksp, a, b, x, step));
    }
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    return KSPDestroy(&ksp);
}

static PetscErrorCode report_modes(EPS eps, PetscInt wanted, double seconds)
{
    PetscInt found;
    PetscReal worst = 0;
    PetscScalar first, last;
    PetscCall(EPSGetConverged(eps, &found));
    PetscCheck(found >= wanted, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
               "only %d pairs were found", (int)found);
    for (PetscInt i = 0; i < wanted; i++) {
        PetscReal error;
        PetscCall(EPSComputeError(eps, i, EPS_ERROR_BACKWARD, &error));
        worst = error > worst || PetscIsNanReal(error) ? error : worst;
    }
    PetscCall(EPSGetEigenvalue(eps, 0, &first, NULL));
    PetscCall(EPSGetEigenvalue(eps, wanted - 1, &last, NULL));
    return PetscPrintf(PETSC_COMM_WORLD, "modes: %.4f s, from %.9g to %.9g, backward error %.1e\n",
                       seconds, (double)PetscRealPart(first), (double)PetscRealPart(last),
                       (double)worst);
}

static PetscErrorCode find_modes(Mat a, PetscInt wanted)
{
    Mat m;
    EPS eps;
    PetscCall(load_matrix("M", &m));
    PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
    PetscCall(EPSSetOperators(eps, a, m));
    PetscCall(EPSSetProblemType(eps, m ? EPS_GHEP : EPS_HEP));
    PetscCall(EPSSetDimensions(eps, wanted, PETSC_DEFAULT, PETSC_DEFAULT));
    double start = now();
    PetscCall(EPSSetFromOptions(eps));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "options: %.4f s\n", now() - start));
    start = now();
    PetscCall(EPSSolve(eps));
    PetscCall(report_modes(eps, wanted, now() - start));
    PetscCall(MatDestroy(&m));
    return EPSDestroy(&eps);
}

int main(int argc, char **argv)
{
    Mat a;
    PetscInt steps = 1, modes = 0, columns = 0;
    PetscBool diagonal = PETSC_FALSE;
    PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-dir", folder, sizeof folder, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-modes", &modes, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-columns", &columns, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-store_diagonal", &diagonal, NULL));
    PetscCall(load_matrix("A", &a));
    PetscCheck(a, PETSC_COMM_WORLD, PETSC_ERR_FILE_OPEN, "%s has no A.bin", folder);
    if (diagonal)
        PetscCall(store_diagonal(a));
    PetscCall(give_rigid_motions(a));
    PetscCall(modes > 0 ? find_modes(a, modes) : solve(a, steps, columns));
    PetscCall(MatDestroy(&a));
    return (int)SlepcFinalize();
}

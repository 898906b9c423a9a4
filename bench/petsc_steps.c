/* An ordinary PETSc program that knows nothing of Hoist, timed over a few steps.
 *
 * Usage: bench_petsc [-n 256] [-problem bubbles] [-steps 3] [PETSc's options]
 * Each step moves the bubbles by one cell, assembles new values, and times all of KSPSetUp and
 * KSPSolve. The time of KSPSetFromOptions, in which Hoist opens the GPU, is shown too.
 * A PETSc with CUDA takes -dm_mat_type aijcusparse -dm_vec_type cuda. */
#include "problems.h"

#include <petscdmda.h>
#include <petscksp.h>

static MatStencil cell_of(const struct problem *problem, int64_t row)
{
    const int64_t n = problem->n;
    return (MatStencil){
        .i = (PetscInt)(row % n), .j = (PetscInt)(row / n % n), .k = (PetscInt)(row / n / n)};
}

static PetscErrorCode assemble(const struct problem *problem, DM grid, Mat a, Vec b)
{
    DMDALocalInfo box;
    PetscScalar *rhs;
    PetscCall(DMDAGetLocalInfo(grid, &box));
    PetscCall(VecGetArray(b, &rhs));
    for (int64_t at = 0; at < (int64_t)box.xm * box.ym * box.zm; at++) {
        const int64_t x = box.xs + at % box.xm, y = box.ys + at / box.xm % box.ym;
        const int64_t row = x + problem->n * (y + problem->n * (box.zs + at / box.xm / box.ym));
        const MatStencil own = cell_of(problem, row);
        MatStencil cells[STENCIL];
        PetscScalar entries[STENCIL];
        int64_t columns[STENCIL];
        double values[STENCIL];
        const int length = problem_row(problem, row, columns, values);
        for (int k = 0; k < length; k++) {
            cells[k] = cell_of(problem, columns[k]);
            entries[k] = values[k];
        }
        PetscCall(MatSetValuesStencil(a, 1, &own, length, cells, entries, INSERT_VALUES));
        rhs[at] = problem_rhs(row);
    }
    PetscCall(VecRestoreArray(b, &rhs));
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    return 0;
}

static double now(void)
{
    MPI_Barrier(PETSC_COMM_WORLD);
    return MPI_Wtime();
}

static PetscErrorCode time_step(KSP ksp, Mat a, Vec b, Vec x, Vec r, int step)
{
    PetscInt iterations;
    PetscReal residual, size;
    PetscCall(VecSet(x, 0));
    /* PETSc sends what was assembled to its device at first use, which is no solver's time. */
    PetscCall(MatResidual(a, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &size));
    const double start = now();
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetUp(ksp));
    const double built = now();
    PetscCall(KSPSolve(ksp, b, x));
    const double end = now();
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(MatResidual(a, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &residual));
    PetscCall(PetscPrintf(
        PETSC_COMM_WORLD,
        "step %d: %3d iterations, residual %.1e, set-up %.3f s, solve %.3f s, total %.3f s\n", step,
        (int)iterations, (double)(residual / size), built - start, end - built, end - start));
    PetscCheck(residual <= 1e-8 * size, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
               "the residual is above 1e-8, so the time does not count");
    return 0;
}

static PetscErrorCode run(struct problem problem, PetscInt steps)
{
    const PetscInt n = (PetscInt)problem.n;
    DM grid;
    Mat a;
    Vec vectors[3];
    KSP ksp;
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                           DMDA_STENCIL_STAR, n, n, n, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1,
                           1, NULL, NULL, NULL, &grid));
    PetscCall(DMSetFromOptions(grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateMatrix(grid, &a));
    for (int i = 0; i < 3; i++)
        PetscCall(DMCreateGlobalVector(grid, &vectors[i]));

    const double start = now();
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(KSPSetFromOptions(ksp));
    const double opened = now();
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "KSPSetFromOptions, once: %.3f s\n", opened - start));
    for (int step = 0; step < steps; step++) {
        problem.drift = step / (double)n;
        PetscCall(assemble(&problem, grid, a, vectors[0]));
        PetscCall(time_step(ksp, a, vectors[0], vectors[1], vectors[2], step));
    }
    PetscCall(KSPDestroy(&ksp));
    for (int i = 0; i < 3; i++)
        PetscCall(VecDestroy(&vectors[i]));
    PetscCall(MatDestroy(&a));
    return DMDestroy(&grid);
}

int main(int argc, char **argv)
{
    PetscInt n = 256, steps = 3;
    char name[16] = "bubbles";
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-problem", name, sizeof name, NULL));
    struct problem problem = {.n = n};
    PetscCheck(problem_named(name, &problem), PETSC_COMM_WORLD, PETSC_ERR_ARG_WRONG,
               "-problem takes poisson, bubbles, aniso or convect");
    PetscCall(run(problem, steps));
    return (int)PetscFinalize();
}

/* An ordinary PETSc program that knows nothing of Hoist, timed over a few steps.
 *
 * Usage: bench_petsc [-n 256] [-problem bubbles] [-steps 3] [PETSc's options]
 * Each step moves the bubbles by one cell, assembles new values, and times all of KSPSetUp and
 * KSPSolve. The time of KSPSetFromOptions, in which Hoist opens the GPU, is shown too.
 * A PETSc with CUDA takes -dm_mat_type aijcusparse -dm_vec_type cuda. */
#include "petsc_system.h"

static PetscErrorCode time_step(struct system *s, KSP ksp, int step)
{
    PetscInt iterations;
    PetscReal residual;
    PetscCall(system_advance(s));
    const double start = now();
    PetscCall(KSPSetOperators(ksp, s->a, s->a));
    PetscCall(KSPSetUp(ksp));
    const double built = now();
    PetscCall(KSPSolve(ksp, s->b, s->x));
    const double end = now();
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(system_check(s, &residual));
    return PetscPrintf(
        PETSC_COMM_WORLD,
        "step %d: %3d iterations, residual %.1e, set-up %.3f s, solve %.3f s, total %.3f s\n", step,
        (int)iterations, (double)residual, built - start, end - built, end - start);
}

int main(int argc, char **argv)
{
    struct system s;
    KSP ksp;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(system_create(&s));
    const double start = now();
    PetscCall(system_solver(&ksp));
    const double opened = now();
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "KSPSetFromOptions, once: %.3f s\n", opened - start));
    for (int step = 0; step < s.steps; step++)
        PetscCall(time_step(&s, ksp, step));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(system_destroy(&s));
    return (int)PetscFinalize();
}

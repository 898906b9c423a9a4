#include "petsc_system.h"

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

PetscErrorCode system_create(struct system *s)
{
    PetscInt n = 256;
    char name[16] = "bubbles";
    *s = (struct system){.steps = 3};
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &s->steps, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-problem", name, sizeof name, NULL));
    s->problem.n = n;
    PetscCheck(problem_named(name, &s->problem), PETSC_COMM_WORLD, PETSC_ERR_ARG_WRONG,
               "-problem takes poisson, bubbles, aniso or convect");
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                           DMDA_STENCIL_STAR, n, n, n, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1,
                           1, NULL, NULL, NULL, &s->grid));
    PetscCall(DMSetFromOptions(s->grid));
    PetscCall(DMSetUp(s->grid));
    PetscCall(DMCreateMatrix(s->grid, &s->a));
    PetscCall(DMCreateGlobalVector(s->grid, &s->b));
    PetscCall(VecDuplicate(s->b, &s->x));
    return VecDuplicate(s->b, &s->r);
}

PetscErrorCode system_destroy(struct system *s)
{
    PetscCall(VecDestroy(&s->b));
    PetscCall(VecDestroy(&s->x));
    PetscCall(VecDestroy(&s->r));
    PetscCall(MatDestroy(&s->a));
    return DMDestroy(&s->grid);
}

PetscErrorCode system_solver(KSP *ksp)
{
    PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
    PetscCall(KSPSetTolerances(*ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    return KSPSetFromOptions(*ksp);
}

PetscErrorCode system_advance(struct system *s)
{
    PetscReal size;
    s->problem.drift = (double)s->assembled++ / (double)s->problem.n;
    PetscCall(assemble(&s->problem, s->grid, s->a, s->b));
    PetscCall(VecSet(s->x, 0));
    /* PETSc sends what was assembled to its device at first use, which is no solver's time. */
    PetscCall(MatResidual(s->a, s->b, s->x, s->r));
    return VecNorm(s->r, NORM_2, &size);
}

PetscErrorCode system_check(const struct system *s, PetscReal *residual)
{
    PetscReal size;
    PetscCall(MatResidual(s->a, s->b, s->x, s->r));
    PetscCall(VecNorm(s->r, NORM_2, residual));
    PetscCall(VecNorm(s->b, NORM_2, &size));
    *residual /= size;
    PetscCheck(*residual <= 1e-8, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
               "the residual is %.1e, so the time does not count", (double)*residual);
    return 0;
}

double now(void)
{
    MPI_Barrier(PETSC_COMM_WORLD);
    return MPI_Wtime();
}

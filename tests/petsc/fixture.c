/* Model systems, solvers and checks for the PETSc plug-in's tests. */
#include "fixture.h"

#include <string.h>

static PetscErrorCode set_row(const struct problem *problem, Mat matrix, PetscInt row)
{
    const PetscInt side = problem->side, i = row % side, j = row / side;
#if defined(PETSC_USE_COMPLEX)
    const PetscScalar phase = problem->singular ? 1 : PetscCMPLX(0.8, 0.6);
#else
    const PetscScalar phase = 1;
#endif
    const struct {
        bool inside;
        PetscInt column;
        PetscScalar value;
    } neighbours[] = {{i > 0, row - 1, -phase - problem->wind},
                      {i < side - 1, row + 1, -PetscConj(phase)},
                      {j > 0, row - side, -1},
                      {j < side - 1, row + side, -1}};
    PetscScalar diagonal = problem->singular ? 0 : 4 + problem->wind;

    PetscFunctionBeginUser;
    for (size_t n = 0; n < COUNT(neighbours); n++) {
        if (!neighbours[n].inside)
            continue;
        PetscCall(MatSetValue(matrix, row, neighbours[n].column, neighbours[n].value, ADD_VALUES));
        if (problem->singular)
            diagonal -= neighbours[n].value;
    }
    PetscCall(MatSetValue(matrix, row, row, diagonal, ADD_VALUES));
    PetscFunctionReturn(0);
}

/* Whole grid lines go to each rank that is not to be empty. */
static PetscErrorCode count_own_rows(const struct problem *problem, PetscInt *rows)
{
    int rank, ranks, before = 0, holders = 0;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(problem->comm, &rank));
    PetscCallMPI(MPI_Comm_size(problem->comm, &ranks));
    for (int other = 0; other < ranks; other++) {
        const bool holds = !(problem->empty_ranks >> other & 1);
        holders += holds;
        before += holds && other < rank;
    }
    EXPECT(holders > 0);
    const PetscInt side = problem->side;
    const PetscInt lines = side * (before + 1) / holders - side * before / holders;
    *rows = problem->empty_ranks >> rank & 1 ? 0 : lines * side;
    PetscFunctionReturn(0);
}

PetscErrorCode assemble(Mat matrix)
{
    PetscFunctionBeginUser;
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(0);
}

PetscErrorCode create_system(struct problem problem, struct system *system)
{
    PetscInt rows, first, end;

    PetscFunctionBeginUser;
    problem.comm = problem.comm ? problem.comm : PETSC_COMM_WORLD;
    problem.side = problem.side ? problem.side : 24;
    PetscCall(count_own_rows(&problem, &rows));
    PetscCall(MatCreateAIJ(problem.comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, 5, NULL, 2,
                           NULL, &system->a));
    PetscCall(MatSetOption(system->a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatGetOwnershipRange(system->a, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(set_row(&problem, system->a, row));
    PetscCall(assemble(system->a));
    PetscCall(complete_system(system));
    PetscFunctionReturn(0);
}

PetscErrorCode complete_system(struct system *system)
{
    PetscScalar *values;
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatCreateVecs(system->a, &system->x, &system->b));
    PetscCall(VecDuplicate(system->x, &system->exact));
    PetscCall(VecGetOwnershipRange(system->exact, &first, &end));
    PetscCall(VecGetArray(system->exact, &values));
    for (PetscInt row = first; row < end; row++)
        values[row - first] = 2 + sin(0.01 * (double)row) + 0.1 * cos(1.7 * (double)row);
    PetscCall(VecRestoreArray(system->exact, &values));
    PetscCall(MatMult(system->a, system->exact, system->b));
    PetscFunctionReturn(0);
}

PetscErrorCode destroy_system(struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(MatDestroy(&system->a));
    PetscCall(VecDestroy(&system->b));
    PetscCall(VecDestroy(&system->x));
    PetscCall(VecDestroy(&system->exact));
    PetscFunctionReturn(0);
}

PetscErrorCode add_to_entry(Mat matrix, PetscInt row, PetscInt column, PetscScalar value)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    if (row >= first && row < end)
        PetscCall(MatSetValue(matrix, row, column, value, ADD_VALUES));
    PetscCall(assemble(matrix));
    PetscFunctionReturn(0);
}

PetscErrorCode use_options(const char *options)
{
    PetscFunctionBeginUser;
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsInsertString(NULL, "-hoist_coarse_size 20"));
    PetscCall(PetscOptionsInsertString(NULL, options));
    PetscFunctionReturn(0);
}

PetscErrorCode create_solver(Mat matrix, const char *options, KSP *ksp)
{
    PetscFunctionBeginUser;
    PetscCall(use_options(options));
    PetscCall(KSPCreate(PetscObjectComm((PetscObject)matrix), ksp));
    PetscCall(KSPSetOperators(*ksp, matrix, matrix));
    PetscCall(KSPSetTolerances(*ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 1000));
    PetscCall(KSPSetFromOptions(*ksp));
    PetscFunctionReturn(0);
}

PetscErrorCode residual_norm(Mat a, Vec b, Vec x, PetscReal *norm)
{
    Vec residual;

    PetscFunctionBeginUser;
    PetscCall(VecDuplicate(b, &residual));
    PetscCall(MatResidual(a, b, x, residual));
    PetscCall(VecNorm(residual, NORM_2, norm));
    PetscCall(VecDestroy(&residual));
    PetscFunctionReturn(0);
}

PetscErrorCode distance(Vec from, Vec to, PetscReal *relative)
{
    Vec difference;
    PetscReal length;

    PetscFunctionBeginUser;
    PetscCall(VecDuplicate(to, &difference));
    PetscCall(VecWAXPY(difference, -1, from, to));
    PetscCall(VecNorm(difference, NORM_2, relative));
    PetscCall(VecNorm(to, NORM_2, &length));
    *relative /= length;
    PetscCall(VecDestroy(&difference));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_solved(KSP ksp, const struct system *system, double tolerance)
{
    KSPConvergedReason reason;
    PetscReal residual, rhs;

    PetscFunctionBeginUser;
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(residual_norm(system->a, system->b, system->x, &residual));
    PetscCall(VecNorm(system->b, NORM_2, &rhs));
    PetscCheck(reason > 0 && residual <= tolerance * rhs, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Ended with %s and a relative residual of %g", KSPConvergedReasons[reason],
               (double)(residual / rhs));
    PetscFunctionReturn(0);
}

PetscErrorCode solve(KSP ksp, const struct system *system, PetscInt *iterations)
{
    PetscFunctionBeginUser;
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_solved(ksp, system, TOLERANCE));
    if (iterations)
        PetscCall(KSPGetIterationNumber(ksp, iterations));
    PetscFunctionReturn(0);
}

PetscErrorCode solve_with(const char *options, const struct system *system, PetscInt *iterations)
{
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(system->a, options, &ksp));
    PetscCheck(solve(ksp, system, iterations) == 0, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Failed with %s", options);
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_reason(KSP ksp, KSPConvergedReason expected)
{
    KSPConvergedReason reason;

    PetscFunctionBeginUser;
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCheck(reason == expected, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Ended with %s, not %s",
               KSPConvergedReasons[reason], KSPConvergedReasons[expected]);
    PetscFunctionReturn(0);
}

PetscErrorCode view_to_text(KSP ksp, char **view)
{
    size_t length;
    PetscViewer viewer;

    PetscFunctionBeginUser;
    FILE *stream = open_memstream(view, &length);
    EXPECT(stream);
    PetscCall(PetscViewerASCIIOpenWithFILE(PetscObjectComm((PetscObject)ksp), stream, &viewer));
    PetscCall(KSPView(ksp, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    EXPECT(fclose(stream) == 0);
    PetscFunctionReturn(0);
}

PetscErrorCode expect_in_view(KSP ksp, const char *text)
{
    char *view = NULL;
    int rank;

    PetscFunctionBeginUser;
    PetscCall(view_to_text(ksp, &view));
    PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)ksp), &rank));
    PetscCheck(rank != 0 || strstr(view, text), PETSC_COMM_SELF, PETSC_ERR_PLIB, "No \"%s\" in\n%s",
               text, view);
    free(view);
    PetscFunctionReturn(0);
}

PetscErrorCode count_event(const char *name, int *count)
{
    PetscEventPerfInfo info;
    PetscLogEvent event;

    PetscFunctionBeginUser;
    PetscCall(PetscLogEventGetId(name, &event));
    EXPECT(event >= 0);
    PetscCall(PetscLogEventGetPerfInfo(0, event, &info));
    *count = info.count;
    PetscFunctionReturn(0);
}

/* A SELL matrix is filled row by row, because PETSc converts to it wrongly in parallel. */
PetscErrorCode copy_as_type(Mat source, MatType type, Mat *copy)
{
    PetscInt first, rows;

    PetscFunctionBeginUser;
    if (strcmp(type, MATSELL) != 0) {
        PetscCall(MatConvert(source, type, MAT_INITIAL_MATRIX, copy));
        PetscFunctionReturn(0);
    }
    PetscCall(MatGetLocalSize(source, &rows, NULL));
    PetscCall(MatCreateSELL(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, 5, NULL,
                            2, NULL, copy));
    PetscCall(MatGetOwnershipRange(source, &first, NULL));
    for (PetscInt row = first; row < first + rows; row++) {
        const PetscInt *columns;
        const PetscScalar *values;
        PetscInt length;
        PetscCall(MatGetRow(source, row, &length, &columns, &values));
        PetscCall(MatSetValues(*copy, 1, &row, length, columns, values, INSERT_VALUES));
        PetscCall(MatRestoreRow(source, row, &length, &columns, &values));
    }
    PetscCall(assemble(*copy));
    PetscFunctionReturn(0);
}

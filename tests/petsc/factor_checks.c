/* Checks that dense and sparse factors must both pass. */
#include "factor_checks.h"

#include <string.h>

enum { COLUMNS = 3 };

/* Rounding errors, for these well-conditioned matrices. */
static const double accuracy = 1e-12;

PetscErrorCode convert(struct system *system, MatType type)
{
    Mat converted;

    PetscFunctionBeginUser;
    if (strcmp(type, MATSBAIJ) == 0)
        PetscCall(MatSetOption(system->a, MAT_HERMITIAN, PETSC_TRUE));
    if (strcmp(type, MATNEST) == 0)
        PetscCall(MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &system->a, &converted));
    else if (strcmp(type, MATSELL) == 0)
        PetscCall(copy_as_type(system->a, type, &converted));
    else
        PetscFunctionReturn(MatConvert(system->a, type, MAT_INPLACE_MATRIX, &system->a));
    PetscCall(MatDestroy(&system->a));
    system->a = converted;
    PetscFunctionReturn(0);
}

PetscErrorCode create_typed(struct problem problem, MatType type, struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(create_system(problem, system));
    PetscCall(convert(system, type));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_close(Vec x, Vec exact)
{
    PetscReal error;

    PetscFunctionBeginUser;
    PetscCall(distance(x, exact, &error));
    PetscCheck(error <= accuracy, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The relative error is %g",
               (double)error);
    PetscFunctionReturn(0);
}

PetscErrorCode expect_exact(KSP ksp, const struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(MatMult(system->a, system->exact, system->b));
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_solved(ksp, system, accuracy));
    PetscCall(expect_close(system->x, system->exact));
    PetscFunctionReturn(0);
}

PetscErrorCode get_factor(KSP ksp, Mat *factor)
{
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCFactorGetMatrix(pc, factor));
    PetscFunctionReturn(0);
}

/* Solves with the matrix and with its transpose, which is taken from an AIJ twin. */
PetscErrorCode solve_both_ways(struct problem problem, MatType type, const char *options,
                               const char *in_view)
{
    struct system system, twin;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_typed(problem, type, &system));
    PetscCall(create_system(problem, &twin));
    PetscCall(create_solver(system.a, options, &ksp));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_close(system.b, twin.b));
    PetscCall(expect_in_view(ksp, in_view));
    PetscCall(MatMultTranspose(twin.a, system.exact, system.b));
    PetscCall(KSPSolveTranspose(ksp, system.b, system.x));
    PetscCall(expect_close(system.x, system.exact));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&twin));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* A dense matrix with `spare` rows of NaN after each column, in an array for the caller to free. */
static PetscErrorCode create_padded(Mat model, PetscInt columns, PetscInt spare,
                                    PetscScalar **array, Mat *padded)
{
    PetscInt rows, own_columns = PETSC_DECIDE, order;

    PetscFunctionBeginUser;
    PetscCall(MatGetLocalSize(model, &rows, NULL));
    PetscCall(MatGetSize(model, &order, NULL));
    if (columns == order)
        own_columns = rows;
    const PetscInt count = (rows + spare) * columns;
    PetscCall(PetscMalloc1(count, array));
    for (PetscInt i = 0; i < count; i++)
        (*array)[i] = NAN;
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, own_columns, order, columns, *array, padded));
    PetscCall(MatDenseSetLDA(*padded, rows + spare));
    PetscCall(MatZeroEntries(*padded));
    PetscCall(assemble(*padded));
    PetscFunctionReturn(0);
}

/* Column j of B is op(A) times (j + 1) * exact. */
static PetscErrorCode check_columns(Mat factor, const struct system *system, bool transposed, Mat b,
                                    Mat x)
{
    Vec column;

    PetscFunctionBeginUser;
    for (PetscInt j = 0; j < COLUMNS; j++) {
        PetscCall(MatDenseGetColumnVecWrite(b, j, &column));
        PetscCall((transposed ? MatMultTranspose : MatMult)(system->a, system->exact, column));
        PetscCall(VecScale(column, (double)j + 1));
        PetscCall(MatDenseRestoreColumnVecWrite(b, j, &column));
    }
    PetscCall((transposed ? MatMatSolveTranspose : MatMatSolve)(factor, b, x));
    for (PetscInt j = 0; j < COLUMNS; j++) {
        PetscCall(MatGetColumnVector(x, system->x, j));
        PetscCall(VecScale(system->x, 1 / ((double)j + 1)));
        PetscCall(expect_close(system->x, system->exact));
    }
    PetscFunctionReturn(0);
}

PetscErrorCode solve_columns(struct problem problem, bool dense, const char *options)
{
    PetscScalar *arrays[3];
    struct system system;
    Mat a, b, x, factor;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system(problem, &system));
    PetscCall(create_padded(system.a, LAST + 1, 3, &arrays[0], &a));
    PetscCall(create_padded(system.a, COLUMNS, 1, &arrays[1], &b));
    PetscCall(create_padded(system.a, COLUMNS, 2, &arrays[2], &x));
    PetscCall(MatCopy(system.a, a, DIFFERENT_NONZERO_PATTERN));
    PetscCall(create_solver(dense ? a : system.a, options, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(count_event("HoistFactorSolve", &before));
    PetscCall(check_columns(factor, &system, false, b, x));
    PetscCall(check_columns(factor, &system, true, b, x));
    PetscCall(KSPMatSolve(ksp, b, x));
    PetscCall(count_event("HoistFactorSolve", &after));
    EXPECT(after == before + 3);
    PetscCall(MatMult(system.a, system.exact, system.b));
    PetscCall(MatSolveAdd(factor, system.b, system.exact, system.x));
    PetscCall(VecScale(system.x, 0.5));
    PetscCall(expect_close(system.x, system.exact));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscCall(MatDestroy(&x));
    for (size_t i = 0; i < COUNT(arrays); i++)
        PetscCall(PetscFree(arrays[i]));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_failure(KSP ksp, const struct system *system, const struct flaw *flaw)
{
    MatFactorError error;
    PetscReal pivot;
    PetscInt row;
    Mat factor;

    PetscFunctionBeginUser;
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_PC_FAILED));
    PetscCall(expect_in_view(ksp, flaw->in_view));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatFactorGetError(factor, &error));
    PetscCall(MatFactorGetErrorZeroPivot(factor, &pivot, &row));
    EXPECT(error == MAT_FACTOR_NUMERIC_ZEROPIVOT && row == flaw->row);
    PetscFunctionReturn(0);
}

/* The failure comes in the first factorization, and then in a later one. */
PetscErrorCode fail_and_recover(const struct flaw *flaw, MatType type)
{
    struct system system;
    Mat sound;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_typed((struct problem){.side = SIDE}, type, &system));
    PetscCall(MatDuplicate(system.a, MAT_COPY_VALUES, &sound));
    PetscCall(create_solver(system.a, flaw->options, &ksp));
    for (int round = 0; round < 2; round++) {
        PetscCall(VecSet(system.x, 1));
        PetscCall(VecSetValue(system.x, LAST, 0, INSERT_VALUES));
        PetscCall(VecAssemblyBegin(system.x));
        PetscCall(VecAssemblyEnd(system.x));
        PetscCall(MatDiagonalScale(system.a, system.x, system.x));
        PetscCall(add_to_entry(system.a, LAST, LAST, flaw->diagonal));
        PetscCall(expect_failure(ksp, &system, flaw));
        PetscCall(MatCopy(sound, system.a, SAME_NONZERO_PATTERN));
        PetscCall(expect_exact(ksp, &system));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&sound));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

PetscErrorCode solve_given_nan(MatType type)
{
    const PetscScalar *values;
    struct system system;
    PetscInt rows;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_typed((struct problem){.side = SIDE}, type, &system));
    PetscCall(create_solver(system.a, LU, &ksp));
    PetscCall(VecSetValue(system.b, LAST, NAN, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(system.b));
    PetscCall(VecAssemblyEnd(system.b));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(VecGetLocalSize(system.x, &rows));
    PetscCall(VecGetArrayRead(system.x, &values));
    for (PetscInt i = 0; i < rows; i++)
        EXPECT(PetscIsInfScalar(values[i]));
    PetscCall(VecRestoreArrayRead(system.x, &values));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_inertia(KSP ksp, PetscInt negative, PetscInt zero)
{
    PetscInt found[3], order;
    Mat factor;

    PetscFunctionBeginUser;
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatGetSize(factor, &order, NULL));
    PetscCall(MatGetInertia(factor, &found[0], &found[1], &found[2]));
    PetscCheck(found[0] == negative && found[1] == zero && found[2] == order - negative - zero,
               PETSC_COMM_SELF, PETSC_ERR_PLIB, "The inertia is (%d, %d, %d), not (%d, %d, ...)",
               (int)found[0], (int)found[1], (int)found[2], (int)negative, (int)zero);
    PetscFunctionReturn(0);
}

PetscInt count_below(PetscInt side, double shift)
{
    const double step = PETSC_PI / (double)(side + 1);
    PetscInt count = 0;
    for (PetscInt i = 1; i <= side; i++)
        for (PetscInt j = 1; j <= side; j++)
            count += 4 - 2 * cos((double)i * step) - 2 * cos((double)j * step) < shift;
    return count;
}

PetscErrorCode clear_other_triangle(Mat matrix, PetscInt side)
{
    PetscInt first, end;
    PetscBool dense;

    PetscFunctionBeginUser;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &dense, MATSEQDENSE, MATMPIDENSE, ""));
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    const PetscInt sign = dense ? 1 : -1;
    for (PetscInt row = first; row < end; row++) {
        if (row % side + sign >= 0 && row % side + sign < side)
            PetscCall(MatSetValue(matrix, row, row + sign, 0, INSERT_VALUES));
        if (row / side + sign >= 0 && row / side + sign < side)
            PetscCall(MatSetValue(matrix, row, row + sign * side, 0, INSERT_VALUES));
    }
    PetscCall(assemble(matrix));
    PetscFunctionReturn(0);
}

/* The matrix is definite at first. The factor must not notice the shift that follows it. */
PetscErrorCode solve_indefinite(PetscInt side, MatType type, bool one_triangle)
{
    static const double shifts[] = {0, 3.3, 5.1};
    struct system system, whole;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = side}, &whole));
    PetscCall(create_typed((struct problem){.side = side}, type, &system));
    if (one_triangle)
        PetscCall(clear_other_triangle(system.a, side));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    for (size_t i = 0; i < COUNT(shifts); i++) {
        PetscReal error;
        PetscCall(MatMult(whole.a, system.exact, system.b));
        PetscCall(VecAXPY(system.b, -shifts[i], system.exact));
        PetscCall(MatShift(system.a, -shifts[i]));
        if ((one_triangle && PetscDefined(USE_COMPLEX)) || strcmp(type, MATSBAIJ) == 0)
            PetscCall(MatSetOption(system.a, MAT_HERMITIAN, PETSC_TRUE));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(distance(system.x, system.exact, &error));
        EXPECT(error < 10 * accuracy);
        PetscCall(MatShift(system.a, shifts[i]));
        PetscCall(expect_inertia(ksp, count_below(side, shifts[i]), 0));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&whole));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Minus the grid's matrix, with one row held by a positive penalty and one emptied. */
PetscErrorCode count_with_penalty_and_zero(MatType type)
{
    const PetscInt last = LAST;
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(MatScale(system.a, -1));
    PetscCall(add_to_entry(system.a, 0, 0, 1e30));
    PetscCall(MatZeroRowsColumns(system.a, 1, &last, 0, NULL, NULL));
    PetscCall(convert(&system, type));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(expect_inertia(ksp, LAST - 1, 1));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* A real matrix with a shift that is complex where it can be; whole, and then as one triangle. */
PetscErrorCode solve_complex_symmetric(MatType type)
{
    const bool halved = strcmp(type, MATSBAIJ) == 0;
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE, .singular = true}, &system));
    PetscCall(MatShift(system.a, 1));
#if defined(PETSC_USE_COMPLEX)
    PetscCall(MatScale(system.a, PetscCMPLX(0.6, 0.8)));
    PetscCall(MatShift(system.a, PetscCMPLX(0, 1)));
#endif
    PetscCall(MatMult(system.a, system.exact, system.b));
    if (halved)
        PetscCall(MatSetOption(system.a, MAT_SYMMETRIC, PETSC_TRUE));
    PetscCall(MatConvert(system.a, type, MAT_INPLACE_MATRIX, &system.a));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    for (int round = 0; round < (halved ? 1 : 2); round++) {
        if (round > 0)
            PetscCall(clear_other_triangle(system.a, SIDE));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_close(system.x, system.exact));
        PetscCall(KSPSolveTranspose(ksp, system.b, system.x));
        PetscCall(expect_close(system.x, system.exact));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

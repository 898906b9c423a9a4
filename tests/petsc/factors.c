/* The factor package: -pc_type lu and cholesky with -pc_factor_mat_solver_type hoist. */
#include "fixture.h"

#include <string.h>

#define SMALL " -hoist_block 8 -hoist_memory_limit 400K"

enum { SIDE = 7, LAST = SIDE * SIDE - 1, COLUMNS = 3 };

/* Rounding errors, for these well-conditioned matrices. */
static const double accuracy = 1e-12;

static PetscErrorCode create_typed(struct problem problem, MatType type, struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(create_system(problem, system));
    if (strcmp(type, MATSBAIJ) == 0)
        PetscCall(MatSetOption(system->a, MAT_HERMITIAN, PETSC_TRUE));
    PetscCall(MatConvert(system->a, type, MAT_INPLACE_MATRIX, &system->a));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_close(Vec x, Vec exact)
{
    PetscReal error;

    PetscFunctionBeginUser;
    PetscCall(distance(x, exact, &error));
    PetscCheck(error <= accuracy, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The relative error is %g",
               (double)error);
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_exact(KSP ksp, const struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(MatMult(system->a, system->exact, system->b));
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_solved(ksp, system, accuracy));
    PetscCall(expect_close(system->x, system->exact));
    PetscFunctionReturn(0);
}

static PetscErrorCode get_factor(KSP ksp, Mat *factor)
{
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCFactorGetMatrix(pc, factor));
    PetscFunctionReturn(0);
}

/* Solves with the matrix and with its transpose, which is taken from an AIJ twin. */
static PetscErrorCode solve_both_ways(struct problem problem, MatType type, const char *options,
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

static PetscErrorCode factors_of_each_type(void)
{
    static const MatType types[] = {MATAIJ, MATDENSE, MATBAIJ};
    const struct problem windy = {.side = SIDE, .wind = 2}, calm = {.side = SIDE};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(types); i++) {
        PetscCall(solve_both_ways(windy, types[i], LU, "dense LU factor, on the devices"));
        PetscCall(solve_both_ways(calm, types[i], CHOLESKY, "dense Cholesky factor, on the dev"));
    }
    PetscCall(solve_both_ways(calm, MATSBAIJ, CHOLESKY, "team 0: ranks 0"));
    PetscCall(solve_both_ways(calm, MATSBAIJ, LU, "factorization: hoist"));
    PetscFunctionReturn(0);
}

/* The order, 529, takes two pieces. */
static PetscErrorCode factor_filled_in_pieces(void)
{
    return solve_both_ways((struct problem){.side = 23, .wind = 2}, MATAIJ, LU, "nonzeros=279841");
}

static PetscErrorCode factors_with_empty_ranks(void)
{
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    const struct problem lopsided = {.side = SIDE, .empty_ranks = ranks > 1 ? 5 : 0};
    PetscCall(solve_both_ways(lopsided, MATAIJ, CHOLESKY, "rows=49"));
    PetscCall(solve_both_ways(lopsided, MATDENSE, LU, "rows=49"));
    PetscCall(solve_both_ways((struct problem){.side = 1}, MATAIJ, LU, "rows=1"));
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

static PetscErrorCode solve_columns(struct problem problem, const char *options)
{
    PetscScalar *arrays[3];
    struct system system;
    Mat a, b, x, factor;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system(problem, &system));
    PetscCall(create_padded(system.a, LAST + 1, 3, &arrays[0], &a));
    PetscCall(create_padded(system.a, COLUMNS, 1, &arrays[1], &b));
    PetscCall(create_padded(system.a, COLUMNS, 2, &arrays[2], &x));
    PetscCall(MatCopy(system.a, a, DIFFERENT_NONZERO_PATTERN));
    PetscCall(create_solver(a, options, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(check_columns(factor, &system, false, b, x));
    PetscCall(check_columns(factor, &system, true, b, x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscCall(MatDestroy(&x));
    for (size_t i = 0; i < COUNT(arrays); i++)
        PetscCall(PetscFree(arrays[i]));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factors_solve_columns(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_columns((struct problem){.side = SIDE, .wind = 2}, LU));
    PetscCall(solve_columns((struct problem){.side = SIDE}, CHOLESKY));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_follows_the_matrix(void)
{
    struct system system;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE, .wind = 2}, &system));
    PetscCall(create_solver(system.a, LU, &ksp));
    PetscCall(count_event("HoistFactor", &before));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_exact(ksp, &system));
    /* New values, with a zero in the corner that only pivoting gets past; then a new pattern. */
    PetscCall(add_to_entry(system.a, 0, 0, -6));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(add_to_entry(system.a, LAST, 0, 9));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(count_event("HoistFactor", &after));
    EXPECT(after == before + 3);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_describes_itself(void)
{
    struct system system;
    MatSolverType type;
    MatInfo own, all;
    PetscInt rows;
    Mat factor;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatFactorGetSolverType(factor, &type));
    EXPECT(strcmp(type, "hoist") == 0);
    PetscCall(MatGetLocalSize(system.a, &rows, NULL));
    PetscCall(MatGetInfo(factor, MAT_LOCAL, &own));
    PetscCall(MatGetInfo(factor, MAT_GLOBAL_SUM, &all));
    EXPECT(own.nz_allocated == 49.0 * (double)rows && all.nz_used == 49.0 * 25);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

struct flaw {
    const char *options;
    double diagonal; /* of the last row, whose other entries and column become zeros */
    PetscInt row;
    const char *in_view;
};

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
static PetscErrorCode fail_and_recover(const struct flaw *flaw)
{
    const PetscInt last = LAST;
    struct system system;
    Mat sound;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(MatDuplicate(system.a, MAT_COPY_VALUES, &sound));
    PetscCall(create_solver(system.a, flaw->options, &ksp));
    for (int round = 0; round < 2; round++) {
        PetscCall(MatZeroRowsColumns(system.a, 1, &last, 0, NULL, NULL));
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

static PetscErrorCode factors_fail_and_recover(void)
{
    static const struct flaw flaws[] = {
        {LU, 0, LAST, "singular: zero pivot in row 48"},
        {CHOLESKY, -1, LAST, "not positive definite: no positive pivot in row 48"},
        {LU, NAN, -1, "NaN or infinity"},
        {CHOLESKY, INFINITY, -1, "NaN or infinity"},
    };

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(flaws); i++)
        PetscCall(fail_and_recover(&flaws[i]));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_given_nan(void)
{
    const PetscScalar *values;
    struct system system;
    PetscInt rows;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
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

static PetscErrorCode petsc_keeps_its_default(void)
{
    return solve_both_ways((struct problem){.comm = PETSC_COMM_SELF, .side = SIDE}, MATAIJ,
                           "-ksp_type preonly -pc_type lu", "factorization: petsc");
}

/* Each rank factors its own block, on a context of its own. */
static PetscErrorCode factors_of_blocks(void)
{
    struct system system;
    PetscInt iterations;
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(count_event("HoistFactor", &before));
    PetscCall(solve_with("-ksp_type cg -ksp_norm_type unpreconditioned -pc_type bjacobi "
                         "-sub_pc_type cholesky -sub_pc_factor_mat_solver_type hoist",
                         &system, &iterations));
    PetscCall(count_event("HoistFactor", &after));
    EXPECT(after == before + 1 && iterations <= 20);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* A real matrix of order 400 takes 1,250K, which three owners cannot hold either. */
static PetscErrorCode factors_on_the_host(void)
{
    const struct problem windy = {.side = 20, .wind = 2}, calm = {.side = 20};

    PetscFunctionBeginUser;
    PetscCall(solve_both_ways(windy, MATAIJ, LU SMALL, "LU factor, streamed from host memory"));
    PetscCall(solve_both_ways(calm, MATDENSE, CHOLESKY SMALL, "streamed from host memory"));
    PetscCall(solve_both_ways(calm, MATAIJ, CHOLESKY SMALL, "streamed from host memory"));
    PetscCall(solve_both_ways((struct problem){.side = SIDE}, MATAIJ, LU SMALL, "on the devices"));
    PetscFunctionReturn(0);
}

/* The orders pass those at which the factor leaves no room for a solve, then for the
 * factorization's workspace, and then does not fit itself. */
static PetscErrorCode factors_that_fill_a_device(void)
{
    PetscFunctionBeginUser;
    for (PetscInt order = 212; order <= 228; order++) {
        struct system system;
        KSP ksp;
        PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, order, order, 1, NULL, &system.a));
        for (PetscInt row = 0; row < order; row++)
            PetscCall(MatSetValue(system.a, row, row, (double)row + 1, INSERT_VALUES));
        PetscCall(assemble(system.a));
        PetscCall(complete_system(&system));
        PetscCall(create_solver(system.a, CHOLESKY SMALL, &ksp));
        PetscCall(expect_exact(ksp, &system));
        PetscCall(KSPDestroy(&ksp));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

const struct test_case factor_cases[] = {
    TEST(factors_of_each_type),
    TEST(factor_filled_in_pieces),
    TEST(factors_with_empty_ranks),
    TEST(factors_solve_columns),
    TEST(factor_follows_the_matrix),
    TEST(factor_describes_itself),
    TEST(factors_fail_and_recover),
    TEST(factor_given_nan),
    TEST(petsc_keeps_its_default),
    TEST(factors_of_blocks),
    {0},
};

const struct test_case small_device_cases[] = {
    TEST(factors_on_the_host),
    TEST(factors_that_fill_a_device),
    {0},
};

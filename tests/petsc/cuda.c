/* The plug-in with PETSc's CUDA types: right answers, and nothing through the host. */
#include "cuda_fixture.h"

#include <hoist/petsc.h>

static int rank, ranks;

/* The matrix, b and x are up to date on the device when this returns. */
static PetscErrorCode create_on_device(struct problem problem, bool dense, struct system *system)
{
    struct system plain;

    PetscFunctionBeginUser;
    PetscCall(create_system(problem, &plain));
    PetscCall(copy_to_device(plain.a, dense, &system->a));
    PetscCall(destroy_system(&plain));
    PetscCall(complete_system(system));
    PetscCall(VecSet(system->x, 1));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_on_device(KSP ksp, const struct system *system)
{
    PetscFunctionBeginUser;
    ON_DEVICE(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_solved(ksp, system, TOLERANCE));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_near(Vec found, Vec wanted, double tolerance)
{
    PetscReal error;

    PetscFunctionBeginUser;
    PetscCall(distance(found, wanted, &error));
    PetscCheck(error <= tolerance, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The relative error is %g",
               (double)error);
    PetscFunctionReturn(0);
}

/* Solves, solves again with values that only the device has, and solves with the transpose. */
static PetscErrorCode solve_three_ways(struct problem problem, bool dense, const char *options)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_device(problem, dense, &system));
    PetscCall(create_solver(system.a, options, &ksp));
    PetscCall(solve_on_device(ksp, &system));
    PetscCall(MatScale(system.a, 3));
    PetscCall(VecScale(system.b, 2));
    PetscCall(solve_on_device(ksp, &system));
    PetscCall(MatMultTranspose(system.a, system.exact, system.b));
    ON_DEVICE(KSPSolveTranspose(ksp, system.b, system.x));
    PetscCall(expect_near(system.x, system.exact, 1e-5));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_solves(void)
{
    return solve_three_ways((struct problem){.wind = 1}, false, BOTH);
}

static PetscErrorCode dense_lu(void)
{
    return solve_three_ways((struct problem){.side = 12, .wind = 1}, true, LU);
}

static PetscErrorCode sparse_lu(void)
{
    return solve_three_ways((struct problem){.wind = 1}, false, LU);
}

static PetscErrorCode dense_iterative(void)
{
    return solve_three_ways((struct problem){.side = 11, .wind = 1}, true, BOTH);
}

static PetscErrorCode converted_with_an_empty_rank(void)
{
    const struct problem problem = {.side = 7, .wind = 1, .empty_ranks = ranks > 1};

    PetscFunctionBeginUser;
    PetscCall(solve_three_ways(problem, false, LU));
    PetscCall(solve_three_ways(problem, true, BOTH));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_in_halves(KSP ksp, const struct system *system)
{
    PetscBool done = PETSC_FALSE;

    PetscFunctionBeginUser;
    PetscCall(HoistKSPSolveBegin(ksp, system->b, system->x));
    /* Work of the program's own, on PETSc's stream. */
    PetscCall(VecScale(system->exact, -1));
    while (!done)
        PetscCall(HoistKSPSolveTest(ksp, &done));
    PetscCall(HoistKSPSolveEnd(ksp, system->b, system->x));
    PetscFunctionReturn(0);
}

/* The second solve has new values and a guess, which only the device has. */
static PetscErrorCode begin_and_end(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.wind = 1}, false, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    ON_DEVICE(solve_in_halves(ksp, &system));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(expect_in_view(ksp, "in the background"));
    PetscCall(MatScale(system.a, 3));
    PetscCall(VecScale(system.x, 0.3));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    ON_DEVICE(solve_in_halves(ksp, &system));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode with_an_empty_rank(void)
{
    const unsigned empty = ranks > 1;

    PetscFunctionBeginUser;
    PetscCall(solve_three_ways((struct problem){.empty_ranks = empty}, false, BOTH));
    PetscCall(solve_three_ways((struct problem){.side = 12, .empty_ranks = empty}, true, LU));
    PetscFunctionReturn(0);
}

/* A periodic tridiagonal matrix, whose couplings to other ranks leave most rows empty. */
static PetscErrorCode values_from_coo(void)
{
    enum { ROWS = 200, ENTRIES = 3 * ROWS };
    PetscInt rows[ENTRIES], columns[ENTRIES];
    PetscScalar values[ENTRIES];
    struct system system;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    for (int k = 0; k < ENTRIES; k++) {
        rows[k] = ROWS * rank + k / 3;
        columns[k] = (rows[k] + k % 3 - 1 + ROWS * ranks) % (ROWS * ranks);
    }
    PetscCall(MatCreate(PETSC_COMM_WORLD, &system.a));
    PetscCall(MatSetSizes(system.a, ROWS, ROWS, PETSC_DETERMINE, PETSC_DETERMINE));
    PetscCall(MatSetType(system.a, host_types ? MATAIJ : MATAIJCUSPARSE));
    PetscCall(MatSetPreallocationCOO(system.a, ENTRIES, rows, columns));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(count_event("HoistMatValues", &before));
    for (int step = 1; step <= 3; step++) {
        for (int k = 0; k < ENTRIES; k++)
            values[k] = k % 3 == 1 ? 2.5 * step + k % 7 : -step;
        PetscCall(MatSetValuesCOO(system.a, values, INSERT_VALUES));
        if (step == 1) {
            PetscCall(complete_system(&system));
            PetscCall(VecSet(system.x, 1));
        }
        PetscCall(solve_on_device(ksp, &system));
    }
    PetscCall(count_event("HoistMatValues", &after));
    EXPECT(after == before + 2);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* PETSc has yet to send these changes to its device when Hoist asks for them. */
static PetscErrorCode changes_on_the_host(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.wind = 1}, false, &system));
    PetscCall(MatSetOption(system.a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(add_to_entry(system.a, 5, 5, 3));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(add_to_entry(system.a, 5, 500, -0.5));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode null_vector(void)
{
    struct system system;
    MatNullSpace space;
    Vec constant;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.singular = true}, false, &system));
    PetscCall(VecDuplicate(system.x, &constant));
    PetscCall(VecSet(constant, 1.0 / 24));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &constant, &space));
    PetscCall(MatSetNullSpace(system.a, space));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve_on_device(ksp, &system));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(VecDestroy(&constant));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Both columns of a product with two copies of b must equal `wanted`. */
static PetscErrorCode apply_to_columns(PC pc, Vec b, Vec wanted)
{
    Mat columns[2];
    PetscInt rows;
    Vec column;

    PetscFunctionBeginUser;
    PetscCall(VecGetLocalSize(b, &rows));
    for (int i = 0; i < 2; i++) {
        PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 2, NULL,
                                 &columns[i]));
        PetscCall(assemble(columns[i]));
        PetscCall(move_to_device(&columns[i], MATDENSECUDA));
        for (PetscInt j = 0; j < 2; j++) {
            PetscCall(MatDenseGetColumnVec(columns[i], j, &column));
            PetscCall(VecCopy(b, column));
            PetscCall(MatDenseRestoreColumnVec(columns[i], j, &column));
        }
    }
    ON_DEVICE(PCMatApply(pc, columns[0], columns[1]));
    for (PetscInt j = 0; j < 2; j++) {
        PetscCall(MatDenseGetColumnVecRead(columns[1], j, &column));
        PetscCall(expect_near(column, wanted, 1e-10));
        PetscCall(MatDenseRestoreColumnVecRead(columns[1], j, &column));
    }
    PetscCall(MatDestroy(&columns[0]));
    PetscCall(MatDestroy(&columns[1]));
    PetscFunctionReturn(0);
}

/* For any linear M, (M b) . e = b . (M^T e). */
static PetscErrorCode preconditioner_alone(void)
{
    PetscReal stale, fresh;
    PetscScalar left, right;
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.wind = 1}, false, &system));
    PetscCall(create_solver(system.a, "-ksp_type gmres -ksp_pc_side right -pc_type hoist", &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(VecNorm(system.x, NORM_2, &stale));
    ON_DEVICE(PCApplyTranspose(pc, system.exact, system.x));
    PetscCall(VecNorm(system.x, NORM_2, &fresh));
    EXPECT(fresh != stale);
    PetscCall(VecTDot(system.b, system.x, &right));
    ON_DEVICE(PCApply(pc, system.b, system.x));
    PetscCall(VecTDot(system.x, system.exact, &left));
    EXPECT(PetscAbsScalar(left - right) <= 1e-10 * PetscAbsScalar(left));
    PetscCall(apply_to_columns(pc, system.b, system.x));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, 2 * TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode cholesky(bool dense)
{
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.side = 12}, dense, &system));
    PetscCall(solve_with(CHOLESKY, &system, NULL));
    PetscCall(MatSetOption(system.a, MAT_HERMITIAN, PETSC_TRUE));
    PetscCall(create_solver(system.a, CHOLESKY, &ksp));
    PetscCall(solve_on_device(ksp, &system));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(apply_to_columns(pc, system.b, system.exact));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode dense_cholesky(void)
{
    return cholesky(true);
}

static PetscErrorCode sparse_cholesky(void)
{
    return cholesky(false);
}

static PetscErrorCode keep_iterate(KSP ksp, PetscInt iteration, PetscReal norm, void *kept)
{
    (void)iteration, (void)norm;
    return KSPBuildSolution(ksp, kept, NULL);
}

static PetscErrorCode iterates_in_a_monitor(void)
{
    struct system system;
    Vec kept;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){0}, false, &system));
    PetscCall(VecDuplicate(system.x, &kept));
    PetscCall(VecSet(kept, 1));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPMonitorSet(ksp, keep_iterate, kept, NULL));
    PetscCall(solve_on_device(ksp, &system));
    PetscCall(expect_near(kept, system.x, 1e-6));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&kept));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Callbacks, and objects that are bound to the CPU, still work, and the counter tells. */
static PetscErrorCode routes_through_the_host(void)
{
    double before[COUNTERS];
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_on_device((struct problem){.side = 8}, false, &system));
    PetscCall(read_counters(before));
    PetscCall(solve_with("-ksp_type hoist -pc_type jacobi", &system, NULL));
    PetscCall(expect_traffic(before, true, "a solve with a callback"));
    PetscCall(VecBindToCPU(system.b, PETSC_TRUE));
    PetscCall(VecBindToCPU(system.x, PETSC_TRUE));
    PetscCall(MatBindToCPU(system.a, PETSC_TRUE));
    PetscCall(MatScale(system.a, 2));
    PetscCall(read_counters(before));
    PetscCall(solve_with(BOTH, &system, NULL));
    PetscCall(expect_traffic(before, true, "a solve on bound objects"));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* PetscCall would exit with the error code, and PETSC_ERR_PLIB equals SKIPPED. */
int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        TEST(every_rank_is_an_owner),
        TEST(sparse_solves),
        TEST(values_from_coo),
        TEST(changes_on_the_host),
        TEST(null_vector),
        TEST(preconditioner_alone),
        TEST(iterates_in_a_monitor),
        TEST(dense_lu),
        TEST(dense_cholesky),
        TEST(routes_through_the_host),
        TEST(with_an_empty_rank),
        TEST(begin_and_end),
        TEST(sparse_lu),
        TEST(sparse_cholesky),
        TEST(dense_iterative),
        TEST(converted_with_an_empty_rank),
        {0},
    };
    int status = 1;

    PETSC_MPI_THREAD_REQUIRED = MPI_THREAD_MULTIPLE;
    CHECK(PetscInitialize(&argc, &argv, NULL, NULL) == 0);
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    CHECK(run_cuda_cases(cases, read_selection(argc - 1, argv + 1), &status) == 0);
    CHECK(PetscFinalize() == 0);
    return status;
}

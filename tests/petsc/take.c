/* Programs that choose their solvers in code, as `hoist run --take all` meets them. With -named it
 * is one with two prefixes, of which the test names some. The suites reserve and reserve_memory
 * are in reserve.c, and the others in taken_factors.c. */
#include "fixture.h"

#include <petscdmda.h>
#include <petscts.h>

static PetscErrorCode hoist_solves(int *count)
{
    return count_event("HoistSolve", count);
}

#define EXPECT_SOLVES(expected, call)                                                              \
    do {                                                                                           \
        int so_far, in_all;                                                                        \
        PetscCall(hoist_solves(&so_far));                                                          \
        PetscCall(call);                                                                           \
        PetscCall(hoist_solves(&in_all));                                                          \
        EXPECT(in_all - so_far == (expected));                                                     \
    } while (0)

static PetscErrorCode hard_code(Mat a, KSPType method, PCType preconditioner, KSP *ksp, PC *pc)
{
    PetscFunctionBeginUser;
    PetscCall(KSPCreate(PetscObjectComm((PetscObject)a), ksp));
    PetscCall(KSPSetOperators(*ksp, a, a));
    PetscCall(KSPSetType(*ksp, method));
    PetscCall(KSPGetPC(*ksp, pc));
    PetscCall(PCSetType(*pc, preconditioner));
    PetscCall(KSPSetTolerances(*ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 500));
    PetscFunctionReturn(0);
}

static PetscErrorCode finish(KSP *ksp, struct system *system)
{
    PetscFunctionBeginUser;
    PetscCall(KSPDestroy(ksp));
    PetscCall(destroy_system(system));
    PetscFunctionReturn(0);
}

static PetscErrorCode configure_blocks(PC pc)
{
    PetscInt count;
    KSP *blocks;
    PC inner;

    PetscFunctionBeginUser;
    PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
    EXPECT(count == 1);
    PetscCall(KSPSetType(blocks[0], KSPGMRES));
    PetscCall(KSPGetPC(blocks[0], &inner));
    PetscCall(PCSetType(inner, PCILU));
    PetscCall(PCFactorSetLevels(inner, 2));
    PetscFunctionReturn(0);
}

static PetscErrorCode types_set_after_options(void)
{
    struct system system;
    PetscInt restart;
    PetscBool same;
    int factored;
    Vec built;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.wind = 1}, &system));
    PetscCall(create_solver(system.a, "-ksp_type bcgs -hoist_preconditioner ilu", &ksp));
    PetscCall(KSPSetType(ksp, KSPGMRES));
    PetscCall(KSPGMRESSetRestart(ksp, 17));
    PetscCall(KSPSetPCSide(ksp, PC_RIGHT));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCBJACOBI));
    PetscCall(KSPSetUp(ksp));
    PetscCall(configure_blocks(pc));
    for (PetscInt step = 0; step < 3; step++) {
        EXPECT_SOLVES(1, solve(ksp, &system, NULL));
        PetscCall(KSPGMRESGetRestart(ksp, &restart));
        EXPECT(restart == 17 + step / 2);
        PetscCall(KSPGMRESSetRestart(ksp, 17 + step));
        PetscCall(configure_blocks(pc));
        PetscCall(MatShift(system.a, 0.5));
    }
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    PetscCall(expect_in_view(ksp, "method: ilu"));
    PetscCall(KSPBuildSolution(ksp, NULL, &built));
    PetscCall(VecEqual(built, system.x, &same));
    EXPECT(same);
    PetscCall(count_event("MatLUFactorNum", &factored));
    EXPECT(factored == 0);
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

static PetscErrorCode count_calls(KSP ksp, PetscInt iteration, PetscReal norm, void *calls)
{
    (void)ksp, (void)iteration, (void)norm;
    ++*(PetscInt *)calls;
    return 0;
}

static PetscErrorCode tolerances_are_kept(void)
{
    PetscInt tight, loose, calls = 0;
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(use_options("-p_hoist_preconditioner jacobi"));
    PetscCall(hard_code(system.a, KSPCG, PCJACOBI, &ksp, &pc));
    PetscCall(KSPSetOptionsPrefix(ksp, "p_"));
    EXPECT_SOLVES(1, solve(ksp, &system, &tight));
    PetscCall(expect_in_view(ksp, "method: jacobi"));
    PetscCall(KSPSetTolerances(ksp, 1e-2, PETSC_DEFAULT, PETSC_DEFAULT, 500));
    PetscCall(KSPMonitorSet(ksp, count_calls, &calls, NULL));
    EXPECT_SOLVES(1, KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, 1e-2));
    PetscCall(KSPGetIterationNumber(ksp, &loose));
    EXPECT(loose < tight && calls == loose + 1);
    PetscCall(KSPSetTolerances(ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 2));
    EXPECT_SOLVES(1, KSPSolveTranspose(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_ITS));
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

/* An incomplete factor is made only when the program asks for it, and from then on PETSc keeps it
 * up to date. With so much fill it is exact. */
static PetscErrorCode fetched_incomplete_factor(void)
{
    struct system system;
    PetscReal residual;
    int before, after;
    Mat factor;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF, .side = 12}, &system));
    PetscCall(hard_code(system.a, KSPPREONLY, PCILU, &ksp, &pc));
    PetscCall(PCFactorSetLevels(pc, 30));
    PetscCall(KSPSetTolerances(ksp, 1e-2, PETSC_DEFAULT, PETSC_DEFAULT, 1));
    PetscCall(use_options(""));
    for (int step = 0; step < 2; step++) {
        PetscCall(MatShift(system.a, 1));
        PetscCall(count_event("MatLUFactorNum", &before));
        EXPECT_SOLVES(1 - step, KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_solved(ksp, &system, 1e-12));
        PetscCall(count_event("MatLUFactorNum", &after));
        EXPECT(after == before + step);
        if (step == 0)
            PetscCall(PCFactorGetMatrix(pc, &factor));
        PetscCall(MatSolve(factor, system.b, system.x));
        PetscCall(residual_norm(system.a, system.b, system.x, &residual));
        EXPECT(residual < 1e-10);
    }
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

static PetscErrorCode multigrid_and_a_reset(void)
{
    struct system system;
    PetscInt levels;
    KSP ksp, coarse;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(hard_code(system.a, KSPCG, PCGAMG, &ksp, &pc));
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    EXPECT_SOLVES(0, PCMGGetLevels(pc, &levels));
    EXPECT(levels > 1);
    PetscCall(PCMGGetCoarseSolve(pc, &coarse));
    PetscCall(KSPReset(ksp));
    PetscCall(destroy_system(&system));
    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

/* The inner KSP is first met on its own, where it is taken, and must then work as its own type. */
static PetscErrorCode nested_solvers_stay(void)
{
    struct system system;
    KSP ksp, inner;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 8}, &system));
    PetscCall(hard_code(system.a, KSPFGMRES, PCKSP, &ksp, &pc));
    PetscCall(PCKSPGetKSP(pc, &inner));
    PetscCall(KSPSetOperators(inner, system.a, system.a));
    PetscCall(KSPSetTolerances(inner, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 500));
    EXPECT_SOLVES(1, solve(inner, &system, NULL));
    PetscCall(VecSet(system.x, 0));
    EXPECT_SOLVES(0, PCApply(pc, system.b, system.x));
    PetscCall(expect_solved(inner, &system, 1e-6));
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec y)
{
    Mat inner;

    PetscFunctionBeginUser;
    PetscCall(MatShellGetContext(shell, &inner));
    PetscCall(MatMult(inner, x, y));
    PetscFunctionReturn(0);
}

static PetscErrorCode some_are_left(void)
{
    PetscReal largest, least;
    struct system system;
    PetscInt rows;
    Mat shell;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 8}, &system));
    PetscCall(MatGetLocalSize(system.a, &rows, NULL));
    PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE,
                             system.a, &shell));
    PetscCall(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply));
    PetscCall(hard_code(shell, KSPCG, PCNONE, &ksp, &pc));
    EXPECT_SOLVES(0, solve(ksp, &system, NULL));
    PetscCall(KSPSetOperators(ksp, shell, system.a));
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(hard_code(system.a, KSPCG, PCNONE, &ksp, &pc));
    EXPECT_SOLVES(1, solve(ksp, &system, NULL));
    PetscCall(KSPSetComputeSingularValues(ksp, PETSC_TRUE));
    EXPECT_SOLVES(0, solve(ksp, &system, NULL));
    PetscCall(KSPComputeExtremeSingularValues(ksp, &largest, &least));
    EXPECT(least > 0 && largest > 4 && largest < 8);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(hard_code(system.a, KSPLSQR, PCNONE, &ksp, &pc));
    EXPECT_SOLVES(0, KSPSolve(ksp, system.b, system.x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(hard_code(system.a, KSPRICHARDSON, PCJACOBI, &ksp, &pc));
    PetscCall(KSPSetNormType(ksp, KSP_NORM_NONE));
    EXPECT_SOLVES(0, KSPSolve(ksp, system.b, system.x));
    PetscCall(MatDestroy(&shell));
    PetscCall(finish(&ksp, &system));
    PetscFunctionReturn(0);
}

static PetscErrorCode fill_identity(KSP ksp, Mat a, Mat p, void *user)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    (void)ksp, (void)a, (void)user;
    PetscCall(MatGetOwnershipRange(p, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(MatSetValue(p, row, row, 1, INSERT_VALUES));
    PetscCall(assemble(p));
    PetscFunctionReturn(0);
}

static PetscErrorCode fill_threes(KSP ksp, Vec b, void *user)
{
    (void)ksp, (void)user;
    return VecSet(b, 3);
}

/* The program names no type at all, and then counts on PETSc's defaults. */
static PetscErrorCode matrices_from_a_dm(void)
{
    PetscInt restart;
    PetscScalar sum;
    int ranks;
    KSP ksp;
    Vec x;
    DM dm;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 30, 1, 1, NULL, &dm));
    PetscCall(DMSetUp(dm));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetDM(ksp, dm));
    PetscCall(KSPSetComputeRHS(ksp, fill_threes, NULL));
    for (int step = 0; step < 2; step++) {
        PetscCall(KSPSetComputeOperators(ksp, fill_identity, NULL));
        EXPECT_SOLVES(1, KSPSolve(ksp, NULL, NULL));
        PetscCall(KSPGetSolution(ksp, &x));
        PetscCall(VecSum(x, &sum));
        EXPECT(PetscAbsScalar(sum - 90) < 1e-3);
    }
    PetscCall(KSPGMRESGetRestart(ksp, &restart));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    if (ranks > 1)
        PetscCall(configure_blocks(pc));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(DMDestroy(&dm));
    PetscFunctionReturn(0);
}

/* One backward Euler step of u' = A u from u = b, with a step of 1, solves (I - A) x = b. */
static PetscErrorCode inside_a_time_stepper(void)
{
    struct system system;
    PetscReal residual;
    Mat jacobian;
    KSP ksp;
    TS ts;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(MatScale(system.a, -1));
    PetscCall(MatDuplicate(system.a, MAT_COPY_VALUES, &jacobian));
    PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
    PetscCall(TSSetProblemType(ts, TS_LINEAR));
    PetscCall(TSSetType(ts, TSBEULER));
    PetscCall(TSSetRHSFunction(ts, NULL, TSComputeRHSFunctionLinear, NULL));
    PetscCall(TSSetRHSJacobian(ts, jacobian, jacobian, TSComputeRHSJacobianConstant, NULL));
    PetscCall(TSSetTimeStep(ts, 1));
    PetscCall(TSSetMaxSteps(ts, 1));
    PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
    PetscCall(TSGetKSP(ts, &ksp));
    PetscCall(KSPSetType(ksp, KSPBCGS));
    PetscCall(KSPSetTolerances(ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, 500));
    PetscCall(VecCopy(system.b, system.x));
    EXPECT_SOLVES(1, TSSolve(ts, system.x));
    PetscCall(MatScale(system.a, -1));
    PetscCall(MatShift(system.a, 1));
    PetscCall(residual_norm(system.a, system.b, system.x, &residual));
    EXPECT(residual < 1e-8);
    PetscCall(TSDestroy(&ts));
    PetscCall(MatDestroy(&jacobian));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Only the last rank solves with the prefix last_. */
static PetscErrorCode solve_with_prefixes(void)
{
    static const char *const prefixes[] = {"", "pressure_", "u%s_", "last_"};
    int rank, ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    for (int i = 0; i < COUNT(prefixes) - (rank < ranks - 1); i++) {
        MPI_Comm comm = i + 1 < COUNT(prefixes) ? PETSC_COMM_WORLD : PETSC_COMM_SELF;
        struct system system;
        int before, after;
        KSP ksp;
        PC pc;
        PetscCall(create_system((struct problem){.comm = comm, .side = 8}, &system));
        PetscCall(hard_code(system.a, KSPFGMRES, PCBJACOBI, &ksp, &pc));
        PetscCall(KSPSetOptionsPrefix(ksp, prefixes[i]));
        PetscCall(hoist_solves(&before));
        PetscCall(solve(ksp, &system, NULL));
        PetscCall(hoist_solves(&after));
        if (rank == ranks - 1)
            printf("[%s] by %s\n", prefixes[i], after > before ? "Hoist" : "PETSc");
        PetscCall(finish(&ksp, &system));
    }
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"types_set_after_options", types_set_after_options},
        {"tolerances_are_kept", tolerances_are_kept},
        {"fetched_incomplete_factor", fetched_incomplete_factor},
        {"multigrid_and_a_reset", multigrid_and_a_reset},
        {"nested_solvers_stay", nested_solvers_stay},
        {"some_are_left", some_are_left},
        {"matrices_from_a_dm", matrices_from_a_dm},
        {"inside_a_time_stepper", inside_a_time_stepper},
        {NULL, NULL},
    };
    static const struct suite usual[] = {{"take", cases}, {0}};
    static const struct suite apart[] = {{"taken_factors", taken_factor_cases},
                                         {"no_library", no_library_cases},
                                         {"reserve", reserve_cases},
                                         {"reserve_memory", reserve_memory_cases},
                                         {0}};
    const struct selection selection = read_selection(argc - 1, argv + 1);
    PetscBool named;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    PetscCall(PetscOptionsHasName(NULL, NULL, "-named", &named));
    PetscCall(named ? solve_with_prefixes() : run_petsc_tests(usual, apart, selection));
    PetscCall(PetscFinalize());
    return 0;
}

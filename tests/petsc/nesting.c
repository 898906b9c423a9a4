/* Hoist around, inside and beside other solvers. */
#include "fixture.h"

#include <petscdmda.h>

static PetscErrorCode petsc_preconditioners(void)
{
    static const char *const choices[] = {
        "-ksp_type hoist",
        "-ksp_type hoist -pc_type sor",
        "-ksp_type hoist -pc_type asm",
        "-ksp_type hoist -pc_type gamg",
        "-ksp_type hoist -pc_type ksp -ksp_ksp_type gmres -ksp_ksp_max_it 3 -ksp_pc_type jacobi",
    };
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    for (size_t i = 0; i < COUNT(choices); i++)
        PetscCall(solve_with(choices[i], &system, NULL));

    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCJACOBI));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(expect_in_view(ksp, "preconditioner: applied on the host by calling back"));
    PetscCall(expect_in_view(ksp, "team 0: ranks 0"));
    PetscCall(KSPSetType(ksp, KSPCG));
    PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Expects a solve in which a Hoist event happens. */
static PetscErrorCode solve_using(const char *event, const char *options,
                                  const struct system *system)
{
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(count_event(event, &before));
    PetscCall(solve_with(options, system, NULL));
    PetscCall(count_event(event, &after));
    EXPECT(after > before + 1);
    PetscFunctionReturn(0);
}

static PetscErrorCode inside_blocks(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(MatSetBlockSize(system.a, 2));
    PetscCall(solve_using(
        "HoistPCApply", "-ksp_type hoist -pc_type asm -sub_pc_type hoist -sub_hoist_coarse_size 9",
        &system));
    PetscCall(solve_using("HoistSolve",
                          "-ksp_type fgmres -pc_type fieldsplit -fieldsplit_ksp_type hoist "
                          "-fieldsplit_pc_type hoist",
                          &system));
    PetscCall(solve_using("HoistPCSetUp",
                          "-ksp_type hoist -pc_type fieldsplit -pc_fieldsplit_type schur "
                          "-fieldsplit_ksp_type hoist -fieldsplit_pc_type hoist "
                          "-fieldsplit_1_ksp_rtol 1e-2",
                          &system));

    PetscCall(create_solver(system.a,
                            "-ksp_pc_side right -pc_type bjacobi -sub_pc_type hoist "
                            "-sub_hoist_preconditioner chebyshev",
                            &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(expect_in_view(ksp, "method: chebyshev"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode compute_operator(KSP ksp, Mat unused, Mat matrix, void *user)
{
    DMDALocalInfo part;
    DM grid;

    PetscFunctionBeginUser;
    (void)unused, (void)user;
    PetscCall(KSPGetDM(ksp, &grid));
    PetscCall(DMDAGetLocalInfo(grid, &part));
    for (PetscInt j = part.ys; j < part.ys + part.ym; j++) {
        for (PetscInt i = part.xs; i < part.xs + part.xm; i++) {
            const MatStencil cross[] = {{.i = i, .j = j},
                                        {.i = i - 1, .j = j},
                                        {.i = i + 1, .j = j},
                                        {.i = i, .j = j - 1},
                                        {.i = i, .j = j + 1}};
            const PetscScalar weights[] = {4, -1, -1, -1, -1};
            const bool wall = i == 0 || j == 0 || i == part.mx - 1 || j == part.my - 1;
            PetscCall(
                MatSetValuesStencil(matrix, 1, cross, wall ? 1 : 5, cross, weights, INSERT_VALUES));
        }
    }
    PetscCall(assemble(matrix));
    PetscFunctionReturn(0);
}

static PetscErrorCode compute_rhs(KSP ksp, Vec rhs, void *user)
{
    (void)ksp, (void)user;
    return VecSet(rhs, 1);
}

static PetscErrorCode solve_on_grid(const char *options, PetscInt most_iterations)
{
    struct system system;
    PetscInt iterations;
    DM grid;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(use_options(options));
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                           25, 25, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
    PetscCall(DMSetUp(grid));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetDM(ksp, grid));
    PetscCall(KSPSetComputeOperators(ksp, compute_operator, NULL));
    PetscCall(KSPSetComputeRHS(ksp, compute_rhs, NULL));
    PetscCall(KSPSetTolerances(ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 1000));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, NULL, NULL));

    PetscCall(KSPGetOperators(ksp, &system.a, NULL));
    PetscCall(KSPGetRhs(ksp, &system.b));
    PetscCall(KSPGetSolution(ksp, &system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations <= most_iterations);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(DMDestroy(&grid));
    PetscFunctionReturn(0);
}

static PetscErrorCode computed_operators(void)
{
    return solve_on_grid(BOTH, HAS_MULTIGRID ? 20 : 100);
}

/* In the last, the smoother runs on the very matrix that the outer solver is using. */
static PetscErrorCode inside_multigrid(void)
{
#define MG "-pc_type mg -pc_mg_levels 3 "
    PetscFunctionBeginUser;
    PetscCall(solve_on_grid(
        MG "-ksp_type fgmres -mg_coarse_ksp_type hoist -mg_coarse_pc_type hoist", 15));
    PetscCall(solve_on_grid(MG "-ksp_type fgmres -mg_levels_ksp_type richardson "
                               "-mg_levels_pc_type hoist -mg_levels_hoist_preconditioner l1-jacobi",
                            20));
    PetscCall(solve_on_grid(MG "-ksp_type hoist -mg_levels_ksp_type hoist -mg_levels_pc_type hoist "
                               "-mg_levels_hoist_preconditioner ilu",
                            15));
    PetscFunctionReturn(0);
#undef MG
}

static PetscErrorCode prefixed_solvers(void)
{
    static const char *const prefixes[] = {"p_", "u_"};
    struct system systems[2];
    KSP solvers[2];

    PetscFunctionBeginUser;
    PetscCall(use_options("-p_ksp_type hoist -p_pc_type hoist -p_ksp_rtol 1e-8 -p_hoist_krylov cg "
                          "-p_hoist_preconditioner chebyshev -u_ksp_type hoist -u_pc_type hoist "
                          "-u_ksp_rtol 1e-8 -u_hoist_krylov bicgstab -u_hoist_preconditioner ilu "
                          "-hoist_krylov minres"));
    for (int i = 0; i < 2; i++) {
        PetscCall(create_system((struct problem){.side = 10 + 4 * i, .wind = i}, &systems[i]));
        PetscCall(KSPCreate(PETSC_COMM_WORLD, &solvers[i]));
        PetscCall(KSPSetOptionsPrefix(solvers[i], prefixes[i]));
        PetscCall(KSPSetOperators(solvers[i], systems[i].a, systems[i].a));
        PetscCall(KSPSetFromOptions(solvers[i]));
    }
    for (int turn = 0; turn < 4; turn++)
        PetscCall(solve(solvers[turn % 2], &systems[turn % 2], NULL));
    PetscCall(expect_in_view(solvers[0], "method: cg,"));
    PetscCall(expect_in_view(solvers[0], "method: chebyshev,"));
    PetscCall(expect_in_view(solvers[1], "method: bicgstab,"));
    PetscCall(expect_in_view(solvers[1], "method: ilu,"));
    for (int i = 0; i < 2; i++) {
        PetscCall(KSPDestroy(&solvers[i]));
        PetscCall(destroy_system(&systems[i]));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode types_set_in_code(void)
{
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetType(ksp, "hoist"));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, "hoist"));
    PetscCall(expect_in_view(ksp, "type: hoist"));
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    PetscCall(KSPSetTolerances(ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Each round frees its communicator, yet only the first makes a context. */
static PetscErrorCode contexts_outlive_communicators(void)
{
    int rank, contexts[3];

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    for (size_t round = 0; round < COUNT(contexts); round++) {
        struct system system;
        MPI_Comm half;
        PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, rank % 2, -rank, &half));
        PetscCall(create_system((struct problem){.comm = half, .side = 12 + rank % 2}, &system));
        PetscCall(solve_with(BOTH, &system, NULL));
        PetscCall(destroy_system(&system));
        PetscCallMPI(MPI_Comm_free(&half));
        PetscCall(count_event("HoistContext", &contexts[round]));
        EXPECT(contexts[round] > 0 && contexts[round] == contexts[0]);
    }
    PetscFunctionReturn(0);
}

const struct test_case nesting_cases[] = {
    TEST(petsc_preconditioners),
    TEST(inside_blocks),
    TEST(computed_operators),
    TEST(inside_multigrid),
    TEST(prefixed_solvers),
    TEST(types_set_in_code),
    TEST(contexts_outlive_communicators),
    {0},
};

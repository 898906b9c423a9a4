/* Matrix types, operators that stay in PETSc, and what moves when a matrix changes. */
#include "fixture.h"

struct work {
    int patterns, values, set_ups;
};

static PetscErrorCode count_work(struct work *work)
{
    PetscFunctionBeginUser;
    PetscCall(count_event("HoistMatCreate", &work->patterns));
    PetscCall(count_event("HoistMatValues", &work->values));
    PetscCall(count_event("HoistPCSetUp", &work->set_ups));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_doing(KSP ksp, const struct system *system, struct work expected)
{
    struct work before, after;

    PetscFunctionBeginUser;
    PetscCall(count_work(&before));
    PetscCall(solve(ksp, system, NULL));
    PetscCall(count_work(&after));
    EXPECT(after.patterns - before.patterns == expected.patterns);
    EXPECT(after.values - before.values == expected.values);
    EXPECT(after.set_ups - before.set_ups == expected.set_ups);
    PetscFunctionReturn(0);
}

static PetscErrorCode only_changes_move(void)
{
    struct system system;
    KSP ksp, second;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 1, .set_ups = 1}));
    PetscCall(solve_doing(ksp, &system, (struct work){0}));
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    PetscCall(solve_doing(ksp, &system, (struct work){0}));

    PetscCall(MatShift(system.a, 0.5));
    PetscCall(solve_doing(ksp, &system, (struct work){.values = 1, .set_ups = 1}));
    PetscCall(add_to_entry(system.a, 0, 575, -0.3));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 1, .set_ups = 1}));

    PetscCall(create_solver(system.a, BOTH, &second));
    PetscCall(solve_doing(second, &system, (struct work){.set_ups = 1}));
    PetscCall(add_to_entry(system.a, 575, 1, -0.3));
    PetscCall(solve_doing(second, &system, (struct work){.patterns = 1, .set_ups = 1}));
    PetscCall(solve_doing(ksp, &system, (struct work){.set_ups = 1}));
    PetscCall(KSPDestroy(&second));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode reused_preconditioner(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    PetscCall(MatShift(system.a, 0.1));
    PetscCall(solve_doing(ksp, &system, (struct work){.values = 1}));
    PetscCall(add_to_entry(system.a, 0, 575, -0.3));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 1}));
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
    PetscCall(solve_doing(ksp, &system, (struct work){.set_ups = 1}));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Neither change shows in the nonzero state, and the second not even in the Mat's object state. */
static PetscErrorCode hidden_changes(void)
{
    struct system system, other;
    Mat block;
    int rank;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_system((struct problem){0}, &other));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(add_to_entry(other.a, 3, 500, -0.5));
    PetscCall(MatAXPY(system.a, 1, other.a, DIFFERENT_NONZERO_PATTERN));
    PetscCall(solve(ksp, &system, NULL));

    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCall(MatGetDiagonalBlock(system.a, &block));
    if (rank == 0)
        PetscCall(MatShift(block, 0.2));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&other));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The AIJ matrix stays the judge of the residual. */
static PetscErrorCode solve_as_type(MatType type, PetscInt block_size)
{
    struct system system;
    Mat matrix;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(MatSetBlockSize(system.a, block_size));
    PetscCall(MatSetOption(system.a, MAT_HERMITIAN, PETSC_TRUE));
    PetscCall(copy_as_type(system.a, type, &matrix));
    PetscCall(create_solver(matrix, BOTH, &ksp));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 1, .set_ups = 1}));
    PetscCall(expect_in_view(ksp, "operator: on the device"));
    PetscCall(MatScale(matrix, 3));
    PetscCall(MatScale(system.a, 3));
    PetscCall(solve_doing(ksp, &system, (struct work){.values = 1, .set_ups = 1}));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&matrix));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode other_matrix_types(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_as_type(MATBAIJ, 2));
    /* PETSc has Hermitian SBAIJ matrices only without blocks. */
    PetscCall(solve_as_type(MATSBAIJ, PetscDefined(USE_COMPLEX) ? 1 : 2));
    PetscCall(solve_as_type(MATDENSE, 1));
    PetscCall(solve_as_type(MATSELL, 1));
    PetscFunctionReturn(0);
}

/* A nest does not notice changes to its blocks, so Hoist must call it, not copy it. */
static PetscErrorCode nested_matrix(void)
{
    struct system block, system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &block));
    const Mat blocks[] = {block.a, NULL, NULL, block.a};
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, blocks, &system.a));
    PetscCall(complete_system(&system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(MatShift(block.a, 0.1));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscCall(destroy_system(&block));
    PetscFunctionReturn(0);
}

static PetscErrorCode subdomain_matrix(void)
{
    struct system system;
    Mat unassembled;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(MatConvert(system.a, MATIS, MAT_INITIAL_MATRIX, &unassembled));
    PetscCall(create_solver(unassembled, BOTH, &ksp));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 1, .set_ups = 1}));
    PetscCall(solve_doing(ksp, &system, (struct work){0}));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&unassembled));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode shell_operator(void)
{
    struct system system, transposed;
    PetscInt assembled, called_back;
    Mat shell;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12, .wind = 1}, &system));
    PetscCall(MatTranspose(system.a, MAT_INITIAL_MATRIX, &transposed.a));
    PetscCall(complete_system(&transposed));
    PetscCall(MatConvert(system.a, MATSHELL, MAT_INITIAL_MATRIX, &shell));
    PetscCall(create_solver(shell, "-ksp_type hoist -pc_type none", &ksp));
    PetscCall(solve_doing(ksp, &system, (struct work){0}));
    PetscCall(expect_in_view(ksp, "operator: applied on the host by calling back"));
    PetscCall(KSPSolveTranspose(ksp, transposed.b, transposed.x));
    PetscCall(expect_solved(ksp, &transposed, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));

    PetscCall(create_solver(system.a, BOTH " -hoist_krylov gmres", &ksp));
    PetscCall(solve(ksp, &system, &assembled));
    PetscCall(KSPSetOperators(ksp, shell, system.a));
    PetscCall(solve(ksp, &system, &called_back));
    EXPECT(called_back == assembled);
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    PetscCall(solve_doing(ksp, &system, (struct work){0}));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&shell));
    PetscCall(destroy_system(&transposed));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode separate_preconditioning_matrix(void)
{
    struct system system, simpler;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.wind = 0.2}, &system));
    PetscCall(create_system((struct problem){0}, &simpler));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPSetOperators(ksp, system.a, simpler.a));
    PetscCall(solve_doing(ksp, &system, (struct work){.patterns = 2, .set_ups = 1}));
    PetscCall(MatShift(system.a, 0.1));
    PetscCall(solve_doing(ksp, &system, (struct work){.values = 1}));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&simpler));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode reset_for_another_size(void)
{
    static const char *const choices[] = {BOTH, "-ksp_type hoist -pc_type jacobi"};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(choices); i++) {
        struct system system;
        KSP ksp;
        PetscCall(create_system((struct problem){.side = 9}, &system));
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(solve(ksp, &system, NULL));
        PetscCall(destroy_system(&system));
        PetscCall(KSPReset(ksp));
        PetscCall(create_system((struct problem){.side = 14}, &system));
        PetscCall(KSPSetOperators(ksp, system.a, system.a));
        PetscCall(solve(ksp, &system, NULL));
        PetscCall(KSPDestroy(&ksp));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

const struct test_case matrix_cases[] = {
    TEST(only_changes_move),      TEST(reused_preconditioner),
    TEST(hidden_changes),         TEST(other_matrix_types),
    TEST(nested_matrix),          TEST(subdomain_matrix),
    TEST(shell_operator),         TEST(separate_preconditioning_matrix),
    TEST(reset_for_another_size), {0},
};

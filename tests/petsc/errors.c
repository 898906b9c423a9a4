/* Misuse: a PETSc error on every rank, with a message that says what to do. */
#include "fixture.h"

static PetscErrorCode expect_solve_error(KSP ksp, const struct system *system, const char *text)
{
    PetscFunctionBeginUser;
    PetscCall(catch_errors());
    PetscCall(expect_caught(KSPSolve(ksp, system->b, system->x), text));
    PetscFunctionReturn(0);
}

static PetscErrorCode bad_options(void)
{
    static const char *const cases[][2] = {
        {"-p_hoist_krilov cg", "krylov"},
        {"-p_2_hoist_degre 2", "degree"},
        {"-hoist_bakend host", "backend"},
        {"-p_hoist_krylov qmr", "bicgstab"},
        {"-p_hoist_krylov %s%n", "%s%n"},
        {"-p_hoist_krylov", "needs one value"},
        {"-p_hoist_krylov \"cg rtol=1\"", "without spaces"},
        {"-p_hoist_coarse_size 0", "hoist_coarse_size"},
        {"-p_hoist_rtol 1e-3", "use -p_ksp_rtol"},
        {"-p_hoist_backend host", "use -hoist_backend"},
        {"-p_ksp_gmres_restart 0", "must be positive"},
    };

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(cases); i++) {
        KSP ksp;
        PetscCall(use_options("-p_ksp_type hoist -p_pc_type hoist"));
        PetscCall(PetscOptionsInsertString(NULL, cases[i][0]));
        PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
        PetscCall(KSPSetOptionsPrefix(ksp, "p_2_"));
        PetscCall(catch_errors());
        PetscCall(expect_caught(KSPSetFromOptions(ksp), cases[i][1]));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode matrix_without_entries(void)
{
    struct system system;
    Mat shell;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(MatConvert(system.a, MATSHELL, MAT_INITIAL_MATRIX, &shell));
    PetscCall(create_solver(shell, BOTH, &ksp));
    PetscCall(expect_solve_error(ksp, &system, "needs the entries"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&shell));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode rectangular_matrix(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, 3, 2, PETSC_DETERMINE, PETSC_DETERMINE, 0, NULL, 0,
                           NULL, &system.a));
    PetscCall(assemble(system.a));
    PetscCall(complete_system(&system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(expect_solve_error(ksp, &system, "square"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode matrix_unassembled_on_one_rank(void)
{
    struct system system;
    int rank;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    if (rank == 0)
        PetscCall(MatSetValue(system.a, 0, 0, 1, ADD_VALUES));
    PetscCall(expect_solve_error(ksp, &system, "MatAssemblyEnd"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode coordinates_in_four_dimensions(void)
{
    static PetscReal point[4];
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(catch_errors());
    PetscCall(expect_caught(PCSetCoordinates(pc, 4, 1, point), "2 or 3 dimensions"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode failure_as_error_on_request(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(add_to_entry(system.a, 500, 500, NAN));
    PetscCall(create_solver(system.a, BOTH " -ksp_error_if_not_converged", &ksp));
    PetscCall(expect_solve_error(ksp, &system, "row 500"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode give_up_on_first_rank(KSP ksp, PetscInt iteration, PetscReal norm, void *rank)
{
    PetscFunctionBeginUser;
    (void)ksp, (void)norm;
    PetscCheck(iteration < 2 || *(const int *)rank != 0, PETSC_COMM_SELF, PETSC_ERR_USER,
               "The monitor gives up");
    PetscFunctionReturn(0);
}

static PetscErrorCode error_in_a_callback(void)
{
    struct system system;
    int rank;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPMonitorSet(ksp, give_up_on_first_rank, &rank, NULL));
    PetscCall(expect_solve_error(ksp, &system, rank == 0 ? "The monitor gives up" : "Hoist: "));
    PetscCall(KSPMonitorCancel(ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_refusal(Mat matrix, const struct system *system, const char *options,
                                     const char *text)
{
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(matrix, options, &ksp));
    PetscCall(expect_solve_error(ksp, system, text));
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

/* A huge diagonal entry elsewhere must not hide the flaw. */
static PetscErrorCode cholesky_of_nonsymmetric_matrix(void)
{
    struct system system;
    Mat dense;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 7}, &system));
    PetscCall(add_to_entry(system.a, 0, 0, 1e30));
    PetscCall(add_to_entry(system.a, 48, 47, 1e-3));
    PetscCall(MatConvert(system.a, MATDENSE, MAT_INITIAL_MATRIX, &dense));
    PetscCall(expect_refusal(system.a, &system, CHOLESKY, "Hermitian"));
    PetscCall(expect_refusal(dense, &system, CHOLESKY, "Hermitian"));
    PetscCall(MatDestroy(&dense));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_refusals(void)
{
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 7}, &system));
    PetscCall(expect_refusal(system.a, &system, LU " -hoist_blok 8", "block"));
    PetscCall(MatZeroRowsColumns(system.a, 1, (const PetscInt[]){48}, 0, NULL, NULL));
    PetscCall(expect_refusal(system.a, &system, CHOLESKY " -ksp_error_if_not_converged", "row 48"));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode factor_too_large(void)
{
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 1500000, 1500000, 0, NULL,
                           0, NULL, &system.a));
    PetscCall(assemble(system.a));
    PetscCall(complete_system(&system));
    PetscCall(expect_refusal(system.a, &system, LU, "a dense factor of order 1500000 takes"));
    PetscCall(expect_refusal(system.a, &system, LU, "install"));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode no_solution_as_error(void)
{
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 7, .singular = true}, &system));
    PetscCall(VecShift(system.b, 0.01));
    PetscCall(expect_refusal(system.a, &system, LU " -ksp_error_if_not_converged", "singular"));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The first needs a library for sparse factors, and the second that there be none. */
const struct test_case sparse_error_cases[] = {
    TEST(no_solution_as_error), TEST(factor_too_large), {0}};

const struct test_case error_cases[] = {
    TEST(bad_options),
    TEST(matrix_without_entries),
    TEST(rectangular_matrix),
    TEST(matrix_unassembled_on_one_rank),
    TEST(coordinates_in_four_dimensions),
    TEST(failure_as_error_on_request),
    TEST(error_in_a_callback),
    TEST(cholesky_of_nonsymmetric_matrix),
    TEST(factor_refusals),
    TEST(halves_must_pair_up),
    {0},
};

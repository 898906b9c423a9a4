/* Bad numbers on one rank: a reason on every rank, and a solver that still works afterwards. */
#include "fixture.h"

enum { SIDE = 12, LAST = SIDE * SIDE - 1 };

static PetscErrorCode set_last_diagonal(KSP ksp, Mat matrix, PetscScalar value)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    if (LAST >= first && LAST < end)
        PetscCall(MatSetValue(matrix, LAST, LAST, value, INSERT_VALUES));
    PetscCall(assemble(matrix));
    PetscCall(KSPSetOperators(ksp, matrix, matrix));
    PetscFunctionReturn(0);
}

struct failure {
    const char *options;
    double diagonal;
    KSPConvergedReason reason;
    PCFailedReason pc_reason;
};

/* The failure comes first with a new pattern, then with new values. */
static PetscErrorCode fail_and_recover(const struct failure *failure)
{
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(create_solver(system.a, failure->options, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    for (int round = 0; round < 2; round++) {
        PCFailedReason pc_reason;
        PetscCall(set_last_diagonal(ksp, system.a, failure->diagonal));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_reason(ksp, failure->reason));
        PetscCall(PCGetFailedReason(pc, &pc_reason));
        EXPECT(pc_reason == failure->pc_reason);
        if (pc_reason != PC_NOERROR)
            PetscCall(expect_in_view(ksp, "row 143"));

        PetscCall(set_last_diagonal(ksp, system.a, 4));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_solved(ksp, &system, 100 * TOLERANCE));
        PetscCall(PCGetFailedReason(pc, &pc_reason));
        EXPECT(pc_reason == PC_NOERROR);
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode bad_matrix_entries(void)
{
#define JACOBI " -hoist_preconditioner jacobi"
    static const struct failure failures[] = {
        {BOTH, NAN, KSP_DIVERGED_NANORINF, PC_FACTOR_OTHER},
        {"-ksp_type hoist -pc_type none", INFINITY, KSP_DIVERGED_NANORINF, PC_NOERROR},
        {"-ksp_type gmres -pc_type hoist", NAN, KSP_DIVERGED_PC_FAILED, PC_FACTOR_OTHER},
        {"-ksp_type preonly -pc_type hoist -hoist_coarse_size 200", NAN, KSP_DIVERGED_PC_FAILED,
         PC_FACTOR_OTHER},
        {BOTH JACOBI, 0, KSP_DIVERGED_PC_FAILED, PC_FACTOR_NUMERIC_ZEROPIVOT},
        {"-ksp_type cg -pc_type hoist" JACOBI, 0, KSP_DIVERGED_PC_FAILED,
         PC_FACTOR_NUMERIC_ZEROPIVOT},
    };
#undef JACOBI

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(failures); i++)
        PetscCall(fail_and_recover(&failures[i]));
    PetscFunctionReturn(0);
}

static PetscErrorCode nan_in_right_hand_side(void)
{
    static const char *const choices[] = {BOTH, BOTH " -ksp_norm_type preconditioned",
                                          "-ksp_type gmres -pc_type hoist"};
    struct system system;
    Vec spoilt;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(VecDuplicate(system.b, &spoilt));
    PetscCall(VecCopy(system.b, spoilt));
    PetscCall(VecSetValue(spoilt, LAST, NAN, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(spoilt));
    PetscCall(VecAssemblyEnd(spoilt));
    for (size_t i = 0; i < COUNT(choices); i++) {
        KSP ksp;
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(KSPSolve(ksp, spoilt, system.x));
        PetscCall(expect_reason(ksp, KSP_DIVERGED_NANORINF));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_solved(ksp, &system, 100 * TOLERANCE));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(VecDestroy(&spoilt));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Only the first rank's block has a zero pivot. */
static PetscErrorCode petsc_preconditioner_fails_on_one_rank(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(add_to_entry(system.a, 0, 0, -4));
    PetscCall(create_solver(system.a, "-ksp_type hoist -pc_type bjacobi -sub_pc_type ilu", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_PC_FAILED));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode indefinite_matrix_under_cg(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(MatShift(system.a, -2.1));
    PetscCall(create_solver(system.a, "-ksp_type hoist -pc_type none -hoist_krylov cg", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_INDEFINITE_MAT));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case failure_cases[] = {
    TEST(bad_matrix_entries),
    TEST(nan_in_right_hand_side),
    TEST(petsc_preconditioner_fails_on_one_rank),
    TEST(indefinite_matrix_under_cg),
    {0},
};

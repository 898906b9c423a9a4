/* KSPMatSolve and PCMatApply. */
#include "fixture.h"

/* A X = B, where the second column of B is zero and the third is huge. X has a gap after each. */
struct columns {
    struct system system;
    Mat b, x;
    PetscInt count;
};

static PetscErrorCode create_columns(struct problem problem, PetscInt count, struct columns *c)
{
    PetscInt rows;

    PetscFunctionBeginUser;
    c->count = count;
    PetscCall(create_system(problem, &c->system));
    PetscCall(MatGetLocalSize(c->system.a, &rows, NULL));
    PetscCall(
        MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, count, NULL, &c->b));
    PetscCall(MatCreate(PETSC_COMM_WORLD, &c->x));
    PetscCall(MatSetSizes(c->x, rows, PETSC_DECIDE, PETSC_DETERMINE, count));
    PetscCall(MatSetType(c->x, MATDENSE));
    PetscCall(MatDenseSetLDA(c->x, rows + 2));
    PetscCall(MatSetUp(c->x));
    PetscCall(assemble(c->x));
    PetscCall(MatSetRandom(c->b, NULL));
    for (PetscInt j = 0; j < count; j++) {
        Vec b;
        PetscCall(MatDenseGetColumnVec(c->b, j, &b));
        PetscCall(MatMult(c->system.a, b, c->system.x));
        PetscCall(VecAXPBY(b, j == 1 ? 0 : j == 2 ? 1e100 : 1, 0, c->system.x));
        PetscCall(MatDenseRestoreColumnVec(c->b, j, &b));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode destroy_columns(struct columns *c)
{
    PetscFunctionBeginUser;
    PetscCall(MatDestroy(&c->b));
    PetscCall(MatDestroy(&c->x));
    PetscCall(destroy_system(&c->system));
    PetscFunctionReturn(0);
}

/* Copies a column of B and X to the system's vectors. */
static PetscErrorCode select_column(const struct columns *c, PetscInt j)
{
    PetscFunctionBeginUser;
    PetscCall(MatGetColumnVector(c->b, c->system.b, j));
    PetscCall(MatGetColumnVector(c->x, c->system.x, j));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_solved_from(const struct columns *c, PetscInt first)
{
    PetscFunctionBeginUser;
    for (PetscInt j = first; j < c->count; j++) {
        PetscReal residual, size;
        PetscCall(select_column(c, j));
        PetscCall(residual_norm(c->system.a, c->system.b, c->system.x, &residual));
        PetscCall(VecNorm(c->system.b, NORM_2, &size));
        EXPECT(residual <= TOLERANCE * size);
    }
    PetscFunctionReturn(0);
}

/* Expects all columns to be solved, in so many calls of Hoist. */
static PetscErrorCode solve_columns(KSP ksp, const struct columns *c, int calls)
{
    KSPConvergedReason reason;
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(count_event("HoistSolve", &before));
    PetscCall(KSPMatSolve(ksp, c->b, c->x));
    PetscCall(count_event("HoistSolve", &after));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    EXPECT(reason > 0 && after - before == calls);
    PetscCall(expect_solved_from(c, 0));
    PetscFunctionReturn(0);
}

/* A transposed solve leaves a flag behind, and new values may come with no sign. */
static PetscErrorCode columns_go_together(void)
{
    static const char *const choices[] = {BOTH, "-ksp_type preonly -pc_type hoist"};
    struct columns c;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 12, .wind = 1, .empty_ranks = 2}, 5, &c));
    for (int i = 0; i < COUNT(choices); i++) {
        KSP ksp;
        PetscCall(create_solver(c.system.a, choices[i], &ksp));
        PetscCall(solve_columns(ksp, &c, 1));
        PetscCall(KSPSolveTranspose(ksp, c.system.b, c.system.x));
        PetscCall(MatShift(c.system.a, 1));
        PetscCall(solve_columns(ksp, &c, 1));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

static PetscErrorCode columns_come_in_batches_and_keep_their_guesses(void)
{
    struct columns c;
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 4}, 67, &c));
    PetscCall(create_solver(c.system.a, BOTH, &ksp));
    PetscCall(solve_columns(ksp, &c, 2));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations > 0);
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    PetscCall(KSPSetTolerances(ksp, 1e-5, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(solve_columns(ksp, &c, 2));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations == 0);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

static PetscErrorCode columns_go_alone_where_petsc_has_a_part(void)
{
    static const char *const choices[] = {"-ksp_type hoist -pc_type jacobi",
                                          BOTH " -ksp_monitor ascii:/dev/null",
                                          BOTH " -ksp_guess_type fischer"};
    struct columns c;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 8}, 2, &c));
    for (int i = 0; i < COUNT(choices); i++) {
        KSP ksp;
        PetscCall(create_solver(c.system.a, choices[i], &ksp));
        PetscCall(solve_columns(ksp, &c, 2));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

/* As KSPSolve does, it takes the left null space out of each right-hand side first. */
static PetscErrorCode columns_are_made_consistent(void)
{
    struct columns c;
    MatNullSpace constant;
    Vec first;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 12, .singular = true}, 4, &c));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
    PetscCall(MatSetNullSpace(c.system.a, constant));
    PetscCall(MatSetTransposeNullSpace(c.system.a, constant));
    PetscCall(create_solver(c.system.a, BOTH, &ksp));
    PetscCall(MatDenseGetColumnVec(c.b, 0, &first));
    PetscCall(VecShift(first, 1e3));
    PetscCall(MatDenseRestoreColumnVec(c.b, 0, &first));
    PetscCall(KSPMatSolve(ksp, c.b, c.x));
    PetscCall(MatDenseGetColumnVec(c.b, 0, &first));
    PetscCall(VecShift(first, -1e3));
    PetscCall(MatDenseRestoreColumnVec(c.b, 0, &first));
    PetscCall(expect_solved_from(&c, 0));
    PetscCall(MatNullSpaceDestroy(&constant));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

static PetscErrorCode a_failed_column_sets_the_reason_and_spares_the_others(void)
{
    struct columns c;
    Vec first;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 12}, 4, &c));
    PetscCall(MatDenseGetColumnVec(c.b, 0, &first));
    PetscCall(VecSetInf(first));
    PetscCall(MatDenseRestoreColumnVec(c.b, 0, &first));
    PetscCall(create_solver(c.system.a, BOTH, &ksp));
    PetscCall(KSPMatSolve(ksp, c.b, c.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_NANORINF));
    PetscCall(expect_solved_from(&c, 1));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_like_single_applications(PC pc, const struct columns *c,
                                                      PetscErrorCode (*apply)(PC, Vec, Vec))
{
    PetscFunctionBeginUser;
    for (PetscInt j = 0; j < c->count; j++) {
        PetscReal error, size;
        PetscCall(select_column(c, j));
        PetscCall(apply(pc, c->system.b, c->system.exact));
        PetscCall(VecNorm(c->system.exact, NORM_2, &size));
        PetscCall(VecAXPY(c->system.exact, -1, c->system.x));
        PetscCall(VecNorm(c->system.exact, NORM_2, &error));
        EXPECT(error <= 1e-13 * size);
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode a_preconditioner_takes_columns_together(void)
{
    struct columns c;
    int before, after;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 12, .wind = 1}, 18, &c));
    PetscCall(create_solver(c.system.a, "-pc_type hoist", &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(count_event("HoistPCApply", &before));
    PetscCall(PCMatApply(pc, c.b, c.x));
    PetscCall(count_event("HoistPCApply", &after));
    EXPECT(after - before == 1);
    PetscCall(expect_like_single_applications(pc, &c, PCApply));
#if PETSC_VERSION_GE(3, 24, 0)
    PetscCall(PCMatApplyTranspose(pc, c.b, c.x));
    PetscCall(expect_like_single_applications(pc, &c, PCApplyTranspose));
#endif
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}

#if PETSC_VERSION_GE(3, 19, 0)
static PetscErrorCode transposed_columns_are_solved(void)
{
    struct columns c;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_columns((struct problem){.side = 12, .wind = 1}, 4, &c));
    PetscCall(create_solver(c.system.a, BOTH, &ksp));
    PetscCall(KSPMatSolveTranspose(ksp, c.b, c.x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatTranspose(c.system.a, MAT_INPLACE_MATRIX, &c.system.a));
    PetscCall(expect_solved_from(&c, 0));
    PetscCall(destroy_columns(&c));
    PetscFunctionReturn(0);
}
#endif

const struct test_case column_cases[] = {
    TEST(columns_go_together),
    TEST(columns_come_in_batches_and_keep_their_guesses),
    TEST(columns_go_alone_where_petsc_has_a_part),
    TEST(columns_are_made_consistent),
    TEST(a_failed_column_sets_the_reason_and_spares_the_others),
    TEST(a_preconditioner_takes_columns_together),
#if PETSC_VERSION_GE(3, 19, 0)
    TEST(transposed_columns_are_solved),
#endif
    {0},
};

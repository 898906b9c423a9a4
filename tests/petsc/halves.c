/* HoistKSPSolveBegin and HoistKSPSolveEnd. */
#include "fixture.h"

#include <hoist/petsc.h>

static PetscErrorCode solve_in_halves(KSP ksp, const struct system *system)
{
    PetscBool done = PETSC_FALSE;

    PetscFunctionBeginUser;
    PetscCall(HoistKSPSolveBegin(ksp, system->b, system->x));
    PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
    while (!done) {
        PetscCall(PetscSleep(0.001));
        PetscCall(HoistKSPSolveTest(ksp, &done));
    }
    PetscCall(HoistKSPSolveEnd(ksp, system->b, system->x));
    PetscFunctionReturn(0);
}

/* Each step has new values, and the second is a plain KSPSolve. */
static PetscErrorCode halves_give_what_a_solve_gives(void)
{
    struct system system;
    PetscInt iterations[2];
    PetscReal apart;
    KSP halved, whole;
    Vec x;
    int before, after;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(VecDuplicate(system.x, &x));
    PetscCall(create_solver(system.a, BOTH, &halved));
    PetscCall(create_solver(system.a, BOTH, &whole));
    for (int step = 0; step < 3; step++) {
        PetscCall(MatShift(system.a, 0.01));
        PetscCall(KSPSetOperators(halved, system.a, system.a));
        PetscCall(count_event("HoistPCSetUp", &before));
        PetscCall(step == 1 ? KSPSolve(halved, system.b, system.x)
                            : solve_in_halves(halved, &system));
        PetscCall(count_event("HoistPCSetUp", &after));
        EXPECT(after - before == (step == 1));
        PetscCall(expect_solved(halved, &system, TOLERANCE));
        PetscCall(KSPSolve(whole, system.b, x));
        PetscCall(KSPGetIterationNumber(halved, &iterations[0]));
        PetscCall(KSPGetIterationNumber(whole, &iterations[1]));
        PetscCall(distance(x, system.x, &apart));
        EXPECT(iterations[0] == iterations[1] && apart == 0);
    }
    PetscCall(KSPDestroy(&halved));
    PetscCall(KSPDestroy(&whole));
    PetscCall(VecDestroy(&x));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The second KSP is set up beforehand, and the third keeps its preconditioner. */
static PetscErrorCode three_ksps_are_in_flight(void)
{
    struct system systems[3];
    KSP ksps[3];

    PetscFunctionBeginUser;
    for (int k = 0; k < 3; k++) {
        PetscCall(create_system((struct problem){.side = 16, .wind = k}, &systems[k]));
        PetscCall(create_solver(systems[k].a, BOTH, &ksps[k]));
    }
    PetscCall(KSPSetReusePreconditioner(ksps[2], PETSC_TRUE));
    for (int step = 0; step < 2; step++) {
        for (int k = 0; k < 3; k++)
            PetscCall(MatShift(systems[k].a, 0.05));
        PetscCall(KSPSetUp(ksps[1]));
        for (int k = 0; k < 3; k++)
            PetscCall(HoistKSPSolveBegin(ksps[k], systems[k].b, systems[k].x));
        for (int k = 2; k >= 0; k--) {
            PetscCall(HoistKSPSolveEnd(ksps[k], systems[k].b, systems[k].x));
            PetscCall(expect_solved(ksps[k], &systems[k], TOLERANCE));
        }
    }
    /* A KSP may be destroyed in flight. */
    for (int k = 0; k < 3; k++) {
        PetscCall(HoistKSPSolveBegin(ksps[k], systems[k].b, systems[k].x));
        PetscCall(KSPDestroy(&ksps[k]));
        PetscCall(destroy_system(&systems[k]));
    }
    PetscFunctionReturn(0);
}

/* With reuse, neither kind of solve builds again what the background has built. */
static PetscErrorCode a_background_preconditioner_is_kept(void)
{
    struct system system;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 16}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(count_event("HoistPCSetUp", &before));
    for (int step = 0; step < 4; step++) {
        PetscCall(KSPSetReusePreconditioner(ksp, step % 2 ? PETSC_TRUE : PETSC_FALSE));
        PetscCall(MatShift(system.a, 0.01));
        PetscCall(step < 3 ? solve_in_halves(ksp, &system) : KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_solved(ksp, &system, TOLERANCE));
    }
    PetscCall(count_event("HoistPCSetUp", &after));
    EXPECT(after == before);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode halves_take_a_nested_matrix(void)
{
    struct system system;
    Mat nest;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &system.a, &nest));
    PetscCall(create_solver(nest, BOTH, &ksp));
    PetscCall(solve_in_halves(ksp, &system));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&nest));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode halves_serve_any_solver(void)
{
    static const char *const choices[] = {
        "-ksp_type cg -pc_type hoist -ksp_rtol 1e-11", "-ksp_type hoist -pc_type none",
        "-ksp_type hoist -pc_type jacobi", BOTH " -ksp_norm_type unpreconditioned",
        BOTH " -ksp_knoll"};
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 10}, &system));
    for (size_t i = 0; i < COUNT(choices); i++) {
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(VecSet(system.x, 3));
        PetscCall(solve_in_halves(ksp, &system));
        PetscCall(expect_solved(ksp, &system, TOLERANCE));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode halves_take_guesses_and_null_spaces(void)
{
    struct system system;
    MatNullSpace constant;
    PetscInt iterations;
    PetscReal size;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.singular = true}, &system));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
    PetscCall(MatSetNullSpace(system.a, constant));
    PetscCall(MatSetTransposeNullSpace(system.a, constant));
    PetscCall(create_solver(system.a, BOTH " -ksp_initial_guess_nonzero", &ksp));
    PetscCall(VecSet(system.x, 0));
    for (int round = 0; round < 2; round++) {
        PetscCall(VecShift(system.b, 1));
        PetscCall(solve_in_halves(ksp, &system));
        PetscCall(VecShift(system.b, -1));
        PetscCall(expect_solved(ksp, &system, 10 * TOLERANCE));
        PetscCall(KSPGetIterationNumber(ksp, &iterations));
        EXPECT((iterations == 0) == (round == 1));
    }
    /* The PC builds what it put off, once it is applied itself. */
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCApply(pc, system.b, system.x));
    PetscCall(VecNorm(system.x, NORM_2, &size));
    EXPECT(size > 0 && size < PETSC_MAX_REAL);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatNullSpaceDestroy(&constant));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode halves_report_bad_numbers(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(create_solver(system.a, BOTH " -hoist_preconditioner jacobi", &ksp));
    PetscCall(MatSetOption(system.a, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
    PetscCall(MatZeroRows(system.a, 1, (const PetscInt[]){5}, 0, NULL, NULL));
    PetscCall(solve_in_halves(ksp, &system));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_PC_FAILED));
    PetscCall(add_to_entry(system.a, 5, 5, 4));
    PetscCall(solve_in_halves(ksp, &system));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* New values travel in the background. If they are bad, or change meanwhile, the end is a plain
 * KSPSolve; and a second KSP never takes them on trust. */
static PetscErrorCode values_that_do_not_arrive_are_noticed(void)
{
    struct system system;
    KSP ksp, other;
    PetscBool done = PETSC_FALSE;
    Vec y;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(VecDuplicate(system.x, &y));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(create_solver(system.a, BOTH, &other));
    PetscCall(solve_in_halves(ksp, &system));

    PetscCall(MatShift(system.a, 0.5));
    PetscCall(HoistKSPSolveBegin(ksp, system.b, system.x));
    while (!done)
        PetscCall(HoistKSPSolveTest(ksp, &done));
    PetscCall(MatShift(system.a, 0.5));
    PetscCall(HoistKSPSolveEnd(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));

    PetscCall(add_to_entry(system.a, 5, 5, INFINITY));
    PetscCall(HoistKSPSolveBegin(ksp, system.b, system.x));
    PetscCall(HoistKSPSolveBegin(other, system.b, y));
    PetscCall(HoistKSPSolveEnd(other, system.b, y));
    PetscCall(HoistKSPSolveEnd(ksp, system.b, system.x));
    PetscCall(expect_reason(other, KSP_DIVERGED_NANORINF));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_NANORINF));

    PetscCall(MatSetValue(system.a, 5, 5, 9, INSERT_VALUES));
    PetscCall(assemble(system.a));
    PetscCall(solve_in_halves(ksp, &system));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));

    /* A KSP may be destroyed while they are on their way. */
    PetscCall(MatShift(system.a, 0.5));
    PetscCall(HoistKSPSolveBegin(other, system.b, y));
    PetscCall(KSPDestroy(&other));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&y));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

PetscErrorCode halves_must_pair_up(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 10}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(catch_errors());
    PetscCall(expect_caught(HoistKSPSolveEnd(ksp, system.b, system.x), "without"));
    PetscCall(HoistKSPSolveBegin(ksp, system.b, system.x));
    PetscCall(catch_errors());
    PetscCall(expect_caught(HoistKSPSolveBegin(ksp, system.b, system.x), "twice"));
    PetscCall(catch_errors());
    PetscCall(expect_caught(HoistKSPSolveEnd(ksp, system.b, system.exact), "the vectors"));
    PetscCall(HoistKSPSolveEnd(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(HoistKSPSolveBegin(ksp, system.b, system.x));
    PetscCall(catch_errors());
    PetscCall(expect_caught(KSPSolve(ksp, system.b, system.x), "between"));
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

const struct test_case half_cases[] = {TEST(halves_give_what_a_solve_gives),
                                       TEST(three_ksps_are_in_flight),
                                       TEST(a_background_preconditioner_is_kept),
                                       TEST(halves_take_a_nested_matrix),
                                       TEST(halves_serve_any_solver),
                                       TEST(halves_take_guesses_and_null_spaces),
                                       TEST(halves_report_bad_numbers),
                                       TEST(values_that_do_not_arrive_are_noticed),
                                       {0}};

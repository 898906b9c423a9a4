/* Monitors, histories, norm types and the user's own convergence test. */
#include "fixture.h"

struct watch {
    const struct system *system;
    PetscInt calls;
};

/* The iterate and the residual that a monitor can build must agree with the norm that it gets. */
static PetscErrorCode check_iterate(KSP ksp, PetscInt iteration, PetscReal norm, void *user)
{
    struct watch *watch = user;
    PetscReal built, recomputed;
    PetscInt reported;
    Vec iterate, residual;

    PetscFunctionBeginUser;
    PetscCall(KSPGetIterationNumber(ksp, &reported));
    EXPECT(iteration == watch->calls && reported == iteration);
    watch->calls++;
    PetscCall(KSPBuildSolution(ksp, NULL, &iterate));
    PetscCall(residual_norm(watch->system->a, watch->system->b, iterate, &recomputed));
    PetscCall(KSPBuildResidual(ksp, NULL, NULL, &residual));
    PetscCall(VecNorm(residual, NORM_2, &built));
    PetscCall(VecDestroy(&residual));
    EXPECT(PetscAbsReal(recomputed - norm) <= 1e-3 * norm);
    EXPECT(PetscAbsReal(built - norm) <= 1e-3 * norm);
    PetscFunctionReturn(0);
}

static PetscErrorCode monitors_see_each_iterate(void)
{
    static const char *const choices[] = {BOTH, BOTH " -hoist_krylov gmres -hoist_restart 4",
                                          "-ksp_type hoist -pc_type bjacobi"};
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    for (size_t i = 0; i < COUNT(choices); i++) {
        struct watch watch = {&system, 0};
        PetscInt unwatched, watched;
        KSP ksp;
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(solve(ksp, &system, &unwatched));
        PetscCall(KSPMonitorSet(ksp, check_iterate, &watch, NULL));
        PetscCall(solve(ksp, &system, &watched));
        EXPECT(watched == unwatched && watch.calls == watched + 1);
        PetscCall(KSPMonitorCancel(ksp));
        PetscCall(solve(ksp, &system, NULL));
        EXPECT(watch.calls == watched + 1);
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode count_call(KSP ksp, PetscInt iteration, PetscReal norm, void *user)
{
    (void)ksp, (void)iteration, (void)norm;
    ++*(PetscInt *)user;
    return 0;
}

static PetscErrorCode monitor_on_one_rank(void)
{
    struct system system;
    PetscInt iterations, calls = 0;
    int rank, ranks;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    if (rank == ranks - 1)
        PetscCall(KSPMonitorSet(ksp, count_call, &calls, NULL));
    PetscCall(solve(ksp, &system, &iterations));
    EXPECT(calls == (rank == ranks - 1 ? iterations + 1 : 0));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

struct history {
    PetscReal norms[200];
    PetscInt length;
};

static PetscErrorCode record(const struct system *system, const char *options,
                             struct history *history)
{
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(system->a, options, &ksp));
    PetscCall(KSPSetResidualHistory(ksp, history->norms, COUNT(history->norms), PETSC_TRUE));
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_RTOL));
    PetscCall(KSPGetResidualHistory(ksp, NULL, &history->length));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(history->length == iterations + 1);
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

/* With the same method, preconditioner and norm, Hoist retraces PETSc's own iteration. */
static PetscErrorCode norm_types_match_petsc(void)
{
    static const char *const choices[][2] = {
        {"cg", "unpreconditioned"},  {"cg", "preconditioned"},      {"cg", "natural"},
        {"gmres", "preconditioned"}, {"gmres", "unpreconditioned"},
    };
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    for (size_t i = 0; i < COUNT(choices); i++) {
        static const char common[] = "-pc_type bjacobi -ksp_rtol 1e-6 -ksp_norm_type";
        struct history petsc = {0}, hoist = {0};
        char options[160];
        snprintf(options, sizeof options, "-ksp_type %s %s %s", choices[i][0], common,
                 choices[i][1]);
        PetscCall(record(&system, options, &petsc));
        snprintf(options, sizeof options, "-ksp_type hoist -hoist_krylov %s %s %s", choices[i][0],
                 common, choices[i][1]);
        PetscCall(record(&system, options, &hoist));
        EXPECT(hoist.length == petsc.length);
        for (PetscInt k = 0; k < petsc.length; k++)
            EXPECT(PetscAbsReal(hoist.norms[k] - petsc.norms[k]) <= 1e-5 * petsc.norms[k]);
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode no_norm_counts_iterations(void)
{
    struct system system;
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(
        create_solver(system.a, BOTH " -ksp_norm_type none -ksp_max_it 4 -ksp_rtol .9", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_ITS));
    PetscCall(expect_solved(ksp, &system, 0.3));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations == 4);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode stop_at_five(KSP ksp, PetscInt iteration, PetscReal norm,
                                   KSPConvergedReason *reason, void *verdict)
{
    (void)ksp, (void)norm;
    *reason = iteration == 5 ? *(const KSPConvergedReason *)verdict : KSP_CONVERGED_ITERATING;
    return 0;
}

/* The tolerance would stop the first solve sooner and the second later. */
static PetscErrorCode users_test_decides_alone(void)
{
    static const char *const choices[] = {BOTH " -ksp_rtol 0.9", BOTH " -ksp_rtol 1e-14"};
    KSPConvergedReason verdicts[] = {KSP_DIVERGED_NULL, KSP_CONVERGED_STEP_LENGTH};
    struct system system;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    for (size_t i = 0; i < COUNT(choices); i++) {
        PetscReal reported, residual;
        PetscInt iterations;
        KSP ksp;
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(KSPSetConvergenceTest(ksp, stop_at_five, &verdicts[i], NULL));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_reason(ksp, verdicts[i]));
        PetscCall(KSPGetIterationNumber(ksp, &iterations));
        PetscCall(KSPGetResidualNorm(ksp, &reported));
        PetscCall(residual_norm(system.a, system.b, system.x, &residual));
        EXPECT(iterations == 5 && PetscAbsReal(reported - residual) <= 1e-3 * residual);
        PetscCall(expect_in_view(ksp, "decided by the KSP's test"));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The guess meets the tolerance relative to b, but not relative to its own residual. */
static PetscErrorCode default_test_keeps_its_variants(void)
{
    struct system system;
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){0}, &system));
    PetscCall(create_solver(system.a, BOTH " -ksp_rtol 1e-2 -ksp_initial_guess_nonzero", &ksp));
    PetscCall(KSPConvergedDefaultSetUIRNorm(ksp));
    PetscCall(VecAXPY(system.x, 1.001, system.exact));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, 1e-5));
    PetscCall(KSPDestroy(&ksp));

    PetscCall(create_solver(system.a, BOTH " -ksp_converged_maxits -ksp_max_it 2", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_ITS));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations == 2);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case monitor_cases[] = {
    TEST(monitors_see_each_iterate),
    TEST(monitor_on_one_rank),
    TEST(norm_types_match_petsc),
    TEST(no_norm_counts_iterations),
    TEST(users_test_decides_alone),
    TEST(default_test_keeps_its_variants),
    {0},
};

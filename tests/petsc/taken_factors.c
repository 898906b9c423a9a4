/* Programs that ask for LU or Cholesky, under `hoist run --take all`. Failures are remembered, so
 * each case that has one has a prefix of its own. */
#include "factor_checks.h"

#include <string.h>

/* PETSc counts its numeric phase once around Hoist's work, and once more for its own. */
struct work {
    int by_hoist, in_all;
};

static PetscErrorCode count_work(struct work *work)
{
    /* The last two are for packages that have no symbolic phase. */
    static const char *const events[] = {"MatLUFactorNum", "MatCholFctrNum", "MatLUFactor",
                                         "MatCholeskyFctr"};

    PetscFunctionBeginUser;
    PetscCall(count_event("HoistFactor", &work->by_hoist));
    work->in_all = 0;
    for (size_t i = 0; i < COUNT(events); i++) {
        int count;
        PetscCall(count_event(events[i], &count));
        work->in_all += count;
    }
    PetscFunctionReturn(0);
}

/* A rank outside a telescope has done nothing. */
static PetscErrorCode expect_work(struct work before, int by_hoist, int by_program)
{
    struct work now;

    PetscFunctionBeginUser;
    PetscCall(count_work(&now));
    int counts[] = {now.by_hoist - before.by_hoist, now.in_all - before.in_all};
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
    PetscCheck(counts[0] == by_hoist && counts[1] == by_hoist + by_program, PETSC_COMM_SELF,
               PETSC_ERR_PLIB, "Hoist has done %d of %d factorizations", counts[0], counts[1]);
    PetscFunctionReturn(0);
}

/* New values, and then a new pattern, with the options read again each time. */
static PetscErrorCode serve(MPI_Comm comm, const char *options)
{
    struct system system;
    struct work before;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.comm = comm, .side = SIDE}, &system));
    PetscCall(count_work(&before));
    PetscCall(create_solver(system.a, options, &ksp));
    for (int step = 0; step < 3; step++) {
        PetscCheck(expect_exact(ksp, &system) == 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "With %s",
                   options);
        PetscCall(KSPSetFromOptions(ksp));
        PetscCall(MatShift(system.a, 1));
        if (step == 1 && !strstr(options, "telescope")) {
            PetscCall(add_to_entry(system.a, 0, LAST, 0.5));
            PetscCall(add_to_entry(system.a, LAST, 0, 0.5));
        }
    }
    PetscCall(expect_work(before, 3, 0));
    PetscCall(expect_in_view(ksp, "Hoist's sparse L"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Some run only on one rank, or have no Cholesky, and PETSc may lack any but its own. */
static PetscErrorCode any_package(void)
{
    static const char *const packages[] = {"petsc",   "mumps",   "superlu_dist",
                                           "umfpack", "cholmod", "mkl_cpardiso"};
    char options[128];

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(packages); i++) {
        snprintf(options, sizeof options, "-ksp_type %s -pc_type %s -pc_factor_mat_solver_type %s",
                 i % 2 ? "preonly" : "gmres", i == 4 ? "cholesky" : "lu", packages[i]);
        PetscCall(serve(PETSC_COMM_WORLD, options));
    }
    PetscCall(serve(PETSC_COMM_WORLD, "-ksp_type cg -pc_type cholesky"));
    PetscFunctionReturn(0);
}

static PetscErrorCode inside_other_pcs(void)
{
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(serve(PETSC_COMM_WORLD, "-ksp_type preonly -pc_type redundant"));
    PetscCall(serve(PETSC_COMM_WORLD, "-pc_type redundant -redundant_pc_type cholesky"));
    PetscCall(serve(PETSC_COMM_SELF, "-pc_type bjacobi -sub_pc_type lu"));
    PetscCall(serve(PETSC_COMM_SELF, "-pc_type asm -sub_pc_type cholesky"));
    if (ranks == 2)
        PetscCall(serve(PETSC_COMM_WORLD, "-pc_type telescope -pc_telescope_reduction_factor 2 "
                                          "-telescope_ksp_type preonly -telescope_pc_type lu"));
    PetscFunctionReturn(0);
}

static PetscErrorCode create_direct(Mat a, const char *prefix, PCType type, KSP *ksp, PC *pc)
{
    PetscFunctionBeginUser;
    PetscCall(KSPCreate(PetscObjectComm((PetscObject)a), ksp));
    PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
    PetscCall(KSPSetOperators(*ksp, a, a));
    PetscCall(KSPSetType(*ksp, KSPPREONLY));
    PetscCall(KSPGetPC(*ksp, pc));
    PetscCall(PCSetType(*pc, type));
    PetscFunctionReturn(0);
}

/* The program sets only the PC up, stores one triangle, and keeps the factor for longer. */
static PetscErrorCode inertia_without_a_solve(void)
{
    struct system system;
    struct work before;
    Mat factor;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(MatShift(system.a, -3.3));
    PetscCall(MatMult(system.a, system.exact, system.b));
    PetscCall(clear_other_triangle(system.a, SIDE));
    PetscCall(count_work(&before));
    PetscCall(create_direct(system.a, "", PCCHOLESKY, &ksp, &pc));
    PetscCall(PCSetUp(pc));
    PetscCall(expect_inertia(ksp, count_below(SIDE, 3.3), 0));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(PetscObjectReference((PetscObject)factor));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatSolve(factor, system.b, system.x));
    PetscCall(expect_close(system.x, system.exact));
    PetscCall(expect_work(before, 1, 0));
    PetscCall(MatDestroy(&factor));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode reused_and_reset(void)
{
    struct system system;
    struct work before;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(count_work(&before));
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(create_direct(system.a, "", PCLU, &ksp, &pc));
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    for (int step = 0; step < 2; step++) {
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(expect_close(system.x, system.exact));
        PetscCall(MatShift(system.a, 1));
    }
    PetscCall(KSPReset(ksp));
    PetscCall(destroy_system(&system));
    PetscCall(create_typed((struct problem){.side = 5}, MATDENSE, &system));
    PetscCall(KSPSetOperators(ksp, system.a, system.a));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_work(before, 2, 0));
    PetscCall(PCSetType(pc, PCJACOBI));
    PetscCall(KSPSetType(ksp, KSPCG));
    PetscCall(KSPSetTolerances(ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 500));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The first pivot of the natural order is the first diagonal entry, whose inverse PETSc keeps. */
static PetscErrorCode the_program_reads_its_factor(void)
{
    const PetscInt first = 0;
    struct system system;
    struct work before;
    PetscScalar pivot;
    Mat factor;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF, .side = SIDE}, &system));
    PetscCall(count_work(&before));
    PetscCall(create_direct(system.a, "reader_", PCLU, &ksp, &pc));
    PetscCall(PCFactorSetMatOrderingType(pc, MATORDERINGNATURAL));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(get_factor(ksp, &factor));
    PetscCall(MatGetDiagonal(factor, system.x));
    PetscCall(VecGetValues(system.x, 1, &first, &pivot));
    EXPECT(pivot == 4 || pivot == 0.25);
    PetscCall(MatShift(system.a, 1));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(expect_work(before, 1, 2));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The program gets what its own solver makes of it, and a later KSP like it goes straight there. */
static PetscErrorCode a_system_with_no_solution(void)
{
    static const PCType types[] = {PCLU, PCREDUNDANT};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(types); i++) {
        const struct problem problem = {
            .comm = i ? PETSC_COMM_WORLD : PETSC_COMM_SELF, .side = SIDE, .singular = true};
        KSPConvergedReason reasons[2];
        struct system system;
        PetscReal sizes[2];
        PetscCall(create_system(problem, &system));
        PetscCall(VecShift(system.b, 0.01));
        for (int round = 0; round < 2; round++) {
            struct work before;
            KSP ksp;
            PC pc;
            PetscCall(count_work(&before));
            PetscCall(
                create_direct(system.a, round ? "closed_2_" : "closed_1_", types[i], &ksp, &pc));
            PetscCall(KSPSolve(ksp, system.b, system.x));
            PetscCall(expect_work(before, 1 - round, 1));
            PetscCall(KSPGetConvergedReason(ksp, &reasons[round]));
            PetscCall(VecNorm(system.x, NORM_INFINITY, &sizes[round]));
            PetscCall(KSPDestroy(&ksp));
        }
        EXPECT(reasons[0] == reasons[1] && sizes[0] == sizes[1]);
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

#if defined(PETSC_HAVE_MUMPS)
static PetscErrorCode fetch_mumps(Mat a, const char *prefix, KSP *ksp, Mat *factor)
{
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_direct(a, prefix, PCLU, ksp, &pc));
    PetscCall(PCFactorSetMatSolverType(pc, MATSOLVERMUMPS));
    PetscCall(PCFactorSetUpMatSolverType(pc));
    PetscCall(PCFactorGetMatrix(pc, factor));
    PetscFunctionReturn(0);
}

/* As in FEniCSx's demos; the negative pivots on one rank alone; then the determinant, 4 for one
 * unknown, which only MUMPS has. */
static PetscErrorCode controls_of_mumps(void)
{
    struct system system;
    struct work before;
    PetscReal number;
    PetscInt value;
    Mat factor;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE, .singular = true}, &system));
    PetscCall(count_work(&before));
    PetscCall(fetch_mumps(system.a, "stokes_", &ksp, &factor));
    PetscCall(MatMumpsSetIcntl(factor, 24, 1));
    PetscCall(MatMumpsSetIcntl(factor, 25, 0));
    PetscCall(MatMumpsSetCntl(factor, 3, 1e-9));
    PetscCall(VecShift(system.b, 1e-6));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, 1e-3));
    PetscCall(MatMumpsGetInfog(factor, 1, &value));
    EXPECT(value == 0);
    PetscCall(MatMumpsGetInfog(factor, 28, &value));
    EXPECT(value == 1);
    PetscCall(MatMumpsGetCntl(factor, 3, &number));
    EXPECT(number == 1e-9);
    PetscCall(expect_work(before, 1, 0));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));

    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(MatShift(system.a, -3.3));
    PetscCall(create_direct(system.a, "signs_", PCCHOLESKY, &ksp, &pc));
    PetscCall(PCFactorSetMatSolverType(pc, MATSOLVERMUMPS));
    PetscCall(KSPSetUp(ksp));
    PetscCall(PCFactorGetMatrix(pc, &factor));
    if (is_first_rank()) {
        PetscCall(MatMumpsGetInfog(factor, 12, &value));
        EXPECT(value == count_below(SIDE, 3.3));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));

    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF, .side = 1}, &system));
    PetscCall(fetch_mumps(system.a, "determinant_", &ksp, &factor));
    PetscCall(MatMumpsSetIcntl(factor, 33, 1));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(MatMumpsGetRinfog(factor, 12, &number));
    PetscCall(MatMumpsGetInfog(factor, 34, &value));
    EXPECT(fabs(ldexp(number, (int)value) - 4) < 1e-14);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}
#endif

const struct test_case taken_factor_cases[] = {
    TEST(any_package),
    TEST(inside_other_pcs),
    TEST(inertia_without_a_solve),
    TEST(reused_and_reset),
    TEST(a_system_with_no_solution),
    TEST(the_program_reads_its_factor),
#if defined(PETSC_HAVE_MUMPS)
    TEST(controls_of_mumps),
#endif
    {0},
};

static PetscErrorCode own_package_without_a_library(void)
{
    struct system system;
    struct work before, after;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = SIDE}, &system));
    PetscCall(count_work(&before));
    PetscCall(create_direct(system.a, "", PCREDUNDANT, &ksp, &pc));
    PetscCall(expect_exact(ksp, &system));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscCall(create_system((struct problem){.comm = PETSC_COMM_SELF, .side = SIDE}, &system));
    PetscCall(create_direct(system.a, "", PCCHOLESKY, &ksp, &pc));
    for (int step = 0; step < 2; step++) {
        PetscCall(expect_exact(ksp, &system));
        PetscCall(expect_inertia(ksp, 0, 0));
        PetscCall(MatShift(system.a, 1));
    }
    PetscCall(count_work(&after));
    EXPECT(after.by_hoist == before.by_hoist);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case no_library_cases[] = {TEST(own_package_without_a_library), {0}};

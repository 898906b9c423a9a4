/* Systems on which a small residual says little, or multigrid alone gets nowhere. */
#include "systems.h"

#include <string.h>

#define LOOSE BOTH " -ksp_rtol 1e-5"

static PetscErrorCode solve_within(const struct system *system, const char *options, double error)
{
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(system->a, options, &ksp));
    PetscCall(KSPSolve(ksp, system->b, system->x));
    PetscCall(expect_accurate(ksp, system, error));
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

/* PETSc's default solver leaves errors of 1e-4 to 1e-3 in these. */
static PetscErrorCode rows_of_any_scale(void)
{
    static const struct {
        enum hard_system kind;
        double scale;
    } cases[] = {{IDENTITY_EDGE, 1e-6}, {IDENTITY_EDGE, 1e-2}, {IDENTITY_EDGE, 1e-200},
                 {IDENTITY_EDGE, 1e12}, {PENALTY_EDGE, 1e5},   {PENALTY_EDGE, 1e30},
                 {PENALTY_EDGE, 1e280}, {TWO_FIELDS, 1e6},     {TWO_FIELDS, 1e3},
                 {TWO_FIELDS, 1e60}};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct system system;
        PetscCall(create_hard_system(cases[i].kind, 30, cases[i].scale, &system));
        PetscCall(solve_by_lu(&system));
        PetscCall(solve_within(&system, LOOSE, HAS_MULTIGRID ? 1e-4 : 1e-3));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

/* Only the preconditioner can show the scale of a shell's rows. */
static PetscErrorCode scaled_rows_behind_callbacks(void)
{
    struct system system;
    Mat shell;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_hard_system(IDENTITY_EDGE, 16, 1e-9, &system));
    PetscCall(solve_by_lu(&system));
    PetscCall(solve_within(&system, "-ksp_type hoist -pc_type sor -ksp_rtol 1e-6", 1e-3));
    PetscCall(MatConvert(system.a, MATSHELL, MAT_INITIAL_MATRIX, &shell));
    PetscCall(create_solver(system.a, LOOSE, &ksp));
    PetscCall(KSPSetOperators(ksp, shell, system.a));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_accurate(ksp, &system, 1e-3));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&shell));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The residual of x = 0 is below atol here, and a norm that the user names is satisfied by that. */
static PetscErrorCode small_units_and_an_absolute_tolerance(void)
{
    struct system system;
    PetscInt iterations;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(MatScale(system.a, 1e-13));
    PetscCall(VecScale(system.b, 1e-13));
    PetscCall(solve_within(&system, BOTH " -ksp_atol 1e-10", 1e-6));
    PetscCall(
        create_solver(system.a, BOTH " -ksp_atol 1e-10 -ksp_norm_type unpreconditioned", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    EXPECT(iterations == 0);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* On one owner the factors of both are exact, as PETSc's are on one rank. With one far entry the
 * chain gets multigrid, which short restarts make too slow. */
static PetscErrorCode beams_and_chains(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_hard_system(BEAM, 20, 0, &system));
    PetscCall(solve_within(&system, BOTH, 1e-5));
    PetscCall(destroy_system(&system));
    PetscCall(create_hard_system(UPWIND_CHAIN, 100, 0, &system));
    PetscCall(create_solver(system.a, LOOSE " -hoist_fallback iterative -ksp_max_it 8", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_accurate(ksp, &system, 1e-5));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatSetOption(system.a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatSetValue(system.a, 40, 0, -1e-3, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(system.a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(system.a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatMult(system.a, system.exact, system.b));
    PetscCall(create_solver(
        system.a, LOOSE " -hoist_fallback iterative -hoist_restart 2 -ksp_max_it 10000", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_accurate(ksp, &system, 1e-5));
    PetscCall(expect_in_view(ksp, "method: natural-ilu, which the last solve turned to"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Above the inconsistency the system is solved, and below it that is not claimed. */
static PetscErrorCode singular_systems_keep_x_bounded(void)
{
    struct system system;
    PetscReal usual, length;

    PetscFunctionBeginUser;
    PetscCall(create_hard_system(SINGULAR, 30, 1e-7, &system));
    PetscCall(VecNorm(system.exact, NORM_2, &usual));
    for (int tight = 0; tight < 2; tight++) {
        KSPConvergedReason reason;
        KSP ksp;
        PetscCall(create_solver(system.a, tight ? BOTH " -ksp_max_it 300" : LOOSE, &ksp));
        PetscCall(KSPSolve(ksp, system.b, system.x));
        PetscCall(KSPGetConvergedReason(ksp, &reason));
        PetscCall(VecNorm(system.x, NORM_2, &length));
        EXPECT(tight ? reason < 0 : reason > 0 && length < 100 * usual);
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode many_islands(void)
{
    struct system system;
    PetscInt iterations;

    PetscFunctionBeginUser;
    if (!HAS_MULTIGRID)
        PetscFunctionReturn(0);
    PetscCall(create_hard_system(ISLANDS, 64, 0, &system));
    PetscCall(solve_with(BOTH " -hoist_coarse_size 150", &system, &iterations));
    EXPECT(iterations < 60);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode mark_box(Vec vector, PetscInt box, PetscInt nodes)
{
    PetscInt first, end;
    PetscScalar *values;

    PetscFunctionBeginUser;
    PetscCall(VecGetOwnershipRange(vector, &first, &end));
    PetscCall(VecGetArrayWrite(vector, &values));
    for (PetscInt i = first; i < end; i++)
        values[i - first] = i / nodes == box ? 1 / sqrt((double)nodes) : 0;
    PetscCall(VecRestoreArrayWrite(vector, &values));
    PetscFunctionReturn(0);
}

static PetscErrorCode remove_by_vectors(MatNullSpace space, Vec x, void *vectors)
{
    (void)space;
    return MatNullSpaceRemove(vectors, x);
}

/* b gets a part that no x reaches, which must change nothing. */
static PetscErrorCode solve_boxes(PetscInt boxes, bool by_function)
{
    MatNullSpace vectors, function;
    struct system system;
    Vec *basis;

    PetscFunctionBeginUser;
    PetscCall(create_hard_system(BOXES, 4, (double)boxes, &system));
    PetscCall(VecDuplicateVecs(system.x, boxes, &basis));
    for (PetscInt box = 0; box < boxes; box++)
        PetscCall(mark_box(basis[box], box, 16));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, boxes, basis, &vectors));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 0, NULL, &function));
    PetscCall(MatNullSpaceSetFunction(function, remove_by_vectors, vectors));
    PetscCall(MatSetNullSpace(system.a, by_function ? function : vectors));
    PetscCall(MatNullSpaceRemove(vectors, system.exact));
    PetscCall(VecAXPY(system.b, 1e-4, basis[boxes - 1]));
    PetscCall(solve_within(&system, BOTH, 1e-6));
    PetscCall(destroy_system(&system));
    PetscCall(MatNullSpaceDestroy(&function));
    PetscCall(MatNullSpaceDestroy(&vectors));
    PetscCall(VecDestroyVecs(boxes, &basis));
    PetscFunctionReturn(0);
}

static PetscErrorCode large_null_spaces_and_functions(void)
{
    PetscFunctionBeginUser;
    PetscCall(solve_boxes(65, false));
    PetscCall(solve_boxes(7, true));
    PetscFunctionReturn(0);
}

/* A code with edge elements gives a point for each vertex, which is no node of its matrix. */
static PetscErrorCode coordinates_of_something_else(void)
{
    static PetscReal vertices[7][3];
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetCoordinates(pc, 3, COUNT(vertices), &vertices[0][0]));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* Inside block Jacobi the same two types mean one application, but a prefix alone does not. */
static PetscErrorCode preonly_means_solved(void)
{
    struct system system;
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.wind = 0.5}, &system));
    PetscCall(solve_within(&system, "-ksp_type preonly -pc_type hoist", 1e-13));
    PetscCall(create_solver(system.a, "-sub_ksp_type preonly -sub_pc_type hoist", &ksp));
    PetscCall(KSPSetOptionsPrefix(ksp, "sub_"));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_accurate(ksp, &system, 1e-13));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(count_event("HoistSolve", &before));
    PetscCall(solve_with("-ksp_pc_side right -pc_type bjacobi -sub_pc_type hoist", &system, NULL));
    PetscCall(count_event("HoistSolve", &after));
    EXPECT(after == before);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* A threshold changes the aggregates of a matrix with blocks too. */
static PetscErrorCode strength_acts_on_blocks(void)
{
    static const char *const choices[] = {BOTH, BOTH " -hoist_strength 0.9"};
    struct system system;
    char *views[2];

    PetscFunctionBeginUser;
    if (!HAS_MULTIGRID)
        PetscFunctionReturn(0);
    PetscCall(create_hard_system(SINGULAR, 24, 0, &system));
    PetscCall(MatShift(system.a, 0.1));
    PetscCall(MatSetBlockSize(system.a, 2));
    for (int i = 0; i < 2; i++) {
        KSP ksp;
        PetscCall(create_solver(system.a, choices[i], &ksp));
        PetscCall(solve(ksp, &system, NULL));
        PetscCall(view_to_text(ksp, &views[i]));
        PetscCall(KSPDestroy(&ksp));
    }
    const char *const levels[] = {strstr(views[0], "level 1:"), strstr(views[1], "level 1:")};
    EXPECT(!*views[0] ||
           (levels[0] && levels[1] && strncmp(levels[0], levels[1], strcspn(levels[0], ",")) != 0));
    free(views[0]);
    free(views[1]);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case hard_cases[] = {
    {"no_worse_than_petsc", no_worse_than_petsc},
    {"rows_of_any_scale", rows_of_any_scale},
    {"scaled_rows_behind_callbacks", scaled_rows_behind_callbacks},
    {"small_units_and_an_absolute_tolerance", small_units_and_an_absolute_tolerance},
    {"beams_and_chains", beams_and_chains},
    {"singular_systems_keep_x_bounded", singular_systems_keep_x_bounded},
    {"many_islands", many_islands},
    {"large_null_spaces_and_functions", large_null_spaces_and_functions},
    {"coordinates_of_something_else", coordinates_of_something_else},
    {"preonly_means_solved", preonly_means_solved},
    {"strength_acts_on_blocks", strength_acts_on_blocks},
    {NULL, NULL},
};

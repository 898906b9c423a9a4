/* Saddle points as PETSc's programs bring them. */
#include "fixture.h"

#include <petscdmda.h>

#define BLOCKS "method: saddle"

enum { SIDE = 16, PRESSURE = 2 };

/* Stokes flow by central differences. The constraint rows are multiplied by `scale`, and their own
 * block is `stabilization` times a Laplacian, plus `mass` on the diagonal. */
struct flow {
    double scale, stabilization, mass;
};

static PetscErrorCode add_node(Mat a, struct flow flow, PetscInt x, PetscInt y)
{
    static const int steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

    PetscFunctionBeginUser;
    for (int c = 0; c <= PRESSURE; c++) {
        const MatStencil row = {.i = x, .j = y, .c = c};
        const double weight = c < PRESSURE ? 1 : -flow.scale * flow.stabilization;
        const PetscScalar diagonal = 4 * weight + (c < PRESSURE ? 0 : flow.mass);
        PetscCall(MatSetValuesStencil(a, 1, &row, 1, &row, &diagonal, ADD_VALUES));
        for (int s = 0; s < 4; s++) {
            MatStencil columns[2] = {{.i = x + steps[s][0], .j = y + steps[s][1], .c = c}};
            const double slope = s % 2 ? 0.5 : -0.5;
            const PetscScalar values[] = {-weight, c < PRESSURE ? slope : -flow.scale * slope};
            if (PetscMin(columns[0].i, columns[0].j) < 0 ||
                PetscMax(columns[0].i, columns[0].j) == SIDE)
                continue;
            columns[1] = columns[0];
            columns[1].c = c < PRESSURE ? PRESSURE : s / 2;
            PetscCall(MatSetValuesStencil(a, 1, &row, c == PRESSURE || c == s / 2 ? 2 : 1, columns,
                                          values, ADD_VALUES));
        }
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode create_grid(DM *grid)
{
    PetscFunctionBeginUser;
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                           SIDE, SIDE, PETSC_DECIDE, PETSC_DECIDE, PRESSURE + 1, 1, NULL, NULL,
                           grid));
    PetscCall(DMSetUp(*grid));
    PetscFunctionReturn(0);
}

static PetscErrorCode create_flow(DM grid, struct flow flow, Mat *a)
{
    DMDALocalInfo info;

    PetscFunctionBeginUser;
    PetscCall(DMCreateMatrix(grid, a));
    PetscCall(DMDAGetLocalInfo(grid, &info));
    for (PetscInt y = info.ys; y < info.ys + info.ym; y++)
        for (PetscInt x = info.xs; x < info.xs + info.xm; x++)
            PetscCall(add_node(*a, flow, x, y));
    PetscCall(assemble(*a));
    PetscFunctionReturn(0);
}

/* The velocity's rows, and the pressure's. */
static PetscErrorCode create_splits(Mat a, IS rows[2])
{
    PetscInt begin, end;

    PetscFunctionBeginUser;
    PetscCall(MatGetOwnershipRange(a, &begin, &end));
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - begin) / 3, begin + PRESSURE, 3, &rows[1]));
    PetscCall(ISComplement(rows[1], begin, end, &rows[0]));
    PetscFunctionReturn(0);
}

static PetscErrorCode set_splits(KSP ksp, IS rows[2])
{
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCFieldSplitSetIS(pc, "u", rows[0]));
    PetscCall(PCFieldSplitSetIS(pc, "p", rows[1]));
    PetscFunctionReturn(0);
}

/* Destroys the solver. */
static PetscErrorCode solve_by_blocks(KSP *ksp, const struct system *system, PetscInt most)
{
    PetscInt iterations;

    PetscFunctionBeginUser;
    PetscCall(solve(*ksp, system, &iterations));
    PetscCall(expect_in_view(*ksp, BLOCKS));
    EXPECT(iterations <= most);
    PetscCall(KSPDestroy(ksp));
    PetscFunctionReturn(0);
}

static PetscErrorCode nest_blocks(Mat a, IS rows[2], struct system *nested)
{
    Mat blocks[4];

    PetscFunctionBeginUser;
    for (int k = 0; k < 4; k++)
        PetscCall(MatCreateSubMatrix(a, rows[k / 2], rows[k % 2], MAT_INITIAL_MATRIX, &blocks[k]));
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, blocks, &nested->a));
    for (int k = 0; k < 4; k++)
        PetscCall(MatDestroy(&blocks[k]));
    PetscCall(complete_system(nested));
    PetscFunctionReturn(0);
}

/* With this scale the entries do not show the fields. */
static PetscErrorCode fields_from_splits_grids_and_nests(void)
{
    struct system system, nested;
    IS rows[2];
    DM grid;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_grid(&grid));
    PetscCall(create_flow(grid, (struct flow){-3, .stabilization = 0.1}, &system.a));
    PetscCall(complete_system(&system));
    PetscCall(create_splits(system.a, rows));

    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(set_splits(ksp, rows));
    PetscCall(solve_by_blocks(&ksp, &system, 50));

    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetDM(pc, grid));
    PetscCall(solve_by_blocks(&ksp, &system, 50));

    PetscCall(nest_blocks(system.a, rows, &nested));
    PetscCall(create_solver(nested.a, BOTH, &ksp));
    PetscCall(solve_by_blocks(&ksp, &nested, 50));

    PetscCall(
        create_solver(system.a,
                      "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur "
                      "-pc_fieldsplit_schur_precondition selfp -fieldsplit_u_ksp_type preonly "
                      "-fieldsplit_u_pc_type hoist -fieldsplit_p_ksp_type preonly "
                      "-fieldsplit_p_pc_type hoist",
                      &ksp));
    PetscCall(set_splits(ksp, rows));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));

    for (int k = 0; k < 2; k++)
        PetscCall(ISDestroy(&rows[k]));
    PetscCall(destroy_system(&nested));
    PetscCall(destroy_system(&system));
    PetscCall(DMDestroy(&grid));
    PetscFunctionReturn(0);
}

/* One translation for each component. */
static PetscErrorCode attach_modes(IS velocity)
{
    MatNullSpace space;
    PetscInt length;
    Vec modes[2];

    PetscFunctionBeginUser;
    PetscCall(ISGetLocalSize(velocity, &length));
    for (int c = 0; c < 2; c++) {
        PetscCall(VecCreate(PETSC_COMM_WORLD, &modes[c]));
        PetscCall(VecSetSizes(modes[c], length, PETSC_DETERMINE));
        PetscCall(VecSetBlockSize(modes[c], 2));
        PetscCall(VecSetType(modes[c], VECSTANDARD));
        PetscCall(VecStrideSet(modes[c], c, 1. / SIDE));
    }
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 2, modes, &space));
    PetscCall(PetscObjectCompose((PetscObject)velocity, "nearnullspace", (PetscObject)space));
    PetscCall(MatNullSpaceDestroy(&space));
    for (int c = 0; c < 2; c++)
        PetscCall(VecDestroy(&modes[c]));
    PetscFunctionReturn(0);
}

static PetscErrorCode second_matrix_and_petsc_methods(void)
{
    struct system system;
    Mat approximation;
    IS rows[2];
    DM grid;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_grid(&grid));
    PetscCall(create_flow(grid, (struct flow){.scale = 1}, &system.a));
    PetscCall(create_flow(grid, (struct flow){1, .mass = 1}, &approximation));
    PetscCall(complete_system(&system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPSetOperators(ksp, system.a, approximation));
    PetscCall(solve_by_blocks(&ksp, &system, 150));

    PetscCall(create_splits(system.a, rows));
    PetscCall(attach_modes(rows[0]));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(set_splits(ksp, rows));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(expect_in_view(ksp, "near-null vectors of the first field: 2"));
    PetscCall(solve_by_blocks(&ksp, &system, 150));
    for (int k = 0; k < 2; k++)
        PetscCall(ISDestroy(&rows[k]));
    PetscCall(MatDestroy(&approximation));
    PetscCall(destroy_system(&system));

    PetscCall(create_flow(grid, (struct flow){1, .stabilization = 0.1}, &system.a));
    PetscCall(complete_system(&system));
    PetscCall(create_solver(system.a, "-ksp_type minres -pc_type hoist", &ksp));
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, 100 * TOLERANCE));
    PetscCall(expect_in_view(ksp, BLOCKS));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscCall(DMDestroy(&grid));
    PetscFunctionReturn(0);
}

const struct test_case saddle_cases[] = {
    TEST(fields_from_splits_grids_and_nests), TEST(second_matrix_and_petsc_methods), {0}};

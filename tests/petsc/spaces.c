/* Null spaces, and rigid-body modes for multigrid. */
#include "fixture.h"

static PetscErrorCode expect_zero_mean(Vec x)
{
    PetscScalar sum;
    PetscReal magnitude;

    PetscFunctionBeginUser;
    PetscCall(VecSum(x, &sum));
    PetscCall(VecNorm(x, NORM_1, &magnitude));
    EXPECT(PetscAbsScalar(sum) < 1e-10 * magnitude);
    PetscFunctionReturn(0);
}

static PetscErrorCode subtract_mean(MatNullSpace space, Vec x, void *user)
{
    PetscScalar sum;
    PetscInt length;

    PetscFunctionBeginUser;
    (void)space, (void)user;
    PetscCall(VecSum(x, &sum));
    PetscCall(VecGetSize(x, &length));
    PetscCall(VecShift(x, -sum / (PetscReal)length));
    PetscFunctionReturn(0);
}

enum form { AS_CONSTANT, AS_VECTOR, AS_FUNCTION };

static PetscErrorCode attach_constant(Mat matrix, enum form form)
{
    MatNullSpace space;
    Vec ones;

    PetscFunctionBeginUser;
    PetscCall(MatCreateVecs(matrix, &ones, NULL));
    PetscCall(VecSet(ones, 1));
    PetscCall(VecNormalize(ones, NULL));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, form == AS_CONSTANT ? PETSC_TRUE : PETSC_FALSE,
                                 form == AS_VECTOR, &ones, &space));
    if (form == AS_FUNCTION)
        PetscCall(MatNullSpaceSetFunction(space, subtract_mean, NULL));
    PetscCall(MatSetNullSpace(matrix, space));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(VecDestroy(&ones));
    PetscFunctionReturn(0);
}

static PetscErrorCode null_space_stays_out_of_solutions(void)
{
    static const char *const choices[] = {
        BOTH, "-ksp_type hoist -pc_type jacobi",
        "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type hoist"};

    PetscFunctionBeginUser;
    for (enum form form = AS_CONSTANT; form <= AS_FUNCTION; form++) {
        struct system system;
        PetscCall(create_system((struct problem){.side = 16, .singular = true}, &system));
        PetscCall(attach_constant(system.a, form));
        for (size_t i = 0; i < COUNT(choices); i++) {
            PetscCall(solve_with(choices[i], &system, NULL));
            PetscCall(expect_zero_mean(system.x));
        }
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

/* The solution of the shifted system has a mean, which a lingering null space would remove. */
static PetscErrorCode null_space_comes_and_goes(void)
{
    struct system system;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.singular = true}, &system));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(attach_constant(system.a, AS_CONSTANT));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(expect_zero_mean(system.x));

    PetscCall(MatSetNullSpace(system.a, NULL));
    PetscCall(MatShift(system.a, 1));
    PetscCall(MatMult(system.a, system.exact, system.b));
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* The script that runs this program expects the two solves to be reported once. */
static PetscErrorCode inconsistent_right_hand_side(void)
{
    struct system system;
    PetscReal length;
    Vec spoilt;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.singular = true}, &system));
    PetscCall(attach_constant(system.a, AS_CONSTANT));
    PetscCall(VecNorm(system.b, NORM_2, &length));
    PetscCall(VecDuplicate(system.b, &spoilt));
    PetscCall(VecCopy(system.b, spoilt));
    PetscCall(VecShift(spoilt, 0.003 * length / 24));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    for (int round = 0; round < 2; round++) {
        PetscCall(KSPSolve(ksp, spoilt, system.x));
        PetscCall(expect_solved(ksp, &system, 1.01 * TOLERANCE));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&spoilt));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

/* With wind the matrix and its transpose have different null vectors. */
static PetscErrorCode transpose_null_space(void)
{
    struct system system, transposed;
    MatNullSpace space;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_system((struct problem){.side = 12, .singular = true, .wind = 0.1}, &system));
    PetscCall(MatTranspose(system.a, MAT_INITIAL_MATRIX, &transposed.a));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &space));
    PetscCall(MatSetTransposeNullSpace(transposed.a, space));
    PetscCall(create_solver(transposed.a, BOTH, &ksp));
    PetscCall(KSPSolveTranspose(ksp, system.b, system.x));
    PetscCall(expect_solved(ksp, &system, TOLERANCE));
    PetscCall(expect_zero_mean(system.x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(MatDestroy(&transposed.a));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

enum { BEAM_LENGTH = 96, BEAM_HEIGHT = 6, BEAM_NODES = BEAM_LENGTH * BEAM_HEIGHT };

/* A node's two rows: a bar to each of its eight neighbours, where those left of the beam are fixed.
 */
static PetscErrorCode add_bars(Mat matrix, PetscInt node)
{
    PetscFunctionBeginUser;
    for (PetscInt dx = -1; dx <= 1; dx++) {
        for (PetscInt dy = -1; dy <= 1; dy++) {
            const PetscInt x = node / BEAM_HEIGHT + dx, y = node % BEAM_HEIGHT + dy;
            const PetscInt other = x * BEAM_HEIGHT + y;
            const PetscReal c = (PetscReal)dx, s = (PetscReal)dy;
            const PetscScalar own[] = {c * c, c * s, c * s, s * s};
            const PetscScalar coupling[] = {-c * c, -c * s, -c * s, -s * s};
            if (x >= BEAM_LENGTH || y < 0 || y >= BEAM_HEIGHT)
                continue;
            PetscCall(MatSetValuesBlocked(matrix, 1, &node, 1, &node, own, ADD_VALUES));
            if (x >= 0)
                PetscCall(MatSetValuesBlocked(matrix, 1, &node, 1, &other, coupling, ADD_VALUES));
        }
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode create_beam(struct system *system, PetscReal points[BEAM_NODES][2],
                                  PetscInt *nodes)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatCreateBAIJ(PETSC_COMM_WORLD, 2, PETSC_DECIDE, PETSC_DECIDE,
                            2 * (PetscInt)BEAM_NODES, 2 * (PetscInt)BEAM_NODES, 9, NULL, 9, NULL,
                            &system->a));
    PetscCall(MatGetOwnershipRange(system->a, &first, &end));
    *nodes = (end - first) / 2;
    for (PetscInt i = 0; i < *nodes; i++) {
        const PetscInt node = first / 2 + i, x = node / BEAM_HEIGHT, y = node % BEAM_HEIGHT;
        PetscCall(add_bars(system->a, node));
        points[i][0] = (PetscReal)x;
        points[i][1] = (PetscReal)y;
    }
    PetscCall(assemble(system->a));
    PetscCall(complete_system(system));
    PetscFunctionReturn(0);
}

static PetscErrorCode attach_rigid_body_modes(Mat matrix, const PetscReal *points, PetscInt nodes)
{
    MatNullSpace modes;
    PetscScalar *values;
    Vec coordinates;

    PetscFunctionBeginUser;
    PetscCall(MatCreateVecs(matrix, &coordinates, NULL));
    PetscCall(VecGetArray(coordinates, &values));
    for (PetscInt i = 0; i < 2 * nodes; i++)
        values[i] = points[i];
    PetscCall(VecRestoreArray(coordinates, &values));
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
    PetscCall(MatSetNearNullSpace(matrix, modes));
    PetscCall(MatNullSpaceDestroy(&modes));
    PetscCall(VecDestroy(&coordinates));
    PetscFunctionReturn(0);
}

/* A slender beam bends, which multigrid can represent only if it knows the rotations. */
static PetscErrorCode rigid_body_modes(void)
{
    static PetscReal points[BEAM_NODES][2];
    PetscInt nodes, plain, from_coordinates, from_matrix;
    struct system system;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_beam(&system, points, &nodes));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetCoordinates(pc, 2, nodes, &points[0][0]));
    PetscCall(solve(ksp, &system, &from_coordinates));
    PetscCall(expect_in_view(ksp, "rigid-body modes from coordinates: 3"));
    PetscCall(KSPDestroy(&ksp));

    PetscCall(solve_with(BOTH, &system, &plain));
    PetscCall(attach_rigid_body_modes(system.a, &points[0][0], nodes));
    PetscCall(solve_with(BOTH, &system, &from_matrix));
    EXPECT(PetscAbsInt(from_coordinates - from_matrix) <= 2);
    EXPECT(!HAS_MULTIGRID || (from_matrix < plain && from_matrix <= 40));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

const struct test_case space_cases[] = {
    TEST(null_space_stays_out_of_solutions),
    TEST(null_space_comes_and_goes),
    TEST(inconsistent_right_hand_side),
    TEST(transpose_null_space),
    TEST(rigid_body_modes),
    {0},
};

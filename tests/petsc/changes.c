/* Legal ways to change a matrix that leave PETSc's states as they were, or nearly. Each solve is
 * judged by MatMult. */
#include "fixture.h"

#include <hoist/petsc.h>

/* From this side on, the check of the matrix runs beside the solve. */
enum { LARGE_SIDE = 144 };

typedef PetscErrorCode change_function(Mat matrix, void *data);

/* The change is made twice: before a solve with the same KSP, and before one with a new KSP. */
static PetscErrorCode expect_followed(const struct system *system, const char *options,
                                      change_function *change, void *data)
{
    int before, after;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(system->a, options, &ksp));
    PetscCall(solve(ksp, system, NULL));
    PetscCall(change(system->a, data));
    PetscCall(solve(ksp, system, NULL));
    PetscCall(count_event("HoistPCSetUp", &before));
    PetscCall(solve(ksp, system, NULL));
    PetscCall(count_event("HoistPCSetUp", &after));
    EXPECT(after == before);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(change(system->a, data));
    PetscCall(solve_with(options, system, NULL));
    PetscFunctionReturn(0);
}

/* Ends with the stored values, which are not those of the last solve. */
static PetscErrorCode retrieve_values(Mat matrix, void *data)
{
    KSP ksp;
    Vec b, x;

    PetscFunctionBeginUser;
    PetscCall(MatShift(matrix, 0.3));
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(create_solver(matrix, data, &ksp));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    PetscCall(MatRetrieveValues(matrix));
    PetscFunctionReturn(0);
}

static PetscErrorCode stored_values(void)
{
    static char choices[][40] = {BOTH, "-ksp_type hoist -pc_type jacobi"};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(choices); i++) {
        struct system system;
        PetscCall(create_system((struct problem){.side = 12}, &system));
        PetscCall(MatSetOption(system.a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
        PetscCall(MatStoreValues(system.a));
        PetscCall(expect_followed(&system, choices[i], retrieve_values, choices[i]));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

/* A matrix in the program's own arrays: a diagonal, and one more entry in each row. */
struct arrays {
    PetscInt rows, *starts, *columns, *no_starts;
    PetscScalar *values;
};

static PetscErrorCode create_on_arrays(PetscInt order, struct arrays *a, struct system *system)
{
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    a->rows = order / ranks;
    const size_t rows = (size_t)a->rows;
    PetscCall(PetscCalloc4(rows + 1, &a->starts, 2 * rows, &a->columns, rows + 1, &a->no_starts,
                           2 * rows, &a->values));
    for (PetscInt i = 0; i < a->rows; i++) {
        const bool last = i == a->rows - 1;
        const PetscInt at = 2 * i;
        a->starts[i + 1] = at + 2;
        a->columns[at] = last ? 0 : i;
        a->columns[at + 1] = last ? i : i + 1;
        a->values[at + last] = 3;
        a->values[at + !last] = -1;
    }
    PetscCall(MatCreateMPIAIJWithSplitArrays(PETSC_COMM_WORLD, a->rows, a->rows, PETSC_DETERMINE,
                                             PETSC_DETERMINE, a->starts, a->columns, a->values,
                                             a->no_starts, NULL, NULL, &system->a));
    PetscCall(complete_system(system));
    PetscFunctionReturn(0);
}

static PetscErrorCode is_last_rank(bool *last)
{
    int rank, ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    *last = rank == ranks - 1;
    PetscFunctionReturn(0);
}

static PetscErrorCode write_one_value(Mat matrix, void *arrays)
{
    bool last = false;

    PetscFunctionBeginUser;
    (void)matrix;
    PetscCall(is_last_rank(&last));
    ((struct arrays *)arrays)->values[4] += last;
    PetscFunctionReturn(0);
}

static PetscErrorCode move_one_column(Mat matrix, void *arrays)
{
    bool last = false;

    PetscFunctionBeginUser;
    (void)matrix;
    PetscCall(is_last_rank(&last));
    ((struct arrays *)arrays)->columns[5] += 9 * last;
    PetscFunctionReturn(0);
}

/* A large matrix is first solved on trust, and a guess must survive that. */
static PetscErrorCode the_programs_own_arrays(void)
{
    change_function *const changes[] = {write_one_value, move_one_column};

    PetscFunctionBeginUser;
    for (int i = 0; i < 4; i++) {
        struct system system;
        struct arrays a;
        PetscCall(create_on_arrays(i < 2 ? 120 : LARGE_SIDE * LARGE_SIDE, &a, &system));
        PetscCall(expect_followed(&system, i % 3 ? BOTH : BOTH " -ksp_initial_guess_nonzero",
                                  changes[i % 2], &a));
        PetscCall(destroy_system(&system));
        PetscCall(PetscFree4(a.starts, a.columns, a.no_starts, a.values));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode before_a_set_up_or_a_task(void)
{
    struct system system;
    struct arrays a;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_on_arrays(LARGE_SIDE * LARGE_SIDE, &a, &system));
    PetscCall(solve_with(BOTH, &system, NULL));
    PetscCall(write_one_value(system.a, &a));
    PetscCall(create_solver(system.a, BOTH, &ksp));
    PetscCall(KSPSetUp(ksp));
    for (int step = 0; step < 3; step++) {
        PetscCall(HoistKSPSolveBegin(ksp, system.b, system.x));
        PetscCall(HoistKSPSolveEnd(ksp, system.b, system.x));
        PetscCall(expect_solved(ksp, &system, TOLERANCE));
        PetscCall(write_one_value(system.a, &a));
    }
    a.values[0] = NAN;
    PetscCall(KSPSolve(ksp, system.b, system.x));
    PetscCall(expect_reason(ksp, KSP_DIVERGED_NANORINF));
    a.values[0] = 5;
    PetscCall(solve(ksp, &system, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&system));
    PetscCall(PetscFree4(a.starts, a.columns, a.no_starts, a.values));
    PetscFunctionReturn(0);
}

/* Each time as many entries, in other columns. */
static PetscErrorCode preallocate_anew(Mat matrix, void *reach)
{
    enum { ROWS = 40 };
    PetscInt rows[2 * ROWS], columns[2 * ROWS], first, order;
    PetscScalar values[2 * ROWS];

    PetscFunctionBeginUser;
    PetscCall(MatGetOwnershipRange(matrix, &first, NULL));
    PetscCall(MatGetSize(matrix, &order, NULL));
    ++*(PetscInt *)reach;
    for (PetscInt k = 0; k < 2 * ROWS; k++) {
        rows[k] = first + k / 2;
        columns[k] = (rows[k] + k % 2 * *(PetscInt *)reach) % order;
        values[k] = k % 2 ? -1 : 3;
    }
    PetscCall(MatSetPreallocationCOO(matrix, (PetscCount)2 * ROWS, rows, columns));
    PetscCall(MatSetValuesCOO(matrix, values, INSERT_VALUES));
    PetscFunctionReturn(0);
}

static PetscErrorCode a_second_coo_pattern(void)
{
    struct system system;
    PetscInt reach = 0;

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, 40, 40, PETSC_DETERMINE, PETSC_DETERMINE, 0, NULL, 0,
                           NULL, &system.a));
    PetscCall(preallocate_anew(system.a, &reach));
    PetscCall(complete_system(&system));
    PetscCall(expect_followed(&system, BOTH, preallocate_anew, &reach));
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

static PetscErrorCode scale_a_column(Mat matrix, void *data)
{
    Vec column;

    PetscFunctionBeginUser;
    (void)data;
    PetscCall(MatDenseGetColumnVec(matrix, 3, &column));
    PetscCall(VecScale(column, 1.5));
    PetscCall(MatDenseRestoreColumnVec(matrix, 3, &column));
    PetscFunctionReturn(0);
}

static PetscErrorCode scale_a_submatrix(Mat matrix, void *data)
{
    Mat part;

    PetscFunctionBeginUser;
    (void)data;
    PetscCall(MatDenseGetSubMatrix(matrix, PETSC_DECIDE, PETSC_DECIDE, 2, 9, &part));
    PetscCall(MatScale(part, 1.5));
    PetscCall(MatDenseRestoreSubMatrix(matrix, &part));
    PetscFunctionReturn(0);
}

static PetscErrorCode shift_a_diagonal_block(Mat matrix, void *data)
{
    bool last = false;
    Mat block;

    PetscFunctionBeginUser;
    (void)data;
    PetscCall(is_last_rank(&last));
    PetscCall(MatGetDiagonalBlock(matrix, &block));
    if (last)
        PetscCall(MatShift(block, 0.4));
    PetscFunctionReturn(0);
}

static PetscErrorCode parts_of_other_types(void)
{
    static const struct {
        MatType type;
        change_function *change;
    } cases[] = {{MATDENSE, scale_a_column},
                 {MATDENSE, scale_a_submatrix},
                 {MATBAIJ, shift_a_diagonal_block},
                 {MATSBAIJ, shift_a_diagonal_block}};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct system plain, system;
        PetscCall(create_system((struct problem){.side = 9}, &plain));
        PetscCall(MatSetOption(plain.a, MAT_HERMITIAN, PETSC_TRUE));
        PetscCall(copy_as_type(plain.a, cases[i].type, &system.a));
        PetscCall(destroy_system(&plain));
        PetscCall(complete_system(&system));
        PetscCall(expect_followed(&system, BOTH, cases[i].change, NULL));
        PetscCall(destroy_system(&system));
    }
    PetscFunctionReturn(0);
}

const struct test_case change_cases[] = {
    {"stored_values", stored_values},
    {"the_programs_own_arrays", the_programs_own_arrays},
    {"before_a_set_up_or_a_task", before_a_set_up_or_a_task},
    {"a_second_coo_pattern", a_second_coo_pattern},
    {"parts_of_other_types", parts_of_other_types},
    {NULL, NULL},
};

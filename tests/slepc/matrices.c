/* The kinds, sizes and distributions of matrices. */
#include "fixture.h"

#define LOWEST "-eps_smallest_real -eps_nev 5"

static PetscErrorCode stored_types(void)
{
    static const MatType types[] = {MATDENSE, MATBAIJ, MATSBAIJ, MATSELL};
    struct spectrum all;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    PetscCall(MatSetOption(a, MAT_HERMITIAN, PETSC_TRUE));
    for (size_t i = 0; i < COUNT(types); i++) {
        Mat converted;
        PetscCall(copy_as_type(a, types[i], &converted));
        PetscCall(expect_solution(converted, b, LOWEST, nearest(all, 0, 5)));
        PetscCall(MatDestroy(&converted));
    }
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

static PetscErrorCode shells(void)
{
    struct spectrum all;
    Mat a, b, shell_a, shell_b;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    PetscCall(create_shell(a, &shell_a));
    PetscCall(create_shell(b, &shell_b));
    PetscCall(expect_solution(shell_a, NULL, LOWEST, nearest(grid_spectrum(SIDE, 0), 0, 5)));
    PetscCall(expect_solution(shell_a, shell_b, "-eps_nev 5 -eps_target 2 -st_type sinvert",
                              nearest(all, 2, 5)));
    PetscCall(MatDestroy(&shell_a));
    PetscCall(MatDestroy(&shell_b));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

/* A matrix of more than 512 columns goes to the devices in several pieces. */
static PetscErrorCode several_pieces(void)
{
    const int side = 23;
    const double second = grid_eigenvalue(1, 2, side, side);
    const struct spectrum lowest = {3, {grid_eigenvalue(1, 1, side, side), second, second}};
    Mat a, shell;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = side}, &a));
    PetscCall(create_shell(a, &shell));
    PetscCall(expect_solution(shell, NULL, "-eps_smallest_real -eps_nev 3", lowest));
    PetscCall(MatDestroy(&shell));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_three_ways(struct problem problem)
{
    const struct spectrum lowest = nearest(grid_spectrum(SIDE, 0), 0, 5);
    enum { SPARSE, SHELL, DENSE, KINDS };
    Mat matrices[KINDS];

    PetscFunctionBeginUser;
    PetscCall(create_grid(problem, &matrices[SPARSE]));
    PetscCall(create_shell(matrices[SPARSE], &matrices[SHELL]));
    PetscCall(MatConvert(matrices[SPARSE], MATDENSE, MAT_INITIAL_MATRIX, &matrices[DENSE]));
    for (int i = 0; i < KINDS; i++)
        PetscCall(expect_solution(matrices[i], NULL, LOWEST, lowest));
    for (int i = 0; i < KINDS; i++)
        PetscCall(MatDestroy(&matrices[i]));
    PetscFunctionReturn(0);
}

/* The first, a middle, the last, and all but the last. */
static PetscErrorCode ranks_without_rows(void)
{
    int ranks;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    const unsigned last = 1U << (ranks - 1), masks[] = {1, 2, last, last - 1};
    for (size_t i = 0; i < COUNT(masks); i++)
        PetscCall(solve_three_ways((struct problem){.empty_ranks = ranks > 1 ? masks[i] : 0}));
    PetscFunctionReturn(0);
}

static PetscErrorCode subcommunicators(void)
{
    MPI_Comm half;
    int rank;

    PetscFunctionBeginUser;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, rank % 2, -rank, &half));
    PetscCall(solve_three_ways((struct problem){.comm = half}));
    PetscCallMPI(MPI_Comm_free(&half));
    PetscFunctionReturn(0);
}

static PetscErrorCode tiny_and_zero(void)
{
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = 1}, &a));
    PetscCall(expect_solution(a, NULL, LOWEST, (struct spectrum){1, {4}}));
    PetscCall(MatDestroy(&a));
    PetscCall(create_grid((struct problem){.side = 2}, &a));
    PetscCall(expect_solution(a, NULL, LOWEST, (struct spectrum){4, {2, 4, 4, 6}}));
    PetscCall(MatZeroEntries(a));
    PetscCall(expect_solution(a, NULL, LOWEST, (struct spectrum){.count = 4}));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

static PetscErrorCode vector_storage(void)
{
    static const char *const options[] = {"-eps_nev 5 -bv_type svec", "-eps_nev 5 -bv_type mat",
                                          "-eps_nev 5 -bv_type vecs",
                                          "-eps_nev 5 -bv_type contiguous"};
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = 5}, &a));
    struct spectrum all;
    PetscCall(lapack_spectrum(a, NULL, &all));
    for (size_t i = 0; i < COUNT(options); i++)
        PetscCall(expect_solution(a, NULL, options[i], nearest(all, 10, 5)));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

/* SLEPc takes a problem that has no type for a non-Hermitian one. */
static PetscErrorCode no_problem_type(void)
{
    struct spectrum all;
    Mat a, b;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){0}, &a));
    PetscCall(create_mass(a, &b));
    PetscCall(lapack_spectrum(a, b, &all));
    for (int generalized = 0; generalized < 2; generalized++) {
        PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
        PetscCall(EPSSetOperators(eps, a, generalized ? b : NULL));
        PetscCall(EPSSetType(eps, "hoist"));
        PetscCall(EPSSetDimensions(eps, 4, PETSC_DEFAULT, PETSC_DEFAULT));
        PetscCall(expect_values(eps, nearest(generalized ? all : grid_spectrum(SIDE, 0), 100, 4)));
        PetscCall(expect_vectors(eps));
        PetscCall(EPSDestroy(&eps));
    }
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&b));
    PetscFunctionReturn(0);
}

const struct test_case eps_matrix_cases[] = {
    TEST(stored_types),  TEST(shells),         TEST(ranks_without_rows), TEST(subcommunicators),
    TEST(tiny_and_zero), TEST(vector_storage), TEST(no_problem_type),    {0},
};

const struct test_case large_cases[] = {
    TEST(several_pieces),
    {0},
};

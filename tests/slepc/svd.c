/* The SVD type, on difference matrices, whose singular values are known. */
#include "fixture.h"

#include <slepcsvd.h>

/* It has `count` singular values, and one more row or, if `wide`, column. */
struct difference {
    PetscInt count;
    bool wide;
};

static PetscErrorCode create_difference(struct difference d, MatType type, Mat *matrix)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatCreate(PETSC_COMM_WORLD, matrix));
    PetscCall(
        MatSetSizes(*matrix, PETSC_DECIDE, PETSC_DECIDE, d.count + !d.wide, d.count + d.wide));
    PetscCall(MatSetType(*matrix, type));
    PetscCall(MatSetUp(*matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        for (PetscInt column = row - !d.wide; column <= row + d.wide; column++) {
            PetscScalar entry = column == row ? 1 : -1;
#if defined(PETSC_USE_COMPLEX)
            entry *= PetscExpComplex(PETSC_i * (PetscReal)(row * row + column));
#endif
            if (column >= 0 && column < d.count + d.wide)
                PetscCall(MatSetValue(*matrix, row, column, entry, INSERT_VALUES));
        }
    }
    PetscCall(assemble(*matrix));
    PetscFunctionReturn(0);
}

static PetscErrorCode create_svd(Mat a, const char *options, SVD *svd)
{
    PetscFunctionBeginUser;
    PetscCall(use_options(options));
    PetscCall(SVDCreate(PETSC_COMM_WORLD, svd));
    PetscCall(SVDSetOperators(*svd, a, NULL));
    PetscCall(SVDSetFromOptions(*svd));
    PetscFunctionReturn(0);
}

/* Solves, and expects just so many triplets from the wanted end of the `count` that there are. */
static PetscErrorCode expect_triplets(SVD svd, PetscInt count, PetscInt expected)
{
    PetscInt found;
    SVDWhich which;
    Vec u, v;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(SVDSolve(svd));
    PetscCall(SVDGetConverged(svd, &found));
    EXPECT(found == expected);
    PetscCall(SVDGetWhichSingularTriplets(svd, &which));
    PetscCall(SVDGetOperators(svd, &a, NULL));
    PetscCall(MatCreateVecs(a, &v, &u));
    for (PetscInt i = 0; i < found; i++) {
        const double place = (double)(which == SVD_LARGEST ? count - i : i + 1);
        PetscReal sigma, error, lengths[2];
        PetscCall(SVDGetSingularTriplet(svd, i, &sigma, u, v));
        PetscCall(SVDComputeError(svd, i, SVD_ERROR_ABSOLUTE, &error));
        PetscCall(VecNorm(u, NORM_2, &lengths[0]));
        PetscCall(VecNorm(v, NORM_2, &lengths[1]));
        EXPECT(fabs(sigma - 2 * sin(place * PETSC_PI / (2 * (double)count + 2))) < 1e-14);
        EXPECT(error < 1e-13 && fabs(lengths[0] - 1) < 1e-13 && fabs(lengths[1] - 1) < 1e-13);
    }
    PetscCall(VecDestroy(&u));
    PetscCall(VecDestroy(&v));
    PetscFunctionReturn(0);
}

static PetscErrorCode triplets_of_any_shape(void)
{
    static const struct {
        const char *options;
        PetscInt count, expected;
    } requests[] = {{"-svd_type hoist -svd_nsv 3", 21, 21},
                    {"-svd_type hoist -svd_smallest", 2, 2},
                    {"-svd_type hoist -svd_ncv 4", 21, 4},
                    {"-svd_type hoist -svd_smallest -svd_nsv 2 -svd_ncv 5", 21, 5}};

    PetscFunctionBeginUser;
    for (int i = 0; i < 2 * COUNT(requests); i++) {
        const struct difference d = {requests[i / 2].count, i % 2};
        SVD svd;
        Mat a;
        PetscCall(create_difference(d, i % 3 ? MATAIJ : MATDENSE, &a));
        PetscCall(create_svd(a, requests[i / 2].options, &svd));
        PetscCall(expect_triplets(svd, d.count, requests[i / 2].expected));
        PetscCall(SVDDestroy(&svd));
        PetscCall(MatDestroy(&a));
    }
    PetscFunctionReturn(0);
}

/* The other end, a larger matrix of the other shape, and then a solver that iterates. */
static PetscErrorCode an_svd_can_be_used_again(void)
{
    PetscInt ncv, found;
    Mat small, large;
    Vec start;
    SVD svd;

    PetscFunctionBeginUser;
    PetscCall(create_difference((struct difference){7, true}, MATAIJ, &small));
    PetscCall(create_difference((struct difference){40, false}, MATAIJ, &large));
    PetscCall(create_svd(small, "-svd_type hoist", &svd));
    PetscCall(MatCreateVecs(small, &start, NULL));
    PetscCall(SVDSetInitialSpaces(svd, 1, &start, 0, NULL));
    PetscCall(expect_triplets(svd, 7, 7));
    PetscCall(SVDSetWhichSingularTriplets(svd, SVD_SMALLEST));
    PetscCall(expect_triplets(svd, 7, 7));
    PetscCall(SVDSetOperators(svd, large, NULL));
    PetscCall(expect_triplets(svd, 40, 40));
    PetscCall(SVDSetType(svd, SVDTRLANCZOS));
    PetscCall(SVDSolve(svd));
    PetscCall(SVDGetDimensions(svd, NULL, &ncv, NULL));
    PetscCall(SVDGetConverged(svd, &found));
    EXPECT(ncv < 40 && found > 0);
    PetscCall(SVDDestroy(&svd));
    PetscCall(VecDestroy(&start));
    PetscCall(MatDestroy(&small));
    PetscCall(MatDestroy(&large));
    PetscFunctionReturn(0);
}

const struct test_case svd_cases[] = {
    TEST(triplets_of_any_shape), TEST(an_svd_can_be_used_again), {0}};

static PetscErrorCode an_svd_names_what_it_refuses(void)
{
    SVD svd;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(create_difference((struct difference){9, false}, MATAIJ, &a));
    PetscCall(create_svd(a, "-svd_type hoist", &svd));
    PetscCall(add_to_entry(a, 4, 4, INFINITY));
    PetscCall(catch_errors());
    PetscCall(expect_caught(SVDSolve(svd), "A holds NaN or infinity"));
    PetscCall(SVDDestroy(&svd));
    PetscCall(create_svd(a, "-svd_type hoist", &svd));
    PetscCall(SVDSetOperators(svd, a, a));
    PetscCall(catch_errors());
    PetscCall(expect_caught(SVDSolve(svd), "generalized problems"));
    PetscCall(SVDDestroy(&svd));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

const struct test_case svd_error_cases[] = {TEST(an_svd_names_what_it_refuses), {0}};

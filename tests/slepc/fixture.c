/* Model pencils, spectra and checks for the EPS tests. */
#include "fixture.h"

#include <stdlib.h>

/* The bound on relative errors: some thousands of roundings. */
#define ACCURACY 1e-12

PetscErrorCode create_grid(struct problem problem, Mat *matrix)
{
    struct system system;

    PetscFunctionBeginUser;
    problem.side = problem.side ? problem.side : SIDE;
    PetscCall(create_system(problem, &system));
    *matrix = system.a;
    system.a = NULL;
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

double grid_eigenvalue(int i, int j, int width, int height)
{
    return 4 - 2 * cos(i * PETSC_PI / (width + 1)) - 2 * cos(j * PETSC_PI / (height + 1));
}

struct spectrum grid_spectrum(int height, double shift)
{
    struct spectrum spectrum = {0};
    for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= height; j++)
            spectrum.values[spectrum.count++] = grid_eigenvalue(i, j, SIDE, height) + shift;
    return nearest(spectrum, shift, spectrum.count);
}

static int compare_distances(const void *first, const void *second, void *target)
{
    const double one = fabs(*(const double *)first - *(const double *)target);
    const double other = fabs(*(const double *)second - *(const double *)target);
    return (one > other) - (one < other);
}

struct spectrum nearest(struct spectrum spectrum, double target, PetscInt count)
{
    qsort_r(spectrum.values, (size_t)spectrum.count, sizeof(double), compare_distances, &target);
    spectrum.count = PetscMin(spectrum.count, count);
    return spectrum;
}

struct spectrum between(struct spectrum spectrum, double low, double high)
{
    struct spectrum inside = {0};
    for (PetscInt i = 0; i < spectrum.count; i++)
        if (low <= spectrum.values[i] && spectrum.values[i] <= high)
            inside.values[inside.count++] = spectrum.values[i];
    return inside;
}

PetscErrorCode create_diagonal(Mat model, double (*entry)(PetscInt row), Mat *matrix)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatGetOwnershipRange(model, &first, &end));
    PetscCall(MatCreateAIJ(PetscObjectComm((PetscObject)model), end - first, end - first,
                           PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, 0, NULL, matrix));
    for (PetscInt row = first; row < end; row++)
        PetscCall(MatSetValue(*matrix, row, row, entry(row), INSERT_VALUES));
    PetscCall(assemble(*matrix));
    PetscFunctionReturn(0);
}

static double uneven_mass(PetscInt row)
{
    return 2 + sin((double)(row * row));
}

PetscErrorCode create_mass(Mat a, Mat *mass)
{
    PetscFunctionBeginUser;
    PetscCall(create_diagonal(a, uneven_mass, mass));
    PetscCall(MatAXPY(*mass, -0.1, a, DIFFERENT_NONZERO_PATTERN));
    PetscFunctionReturn(0);
}

static PetscErrorCode multiply(Mat shell, Vec x, Vec y)
{
    Mat matrix;

    PetscFunctionBeginUser;
    PetscCall(MatShellGetContext(shell, &matrix));
    PetscCall(MatMult(matrix, x, y));
    PetscFunctionReturn(0);
}

PetscErrorCode create_shell(Mat matrix, Mat *shell)
{
    PetscInt rows;

    PetscFunctionBeginUser;
    PetscCall(MatGetLocalSize(matrix, &rows, NULL));
    PetscCall(MatCreateShell(PetscObjectComm((PetscObject)matrix), rows, rows, PETSC_DETERMINE,
                             PETSC_DETERMINE, matrix, shell));
    PetscCall(MatShellSetOperation(*shell, MATOP_MULT, (void (*)(void))multiply));
    PetscFunctionReturn(0);
}

PetscErrorCode create_eps(Mat a, Mat b, const char *options, EPS *eps)
{
    PetscFunctionBeginUser;
    PetscCall(use_options(options));
    PetscCall(EPSCreate(PetscObjectComm((PetscObject)a), eps));
    PetscCall(EPSSetOperators(*eps, a, b));
    PetscCall(EPSSetProblemType(*eps, b ? EPS_GHEP : EPS_HEP));
    PetscCall(EPSSetType(*eps, "hoist"));
    PetscCall(EPSSetFromOptions(*eps));
    PetscFunctionReturn(0);
}

PetscErrorCode get_spectrum(EPS eps, PetscInt count, struct spectrum *spectrum)
{
    PetscFunctionBeginUser;
    EXPECT(count <= ORDER);
    spectrum->count = count;
    for (PetscInt i = 0; i < count; i++) {
        PetscScalar value;
        PetscCall(EPSGetEigenvalue(eps, i, &value, NULL));
        spectrum->values[i] = PetscRealPart(value);
    }
    PetscFunctionReturn(0);
}

PetscErrorCode lapack_spectrum(Mat a, Mat b, struct spectrum *spectrum)
{
    PetscInt order;
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(MatGetSize(a, &order, NULL));
    PetscCall(create_eps(a, b, "-eps_type lapack -eps_smallest_real -st_pc_type none", &eps));
    PetscCall(EPSSolve(eps));
    PetscCall(get_spectrum(eps, order, spectrum));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

PetscErrorCode inverted_spectrum(Mat a, Mat b, PetscInt count, struct spectrum *spectrum)
{
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(
        a, b, "-eps_type krylovschur -eps_tol 1e-13 -st_type sinvert -st_pc_type redundant", &eps));
    PetscCall(EPSSetDimensions(eps, count, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(EPSSolve(eps));
    PetscCall(get_spectrum(eps, count, spectrum));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_values(EPS eps, struct spectrum expected)
{
    EPSConvergedReason reason;
    struct spectrum found = {0};
    PetscInt count;

    PetscFunctionBeginUser;
    PetscCall(EPSSolve(eps));
    PetscCall(EPSGetConvergedReason(eps, &reason));
    PetscCall(EPSGetConverged(eps, &count));
    PetscCheck(reason == EPS_CONVERGED_TOL && count == expected.count, PETSC_COMM_SELF,
               PETSC_ERR_PLIB, "Ended with %s and %d pairs, not %d", EPSConvergedReasons[reason],
               (int)count, (int)expected.count);
    PetscCall(get_spectrum(eps, count, &found));
    for (PetscInt i = 0; i < count; i++) {
        const double value = expected.values[i];
        PetscCheck(fabs(found.values[i] - value) <= ACCURACY * (1 + value * value), PETSC_COMM_SELF,
                   PETSC_ERR_PLIB, "Eigenvalue %d is %.16g, not %.16g", (int)i, found.values[i],
                   value);
    }
    PetscFunctionReturn(0);
}

/* Checks vectors[index] against the earlier ones. The two after it are workspace. */
static PetscErrorCode expect_pair(EPS eps, PetscInt index, Vec *vectors)
{
    Vec x = vectors[index], ax = vectors[index + 1], bx = vectors[index + 2];
    PetscScalar value, products[ORDER];
    PetscReal residual, length;
    EPSProblemType type;
    Mat a, b;

    PetscFunctionBeginUser;
    PetscCall(EPSGetOperators(eps, &a, &b));
    PetscCall(EPSGetProblemType(eps, &type));
    PetscCall(EPSGetEigenpair(eps, index, &value, NULL, x, NULL));
    PetscCall(MatMult(a, x, ax));
    PetscCall(b ? MatMult(b, x, bx) : VecCopy(x, bx));
    PetscCall(VecAXPY(ax, -value, bx));
    PetscCall(VecNorm(ax, NORM_2, &residual));
    PetscCall(VecNorm(x, NORM_2, &length));
    EXPECT(residual <= ACCURACY * (1 + PetscAbsScalar(value)) * length);
    PetscCall(VecMDot(bx, index + 1, vectors, products));
    for (PetscInt i = 0; i < index; i++)
        EXPECT(PetscAbsScalar(products[i]) <= ACCURACY * length * length);
    const double size = type == EPS_GHEP ? PetscAbsScalar(products[index]) : length;
    EXPECT(fabs(size - 1) <= ACCURACY * length * length);
    PetscFunctionReturn(0);
}

PetscErrorCode expect_vectors(EPS eps)
{
    Vec model, *vectors;
    PetscInt count;
    Mat a;

    PetscFunctionBeginUser;
    PetscCall(EPSGetConverged(eps, &count));
    EXPECT(count <= ORDER);
    PetscCall(EPSGetOperators(eps, &a, NULL));
    PetscCall(MatCreateVecs(a, &model, NULL));
    PetscCall(VecDuplicateVecs(model, count + 2, &vectors));
    for (PetscInt i = 0; i < count; i++)
        PetscCall(expect_pair(eps, i, vectors));
    PetscCall(VecDestroyVecs(count + 2, &vectors));
    PetscCall(VecDestroy(&model));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_solution(Mat a, Mat b, const char *options, struct spectrum expected)
{
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, b, options, &eps));
    PetscCheck(expect_values(eps, expected) == 0 && expect_vectors(eps) == 0, PETSC_COMM_SELF,
               PETSC_ERR_PLIB, "Failed with %s", options);
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

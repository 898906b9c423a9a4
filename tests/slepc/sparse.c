/* Problems that are large enough for the sparse way to be chosen by default. */
#include "fixture.h"

enum { LARGE_SIDE = 34, LARGE_ORDER = LARGE_SIDE * LARGE_SIDE };

static int ascending(const void *x, const void *y)
{
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

/* `count` of the grid's eigenvalues, from number `first` on. */
static struct spectrum part_of_grid(int first, int count)
{
    static double all[LARGE_ORDER];
    struct spectrum part = {.count = count};
    for (int i = 0; i < LARGE_ORDER; i++)
        all[i] = grid_eigenvalue(i % LARGE_SIDE + 1, i / LARGE_SIDE + 1, LARGE_SIDE, LARGE_SIDE);
    qsort(all, LARGE_ORDER, sizeof *all, ascending);
    memcpy(part.values, all + first, (size_t)count * sizeof *all);
    return part;
}

static PetscErrorCode expect_way(EPS eps, const char *way)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    PetscViewer viewer;

    PetscFunctionBeginUser;
    PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
    PetscCall(EPSView(eps, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    fclose(file);
    const bool shown = !is_first_rank() || strstr(text, way);
    free(text);
    EXPECT(shown);
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_sparse(Mat a, const char *options, struct spectrum expected)
{
    EPS eps;

    PetscFunctionBeginUser;
    PetscCall(create_eps(a, NULL, options, &eps));
    PetscCall(expect_values(eps, expected));
    PetscCall(expect_vectors(eps));
    PetscCall(expect_way(eps, "sparse solver"));
    PetscCall(EPSDestroy(&eps));
    PetscFunctionReturn(0);
}

static PetscErrorCode sparse_choices(void)
{
    const struct spectrum low = part_of_grid(0, ORDER), high = part_of_grid(LARGE_ORDER - 5, 5);
    Mat a, blocks;

    PetscFunctionBeginUser;
    PetscCall(create_grid((struct problem){.side = LARGE_SIDE}, &a));
    PetscCall(expect_sparse(a, "-eps_nev 2 -eps_smallest_real", nearest(low, 0, 2)));
    PetscCall(expect_sparse(a, "-eps_nev 4", nearest(high, 9, 4)));
    PetscCall(
        expect_sparse(a, "-eps_nev 3 -st_type sinvert -eps_target 0.2", nearest(low, 0.2, 3)));
    PetscCall(expect_sparse(a, "-eps_interval 0.1,0.2", between(low, 0.1, 0.2)));
    /* The first pairs that Hoist is asked for lie in the region's hole. */
    PetscCall(expect_sparse(a,
                            "-eps_nev 2 -eps_smallest_magnitude -rg_type interval "
                            "-rg_interval_endpoints 0,0.1,-1,1 -rg_complement",
                            nearest(between(low, 0.1, 1), 0, 2)));
    PetscCall(MatConvert(a, MATBAIJ, MAT_INITIAL_MATRIX, &blocks));
    PetscCall(expect_sparse(blocks,
                            "-eps_nev 2 -eps_largest_real -rg_type interval "
                            "-rg_interval_endpoints 0,0.2,-1,1",
                            nearest(between(low, 0, 0.2), 1, 2)));
    PetscCall(MatDestroy(&blocks));
    PetscCall(MatDestroy(&a));
    PetscFunctionReturn(0);
}

const struct test_case sparse_cases[] = {TEST(sparse_choices), {0}};

/* Programs that describe their edge elements as hypre's AMS wants. With -taken they choose their
 * solvers in code, for `hoist run --take all`. */
#include "edge_elements.h"
#include "fixture.h"

#if defined(PETSC_HAVE_HYPRE)

enum description { COORDINATES, CONSTANT_FIELDS, COMPONENTS, WHOLE_FIELDS, DESCRIPTIONS };
enum { MOST_ITERATIONS = 14 };

struct maxwell {
    struct edge_mesh mesh;
    struct system system;
    Mat gradient;
    PetscInt first, end, first_vertex, vertices; /* this rank's edges and vertices */
};

/* A row for each edge. It is the gradient if `count` is 0, and else the interpolation of that many
 * components from `component` on. */
static PetscErrorCode create_transfer(const struct maxwell *m, int component, int count,
                                      Mat *transfer)
{
    const int width = PetscMax(count, 1);

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, m->end - m->first, width * m->vertices,
                           PETSC_DETERMINE, PETSC_DETERMINE, 2 * width, NULL, 2 * width, NULL,
                           transfer));
    for (int i = (int)m->first; i < m->end; i++)
        for (int k = 0; k < 2 * width; k++)
            PetscCall(
                MatSetValue(*transfer, i, m->mesh.edges[i].ends[k % 2] * width + k / 2,
                            count ? edge_extent(&m->mesh, i, component + k / 2) / 2 : 2 * k - 1,
                            INSERT_VALUES));
    PetscCall(assemble(*transfer));
    PetscFunctionReturn(0);
}

/* curl curl + beta, with MatZeroRows on the boundary. */
static PetscErrorCode create_maxwell(enum cell_shape shape, int side, double beta,
                                     struct maxwell *m)
{
    PetscInt total, count = 0;

    PetscFunctionBeginUser;
    *m = (struct maxwell){edge_mesh_create(shape, side), .vertices = PETSC_DECIDE};
    total = m->mesh.vertex_count;
    PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &m->vertices, &total));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, m->mesh.edge_count,
                           m->mesh.edge_count, MOST_COUPLINGS, NULL, MOST_COUPLINGS, NULL,
                           &m->system.a));
    PetscCall(MatGetOwnershipRange(m->system.a, &m->first, &m->end));
    PetscInt *fixed = scratch(m->end - m->first, sizeof *fixed);
    for (PetscInt i = m->first; i < m->end; i++) {
        const struct edge *edge = &m->mesh.edges[i];
        for (const struct coupling *c = edge->couplings; c < edge->couplings + edge->count; c++)
            PetscCall(MatSetValue(m->system.a, i, c->edge,
                                  c->curl[SHELL] + c->curl[CORE] +
                                      beta * (c->mass[SHELL] + c->mass[CORE]),
                                  INSERT_VALUES));
        if (edge->on_boundary)
            fixed[count++] = i;
    }
    PetscCall(assemble(m->system.a));
    PetscCall(MatZeroRows(m->system.a, count, fixed, 1, NULL, NULL));
    PetscCall(complete_system(&m->system));
    PetscCall(create_transfer(m, 0, 0, &m->gradient));
    PetscCall(MatGetOwnershipRangeColumn(m->gradient, &m->first_vertex, NULL));
    PetscFunctionReturn(0);
}

static PetscErrorCode finish(KSP *ksp, struct maxwell *m)
{
    PetscFunctionBeginUser;
    PetscCall(KSPDestroy(ksp));
    PetscCall(MatDestroy(&m->gradient));
    PetscCall(destroy_system(&m->system));
    PetscFunctionReturn(0);
}

/* The vectors are spoilt afterwards, as hypre has copied them. */
static PetscErrorCode give_constant_fields(PC pc, const struct maxwell *m)
{
    Vec fields[3] = {NULL};

    PetscFunctionBeginUser;
    for (int k = 0; k < m->mesh.dimensions; k++) {
        PetscScalar *values;
        PetscCall(VecDuplicate(m->system.b, &fields[k]));
        PetscCall(VecGetArray(fields[k], &values));
        for (int i = (int)m->first; i < m->end; i++)
            values[i - m->first] = edge_extent(&m->mesh, i, k);
        PetscCall(VecRestoreArray(fields[k], &values));
    }
    PetscCall(PCHYPRESetEdgeConstantVectors(pc, fields[0], fields[1], fields[2]));
    for (int k = 0; k < m->mesh.dimensions; k++) {
        PetscCall(VecZeroEntries(fields[k]));
        PetscCall(VecDestroy(&fields[k]));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode give_geometry(PC pc, const struct maxwell *m, enum description description)
{
    const int d = m->mesh.dimensions;
    Mat parts[3] = {NULL}, whole = NULL;

    PetscFunctionBeginUser;
    if (description == COORDINATES)
        PetscCall(PCSetCoordinates(pc, d, m->vertices,
                                   m->mesh.coordinates + (ptrdiff_t)d * m->first_vertex));
    if (description == CONSTANT_FIELDS)
        PetscCall(give_constant_fields(pc, m));
    for (int k = 0; description == COMPONENTS && k < d; k++)
        PetscCall(create_transfer(m, k, 1, &parts[k]));
    if (description == WHOLE_FIELDS)
        PetscCall(create_transfer(m, 0, d, &whole));
    if (description >= COMPONENTS)
        PetscCall(PCHYPRESetInterpolations(pc, d, NULL, NULL, whole, whole ? NULL : parts));
    for (int k = 0; k < d; k++)
        PetscCall(MatDestroy(&parts[k]));
    PetscCall(MatDestroy(&whole));
    PetscFunctionReturn(0);
}

static bool is_taken;

/* Under --take the options name no type. */
static PetscErrorCode read_options(KSP ksp)
{
    PetscFunctionBeginUser;
    PetscCall(use_options(is_taken ? "" : BOTH));
    PetscCall(KSPSetFromOptions(ksp));
    PetscFunctionReturn(0);
}

static PetscErrorCode begin(const struct maxwell *m, KSP *ksp, PC *pc)
{
    PetscFunctionBeginUser;
    PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
    PetscCall(KSPSetOperators(*ksp, m->system.a, m->system.a));
    PetscCall(KSPSetTolerances(*ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, 300));
    PetscCall(KSPGetPC(*ksp, pc));
    PetscFunctionReturn(0);
}

static PetscErrorCode expect_fast(KSP ksp, const struct maxwell *m)
{
    PetscInt iterations;

    PetscFunctionBeginUser;
    PetscCall(solve(ksp, &m->system, &iterations));
    PetscCall(expect_in_view(ksp, "method: ams"));
    EXPECT(iterations <= MOST_ITERATIONS);
    PetscFunctionReturn(0);
}

static PetscErrorCode each_description_before_and_after_the_options(void)
{
    PetscFunctionBeginUser;
    for (int i = 0; i < 2 * DESCRIPTIONS; i++) {
        const bool options_first = i < DESCRIPTIONS, plane = i % 3 == 1;
        struct maxwell m;
        KSP ksp;
        PC pc;
        PetscCall(create_maxwell(plane ? TRIANGLES : TETRAHEDRA, plane ? 16 : 5, 1, &m));
        PetscCall(begin(&m, &ksp, &pc));
        PetscCall(options_first ? read_options(ksp) : PCSetType(pc, PCHYPRE));
        PetscCall(PCHYPRESetType(pc, "ams"));
        if (i % 2)
            PetscCall(give_geometry(pc, &m, i % DESCRIPTIONS));
        PetscCall(PCHYPRESetDiscreteGradient(pc, m.gradient));
        PetscCall(MatDestroy(&m.gradient));
        if (i % 2 == 0)
            PetscCall(give_geometry(pc, &m, i % DESCRIPTIONS));
        if (!options_first)
            PetscCall(read_options(ksp));
        PetscCall(expect_fast(ksp, &m));
        PetscCall(finish(&ksp, &m));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode a_late_gradient_and_new_values(void)
{
    int before, after;
    struct maxwell m;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_maxwell(HEXAHEDRA, 6, 0, &m));
    PetscCall(begin(&m, &ksp, &pc));
    PetscCall(read_options(ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(give_geometry(pc, &m, COORDINATES));
    PetscCall(PCHYPRESetDiscreteGradient(pc, m.gradient));
    PetscCall(PCHYPRESetBetaPoissonMatrix(pc, NULL));
    PetscCall(expect_fast(ksp, &m));
    PetscCall(count_event("HoistPCSetUp", &before));
    PetscCall(PCHYPRESetDiscreteGradient(pc, m.gradient));
    PetscCall(expect_fast(ksp, &m));
    PetscCall(count_event("HoistPCSetUp", &after));
    EXPECT(before > 0 && after == before);
    PetscCall(MatScale(m.system.a, 3));
    PetscCall(expect_fast(ksp, &m));
    PetscCall(finish(&ksp, &m));
    PetscFunctionReturn(0);
}

/* PETSc's CG needs a symmetric preconditioner, which b = 0 on the boundary keeps it. */
static PetscErrorCode conjugate_gradients_and_several_columns(void)
{
    enum { COLUMNS = 3 };
    struct maxwell m;
    PetscReal error, size;
    Mat exact, b, x;
    KSP ksp;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_maxwell(TETRAHEDRA, 5, 1, &m));
    PetscCall(MatCreateDense(PETSC_COMM_WORLD, m.end - m.first, PETSC_DECIDE, PETSC_DETERMINE,
                             COLUMNS, NULL, &exact));
    for (PetscInt i = m.first; i < m.end; i++)
        for (PetscInt j = 0; j < COLUMNS; j++)
            PetscCall(MatSetValue(exact, i, j, m.mesh.edges[i].on_boundary ? 0 : uniform(),
                                  INSERT_VALUES));
    PetscCall(assemble(exact));
    PetscCall(MatMatMult(m.system.a, exact, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &b));
    PetscCall(MatDuplicate(b, MAT_DO_NOT_COPY_VALUES, &x));
    PetscCall(MatNorm(exact, NORM_FROBENIUS, &size));
    PetscCall(begin(&m, &ksp, &pc));
    PetscCall(read_options(ksp));
    PetscCall(PCHYPRESetDiscreteGradient(pc, m.gradient));
    PetscCall(give_geometry(pc, &m, COORDINATES));
    PetscCall(KSPSetTolerances(ksp, TOLERANCE, PETSC_DEFAULT, PETSC_DEFAULT, MOST_ITERATIONS));
    for (int i = 0; i < 2; i++) {
        PetscCall(KSPMatSolve(ksp, b, x));
        PetscCall(MatAXPY(x, -1, exact, SAME_NONZERO_PATTERN));
        PetscCall(MatNorm(x, NORM_FROBENIUS, &error));
        EXPECT(error <= 10 * TOLERANCE * size);
        PetscCall(KSPSetType(ksp, KSPCG));
    }
    PetscCall(MatDestroy(&exact));
    PetscCall(MatDestroy(&b));
    PetscCall(MatDestroy(&x));
    PetscCall(finish(&ksp, &m));
    PetscFunctionReturn(0);
}

/* The gradient of another mesh must not outlast a reset, and one for ADS is not of the matrix's
 * rows. */
static PetscErrorCode gradients_of_something_else_are_ignored(void)
{
    struct maxwell m, other;
    KSP ksp, none = NULL;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(create_maxwell(TRIANGLES, 3, 1e3, &m));
    PetscCall(create_maxwell(TRIANGLES, 2, 1, &other));
    PetscCall(begin(&m, &ksp, &pc));
    PetscCall(read_options(ksp));
    PetscCall(PCHYPRESetDiscreteGradient(pc, other.gradient));
    PetscCall(KSPReset(ksp));
    PetscCall(KSPSetOperators(ksp, m.system.a, m.system.a));
    PetscCall(solve(ksp, &m.system, NULL));
    PetscCall(PCHYPRESetDiscreteGradient(pc, other.gradient));
    PetscCall(PCHYPRESetDiscreteCurl(pc, m.gradient));
    PetscCall(solve(ksp, &m.system, NULL));
    PetscCall(expect_in_view(ksp, "method: "));
    PetscCall(finish(&none, &other));
    PetscCall(finish(&ksp, &m));
    PetscFunctionReturn(0);
}

static PetscErrorCode what_does_not_fit_is_named(void)
{
    static const char *const causes[] = {"the gradient has 16 rows",
                                         "PCSetCoordinates() gave 9 points",
                                         "PCHYPRESetEdgeConstantVectors"};
    struct maxwell m, other;

    PetscFunctionBeginUser;
    PetscCall(create_maxwell(TRIANGLES, 5, 1, &m));
    PetscCall(create_maxwell(TRIANGLES, 2, 1, &other));
    for (int i = 0; i < COUNT(causes); i++) {
        KSP ksp;
        PC pc;
        PetscCall(begin(&m, &ksp, &pc));
        PetscCall(read_options(ksp));
        PetscCall(PCHYPRESetDiscreteGradient(pc, i ? m.gradient : other.gradient));
        PetscCall(give_geometry(pc, &other, i < 2 ? COORDINATES : CONSTANT_FIELDS));
        PetscCall(catch_errors());
        PetscCall(expect_caught(PCSetUp(pc), causes[i]));
        PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(finish(&(KSP){NULL}, &other));
    PetscCall(finish(&(KSP){NULL}, &m));
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST(each_description_before_and_after_the_options),
                                             TEST(a_late_gradient_and_new_values),
                                             TEST(conjugate_gradients_and_several_columns),
                                             TEST(gradients_of_something_else_are_ignored),
                                             {0}};
    static const struct test_case errors[] = {TEST(what_does_not_fit_is_named), {0}};
    static const struct suite usual[] = {{"edges", cases}, {0}},
                              apart[] = {{"errors", errors}, {0}};
    const struct selection selection = read_selection(argc - 1, argv + 1);
    PetscBool taken;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    PetscCall(PetscOptionsHasName(NULL, NULL, "-taken", &taken));
    is_taken = taken;
    PetscCall(run_petsc_tests(usual, apart, selection));
    PetscCall(PetscFinalize());
    return 0;
}

#else

int main(void)
{
    skip("this PETSc has no hypre, and so none of its calls");
}

#endif

/* A property: however a system's rows and fields are scaled, and whatever penalties it has, Hoist's
 * error is within a small multiple of that of PETSc's default solver, or of the tolerance. LU on
 * the unscaled system gives the solution. */
#include "fixture.h"

enum { SYSTEMS = 36, SIDE = 18, NODES = SIDE * SIDE };

#define RTOL 1e-5
#define SMALL_MULTIPLE 10

static int choose(int count)
{
    return (int)(random_fraction() * count);
}

enum boundary { IDENTITY_ROWS, PENALTY, BOUNDARIES };
enum scaling { UNSCALED, BY_FIELD, FIELDS_BOTH_WAYS, BY_REGION, BY_ROW, SCALINGS };

/* Diffusion of one field or two coupled ones, held at one edge. */
struct recipe {
    PetscInt fields, order;
    enum boundary boundary;
    enum scaling scaling;
    double wind, contrast, penalty, edge_value, source, ratio;
    double rows[2 * NODES], columns[2 * NODES]; /* the scales */
    double conductivity[NODES];
};

static void draw_scales(struct recipe *r)
{
    const double front = 0.2 + 0.6 * random_fraction();
    for (PetscInt i = 0; i < r->order; i++) {
        const bool second = r->fields == 2 ? i % 2 : i >= r->order / 2;
        r->rows[i] = r->columns[i] = 1;
        if (r->scaling == BY_ROW)
            r->rows[i] = pow(r->ratio, random_fraction());
        else if (r->scaling == BY_REGION)
            r->rows[i] = (double)(i / r->fields % SIDE) < front * SIDE ? r->ratio : 1;
        else if (r->scaling == FIELDS_BOTH_WAYS && r->fields == 2)
            r->rows[i] = r->columns[i] = second ? pow(r->ratio, 0.125) : 1;
        else if (r->scaling != UNSCALED)
            r->rows[i] = second ? r->ratio : 1;
    }
}

static void draw_recipe(int number, struct recipe *r)
{
    static const double reaches[] = {3, 8, 16, 40};
    seed((uint64_t)number * UINT64_C(0x9e3779b97f4a7c15));
    r->fields = 1 + choose(2);
    r->order = r->fields * NODES;
    r->boundary = (enum boundary)choose(BOUNDARIES);
    r->scaling = (enum scaling)(number % SCALINGS);
    r->wind = choose(3) == 0 ? 2 * random_fraction() : 0;
    r->contrast = choose(2) ? pow(10, 3 * random_fraction()) : 1;
    r->penalty = pow(10, 3 + 30 * pow(random_fraction(), 2));
    r->edge_value = choose(3) ? 300 * random_fraction() : 0;
    r->source = pow(10, -4 * random_fraction());
    r->ratio = pow(10, (2 * random_fraction() - 1) * reaches[choose((int)COUNT(reaches))]);
    for (int node = 0; node < NODES; node++)
        r->conductivity[node] = (node % SIDE / 6 + node / SIDE / 6) % 2 ? r->contrast : 1;
    draw_scales(r);
}

static PetscErrorCode add_entry(const struct recipe *r, bool scaled, Mat a, PetscInt row,
                                PetscInt column, double value)
{
    const double scale = scaled ? r->rows[row] * r->columns[column] : 1;
    return MatSetValue(a, row, column, scale * value, ADD_VALUES);
}

static PetscErrorCode add_row(const struct recipe *r, bool scaled, Mat a, Vec b, PetscInt row)
{
    const PetscInt node = row / r->fields, x = node % SIDE, y = node / SIDE;
    const PetscInt steps[] = {x > 0 ? -1 : 0, x<SIDE - 1, y> 0 ? -SIDE : 0,
                              y < SIDE - 1 ? SIDE : 0};
    const bool held = y == 0, replaced = held && r->boundary == IDENTITY_ROWS;
    double diagonal = held ? (replaced ? 1 : r->penalty) : 0;
    const double rhs = held ? diagonal * r->edge_value : r->source * (1 + sin((double)row));

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(steps) && !replaced; i++) {
        const double own = r->conductivity[node], other = r->conductivity[node + steps[i]];
        const double weight = steps[i] ? 2 * own * other / (own + other) + (i == 2) * r->wind : 0;
        PetscCall(add_entry(r, scaled, a, row, row + steps[i] * r->fields, -weight));
        diagonal += weight;
    }
    if (r->fields == 2 && !replaced) {
        PetscCall(add_entry(r, scaled, a, row, row ^ 1, -1e-3));
        diagonal += 1e-3;
    }
    PetscCall(add_entry(r, scaled, a, row, row, diagonal));
    PetscCall(VecSetValue(b, row, (scaled ? r->rows[row] : 1) * rhs, INSERT_VALUES));
    PetscFunctionReturn(0);
}

static PetscErrorCode build(const struct recipe *r, MPI_Comm comm, bool scaled, struct system *s)
{
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(comm, PETSC_DECIDE, PETSC_DECIDE, r->order, r->order, 6, NULL, 6, NULL,
                           &s->a));
    PetscCall(MatCreateVecs(s->a, &s->x, &s->b));
    PetscCall(VecDuplicate(s->x, &s->exact));
    PetscCall(MatGetOwnershipRange(s->a, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(add_row(r, scaled, s->a, s->b, row));
    PetscCall(assemble(s->a));
    PetscCall(VecAssemblyBegin(s->b));
    PetscCall(VecAssemblyEnd(s->b));
    PetscFunctionReturn(0);
}

/* Every rank factors the whole unscaled system for itself. */
static PetscErrorCode find_solution(const struct recipe *r, Vec exact)
{
    const PetscScalar *all;
    struct system whole;
    PetscInt first, end;
    PetscScalar *own;
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(build(r, PETSC_COMM_SELF, false, &whole));
    PetscCall(create_solver(whole.a, "-ksp_type preonly -pc_type lu", &ksp));
    PetscCall(KSPSolve(ksp, whole.b, whole.x));
    PetscCall(expect_reason(ksp, KSP_CONVERGED_ITS));
    PetscCall(VecGetOwnershipRange(exact, &first, &end));
    PetscCall(VecGetArrayRead(whole.x, &all));
    PetscCall(VecGetArrayWrite(exact, &own));
    for (PetscInt row = first; row < end; row++)
        own[row - first] = all[row] / r->columns[row];
    PetscCall(VecRestoreArrayWrite(exact, &own));
    PetscCall(VecRestoreArrayRead(whole.x, &all));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(destroy_system(&whole));
    PetscFunctionReturn(0);
}

struct outcome {
    KSPConvergedReason reason;
    PetscInt iterations;
    PetscReal error;
};

static PetscErrorCode try_solver(const struct system *s, const char *options, struct outcome *o)
{
    KSP ksp;

    PetscFunctionBeginUser;
    PetscCall(create_solver(s->a, options, &ksp));
    PetscCall(KSPSetTolerances(ksp, RTOL, PETSC_DEFAULT, PETSC_DEFAULT, 3000));
    PetscCall(KSPSolve(ksp, s->b, s->x));
    PetscCall(KSPGetConvergedReason(ksp, &o->reason));
    PetscCall(KSPGetIterationNumber(ksp, &o->iterations));
    PetscCall(distance(s->x, s->exact, &o->error));
    PetscCall(KSPDestroy(&ksp));
    PetscFunctionReturn(0);
}

static PetscErrorCode check_system(int number)
{
    static struct recipe recipe;
    struct outcome petsc, hoist;
    struct system system;

    PetscFunctionBeginUser;
    draw_recipe(number, &recipe);
    PetscCall(build(&recipe, PETSC_COMM_WORLD, true, &system));
    PetscCall(find_solution(&recipe, system.exact));
    /* PETSc's ILU would take a small row's pivot for zero. */
    PetscCall(try_solver(&system, "-pc_factor_zeropivot 0 -sub_pc_factor_zeropivot 0", &petsc));
    PetscCall(try_solver(&system, BOTH, &hoist));
    const double limit = SMALL_MULTIPLE * PetscMax(petsc.reason > 0 ? petsc.error : 0, RTOL);
    PetscCheck(hoist.reason > 0 && hoist.error <= limit, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "System %d: Hoist ended with %s and an error of %.1e, and PETSc with %s and %.1e",
               number, KSPConvergedReasons[hoist.reason], (double)hoist.error,
               KSPConvergedReasons[petsc.reason], (double)petsc.error);
    PetscCall(destroy_system(&system));
    PetscFunctionReturn(0);
}

PetscErrorCode no_worse_than_petsc(void)
{
    PetscFunctionBeginUser;
    for (int number = 0; number < SYSTEMS; number++)
        PetscCall(check_system(number));
    PetscFunctionReturn(0);
}

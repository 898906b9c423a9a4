#include "systems.h"

struct recipe {
    enum hard_system kind;
    PetscInt side;
    double scale;
};

/* In [0, 1). */
static double irregular(PetscInt first, PetscInt second)
{
    uint64_t bits = ((uint64_t)first << 32 | (uint64_t)second) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return (double)((bits ^ bits >> 32) % 1000003) / 1000003;
}

static double link_weight(const struct recipe *r, PetscInt low, PetscInt high)
{
    if (r->kind == ISLANDS)
        return irregular(low, high) < 0.5 ? pow(10, 3 * irregular(high, low)) : 0;
    return r->kind == SINGULAR ? 1 + irregular(low, high) : 1;
}

static PetscErrorCode add(const struct recipe *r, Mat a, PetscInt row, PetscInt column,
                          double value)
{
    const double scale = r->kind == SINGULAR ? 1 + irregular(column, 0) : 1;
    return value == 0 ? 0 : MatSetValue(a, row, column, scale * value, ADD_VALUES);
}

/* The equation of `node`, on the grid that holds it. A `wall` is the weight of a missing link. */
static PetscErrorCode add_stencil(const struct recipe *r, Mat a, PetscInt row, PetscInt node,
                                  double factor, double wall)
{
    const PetscInt side = r->side, x = node % side, y = node / side % side;
    const PetscInt steps[] = {-(x > 0), x<side - 1, y> 0 ? -side : 0, y < side - 1 ? side : 0};

    PetscFunctionBeginUser;
    for (size_t i = 0; i < COUNT(steps); i++) {
        const PetscInt other = node + steps[i];
        const double weight = link_weight(r, PetscMin(node, other), PetscMax(node, other));
        PetscCall(add(r, a, row, node, factor * (steps[i] ? weight : wall)));
        PetscCall(add(r, a, row, other, steps[i] ? -factor * weight : 0));
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode add_differences(const struct recipe *r, Mat a, PetscInt row)
{
    const PetscInt order = r->side * r->side;
    const double beam[] = {1, -4, row == 0 || row == order - 1 ? 5 : 6, -4, 1};
    const double chain[] = {0, -1, 1, 0, 0};

    PetscFunctionBeginUser;
    for (PetscInt column = PetscMax(row - 2, 0); column < PetscMin(row + 3, order); column++)
        PetscCall(add(r, a, row, column, (r->kind == BEAM ? beam : chain)[column - row + 2]));
    PetscFunctionReturn(0);
}

static PetscErrorCode add_row(const struct recipe *r, Mat a, PetscInt row)
{
    const PetscInt nodes = r->side * r->side;
    const bool edge = row < r->side;

    PetscFunctionBeginUser;
    if (r->kind == IDENTITY_EDGE)
        PetscCall(edge ? add(r, a, row, row, 1) : add_stencil(r, a, row, row, r->scale, 0));
    else if (r->kind == TWO_FIELDS)
        PetscCall(add_stencil(r, a, row, row, row < nodes ? r->scale : 1, 1));
    else if (r->kind == SHUFFLED_ROWS)
        PetscCall(add_stencil(r, a, row, (row * 1009 + 7) % nodes, 1, 1));
    else if (r->kind == BEAM || r->kind == UPWIND_CHAIN)
        PetscCall(add_differences(r, a, row));
    else
        PetscCall(add_stencil(r, a, row, row, 1, 0));
    if ((r->kind == PENALTY_EDGE && edge) || (r->kind == TWO_FIELDS && row < nodes))
        PetscCall(add(r, a, row, row, r->kind == TWO_FIELDS ? 4 * r->scale : r->scale));
    PetscFunctionReturn(0);
}

static PetscErrorCode fill_vectors(const struct recipe *r, const struct system *s)
{
    const double nodes = (double)(r->side * r->side);
    PetscInt first, end, order;
    PetscScalar *values;
    PetscReal length;

    PetscFunctionBeginUser;
    PetscCall(VecGetSize(s->exact, &order));
    PetscCall(VecGetOwnershipRange(s->exact, &first, &end));
    PetscCall(VecGetArrayWrite(s->exact, &values));
    for (PetscInt i = first; i < end; i++)
        values[i - first] = 1 + sin(3 * (double)i / (double)order) + 0.1 * irregular(i, 1);
    PetscCall(VecRestoreArrayWrite(s->exact, &values));
    PetscCall(MatMult(s->a, s->exact, s->b));
    PetscCall(VecNorm(s->b, NORM_2, &length));
    PetscCall(VecGetArray(s->b, &values));
    for (PetscInt i = first; i < end; i++) {
        if (r->kind == IDENTITY_EDGE)
            values[i - first] = i < r->side ? 300 : 100 * r->scale / nodes;
        else if (r->kind == PENALTY_EDGE)
            values[i - first] = (i < r->side ? r->scale : 0) + 1 / nodes;
        else if (r->kind == SINGULAR)
            values[i - first] += r->scale * length / sqrt(nodes);
    }
    PetscCall(VecRestoreArray(s->b, &values));
    PetscFunctionReturn(0);
}

PetscErrorCode create_hard_system(enum hard_system kind, PetscInt side, double scale,
                                  struct system *system)
{
    const struct recipe recipe = {kind, side, scale};
    const PetscInt grids = kind == TWO_FIELDS ? 2 : kind == BOXES ? (PetscInt)scale : 1;
    PetscInt first, end;

    PetscFunctionBeginUser;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, grids * side * side,
                           grids * side * side, 5, NULL, 5, NULL, &system->a));
    PetscCall(MatGetOwnershipRange(system->a, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(add_row(&recipe, system->a, row));
    PetscCall(assemble(system->a));
    PetscCall(complete_system(system));
    PetscCall(fill_vectors(&recipe, system));
    PetscFunctionReturn(0);
}

/* A bare PC, which --take leaves alone, on rows that are scaled to a unit diagonal. */
PetscErrorCode solve_by_lu(const struct system *system)
{
    Vec scales;
    Mat scaled;
    PC pc;

    PetscFunctionBeginUser;
    PetscCall(VecDuplicate(system->b, &scales));
    PetscCall(MatGetDiagonal(system->a, scales));
    PetscCall(VecReciprocal(scales));
    PetscCall(MatDuplicate(system->a, MAT_COPY_VALUES, &scaled));
    PetscCall(MatDiagonalScale(scaled, scales, NULL));
    PetscCall(VecPointwiseMult(scales, scales, system->b));
    PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
    PetscCall(PCSetType(pc, PCREDUNDANT));
    PetscCall(PCSetOperators(pc, scaled, scaled));
    PetscCall(PCApply(pc, scales, system->exact));
    PetscCall(PCDestroy(&pc));
    PetscCall(MatDestroy(&scaled));
    PetscCall(VecDestroy(&scales));
    PetscFunctionReturn(0);
}

PetscErrorCode expect_accurate(KSP ksp, const struct system *system, double limit)
{
    KSPConvergedReason reason;
    PetscReal error;

    PetscFunctionBeginUser;
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(distance(system->x, system->exact, &error));
    PetscCheck(reason > 0 && error <= limit, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Ended with %s and an error of %.1e, where %.1e is allowed",
               KSPConvergedReasons[reason], (double)error, limit);
    PetscFunctionReturn(0);
}

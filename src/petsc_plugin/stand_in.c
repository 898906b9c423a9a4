#include "stand_in.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#define KEY "hoist_stand_in"

/* A KSP of type preonly has no tolerance, and most often stands for a direct solve. */
#define DIRECT_RTOL (sizeof(PetscReal) == sizeof(float) ? 1e-6 : 1e-12)
enum { DIRECT_ITERATIONS = 10000 };

struct stand_in {
    KSP program, hidden;
    enum purpose purpose;
    bool active, has_solved;
    bool replaces_pc, replaces_limits;                 /* in this call */
    PetscErrorCode (*build_solution)(KSP, Vec, Vec *); /* of the program's type */
};

static void exchange_bytes(void *first, void *second, size_t size)
{
    unsigned char *a = first, *b = second;
    for (size_t i = 0; i < size; i++) {
        const unsigned char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* NOLINTNEXTLINE(bugprone-sizeof-expression): some of the fields are pointers. */
#define EXCHANGE(a, b, field) exchange_bytes(&(a)->field, &(b)->field, sizeof((a)->field))

static void exchange(const struct stand_in *stand_in)
{
    KSP a = stand_in->program, b = stand_in->hidden;
    EXCHANGE(a, b, hdr.type_name);
    EXCHANGE(a, b, hdr.qlist);
    EXCHANGE(a, b, ops);
    EXCHANGE(a, b, data);
    EXCHANGE(a, b, setupnewmatrix);
    EXCHANGE(a, b, normsupporttable);
    EXCHANGE(a, b, normtype);
    EXCHANGE(a, b, pc_side);
    if (stand_in->replaces_pc)
        EXCHANGE(a, b, pc);
    if (stand_in->replaces_limits) {
        EXCHANGE(a, b, normtype_set);
        EXCHANGE(a, b, rtol);
        EXCHANGE(a, b, max_it);
        EXCHANGE(a, b, converged);
        EXCHANGE(a, b, convergeddestroy);
        EXCHANGE(a, b, cnvP);
    }
}

static PetscErrorCode destroy_stand_in(container_argument argument)
{
    struct stand_in *stand_in = container_contents(argument);

    PetscFunctionBegin;
    PetscCall(KSPDestroy(&stand_in->hidden));
    PetscCall(PetscFree(stand_in));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stand_in_find(KSP ksp, struct stand_in **stand_in)
{
    return find_attached((PetscObject)ksp, KEY, (void **)stand_in);
}

static PetscErrorCode create_hidden(KSP program, KSP *hidden)
{
    PetscObject model = (PetscObject)program;
    PC pc;

    PetscFunctionBegin;
    PetscCall(KSPCreate(comm_of(program), hidden));
    PetscCall(PetscObjectSetOptions((PetscObject)*hidden, model->options));
    PetscCall(PetscObjectIncrementTabLevel((PetscObject)*hidden, model, 0));
    PetscCall(KSPGetPC(*hidden, &pc));
    PetscCall(KSPSetOptionsPrefix(*hidden, model->prefix));
    PetscCall(KSPSetType(*hidden, TYPE_NAME));
    PetscCall(PCSetType(pc, PCNONE));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stand_in_create(KSP ksp, struct stand_in **stand_in)
{
    PetscFunctionBegin;
    /* PETSc's set-up would give it this type, and programs count on that. */
    if (!((PetscObject)ksp)->type_name)
        PetscCall(KSPSetType(ksp, KSPGMRES));
    PetscCall(PetscNew(stand_in));
    (*stand_in)->program = ksp;
    PetscCall(create_hidden(ksp, &(*stand_in)->hidden));
    PetscCall(attach_data((PetscObject)ksp, KEY, *stand_in, destroy_stand_in));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program's type would build the solution from a Krylov space that it never made. */
static PetscErrorCode give_last_solution(KSP ksp, Vec destination, Vec *solution)
{
    PetscFunctionBegin;
    if (destination)
        PetscCall(VecCopy(ksp->vec_sol, destination));
    if (solution)
        *solution = destination ? destination : ksp->vec_sol;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stand_in_remove(KSP ksp, struct stand_in **stand_in)
{
    PetscFunctionBegin;
    if (!*stand_in)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (ksp->ops->buildsolution == give_last_solution)
        ksp->ops->buildsolution = (*stand_in)->build_solution;
    ksp->setupstage = KSP_SETUP_NEW;
    *stand_in = NULL;
    PetscCall(PetscObjectCompose((PetscObject)ksp, KEY, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool stand_in_is_active(const struct stand_in *stand_in)
{
    return stand_in->active;
}

bool stand_in_has_solved(const struct stand_in *stand_in)
{
    return stand_in->has_solved;
}

/* KSPSetFromOptions would also read -ksp_type and -pc_type, which are for the program's types. */
static PetscErrorCode start_hoist(KSP hidden)
{
    PC pc = hidden->pc;

    PetscFunctionBegin;
    PetscCall(PCSetType(pc, TYPE_NAME));
    PetscObjectOptionsBegin((PetscObject)hidden);
    PetscCall(hidden->ops->setfromoptions(hidden, PetscOptionsObject));
    PetscCall(pc->ops->setfromoptions(pc, PetscOptionsObject));
    PetscOptionsEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_operators(PC from, PC to)
{
    PetscFunctionBegin;
    if (from->mat != to->mat || from->pmat != to->pmat)
        PetscCall(PCSetOperators(to, from->mat, from->pmat));
    to->reusepreconditioner = from->reusepreconditioner;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stand_in_enter(struct stand_in *stand_in, enum purpose purpose)
{
    KSP program = stand_in->program, hidden = stand_in->hidden;
    PetscBool direct, has_hoist_pc;

    PetscFunctionBegin;
    if (purpose == FOR_SOLVE && !stand_in->has_solved) {
        PetscCall(start_hoist(hidden));
        stand_in->has_solved = true;
    }
    PetscCall(PetscObjectTypeCompareAny((PetscObject)program, &direct, KSPPREONLY, "none", ""));
    PetscCall(PetscObjectTypeCompare((PetscObject)program->pc, TYPE_NAME, &has_hoist_pc));
    stand_in->purpose = purpose;
    stand_in->replaces_limits = direct;
    stand_in->replaces_pc = !has_hoist_pc;
    if (stand_in->replaces_pc)
        PetscCall(copy_operators(program->pc, hidden->pc));
    /* A view shows the norm and the side of the last solve. */
    if (purpose != FOR_VIEW) {
        hidden->normtype = direct ? KSP_NORM_DEFAULT : program->normtype_set;
        hidden->pc_side = PC_SIDE_DEFAULT;
    }
    hidden->rtol = PetscMin(program->rtol, (PetscReal)DIRECT_RTOL);
    hidden->max_it = DIRECT_ITERATIONS;
    exchange(stand_in);
    stand_in->active = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Programs count on the type that PCSetUp chooses, by a function that PETSc does not export. */
static PetscErrorCode choose_default_pc(PC pc)
{
    PetscBool has_blocks, has_ilu, has_icc;
    int ranks;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_size(comm_of(pc), &ranks));
    PetscCall(MatHasOperation(pc->pmat, MATOP_GET_DIAGONAL_BLOCK, &has_blocks));
    PetscCall(MatGetFactorAvailable(pc->pmat, MATSOLVERPETSC, MAT_FACTOR_ILU, &has_ilu));
    PetscCall(MatGetFactorAvailable(pc->pmat, MATSOLVERPETSC, MAT_FACTOR_ICC, &has_icc));
    if (ranks > 1 && has_blocks)
        PetscCall(PCSetType(pc, PCBJACOBI));
    else if (ranks == 1 && (has_ilu || has_icc))
        PetscCall(PCSetType(pc, has_ilu ? PCILU : PCICC));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stand_in_leave(struct stand_in *stand_in, PC *passed_over)
{
    KSP program = stand_in->program;

    PetscFunctionBegin;
    exchange(stand_in);
    stand_in->active = false;
    *passed_over = NULL;
    if (program->ops->buildsolution != give_last_solution) {
        stand_in->build_solution = program->ops->buildsolution;
        program->ops->buildsolution = give_last_solution;
    }
    if (!stand_in->replaces_pc || stand_in->purpose == FOR_VIEW)
        PetscFunctionReturn(PETSC_SUCCESS);
    /* A DM or a callback may have given the KSP its matrices during the call. */
    PetscCall(copy_operators(stand_in->hidden->pc, program->pc));
    program->pc->failedreason = stand_in->hidden->pc->failedreason;
    if (!((PetscObject)program->pc)->type_name && program->pc->pmat)
        PetscCall(choose_default_pc(program->pc));
    *passed_over = program->pc;
    PetscFunctionReturn(PETSC_SUCCESS);
}

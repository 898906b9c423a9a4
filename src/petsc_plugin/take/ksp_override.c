/* Swaps the type-specific fields of two KSPs on entering a call, and back on leaving it. */
#include "take/ksp_override.h"

#include "ksp/ksp.h"
#include "mat/symmetry.h"
#include "pc/edges.h"
#include "pc/pc.h"
#include "take/intent.h"
#include "take/reserve.h"

#include <petsc/private/pcimpl.h>

#define KEY "hoist_ksp_override"

struct ksp_override {
    KSP program, hidden;
    enum purpose purpose;
    bool active, has_solved;
    bool replaces_pc;     /* in this call */
    struct intent intent; /* likewise */
    bool own_type_is_set_up;
    bool used_reserve, shows_reserve;                  /* for the last solve; for a view of it */
    bool has_failed;                                   /* for good */
    PetscObjectId symmetric_id;                        /* a matrix that was found symmetric */
    PetscObjectState symmetric_state;                  /* and its state then */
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

static void exchange(const struct ksp_override *override)
{
    KSP a = override->program, b = override->hidden;
    EXCHANGE(a, b, hdr.type_name);
    EXCHANGE(a, b, hdr.qlist);
    EXCHANGE(a, b, ops);
    EXCHANGE(a, b, data);
    EXCHANGE(a, b, setupnewmatrix);
    EXCHANGE(a, b, normsupporttable);
    EXCHANGE(a, b, normtype);
    EXCHANGE(a, b, pc_side);
    if (override->replaces_pc)
        EXCHANGE(a, b, pc);
}

static PetscErrorCode destroy_override(container_argument argument)
{
    struct ksp_override *override = container_contents(argument);

    PetscFunctionBegin;
    PetscCall(KSPDestroy(&override->hidden));
    PetscCall(PetscFree(override));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_override_find(KSP ksp, struct ksp_override **override)
{
    return find_attached((PetscObject)ksp, KEY, (void **) override);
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

static void restore_build_solution(const struct ksp_override *override)
{
    if (override->program->ops->buildsolution == give_last_solution)
        override->program->ops->buildsolution = override->build_solution;
}

static PetscErrorCode copy_operators(PC from, PC to)
{
    PetscFunctionBegin;
    if (from->mat != to->mat || from->pmat != to->pmat)
        PetscCall(PCSetOperators(to, from->mat, from->pmat));
    to->reusepreconditioner = from->reusepreconditioner;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DM makes its matrices only in the set-up. */
static PetscErrorCode check_entries(PC pc, char cause[CAUSE_SIZE])
{
    bool readable = true;

    PetscFunctionBegin;
    PetscCall(rows_are_readable(pc->pmat, &readable));
    if (!readable)
        snprintf(cause, CAUSE_SIZE, "its matrix gives no entries to build a preconditioner from");
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Cholesky takes one triangle for the whole, and Hoist would take the entries as they are. */
static PetscErrorCode check_triangles(struct ksp_override *override, char cause[CAUSE_SIZE])
{
    Mat matrix = override->program->pc->pmat;
    PetscObjectState state;
    struct symmetry symmetry = {.whole = true};
    PetscObjectId id;

    PetscFunctionBegin;
    PetscCall(PetscObjectGetId((PetscObject)matrix, &id));
    PetscCall(PetscObjectStateGet((PetscObject)matrix, &state));
    bool checked = id == override->symmetric_id && state == override->symmetric_state;
    PetscCall(reduce_and(comm_of(matrix), &checked));
    if (!checked)
        PetscCall(symmetry_find(matrix, &symmetry));
    override->symmetric_id = id;
    override->symmetric_state = state;
    if (!symmetry.whole)
        snprintf(cause, CAUSE_SIZE, "it reads one triangle of a matrix whose other one differs");
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* If bad numbers defeat the program's solver too, Hoist may try the next system again. */
static PetscErrorCode use_reserve(struct ksp_override *override, const char *cause)
{
    KSP ksp = override->program;
    const bool bad_numbers = ksp->reason == KSP_DIVERGED_NANORINF;
    PetscInt order;

    PetscFunctionBegin;
    override->used_reserve = true;
    restore_build_solution(override);
    if (override->replaces_pc)
        PetscCall(copy_operators(override->hidden->pc, ksp->pc));
    if (!bad_numbers)
        PetscCall(reserve_announce((PetscObject)ksp, cause));
    PetscCall(reserve_solve(ksp, override->own_type_is_set_up));
    override->own_type_is_set_up = true;
    override->hidden->pc->failedreason = ksp->pc->failedreason;
    if (override->has_failed || (bad_numbers && (ksp->reason < 0 || override->intent.preonly)))
        PetscFunctionReturn(PETSC_SUCCESS);
    override->has_failed = true;
    PetscCall(reserve_announce((PetscObject)ksp, cause));
    PetscCall(MatGetSize(ksp->pc->mat, &order, NULL));
    PetscCall(reserve_remember((PetscObject)ksp, order));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_matrix(struct ksp_override *override, char cause[CAUSE_SIZE])
{
    PetscFunctionBegin;
    if (!override->has_failed)
        PetscCall(check_entries(override->program->pc, cause));
    if (!*cause && override->intent.one_triangle && !override->has_failed)
        PetscCall(check_triangles(override, cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes the place of ksp_solve. */
static PetscErrorCode solve_or_use_reserve(KSP ksp)
{
    struct ksp_override *override;
    char cause[CAUSE_SIZE] = "";

    PetscFunctionBegin;
    PetscCall(ksp_override_find(ksp, &override));
    override->used_reserve = false;
    PetscCall(check_matrix(override, cause));
    if (!*cause && !override->has_failed)
        PetscCall(reserve_try_hoist(ksp, cause));
    if (!*cause && !override->has_failed) {
        ksp->reason = override->intent.preonly ? KSP_CONVERGED_ITS : ksp->reason;
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    exchange(override);
    const PetscErrorCode error = use_reserve(override, cause);
    exchange(override);
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The columns that this leaves reach the reserve through KSPSolve. */
static PetscErrorCode try_batch_quietly(KSP ksp, struct column_batch *batch)
{
    struct ksp_override *override;
    char cause[CAUSE_SIZE] = "";

    PetscFunctionBegin;
    PetscCall(ksp_override_find(ksp, &override));
    PetscCall(check_matrix(override, cause));
    if (*cause || override->has_failed)
        PetscFunctionReturn(PETSC_SUCCESS);
    override->used_reserve = false;
    PetscCall(reserve_begin_attempt(cause));
    PetscCall(reserve_end_attempt(ksp_try_batch(ksp, batch), cause));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_columns_or_use_reserve(KSP ksp, Mat b, Mat x)
{
    struct ksp_override *override;

    PetscFunctionBegin;
    PetscCall(ksp_override_find(ksp, &override));
    PetscCall(ksp_solve_columns_by(ksp, b, x, try_batch_quietly));
    if (override->intent.preonly && ksp->reason > 0)
        ksp->reason = KSP_CONVERGED_ITS;
    PetscFunctionReturn(PETSC_SUCCESS);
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
    (*hidden)->ops->solve = solve_or_use_reserve;
    (*hidden)->ops->matsolve = solve_columns_or_use_reserve;
    PetscCall(PCSetType(pc, PCNONE));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_override_create(KSP ksp, struct ksp_override **override)
{
    PetscFunctionBegin;
    /* PETSc's set-up would give it this type, and programs count on that. */
    if (!((PetscObject)ksp)->type_name)
        PetscCall(KSPSetType(ksp, KSPGMRES));
    PetscCall(PetscNew(override));
    (*override)->program = ksp;
    (*override)->own_type_is_set_up = ksp->setupstage != KSP_SETUP_NEW;
    PetscCall(create_hidden(ksp, &(*override)->hidden));
    PetscCall(attach_data((PetscObject)ksp, KEY, *override, destroy_override));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A type that is set up twice would leak its work space. */
PetscErrorCode ksp_override_remove(KSP ksp, struct ksp_override **override)
{
    PetscFunctionBegin;
    if (!*override)
        PetscFunctionReturn(PETSC_SUCCESS);
    restore_build_solution(*override);
    const bool stays_set_up = (*override)->own_type_is_set_up && ksp->setupstage != KSP_SETUP_NEW;
    ksp->setupstage = stays_set_up ? KSP_SETUP_NEWMATRIX : KSP_SETUP_NEW;
    *override = NULL;
    PetscCall(PetscObjectCompose((PetscObject)ksp, KEY, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

bool ksp_override_is_active(const struct ksp_override *override)
{
    return override->active;
}

bool ksp_override_has_solved(const struct ksp_override *override)
{
    return override->has_solved && !override->used_reserve;
}

/* KSPSetFromOptions would also read -ksp_type and -pc_type, which are for the program's types. */
static PetscErrorCode start_hoist(KSP hidden)
{
    PC pc = hidden->pc;

    PetscFunctionBegin;
    PetscCall(PCSetType(pc, TYPE_NAME));
    /* All that can fail is then done in the solve, where the reserve is at hand. */
    PetscCall(pc_allow_postponing(pc, true));
    PetscObjectOptionsBegin((PetscObject)hidden);
    PetscCall(hidden->ops->setfromoptions(hidden, PetscOptionsObject));
    PetscCall(pc->ops->setfromoptions(pc, PetscOptionsObject));
    PetscOptionsEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ksp_override_enter(struct ksp_override *override, enum purpose purpose)
{
    KSP program = override->program, hidden = override->hidden;
    PetscBool has_hoist_pc;

    PetscFunctionBegin;
    if (purpose == FOR_SOLVE && !override->has_solved) {
        PetscCall(start_hoist(hidden));
        override->has_solved = true;
    }
    PetscCall(find_intent(program, &override->intent));
    const bool direct = override->intent.preonly;
    PetscCall(PetscObjectTypeCompare((PetscObject)program->pc, TYPE_NAME, &has_hoist_pc));
    override->purpose = purpose;
    override->replaces_pc = !has_hoist_pc;
    if (override->replaces_pc) {
        PetscCall(copy_operators(program->pc, hidden->pc));
        PetscCall(edges_share(program->pc, hidden->pc));
    }
    /* A view shows the norm and the side of the last solve. */
    if (purpose != FOR_VIEW) {
        hidden->normtype = direct ? KSP_NORM_DEFAULT : program->normtype_set;
        hidden->pc_side = PC_SIDE_DEFAULT;
    }
    ksp_set_role(hidden, (struct role){.exact = direct, .has_reserve = true});
    exchange(override);
    override->active = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The reserve's own callbacks find the program's types in place already. */
bool ksp_override_show_reserve(struct ksp_override *override)
{
    if (!override->used_reserve || override->program->ops->solve != solve_or_use_reserve)
        return false;
    exchange(override);
    override->shows_reserve = true;
    return true;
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

PetscErrorCode ksp_override_leave(struct ksp_override *override, PC *idle)
{
    KSP program = override->program;

    PetscFunctionBegin;
    exchange(override);
    *idle = NULL;
    if (override->shows_reserve) {
        override->shows_reserve = false;
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    override->active = false;
    if (override->used_reserve && override->purpose == FOR_SOLVE) {
        if (override->has_failed)
            PetscCall(PetscObjectCompose((PetscObject)program, KEY, NULL));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    if (program->ops->buildsolution != give_last_solution) {
        override->build_solution = program->ops->buildsolution;
        program->ops->buildsolution = give_last_solution;
    }
    if (!override->replaces_pc || override->purpose == FOR_VIEW)
        PetscFunctionReturn(PETSC_SUCCESS);
    /* A DM or a callback may have given the KSP its matrices during the call. */
    PetscCall(copy_operators(override->hidden->pc, program->pc));
    program->pc->failedreason = override->hidden->pc->failedreason;
    if (!((PetscObject)program->pc)->type_name && program->pc->pmat)
        PetscCall(choose_default_pc(program->pc));
    *idle = program->pc;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Stands before a PC's set-up. There it has the PC make its factor matrix, which costs nothing yet,
 * and overrides that. A PC that hands the whole matrix to another passes the override on. */
#include "take/pc_override.h"

#include "factor/factor.h"
#include "factor/mumps_calls.h"
#include "take/factor_override.h"
#include "take/intent.h"
#include "take/obstacle.h"
#include "take/redundant.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#define KEY "hoist_pc_override"

struct pc_override {
    struct _PCOps own;
    bool has_overridden; /* the factor matrix that the PC holds */
};

static PetscErrorCode find_override(PC pc, struct pc_override **override)
{
    return find_attached((PetscObject)pc, KEY, (void **) override);
}

static bool has_type(PC pc, PCType type)
{
    const char *const name = ((PetscObject)pc)->type_name;
    return name && strcmp(name, type) == 0;
}

static bool factors_itself(PC pc)
{
    return has_type(pc, PCLU) || has_type(pc, PCCHOLESKY);
}

static MatFactorType factor_type(PC pc)
{
    return has_type(pc, PCLU) ? MAT_FACTOR_LU : MAT_FACTOR_CHOLESKY;
}

/* The name stays because PETSc refuses to change it, should the program set it again. */
PetscErrorCode pc_override_supply_package(PC pc)
{
    PetscBool available = PETSC_TRUE, is_hoists;
    MatSolverType package = NULL;
    char name[256];
    Mat matrix;

    PetscFunctionBegin;
    if (factors_itself(pc) && pc->pmat && !pc->setupcalled)
        PetscCall(PCFactorGetMatSolverType(pc, &package));
    if (package)
        PetscCall(MatGetFactorAvailable(pc->pmat, package, factor_type(pc), &available));
    if (available)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatGetFactorAvailable(pc->pmat, TYPE_NAME, factor_type(pc), &available));
    if (!available)
        PetscFunctionReturn(PETSC_SUCCESS);
    snprintf(name, sizeof name, "%s", package);
    PetscCall(PCFactorSetMatSolverType(pc, TYPE_NAME));
    PetscCall(PCFactorSetUpMatSolverType(pc));
    PetscCall(PCFactorSetMatSolverType(pc, name));
    PetscCall(pc->ops->getfactoredmatrix(pc, &matrix));
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, TYPE_NAME, &is_hoists));
    if (is_hoists) {
        PetscCall(PetscFree(matrix->solvertype));
        PetscCall(PetscStrallocpy(name, &matrix->solvertype));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* An older PETSc makes the matrix while it reads options. If the program then names another
 * package, it changes the matrix only in choosing an ordering, which Hoist has no use for. */
static PetscErrorCode make_factor_matrix(PC pc, Mat *matrix)
{
    PetscBool available = PETSC_FALSE;
    MatSolverType package;
    Mat named;

    PetscFunctionBegin;
    PetscCall(MatSetOptionsPrefixFactor(pc->pmat, ((PetscObject)pc)->prefix));
    PetscCall(PCFactorSetUpMatSolverType(pc));
    PetscCall(pc->ops->getfactoredmatrix(pc, matrix));
    PetscCall(PCFactorGetMatSolverType(pc, &package));
    if (package && (*matrix)->canuseordering && strcmp(package, (*matrix)->solvertype) != 0)
        PetscCall(MatGetFactorAvailable(pc->pmat, package, factor_type(pc), &available));
    if (available) {
        PetscCall(MatGetFactor(pc->pmat, package, factor_type(pc), &named));
        PetscCall(MatHeaderReplace(*matrix, &named));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge_factor(PC pc, Mat *matrix, enum obstacle *obstacle)
{
    bool null_pivots = false, more = false;
    struct factor *factor;
    PetscBool in_place;

    PetscFunctionBegin;
    *obstacle = SPECIAL_FACTOR;
    PetscCall(PCFactorGetUseInPlace(pc, &in_place));
    if (in_place)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(make_factor_matrix(pc, matrix));
    PetscCall(factor_find(*matrix, &factor));
    PetscCall(mumps_calls_attach(*matrix));
    PetscCall(mumps_calls_read_options(*matrix, &null_pivots));
    PetscCall(mumps_calls_ask_for_more(*matrix, &more));
    *obstacle = factor ? NOT_ASKED : more || (*matrix)->schur ? SPECIAL_FACTOR : NONE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode consider_factor(PC pc, struct pc_override *override)
{
    enum obstacle obstacle;
    Mat matrix = NULL;

    PetscFunctionBegin;
    PetscCall(pc_override_supply_package(pc));
    PetscCall(obstacle_to_gain((PetscObject)pc, pc->pmat->rmap->N, &obstacle));
    if (obstacle == NONE)
        PetscCall(obstacle_in_matrices(pc, &obstacle));
    if (obstacle == NONE)
        PetscCall(judge_factor(pc, &matrix, &obstacle));
    PetscCall(obstacle_explain((PetscObject)pc, obstacle));
    if (obstacle == NONE) {
        PetscCall(factor_override_begin(matrix, pc));
        override->has_overridden = true;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up_factor(PC pc)
{
    struct pc_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(pc, &override));
    if (!pc->setupcalled)
        PetscCall(consider_factor(pc, override));
    PetscCall(override->own.setup(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may go on to set MUMPS's controls, which cannot be read back before its analysis. */
static PetscErrorCode get_factor_matrix(PC pc, Mat *matrix)
{
    struct pc_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(pc, &override));
    PetscCall(override->own.getfactoredmatrix(pc, matrix));
    PetscCall(mumps_calls_attach(*matrix));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may hold the factor matrix for longer than the PC does. */
static PetscErrorCode release_factor(PC pc, struct pc_override **override)
{
    Mat matrix;

    PetscFunctionBegin;
    PetscCall(find_override(pc, override));
    if ((*override)->has_overridden) {
        (*override)->has_overridden = false;
        PetscCall((*override)->own.getfactoredmatrix(pc, &matrix));
        PetscCall(factor_override_forget_pc(matrix));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode reset_factor(PC pc)
{
    struct pc_override *override;

    PetscFunctionBegin;
    PetscCall(release_factor(pc, &override));
    PetscCall(override->own.reset(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_factor(PC pc)
{
    struct pc_override *override;

    PetscFunctionBegin;
    PetscCall(release_factor(pc, &override));
    PetscCall(override->own.destroy(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_override(container_argument argument)
{
    struct pc_override *override = container_contents(argument);
    return PetscFree(override);
}

static PetscErrorCode stand_before(PC pc, PetscErrorCode (*set_up)(PC))
{
    struct pc_override *override;

    PetscFunctionBegin;
    if (pc->ops->setup == set_up)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscNew(&override));
    override->own = *pc->ops;
    PetscCall(attach_data((PetscObject)pc, KEY, override, destroy_override));
    pc->ops->setup = set_up;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode install_on_factor(PC pc)
{
    PetscFunctionBegin;
    if (!pc || !factors_itself(pc))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(stand_before(pc, set_up_factor));
    pc->ops->getfactoredmatrix = get_factor_matrix;
    pc->ops->reset = reset_factor;
    pc->ops->destroy = destroy_factor;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A telescope has its inner solver on some of the ranks only. */
static PetscErrorCode pass_on(PC pc)
{
    KSP solver = NULL;
    PC inner = NULL;

    PetscFunctionBegin;
    PetscCall(has_type(pc, PCTELESCOPE) ? PCTelescopeGetKSP(pc, &solver)
                                        : find_inner_pc(pc, &inner));
    if (solver)
        PetscCall(KSPGetPC(solver, &inner));
    PetscCall(install_on_factor(inner));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* These types make their inner solver in the set-up, and set it up later. */
static PetscErrorCode set_up_wrapper(PC pc)
{
    struct pc_override *override;

    PetscFunctionBegin;
    PetscCall(find_override(pc, &override));
    PetscCall(override->own.setup(pc));
    pc->setupcalled = PETSC_TRUE;
    PetscCall(pass_on(pc));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pc_override_install(PC pc)
{
    PetscFunctionBegin;
    if (factors_itself(pc)) {
        PetscCall(install_on_factor(pc));
    } else if (has_type(pc, PCREDUNDANT)) {
        PetscCall(redundant_install(pc));
    } else {
        PetscCall(stand_before(pc, set_up_wrapper));
        PetscCall(pass_on(pc));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}
